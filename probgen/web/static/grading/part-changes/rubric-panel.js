// The forms that add, reword, reweight and delete the rubric items of the current part.
import { $, createElement, formatCount } from "../../dom.js";
import { cardActions } from "../card-actions.js";
import { fillField } from "../keyboard.js";
import { describeScoring, hasCredits, sumCredits } from "../rubric-scoring.js";
import { getCurrentCard, state } from "../state.js";
import {
  applyChange,
  cancelProposal,
  parsePoints,
  proposeChange,
  renderChangeDialog,
  renderChangeList,
  showChangeError,
} from "./dialog.js";

const NEW_ITEM = { id: "new", text: "", points: null, is_deduction: false };

// By part, then by item id, the field values that are not applied. They outlive the dialog.
const editsByPart = new Map();
let ticksNewItem = false;
let lastTextFieldId = "item-new-text";

addEventListener("beforeunload", (event) => {
  if ($("#part-change[open] .item-form") && getEdits().size > 0) event.preventDefault();
});

function getEdits() {
  const key = JSON.stringify([state.row.problem, state.row.part]);
  if (!editsByPart.has(key)) editsByPart.set(key, new Map());
  return editsByPart.get(key);
}

const getSavedValues = (item) => ({
  text: item.text,
  points: item.points === null ? "" : `${Number(Math.abs(item.points).toFixed(4))}`,
  kind: item.is_deduction ? "deduction" : "credit",
});
const getValues = (item) => ({ ...getSavedValues(item), ...getEdits().get(item.id) });

function setValue(item, name, value) {
  const edit = { ...getEdits().get(item.id), [name]: value };
  // A typed sign selects the kind, and the field keeps only the magnitude.
  const [sign] = (name === "points" && value.match(/^\s*[-+−–]/)) || [];
  if (sign) {
    edit.kind = sign.endsWith("+") ? "credit" : "deduction";
    edit.points = value.slice(sign.length);
  }
  const saved = getSavedValues(item);
  const changedFields = Object.entries(edit).filter(([key, text]) => text !== saved[key]);
  if (changedFields.length > 0) getEdits().set(item.id, Object.fromEntries(changedFields));
  else getEdits().delete(item.id);
  cancelProposal();
}

/** Forget the edit of `item`, and return the id of another item's edited form, if any. */
function finishEdit(item) {
  const edits = getEdits();
  edits.delete(item.id);
  const [otherId] = [...edits.keys()].filter((id) => id !== NEW_ITEM.id);
  return otherId && `item-${otherId}-text`;
}

function addItem(text, points) {
  const oldIds = getCurrentCard()?.rubric.map(({ id }) => id);
  function onApplied() {
    const index = oldIds && getCurrentCard()?.rubric.findIndex(({ id }) => !oldIds.includes(id));
    if (ticksNewItem && index >= 0) cardActions.toggleRubricItem(index);
    return finishEdit(NEW_ITEM);
  }
  const change = { type: "add_item", text, points };
  // No answer has a new item, so only a first credit, which reverses the direction, changes totals.
  const reversesDirection = ({ rubric, verdict }) =>
    !hasCredits(rubric) && (rubric.length > 0 || verdict === "by-teacher");
  if (points >= 0 && state.cards.some(reversesDirection)) proposeChange(change, onApplied);
  else applyChange({ change, onApplied });
}

function submitItem(item) {
  const values = getValues(item);
  const [text, magnitude] = [values.text.trim(), parsePoints(values.points)];
  if (!text) return showChangeError("Type the item's text.", `item-${item.id}-text`);
  if (Number.isNaN(magnitude)) {
    const message = "Type the item's points as a number, such as 1, or -0.5 for a deduction.";
    return showChangeError(message, `item-${item.id}-points`);
  }
  const points = values.kind === "deduction" ? -magnitude : magnitude;
  if (item === NEW_ITEM) return addItem(text, points);
  const edit = getEdits().get(item.id);
  if (!edit) return showChangeError("This item is unchanged. Edit its text or its points.");
  const change = { type: "edit_item", item_id: item.id };
  if ("text" in edit) change.text = text;
  if ("points" in edit || "kind" in edit) change.points = points;
  proposeChange(change, () => finishEdit(item));
}

