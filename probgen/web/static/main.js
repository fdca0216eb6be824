// The editor's entry point: routes, renders the page from the state, and polls for file changes.

import { buildUrl, formatRouteHash, getCurrentRoute, getJson } from "./api.js";
import {
  applyEdit,
  discardDraft,
  flushDrafts,
  getRejectedDrafts,
  isEditing,
  isSaving,
  refreshPreview,
  reloadOutline,
  removeDraft,
  stepEditHistory,
} from "./autosave.js";
import { addDroppedBanks } from "./bank/bank-problem.js";
import { renderBuildView } from "./build-view.js";
import { $, createElement, installDoubleClickGuard, patchElement } from "./dom.js";
import { listDroppedFiles } from "./drop-zone.js";
import { renderEditorView } from "./editor-view.js";
import { handleArrival } from "./gallery.js";
import { renderGradingView } from "./grading-view.js";
import { renderInsertionDialog } from "./inputs/insertion.js";
import { getCurrentJob, reloadOutputs } from "./jobs.js";
import { syncPreviewElements } from "./preview.js";
import { renderCheckButton } from "./question/check.js";
import { renderQuestionView } from "./question/question-view.js";
import { importDroppedFiles, reloadExams, renderStartView } from "./start-view.js";
import { createExamState, setRenderer, state, updateState } from "./state.js";
import { getHistoryDirection, hasTextHistory, stepTextHistory } from "./text-history.js";

const VIEWS = {
  edit: ["Edit", renderEditorView],
  build: ["Build", renderBuildView],
  mark: ["Mark", renderGradingView],
};
const POLL_INTERVAL_MS = 1000;

function renderSaveStatus() {
  const rejectedDrafts = getRejectedDrafts();
  if (rejectedDrafts.length) {
    return createElement(
      "p",
      { id: "status", class: "error" },
      `${rejectedDrafts.length} not saved `,
      createElement(
        "button",
        {
          "data-next-focus": `${rejectedDrafts[0].id}-field`,
          onclick: () => rejectedDrafts.forEach(discardDraft),
        },
        "Drop",
      ),
    );
  }
  return createElement(
    "p",
    { id: "status", class: "hint" },
    state.connectionError || state.outline.unreadable
      ? ""
      : isSaving()
        ? "Saving…"
        : "All changes saved",
  );
}

function renderHeader() {
  const { route, outline, catalogue } = state;
  const renderTab = ([view, [label]]) =>
    createElement(
      "a",
      { href: formatRouteHash({ ...route, view }), "aria-current": view === route.view && "page" },
      label,
    );
  return [
    createElement("h1", {}, createElement("a", { href: "#" }, "probgen")),
    createElement(
      "p",
      { id: "where", tabindex: -1 },
      route.file ? outline?.title : catalogue && `Exams in the folder ${catalogue.folder}`,
    ),
    outline && [
      renderSaveStatus(),
      isEditing() && [
        createElement(
          "button",
          {
            id: "undo",
            "data-next-focus": "redo",
            disabled: !outline.can_undo && !getRejectedDrafts().length,
            onclick: () => stepEditHistory("undo"),
          },
          "Undo",
        ),
        createElement(
          "button",
          {
            id: "redo",
            "data-next-focus": "undo",
            disabled: !outline.can_redo,
            onclick: () => stepEditHistory("redo"),
          },
          "Redo",
        ),
      ],
      outline.question
        ? [
            renderCheckButton(),
            createElement(
              "a",
              { class: "button", href: route.exam ? formatRouteHash({ file: route.exam }) : "#" },
              route.exam ? "Back to the exam" : "Done",
            ),
          ]
        : createElement(
            "nav",
            { class: "tabs", "aria-label": "Steps" },
            Object.entries(VIEWS).map(renderTab),
          ),
    ],
  ];
}

function renderUndoButtons(onDismiss) {
  return createElement(
    "p",
    { class: "row" },
    createElement(
      "button",
      { "data-next-focus": "redo", onclick: () => applyEdit({ do: "undo" }) },
      "Undo the change",
    ),
    createElement("button", { "data-next-focus": "undo", onclick: onDismiss }, "Dismiss"),
  );
}

function renderRemovedSettings() {
  const { route, removedSettings, connectionError, errorMessage } = state;
  if (route.view !== "edit" || removedSettings.length === 0 || connectionError || errorMessage) {
    return null;
  }
  return createElement(
    "div",
    { class: "notice" },
    createElement("p", {}, "That change also removed these settings."),
    createElement(
      "ul",
      { class: "notes" },
      removedSettings.map((label) => createElement("li", {}, label)),
    ),
    renderUndoButtons(() => updateState({ removedSettings: [] })),
  );
}

