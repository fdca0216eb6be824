<% extends "typst/base.typ" %>
<% block logo %>#smallcaps[Department of Statistics]<% endblock %>
