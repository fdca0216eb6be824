// The form of an HTML sheet: keeps drafts in the browser, and saves and loads the answer file.
const form = document.querySelector("form");
const { build: code, version, stem, name: printedName } = form.dataset;
const $ = (selector) => document.querySelector(selector);
const nameField = form.querySelector("[name=name]");
const parts = [...form.querySelectorAll(".part")];
const fields = [...form.querySelectorAll(".part [name], [data-cell]")];
const drafts = new Drafts(`${code} ${version}`);
// The student whose draft is shown. On a lettered sheet it is null until a name is entered.
let owner = nameField ? null : "";
let savedDraft = "{}";
// The names that `owner` was corrected from. A file may already have been saved under one of them.
let formerNames = [];

const actionBar = $("#save").parentElement;
actionBar.id = "bar";
actionBar.insertAdjacentHTML("afterbegin", '<button type="button" id="unanswered"></button>');
$("#save").insertAdjacentHTML("afterend", '<button type="button" id="finish">Finish</button>');
actionBar.insertAdjacentHTML(
  "beforeend",
  '<button type="button" id="name-missing" hidden>Give your name, so that your answers are kept</button>',
);
(nameField?.closest("p") ?? form).insertAdjacentHTML(
  nameField ? "afterend" : "afterbegin",
  `<p class="note" id="kept"></p>
   <p><button type="button" id="load">Load a saved file</button>
   <input type="file" id="file" accept=".json,application/json" aria-label="A saved file" hidden></p>`,
);
document.body.insertAdjacentHTML(
  "beforeend",
  '<dialog aria-labelledby="question"><p id="question" tabindex="-1" style="outline: none"></p><form method="dialog"></form></dialog>',
);

const getFieldKey = (field) => field.dataset.key || field.name || field.dataset.cell;
const isFilled = (field) => (isCheckable(field) ? field.checked : field.value.trim());
const collectDraft = () =>
  Object.fromEntries(fields.filter(isFilled).map((field) => [getFieldKey(field), field.value]));
const countAnswers = (answers) => Object.keys(answers).length;
const isSaved = () => JSON.stringify(collectDraft()) === savedDraft;
const hasUnnamedAnswers = () => owner === null && countAnswers(collectDraft()) > 0;
const showStatus = (text) => {
  $("#saved").textContent = text;
};
const getPartLabel = (part) => part.querySelector("[name]").name;
const getPartAnswer = (part) =>
  [tableText(part), readControls(part)].filter((text) => text.trim()).join("\n");
const findEmptyMenu = (part) => [...part.querySelectorAll("select")].find((menu) => !menu.value);
const getUnansweredParts = () =>
  parts.filter((part) => !getPartAnswer(part) || findEmptyMenu(part));

function fillFields(answers) {
  for (const field of fields) {
    const value = answers[getFieldKey(field)] ?? "";
    if (isCheckable(field)) field.checked = field.value === value;
    else if (field.value !== value) field.value = value;
    // A file from another sheet may name an option that this menu lacks.
    if (field.selectedIndex < 0) field.selectedIndex = 0;
    if (field.dataset.cell) widen(field);
  }
  showProgress();
}

function showProgress() {
  const unansweredCount = getUnansweredParts().length;
  Object.assign($("#unanswered"), {
    textContent: unansweredCount ? `${unansweredCount} unanswered` : "All answered",
    disabled: !unansweredCount,
  });
  $("#name-missing").hidden = !hasUnnamedAnswers();
  $("#kept").textContent = !drafts.works
    ? "This browser cannot keep your answers. Save them before you close the page, and load the file to go on."
    : nameField
      ? "This browser keeps your answers under your name, so open this same file and type your name again to go on."
      : "This browser keeps your answers, so you can close the page and open this same file later.";
}

function storeDraft() {
  drafts.works = drafts.write(owner, collectDraft());
  showProgress();
}

