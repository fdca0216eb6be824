// The grading screen's only access to data. Calls reach the backend one at a time, in order.

/**
 * The active backend. Except for `getScanUrl`, its methods may return promises.
 *
 * - `capabilities`: `{ editReadings, editRubric, classActions, movePages, exportGrades,
 *   hideNames }`, booleans.
 * - `fetchOverview()`: a `GradingOverview`.
 * - `fetchCards({ problem, part })`: an `AnswerView` for each student.
 * - `saveEntries(entries)`: store `GradeInput`s as one action, and return their updated views.
 * - `undoLastAction()`: the `[student, problem, part]` of the undone action, or null.
 * - `getScanUrl(page, area)`: an image URL. `area` is `[left, top, right, bottom]` or `[]`.
 * - `loadPosition()`, `savePosition(position)`: optional storage of the displayed answer.
 * - `describeSaveState()`, `renderFinishedNote()`: optional text for a backend without exports.
 * - With `editRubric` or `classActions`: `fetchPartSettings({ problem, part }, student)`,
 *   `previewPartChange(request)` and `applyPartChange(request)`.
 * - With `movePages`: `saveReplies(replies)` and `rotatePage(page)`.
 * - With `exportGrades`: `exportGrades()`, which returns notes, and the property `homeUrl`.
 */
export let backend = null;

/** Set the active backend. */
export function setBackend(newBackend) {
  backend = newBackend;
}

let lastRequest = Promise.resolve();
let pendingSaveCount = 0;
addEventListener("beforeunload", (event) => pendingSaveCount && event.preventDefault());

/** Call `request()` after all earlier requests have settled, and resolve to its result. */
export function enqueueRequest(request) {
  const result = lastRequest.then(request);
  lastRequest = result.catch(() => {});
  return result;
}

/** Enqueue a `request` that changes the gradebook. */
export function enqueueSave(request) {
  pendingSaveCount++;
  return enqueueRequest(request).finally(() => pendingSaveCount--);
}

/** Save the result of `getEntries()`. `callback(error, cards)` runs before the next request. */
export function saveEntries(getEntries, callback) {
  pendingSaveCount++;
  enqueueRequest(async () => {
    let outcome;
    try {
      outcome = [null, await backend.saveEntries(getEntries())];
    } catch (error) {
      outcome = [error];
    }
    pendingSaveCount--;
    callback(...outcome);
  });
}

/** Resolve once all queued requests have settled. */
export const waitForRequests = () => lastRequest;

/** Return whether a request that changes the gradebook is pending. */
export const isSaving = () => pendingSaveCount > 0;

/** Fetch the parts, students and review items. */
export const fetchOverview = () => enqueueRequest(() => backend.fetchOverview());

/** Fetch every student's card for the part `row`. */
export const fetchCards = (row) => enqueueRequest(() => backend.fetchCards(row));

/** Save `replies` to review items, a list of `[ref, text]`. */
export const saveReplies = (replies) => enqueueSave(() => backend.saveReplies(replies));

/** Undo the last action, and resolve to its `[student, problem, part]`, if any. */
export const undoLastAction = () => enqueueSave(() => backend.undoLastAction());

/** Write the grade and feedback files, and resolve to the notes. */
export const exportGrades = () => enqueueSave(() => backend.exportGrades());

/** Rotate a scanned `page` clockwise. */
export const rotatePage = (page) => enqueueSave(() => backend.rotatePage(page));
