// The state of the grading screen, and the values that are derived from it.
import { $ } from "../dom.js";
import * as drafts from "./drafts.js";

export const isPending = (card) => card.points === null && !drafts.isSubmitted(card);
export const VIEWS = {
  waiting: ["Waiting", isPending],
  all: ["All", () => true],
  blank: ["Blank boxes", (card) => card.is_blank && isPending(card)],
  automatic: [
    "Marked for you",
    (card) =>
      card.points !== null &&
      !["by-teacher", "in-table"].includes(card.verdict) &&
      !drafts.isSuspended(card) &&
      (card.is_unchecked || !card.page),
  ],
};

// `row` is the current part, or null on the review items. `student` is null unless a card is shown.
// `lastStudent` is the student of the latest card, who is kept when the part changes.
// `isRecovering` is true from a failed save until its dialog closes, to keep that card on screen.
export const state = {
  overview: null,
  row: null,
  cards: [],
  view: "waiting",
  student: null,
  isLoading: false,
  isRecovering: false,
  saveError: "",
  lastStudent: null,
  views: [],
  mountedView: null,
};

/** The commands that rendered controls and keys call. `startScreen` fills it in. */
export const actions = {};

export const shouldHideNames = () => $("#hide-names").checked;
export const getStudentName = (card) =>
  shouldHideNames()
    ? `Student ${state.cards.findIndex(({ student }) => student === card.student) + 1}`
    : card.name || card.student;
export const getCurrentCard = () =>
  state.isLoading || state.mountedView
    ? undefined
    : state.cards.find((card) => card.student === state.student);
export const filterCards = (view = state.view) => state.cards.filter(VIEWS[view][1]);
export const isCurrentRow = (row) =>
  row.problem === state.row?.problem && row.part === state.row?.part;
export const getOpenReviewItems = () =>
  state.overview.queries.filter((reviewItem) => !reviewItem.reply);
/** Return the drafts that will not be saved unless the teacher returns to their cards. */
export const getUnsavedDrafts = () =>
  drafts.getDirtyDrafts().filter(({ card, hasFailed }) => hasFailed || card !== getCurrentCard());

export function getCardsAfter(card) {
  const index = state.cards.indexOf(card);
  const wrapped = state.view === "waiting" ? state.cards.slice(0, index) : [];
  return [...state.cards.slice(index + 1), ...wrapped].filter(VIEWS[state.view][1]);
}

/** Return the mountable views that apply to the current state. */
export const getAvailableViews = () =>
  state.views.filter((view) => view.isAvailable?.(actions.screen) ?? true);

/** Return the overview's row of the part `{ problem, part }`, or null. */
export const findRow = ({ problem, part }) =>
  state.overview.parts.find((row) => row.problem === problem && row.part === part) ?? null;

/** Return whether the pending answers are being graded, and the last of them has a grade. */
export const isPartFinished = () => state.view === "waiting" && !state.cards.some(isPending);

/** Return the class-wide actions that are in force on the part `row`. */
export const listClassChanges = (row) =>
  (state.overview.class_changes ?? []).filter(
    ({ problem, part }) => problem === row.problem && part === row.part,
  );