function renderItemForm(item, name, ...controls) {
  const values = getValues(item);
  const getAttributes = (field, label) => ({
    id: `item-${item.id}-${field}`,
    "aria-label": `${label} of ${name}`,
    value: values[field],
    oninput: ({ target }) => setValue(item, field, target.value),
  });
  function onkeydown(event) {
    if (event.key !== "Enter" || event.isComposing || event.target.matches("button")) return;
    event.preventDefault();
    submitItem(item);
  }
  return createElement(
    "div",
    { id: `item-${item.id}`, class: "item-form", role: "group", "aria-label": name, onkeydown },
    createElement("textarea", {
      ...getAttributes("text", "Text"),
      rows: 2,
      placeholder: "What the student reads",
      onfocus: ({ target }) => {
        lastTextFieldId = target.id;
      },
    }),
    createElement(
      "div",
      { class: "row" },
      createElement("input", {
        ...getAttributes("points", "Points"),
        type: "text",
        autocomplete: "off",
        placeholder: "Points",
      }),
      createElement(
        "select",
        getAttributes("kind", "Kind"),
        createElement("option", { value: "credit" }, "+ Credit"),
        createElement("option", { value: "deduction" }, "− Deduction"),
      ),
      controls,
    ),
  );
}

function renderExistingItem(item, index) {
  const name = `item ${index + 1}`;
  const deleteItem = () =>
    proposeChange({ type: "delete_item", item_id: item.id }, () => finishEdit(item));
  function resetItem() {
    getEdits().delete(item.id);
    cancelProposal();
  }
  return renderItemForm(
    item,
    name,
    createElement(
      "button",
      { "aria-label": `Save ${name}`, onclick: () => submitItem(item) },
      "Save…",
    ),
    createElement("button", { "aria-label": `Delete ${name}`, onclick: deleteItem }, "Delete…"),
    getEdits().has(item.id)
      ? createElement(
          "button",
          {
            "aria-label": `Reset ${name}`,
            "data-next-focus": `item-${item.id}`,
            onclick: resetItem,
          },
          "Reset",
        )
      : createElement("span", { class: "hint" }, `On ${formatCount(item.answer_count, "answer")}`),
  );
}

function renderNewItem() {
  function onchange({ target }) {
    ticksNewItem = target.checked;
    renderChangeDialog();
  }
  return renderItemForm(
    NEW_ITEM,
    "the new item",
    createElement("button", { onclick: () => submitItem(NEW_ITEM) }, "Add"),
    state.student &&
      createElement(
        "label",
        { class: "check" },
        createElement("input", { type: "checkbox", checked: ticksNewItem, onchange }),
        "Tick it here",
      ),
  );
}

/** Insert `{{name}}` at the caret of the text field that was focused last. */
function insertPlaceholder(name) {
  const field = document.getElementById(lastTextFieldId) ?? $("#item-new-text");
  const { value, selectionStart: start, selectionEnd: end } = field;
  const head = `${value.slice(0, start)}{{${name}}}`;
  fillField(field, head + value.slice(end));
  field.setSelectionRange(head.length, head.length);
}

function renderPlaceholders(placeholders) {
  const renderButton = ({ name, example }) =>
    createElement(
      "button",
      { title: example, onclick: () => insertPlaceholder(name) },
      `${name} `,
      createElement("span", { class: "hint" }, example),
    );
  return (
    placeholders.length > 0 &&
    createElement(
      "details",
      { id: "placeholders" },
      createElement("summary", {}, "Insert the student's own value"),
      createElement("div", { class: "row" }, placeholders.map(renderButton)),
    )
  );
}

/** Return a note if ticking every credit would not give the part's maximum. */
function renderCreditShortfall({ rubric, max_points: maxPoints }) {
  const total = sumCredits(rubric);
  return (
    hasCredits(rubric) &&
    total < maxPoints &&
    createElement(
      "p",
      { class: "card-note" },
      `All the credits add up to ${total} of ${maxPoints}.`,
    )
  );
}

function renderRubricForms(settings) {
  return [
    createElement("h3", {}, "New item"),
    renderNewItem(),
    settings && [
      renderPlaceholders(settings.placeholders),
      settings.rubric.length > 0 && createElement("h3", {}, "Items"),
      settings.rubric.map(renderExistingItem),
      createElement(
        "p",
        { class: "hint" },
        `${describeScoring(settings.rubric, settings.max_points)} On an answer that was marked by machine, deductions come off its automatic mark.`,
      ),
      hasCredits(settings.rubric) &&
        createElement(
          "button",
          { id: "count-down", onclick: () => proposeChange({ type: "delete_credits" }) },
          `Count down from ${settings.max_points} instead…`,
        ),
      renderCreditShortfall(settings),
      renderChangeList(settings.changes.filter((change) => !change.is_class_action)),
    ],
  ];
}

/** Return whether a tick on `card` would replace no typed or automatic grade. */
const canTickByDefault = (card) =>
  !$("#points").value &&
  (card.points === null || (card.rubric_item_ids.length > 0 && !card.is_override));

/** Return the panel that edits the rubric of the current part. */
export function createRubricPanel() {
  ticksNewItem = Boolean(getCurrentCard() && canTickByDefault(getCurrentCard()));
  return {
    title: `The rubric of ${state.row.label}, for the whole class`,
    render: renderRubricForms,
  };
}
