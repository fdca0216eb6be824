// The editor's problem list, and the form of the expanded problem.

import { formatQuestionHash } from "./api.js";
import { applyEdit, flushDrafts, getDraft, reloadOutline, setFieldValue } from "./autosave.js";
import { renderBankDropZone, renderBankSummary } from "./bank/bank-problem.js";
import { createElement, focusControl, recoverFocus } from "./dom.js";
import {
  findChoice,
  getFieldError,
  getFieldId,
  renderCheckbox,
  renderField,
  renderSaveError,
} from "./fields.js";
import { openGallery } from "./gallery.js";
import { renderAddPartButtons } from "./inputs/answer-inputs.js";
import { getProblemHandle, state, updateState } from "./state.js";

function renderPartCheckbox(handle, part, action, isChecked, label) {
  const field = { keys: [part.id], value: isChecked, control: action };
  const id = getFieldId(handle, [action, part.id]);
  const draft = getDraft(id, field);
  const hasCustomText =
    action === "ask" &&
    part.fields.some(
      ({ keys, value }) => ["prompt", "answer", "marking"].includes(keys.at(-1)) && value,
    );
  function onchange({ target }) {
    if (
      !target.checked &&
      hasCustomText &&
      !confirm("Your own words for this part will go with it. Undo brings them back.")
    ) {
      updateState();
    } else {
      setFieldValue(
        id,
        field,
        handle,
        target.checked,
        { do: action, value: target.checked },
        false,
      );
    }
  }
  return [
    renderCheckbox(
      { id, checked: draft && !draft.error ? draft.displayValue : isChecked, onchange },
      label,
    ),
    renderSaveError(id, draft, field),
  ];
}

function renderPartItem(handle, part, generatedProblem) {
  const fieldError = getFieldError(handle, ["parts", part.id]);
  const removePart = () => applyEdit({ do: "ask", keys: [part.id], value: false }, handle);
  const defaultPrompt = !part.is_own && part.fields[0].value == null && part.fields[0].default;
  const detailsId = `${getFieldId(handle, ["parts", part.id])}-details`;
  // An error expands the part's fields, and they stay expanded when it is corrected.
  const isExpanded =
    part.is_own ||
    [...part.fields, ...part.advanced_fields].some((field) =>
      getFieldError(handle, field.keys, false),
    ) ||
    document.getElementById(detailsId)?.open;
  function copyDefaultPrompt() {
    const id = getFieldId(handle, part.fields[0].keys);
    setFieldValue(id, part.fields[0], handle, defaultPrompt, { value: defaultPrompt }, false);
    focusControl(document.getElementById(id));
  }
  return createElement(
    "li",
    { "data-key": part.id },
    createElement(
      "div",
      { class: "part" },
      part.is_own
        ? createElement("span", { class: "custom-part" }, part.label)
        : renderPartCheckbox(handle, part, "ask", part.is_asked, part.label),
      part.is_asked &&
        renderField(
          {
            ...part.points,
            label: `Points for ${part.label}`,
            default: generatedProblem?.parts[part.id],
          },
          handle,
          { isBare: true },
        ),
    ),
    fieldError && createElement("p", { class: "error fault", role: "alert" }, fieldError),
    part.is_asked &&
      createElement(
        "details",
        { id: detailsId, open: isExpanded },
        createElement("summary", { "aria-label": `Change ${part.label}` }, "✎"),
        part.is_choice !== null &&
          renderPartCheckbox(handle, part, "choice", part.is_choice, "Multiple choice"),
        renderField(part.fields[0], handle),
        defaultPrompt &&
          createElement(
            "p",
            {},
            createElement("button", { onclick: copyDefaultPrompt }, "Start from these words"),
          ),
        part.fields.slice(1).map((field) => renderField(field, handle)),
        part.advanced_fields.length > 0 &&
          createElement(
            "details",
            { class: "more" },
            createElement("summary", {}, "Solution and more"),
            part.advanced_fields.map((field) => renderField(field, handle)),
          ),
        part.is_own &&
          createElement(
            "p",
            {},
            createElement(
              "button",
              { "data-next-focus": `p${handle}-add-part`, onclick: removePart },
              "Remove this part",
            ),
          ),
      ),
  );
}

