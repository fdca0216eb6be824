// Keyboard handling for the grading screen. Printable keys only edit the current card. Only Enter,
// the arrow keys and Ctrl+Z leave it, so no value can be split between two students.
import { $ } from "../dom.js";
import { getHistoryDirection, isTextField, stepTextHistory } from "../text-history.js";
import { getRubricKeys } from "./card.js";
import { getDraft } from "./drafts.js";
import { isUnsavedDialogOpen } from "./unsaved-dialog.js";

const COMPLETE_VALUE = /^(-?[\d.,]*|[A-Z-]+)$/;
const ARROW_STEPS = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 };
const isPrintable = (event) =>
  event.key.length === 1 && !event.metaKey && event.ctrlKey === event.altKey;

// The #reading or #points field, whichever was focused last. Typing returns to it after a comment.
let entryField = null;
addEventListener("focusin", ({ target }) => {
  if (target.matches("#reading, #points")) entryField = target;
});

const getEntryField = () =>
  entryField?.isConnected ? entryField : ($("#reading") ?? $("#points"));

/** Focus the #reading or #points field, and return it. */
export function focusEntryField() {
  const field = getEntryField();
  field?.focus();
  return field;
}

/** Focus `field` and replace its text, dispatching an input event. */
export function fillField(field, text) {
  field.focus();
  field.value = text;
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

/** Return the command that enters the option `letter` into the reading of `card`. */
function getOptionCommand(letter, card) {
  const field = $("#reading");
  if (card.control === "grid") {
    return () => {
      field.focus();
      field.setRangeText(letter, field.selectionStart, field.selectionEnd, "end");
      field.dispatchEvent(new Event("input", { bubbles: true }));
    };
  }
  // A selected reading is replaced, as in any field. After that, a letter toggles its option.
  const isKept = card.allows_several && field.selectionStart === field.selectionEnd;
  const letters = new Set(isKept ? field.value.toUpperCase().match(/[A-Z]/g) : []);
  if (!letters.delete(letter)) letters.add(letter);
  return () => fillField(field, [...letters].sort().join(""));
}

function getLetterCommand(key, card, actions) {
  const field = getEntryField();
  const isWords = field.id === "reading" && card.control === "line";
  if (isWords && (key !== "=" || getDraft(card).dirty.has("reading"))) return null;
  // In the middle of other text, such as "12 cm", a letter is text.
  if (getDraft(card).dirty.has(field.id) && !COMPLETE_VALUE.test(field.value)) return null;
  const letterIndex = /^[a-z]$/i.test(key) ? parseInt(key, 36) - 10 : Infinity;
  if ($("#reading") && letterIndex < card.options) {
    return getOptionCommand(key.toUpperCase(), card);
  }
  const itemIndex = getRubricKeys(card).indexOf(key.toLowerCase());
  // On a choice, the reading holds only option letters, so an item's key works from either field.
  if (itemIndex >= 0 && (field.id === "points" || card.options > 0)) {
    return () => actions.toggleRubricItem(itemIndex);
  }
  if (key === "=") return () => fillField($("#points"), `${card.out_of}`);
  if (key.toLowerCase() === "p" && card.pages.length > 0) return actions.showAllPages;
  if (key.toLowerCase() !== "m") return null;
  return () => {
    $("#comment").focus();
    $("#comment").setSelectionRange($("#comment").value.length, $("#comment").value.length);
  };
}

function getCardCommand(event, card, actions) {
  const { key, target } = event;
  if (target.id === "comment") return ["Enter", "Escape"].includes(key) ? focusEntryField : null;
  if (key === "Enter") {
    return target.matches("button, a, summary")
      ? null
      : () => actions.submitCard(getEntryField().id === "reading");
  }
  if (key === "Escape") {
    return () => (target.id === "points" ? fillField(target, "") : actions.leaveReading());
  }
  if (key in ARROW_STEPS && !event.altKey) {
    const movesCaret =
      ["ArrowLeft", "ArrowRight"].includes(key) && isTextField(target) && target.value !== "";
    return movesCaret ? null : () => actions.moveBy(ARROW_STEPS[key]);
  }
  return isPrintable(event) ? getLetterCommand(key, card, actions) : null;
}

/** Move the focus to the field that is to receive the printable key of `event`. */
function redirectTyping({ key, target }, card) {
  if (target.id === "comment" || (key === " " && !isTextField(target))) return;
  if (card.options > 0 && /[\d.,]/.test(key)) $("#points").focus();
  else focusEntryField();
}

function handleUndo(event, direction, actions) {
  const { target } = event;
  if (
    isTextField(target) &&
    !target.matches("#reading, #points, #comment") &&
    target.value !== ""
  ) {
    return;
  }
  event.preventDefault();
  if (stepTextHistory(target, direction) || target.id === "comment") return;
  if (direction === "undo" && !event.repeat) actions.undo();
}

/** Return the lowercase key that is pressed with Alt, or "" if `event` is not a shortcut. */
function getShortcutKey({ key, code, altKey, ctrlKey, metaKey, target }) {
  if (!altKey || ctrlKey || metaKey) return "";
  // Alt and an arrow opens the list of a select, or of a field with suggestions.
  if (key.startsWith("Arrow") && target.matches("select, [list]")) return "";
  if (/^([a-z]|Arrow\w+)$/i.test(key)) return key.toLowerCase();
  // On macOS, Option and a letter types another character, which free text may need.
  const isFreeText =
    isTextField(target) && !target.matches("#points, #reading:not([data-control=line])");
  return isFreeText ? "" : code.replace(/^Key/, "").toLowerCase();
}

/** Dispatch key presses to `actions`, whose `getCard()` returns the current card. */
export function installKeyboard(actions) {
  addEventListener(
    "keydown",
    (event) => {
      const { key, target } = event;
      if (!key || event.isComposing || isUnsavedDialogOpen()) return;
      // A held or repeated Enter must not confirm unseen answers, or send a reply twice.
      if (key === "Enter" && (event.repeat || actions.isLoading())) {
        event.preventDefault();
        return event.stopPropagation();
      }
      if (actions.isLoading() && isPrintable(event)) return actions.rejectTyping();
      if ($("#all-pages").open) {
        if (key !== "p" || event.repeat || target.matches("input, select")) return;
        event.preventDefault();
        return $("#all-pages").close();
      }
      if ($("dialog[open]")) return;
      const shortcut = actions.findShortcut(getShortcutKey(event));
      if (shortcut) {
        event.preventDefault();
        return event.repeat || actions.isLoading() || shortcut();
      }
      if (actions.getMountedView()?.handleKey?.(event, actions.screen))
        return event.preventDefault();
      const direction = getHistoryDirection(event);
      if (direction) return handleUndo(event, direction, actions);

      const card = actions.getCard();
      if (!card) {
        if (
          isPrintable(event) &&
          key !== " " &&
          !isTextField(target) &&
          !target.matches("select")
        ) {
          actions.rejectTyping();
        }
        return;
      }
      const command = getCardCommand(event, card, actions);
      if (command) {
        event.preventDefault();
        if (!event.repeat || key in ARROW_STEPS) command();
      } else if (isPrintable(event)) {
        redirectTyping(event, card);
      }
    },
    true,
  );
}
