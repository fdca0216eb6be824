// The Mark view: a drop zone for responses, the class-wide review items, and the table of grades.

import { buildUrl, formatRouteHash, postJson, uploadFile } from "./api.js";
import { createElement } from "./dom.js";
import { renderDropZone } from "./drop-zone.js";
import { enqueueJob, renderDownloads, renderJobStatus, renderMakeUpTabs } from "./jobs.js";
import { state } from "./state.js";

const BY_CODE = "by-code";
const MAX_LISTED_NAMES = 12;

const isHidden = (path) => /(^|\/)(\.|~\$|__MACOSX\/|Thumbs\.db$|desktop\.ini$)/.test(path);
const formatCount = (count, singular, plural) => `${count} ${count === 1 ? singular : plural}`;

/** Upload and grade `files`. Each drop has its own directory, so that no file is overwritten. */
function uploadResponses(files) {
  enqueueJob("grade", async (route) => {
    const directory = `answers/${new Date().toISOString().replaceAll(":", "-").slice(0, -1)}`;
    const outputDirectories = files
      .filter(({ path }) => path.includes("/.probgen/"))
      .map(({ path }) => path.split(".probgen/")[0]);
    const [responses, notes, fileTimes] = [new Set(), [], {}];
    for (const { file, path } of files) {
      if (isHidden(path) || outputDirectories.some((prefix) => path.startsWith(prefix))) continue;
      try {
        const storedPath = await uploadFile(file, path, directory);
        responses.add(storedPath.split("/").slice(0, 3).join("/"));
        fileTimes[storedPath] = file.lastModified / 1000;
      } catch (error) {
        // Continue with the other files. If the server has stopped, the grade request fails too.
        notes.push(
          `Set aside: ${error.message.includes(file.name) ? "" : `${file.name}: `}${error.message}`,
        );
      }
    }
    if (!responses.size) throw new Error(notes.join("\n") || "There are no answers in that.");
    return [
      ...(await postJson(buildUrl("grade", route), {
        responses: [...responses],
        file_times: fileTimes,
      })),
      ...notes,
    ];
  });
}

const enqueueGrading = (options) =>
  enqueueJob("grade", (route) => postJson(buildUrl("grade", route), options));

function formatPaper({ title, date, build_time: buildTime }) {
  const built = new Date(buildTime * 1000).toLocaleString([], {
    dateStyle: "medium",
    timeStyle: "short",
  });
  return [title, date, `built ${built}`].filter(Boolean).join(", ");
}

function renderPaperButtons({ options, reply }) {
  const renderButton = (code, isSelected, title, details) =>
    createElement(
      "button",
      {
        class: "card",
        "data-key": code,
        "aria-pressed": String(isSelected),
        "data-next-focus": "paper-choice",
        onclick: () => enqueueGrading({ build: code }),
      },
      createElement("strong", {}, title),
      details.filter(Boolean).map((text) => createElement("span", {}, text)),
    );
  return createElement(
    "div",
    { class: "cards" },
    options.map((paper, index) =>
      renderButton(paper.code, paper.is_selected, formatPaper(paper), [
        `${index ? "An earlier" : "The latest"} paper, out of ${paper.points}.`,
        paper.changes,
        paper.example,
      ]),
    ),
    renderButton(BY_CODE, reply === BY_CODE, "Several of them", [
      "Each row is marked by its code. Make sure that it is the code printed on that student’s sheet.",
    ]),
  );
}

/** Ask which build was handed out. The choice is collapsed once answered, or if not needed. */
function renderPaperChoice({ paper_choice: choice, class_queries: reviewItems, table }) {
  if (!choice?.options.length) return null;
  const selected = choice.options.find((paper) => paper.is_selected);
  const isWaiting = reviewItems.some((reviewItem) => reviewItem.kind === "paper");
  if (isWaiting || !(choice.reply || table?.rows.length)) {
    return createElement(
      "section",
      { id: "paper-choice", "aria-labelledby": "paper-question" },
      createElement("h2", { id: "paper-question" }, "Which paper was handed out?"),
      createElement(
        "p",
        {},
        isWaiting
          ? "This exam was changed after it was first built. The answers are kept, and are marked as soon as you choose."
          : "This exam was changed after it was first built. Choose, to get that paper’s grid for typing answers. Scans and saved files carry their own codes.",
      ),
      renderPaperButtons(choice),
    );
  }
  let summary = "To type in answers, say which paper was handed out.";
  if (choice.reply) {
    summary = `Handed out: ${selected ? formatPaper(selected) : "several papers"}. Change…`;
  }
  return createElement(
    "details",
    { id: "paper-choice" },
    createElement("summary", {}, summary),
    renderPaperButtons(choice),
  );
}

