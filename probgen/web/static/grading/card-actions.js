// Edits and saves cards. The screen advances at once, and saves in the background.
import { $ } from "../dom.js";
import * as gradebook from "./backend.js";
import * as drafts from "./drafts.js";
import { renderNavigation, renderStatus } from "./frame.js";
import { fillField } from "./keyboard.js";
import { loadNextTask, loadPart, navigate, returnToList, showView } from "./navigation.js";
import {
  findRow,
  getCardsAfter,
  getCurrentCard,
  getStudentName,
  getUnsavedDrafts,
  isCurrentRow,
  isPartFinished,
  isPending,
  state,
} from "./state.js";
import { showUnsavedDialog } from "./unsaved-dialog.js";

const COMMENT_DEBOUNCE_MS = 400;
let commentTimer;

/** Open the dialog that lists the unsaved drafts, with `message` as the reason. */
export function showUnsaved(message) {
  showUnsavedDialog(
    message,
    getUnsavedDrafts().map(
      (draft) =>
        `${draft.card.label} · ${getStudentName(draft.card)}: ${drafts.describeDraft(draft)}`,
    ),
  );
}

/** Save the draft fields `names` of `cards` in the background, as one action. */
export function saveCards(cards, names) {
  const { row } = state;
  async function onSuccess() {
    state.overview.is_written = false;
    state.overview.can_undo = true;
    $("#notice").textContent = "";
    renderStatus();
    if (gradebook.isSaving()) return;
    // The counts are only informative, and a failure is reported by the next save.
    state.overview = await gradebook.fetchOverview().catch(() => state.overview);
    renderNavigation();
    renderStatus();
  }
  function onFailure({ message }) {
    state.saveError = message;
    const [{ student }] = cards;
    const showCachedCard = () =>
      showView(
        state.view,
        isCurrentRow(row) ? state.cards.find((card) => card.student === student) : null,
      );
    if (!state.isRecovering) navigate(() => loadPart(row, student).catch(() => showCachedCard));
    state.isRecovering = true;
    showUnsaved(message);
  }
  drafts.saveDrafts(cards, { names, onSuccess, onFailure });
  renderStatus();
}

/** Save the current card's input. Return false, and show the reason, if it is invalid. */
export function saveCard() {
  const card = getCurrentCard();
  if (!card) return true;
  const [fieldName, message] = drafts.validateDraft(card) ?? [];
  if (fieldName) {
    $("#invalid").textContent = message;
    $(`#${fieldName}`).setAttribute("aria-invalid", "true");
    $(`#${fieldName}`).focus();
    return false;
  }
  clearTimeout(commentTimer);
  saveCards([card]);
  return true;
}

/** Save `replies` to review items, and show the next task. */
export function submitReplies(replies) {
  saveCard();
  navigate(async (isLatest) => {
    await gradebook.saveReplies(replies);
    $("#all-pages").close();
    return loadNextTask(isLatest, true);
  });
}

/** The commands that apply to the current card. */
export const cardActions = {
  getCard: getCurrentCard,
  isLoading: () => state.isLoading,
  rejectTyping: () =>
    showUnsaved("No answer was on the screen when you typed, so nothing was marked."),
  editField(name, text) {
    const card = getCurrentCard();
    if (!card) return;
    drafts.setText(card, name, text);
    $("#invalid").textContent = "";
    $(`#${name}`).removeAttribute("aria-invalid");
    if (name === "comment") {
      clearTimeout(commentTimer);
      commentTimer = setTimeout(
        () => card === getCurrentCard() && saveCards([card], ["comment"]),
        COMMENT_DEBOUNCE_MS,
      );
    }
    renderStatus();
  },
  leaveReading() {
    if ($("#reading")?.value.trim() === "") {
      fillField($("#reading"), drafts.getSavedValues(getCurrentCard()).reading);
    }
    $("#points").focus();
  },
  toggleRubricItem(index) {
    const card = getCurrentCard();
    const { ticks } = drafts.getValues(card);
    const { id } = card.rubric[index];
    const isTicked = !ticks.includes(id);
    drafts.setValue(card, "ticks", isTicked ? [...ticks, id] : ticks.filter((tick) => tick !== id));
    $("#rubric").querySelectorAll("[type=checkbox]")[index].checked = isTicked;
    if ($("#points").value) fillField($("#points"), "");
    saveCards([card], ["ticks"]);
  },
  submitPoints(points) {
    fillField($("#points"), `${points}`);
    cardActions.submitCard(false);
  },
  submitCard(confirmsReading) {
    const card = getCurrentCard();
    const isGradedWithoutReading = card.points !== null && $("#reading")?.value === "";
    const { dirty } = drafts.getDraft(card);
    const isReadingEdited = dirty.has("reading");
    const isGradedByInput =
      dirty.has("points") || (drafts.getValues(card).ticks.length > 0 && !isReadingEdited);
    if (confirmsReading && !isGradedWithoutReading && !isGradedByInput) {
      drafts.setValue(card, "reading", $("#reading").value);
    }
    if (!saveCard()) {
      // A rejected confirmation is not input, so it must not block navigation.
      if (!isReadingEdited) drafts.discardValue(card, "reading");
      return;
    }
    const [next] = ["waiting", "all"].includes(state.view) ? getCardsAfter(card) : [];
    if (next) showView(state.view, next);
    else if (state.view !== "waiting" || !isPending(card)) returnToList();
  },
  moveBy(offset) {
    const card = getCurrentCard();
    const neighbour = state.cards[state.cards.indexOf(card) + offset];
    const next = offset > 0 ? (getCardsAfter(card)[0] ?? neighbour) : neighbour;
    if (!saveCard()) return;
    if (next) showView(state.view, next);
    else if (offset > 0 && isPartFinished()) returnToList();
  },
  undo() {
    if (!saveCard() || $("#undo").disabled) return;
    navigate(async () => {
      const [student, problem, part] = (await gradebook.undoLastAction()) ?? [];
      // An action on a whole part has no student, so the displayed student stays.
      const render = await loadPart(findRow({ problem, part }), student || state.student);
      return () => {
        render();
        if (part && !student) $("#notice").textContent = "The last change to this part is undone.";
      };
    });
  },
};
