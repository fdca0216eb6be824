// Shows the alternatives of a review item side by side: scans of one page, attempts or sheets.
import { createElement } from "../../dom.js";
import { backend, enqueueRequest } from "../backend.js";
import { renderScan } from "../components.js";

function renderAnswerTable(rivals) {
  const renderCell = ({ answer, key, is_accepted: isAccepted }) =>
    createElement(
      "td",
      {},
      createElement("span", { class: "typed" }, answer || "–"),
      key && createElement("span", { class: "hint" }, isAccepted ? " ✓ right" : ` key: ${key}`),
    );
  return rivals[0].answers.map(({ label, is_different: isDifferent }, index) =>
    createElement(
      "tr",
      { class: isDifferent && "different" },
      createElement(
        "th",
        { scope: "row" },
        label,
        isDifferent && createElement("span", { class: "hint" }, " differs"),
      ),
      rivals.map(({ answers }) => renderCell(answers[index])),
    ),
  );
}

function renderRivalTable(rivals, submitReplies) {
  const renderRow = (label, renderCell) =>
    createElement(
      "tr",
      {},
      createElement(
        "th",
        { scope: "row" },
        createElement("span", { class: "visually-hidden" }, label),
      ),
      rivals.map((rival) => createElement("td", {}, renderCell(rival))),
    );
  const renderChoice = ({ label, replies }) =>
    createElement("button", { "data-once": true, onclick: () => submitReplies(replies) }, label);
  const renderPages = ({ title, pages }) =>
    pages.map((page) => renderScan(page, [], { alt: `A page of ${title}`, class: "script-page" }));
  return createElement(
    "table",
    { id: "rivals" },
    createElement(
      "tr",
      {},
      createElement("td"),
      rivals.map(({ title }) => createElement("th", { scope: "col" }, title)),
    ),
    renderRow("Choice", ({ choices }) => choices.map(renderChoice)),
    renderAnswerTable(rivals),
    rivals.some(({ pages }) => pages.length > 0) && renderRow("Pages", renderPages),
  );
}

/** Return a panel that loads and shows the alternatives of `reviewItem`, if it has any. */
export function renderRivals(reviewItem, submitReplies) {
  const panel = createElement("section", { class: "panel", hidden: true });
  enqueueRequest(() => backend.sendGet("rivals", { ref: reviewItem.ref }))
    .then((rivals) => rivals.length > 0 && renderRivalTable(rivals, submitReplies))
    .catch((error) => createElement("p", { class: "error" }, error.message))
    .then((content) => {
      if (content && reviewItem.page) {
        const hint = "Choose one, or give this page to another student in the form below.";
        panel.append(
          createElement("h2", {}, reviewItem.text),
          createElement("p", { class: "hint" }, hint),
        );
      }
      if (content) panel.append(content);
      panel.hidden = !content;
      // The table repeats the item's own page, which stays only if it can be rotated.
      panel.classList.toggle("replaces-page", content?.id === "rivals" && !reviewItem.can_rotate);
    });
  return panel;
}
