// The static markup of the grading screen, which the served page and an assistant's file share.

export const LAYOUT_HTML = `
<header>
  <h1><a id="back">probgen</a></h1>
  <p id="where"></p>
  <p id="error-message" class="error" role="alert"></p>
  <button id="unsaved-count" class="error" hidden></button>
  <label id="hide-names-label" class="check"><input id="hide-names" type="checkbox">Hide names</label>
  <span id="header-controls"></span>
  <button id="undo" disabled>Undo</button>
  <button id="write">Write the marks</button>
</header>

<div id="screen">
  <nav aria-label="Parts"><ul id="parts"></ul></nav>
  <main>
    <div id="views" role="group" aria-label="What to show"></div>
    <div id="class-changes"></div>
    <p id="notice" role="status"></p>
    <div id="stage"></div>
  </main>
</div>

<dialog id="all-pages" aria-label="The whole script">
  <form method="dialog"><h2>The whole script</h2><button>Close</button></form>
  <div id="leaves" tabindex="0" role="group" aria-label="Its pages"></div>
</dialog>
<dialog id="unsaved" role="alertdialog" aria-labelledby="unsaved-title" aria-describedby="unsaved-reason">
  <h2 id="unsaved-title">Not saved</h2>
  <p id="unsaved-reason" class="error"></p>
  <ul id="unsaved-entries"></ul>
  <label for="unapplied-text" class="hint">What you type now goes here, and to no student.</label>
  <textarea id="unapplied-text" rows="3"></textarea>
  <form method="dialog"><button class="primary">Go back (Esc)</button><button id="discard" value="discard">Discard these entries</button></form>
</dialog>
<datalist id="students"></datalist>
<datalist id="comments"></datalist>
`;
