<# Macros that render each block type of the format-neutral document. #>
<% set ALIGN = {"l": "left", "c": "center", "r": "right"} %>

<% macro table(t) -%>
table(
  columns: (<% for width in measures.column_widths(t) %><<width>>mm,<% endfor %>),
  align: (<% for side in t.align %><<(ALIGN[side])|raw>> + horizon,<% endfor %>),
  rows: <<measures.row_height(t)>>mm, inset: (x: 1.2mm, y: 0pt),
  stroke: <% if t.style in ("grid", "form") %>0.4pt<% else %>none<% endif %>,
<% if t.style == "rules" %>table.hline(stroke: 0.7pt),<% endif %>
<% if t.header %>table.header(<<t.header|cells>>),<% if t.style == "rules" %>table.hline(stroke: 0.4pt),<% endif %><% endif %>

<% for row in t.rows %><<row|cells>>
<% endfor %>
<% if t.style == "rules" %>table.hline(stroke: 0.7pt),<% endif %>)
<%- endmacro %>

<% macro figure(f) -%>
plot(<<f.width>>, <<f.height>>, <<f.alt|quoted>>, {
<% for mark in f.marks if mark|kind == "Patch" %>
place(bottom + left, dx: <<mark.at[0] / 10>>mm, dy: -<<mark.at[1] / 10>>mm, rect(width: <<mark.size[0] / 10>>mm, height: <<mark.size[1] / 10>>mm, fill: luma(<<measures.GREYS[mark.shade]>>)))
<% endfor %>
<% for style, paths in strokes(f).items() %>
strokes(<<style|quoted>>, (<% for path in paths %><<path|points>>,<% endfor %>))
<% endfor %>
<% for mark in f.marks %>
<% if mark|kind == "Dots" %>
spots(<<mark.style|quoted>>, <<mark.points|points>>)
<% elif mark|kind == "Label" %>
caption(<<mark.at[0]>>, <<mark.at[1]>>, <<mark.anchor|quoted>>, <<mark.text|quoted>>)
<% endif %>
<% endfor %>
})
<%- endmacro %>

<% macro exhibit(b) -%>
<% set block_type = b|kind %>
<% if block_type == "Figure" %><<figure|reuse(b)>>
<%- elif block_type == "Picture" %>image(<<b.name|quoted>>, width: <<b.width / 10>>mm, height: <<b.height / 10>>mm, alt: <<b.alt|quoted>>)
<%- elif block_type == "Listing" %>listing(<% for line in b.lines %><<line|quoted>>,<% endfor %>)
<%- elif block_type == "Row" %>grid(columns: (<% for item in b.items %>1fr, <<measures.block_width(item)>>mm, <% endfor %>1fr), rows: <<measures.block_height(b) - 1>>mm,
  align: center + <<("top" if b.items[0].title|default("") else "horizon")|raw>>, <% for item in b.items %>[], <<exhibit(item)>>, <% endfor %>[])
<%- elif b.title %>stack(spacing: 1.8mm, box(height: 3.2mm, strong(<<b.title|quoted>>)), <<table|reuse(b)>>)
<%- else %><<table|reuse(b)>><% endif %>
<%- endmacro %>

<% macro blocks(items, width=measures.TEXT_WIDTH, side="center") %>
<% for b in items|fitted(width) %>
<% set block_type = b|kind %>
<% if block_type == "Paragraph" %>
#par[<<b.text>>]
<% elif block_type == "Equation" %>
<<b.tex|equation("worked" if not b.tex|is_stacked else "wrapped" if b.tex|must_wrap(width) else "tall")>>
<% elif block_type == "Bullets" %>
#list(<% if b.is_nested %>indent: 5mm, <% endif %><% for item in b.items %>[<<item>>],<% endfor %>)
<% else %>
<% set scale_factor = b|shrink(width) %>
#align(<<side|raw>>, <% if scale_factor < 1 %>shrunk(<<scale_factor>>, <<measures.block_width(b) + 1>>mm, <% else %>block(breakable: false, <% endif %><<exhibit(b)>>))
<% endif %>
<% endfor %>
<% endmacro %>
