// Components of the grading screen: scans, a grid of answers, and a review item.
import { createElement } from "../dom.js";
import { backend, rotatePage } from "./backend.js";

export const NAME_AREA_HEIGHT = 0.17; // The fraction of a first page that shows the name.
export const FOOTER_TOP = 0.93; // Every page's footer, below this fraction, has the name too.

/** Return the points of a rubric item with their sign, such as "+1" or "−0.5". */
export const formatSignedPoints = ({ points, is_deduction: isDeduction }) =>
  `${isDeduction ? "−" : "+"}${Number(Math.abs(points).toFixed(2))}`;

/** Return the image of `area` of a scanned page. If it fails to load, a message replaces it. */
export function renderScan(page, area, attributes, onError = () => {}) {
  function onerror({ target }) {
    target.replaceWith(
      createElement(
        "span",
        { class: "error" },
        "The image of this page is missing. Add its scan again.",
      ),
    );
    onError();
  }
  return createElement("img", { src: backend.getScanUrl(page, area), onerror, ...attributes });
}

/** Return a button that rotates `page` clockwise and reloads `image`, which shows `area` of it. */
export function renderRotateButton(page, area, image) {
  const message = createElement("span", { class: "error", role: "alert" });
  async function onclick() {
    try {
      await rotatePage(page);
      [image.src, message.textContent] = [backend.getScanUrl(page, area), ""];
    } catch (error) {
      message.textContent = error.message;
    }
  }
  return createElement(
    "p",
    { class: "row" },
    createElement("button", { type: "button", onclick }, "Turn the page"),
    message,
  );
}

/** Return the `area` of the scan to display, without the student's name if `hideNames`. */
export function getWorkArea(card, hideNames, area = card.work) {
  const [left, top, right, bottom] = area;
  const hasName = hideNames && card.page === card.pages[0] && top < NAME_AREA_HEIGHT;
  const maxBottom = hideNames ? Math.max(FOOTER_TOP, card.box?.[3] ?? 0) : 1;
  return [
    left,
    hasName ? Math.min(NAME_AREA_HEIGHT, card.box?.[1] ?? 1) : top,
    right,
    Math.min(bottom, maxBottom),
  ];
}

/** Return a button that shows its shortcut, which is Alt and the letter `key`. */
export function renderShortcutButton(label, key, attributes) {
  const shortcut = key && `Alt+${key.toUpperCase()}`;
  return createElement(
    "button",
    { "aria-keyshortcuts": shortcut, ...attributes },
    label,
    shortcut && createElement("kbd", { "aria-hidden": "true" }, shortcut),
  );
}

/** Return a labelled text field. */
export function renderField(id, label, attributes) {
  return createElement(
    "div",
    { class: "row" },
    createElement("label", { for: id }, label),
    createElement("input", { id, type: "text", autocomplete: "off", ...attributes }),
  );
}

/** Return a grid of `cards`, with a button that confirms them as blank if `confirmAll` is set. */
export function renderCardGrid(cards, { getStudentName, hideNames }, openCard, confirmAll) {
  const confirmButton = createElement(
    "button",
    { id: "confirm-all", class: "primary", onclick: confirmAll || null },
    "These are all blank: give 0",
  );
  // Every blank box is loaded at once, so that none is confirmed without its image.
  const imageAttributes = { alt: "", loading: confirmAll ? "eager" : "lazy" };
  const tiles = cards.map((card) =>
    createElement(
      "button",
      { onclick: () => openCard(card), title: getStudentName(card) },
      card.page &&
        renderScan(
          card.page,
          getWorkArea(card, hideNames, card.context ?? card.work),
          imageAttributes,
          () => {
            confirmButton.disabled = true;
          },
        ),
      card.is_blank ? "blank" : `${card.answer} · ${card.points} of ${card.out_of}`,
    ),
  );
  return createElement(
    "section",
    { class: "panel" },
    createElement("p", {}, cards.length ? "Pick any that is not as it says." : "There are none."),
    confirmAll && cards.length > 0 && confirmButton,
    createElement(
      "div",
      { class: confirmAll ? "tiles rows" : cards[0]?.options ? "tiles wide" : "tiles" },
      tiles,
    ),
  );
}

