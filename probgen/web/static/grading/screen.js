// Starts the grading screen over a backend, and connects its controls and mounted views.
import { $, installDoubleClickGuard } from "../dom.js";
import { backend, fetchCards, fetchOverview, setBackend } from "./backend.js";
import { cardActions, saveCard, saveCards, showUnsaved, submitReplies } from "./card-actions.js";
import { discardDraft } from "./drafts.js";
import { renderStatus } from "./frame.js";
import { focusEntryField, installKeyboard } from "./keyboard.js";
import { LAYOUT_HTML } from "./layout.js";
import {
  loadInitialTask,
  loadPart,
  loadView,
  navigate,
  returnToList,
  showView,
  writeFiles,
} from "./navigation.js";
import { findPartChangeShortcut, partChangeActions } from "./part-changes/controls.js";
import { showAllPages } from "./script-dialog.js";
import { renderScreen } from "./stage.js";
import {
  actions,
  findRow,
  getAvailableViews,
  getCurrentCard,
  getStudentName,
  getUnsavedDrafts,
  isCurrentRow,
  shouldHideNames,
  state,
} from "./state.js";
import { addUnsavedDialogListener } from "./unsaved-dialog.js";

const PART_STEPS = { arrowup: -1, arrowdown: 1 };

const openPart = (row) => saveCard() && navigate(() => loadPart(row, state.lastStudent));
const openView = (id, params) => saveCard() && navigate(() => loadView(id, params));

/** The interface that a mounted view gets. */
const screen = {
  state,
  getStudentName,
  shouldHideNames,
  openView,
  /** Unmount the view, and show the card of `student` for the part `{ problem, part }`. */
  openAnswer: (partKey, student) =>
    saveCard() && navigate(() => loadPart(findRow(partKey), student)),
  /** Unmount the view, and return to the card that was shown before it. */
  closeView: () =>
    navigate(() => (state.row ? loadPart(state.row, state.lastStudent) : loadInitialTask())),
  /** Await `task()` with input disabled, reload the data, and render the mounted view again. */
  runAction: (task, params) =>
    navigate(async () => {
      await task();
      state.overview = await fetchOverview();
      if (state.row) state.cards = await fetchCards(state.row);
      return loadView(state.mountedView.id, params);
    }),
};

/** Return the command for Alt and `key`, or a falsy value if there is none. */
function findShortcut(key) {
  if (!key || !state.overview) return null;
  if (key in PART_STEPS) {
    const { parts } = state.overview;
    const row = parts[parts.findIndex(isCurrentRow) + PART_STEPS[key]];
    return () => row && openPart(row);
  }
  const view = getAvailableViews().find((candidate) => candidate.key === key);
  if (!view) return findPartChangeShortcut(key);
  return view === state.mountedView ? screen.closeView : () => openView(view.id);
}

function handleUnsavedDialogClose(shouldDiscard) {
  state.isRecovering = false;
  if (shouldDiscard) getUnsavedDrafts().forEach(discardDraft);
  if (shouldDiscard && getCurrentCard()) renderScreen();
  else if (getCurrentCard()) focusEntryField();
  else $("#stage input[type=text]")?.focus();
  if (state.overview) renderStatus();
}

function connectHeader() {
  const { capabilities, homeUrl } = backend;
  if (homeUrl) $("#back").href = homeUrl;
  $("#write").hidden = !capabilities.exportGrades;
  $("#hide-names-label").hidden = !capabilities.hideNames;
  $("#hide-names").checked =
    capabilities.hideNames && sessionStorage.getItem("hide names") === "true";
  $("#hide-names").addEventListener("change", () => {
    sessionStorage.setItem("hide names", shouldHideNames());
    if ((state.row || state.mountedView) && !state.isLoading) renderScreen();
  });
  $("#undo").addEventListener("click", actions.undo);
  $("#unsaved-count").addEventListener("click", () => showUnsaved(state.saveError));
  $("#write").addEventListener("click", () => saveCard() && navigate(writeFiles));
}

async function loadInitialView({ id, params }) {
  state.overview = await fetchOverview();
  return loadView(id, params);
}

/**
 * Render the grading screen into the document's body, over `options.backend` (see backend.js).
 *
 * Each of `options.views` gets a button, and replaces the stage while it is mounted:
 * - `id`, `getLabel(screen)`, and `key`, a lowercase letter that toggles the view with Alt;
 * - `render(stage, screen)`, which fills the `stage` element and sets the focus;
 * - optionally `isAvailable(screen)`, `async load(screen, params)`, which precedes `render`, and
 *   `handleKey(event, screen)`, which returns true if it consumed the key.
 *
 * `options.initialView`, `{ id, params }`, mounts a view at the start. `options.headerControls`
 * are elements for the header.
 */
export function startScreen(options) {
  setBackend(options.backend);
  state.views = options.views ?? [];
  document.body.insertAdjacentHTML("afterbegin", LAYOUT_HTML);
  $("#header-controls").append(...(options.headerControls ?? []));
  Object.assign(actions, cardActions, partChangeActions, {
    screen,
    findShortcut,
    openView,
    returnToList,
    saveCards,
    showView,
    submitReplies,
    getMountedView: () => (state.isLoading ? null : state.mountedView),
    openFilter: (view) => saveCard() && showView(view),
    openPart,
    showAllPages: () => showAllPages(getCurrentCard()),
  });
  installKeyboard(actions);
  installDoubleClickGuard();
  addUnsavedDialogListener(handleUnsavedDialogClose);
  connectHeader();
  navigate(() => (options.initialView ? loadInitialView(options.initialView) : loadInitialTask()));
  return screen;
}
