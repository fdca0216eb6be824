// Shows the differing grades of an answer side by side, for the teacher to choose.
import { createElement, createElementFromHtml } from "../../dom.js";
import { backend, enqueueSave } from "../backend.js";
import { getWorkArea, renderScan } from "../components.js";

/** Return the time `isoText` in the teacher's time zone, or "" if it is unknown. */
export const formatTime = (isoText) =>
  isoText && new Date(isoText).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

function buildEntry({ student, label, subject, turn }, grade) {
  const isTyped = grade.is_override || grade.rubric_item_ids.length === 0;
  return {
    student,
    label,
    subject,
    turn,
    rubric_item_ids: grade.rubric_item_ids,
    mark: isTyped ? `${grade.points}` : "",
    comment: grade.comment,
  };
}

function renderGrade(card, grade, screen) {
  const chooseGrade = () =>
    screen.runAction(() => enqueueSave(() => backend.saveEntries([buildEntry(card, grade)])));
  const renderItem = (item) => {
    const isTicked = grade.rubric_item_ids.includes(item.id);
    return createElement(
      "li",
      { class: isTicked ? "" : "hint" },
      createElement("b", {}, isTicked ? "Ticked: " : "Not ticked: "),
      createElementFromHtml("span", item.html),
    );
  };
  return createElement(
    "div",
    { class: "rival-grade" },
    createElement("h3", {}, `${grade.grader || "You"}: ${grade.points} out of ${card.out_of}`),
    createElement(
      "p",
      { class: "hint" },
      [grade.source_file, formatTime(grade.decided_at)].filter(Boolean).join(" · "),
    ),
    grade.rubric_item_ids.length > 0 && createElement("ul", {}, card.rubric.map(renderItem)),
    grade.comment && createElement("p", {}, `“${grade.comment}”`),
    createElement(
      "button",
      { "data-once": true, onclick: chooseGrade },
      grade.grader ? `Take ${grade.grader}’s mark` : "Keep your mark",
    ),
  );
}

/** Return the panel of one `Disagreement`. */
export function renderDisagreement({ problem, part, card, grades }, screen) {
  const hideNames = screen.shouldHideNames();
  return createElement(
    "section",
    { class: "panel disagreement", tabindex: -1 },
    createElement(
      "h2",
      {},
      `${card.label} · ${hideNames ? "A student" : card.name || card.student}`,
    ),
    createElement(
      "div",
      { class: "two-columns" },
      card.page
        ? createElement(
            "span",
            { class: "work" },
            renderScan(card.page, getWorkArea(card, hideNames), { alt: "The student's answer" }),
          )
        : createElement("p", { class: "typed" }, card.answer || "No answer is here."),
      createElementFromHtml("div", card.key),
    ),
    createElement(
      "div",
      { class: "rival-grades" },
      grades.map((grade) => renderGrade(card, grade, screen)),
    ),
    createElement(
      "button",
      { onclick: () => screen.openAnswer({ problem, part }, card.student) },
      "Give another mark",
    ),
  );
}
