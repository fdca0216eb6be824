// Form controls for the fields that the server describes. Only the server validates input.

import { uploadFile } from "./api.js";
import {
  discardDraft,
  getDraft,
  isJsonEqual,
  overwriteWithDraft,
  setFieldValue,
} from "./autosave.js";
import { createElement } from "./dom.js";
import { renderDropZone } from "./drop-zone.js";
import { renderOptionsInput, renderPairsInput } from "./inputs/answer-inputs.js";
import { createPictureHandlers, renderInsertButtons } from "./inputs/insertion.js";
import { state, updateState } from "./state.js";

/** Return `name` in lower case, with each run of separators replaced by an underscore. */
export const normalizeName = (name) =>
  String(name)
    .trim()
    .toLowerCase()
    .replaceAll(/[\s_-]+/g, "_");

/** Return the element id of the field at `keys`, in a problem or (without `handle`) the exam. */
export const getFieldId = (handle, keys) =>
  `${handle ? `p${handle}` : "exam"}-${keys.map(encodeURIComponent).join("-")}`;

/** Return the choice of `field` that equals `value`, exactly or after normalization. */
export const findChoice = (field, value) =>
  field.choices.find((choice) => choice.value === value) ??
  field.choices.find((choice) => normalizeName(choice.value) === normalizeName(value));

const toList = (value) => (Array.isArray(value) ? value : typeof value === "string" ? [value] : []);
const toText = (value) => (value == null || typeof value === "object" ? "" : String(value));
const toNullIfEmpty = (list) => (list.length ? list : null);

function renderSelectOptions(choices) {
  const renderOption = (choice) =>
    createElement("option", { value: String(choice.value) }, choice.label);
  const groups = [...new Set(choices.map((choice) => choice.group))];
  return groups.map((label) => {
    const optionElements = choices.filter((choice) => choice.group === label).map(renderOption);
    return label ? createElement("optgroup", { label }, optionElements) : optionElements;
  });
}

function renderTextInput({ field, attributes, displayValue, onType }) {
  const isMultiline = field.control === "paragraph";
  const oninput = ({ target }) =>
    onType(target.value, target.value.trim() || field.if_empty, {
      is_number: field.control === "number",
    });
  const datalistId = field.choices.length > 0 && `${attributes.id}-list`;
  return [
    createElement(isMultiline ? "textarea" : "input", {
      ...attributes,
      type: !isMultiline && "text",
      rows: isMultiline && 3,
      list: datalistId,
      value: displayValue ?? toText(field.value),
      placeholder: toText(field.default),
      autocomplete: "off",
      oninput,
    }),
    datalistId && createElement("datalist", { id: datalistId }, renderSelectOptions(field.choices)),
  ];
}

function renderLinesInput({ field, attributes, displayValue, onType }) {
  const isNumber = typeof field.default?.[0] === "number";
  const oninput = ({ target }) =>
    onType(
      target.value,
      toNullIfEmpty(
        target.value
          .split("\n")
          .map((line) => line.trim())
          .filter(Boolean),
      ) ?? field.if_empty,
      { is_number: isNumber },
    );
  return createElement("textarea", {
    ...attributes,
    rows: 2,
    value: displayValue ?? toList(field.value).join("\n"),
    placeholder: toList(field.default).join("\n"),
    oninput,
  });
}

function renderSelect({ field, attributes, value, onPick, handle }) {
  const defaultChoice = field.default != null && findChoice(field, field.default);
  const choices = [...field.choices];
  if ((handle || !defaultChoice) && field.if_empty == null) {
    choices.unshift({
      value: "",
      label:
        field.control === "file"
          ? "None"
          : defaultChoice
            ? `Usual (${defaultChoice.label})`
            : "Automatic",
    });
  }
  let selectedChoice =
    value == null ? (!handle && defaultChoice) || choices[0] : findChoice(field, value);
  if (!selectedChoice) {
    selectedChoice = { value, label: toText(value) };
    choices.push(selectedChoice);
  }
  const onchange = ({ target }) =>
    onPick(
      target.value ? choices.find((choice) => String(choice.value) === target.value).value : null,
    );
  return [
    createElement(
      "select",
      { ...attributes, value: selectedChoice.value, onchange },
      renderSelectOptions(choices),
    ),
    createElement("p", { class: "hint" }, selectedChoice.note),
  ];
}

