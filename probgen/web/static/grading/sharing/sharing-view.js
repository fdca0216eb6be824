// The teacher's view of the assistants: disagreements, progress, means and assignments.
import { uploadFile } from "../../api.js";
import { $, createElement, formatCount } from "../../dom.js";
import { renderDropZone } from "../../drop-zone.js";
import { backend, enqueueRequest, enqueueSave } from "../backend.js";
import { buildGradebookUrl } from "../gradebook-api.js";
import { renderAssignmentForm } from "./assignment-form.js";
import { formatTime, renderDisagreement } from "./disagreements.js";

let sharing = null;
let importNotes = [];

const sendChange = (endpoint, body) => enqueueSave(() => backend.sendPost(endpoint, body));

const renderTable = (headings, rows) =>
  createElement(
    "table",
    { class: "sharing-table" },
    createElement(
      "tr",
      {},
      headings.map((heading) => createElement("th", { scope: "col" }, heading)),
    ),
    rows.map((cells) =>
      createElement(
        "tr",
        {},
        cells.map((cell) => createElement("td", {}, cell)),
      ),
    ),
  );

function renderAssignment(assignment, assistant, screen) {
  const labels = screen.state.overview.parts
    .filter((row) =>
      assignment.parts?.some(([problem, part]) => row.problem === problem && row.part === part),
    )
    .map((row) => row.label);
  const partners = assignment.assistants.filter((name) => name !== assistant).join(", ");
  const description = [
    labels.join(", ") || "All parts",
    assignment.sections && `section ${assignment.sections.join(", ")}`,
    partners && (assignment.is_split ? `split with ${partners}` : `also marked by ${partners}`),
    assignment.hides_names && "names hidden",
  ]
    .filter(Boolean)
    .join(" · ");
  const onclick = () =>
    screen.runAction(() => sendChange("unassign", { assistant, assignment_id: assignment.id }));
  return createElement(
    "p",
    {},
    `${description} `,
    createElement(
      "button",
      { "data-once": true, "aria-label": `Remove ${description} from ${assistant}`, onclick },
      "Remove",
    ),
  );
}

function renderProgressCells(row, screen) {
  const { name, answer_count: answerCount, graded_count: gradedCount } = row;
  const hint = createElement(
    "p",
    { class: "hint" },
    [
      row.unsent_count > 0 && `${formatCount(row.unsent_count, "answer")} not yet sent`,
      row.graded_by_others_count > 0 && `${row.graded_by_others_count} marked by someone else`,
      row.withdrawn_count > 0 && `${row.withdrawn_count} taken out by a change for the whole class`,
    ]
      .filter(Boolean)
      .join(" · "),
  );
  return [
    createElement("b", {}, name),
    sharing.assignments
      .filter(({ assistants }) => assistants.includes(name))
      .map((assignment) => renderAssignment(assignment, name, screen)),
    [
      `${gradedCount} of ${answerCount}`,
      createElement("progress", {
        "aria-label": name,
        value: `${gradedCount + row.graded_by_others_count}`,
        max: answerCount || 1,
      }),
    ],
    formatTime(row.saved_at) || "None yet",
    answerCount === 0
      ? "Nothing to mark"
      : [
          createElement(
            "a",
            {
              class: "download",
              href: buildGradebookUrl("assistant-file", { assistant: name }),
              onclick: () => hint.remove(),
            },
            `File for ${name}`,
          ),
          hint,
        ],
  ];
}

function importFiles(files, screen) {
  const notes = [];
  screen.runAction(async () => {
    const directory = `answers/${new Date().toISOString().replaceAll(":", "-").slice(0, -1)}`;
    const responses = [];
    for (const { file, path } of files) {
      await uploadFile(file, path, directory).then(
        (storedPath) => responses.push(storedPath),
        (error) => notes.push(`Set aside: ${error.message}`),
      );
    }
    if (responses.length > 0) notes.unshift(...(await sendChange("grade", { responses })));
  }, notes);
}

function renderProgress(screen) {
  return createElement(
    "section",
    { class: "panel", id: "assistant-progress" },
    createElement("h2", {}, "Assistants"),
    renderTable(
      ["Name", "Share", "Marked", "Last marks", "To send"],
      sharing.progress.map((row) => renderProgressCells(row, screen)),
    ),
    sharing.notes.map((note) => createElement("p", { class: "hint" }, note)),
    renderDropZone(
      "assistant-marks",
      "Drop the files that assistants saved",
      (files) => importFiles(files, screen),
      { allowsMultiple: true },
    ),
    createElement(
      "div",
      { id: "import-notes", role: "status" },
      importNotes.map((note) => createElement("p", {}, note)),
    ),
  );
}

function renderMeans() {
  const rows = sharing.means.flatMap((part) =>
    part.graders.map((grader, index) => [
      index === 0 && [createElement("b", {}, part.label), ` ${part.prompt.replaceAll("$", "")}`],
      grader.name || "You",
      `${grader.mean} of ${part.max_points}`,
      `${grader.answer_count}`,
    ]),
  );
  return createElement(
    "section",
    { class: "panel", id: "grader-means" },
    createElement("h2", {}, "Means on shared parts"),
    renderTable(["Part", "Grader", "Mean", "Answers"], rows),
  );
}

function renderDisagreementCount({ disagreement_count: count, disagreements }) {
  const shown = count > disagreements.length ? ` The first ${disagreements.length} are below.` : "";
  return createElement(
    "p",
    { class: "card-note" },
    `Graders disagree on ${formatCount(count, "answer")}. Each waits until you choose.${shown}`,
  );
}

/** Return the initial view if the URL asks for this one, and remove that from the URL. */
export function takeSharingLink() {
  if (new URLSearchParams(location.search).get("view") !== sharingView.id) return null;
  history.replaceState(null, "", location.pathname + location.hash);
  return { id: sharingView.id };
}

/** The view for `startScreen`. */
export const sharingView = {
  id: "assistants",
  key: "t",
  getLabel: () => "Assistants",
  async load(_screen, notes = []) {
    sharing = await enqueueRequest(() => backend.sendGet("assistants"));
    importNotes = notes;
  },
  render(stage, screen) {
    async function submitAssignment(request) {
      await sendChange("assign", request);
      screen.runAction(() => {});
    }
    const panels = [
      sharing.progress.length > 0 && renderProgress(screen),
      sharing.means.length > 0 && renderMeans(),
      sharing.disagreement_count > 0 && renderDisagreementCount(sharing),
      sharing.disagreements.map((disagreement) => renderDisagreement(disagreement, screen)),
      renderAssignmentForm(screen.state.overview.parts, sharing.sections, submitAssignment),
    ];
    stage.replaceChildren(createElement("div", { id: "sharing" }, panels));
    // No choice has the focus, so that a repeated Enter cannot settle an unseen disagreement.
    const control = $(".disagreement") ?? $("#sharing .download") ?? $("#assistant-names");
    control.focus({ preventScroll: importNotes.length > 0 });
  },
};
