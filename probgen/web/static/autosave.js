// Saves edits to the exam file, and refreshes the preview. Requests are sent one at a time, in
// the order of the edits.
import { buildUrl, getJson, postJson } from "./api.js";
import { getProblemHandle, state, updateState } from "./state.js";

const TYPING_DEBOUNCE_MS = 80;
// Consecutive changes to these controls form one edit, so intermediate values have no effect.
const COALESCED_CONTROLS = ["select", "file", "ask"];
let lastRequest = Promise.resolve();
let pendingRequestCount = 0;
let undoGroupId = 0;
let latestDraft = null;
let focusedElement = null;
// Returning from another window focuses the same field again, and continues its undo group.
addEventListener("focusin", ({ target }) => {
  if (target !== focusedElement) undoGroupId++;
  focusedElement = target;
});
const pageLoadId = crypto.randomUUID();

/** Return whether `a` and `b` have the same JSON encoding. Undefined equals null. */
export const isJsonEqual = (a, b) => JSON.stringify(a ?? null) === JSON.stringify(b ?? null);

/** Return whether the current view edits a file, beside its preview. */
export const isEditing = () => ["edit", "question"].includes(state.route.view);

/** Return the drafts of typed input that failed to save. */
export const getRejectedDrafts = () =>
  [...state.drafts.values()].filter((draft) => draft.error && draft.isTyped);

/** Return whether a request is pending or a draft is scheduled to be saved. */
export const isSaving = () =>
  pendingRequestCount > 0 || [...state.drafts.values()].some((draft) => draft.timer);

addEventListener(
  "beforeunload",
  (event) => (isSaving() || getRejectedDrafts().length) && event.preventDefault(),
);

// The file cannot hold a rejected draft, so the tab's storage keeps it across a reload.
let storedDrafts = JSON.parse(sessionStorage.getItem("drafts"));
sessionStorage.removeItem("drafts");
addEventListener("pagehide", () => {
  const drafts = getRejectedDrafts().map((draft) => ({
    ...draft,
    problemName: state.problemNames.get(draft.handle),
  }));
  sessionStorage.setItem("drafts", JSON.stringify({ file: state.route.file, drafts }));
});

/** Restore the rejected drafts of `file` from before a reload, under their problems' new handles. */
function restoreDrafts(file) {
  for (const { problemName, ...draft } of storedDrafts?.file === file ? storedDrafts.drafts : []) {
    const handle = problemName ? getProblemHandle(problemName) : null;
    const id = handle ? draft.id.replace(/^p\d+/, `p${handle}`) : draft.id;
    state.drafts.set(id, { ...draft, id, handle });
  }
  storedDrafts = null;
}

/** Queue `request(exam)`. `exam` is the one open now, even if another is open when it runs. */
function enqueueRequest(request) {
  const exam = { route: state.route, problemNames: state.problemNames };
  exam.isOpen = () => state.problemNames === exam.problemNames;
  exam.buildUrl = (name) =>
    buildUrl(
      name,
      exam.route,
      exam.problemNames.has(state.openHandle)
        ? { open: exam.problemNames.get(state.openHandle) }
        : {},
    );
  pendingRequestCount++;
  const result = lastRequest
    .then(() => request(exam))
    .finally(() => {
      pendingRequestCount--;
      updateState();
    });
  lastRequest = result.catch(() => {});
  updateState();
  return result;
}

function applyOutline(outline, exam) {
  if (!exam.isOpen()) return;
  state.outline = outline;
  restoreDrafts(exam.route.file);
  for (const draft of state.drafts.values()) {
    if (
      draft.handle &&
      !outline.unreadable &&
      !outline.problems.some(([name]) => name === exam.problemNames.get(draft.handle))
    ) {
      removeDraft(draft);
    }
  }
  if (outline.stamp !== state.previewResult?.stamp) refreshPreview();
}

/** Fetch the open exam's outline, after the queued requests. */
export const reloadOutline = () =>
  enqueueRequest(async (exam) => applyOutline(await getJson(exam.buildUrl("outline")), exam));

async function sendEdit(edit, handle, exam) {
  const { saved, outline } = await postJson(exam.buildUrl("edit"), {
    ...edit,
    problem: exam.problemNames.get(handle) ?? null,
  });
  if (saved.problem && exam.isOpen()) {
    if (handle) {
      for (const [otherHandle, name] of exam.problemNames) {
        if (name === saved.problem && otherHandle !== handle) exam.problemNames.delete(otherHandle);
      }
      exam.problemNames.set(handle, saved.problem);
    } else {
      state.openHandle = getProblemHandle(saved.problem);
    }
    if (!outline.question) state.scrollTarget = { handle: handle ?? state.openHandle };
  }
  if (exam.isOpen()) Object.assign(state, { removedSettings: saved.removed, notice: saved.notice });
  applyOutline(outline, exam);
  return saved.value;
}

/**
 * Send a structural `edit`, such as a move or an undo, for the problem with `handle`.
 * Resolve to whether it was applied.
 */
