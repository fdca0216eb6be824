// The question view: the form of a problem file, beside its preview.

import { applyEdit } from "../autosave.js";
import { createElement, recoverFocus } from "../dom.js";
import { getFieldError, renderField } from "../fields.js";
import { renderAddPartButtons } from "../inputs/answer-inputs.js";
import { renderPreview } from "../preview.js";
import { getProblemHandle, state } from "../state.js";
import { renderCheckResult } from "./check.js";

const SECTIONS = {
  givens: { title: "Values", noun: "value", hint: "Numbers that are drawn for each student." },
  words: { title: "Words", noun: "word", hint: "Words that differ among students." },
  formulas: { title: "Formulas", noun: "formula", hint: "The steps that the key works out." },
};

/** Add a row of `kind`, and focus the first field that remains to be filled in. */
async function addRow(kind, name = "") {
  if (!(await applyEdit({ do: "add", keys: [kind], value: name }))) return;
  const inputs = document.querySelectorAll(`#row-${state.openHandle} :is(textarea, [type=text])`);
  const input = inputs[name ? 1 : 0];
  input?.focus();
  input?.select();
}

/** Return `field`, with buttons that define each name that it uses and the file lacks. */
function renderQuestionField(field, handle = null) {
  const kinds = field.syntax === "formula" ? ["givens", "formulas"] : Object.keys(SECTIONS);
  const renderButtons = (name) =>
    createElement(
      "p",
      { class: "row define" },
      createElement("span", { class: "hint" }, `Add “${name}” as`),
      kinds.map((kind) =>
        createElement(
          "button",
          {
            "aria-label": `Add ${name} as a ${SECTIONS[kind].noun}`,
            "data-once": true,
            onclick: () => addRow(kind, name),
          },
          `a ${SECTIONS[kind].noun}`,
        ),
      ),
    );
  return renderField(field, handle, {
    renderExtra: () => field.undefined_names.map(renderButtons),
  });
}

function renderRow(row, index, rows) {
  const handle = getProblemHandle(row.id);
  const name = row.kind ? `part ${row.label}` : row.label;
  const fields = [...row.fields, ...row.advanced_fields];
  const rowError =
    !fields.some((field) => getFieldError(handle, field.keys, false)) &&
    getFieldError(handle, [], false);
  const renderMoveButton = (direction, symbol, isAtEnd) =>
    createElement(
      "button",
      {
        "aria-label": `Move ${name} ${direction}`,
        "aria-disabled": isAtEnd && "true",
        "data-repeats": true,
        onclick: () => applyEdit({ do: "move", keys: [direction] }, handle),
      },
      symbol,
    );
  const removeRow = () =>
    applyEdit({ do: "remove" }, handle).then(() => recoverFocus(`add-${row.section}`));
  const renderFields = (rowFields) => rowFields.map((field) => renderQuestionField(field, handle));
  return createElement(
    "div",
    {
      id: `row-${handle}`,
      class: `question-row ${row.section}-row`,
      role: "group",
      "aria-label": name,
    },
    row.kind &&
      createElement(
        "h3",
        {},
        `Part ${row.label} `,
        createElement("span", { class: "hint" }, row.kind),
      ),
    createElement("div", { class: "row-fields" }, renderFields(row.fields)),
    rowError && createElement("p", { class: "error fault", role: "alert" }, rowError),
    row.advanced_fields.length > 0 &&
      createElement(
        "details",
        {},
        createElement("summary", {}, row.kind ? "Solution, points and more" : "More"),
        renderFields(row.advanced_fields),
      ),
    createElement(
      "div",
      { class: "bar" },
      row.kind && [
        renderMoveButton("up", "↑", index === 0),
        renderMoveButton("down", "↓", index === rows.length - 1),
      ],
      createElement("button", { "aria-label": `Remove ${name}`, onclick: removeRow }, "✕"),
    ),
  );
}

const renderRows = (section) =>
  state.outline.question.rows.filter((row) => row.section === section).map(renderRow);

function renderNamedSection([section, { title, noun, hint }]) {
  return createElement(
    "section",
    {},
    createElement("h2", {}, `${title} `, createElement("span", { class: "hint" }, hint)),
    renderRows(section),
    createElement(
      "button",
      { id: `add-${section}`, "data-once": true, onclick: () => addRow(section) },
      `Add a ${noun}`,
    ),
  );
}

/** Return the question view. */
export function renderQuestionView() {
  const { fields, unshown_content: unshownContent } = state.outline.question;
  const notes = (!state.previewError && state.previewResult?.preview?.notes) || [];
  return createElement(
    "div",
    { id: "editor", class: "question" },
    createElement(
      "div",
      { id: "controls" },
      createElement(
        "section",
        {},
        createElement("h2", {}, "Randomized question"),
        unshownContent.length > 0 &&
          createElement(
            "p",
            { class: "notice" },
            `This question also has ${new Intl.ListFormat("en").format(unshownContent)}, which this page keeps as they are.`,
          ),
        renderQuestionField(fields.title),
        renderQuestionField(fields.text),
      ),
      Object.entries(SECTIONS).map(renderNamedSection),
      createElement(
        "section",
        {},
        createElement("h2", {}, "Parts"),
        renderRows("part"),
        renderAddPartButtons("add-part", "Add a part", addRow),
      ),
      createElement(
        "section",
        {},
        createElement("h2", {}, "Conditions and solution"),
        renderQuestionField(fields.conditions),
        renderQuestionField(fields.solution),
      ),
    ),
    createElement(
      "div",
      { id: "results" },
      renderCheckResult(),
      createElement("p", { id: "notes", class: "hint", role: "status" }, notes.join("\n")),
      renderPreview(),
    ),
  );
}
