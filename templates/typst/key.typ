<# The worked key of one version. #>
<% extends "typst/page.typ" %>
<% import "typst/blocks.typ" as draw %>
<% set tag = labels.key(version.id) %>
<% set owner = [version.name, tag]|select|join(" · ") %>
<% set total = [version.name, counted(version.points, exam.point)]|select|join(" · ") %>

<% macro render_solution(part) %>
<% set solution = part.solution %>
<% set answer = "" if part.kind == "text" else part.display_answer|signed %>
<% set margin = answer|margin_for(part|accepted) %>
#part(<<part.label|quoted>>, <<margin>>mm, <<answer|quoted>>, <<part|accepted|quoted>>, <<("true" if part|in_key|is_long else "false")|raw>>)[
#par[<<part.task.prompt>><<"\u00a0[%g]" % part.points>>]
<<draw.blocks(part|in_key|before_answer(part), measures.TEXT_WIDTH - 9 - margin, "left")>>
<% if part.kind == "text" %>
#par[#strong[<<labels.ANSWER>>.] <<solution.answer>>]
<% if part|answer_pictures %>
<<draw.blocks(part|answer_pictures, measures.TEXT_WIDTH - 9 - margin, "left")>>
<% endif %>
<% if solution.marking %>
#par(note[#emph[<<labels.CREDIT>>.] <% for rubric_item in solution.marking %><<"(%d)\u00a0" % loop.index>><<rubric_item>>. <% endfor %>])
<% endif %>
<% elif part.kind == "choice" %>
<% for option in part.task.options %>
<% set explanation = solution.notes[loop.index0] %>
<% if loop.index0 == part.right %>
#par[#strong[<<part.answer>>. <<option>>] #h(1em) #note[<<explanation>>]]
<% elif explanation %>
#par(note[<<letter(loop.index0)>>. <<option>> #h(1em) #emph[<<labels.WRONG>>:] <<explanation>>])
<% endif %>
<% endfor %>
<% elif part.mistakes %>
#par(note[#emph[<<labels.WRONG_ANSWERS>>.] <<part|wrong_answers>>])
<% endif %>
]
<% endmacro %>

<% block size %>9.5<% endblock %>

<% block body %>
#set par(spacing: 2.2mm)
#let part(label, margin, answer, range, long, work) = block(spacing: 0pt, width: 100%, breakable: long,
  inset: (left: 9mm, right: margin, y: 1.8mm), stroke: (top: 0.3pt + luma(170)), {
  place(dx: -9mm, strong(label))
  if answer != "" { place(top + right, dx: margin, dy: -0.7mm, block(stroke: 0.7pt, inset: (x: 1.8mm, y: 1mm), strong(answer))) }
  if range != "" { place(top + right, dx: margin, dy: 4.9mm, note(range)) }
  work
})
<<title_block>>
<% if version|needs_legend %>
#par(note[<<labels.key_legend(exam.point)>>])
<% endif %>
<% for problem in version.problems %>
#v(1.5mm)
#problem-title(<<problem.heading|quoted>>, <<problem|points_of(exam.point)|quoted>>)
<% if problem.key_intro or not problem.is_question_list %>
#block(above: 0pt, sticky: true, width: 100%)[<<draw.blocks(lead_of(problem) + problem.key_intro)>>]
<% endif %>
<% set entries = problem|key_entries %>
<% if entries|select|first is defined %><% import "typst/questions.typ" as questions %><% endif %>
<% for entry in entries %>
<% if entry %>
<<questions.render_key_entry|reuse(entry)>>
<% else %>
<<render_solution|reuse(problem.parts[loop.index0])>>
<% endif %>
<% endfor %>
<% endfor %>
<% endblock %>
