// Renders one answer: the student's work, the grading form with its rubric, and the student's key.
import { createElement, createElementFromHtml } from "../dom.js";
import { backend } from "./backend.js";
import { formatSignedPoints, getWorkArea, renderField, renderScan } from "./components.js";
import { isSuspended } from "./drafts.js";
import { renderScoringHint } from "./rubric-scoring.js";

// The letters m and p are commands.
const RUBRIC_KEYS = "abcdefghijklnoqrstuvwxyz";

/** Return whether `card` has a field for correcting what was read from its scan. */
const hasReadingField = (card) =>
  Boolean(
    card.page && card.is_autograded && !isSuspended(card) && backend.capabilities.editReadings,
  );

/** Return the key of each rubric item of `card`, skipping the letters of its options. */
export const getRubricKeys = (card) =>
  [...RUBRIC_KEYS]
    .filter((key) => !hasReadingField(card) || parseInt(key, 36) - 10 >= card.options)
    .slice(0, card.rubric.length);

// A double click would otherwise focus the next card's button, which Enter would then press.
const keepFocus = (event) => event.preventDefault();

function renderStudentWork(card, hideNames) {
  if (!card.page) {
    return createElement("p", { class: "typed" }, card.answer || "No answer is here.");
  }
  const area = getWorkArea(card, hideNames);
  const frame = createElement(
    "span",
    { class: "work" },
    renderScan(card.page, area, { alt: "The student's answer and working" }, () =>
      frame.querySelector(".answer-outline")?.remove(),
    ),
  );
  if (card.box) {
    const [left, top, right, bottom] = card.box;
    const [areaWidth, areaHeight] = [area[2] - area[0], area[3] - area[1]];
    const fractions = {
      left: (left - area[0]) / areaWidth,
      top: (top - area[1]) / areaHeight,
      width: (right - left) / areaWidth,
      height: (bottom - top) / areaHeight,
    };
    // A correction may be written anywhere around the options, so they are marked beside the image.
    const isChoice = card.options > 0;
    const highlight = frame.appendChild(createElement("span", { class: "answer-outline" }));
    highlight.classList.toggle("beside-image", isChoice);
    for (const side of isChoice ? ["top", "height"] : Object.keys(fractions)) {
      highlight.style[side] = `${fractions[side] * 100}%`;
    }
  }
  return frame;
}

/** Return a line of `hints`, each a `[key, effect]` or a falsy value. */
export const renderKeyHints = (hints) =>
  createElement(
    "p",
    { class: "hint keys" },
    hints
      .filter(Boolean)
      .map(([key, effect]) =>
        createElement("span", {}, createElement("kbd", {}, key), ` ${effect}`),
      ),
  );

function renderCardKeyHints(card) {
  const hasReading = hasReadingField(card);
  const isHandwritten = card.options === 0;
  const readingHint = card.needs_typed_reading
    ? "saves the answer that you type (- for nothing) and moves on"
    : "confirms what it says (- for nothing) and moves on";
  return renderKeyHints([
    ["Enter", hasReading ? readingHint : "saves and moves on"],
    hasReading && card.allows_several && ["a b c", "add or remove an option"],
    hasReading && card.control === "grid" && ["cab", "a letter for each row, - for none"],
    hasReading &&
      isHandwritten && [
        "Esc",
        card.control === "line" ? "goes to the mark, where m and p work" : "goes to the mark",
      ],
    ["=", "full marks"],
    hasReading && isHandwritten && card.rubric.length > 0 && ["Esc, a", "ticks an item"],
    ["↑ ↓", "move"],
    ["Alt+↑ ↓", "same student, other part"],
    ["m", "comment, ended by Enter"],
    card.pages.length > 0 && ["p", "whole page"],
    ["Ctrl+Z", "undo"],
  ]);
}

function renderRubric(card, tickedIds, actions) {
  const keys = getRubricKeys(card);
  const renderItem = (item, index) =>
    createElement(
      "label",
      { class: "check rubric-item" },
      createElement("input", {
        type: "checkbox",
        checked: tickedIds.includes(item.id),
        "aria-keyshortcuts": keys[index],
        onchange: () => actions.toggleRubricItem(index),
      }),
      keys[index] && createElement("kbd", { "aria-hidden": "true" }, keys[index]),
      createElement("b", { class: item.is_deduction && "deduction" }, formatSignedPoints(item)),
      createElementFromHtml("span", item.html),
    );
  return createElement(
    "div",
    { id: "rubric", role: "group", "aria-label": "Rubric" },
    card.rubric.map(renderItem),
    renderScoringHint(card),
    actions.renderRubricButtons(),
  );
}

/** Return the grading form of `card`. `values` fills its fields, and includes unsaved input. */
export function renderCard(card, values, { studentName, positionLabel, hideNames }, actions) {
  const hasReading = hasReadingField(card);
  const isHandwritten = card.options === 0;
  const renderInput = (name, label, attributes) =>
    renderField(name, label, {
      value: values[name],
      "aria-describedby": name !== "comment" && "card-heading status",
      oninput: ({ target }) => actions.editField(name, target.value),
      ...attributes,
    });
  const pointsRow = renderInput("points", `Mark, out of ${card.out_of}`, { inputmode: "decimal" });
  const buttonCount = isSuspended(card) ? 0 : Math.min(Math.floor(card.out_of), 10) + 1;
  pointsRow.append(
    ...Array.from({ length: buttonCount }, (_, points) =>
      createElement(
        "button",
        {
          onmousedown: keepFocus,
          onclick: () => actions.submitPoints(points),
          "aria-label": `Give ${points}`,
        },
        `${points}`,
      ),
    ),
  );
  const commentRow = renderInput("comment", "Comment", { list: "comments" });
  commentRow.append(
    createElement("button", {
      id: "next",
      onmousedown: keepFocus,
      onclick: () => actions.submitCard(false),
    }),
  );
  return createElement(
    "div",
    { class: "two-columns" },
    createElement(
      "section",
      { class: "panel" },
      createElement(
        "h2",
        { id: "card-heading" },
        `${card.label} · ${studentName}`,
        createElement("span", { class: "hint" }, positionLabel),
      ),
      renderStudentWork(card, hideNames),
    ),
    createElement(
      "div",
      {},
      createElement(
        "section",
        { class: "panel", "aria-label": "Your mark" },
        createElement("p", { id: "status", role: "status" }),
        card.class_note && createElement("p", { class: "card-note" }, card.class_note),
        card.note && createElement("p", { class: "card-note" }, card.note),
        card.extra > 0 &&
          createElement(
            "p",
            {},
            createElement("strong", {}, "This student handed in extra paper."),
            " Press p to see it.",
          ),
        hasReading &&
          card.box &&
          isHandwritten &&
          renderScan(card.page, card.context ?? card.box, {
            class: "enlarged-box",
            alt: "The box, enlarged",
          }),
        hasReading &&
          renderInput("reading", "It says", {
            "data-control": card.control,
            ...(card.needs_typed_reading && { placeholder: "Type it" }),
          }),
        !hasReading &&
          card.page &&
          card.is_autograded &&
          createElement("p", {}, `It was read as: ${card.answer}`),
        renderRubric(card, values.ticks, actions),
        pointsRow,
        commentRow,
        createElement("p", { id: "invalid", class: "error", role: "alert" }),
      ),
      createElement(
        "section",
        { class: "panel", "aria-label": "This student's key" },
        createElementFromHtml("div", card.key),
      ),
      renderCardKeyHints(card),
    ),
  );
}