/** Return the option for the only missing page of `student` or the class, or else " extra". */
function getDefaultPageOption(missingPages, student) {
  const entries = Object.entries(missingPages);
  const [, studentPages] =
    entries.find(([key]) => key.toLowerCase() === student.trim().toLowerCase()) ?? [];
  const pageNumbers = studentPages ?? [...new Set(entries.flatMap(([, numbers]) => numbers))];
  return pageNumbers.length === 1 ? ` page ${pageNumbers[0]}` : " extra";
}

/** Return the form that assigns a scanned page, and its checked adjacent pages, to a student. */
export function renderPageAssignmentForm(
  reviewItem,
  { page_count: pageCount, missing_pages: missingPages },
  submitReplies,
) {
  const studentInput = createElement("input", {
    id: `who-${reviewItem.page}`,
    type: "text",
    list: "students",
    "aria-label": "The student",
    placeholder: "The student",
    autocomplete: "off",
  });
  const pageSelect = createElement(
    "select",
    { "aria-label": "Which page" },
    reviewItem.has_code && createElement("option", { value: "" }, "The page that its code says"),
    createElement("option", { value: " extra" }, "Extra paper"),
    !reviewItem.has_code &&
      Array.from({ length: pageCount }, (_, index) =>
        createElement("option", { value: ` page ${index + 1}` }, `Page ${index + 1}`),
      ),
  );
  if (!reviewItem.has_code) {
    const selectDefault = () => {
      pageSelect.value = getDefaultPageOption(missingPages, studentInput.value);
    };
    selectDefault();
    studentInput.addEventListener("input", selectDefault);
    pageSelect.addEventListener("change", () =>
      studentInput.removeEventListener("input", selectDefault),
    );
  }
  const adjacentPages = reviewItem.run.map(([page, number]) => [
    page,
    number,
    createElement("input", { type: "checkbox", checked: true }),
  ]);
  function submitForm(event) {
    event.preventDefault();
    const adjacentReplies = pageSelect.value
      ? []
      : adjacentPages
          .filter(([, , checkbox]) => checkbox.checked)
          .map(([page]) => [page, studentInput.value]);
    if (studentInput.value.trim()) {
      submitReplies([[reviewItem.ref, studentInput.value + pageSelect.value], ...adjacentReplies]);
    }
  }
  return createElement(
    "div",
    {},
    createElement(
      "form",
      { class: "row", onsubmit: submitForm },
      studentInput,
      pageSelect,
      createElement("button", { class: "primary" }, "Place it"),
      createElement(
        "button",
        { type: "button", onclick: () => submitReplies([[reviewItem.ref, "none"]]) },
        "Leave it out",
      ),
    ),
    adjacentPages.length > 0 &&
      createElement("p", {}, "These go with it. Untick any in another hand."),
    createElement(
      "div",
      { class: "adjacent-pages" },
      adjacentPages.map(([page, number, checkbox]) =>
        createElement(
          "label",
          {},
          renderScan(page, [], { alt: "" }),
          createElement("span", { class: "check" }, checkbox, `Page ${number}`),
        ),
      ),
    ),
  );
}

/** Return a review item with the form for replying to it. */
export function renderReviewItem(reviewItem, overview, submitReplies) {
  const heading = createElement(
    "h2",
    {},
    reviewItem.page ? reviewItem.text : `${reviewItem.who}: ${reviewItem.text}`,
  );
  const onkeydown = ({ key, target, isComposing }) => {
    if (key === "Enter" && !isComposing) submitReplies([[reviewItem.ref, target.value]]);
  };
  if (!reviewItem.page) {
    return createElement(
      "section",
      { class: "panel" },
      heading,
      renderField("reply", "Your answer", { value: reviewItem.reply, onkeydown }),
    );
  }
  const image = renderScan(reviewItem.page, [], { alt: "The page" });
  return createElement(
    "div",
    { class: "two-columns" },
    createElement("span", { class: "panel work" }, image),
    createElement(
      "section",
      { class: "panel" },
      heading,
      renderPageAssignmentForm(reviewItem, overview, submitReplies),
      reviewItem.can_rotate && renderRotateButton(reviewItem.page, [], image),
    ),
  );
}
