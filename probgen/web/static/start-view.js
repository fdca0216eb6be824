// The start screen: lists the exams in the served directory, and creates new ones.

import { formatQuestionHash, formatRouteHash, getJson, postJson, uploadFile } from "./api.js";
import { uploadBanks } from "./bank/bank-problem.js";
import { $, createElement, recoverFocus, renderCardGroups } from "./dom.js";
import { renderDropZone } from "./drop-zone.js";
import { state, updateState } from "./state.js";

/** Fetch the lists of exams and of problem files, and render them. */
export async function reloadExams() {
  const [exams, questions] = await Promise.all([getJson("exams"), getJson("questions")]);
  updateState({ exams, questions });
}

function openExam(file) {
  location.hash = formatRouteHash({ file });
}

function openBankExam(file) {
  state.arrival = { exam: file, isBank: true };
  openExam(file);
}

/** Open a dropped exam file, or start an exam from a dropped question bank. */
export function importDroppedFiles(files) {
  const [{ file }] = files;
  if (files.length === 1 && /\.toml$/i.test(file.name)) {
    runFileOperation(() => uploadFile(file), openExam);
    return;
  }
  runFileOperation(async () => {
    const [name, ...otherNames] = await uploadBanks(files);
    if (otherNames.length) throw new Error("Drop one bank here. Add others once its exam is open.");
    return postJson("exams", { do: "start-bank", name });
  }, openBankExam);
}

const getRowId = (file) => `row-${encodeURIComponent(file)}`;
const focusExamRow = (file) => recoverFocus(getRowId(file));

let isBusy = false;

/** Run `request` unless another is running, reload the exams, and call `onSuccess(result)`. */
async function runFileOperation(request, onSuccess = () => {}) {
  if (isBusy) return;
  isBusy = true;
  try {
    updateState({ errorMessage: "" });
    const result = await request();
    Object.assign(state, { renameDraft: null, removedExam: null });
    state.jobs.clear();
    await reloadExams();
    onSuccess(result);
  } catch (error) {
    updateState({ errorMessage: error.message });
  }
  isBusy = false;
}

const sendExamAction = (action, name, onSuccess, title = "") =>
  runFileOperation(() => postJson("exams", { do: action, name, title }), onSuccess);

function renderRenameForm(exam) {
  function onsubmit(event) {
    event.preventDefault();
    sendExamAction("rename", exam.file, focusExamRow, state.renameDraft.title);
  }
  return createElement(
    "form",
    { class: "row", onsubmit },
    createElement("input", {
      id: "new-title",
      type: "text",
      "aria-label": "New title",
      required: true,
      value: state.renameDraft.title,
      oninput: ({ target }) => {
        state.renameDraft.title = target.value;
      },
    }),
    createElement("button", {}, "Rename"),
    createElement(
      "button",
      {
        type: "button",
        "data-next-focus": getRowId(exam.file),
        onclick: () => updateState({ renameDraft: null }),
      },
      "Cancel",
    ),
  );
}

function renderExamRow(exam) {
  const { title, course, problems, changed } = exam;
  const sizeText =
    problems === null ? "cannot be read" : `${problems} ${problems === 1 ? "problem" : "problems"}`;
  const renderButton = (label, onclick) =>
    createElement("button", { "aria-label": `${label} ${title}`, onclick }, label);
  function startRename(file) {
    updateState({ renameDraft: { file, title } });
    $("#new-title").select();
  }
  function offerRestore(directory) {
    updateState({ removedExam: { directory, title } });
    recoverFocus("restore");
  }
  return createElement(
    "li",
    { id: getRowId(exam.file) },
    state.renameDraft?.file === exam.file
      ? renderRenameForm(exam)
      : [
          createElement(
            "a",
            { href: formatRouteHash(exam) },
            createElement("strong", {}, title),
            createElement(
              "span",
              { class: "hint" },
              [
                course,
                sizeText,
                new Date(changed * 1000).toLocaleDateString([], { dateStyle: "medium" }),
                exam.file,
              ]
                .filter(Boolean)
                .join(" · "),
            ),
          ),
          renderButton("Copy", () => sendExamAction("copy", exam.file, startRename)),
          renderButton("Rename", () => startRename(exam.file)),
          renderButton("Remove", () => sendExamAction("remove", exam.file, offerRestore)),
        ],
  );
}

/** Return the start screen. */
export function renderStartView() {
  const { exams, removedExam, catalogue } = state;
  const renderCard = ({ value, label, note }) =>
    createElement(
      "button",
      {
        class: "card",
        "data-next-focus": "where",
        onclick: () => sendExamAction("start", value, openExam),
      },
      createElement("strong", {}, label),
      createElement("span", { class: "hint" }, note),
    );
  return createElement(
    "div",
    { class: "column" },
    createElement(
      "div",
      { role: "status" },
      removedExam &&
        createElement(
          "p",
          { class: "notice" },
          `“${removedExam.title}” went to the folder removed/${removedExam.directory}, with its sheets and marks. `,
          createElement(
            "button",
            {
              id: "restore",
              onclick: () => sendExamAction("restore", removedExam.directory, focusExamRow),
            },
            "Put it back",
          ),
        ),
    ),
    exams.length > 0 &&
      createElement(
        "section",
        { id: "existing-exams" },
        createElement("h2", {}, "Your exams"),
        createElement("ul", { id: "exams" }, exams.map(renderExamRow)),
      ),
    createElement(
      "section",
      { id: "own" },
      createElement("h2", {}, "Bring your own questions"),
      renderDropZone(
        "bank-file",
        "Drop a question bank: a list in Word or text, a spreadsheet, flashcards, or an export from Moodle or Canvas",
        importDroppedFiles,
      ),
      createElement(
        "button",
        {
          "data-next-focus": "where",
          onclick: () =>
            sendExamAction("start-question", "", (file) => {
              location.hash = formatQuestionHash(file);
            }),
        },
        "Write a randomized question",
      ),
      state.questions.length > 0 &&
        createElement(
          "ul",
          { id: "questions", "aria-label": "Your randomized questions" },
          state.questions.map(({ value, label }) =>
            createElement("li", {}, createElement("a", { href: formatQuestionHash(value) }, label)),
          ),
        ),
    ),
    createElement(
      "section",
      { id: "new" },
      createElement("h2", {}, "Start a new one"),
      createElement(
        "p",
        { class: "hint" },
        "Each of these is ready to print. Change as much or as little as you like.",
      ),
      renderCardGroups(
        [
          ...catalogue.starters,
          {
            value: "",
            label: "Empty quiz",
            note: "Choose every problem yourself.",
            group: "From nothing",
          },
        ],
        renderCard,
      ),
      renderDropZone("exam-file", "Drop an exam file from elsewhere", importDroppedFiles),
    ),
  );
}
