// Word-by-word undo and redo for the focused text field. The browser's own history reverts a whole
// burst of typing in one step, and continues into other fields once this one's steps run out.

/** Return whether `element` accepts typed text. */
export const isTextField = (element) => element.matches("textarea, [type=text], [type=search]");

const createHistory = (field) => ({
  field,
  undo: [],
  redo: [],
  inputType: "",
  caret: null,
  pendingSnapshot: null,
});
const takeSnapshot = ({ value, selectionStart, selectionEnd }) => ({
  value,
  selectionStart,
  selectionEnd,
});
let history = createHistory(null);

addEventListener("focusin", ({ target }) => {
  if (target !== history.field) history = createHistory(target);
});

addEventListener("beforeinput", ({ target, inputType, isComposing }) => {
  if (target !== history.field || !isTextField(target)) return;
  const { value, selectionStart, selectionEnd } = target;
  const isContiguous = selectionStart === history.caret && selectionEnd === history.caret;
  const isWordStart = /\s/.test(value[selectionStart - 1] ?? "");
  const isSameStep =
    inputType === history.inputType &&
    inputType !== "insertFromPaste" &&
    (isComposing || (isContiguous && !isWordStart));
  history.pendingSnapshot = isSameStep ? null : takeSnapshot(target);
});

// A step is recorded only here, since `beforeinput` also fires for a key that changes nothing.
addEventListener(
  "input",
  ({ target, inputType }) => {
    if (target !== history.field || !inputType) return;
    if (history.pendingSnapshot) history.undo.push(history.pendingSnapshot);
    Object.assign(history, {
      inputType,
      redo: [],
      pendingSnapshot: null,
      caret: target.selectionStart,
    });
  },
  true,
);

/** Return "undo" or "redo" if the keydown `event` is that shortcut, and otherwise null. */
export function getHistoryDirection(event) {
  const key = (event.ctrlKey || event.metaKey) && !event.altKey && event.key?.toLowerCase();
  if (key === "z") return event.shiftKey ? "redo" : "undo";
  return key === "y" ? "redo" : null;
}

/** Return whether `field` has been edited since it received focus. */
export const hasTextHistory = (field) =>
  field === history.field && history.undo.length + history.redo.length > 0;

/** Undo or redo one step in `field`, and return whether there was one. */
export function stepTextHistory(field, direction) {
  const snapshot = field === history.field && history[direction].pop();
  if (!snapshot) return false;
  history[direction === "undo" ? "redo" : "undo"].push(takeSnapshot(field));
  history.inputType = "";
  field.value = snapshot.value;
  field.setSelectionRange(snapshot.selectionStart, snapshot.selectionEnd);
  field.dispatchEvent(new Event("input", { bubbles: true }));
  return true;
}
