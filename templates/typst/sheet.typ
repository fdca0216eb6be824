<# A student's sheet. `version` holds no answers. #>
<% extends "typst/page.typ" %>
<% import "typst/blocks.typ" as draw %>
<% if version.has_questions %><% import "typst/questions.typ" as questions %><% endif %>
<% set tag = version.section if version.name else labels.version(version.id) %>
<% set owner = [version.name, labels.version(version.id)]|select|join(" · ") %>
<% set total = counted(version.points, exam.point) %>

<% macro render_part(answer_space, layout_block, width) %>
<% set task = answer_space.task %>
block(height: <<layout_block.height>>mm, inset: (top: 2.4mm), <% if answer_space.form == "none" %>specks(<<width / layout_block.blanks|length - 3>>mm, <<layout_block.height - 2.4>>mm) + <% endif %>strong(<<answer_space.label|quoted>>)),
pad-prompt(<<2 if layout_block.box_width else 0>>mm)[
#par[<<task.prompt>><<answer_space.hint>>~#note(<<("[%g]" % answer_space.points)|quoted>>)]
<<draw.blocks(task.exhibit, width - measures.LABEL_WIDTH - (layout_block.box_width and layout_block.box_width + 2))>>
<% if answer_space.form == "lines" %>
#ruled-lines(<<answer_space.lines>>, <<layout_block.gap>>mm)
<% elif answer_space.form == "options" %>
#par[<% for option in task.options %>#box[#bubble(<<letter(loop.index0)|quoted>>) <<option>>]#h(7mm, weak: true)<% endfor %>]
<% elif answer_space.form == "option-list" %>
#grid(columns: (11mm, 1fr), row-gutter: 3.2mm, <% for option in task.options %>bubble(<<letter(loop.index0)|quoted>>), <<content(option)>>,<% endfor %>)
<% endif %>
],
<% if layout_block.box_width %>
answer-box(<<layout_block.height>>mm),
<% endif %>
<% endmacro %>

<% macro render_layout_block(layout_block, width) %>
<% if layout_block.blanks %>
#apply-scale(grid(columns: (<% for answer_space in layout_block.blanks %><% if not loop.first %>6mm, <% endif %><<measures.LABEL_WIDTH>>mm, 1fr, <% if layout_block.box_width %><<layout_block.box_width>>mm, <% endif %><% endfor %>),
<% for answer_space in layout_block.blanks %><% if not loop.first %>[], <% endif %><<render_part(answer_space, layout_block, width)>><% endfor %>))
<% else %>
#pad-to-height(<<layout_block.height>>mm)[
<% if layout_block.title %>
#problem-title(<<layout_block.title|quoted>>, <<layout_block.points|quoted>>)
<% endif %>
<<draw.blocks(layout_block.intro, width)>>
]
<% endif %>
<% endmacro %>

<% block last_page %> <<labels.last_page(version.pages|length)>><% if marks and exam.paper == "letter" %>#box(width: 14mm)<% endif %><% endblock %>

<% block body %>
<% if marks %>
<# The barcodes are queried from metadata, so that the page style is equal in all versions. #>
#set page(foreground: context {
<% for x, y in marks.corners %>
  place(top + left, dx: <<x - marks.corner / 2>>mm, dy: <<y - marks.corner / 2>>mm, square(size: <<marks.corner>>mm, fill: black))
<% endfor %>
  let bars = query(label("barcodes")).first().value.at(here().page() - 1, default: none)
  if bars != none {
    let svg = "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 <<marks.modules>> <<marks.modules>>'><path d='" + bars + "'/></svg>"
    place(top + left, dx: <<marks.barcode[0]>>mm, dy: <<marks.barcode[1]>>mm, block(fill: white, outset: 1.5mm, image(bytes(svg), width: <<marks.side>>mm, alt: <<labels.BARCODE|quoted>>)))
  }
})
#metadata((<% for bars in marks.barcodes %>"<<outline(bars)>>",<% endfor %>))#label("barcodes")
<% endif %>
#set block(spacing: 0pt)
#let apply-scale(body) = <% if version.scale != 1 %>shrunk(<<version.scale>>, <<version.width>>mm, body)<% else %>body<% endif %>

#let pad-to-height(height, body) = apply-scale(grid(columns: (0pt, 1fr), block(height: height), { set block(spacing: 2.6mm); body }))
#let pad-prompt(right, body) = pad(top: 2.4mm, right: right, { set block(spacing: 2.9mm); body })
#let speck(x, y) = place(top + left, dx: x - 0.25mm, dy: y - 0.25mm, rect(width: 0.5mm, height: 0.5mm, fill: luma(254)))
#let specks(width, height) = speck(0mm, 0mm) + speck(width, height)
#let bubble(letter) = box(width: 9mm, { place(horizon, block(width: 4mm, height: 4mm, specks(4mm, 4mm) + circle(radius: 2mm, stroke: 0.6pt))); h(5.2mm); strong(letter) })
#let ruled-lines(lines, gap) = block(above: 0.5mm + gap, speck(0mm, 1.2mm) + speck(100%, 100%) + stack(..(block(width: 100%, height: <<measures.RULED_LINE>>mm, stroke: (bottom: 0.3pt + luma(110))),) * lines))
#let answer-box(depth) = place(dy: depth - 9.2mm, block(width: 100%, height: 8mm, specks(100%, 8mm) + rect(width: 100%, height: 8mm, stroke: 0.6pt)))
<% if version.has_questions %>
<<questions.define_sheet_functions(has_custom_templates)>>
<% endif %>
#pad-to-height(<<version.header_height>>mm)[
<<title_block>>
#v(3.5mm)
#grid(columns: (auto, 1fr<% if version.scale <= 1 %>, auto, 58mm<% endif %>), column-gutter: 2mm, row-gutter: 4mm, inset: (bottom: 1.2mm), stroke: (x, _) => if calc.odd(x) { (bottom: 0.5pt) },
  [<<labels.NAME>>], strong[<<version.name or "">>], [<<labels.ID>>], [<<version.student_id|truncate(32, true, "…")>>])
#v(1mm)
<<instructions_block if version.header_has_instructions else "">>
]
<% for page in version.pages %>
<% set is_first_page = loop.first %>
<% if not is_first_page %>
#pagebreak()
<% endif %>
<% if version.answer_rules[loop.index0] %>
#place(bottom + left, dy: 3.6mm, text(<<15 if version.scale > 1 else 9.5>>pt, strong(<<(version.answer_rules[loop.index0])|quoted>>)))
<% endif %>
<% for layout_block in page %>
<% if loop.first and layout_block.blanks and layout_block.number %>
#place(dy: -4mm, note(emph[<<labels.continued(layout_block.number)>>]))
<% endif %>
<<questions.render_items(layout_block, version.width) if layout_block.items else render_layout_block|reuse(layout_block, version.width)>>
<% else %>
<% if not is_first_page %>
#apply-scale(emph[<<labels.EXTRA_ROOM>>])
<% endif %>
<% endfor %>
<% endfor %>
<% endblock %>
