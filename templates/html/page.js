<# The scripts of every page. #>
<% include "html/cells.js" %>
<% include "html/controls.js" %>
<% include "html/fit-width.js" %>