/** Show `question` in a dialog, and resolve to the reply's index. Escape chooses the last. */
function promptChoice(question, ...replies) {
  const dialog = $("dialog");
  $("#question").textContent = question;
  dialog.lastChild.replaceChildren(
    ...replies.map((textContent, value) =>
      Object.assign(document.createElement("button"), { textContent, value }),
    ),
  );
  dialog.returnValue = replies.length - 1;
  dialog.showModal();
  // With a button focused, a space or Enter that was meant for an answer would press it.
  $("#question").focus();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => resolve(Number(dialog.returnValue)), { once: true }),
  );
}

function setOwner(name, correctedNames) {
  owner = name;
  formerNames = [...new Set([...drafts.readFormerNames(name), ...correctedNames])];
  drafts.writeFormerNames(name, formerNames);
}

async function handleNameChange() {
  const [name, previousOwner] = [nameField.value.trim(), owner];
  nameField.value = name || (previousOwner ?? "");
  if (!name || (previousOwner && drafts.key(name) === drafts.key(previousOwner))) return;
  let pageAnswers = collectDraft();
  if (previousOwner && countAnswers(pageAnswers)) {
    const replyIndex = await promptChoice(
      `The answers on this page were typed as ${previousOwner}.`,
      "They are mine: I corrected my name",
      "I am another student",
      "Cancel",
    );
    if (replyIndex === 2) {
      nameField.value = previousOwner;
      return;
    }
    if (replyIndex === 1) [pageAnswers, savedDraft] = [{}, "{}"];
  }
  const storedAnswers = drafts.read(name);
  let answers = { ...storedAnswers, ...pageAnswers };
  if (Object.keys(storedAnswers).some((key) => answers[key] !== storedAnswers[key])) {
    const replyIndex = await promptChoice(
      `This browser already has answers for ${name}, and some differ from those on this page.`,
      "Use those on this page",
      "Use the earlier ones",
      "Cancel",
    );
    if (replyIndex === 2) {
      nameField.value = previousOwner ?? "";
      return;
    }
    if (replyIndex === 1) answers = { ...pageAnswers, ...storedAnswers };
  }
  const correctedNames =
    previousOwner && countAnswers(pageAnswers) ? [...formerNames, previousOwner] : [];
  if (correctedNames.length) drafts.writeFormerNames(previousOwner, []);
  setOwner(name, correctedNames);
  fillFields(answers);
  storeDraft();
  if (previousOwner === null || (countAnswers(pageAnswers) && drafts.works)) {
    drafts.write(previousOwner, null);
  }
  savedDraft = "{}";
  showStatus(countAnswers(storedAnswers) ? "Your earlier answers are back." : "");
}

function saveAnswerFile() {
  if (!form.reportValidity()) return false;
  const name = nameField?.value.trim() ?? "";
  const answers = Object.fromEntries(
    parts.map((part) => [getPartLabel(part), getPartAnswer(part)]),
  );
  const file = JSON.stringify(
    {
      code,
      version,
      name,
      former_names: formerNames.length ? formerNames : undefined,
      answers,
      fields: collectDraft(),
    },
    null,
    1,
  );
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([file], { type: "application/json" }));
  link.download = `${["answers", stem, ...((name || printedName || "").match(/[\p{L}\p{M}\p{N}]+/gu) ?? [])].join("-").slice(0, 70)}.json`;
  link.click();
  savedDraft = JSON.stringify(collectDraft());
  showStatus(`Saved as ${link.download}`);
  return true;
}

async function loadAnswerFile(file) {
  const saved = await file
    .text()
    .then(JSON.parse)
    .catch(() => null);
  if (!saved?.answers) {
    return showStatus("That is not a file of saved answers. Nothing was changed.");
  }
  const name = nameField ? String(saved.name ?? "").trim() : "";
  if (saved.version !== version || (nameField && !name)) {
    return showStatus("That file was saved from another sheet. Nothing was changed.");
  }
  const hasOtherCode = (saved.code ?? saved.build) !== code;
  if (
    hasOtherCode &&
    (await promptChoice(
      "That file was saved from another sheet, or from this one before it was changed. Its answers may not fit these questions.",
      "Load them, and I will check each",
      "Cancel",
    ))
  ) {
    return;
  }
  const answers = saved.fields ?? saved.answers;
  const wouldLoseAnswers = [
    drafts.works && owner !== null ? {} : collectDraft(),
    drafts.read(name),
  ].some((existingAnswers) =>
    Object.entries(existingAnswers).some(([key, text]) => answers[key] !== text),
  );
  if (
    wouldLoseAnswers &&
    (await promptChoice(
      "Some of your answers here are not in that file.",
      "Replace them with the file’s",
      "Keep them",
    )) === 1
  ) {
    return;
  }
  if (nameField) nameField.value = name;
  drafts.write(null, null);
  setOwner(name, Array.isArray(saved.former_names) ? saved.former_names.map(String) : []);
  fillFields(answers);
  storeDraft();
  savedDraft = hasOtherCode ? "{}" : JSON.stringify(collectDraft());
  showStatus(`Loaded ${file.name}`);
}

