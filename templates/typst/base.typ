<# The base layout of sheets, keys and reports. Override its blocks in page.typ. #>
<% import "typst/blocks.typ" as draw %>
#set document(title: <<string(exam.title)>>, date: none)
#set text(font: "New Computer Modern", size: <% block size %>10.5<% endblock %>pt, lang: "en", hyphenate: false)
#set par(leading: 0.58em, spacing: 2.9mm, linebreaks: "simple")
#set block(spacing: 2.6mm)
<# The styles contain no per-version values, so that Typst can reuse its cached layout. #>
#set page(
  paper: <<string("us-letter" if exam.paper == "letter" else "a4")>>,
  margin: (x: <<(measures.PAPER[exam.paper][0] - measures.TEXT_WIDTH) / 2>>mm, top: <<measures.TOP>>mm, bottom: <<measures.BOTTOM>>mm),
  footer: context text(8.5pt, (query(label("footer")).first().value)(here().page())),
)
#show heading.where(level: 1): set text(16pt)
#show heading.where(level: 2): set text(11.5pt)
#show heading: set block(above: 0pt, below: 2.6mm)
#show math.equation.where(block: true): set align(left)
#show math.equation.where(block: true): set block(spacing: 1.7mm)
#show raw: set text(8.4pt)
<% include "typst/functions.typ" %>
<% block preamble %><% endblock %>

<% set title_block %>
<% block logo %><% if logo %>#image(<<string(logo)>>, height: 13mm, alt: <<string(labels.LOGO)>>)<% endif %><% endblock %>

<% block header %>
#grid(columns: (1fr, auto), column-gutter: 6mm, row-gutter: 2.6mm, align: (left, right),
  heading(level: 1)[<<exam.title>>], text(12pt, strong[<<tag>>]),
  [<<[exam.course, exam.date]|select|join(" · ")>>], [<<total>>],
)
<% endblock %>
<% endset %>
<% set instructions_block %>
<% block instructions %><<draw.blocks(exam.instructions)>><% endblock %>
<% endset %>
<% block body scoped %><% endblock %>
#metadata(page => [<% block footer %><<owner>> #h(1fr) <<exam.build>> #h(1.5em) <<labels.PAGE>> #page<% block last_page %><% endblock %><% endblock %>])#label("footer")