function renderMismatchNotice({ ref, text }) {
  const confirmResponses = () =>
    enqueueJob("grade", async (route) => {
      await postJson(buildUrl("reply", route), { replies: [[ref, "yes"]] });
      return postJson(buildUrl("grade", route), {});
    });
  return createElement(
    "p",
    { class: "notice", id: "class-fit" },
    text.split(' Type "yes"')[0],
    " ",
    createElement(
      "button",
      { "data-next-focus": "book", onclick: confirmResponses },
      "Mark them as they are",
    ),
  );
}

function renderEmptyProblemNotice({ number, name, student_ids: ids, student_names: names }) {
  const createBlankHandler = (students) => () =>
    enqueueGrading({ blank: students.map((id) => `${id}:${number}`) });
  const namesText =
    names.slice(0, MAX_LISTED_NAMES).join(", ") +
    (names.length > MAX_LISTED_NAMES ? ` and ${names.length - MAX_LISTED_NAMES} more` : "");
  return createElement(
    "p",
    { class: "notice", "data-key": `empty ${number}` },
    `${name} is empty in your table for ${namesText}. It waits until you add those answers. `,
    createElement(
      "button",
      { "data-once": true, "data-next-focus": "book", onclick: createBlankHandler(ids) },
      `${name} was left blank: give 0`,
    ),
  );
}

function renderClassReviewItems({ class_queries: reviewItems, empty_problems: emptyProblems }) {
  return [
    reviewItems.filter((reviewItem) => reviewItem.kind === "fit").map(renderMismatchNotice),
    emptyProblems.map(renderEmptyProblemNotice),
  ];
}

const formatScriptUrl = (student) =>
  `marking?${new URLSearchParams({ student })}${formatRouteHash({ ...state.route, view: "mark" })}`;

/** Follow the link of the clicked row, unless the click was on that link or selected text. */
function openScript({ target, currentTarget }) {
  if (!target.closest("a") && getSelection().isCollapsed) currentTarget.querySelector("a").click();
}

function renderGradeTable({ labels, rows }) {
  function renderCell(points, note) {
    const isPending = points === null;
    return createElement(
      "td",
      { class: isPending && "pending", title: isPending ? "Waiting for you" : note },
      isPending ? "?" : String(points ?? ""),
      note && createElement("span", { role: "img", "aria-label": note }, "*"),
    );
  }
  const renderRow = ({ id, name, points, notes, total, possible, is_complete: isComplete }) =>
    createElement(
      "tr",
      { "data-key": id, onclick: openScript },
      createElement(
        "th",
        { scope: "row" },
        createElement("a", { href: formatScriptUrl(id) }, name || id),
        name && name !== id && createElement("span", { class: "hint" }, ` ${id}`),
      ),
      Object.values(points).every((value) => value === null)
        ? createElement("td", { class: "hint" }, "Not marked yet")
        : createElement(
            "td",
            { class: "total" },
            `${total} of ${possible}`,
            !isComplete && createElement("span", { class: "hint" }, " so far"),
          ),
      labels.map((label) => renderCell(points[label], notes[label])),
    );
  return createElement(
    "div",
    { id: "book", role: "group", "aria-label": "The mark book", tabindex: 0 },
    createElement(
      "table",
      {},
      createElement(
        "thead",
        {},
        createElement(
          "tr",
          {},
          ["Student", "Total", ...labels].map((name) =>
            createElement("th", { scope: "col" }, name),
          ),
        ),
      ),
      createElement("tbody", {}, rows.map(renderRow)),
    ),
  );
}

