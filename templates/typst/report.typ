<# A report of titled sections: the table of answers, or a worked analysis.
   With has_unbreakable_items, each untitled section stays on one page.
   With has_spaced_items, it has space above it. #>
<% extends "typst/page.typ" %>
<% import "typst/blocks.typ" as draw %>
<% set tag = subtitle %>
<% set owner = subtitle %>
<% set total = "" %>

<% block size %>9.5<% endblock %>

<% block body %>
<<title_block>>
<% for section in sections %>
<% set is_unbreakable = has_unbreakable_items is defined and not section.title %>
<% if section.title %>
#v(2mm)
#problem-title([<<section.title>>], [])
<% elif is_unbreakable %>
#block(breakable: false, above: 5mm, width: 100%)[
<% elif has_spaced_items is defined %>
#v(3mm)
<% endif %>
<<draw.blocks(section.blocks, side="left")>>
<% if is_unbreakable %>
]
<% endif %>
<% endfor %>
<% endblock %>
