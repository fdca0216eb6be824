// The Edit view: the exam's settings and problems, beside the preview.

import { renderBankBrowser } from "./bank/bank-browser.js";
import { createElement } from "./dom.js";
import { renderField } from "./fields.js";
import { renderGallery } from "./gallery.js";
import { renderPreview } from "./preview.js";
import { renderProblemList } from "./problems.js";
import { state } from "./state.js";

const ADVANCED_SECTION_TITLES = {
  students: "Spares, large print and sections",
  page: "Page, logo and tables",
  notation: "Notation and symbols",
  mixing: "Order and pools",
  online: "Online and marking",
  rest: "Seed and your own files",
};

/** Return the Edit view, or an error message if the exam file cannot be parsed. */
export function renderEditorView() {
  const { settings, unreadable: parseError } = state.outline;
  if (parseError) {
    return createElement(
      "div",
      { class: "column" },
      createElement("h2", {}, "This exam’s file cannot be read"),
      createElement("p", { class: "error", role: "alert" }, parseError),
      createElement("p", {}, "This page goes on as soon as it is mended."),
    );
  }
  const renderFields = (section) => settings[section].map((field) => renderField(field));
  return createElement(
    "div",
    { id: "editor" },
    createElement(
      "div",
      { id: "controls" },
      createElement("section", {}, createElement("h2", {}, "Exam"), renderFields("basics")),
      createElement(
        "section",
        {},
        createElement(
          "h2",
          {},
          "Problems ",
          createElement(
            "span",
            { class: "hint" },
            !state.previewError && state.previewResult?.preview?.summary,
          ),
        ),
        renderProblemList(),
      ),
      createElement(
        "section",
        {},
        createElement("h2", {}, "Class"),
        renderFields("class"),
        createElement(
          "p",
          { id: "notes", class: "hint", role: "status" },
          !state.previewError && state.previewResult?.preview?.notes.join("\n"),
        ),
      ),
      createElement(
        "section",
        {},
        createElement("h2", {}, "More settings"),
        Object.entries(ADVANCED_SECTION_TITLES).map(([section, title]) =>
          createElement("details", {}, createElement("summary", {}, title), renderFields(section)),
        ),
      ),
    ),
    renderPreview(),
    renderGallery(),
    renderBankBrowser(),
  );
}
