<# The scripts of a sheet. #>
<% include "html/drafts.js" %>
<% include "html/answer-form.js" %>
