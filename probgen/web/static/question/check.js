// Checks the open problem file on many draws, and shows the result.

import { buildUrl, postJson } from "../api.js";
import { flushDrafts } from "../autosave.js";
import { createElement } from "../dom.js";
import { state, updateState } from "../state.js";

async function runCheck() {
  if (state.check?.isRunning) return;
  const check = { isRunning: true };
  updateState({ check });
  await flushDrafts();
  const result = await postJson(buildUrl("check", state.route), {}).catch((error) => ({
    headline: "The check could not run.",
    failures: [error.message],
  }));
  if (state.check === check) updateState({ check: result });
}

/** Return the button that starts a check. */
export const renderCheckButton = () =>
  createElement(
    "button",
    { id: "check", "aria-disabled": state.check?.isRunning && "true", onclick: runCheck },
    "Check",
  );

function renderResult({ passed, headline, failures, warnings = [], answers = [], revision }) {
  const renderList = (className, items) =>
    items.length > 0 &&
    createElement(
      "ul",
      { class: className },
      items.map((item) => createElement("li", {}, item)),
    );
  return [
    createElement(
      "div",
      { class: "row" },
      createElement("h2", { class: passed ? "passed" : "failed" }, headline),
      createElement(
        "button",
        { "data-next-focus": "check", onclick: () => updateState({ check: null }) },
        "Dismiss",
      ),
    ),
    revision &&
      revision !== state.outline.stamp &&
      createElement("p", { class: "warning" }, "The question has changed since. Check it again."),
    renderList("error", failures),
    renderList("warning", warnings),
    answers.length > 0 &&
      createElement(
        "dl",
        {},
        answers.map(([part, spread]) => [
          createElement("dt", {}, part),
          createElement("dd", {}, spread),
        ]),
      ),
  ];
}

/** Return the progress or the result of the latest check. */
export function renderCheckResult() {
  const { check } = state;
  return createElement(
    "div",
    { id: "check-result", role: "status", tabindex: check && 0 },
    check &&
      (check.isRunning
        ? createElement("p", {}, "Drawing the question many times…")
        : renderResult(check)),
  );
}
