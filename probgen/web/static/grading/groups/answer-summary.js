// Renders a student's answer and own key in the compact form that lists of answers use.
import { createElement, createElementFromHtml } from "../../dom.js";
import { getWorkArea, renderScan } from "../components.js";

/** Return whether the handwriting of `card` is a strip of the page's full width. */
export const isWideScan = (card) =>
  Boolean(card.page) && (!card.is_autograded || !card.context || card.options > 0 || card.is_blank);

/** Return what was read from the scan of `card`, or null if there is no reliable reading. */
export function renderReading(card) {
  if (!card.page || !card.is_autograded || card.needs_typed_reading) return null;
  return createElement(
    "p",
    {},
    "Read as ",
    createElement("b", {}, card.is_blank ? "blank" : card.answer),
  );
}

/** Return the handwriting of `card`, or its typed answer. */
export function renderAnswer(card, hideNames) {
  if (!card.page) {
    return card.answer
      ? createElement("p", { class: "typed" }, card.answer)
      : createElement("p", { class: "hint" }, "No answer is here.");
  }
  const area = getWorkArea(card, hideNames, (card.is_autograded && card.context) || card.work);
  return renderScan(card.page, area, { class: "handwriting", alt: "The student's answer" });
}

/** Return the key of `card` without its working, unless the working is the key. */
export function renderBriefKey(card, { hasPrompt = false } = {}) {
  const key = createElementFromHtml("div", card.key, { class: "brief-key" });
  const children = [...key.children];
  const keyIndex = children.findIndex((child) => child.matches(".right, .model"));
  if (card.control !== "exhibit") for (const child of children.slice(keyIndex + 1)) child.remove();
  if (!hasPrompt) key.querySelector(".prompt")?.remove();
  return key;
}