function renderFileInput(props) {
  const { field, attributes, onPick, onReject } = props;
  const uploadDroppedFile = ([first, second]) =>
    second
      ? onReject("Drop one file here, not several.")
      : uploadFile(first.file).then(onPick, (error) => onReject(error.message));
  const isListed = field.choices.length > 0 || field.value != null || !field.accept;
  return [
    isListed && renderSelect(props),
    field.accept &&
      renderDropZone(`${attributes.id}-file`, "Drop a file here", uploadDroppedFile, {
        accept: field.accept,
      }),
  ];
}

/** Return a labelled checkbox. */
export const renderCheckbox = (attributes, ...label) =>
  createElement(
    "label",
    { class: "check" },
    createElement("input", { type: "checkbox", ...attributes }),
    label,
  );

function renderToggle({ field, attributes, value, onPick }) {
  return renderCheckbox(
    {
      ...attributes,
      checked: (value ?? field.default) === true,
      onchange: ({ target }) => onPick(target.checked),
    },
    field.label,
  );
}

function renderCheckboxGroup({ field, value, onPick }) {
  const checkedValues = toList(value).map((item) => findChoice(field, item)?.value ?? item);
  return createElement(
    "div",
    { class: "columns" },
    field.choices.map((choice) => {
      const onchange = ({ target }) =>
        onPick(
          toNullIfEmpty(
            target.checked
              ? [...checkedValues, choice.value]
              : checkedValues.filter((item) => item !== choice.value),
          ),
        );
      return renderCheckbox(
        { checked: checkedValues.includes(choice.value), onchange },
        choice.label,
      );
    }),
  );
}

function renderListPicker({ field, attributes, value, onPick }) {
  const selectedValues = toList(value);
  const chips = selectedValues.map((item, index) => {
    const label = findChoice(field, item)?.label ?? item;
    const onclick = () => onPick(toNullIfEmpty(selectedValues.toSpliced(index, 1)));
    return createElement(
      "li",
      { "data-key": item },
      label,
      createElement(
        "button",
        {
          "aria-label": `Take ${label} off “${field.label}”`,
          "data-next-focus": attributes.id,
          onclick,
        },
        "✕",
      ),
    );
  });
  const remainingChoices = field.choices.filter(
    (choice) => field.may_repeat || !selectedValues.includes(choice.value),
  );
  const onchange = ({ target }) => target.value && onPick([...selectedValues, target.value]);
  return [
    createElement("ul", { class: "chips" }, chips),
    createElement(
      "select",
      {
        ...attributes,
        "aria-label": `Add to “${field.label}”`,
        value: "",
        disabled: !remainingChoices.length,
        onchange,
      },
      createElement("option", { value: "" }, remainingChoices.length ? "Add…" : "None to add"),
      renderSelectOptions(remainingChoices),
    ),
  ];
}

function renderStudentPicker(props) {
  return [
    renderCheckbox(
      { checked: props.value === true, onchange: ({ target }) => props.onPick(target.checked) },
      "For everyone",
    ),
    props.value !== true && renderListPicker(props),
  ];
}

function renderSittingSelects({ field, value, onPick }) {
  const sections = field.choices.map((choice) => choice.value);
  const getSittingIndex = (section, index) =>
    Array.isArray(value)
      ? value.findIndex((sectionGroup) =>
          toList(sectionGroup).map(normalizeName).includes(normalizeName(section)),
        )
      : index;
  const rows = sections.map((section, index) => {
    function onchange({ target }) {
      const sittingIndexes = sections.map(getSittingIndex).with(index, Number(target.value));
      onPick(
        sections
          .map((_, sittingIndex) =>
            sections.filter((_, sectionIndex) => sittingIndexes[sectionIndex] === sittingIndex),
          )
          .filter((sectionGroup) => sectionGroup.length),
      );
    }
    return createElement(
      "label",
      { class: "row" },
      field.choices[index].label,
      createElement(
        "select",
        { value: getSittingIndex(section, index), onchange },
        sections.map((_, sittingIndex) =>
          createElement("option", { value: sittingIndex }, `Sitting ${sittingIndex + 1}`),
        ),
      ),
    );
  });
  return [
    renderCheckbox(
      { checked: Boolean(value), onchange: ({ target }) => onPick(target.checked) },
      "Sections sit at different times",
    ),
    value && rows,
  ];
}

const renderFieldGroup = ({ field, handle }) =>
  createElement(
    "div",
    { class: "group" },
    field.fields.map((childField) => renderField(childField, handle)),
  );
