// Renders what surrounds the stage: the save status, the list of parts and the view buttons.
import { $, createElement, patchElement } from "../dom.js";
import { backend, isSaving } from "./backend.js";
import { renderShortcutButton } from "./components.js";
import * as drafts from "./drafts.js";
import {
  actions,
  filterCards,
  getAvailableViews,
  getCurrentCard,
  getOpenReviewItems,
  getUnsavedDrafts,
  isCurrentRow,
  isPartFinished,
  listClassChanges,
  state,
  VIEWS,
} from "./state.js";

function describeSaveState() {
  if (isSaving()) return "saving…";
  if (getUnsavedDrafts().length > 0) return "some entries are not saved";
  if (drafts.getDirtyDrafts().length > 0) return "this entry is not saved yet";
  if (!backend.capabilities.exportGrades) return backend.describeSaveState?.() ?? "saved";
  return state.overview.is_written ? "the files are up to date" : "saved, but not yet in the files";
}

function describeGrade(card) {
  if (drafts.isSubmitted(card)) return "Saving…";
  if (card.points === null) return `Waiting: ${card.why}`;
  const source = [
    card.is_override && "typed, not from the ticks",
    card.grader && `by ${card.grader}`,
  ];
  const details = source.filter(Boolean).join(", ");
  return `${card.points} out of ${card.out_of}${details && ` (${details})`}. ${card.why}`;
}

/** Update the save status. It replaces no field, so it is safe during typing. */
export function renderStatus() {
  const { title, parts, can_undo: canUndo } = state.overview;
  const pendingCount = parts.reduce((sum, row) => sum + row.waiting, 0);
  const unsavedCount = getUnsavedDrafts().length;
  $("#where").textContent = `${title} · ${pendingCount} waiting · ${describeSaveState()}`;
  Object.assign($("#unsaved-count"), {
    hidden: unsavedCount === 0,
    textContent: `${unsavedCount} not saved`,
  });
  $("#undo").disabled = !canUndo && !isSaving();
  if (!getCurrentCard()) return;
  $("#status").textContent = describeGrade(getCurrentCard());
  $("#next").textContent = isPartFinished() ? "Finish this part" : "Next";
  $("#next").classList.toggle("primary", isPartFinished());
}

function renderClassChange({ id, description }) {
  return createElement(
    "p",
    { class: "card-note", "data-key": id },
    `For the whole class: ${description} `,
    backend.capabilities.classActions &&
      createElement(
        "button",
        { "aria-label": `Undo: ${description}`, onclick: () => actions.revertClassChange(id) },
        "Undo…",
      ),
  );
}

function renderViewButton(view) {
  return renderShortcutButton(view.getLabel(actions.screen), view.key, {
    id: `open-${view.id}`,
    "aria-pressed": `${view === state.mountedView}`,
    onclick: () => actions.openView(view.id),
  });
}

let renderedStudents = "";

/** Update the suggestions for a student's name, unless `students` are unchanged. */
function renderStudentOptions(students) {
  const joinedStudents = students.join("\n");
  if (joinedStudents === renderedStudents) return;
  renderedStudents = joinedStudents;
  $("#students").replaceChildren(...students.map((value) => createElement("option", { value })));
}

/** Update the list of parts and the view buttons. It replaces no field. */
export function renderNavigation() {
  const { parts, students } = state.overview;
  const renderItem = (label, description, count, isCurrent, row) =>
    createElement(
      "li",
      {},
      createElement(
        "button",
        {
          "aria-current": `${isCurrent}`,
          onclick: () => actions.openPart(row),
        },
        createElement("b", {}, label),
        createElement("span", {}, description),
        row &&
          listClassChanges(row).length > 0 &&
          createElement("small", { class: "badge" }, "changed"),
        count ? `${count}` : "✓",
      ),
    );
  patchElement(
    $("#parts"),
    backend.capabilities.movePages &&
      renderItem(
        "Pages",
        "and questions",
        getOpenReviewItems().length,
        !state.row && !state.mountedView,
        null,
      ),
    parts.map((row) =>
      renderItem(row.label, row.prompt.replaceAll("$", ""), row.waiting, isCurrentRow(row), row),
    ),
  );
  renderStudentOptions(students);
  patchElement(
    $("#views"),
    state.row &&
      Object.entries(VIEWS).map(([view, [label]]) =>
        createElement(
          "button",
          {
            "aria-pressed": `${view === state.view && !state.mountedView}`,
            onclick: () => actions.openFilter(view),
          },
          `${label} (${filterCards(view).length})`,
        ),
      ),
    getAvailableViews().map(renderViewButton),
    actions.renderClassButton(),
  );
  patchElement(
    $("#class-changes"),
    state.row && !state.mountedView && listClassChanges(state.row).map(renderClassChange),
  );
}