async function finishSheet() {
  if (owner === null) return requestName();
  if (!isSaved() && countAnswers(collectDraft())) {
    const unansweredCount = getUnansweredParts().length;
    const warning = unansweredCount
      ? `${unansweredCount} of the ${parts.length} parts ${unansweredCount > 1 ? "have" : "has"} no ${parts.some(findEmptyMenu) ? "complete " : ""}answer. `
      : "";
    if (
      (await promptChoice(
        `${warning}Your answers must be saved before you finish.`,
        "Save them",
        "Go back",
      )) === 1 ||
      !saveAnswerFile()
    ) {
      return;
    }
  }
  // The page cannot detect a cancelled or blocked download, so the student confirms it.
  const question =
    "Check that you have your saved file. Finishing clears your answers from this browser. On a shared computer, delete the file too once you have handed it in.";
  if (await promptChoice(question, "Clear my answers", "Go back")) return;
  drafts.write(owner, null);
  drafts.writeFormerNames(owner, []);
  clearForm();
  showStatus("Your answers are cleared from this browser.");
}

function clearForm() {
  if (nameField) [nameField.value, owner] = ["", null];
  savedDraft = "{}";
  fillFields({});
  showStatus("");
}

function requestName() {
  nameField.focus();
  nameField.reportValidity();
  showStatus("Give your name, so that your answers are kept.");
}

/** Show the stored draft, with anything that was typed while the page was still loading. */
function restoreDraft() {
  const typedAnswers = collectDraft();
  fillFields({ ...drafts.read(owner), ...typedAnswers });
  if (countAnswers(typedAnswers)) storeDraft();
  if (nameField?.value && document.activeElement !== nameField) handleNameChange();
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", ({ target }) => {
  if (target.type === "file") return;
  const isFull = target.maxLength > 0 && target.value.length >= target.maxLength;
  showStatus(
    isFull
      ? `This box is full: it takes ${target.maxLength} characters, and no more were entered.`
      : "",
  );
  if (target !== nameField) storeDraft();
});
nameField?.addEventListener("change", handleNameChange);
$("#save").addEventListener("click", saveAnswerFile);
$("#finish").addEventListener("click", finishSheet);
$("#name-missing").addEventListener("click", requestName);
$("#load").addEventListener("click", () => $("#file").click());
$("#file").addEventListener(
  "change",
  ({ target }) =>
    target.files[0] &&
    loadAnswerFile(target.files[0]).finally(() => {
      target.value = "";
    }),
);
$("#unanswered").addEventListener("click", () => {
  const next =
    getUnansweredParts().find((part) => part.getBoundingClientRect().top > innerHeight / 2) ??
    getUnansweredParts()[0];
  next.scrollIntoView({ block: "center" });
  (findEmptyMenu(next) ?? next.querySelector("input, textarea")).focus({ preventScroll: true });
});
// Synchronize with the same sheet in another tab.
addEventListener("storage", ({ key, newValue }) => {
  if (owner === null || key !== drafts.key(owner)) return;
  showStatus("");
  if (newValue) fillFields(drafts.read(owner));
  else clearForm();
});
addEventListener(
  "beforeunload",
  (event) => (hasUnnamedAnswers() || (!drafts.works && !isSaved())) && event.preventDefault(),
);
// Back and Forward would show the page as the last student left it.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted || !drafts.works) return;
  clearForm();
  restoreDraft();
});
restoreDraft();
