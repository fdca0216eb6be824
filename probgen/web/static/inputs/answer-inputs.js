// Controls for the answers of a teacher's own parts: options, pairs, and the kinds of part to add.

import { createElement } from "../dom.js";

const PART_KIND_LABELS = {
  number: "Number",
  choice: "Multiple choice",
  multiple: "Select all",
  short: "Short text",
  matching: "Matching",
  written: "Written",
};

/** Return a group with a button for each kind of part, which calls `onAdd(kind)`. */
export function renderAddPartButtons(id, label, onAdd) {
  return createElement(
    "div",
    { id, class: "row add-part", role: "group", "aria-label": label },
    createElement("span", { class: "hint" }, `${label}:`),
    Object.entries(PART_KIND_LABELS).map(([kind, text]) =>
      createElement("button", { "data-once": true, onclick: () => onAdd(kind) }, text),
    ),
  );
}

const toRows = (value) => (Array.isArray(value) ? value : []);

/** Return rows of two inputs and an empty row, for a table or, in a matches control, a list. */
export function renderPairsInput({ field, attributes, displayValue, onType }) {
  const isTable = field.control === "pairs";
  const rows =
    displayValue ??
    (isTable ? Object.entries(field.value ?? {}) : toRows(field.value).filter(Array.isArray));
  const visibleRows = rows.at(-1)?.join("") === "" ? rows : [...rows, ["", ""]];
  const labels = field.column_labels.length ? field.column_labels : ["Formula", "Words"];
  return visibleRows.map((row, index) =>
    createElement(
      "div",
      { class: "row" },
      row.map((value, columnIndex) => {
        function oninput({ target }) {
          const newRows = visibleRows.with(index, row.with(columnIndex, target.value));
          let blankCount = 0;
          const filledRows = newRows
            .map((pair) => pair.map((cell) => String(cell).trim()))
            .filter((pair) => pair.join(""))
            // A table's keys must differ, so each blank one has its own number of spaces.
            .map(([key, text]) => [key || (isTable ? " ".repeat(blankCount++) : ""), text]);
          if (filledRows.length) onType(newRows, filledRows, { is_pairs: isTable });
          else onType(newRows, field.if_empty);
        }
        return createElement("input", {
          type: "text",
          value: displayValue ? value : String(value).trim(),
          placeholder: labels[columnIndex],
          autocomplete: "off",
          "aria-label": `${field.label}: row ${index + 1}, ${labels[columnIndex]?.toLowerCase()}`,
          "aria-describedby": attributes["aria-describedby"],
          "data-syntax": isTable && !columnIndex ? "formula" : "text",
          oninput,
        });
      }),
    ),
  );
}

/** Return a row for each option of a choice or select-all part, and a button that adds one. */
export function renderOptionsInput({ field, attributes, displayValue, onType, onPick }) {
  const rows = displayValue ?? toRows(field.value);
  const withRight = ({ right: _, ...option }, right) => (right ? { ...option, right } : option);
  const renderOptionRow = (row, index) => {
    const renderInput = (key, label, value, update) =>
      createElement("input", {
        type: "text",
        class: key,
        value,
        placeholder: label,
        autocomplete: "off",
        "aria-label": `Option ${index + 1}: ${label}`,
        "aria-describedby": attributes["aria-describedby"],
        "data-syntax": key === "right" ? "formula" : "text",
        oninput: ({ target }) => onType(rows.with(index, update(target.value))),
      });
    const onchange = ({ target }) =>
      onPick(
        rows.map((option, rowIndex) => {
          if (rowIndex === index) return withRight(option, target.checked);
          return !field.is_multiple && option.right === true ? withRight(option, false) : option;
        }),
      );
    const condition = typeof row.right === "string" ? row.right : "";
    return createElement(
      "div",
      { class: "option" },
      createElement("input", {
        type: field.is_multiple ? "checkbox" : "radio",
        name: attributes.id,
        checked: row.right === true,
        "aria-label": `Option ${index + 1} is right`,
        onchange,
      }),
      renderInput("text", "Its words", row.text, (text) => ({ ...row, text })),
      createElement(
        "button",
        {
          "aria-label": `Remove option ${index + 1}`,
          disabled: rows.length < 3,
          "data-next-focus": `${attributes.id}-add`,
          onclick: () => onPick(rows.toSpliced(index, 1)),
        },
        "✕",
      ),
      (field.takes_conditions || condition) &&
        renderInput("right", "Or right when… (a condition)", condition, (text) =>
          withRight(row, text),
        ),
      // A table of explanations by condition has no control, and is saved unchanged.
      typeof row.why !== "object" &&
        renderInput("why", "Why it is right or wrong", row.why, (why) => ({ ...row, why })),
    );
  };
  function addOption({ target }) {
    onPick([...rows, { text: "" }]);
    target.previousElementSibling.querySelector(".text").focus();
  }
  return [
    rows.map(renderOptionRow),
    createElement("button", { id: `${attributes.id}-add`, onclick: addOption }, "Add an option"),
  ];
}
