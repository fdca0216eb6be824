<# One page for each figure, for conversion to images. #>
<% import "typst/blocks.typ" as draw %>
#set text(font: "New Computer Modern")
#set page(width: auto, height: auto, margin: 0.5mm)
<% include "typst/functions.typ" %>
<% for figure in figures %>
#page(<<draw.figure(figure)>>)
<% endfor %>
