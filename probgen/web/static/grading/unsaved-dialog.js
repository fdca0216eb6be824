// The modal dialog for input that was not saved. It takes all further typing until it is closed,
// so that the keys meant for one student cannot shift onto another.
import { $, createElement } from "../dom.js";

/** Return whether the dialog is open. */
export const isUnsavedDialogOpen = () => $("#unsaved").open;

/** Open the dialog, or update it. `entries` describes each unsaved draft. */
export function showUnsavedDialog(message, entries) {
  const [dialog, unappliedTextField] = [$("#unsaved"), $("#unapplied-text")];
  $("#unsaved-reason").textContent = message;
  $("#unsaved-entries").replaceChildren(...entries.map((entry) => createElement("li", {}, entry)));
  $("#discard").hidden = entries.length === 0;
  if (dialog.open) return;
  unappliedTextField.value = "";
  dialog.returnValue = "";
  dialog.showModal();
  unappliedTextField.focus();
}

/** Call `listener(shouldDiscard)` whenever the dialog closes. */
export function addUnsavedDialogListener(listener) {
  const dialog = $("#unsaved");
  dialog.addEventListener("close", () => listener(dialog.returnValue === "discard"));
}