export async function applyEdit(edit, handle = null) {
  flushDrafts();
  [state.errorMessage, latestDraft] = ["", null];
  try {
    await enqueueRequest((exam) => sendEdit(edit, handle, exam));
    return true;
  } catch (error) {
    updateState({ errorMessage: error.message });
    await reloadOutline().catch(() => {});
    return false;
  }
}

/** Return the draft of field `id`, unless it was saved and the file has changed since. */
export function getDraft(id, field) {
  const draft = state.drafts.get(id);
  return draft?.isSaved && !isJsonEqual(draft.savedValue, field.value) ? undefined : draft;
}

/** Record a draft that shows `displayValue`, and schedule the request that sends `edit`. */
export function setFieldValue(id, field, handle, displayValue, edit, isTyped) {
  const draft = getDraft(id, field) ?? { savedValue: field.value };
  if (draft.error && !draft.isTyped) draft.savedValue = field.value;
  Object.assign(draft, {
    id,
    handle,
    displayValue,
    isTyped,
    isSaved: false,
    error: "",
    edit: {
      do: "set",
      keys: field.keys,
      is_typed: isTyped,
      run:
        isTyped || COALESCED_CONTROLS.includes(field.control)
          ? `${pageLoadId} ${undoGroupId} ${id}`
          : "",
      ...edit,
    },
  });
  if (!isTyped) flushDrafts();
  latestDraft = draft;
  state.drafts.set(id, draft);
  clearTimeout(draft.timer);
  draft.timer = setTimeout(() => saveDraft(draft), isTyped ? TYPING_DEBOUNCE_MS : 0);
  updateState({ errorMessage: "" });
}

function saveDraft(draft) {
  clearTimeout(draft.timer);
  draft.timer = null;
  const { edit } = draft;
  enqueueRequest(async (exam) => {
    if (edit !== draft.edit && draft.isTyped && edit.run === draft.edit.run) return;
    try {
      draft.savedValue = await sendEdit({ ...edit, was: draft.savedValue }, draft.handle, exam);
      draft.isSaved = edit === draft.edit;
      if (
        !draft.handle &&
        !state.outline?.question &&
        ["title", "course", "date", "instructions", "logo"].includes(edit.keys[0])
      ) {
        state.scrollTarget = { handle: null };
      }
      if (
        draft.isSaved &&
        !(draft.isTyped && document.activeElement.closest(".field")?.id === `${draft.id}-field`)
      ) {
        removeDraft(draft);
      }
    } catch (error) {
      // The server has rolled back the rejected value's prefixes, which can rename the problem.
      if (error.saved) draft.savedValue = error.saved.value;
      if (error.saved?.problem) exam.problemNames.set(draft.handle, error.saved.problem);
      if (exam.isOpen()) state.removedSettings = [];
      if (edit === draft.edit) {
        Object.assign(draft, { error: error.message, isConflict: error.status === 409 });
      }
      if (!exam.isOpen()) {
        state.errorMessage = `A change to ${exam.route.file} was not saved. ${error.message}`;
      } else if (error.status) {
        applyOutline(await getJson(exam.buildUrl("outline")), exam);
      }
    }
  }).catch(() => {});
}

/** Remove `draft` from the state, unless a newer draft has replaced it. */
export function removeDraft(draft) {
  if (state.drafts.get(draft.id) === draft) state.drafts.delete(draft.id);
}

/** Remove `draft`, and revert the prefixes of its text that were saved before it was rejected. */
export function discardDraft(draft) {
  removeDraft(draft);
  if (draft.isTyped) applyEdit({ do: "drop", run: draft.edit.run });
  updateState();
}

/** Save `draft` again after a conflict, overwriting the value in the file. */
export function overwriteWithDraft(draft, field) {
  Object.assign(draft, { savedValue: field.value, error: "" });
  saveDraft(draft);
}

/** Send all scheduled drafts now, and resolve once each is saved or rejected. */
export function flushDrafts() {
  for (const draft of state.drafts.values()) if (draft.timer) saveDraft(draft);
  return lastRequest;
}

/** Undo or redo one edit. Undo first discards the latest draft, if it was rejected. */
export async function stepEditHistory(direction) {
  if (direction === "undo" && getRejectedDrafts().includes(latestDraft)) discardDraft(latestDraft);
  else await applyEdit({ do: direction });
}

let isPreviewing = false;
let isPreviewStale = false;

/** Fetch the preview. Calls made during a request are coalesced into one more request. */
export async function refreshPreview() {
  isPreviewStale = true;
  if (isPreviewing || !isEditing()) return;
  isPreviewing = true;
  while (isPreviewStale && state.route.file) {
    isPreviewStale = false;
    const { route, problemNames, versionIndex, documents } = state;
    const previewResult = await getJson(
      buildUrl("preview", route, { version: versionIndex, documents }),
    ).catch((error) => ({ fault: { message: error.message, keys: [] } }));
    if (state.problemNames !== problemNames) continue;
    // The last valid pages stay visible, dimmed, while the exam has an error.
    updateState({
      previewError: previewResult.fault,
      previewResult: previewResult.fault
        ? { ...state.previewResult, stamp: previewResult.stamp }
        : previewResult,
    });
  }
  isPreviewing = false;
}
