<# A one-page grading key: one version's answers, accepted ranges and rubric items. #>
<% extends "typst/page.typ" %>
<% set tag = labels.marking_key(version.id) %>
<% set owner = [version.name, tag]|select|join(" · ") %>
<% set total = [version.name, counted(version.points, exam.point)]|select|join(" · ") %>

<% macro render_entry(text) %>
#par(hanging-indent: 6mm)[<<text>>]
<% endmacro %>

<% block size %>9.5<% endblock %>

<% block body %>
<<title_block>>
#set text(<<version.size>>pt)
#set par(leading: 0.45em, spacing: 0.95em)
#columns(2, gutter: 6mm)[
<% for title, entries in version.problems %>
#block(sticky: true, above: 1.5em, below: 0.8em, width: 100%, inset: (bottom: 0.4em), stroke: (bottom: 0.5pt), strong(<<title|quoted>>))
<% for text in entries %><<render_entry|reuse(text)>><% endfor %>
<% endfor %>
]
<% endblock %>
