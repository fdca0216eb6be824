// The buttons and shortcuts that open the rubric editor and the class-wide actions.
import { createElement } from "../../dom.js";
import { backend } from "../backend.js";
import { renderShortcutButton } from "../components.js";
import { isSuspended } from "../drafts.js";
import { state } from "../state.js";
import { createClassPanel } from "./class-panel.js";
import { openChangeDialog, proposeChange } from "./dialog.js";
import { createRubricPanel } from "./rubric-panel.js";

// By the letter that is pressed with Alt.
const COMMANDS = {
  c: {
    label: "Create an item",
    capability: "editRubric",
    run: () => openChangeDialog(createRubricPanel(), "#item-new-text"),
  },
  r: {
    label: "Edit the rubric",
    capability: "editRubric",
    run: () => openChangeDialog(createRubricPanel(), ".item-form:not(#item-new) textarea"),
  },
  w: {
    label: "Whole class",
    capability: "classActions",
    run: () => openChangeDialog(createClassPanel(), "#part-points"),
  },
};

// A part that is dropped, or for which everyone has the points, has no rubric.
const isCapabilityAvailable = (name) =>
  backend.capabilities[name] && !(name === "editRubric" && state.cards.some(isSuspended));

/** Return the command for Alt and `key`, or a falsy value if it is not available. */
export function findPartChangeShortcut(key) {
  const command = COMMANDS[key];
  const isAvailable = command && isCapabilityAvailable(command.capability);
  return isAvailable && state.row && !state.mountedView && (() => state.isLoading || command.run());
}

function renderCommandButton(key) {
  const onclick = findPartChangeShortcut(key);
  return (
    onclick &&
    renderShortcutButton(COMMANDS[key].label, key, {
      id: `command-${key}`,
      "aria-haspopup": "dialog",
      onclick,
    })
  );
}

/** The members of `actions` through which the card and the frame show these controls. */
export const partChangeActions = {
  renderClassButton: () => renderCommandButton("w"),
  renderRubricButtons: () =>
    isCapabilityAvailable("editRubric") &&
    createElement("p", { class: "row" }, ["c", "r"].map(renderCommandButton)),
  revertClassChange(changeId) {
    if (state.isLoading) return;
    openChangeDialog(createClassPanel(), "#part-change-title");
    proposeChange({ type: "revert", change_id: changeId });
  },
};
