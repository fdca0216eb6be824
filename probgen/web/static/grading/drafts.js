// The teacher's input for each card, held until the server confirms that it is saved.
import * as gradebook from "./backend.js";

const FIELD_NAMES = ["reading", "points", "ticks", "comment"];
const DECIMAL = /^(\d+[.,]?\d*|[.,]\d+)$/;
const DASH = /^[-–—]$/;
const drafts = new Map();

/** Return the draft of `card`. `dirty` names its `values` that are not saved or being saved. */
export function getDraft(card) {
  const key = `${card.label}\n${card.student}`;
  if (!drafts.has(key)) {
    drafts.set(key, { values: {}, dirty: new Set(), requests: new Set(), hasFailed: false });
  }
  return Object.assign(drafts.get(key), { card });
}

/** Return whether a class-wide action has fixed the points of `card`. */
export const isSuspended = (card) => ["awarded", "dropped"].includes(card.verdict);

/** Return the field values of `card` as the server last reported them. */
export const getSavedValues = (card) => ({
  reading: card.needs_typed_reading ? "" : card.answer.replace(/^\?$/, ""),
  points: "",
  ticks: card.rubric_item_ids,
  comment: card.comment,
});

/** Return the field values of `card`, including unsaved input. */
export const getValues = (card) => ({ ...getSavedValues(card), ...getDraft(card).values });

/** Return the drafts that have values neither saved nor being saved. */
export const getDirtyDrafts = () => [...drafts.values()].filter(({ dirty }) => dirty.size > 0);

/** Return whether a request that grades `card` is in flight. */
export const isSubmitted = (card) =>
  [...getDraft(card).requests].some(
    (values) => values.reading || values.points || values.ticks?.length,
  );

addEventListener("beforeunload", (event) => getDirtyDrafts().length > 0 && event.preventDefault());

/** Record `value` as a change, even if it equals the saved value. */
export function setValue(card, name, value) {
  const draft = getDraft(card);
  draft.values[name] = value;
  draft.dirty.add(name);
}

/** Record the text of a field. Text that equals the saved value is no change. */
export function setText(card, name, text) {
  setValue(card, name, text);
  const draft = getDraft(card);
  const isUnchanged = text.trim() === getSavedValues(card)[name];
  if (isUnchanged && (name === "points" || draft.requests.size === 0)) draft.dirty.delete(name);
}

/** Clear the unsaved value of the field `name` of `card`. */
export function discardValue(card, name) {
  const draft = getDraft(card);
  delete draft.values[name];
  draft.dirty.delete(name);
}

/** Clear the unsaved values of `draft`. */
export function discardDraft(draft) {
  Object.assign(draft, { values: {}, dirty: new Set(), hasFailed: false });
}

/** Return what to type instead of `reading`, or "" if it suits the control of `card`. */
function describeInvalidReading(card, reading) {
  const alternative = "To give a mark instead, clear the field and press Esc.";
  if (card.control === "number") {
    return /\d/.test(reading) ? "" : `Type the number in the box, or - for a blank. ${alternative}`;
  }
  if (card.options === 0) {
    return reading ? "" : `Type the words in the box, or - for a blank. ${alternative}`;
  }
  const letters = `a-${String.fromCharCode(96 + card.options)}`;
  let [pattern, expected] = [`[${letters}]`, "the letter of an option"];
  if (card.control === "grid") {
    pattern = `[${letters}-]{${card.row_count}}`;
    expected = `a letter for each of the ${card.row_count} rows`;
  } else if (card.allows_several) {
    [pattern, expected] = [`[${letters}]+`, "the letters of the options"];
  }
  return new RegExp(`^${pattern}$`, "i").test(reading) ? "" : `Type ${expected}, or - for a blank.`;
}