/** Return the legend of the cells that a class-wide action has changed. */
function renderClassChanges({ class_changes: changes }) {
  return (
    changes.length > 0 &&
    createElement(
      "div",
      { id: "class-changes", class: "notice" },
      "* Changed for the whole class. To undo a change, open its part in Mark on screen.",
      createElement(
        "ul",
        {},
        changes.map(({ label, description }) =>
          createElement("li", {}, `${label}: ${description}`),
        ),
      ),
    )
  );
}

function renderGradebook({ table, downloads: labels, class_queries: classReviewItems }) {
  const pendingCount = table.rows
    .flatMap((row) => Object.values(row.points))
    .filter((points) => points === null).length;
  const reviewItemCount = table.questions - classReviewItems.length;
  const exportGrades = () => enqueueGrading({});
  return [
    createElement("h2", {}, `Marks for ${table.title}`),
    createElement(
      "p",
      {},
      `${formatCount(table.rows.length, "student", "students")}. `,
      classReviewItems.length > 0 && "Some marks are held until you reply above. ",
      pendingCount > 0 &&
        !classReviewItems.length &&
        `${formatCount(pendingCount, "answer waits", "answers wait")} for you. `,
      reviewItemCount > 0 &&
        `${formatCount(reviewItemCount, "question about a script needs", "questions about scripts need")} your reply. `,
      createElement(
        "a",
        {
          class: `download ${(pendingCount && !classReviewItems.length) || reviewItemCount ? "primary" : ""}`,
          href: `marking${formatRouteHash({ ...state.route, view: "mark" })}`,
        },
        "Mark on screen",
      ),
      " ",
      createElement(
        "a",
        {
          class: "download",
          href: `marking?view=assistants${formatRouteHash({ ...state.route, view: "mark" })}`,
        },
        "Assistants",
        table.disagreement_count > 0 &&
          `: ${formatCount(table.disagreement_count, "disagreement", "disagreements")}`,
      ),
    ),
    !table.is_written &&
      createElement(
        "p",
        { class: "warning" },
        "The files below lack your latest marks. ",
        createElement(
          "button",
          { "data-next-focus": "book", onclick: exportGrades },
          "Bring them up to date",
        ),
      ),
    renderDownloads("marks", labels, !table.is_written),
    renderClassChanges(table),
    renderGradeTable(table),
    table.absent.length > 0 &&
      createElement("p", { class: "hint" }, `Nothing yet from: ${table.absent.join(", ")}.`),
  ];
}

function renderGradebookTabs() {
  const renderLink = (label, inMoodle) =>
    createElement(
      "a",
      {
        href: formatRouteHash({ ...state.route, inMoodle }),
        "aria-current": inMoodle === state.route.inMoodle && "true",
      },
      label,
    );
  return createElement(
    "nav",
    { class: "tabs", "aria-label": "Which marks" },
    renderLink("On sheets", false),
    renderLink("In Moodle", true),
  );
}

/** Return the Mark view. */
export function renderGradingView() {
  const { marks: grades } = state.outputs;
  const acceptedFiles = state.route.inMoodle
    ? "Moodle’s Responses report"
    : "scans, tables of answers, students’ saved files, a Moodle report, or a folder or zip of them";
  return createElement(
    "div",
    { class: "column wide" },
    renderMakeUpTabs(false),
    grades?.notices.map((notice) => createElement("p", { class: "notice", role: "alert" }, notice)),
    grades && !grades.table && renderDownloads("marks", grades.downloads),
    grades &&
      (grades.is_built
        ? [
            grades.has_two_books && renderGradebookTabs(),
            renderPaperChoice(grades),
            createElement("h2", {}, "Add answers"),
            renderDropZone("responses", `Drop ${acceptedFiles}`, uploadResponses, {
              allowsMultiple: true,
            }),
            renderJobStatus("grade"),
            renderDownloads("build", grades.grid),
            renderClassReviewItems(grades),
            grades.table && renderGradebook(grades),
          ]
        : createElement(
            "p",
            {},
            "There is nothing to mark until the sheets are ",
            createElement(
              "a",
              { href: formatRouteHash({ ...state.route, view: "build" }) },
              "built",
            ),
            ".",
          )),
  );
}