function renderNotice() {
  if (!state.notice || !isEditing() || state.errorMessage) return null;
  return createElement(
    "div",
    { class: "notice" },
    createElement("p", {}, state.notice),
    renderUndoButtons(() => updateState({ notice: "" })),
  );
}

function renderMain() {
  const { route, catalogue, exams, outline, outputs } = state;
  if (!route.file) return catalogue && exams && renderStartView();
  if (catalogue && outline?.question) return renderQuestionView();
  return catalogue && outline && (isEditing() || outputs) && (VIEWS[route.view] ?? VIEWS.edit)[1]();
}

const revealedErrors = new WeakSet();
const shownDialogs = new WeakSet();

setRenderer(() => {
  document.title = state.outline ? `${state.outline.title} · probgen` : "probgen";
  patchElement($("header"), renderHeader());
  patchElement($("#error-message"), state.connectionError || state.errorMessage);
  patchElement($("#removed-settings"), renderRemovedSettings() ?? renderNotice());
  patchElement($("main"), renderMain(), renderInsertionDialog());
  for (const dialog of document.querySelectorAll("dialog[data-modal]")) {
    if (!shownDialogs.has(dialog)) dialog.showModal();
    shownDialogs.add(dialog);
  }
  syncPreviewElements();
  // Expand the <details> elements around each field error, once per error.
  for (const errorElement of document.querySelectorAll(".fault")) {
    if (revealedErrors.has(errorElement)) continue;
    let details = errorElement.closest("details");
    while (details) {
      details.open = true;
      details = details.parentElement.closest("details");
    }
    revealedErrors.add(errorElement);
  }
});

async function syncWithServer() {
  const { route } = state;
  try {
    state.catalogue ??= await getJson("catalogue");
    if (!route.file) {
      await reloadExams();
    } else {
      const revisions = await getJson(buildUrl("stamps", route));
      if (route !== state.route) return;
      const isFirstLoad = !state.outline;
      if (revisions.exam !== state.outline?.stamp && !isSaving()) await reloadOutline();
      handleArrival();
      if (isFirstLoad && state.outline?.question?.fields.title.requirement)
        $("#exam-title")?.focus();
      const revision = JSON.stringify(revisions);
      if (
        !isEditing() &&
        revision !== state.outputs?.revision &&
        !(state.outputs && getCurrentJob().isRunning)
      ) {
        await reloadOutputs(revision);
      }
    }
    if (state.connectionError) updateState({ connectionError: "" });
  } catch (error) {
    if (route === state.route) updateState({ connectionError: error.message });
  }
}

async function pollServer() {
  if (!document.hidden) await syncWithServer();
  setTimeout(pollServer, POLL_INTERVAL_MS);
}

function handleRouteChange() {
  flushDrafts();
  const route = getCurrentRoute();
  const isSameExam = route.file === state.route.file;
  const errorMessage =
    !isSameExam && getRejectedDrafts().length
      ? `A change to ${state.outline.title} was refused, and is not saved.`
      : "";
  if (state.route.view === "question" && route.file === state.route.exam) {
    state.arrival = { exam: route.file, problemFile: state.route.file };
  }
  const isQuestion = route.view === "question";
  updateState({
    ...(isSameExam ? {} : createExamState()),
    ...(isQuestion !== (state.route.view === "question") && {
      documents: isQuestion ? ["sheet", "key"] : ["sheet"],
    }),
    ...(isQuestion && { scrollTarget: { isForced: true } }),
    insertion: null,
    route,
    outputs: null,
    exams: null,
    errorMessage,
    connectionError: "",
  });
  if (isSameExam && state.outline) refreshPreview();
}

addEventListener("keydown", (event) => {
  const { target } = event;
  const direction = getHistoryDirection(event);
  if (!direction || !$("#undo")) return;
  event.preventDefault();
  if (hasTextHistory(target)) stepTextHistory(target, direction);
  else if (!$("dialog[open]")) stepEditHistory(direction);
});
// A file that is dropped outside any drop zone or text box is taken to hold questions.
addEventListener("drop", async ({ dataTransfer }) => {
  const files = await listDroppedFiles(dataTransfer);
  if (!files.length || !state.catalogue) return;
  if (!state.route.file) importDroppedFiles(files);
  else if ($("#gallery")) addDroppedBanks(files);
  else if (isEditing())
    updateState({ errorMessage: "Drop a picture on the text box that it belongs to." });
});
addEventListener("focusout", () => {
  for (const draft of state.drafts.values()) if (draft.isSaved) removeDraft(draft);
});
addEventListener("hashchange", () => {
  handleRouteChange();
  flushDrafts().then(syncWithServer);
});
addEventListener("focus", syncWithServer);
installDoubleClickGuard();
handleRouteChange();
syncWithServer().then(() => setTimeout(pollServer, POLL_INTERVAL_MS));