function renderProblemForm(
  handle,
  {
    first: basicFields,
    more: advancedFields,
    parts,
    quantities,
    can_redraw: canRegenerate,
    problem_file: problemFile,
    bank,
  },
) {
  const index = state.previewResult?.names?.indexOf(state.problemNames.get(handle));
  const generatedProblem = state.previewResult?.preview?.problems[index];
  function addGeneratedDefaults(field) {
    const [key] = field.keys;
    const scenario =
      key === "scenario" &&
      field.value == null &&
      generatedProblem?.scenario &&
      findChoice(field, generatedProblem.scenario);
    if (scenario) return { ...field, hint: `${scenario.label}. ${scenario.note}` };
    if (key === "data") return { ...field, hint: state.previewResult?.preview?.readings[index] };
    return key === "points" ? { ...field, default: generatedProblem?.points } : field;
  }
  async function addPart(kind) {
    if (!(await applyEdit({ do: "add-part", keys: [kind] }, handle))) return;
    document.querySelector(".parts > li:last-child textarea")?.focus();
  }
  return createElement(
    "div",
    { class: "body" },
    problemFile &&
      createElement(
        "p",
        {},
        createElement(
          "a",
          { class: "button", href: formatQuestionHash(problemFile, state.route.file) },
          "Edit this question",
        ),
      ),
    bank && renderBankSummary(handle, bank),
    !canRegenerate && basicFields.map((field) => renderField(field, handle)),
    !bank &&
      createElement(
        "fieldset",
        { class: "field" },
        createElement("legend", {}, "Parts, and their points"),
        createElement(
          "ul",
          { class: "parts" },
          parts.map((part) => renderPartItem(handle, part, generatedProblem)),
        ),
        renderAddPartButtons(`p${handle}-add-part`, "Add a part of your own", addPart),
      ),
    canRegenerate && [
      basicFields
        // The open bank browser shows the count, and an element id must be unique.
        .filter(({ keys }) => !state.bankBrowser || keys[0] !== "count")
        .map((field) => renderField(addGeneratedDefaults(field), handle)),
      createElement(
        "p",
        {},
        createElement(
          "button",
          { onclick: () => applyEdit({ do: "draw" }, handle) },
          bank ? "Draw again" : "New numbers",
        ),
      ),
    ],
    createElement(
      "details",
      { "data-key": "more" },
      createElement("summary", {}, "More options"),
      advancedFields.map((field) => renderField(addGeneratedDefaults(field), handle)),
    ),
    quantities.length > 0 &&
      createElement(
        "details",
        { "data-key": "quote" },
        createElement("summary", {}, "Numbers that your words can quote"),
        createElement(
          "p",
          { class: "hint" },
          "Put one in double braces in a question, or use it bare in a formula.",
        ),
        createElement(
          "dl",
          {},
          quantities.map(({ value, label }) => [
            createElement("dt", {}, `{{${value}}}`),
            createElement("dd", {}, label),
          ]),
        ),
      ),
  );
}

/** Return whether a field or part of the expanded form displays the preview's error. */
function isErrorShownInForm({ first: basicFields, more: advancedFields, parts }, handle) {
  const fields = [
    ...basicFields,
    ...advancedFields,
    ...parts
      .filter((part) => part.is_asked)
      .flatMap((part) => [part.points, ...part.fields, ...part.advanced_fields]),
  ];
  return (
    fields.some((field) => getFieldError(handle, field.keys, false)) ||
    parts.some((part) => getFieldError(handle, ["parts", part.id]))
  );
}

function renderProblemItem([name, title], index, problems) {
  const handle = getProblemHandle(name);
  const openForm = state.openHandle === handle && state.outline.open === name && state.outline.form;
  function toggleForm() {
    flushDrafts();
    updateState(
      state.openHandle === handle
        ? { openHandle: null }
        : { openHandle: handle, scrollTarget: { handle, isForced: true } },
    );
    reloadOutline().catch(() => {});
  }
  const renderMoveButton = (direction, symbol, isAtEnd) =>
    createElement(
      "button",
      {
        "aria-label": `Move ${title} ${direction}`,
        "aria-disabled": isAtEnd && "true",
        "data-repeats": true,
        onclick: () => applyEdit({ do: "move", keys: [direction] }, handle),
      },
      symbol,
    );
  const removeProblem = () =>
    applyEdit({ do: "remove" }, handle).then(() => recoverFocus("browse"));
  const fieldError = getFieldError(handle, [], false);
  return createElement(
    "li",
    { "data-key": handle },
    createElement(
      "div",
      { class: "bar" },
      createElement(
        "button",
        {
          class: "name",
          "aria-expanded": String(state.openHandle === handle),
          onclick: toggleForm,
        },
        `${index + 1}. ${title}`,
      ),
      renderMoveButton("up", "↑", index === 0),
      renderMoveButton("down", "↓", index === problems.length - 1),
      createElement("button", { "aria-label": `Remove ${title}`, onclick: removeProblem }, "✕"),
    ),
    fieldError &&
      !(openForm && isErrorShownInForm(openForm, handle)) &&
      createElement("p", { class: "error fault", role: "alert" }, fieldError),
    openForm && renderProblemForm(handle, openForm),
  );
}

/** Return the list of problems, and the controls that add one. */
export function renderProblemList() {
  const { problems } = state.outline;
  return [
    problems.length
      ? createElement("ol", { id: "problems" }, problems.map(renderProblemItem))
      : createElement("p", { class: "hint" }, "There are no problems yet."),
    createElement(
      "button",
      {
        id: "browse",
        class: !problems.length && "primary",
        onclick: openGallery,
      },
      "Add a problem…",
    ),
    renderBankDropZone(),
  ];
}
