// The entry point of an assistant's file: the grading screen, with controls to save and load.
import { $, createElement, formatCount } from "../../dom.js";
import { waitForRequests } from "../backend.js";
import { saveCard } from "../card-actions.js";
import { renderStatus } from "../frame.js";
import { groupView } from "../groups/group-view.js";
import { startScreen } from "../screen.js";
import { createGradeStore } from "./grade-store.js";
import { decodeSavedFile, encodeSavedFile } from "./saved-file.js";
import { createShareBackend } from "./share-backend.js";

const MAX_FILE_BYTES = 20_000_000;

const share = JSON.parse($("#share").textContent);
const store = createGradeStore(share);
const storageWarning = createElement(
  "p",
  { id: "storage-warning", role: "alert" },
  "This browser does not keep your work: it is lost if you reload or close this tab. " +
    "Press “Save my marks” often, and “Load saved marks” to go on later.",
);
const fileMessage = createElement("p", { id: "file-message", role: "status" });

function updateStorageWarning() {
  storageWarning.hidden = store.isPersistent();
}

function showFileMessage(text, isError = false) {
  Object.assign(fileMessage, { textContent: text, className: isError ? "error" : "" });
}

function describeSaveState() {
  const count = store.countUnsavedGrades();
  if (count === 0)
    return store.listGrades().length > 0 ? "all saved to a file" : "nothing marked yet";
  const unsaved = `${formatCount(count, "mark")} not yet saved to a file`;
  return store.isPersistent() ? `kept in this browser, ${unsaved}` : unsaved;
}

async function saveFile() {
  if (!saveCard()) return;
  await waitForRequests();
  const grades = store.listGrades();
  const { name, text } = encodeSavedFile(share, grades);
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  createElement("a", { href, download: name }).click();
  store.mergeGrades(grades);
  showFileMessage(`Send ${name}, from your downloads, to the teacher.`);
  renderStatus();
}

async function loadFile({ target }) {
  const [file] = target.files;
  if (!file || !saveCard()) return;
  try {
    const text = await file.slice(0, MAX_FILE_BYTES).text();
    const count = store.mergeGrades(decodeSavedFile(share, text));
    showFileMessage(`${file.name}: ${count ? formatCount(count, "newer mark") : "nothing new"}.`);
  } catch (error) {
    showFileMessage(`${file.name} was not loaded: ${error.message}.`, true);
  }
  target.value = "";
  updateStorageWarning();
  const { row, student } = screen.state;
  const [card] = backend.fetchCards(row).filter((other) => other.student === student);
  screen.openAnswer(row, card?.points === null ? student : null);
}

const renderSaveButton = (attributes) =>
  createElement("button", { class: "primary", onclick: saveFile, ...attributes }, "Save my marks");

const backend = {
  ...createShareBackend(share, store, () => {
    updateStorageWarning();
    showFileMessage("");
  }),
  describeSaveState,
  renderFinishedNote: () => [
    createElement("p", {}, "Save your marks (Ctrl+S), and send that file to the teacher."),
    createElement("p", {}, renderSaveButton()),
  ],
};

$("#startup-note").remove();
const screen = startScreen({
  backend,
  views: [groupView],
  headerControls: [
    createElement(
      "label",
      { class: "button" },
      "Load saved marks",
      createElement("input", {
        id: "load-marks",
        type: "file",
        class: "visually-hidden",
        onchange: loadFile,
      }),
    ),
    renderSaveButton({ id: "save-marks", "aria-keyshortcuts": "Control+S" }),
  ],
});
$("main").prepend(storageWarning, fileMessage);
updateStorageWarning();

addEventListener(
  "keydown",
  (event) => {
    if (!(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "s") return;
    event.preventDefault();
    event.stopImmediatePropagation();
    saveFile();
  },
  true,
);
addEventListener(
  "beforeunload",
  (event) => !store.isPersistent() && store.countUnsavedGrades() > 0 && event.preventDefault(),
);
