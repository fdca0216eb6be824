<# The extension point: a teacher's file of this name overrides the base layout's blocks. #>
<% extends "typst/base.typ" %>
