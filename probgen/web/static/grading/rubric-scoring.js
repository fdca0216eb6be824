// The rules by which ticked rubric items give points. They mirror probgen/grading/rubrics/items.py.
import { createElement } from "../dom.js";

const ROUNDING_TOLERANCE = 1e-5;

/** Return `points` rounded half up to 2 decimal places. */
export const roundPoints = (points) => Math.round(points * 100) / 100;

const sumPoints = (items) => items.reduce((total, item) => total + item.points, 0);
const listCredits = (items) => items.filter((item) => !item.is_deduction);

/** Return whether `rubric` counts up from 0, rather than down from the part's maximum. */
export const hasCredits = (rubric) => listCredits(rubric).length > 0;

/** Return the rounded sum of the credits among `items`. */
export const sumCredits = (items) => roundPoints(sumPoints(listCredits(items)));

/** Return the points of `card` with the rubric `items` ticked, or null for no item. */
export function computeRubricPoints(card, items) {
  if (items.length === 0) return null;
  const start = card.automatic_points ?? (hasCredits(card.rubric) ? 0 : card.out_of);
  const subtotal = Math.min(Math.max(sumPoints(listCredits(items)), start), card.out_of);
  const deductions = sumPoints(items.filter((item) => item.is_deduction));
  const total = subtotal + deductions + ROUNDING_TOLERANCE;
  if (total >= card.out_of) return card.out_of;
  if (deductions === 0 && subtotal === card.automatic_points) return subtotal;
  return Math.min(roundPoints(Math.max(total, 0)), card.out_of);
}

/** Return the typed grade of `card` less its new deductions, or null if `ids` change more. */
export function deductFromTypedGrade(card, ids) {
  const isTyped = card.is_override || card.rubric_item_ids.length === 0;
  if (card.verdict !== "by-teacher" || !isTyped) return null;
  const changedItems = card.rubric.filter(
    ({ id }) => ids.includes(id) !== card.rubric_item_ids.includes(id),
  );
  const isDeducted = (item) => item.is_deduction && ids.includes(item.id);
  if (changedItems.length === 0 || !changedItems.every(isDeducted)) return null;
  return Number(Math.max(card.points + sumPoints(changedItems), 0).toFixed(6));
}

/** Return sentences on the scoring direction of `rubric`, and on any cap of its credits. */
export function describeScoring(rubric, maxPoints, automaticPoints = null) {
  const creditTotal = sumCredits(rubric);
  let direction = hasCredits(rubric) ? "Counts up from 0." : `Counts down from ${maxPoints}.`;
  if (automaticPoints !== null) {
    direction = hasCredits(rubric)
      ? `Counts up from 0, to at least the automatic mark of ${automaticPoints} before deductions.`
      : `Counts down from the automatic mark of ${automaticPoints}.`;
  }
  return creditTotal > roundPoints(maxPoints)
    ? `${direction} The credits add up to ${creditTotal}, and are capped at ${maxPoints} before deductions.`
    : direction;
}

/** Return the line that states how the rubric of `card` is scored, if it has a rubric. */
export const renderScoringHint = (card) =>
  card.rubric.length > 0 &&
  createElement(
    "p",
    { class: "hint scoring-hint" },
    describeScoring(card.rubric, card.out_of, card.automatic_points),
  );
