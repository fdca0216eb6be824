// Loads parts and views, and moves between them. The stage takes no input while one loads.
import { $, createElement } from "../dom.js";
import * as gradebook from "./backend.js";
import { renderNavigation, renderStatus } from "./frame.js";
import { renderScreen } from "./stage.js";
import {
  actions,
  filterCards,
  findRow,
  getOpenReviewItems,
  getUnsavedDrafts,
  state,
  VIEWS,
} from "./state.js";

let navigationId = 0;

/** Start a navigation, which supersedes any that is still loading, and return its id. */
function beginNavigation(isLoading) {
  state.isLoading = isLoading;
  $("#stage").inert = isLoading;
  return ++navigationId;
}

const countPageIssues = () => getOpenReviewItems().length + (state.overview.missing?.length ?? 0);

/** Store the displayed answer, so that a restart returns to it. */
function savePosition() {
  const { row, lastStudent: student, view } = state;
  gradebook.backend.savePosition?.(
    row && {
      problem: row.problem,
      part: row.part,
      student: student ?? "",
      view,
      page_issue_count: countPageIssues(),
    },
  );
}

/** Load the stored position, or else the first review item or pending part. */
export async function loadInitialTask() {
  const [overview, position] = await Promise.all([
    gradebook.fetchOverview(),
    gradebook.backend.loadPosition?.(),
  ]);
  state.overview = overview;
  const hasNewPageIssue = countPageIssues() > (position?.page_issue_count ?? 0);
  // A new review item comes first, since its reply can change whose answers are shown.
  if (hasNewPageIssue && getOpenReviewItems().length > 0) return loadPart(null);
  const storedRow = position && findRow(position);
  if (storedRow) return loadPart(storedRow, position.student, position.view);
  return loadPart(overview.parts.find((row) => row.waiting) ?? overview.parts[0] ?? null);
}

/** Show `card`, or the grid if it is null, under the filter `view`. */
export function showView(
  view,
  card = ["waiting", "all"].includes(view) ? filterCards(view)[0] : null,
) {
  beginNavigation(false);
  Object.assign(state, { view, student: card?.student ?? null, mountedView: null });
  state.lastStudent = state.student ?? state.lastStudent;
  renderScreen();
  savePosition();
}

/** Disable input, await `load(isLatest)`, and call the render function that it resolves to. */
export async function navigate(load) {
  const focusedElement = document.activeElement;
  const id = beginNavigation(true);
  const isLatest = () => id === navigationId;
  $("#error-message").textContent = "";
  $("#notice").textContent = "";
  let render = () => focusedElement.focus();
  try {
    render = await load(isLatest);
  } catch (error) {
    $("#error-message").textContent = error.message;
  }
  if (!isLatest()) return;
  beginNavigation(false);
  render();
  if (state.overview) renderStatus();
}

/** Load the part `row`, and resolve to the function that shows the card of `student`. */
export async function loadPart(row, student, view = "waiting") {
  const [cards, overview] = await Promise.all([
    row ? gradebook.fetchCards(row) : [],
    gradebook.fetchOverview(),
  ]);
  return () => {
    Object.assign(state, { row, cards, overview });
    const card = cards.find((candidate) => candidate.student === student);
    const isViewValid =
      view === "waiting" ? filterCards(view).length > 0 : card && VIEWS[view]?.[1](card);
    showView(isViewValid ? view : "all", card);
  };
}

/** Load the first pending part or review item. If there is none, write the grade files. */
export async function loadNextTask(isLatest, prefersReviewItems) {
  state.overview = await gradebook.fetchOverview();
  const row = state.overview.parts.find(({ waiting }) => waiting);
  if (getOpenReviewItems().length > 0 && (prefersReviewItems || !row)) return loadPart(null);
  if (row) return loadPart(row);
  gradebook.backend.savePosition?.(null);
  if (!gradebook.backend.capabilities.exportGrades) return showFinishedPanel;
  return isLatest() && writeFiles();
}

function showPanel(...children) {
  Object.assign(state, { student: null, mountedView: null });
  $("#stage").replaceChildren(createElement("section", { class: "panel" }, children));
}

function showFinishedPanel() {
  showPanel(createElement("h2", {}, "Nothing waits"), gradebook.backend.renderFinishedNote?.());
  renderNavigation();
}

/** Write the grade files, and resolve to the function that renders the outcome. */
export async function writeFiles() {
  showPanel(createElement("p", { role: "status" }, "Writing the marks…"));
  try {
    const notes = await gradebook.exportGrades();
    state.overview = await gradebook.fetchOverview();
    return () => {
      renderNavigation();
      showPanel(
        createElement("h2", {}, "The marks are written"),
        getUnsavedDrafts().length > 0 &&
          createElement("p", { class: "error" }, "The files lack the entries that are not saved."),
        createElement("p", { class: "hint" }, notes.join("\n")),
        createElement(
          "p",
          {},
          createElement("a", { href: $("#back").href }, "Go to the downloads"),
        ),
      );
    };
  } catch (error) {
    return () =>
      showPanel(
        createElement("h2", {}, "The marks could not be written"),
        createElement("p", { class: "error", role: "alert" }, error.message),
      );
  }
}

/** Wait for all saves, then show the grid or the next pending card, part or review item. */
export function returnToList() {
  navigate(async (isLatest) => {
    await gradebook.waitForRequests();
    if (state.view !== "waiting") return () => showView(state.view, null);
    return filterCards().length > 0
      ? () => showView("waiting")
      : isLatest() && loadNextTask(isLatest, false);
  });
}

/** Load the view `id` with `params`, and resolve to the function that mounts it. */
export async function loadView(id, params) {
  const view = state.views.find((candidate) => candidate.id === id);
  await gradebook.waitForRequests();
  await view.load?.(actions.screen, params);
  return () => {
    state.mountedView = view;
    $("#stage").replaceChildren();
    renderScreen();
  };
}