/** Return `[field name, message]` for the first value of `card` that cannot be saved, or null. */
export function validateDraft(card) {
  const { values, dirty } = getDraft(card);
  const [reading, points] = [values.reading?.trim(), values.points?.trim()];
  if (dirty.has("reading") && !DASH.test(reading)) {
    const isConfirmation = reading !== "" && reading === card.answer && !reading.includes("?");
    const message = isConfirmation ? "" : describeInvalidReading(card, reading);
    if (message) return ["reading", message];
  }
  if (dirty.has("points") && isSuspended(card)) {
    return [
      "points",
      "This part takes no marks until that change is undone. Press Esc to clear it.",
    ];
  }
  const message = dirty.has("points") && describeInvalidPoints(card, points);
  return message ? ["points", message] : null;
}

/** Return why the text `points` is not a grade for `card`, or "". */
export function describeInvalidPoints(card, points) {
  return DECIMAL.test(points) && Number(points.replace(",", ".")) <= card.out_of
    ? ""
    : `“${points}” is not a mark from 0 to ${card.out_of}. Correct it, or press Esc to clear it.`;
}

/** Return the `ticks` that stay under a typed grade: none at full points, and no credit at 0. */
function filterConsistentTicks(card, ticks, points) {
  if (points === card.out_of) return [];
  return card.rubric
    .filter((item) => ticks.includes(item.id) && (points > 0 || item.is_deduction))
    .map((item) => item.id);
}

/** Return the `GradeInput` that saves the given field values for `card`. */
export function buildEntry(card, { reading, points, ticks, comment }) {
  const { student, label, subject: targetHash, turn: revision } = card;
  const entry = {
    student,
    label,
    subject: targetHash,
    turn: revision,
    reading,
    out_of: card.out_of,
  };
  if (ticks) entry.rubric_item_ids = ticks;
  if (points) {
    const value = Number(points.replace(",", "."));
    entry.mark = `${value}`;
    entry.rubric_item_ids = filterConsistentTicks(card, ticks ?? card.rubric_item_ids, value);
  }
  if (comment !== undefined) entry.comment = comment.trim() || "-";
  return entry;
}

/** Save the dirty values in `names` as one undo step, and return whether there were any. */
export function saveDrafts(cards, { names = FIELD_NAMES, onSuccess, onFailure }) {
  const changes = cards
    .map((card) => {
      const draft = getDraft(card);
      const dirtyNames = names.filter((name) => draft.dirty.delete(name));
      return {
        card,
        draft,
        values: Object.fromEntries(dirtyNames.map((name) => [name, draft.values[name]])),
      };
    })
    .filter(({ values }) => Object.keys(values).length > 0);
  if (changes.length === 0) return false;
  for (const { draft, values } of changes) draft.requests.add(values);

  // Entries are built when the request starts, since an earlier one can change a card's `subject`.
  // `onSuccess()` or `onFailure(error)` runs before the next request starts.
  gradebook.saveEntries(
    () => changes.map(({ card, values }) => buildEntry(card, values)),
    (error, savedCards) => {
      for (const [index, { card, draft, values }] of changes.entries()) {
        draft.requests.delete(values);
        draft.hasFailed = Boolean(error);
        if (!error) Object.assign(card, savedCards[index]);
        for (const name of Object.keys(values).filter(
          (name) => draft.values[name] === values[name],
        )) {
          if (error) draft.dirty.add(name);
          else if (!draft.dirty.has(name)) delete draft.values[name];
        }
      }
      if (error) onFailure(error);
      else onSuccess();
    },
  );
  return true;
}

/** Return the unsaved values of `draft` as text, such as `mark 2, comment “Units?”`. */
export function describeDraft({ card, values, dirty }) {
  const itemNumbers = card.rubric.flatMap(({ id }, index) =>
    values.ticks?.includes(id) ? [index + 1] : [],
  );
  const descriptions = {
    reading: `reading ${values.reading}`,
    points: `mark ${values.points}`,
    ticks: `rubric items ${itemNumbers.join(" and ") || "cleared"}`,
    comment: `comment “${values.comment}”`,
  };
  return FIELD_NAMES.filter((name) => dirty.has(name))
    .map((name) => descriptions[name])
    .join(", ");
}
