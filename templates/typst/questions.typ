<# Macros for the questions of a bank, and for select-all, matching and short-text parts. #>
<% import "typst/blocks.typ" as draw %>

<# The functions that `render_item` calls. #>
<% macro define_sheet_functions(has_custom_style) %>
// Scale `body` down until it fits, in case its size was underestimated.
#let fit-lines(width, height, body) = context {
  let factor = 1.0
  while factor > 0.2 and measure(block(width: width / factor, body)).height * factor > height { factor *= 0.94 }
  if factor == 1 { block(width: width, body) } else { shrunk(factor, width / factor, body) }
}
#let fit-line(width, body) = context {
  let natural-width = measure(body).width
  if natural-width <= width { block(width: width + 1mm, body) } else { shrunk(width / natural-width, natural-width + 1mm, body) }
}
<# Measuring is slow, so text that is known to fit is checked only if the font may be another. #>
#let known-lines(width, height, body) = <% if has_custom_style %>fit-lines(width, height, body)<% else %>block(width: width + 0.3mm, body)<% endif %>

#let known-line(width, body) = <% if has_custom_style %>fit-line(width, body)<% else %>body<% endif %>

#let put(x, y, body) = place(top + left, dx: x * 1mm, dy: y * 1mm, body)
#let put-text(x, y, body) = place(top + left, dx: x * 1mm, dy: (y + 0.9) * 1mm, body)
#let bold(label) = text(weight: "bold", label)
#let put-centred(x, y, body) = put-text(x - 4, y, block(width: 8mm, align(center, body)))
// One off-white path marks two corners of an answer box, so that probgen can locate it in the PDF.
#let marked-area(width, height, body) = block(width: width, height: height, place(curve(fill: rgb(254, 253, 254),
  curve.line((0.3mm, 0mm)), curve.line((0mm, 0.3mm)), curve.close(),
  curve.move((width, height)), curve.line((width - 0.3mm, height)), curve.line((width, height - 0.3mm)), curve.close())) + body)
#let round-bubble = marked-area(4mm, 4mm, circle(radius: 2mm, stroke: 0.6pt))
#let square-bubble = marked-area(4mm, 4mm, square(size: 4mm, stroke: 0.6pt))
<% endmacro %>

<% macro render_content(item) -%>
<% set text, block, width, height = item.text, item.block, item.width, item.height %>
<% set prefix = ("known" if item.is_known_to_fit else "fit")|raw %>
<% if block %>fit-lines(<<width>>mm, <<height>>mm)[#set block(spacing: 0pt)
<<draw.blocks([block], width)>>]
<%- elif item.is_single_line %><<prefix>>-line(<<width>>mm, [<<text>>])
<%- else %><<prefix>>-lines(<<width>>mm, <<height - 0.5>>mm, par[<<text>>])<% endif %>
<%- endmacro %>

<# One positioned item. `gap` is the working space above an answer box. #>
<% macro render_item(item, gap) %>
<% set item_type = item|kind %>
<% if item_type == "TextItem" %>
put-text(<<item.left>>, <<item.top>>, <<render_content(item)>>)
<% elif item_type == "BubbleItem" %>
put(<<item.left>>, <<item.top>>, <% if item.is_square %>square<% else %>round<% endif %>-bubble)
<% if item.letter %>
put-text(<<item.left + 5.2>>, <<item.top - 0.35>>, bold(<<item.letter|quoted>>))
<% endif %>
<% elif item_type == "LabelItem" %>
put-<% if item.is_centred %>centred<% else %>text<% endif %>(<<item.left>>, <<item.top>>, bold(<<item.text|quoted>>))
<% elif item_type == "RuleItem" %>
put(<<item.left>>, <<item.top>>, line(length: <<item.width>>mm, stroke: 0.3pt + luma(110)))
<% elif item.style == "none" %>
put(<<item.left>>, <<item.top>>, marked-area(<<item.width>>mm, <<item.height + gap>>mm, none))
<% else %>
put(<<item.left>>, <<item.top + gap>>, marked-area(<<item.width>>mm, <<item.height>>mm, <% if item.style == "frame" %>rect(width: 100%, height: 100%, stroke: 0.6pt)
<%- else %>stack(..(block(width: 100%, height: <<measures.RULED_LINE>>mm, stroke: (bottom: 0.3pt + luma(110))),) * <<item.line_count>>)<% endif %>))
<% endif %>
<% endmacro %>

<% macro render_items(layout_block, width) %>
#apply-scale(block(width: <<width>>mm, height: <<layout_block.height>>mm, {
<% for item in layout_block.items %><<render_item|reuse(item, layout_block.gap)>><% endfor %>
}))
<% endmacro %>

<# A question in a key. It needs `part` from key.typ. #>
<% macro render_key_entry(entry) %>
#part(<<entry.label|quoted>>, <<entry.margin>>mm, <<entry.short_answer|quoted>>, <<entry.accepted_range|quoted>>, <<("true" if entry.is_long else "false")|raw>>)[
<<render_key_blocks|reuse(entry.stem, entry.width)>>
<% for line in entry.lines %>
#par[<<line.lead>><% if line.answer %><% if line.lead %>#h(1em)<% endif %>#strong[<<line.answer>>]<% endif %>
<%- if line.note %><% if line.lead or line.answer %> #h(1em)<% endif %>#note[<<line.note>>]<% endif %>]
<% endfor %>
<% if entry.feedback %>
<<render_key_blocks|reuse(entry.feedback, entry.width)>>
<% endif %>
<% if entry.accepted_range and entry.stem|length + entry.lines|length + entry.feedback|length < 2 %>
#v(4mm)
<% endif %>
]
<% endmacro %>

<% macro render_key_blocks(blocks, width) %><<draw.blocks(blocks, width, "left")>><% endmacro %>
