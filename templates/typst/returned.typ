<# A student's scanned pages, scaled down to leave a margin for points and feedback. #>
<% set width, height = measures.PAPER[exam.paper] %>
#set document(title: <<string(exam.title)>>, date: none)
#set text(font: "New Computer Modern", size: 8pt, lang: "en", hyphenate: false)
#set par(leading: 0.5em, spacing: 0.7em)
#set page(width: <<width>>mm, height: auto, margin: 6mm)
<% include "typst/functions.typ" %>
#let (scan-scale, green, red) = (0.74, rgb("#17662e"), rgb("#b3261e"))
#let (scan-width, scan-height) = (<<width>>mm * scan-scale, <<height>>mm * scan-scale)
#let (margin, min-height) = (<<width - 14>>mm - scan-width, <<height - 24>>mm)

// Align each note with its answer box, shifting it where it would overlap another note.
#let place-notes(notes) = context {
  let heights = notes.map(entry => measure(block(width: margin, entry.body)).height + 2mm)
  let (y, remaining-height) = (0mm, heights.sum(default: 0mm))
  block(width: margin, height: calc.max(min-height, remaining-height), for (entry, height) in notes.zip(heights) {
    y = calc.max(y, calc.min(entry.top * scan-scale, min-height - remaining-height))
    place(top, dy: y, block(width: margin, entry.body))
    (y, remaining-height) = (y + height, remaining-height - height)
  })
}
#let outline-box(colour, x, y, w, h) = place(top + left, dx: (x - 1) * scan-scale * 1pt, dy: (y - 1) * scan-scale * 1pt,
  rect(width: (w + 2) * scan-scale * 1pt, height: (h + 2) * scan-scale * 1pt, radius: 1mm, stroke: 0.9pt + colour))

<% macro get_colour(mark) %><<raw("black" if mark.verdict == "dropped" else "green" if mark.points == mark.part.points else "red")>><% endmacro %>
<% for page in pages %>
<% if not loop.first %>
#pagebreak()
<% endif %>
#block(height: 12mm, spacing: 0pt, text(11pt, grid(columns: (1fr, auto), column-gutter: 4mm,
  [<<[script.name or script.id, exam.title]|join(" · ")>>], strong[<<script.total>> / <<script.possible>><<"" if script.is_complete else " so far">>])))
#block(spacing: 0pt, grid(columns: (scan-width, margin), column-gutter: 2mm,
  block(width: scan-width, height: scan-height, stroke: 0.3pt + luma(170), {
    image(<<string(page.picture)>>, width: 100%, height: 100%, fit: "contain")
<% for annotation in page.annotations %><% for box, is_correct in annotation.outlines %>
    outline-box(<<raw("green" if is_correct else "red")>>, <<box[1]>>, <<box[2]>>, <<box[3]>>, <<box[4]>>)
<% endfor %><% endfor %>
  }),
  place-notes((
<% for mark, answer, top, _ in page.annotations %>
<% set part = mark.part %>
    (top: <<top>>pt, body: [
<% if mark.points is none %>
#text(9pt, strong[<<part.label>>#h(2mm)<<"Not marked yet">>])
<% else %>
#text(9pt, fill: <<get_colour(mark)>>, strong[<<part.label>><<"." if part.label.isdigit() else "">>#h(2mm)<<mark.points>> / <<part.points>>])
<% if mark.verdict not in ("right", "dropped") and not (part.task.room is none and mark.points == part.points) %>
#emph[<<labels.ANSWER>>:] <<answer>>
<% endif %>
<% if mark.verdict in ("wrong", "partial") %>
#emph[<<labels.READ_AS>>:] <<signed(mark.answer) if part.bounds else mark.answer>>.
<% endif %>
<% if mark.mistake %>

#emph[<<labels.LIKELY_SLIP>>:] <<mark.mistake>>.
<% elif mark.comment or mark.feedback %>

<<mark.comment>> <<mark.feedback>>
<% endif %>
<% if mark.class_note %>

<<mark.class_note>>
<% endif %>
<% for item, outcome in mark.rubric_outcomes %>

#text(fill: <<raw("green" if outcome == "met" else "red")>>, strong[<<labels.RUBRIC_OUTCOMES[outcome]>><% if outcome != "missed" %> (<<item.signed_points>>)<% endif %>:]) <<item.sentence>>
<% endfor %>
<% if mark.is_override %>

<<labels.MARK_OVERRIDDEN>>
<% elif mark.rubric_note %>

<<mark.rubric_note>>
<% endif %>
<% endif %>
<% if mark.remark %>

#text(fill: rgb("#1c4587"))[<<mark.remark>>]
<% endif %>
    ]),
<% endfor %>
  )),
))
<% endfor %>