const RENDERERS_BY_CONTROL = {
  text: renderTextInput,
  paragraph: renderTextInput,
  number: renderTextInput,
  lines: renderLinesInput,
  select: renderSelect,
  file: renderFileInput,
  toggle: renderToggle,
  several: renderCheckboxGroup,
  picker: renderListPicker,
  everyone: renderStudentPicker,
  sittings: renderSittingSelects,
  pairs: renderPairsInput,
  matches: renderPairsInput,
  options: renderOptionsInput,
  group: renderFieldGroup,
};
const LABELLED_RENDERERS = [renderTextInput, renderLinesInput, renderSelect, renderFileInput];

/** Return the preview's error message if it is at `keys` (or below, unless `isExact`), or "". */
export function getFieldError(handle, keys, isExact = true) {
  const previewError = state.previewError;
  const errorKeys =
    previewError &&
    (previewError.problem ?? null) === (state.problemNames.get(handle) ?? null) &&
    (isExact ? previewError.keys : previewError.keys.slice(0, keys.length));
  return errorKeys && isJsonEqual(errorKeys, keys.map(normalizeName)) ? previewError.message : "";
}

/** Return the message and buttons for a `draft` that failed to save, or null. */
export function renderSaveError(id, draft, field) {
  if (!draft?.error) return null;
  const nextFocus = {
    "data-next-focus": field.control in RENDERERS_BY_CONTROL ? `${id}-field` : id,
  };
  const savedText = toText(field.value);
  const savedNote =
    savedText &&
    (draft.isConflict
      ? ` It now says “${savedText}”.`
      : draft.isTyped && field.control === "number" && ` The exam has ${savedText}.`);
  return createElement(
    "p",
    { id: `${id}-refusal`, class: "error", role: "alert" },
    `Not saved. ${draft.error}`,
    savedNote,
    " ",
    draft.isConflict &&
      draft.isTyped &&
      createElement(
        "button",
        { ...nextFocus, onclick: () => overwriteWithDraft(draft, field) },
        "Keep mine",
      ),
    " ",
    createElement(
      "button",
      { ...nextFocus, onclick: () => discardDraft(draft) },
      draft.isTyped ? "Drop my change" : "Dismiss",
    ),
  );
}

/**
 * Return the control for `field` with its errors and, unless `isBare`, its label and hint.
 * `renderExtra` returns elements to show below the errors.
 */
export function renderField(field, handle = null, { isBare = false, renderExtra } = {}) {
  const id = getFieldId(handle, field.keys);
  const draft = getDraft(id, field);
  const fieldError = field.error || getFieldError(handle, field.keys, field.control === "group");
  const showsDraft = draft && (draft.isTyped || !draft.error);
  const renderControl = RENDERERS_BY_CONTROL[field.control];
  const body = renderControl({
    field,
    handle,
    attributes: {
      id,
      "aria-describedby": `${id}-notes`,
      "aria-invalid": Boolean(fieldError || draft?.error) && "true",
      "aria-label": isBare && field.label,
      "data-syntax": field.syntax || (field.takes_pictures && "text"),
      spellcheck: field.syntax === "formula" && "false",
      ...(field.takes_pictures && createPictureHandlers()),
    },
    displayValue: showsDraft ? draft.displayValue : undefined,
    value: showsDraft ? draft.displayValue : field.value,
    onType: (displayValue, value = displayValue, flags = {}) =>
      setFieldValue(id, field, handle, displayValue, { value, ...flags }, true),
    onPick: (value) => setFieldValue(id, field, handle, value, { value }, false),
    onReject: (error) => {
      state.drafts.set(id, { id, error });
      updateState();
    },
  });
  const notes = createElement(
    "div",
    { id: `${id}-notes` },
    !isBare && field.hint && createElement("p", { class: "hint" }, field.hint),
    renderSaveError(id, draft, field),
    fieldError
      ? createElement("p", { class: "error fault", role: "alert" }, fieldError)
      : field.requirement && createElement("p", { class: "warning" }, field.requirement),
    field.warning && createElement("p", { class: "warning", role: "status" }, field.warning),
    renderExtra?.(),
  );
  const insertButtons = renderInsertButtons(field, id);
  const wrapperAttributes = { id: `${id}-field`, class: "field" };
  if (isBare || renderControl === renderToggle) {
    return createElement("div", wrapperAttributes, body, notes);
  }
  if (LABELLED_RENDERERS.includes(renderControl)) {
    return createElement(
      "div",
      wrapperAttributes,
      createElement("label", { for: id }, field.label),
      body,
      insertButtons,
      notes,
    );
  }
  return createElement(
    "fieldset",
    wrapperAttributes,
    createElement("legend", {}, field.label),
    body,
    insertButtons,
    notes,
  );
}
