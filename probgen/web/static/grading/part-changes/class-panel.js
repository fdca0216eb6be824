// The forms of the class-wide actions on the current part.
import { createElement, formatCount } from "../../dom.js";
import { state } from "../state.js";
import {
  cancelProposal,
  parsePoints,
  proposeChange,
  renderChangeList,
  showChangeError,
} from "./dialog.js";

// By change type: the change's field, the label, and the placeholder.
const TYPED_ANSWERS = {
  accept_ratio: ["ratio", "Each student's key times", "-1, 100 or 1/2"],
  accept_number: ["number", "This number, from anyone", "0.05"],
  accept_spelling: ["spelling", "This text, from anyone", ""],
};

const renderChangeButton = (label, change, attributes) =>
  createElement("button", { onclick: () => proposeChange(change), ...attributes }, label);

/** Return a form with one text field, whose text is kept in `values` under `id`. */
function renderTextForm(values, { id, label, placeholder, buttonLabel }, submitText) {
  function onsubmit(event) {
    event.preventDefault();
    submitText((values[id] ?? "").trim());
  }
  function oninput({ target }) {
    values[id] = target.value;
    cancelProposal();
  }
  return createElement(
    "form",
    { class: "row", "data-key": id, onsubmit },
    createElement("label", { for: id }, label),
    createElement("input", {
      id,
      type: "text",
      autocomplete: "off",
      placeholder,
      value: values[id],
      oninput,
    }),
    createElement("button", {}, buttonLabel),
  );
}

function submitPartPoints(text) {
  const points = parsePoints(text);
  if (points > 0) return proposeChange({ type: "set_points", points });
  showChangeError(
    "Type a number above 0. To make the part count for nothing, drop it.",
    "part-points",
  );
}

function renderSuggestions(suggestions) {
  const renderSuggestion = ({ label, answer_count: answerCount, change }) =>
    renderChangeButton(
      [`${label} `, createElement("span", { class: "hint" }, formatCount(answerCount, "answer"))],
      change,
    );
  return createElement("div", { class: "suggestions" }, suggestions.map(renderSuggestion));
}

function renderAcceptance(settings, values) {
  const shownSuggestions = settings.shown_suggestions;
  const shownChanges = shownSuggestions.map(({ change }) => JSON.stringify(change));
  const otherSuggestions = settings.accept_suggestions.filter(
    ({ change }) => !shownChanges.includes(JSON.stringify(change)),
  );
  const typedForms = settings.accept_types
    .filter((type) => type in TYPED_ANSWERS)
    .map((type) => {
      const [field, label, placeholder] = TYPED_ANSWERS[type];
      return renderTextForm(
        values,
        { id: type, label, placeholder, buttonLabel: "Accept…" },
        (text) => proposeChange({ type, [field]: text }),
      );
    });
  const hasOtherAnswers = otherSuggestions.length + typedForms.length > 0;
  return [
    shownSuggestions.length > 0 && [
      createElement("h3", {}, "Accept the answer that is shown"),
      renderSuggestions(shownSuggestions),
    ],
    createElement("h3", {}, "Accept another answer"),
    renderSuggestions(otherSuggestions),
    typedForms,
    !hasOtherAnswers &&
      createElement(
        "p",
        { class: "hint" },
        "None can be matched by machine. Add a rubric item for it.",
      ),
  ];
}

/** Return the panel of the class-wide actions on the current part. */
export function createClassPanel() {
  const values = {};
  return {
    title: `${state.row.label}, for the whole class`,
    render: (settings) =>
      settings && [
        renderTextForm(
          values,
          {
            id: "part-points",
            label: `Change its points from ${settings.max_points} to`,
            buttonLabel: "Change…",
          },
          submitPartPoints,
        ),
        createElement(
          "p",
          { class: "row" },
          renderChangeButton(
            "Give everyone the points…",
            { type: "award_full" },
            { disabled: settings.is_full_credit },
          ),
          renderChangeButton("Drop the part…", { type: "drop" }, { disabled: settings.is_dropped }),
        ),
        renderAcceptance(settings, values),
        renderChangeList(settings.changes.filter((change) => change.is_class_action)),
      ],
  };
}
