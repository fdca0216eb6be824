// Inserts a placeholder, a formula function or a picture at the caret of a text field.

import { buildUrl, postFile } from "../api.js";
import { createElement, renderDialog } from "../dom.js";
import { state, updateState } from "../state.js";

const SECTION_TITLES = { givens: "Values", words: "Words", formulas: "Formulas" };
const PICTURE_TYPES = ".png,.jpg,.jpeg,.gif,.bmp,.tif,.tiff,.webp";

/** By field, the input that had the focus last, with its text and selection at that time. */
const lastInputs = new WeakMap();

function rememberInput(input) {
  const { value, selectionStart, selectionEnd } = input;
  lastInputs.set(input.closest(".field"), { input, value, selectionStart, selectionEnd });
}

// A modal dialog clears the selection before the input loses the focus.
addEventListener("focusout", ({ target }) => {
  if (!state.insertion && target.matches?.("[data-syntax]")) rememberInput(target);
});

/** Focus `input`, and restore the outer spaces and the selection that saving its text removed. */
function restoreInput(input) {
  const last = lastInputs.get(input.closest(".field"));
  input.focus();
  if (last?.input !== input || last.value.trim() !== input.value.trim()) return;
  input.value = last.value;
  input.setSelectionRange(last.selectionStart, last.selectionEnd);
}

/** Return the input of field `id` that had the focus last, or else its first one. */
function findInput(id) {
  const field = document.getElementById(`${id}-field`);
  const input = lastInputs.get(field)?.input;
  if (input?.isConnected) return input;
  const firstInput = field.querySelector("textarea, [type=text]");
  firstInput.setSelectionRange(firstInput.value.length, firstInput.value.length);
  return firstInput;
}

const listNames = () => state.outline.question?.names ?? state.outline.form?.quantities ?? [];

/** Close the dialog, and return its input, focused. */
function returnToInput() {
  const { input } = state.insertion;
  document.getElementById("insertion").close();
  restoreInput(input);
  return input;
}

/** Put `text` at the caret of `input`. Select `text.slice(...selection)`, if given. */
function insertText(input, text, selection = [text.length, text.length]) {
  const start = input.selectionStart;
  // The events make the insertion one step of the field's undo history, and save it.
  const eventInit = { bubbles: true, inputType: "insertFromPaste" };
  input.dispatchEvent(new InputEvent("beforeinput", eventInit));
  input.setRangeText(text);
  input.setSelectionRange(start + selection[0], start + selection[1]);
  input.dispatchEvent(new InputEvent("input", eventInit));
}

const readDataUrl = (file) =>
  new Promise((resolve) => {
    const reader = new FileReader();
    reader.onloadend = () => resolve(reader.result);
    reader.readAsDataURL(file);
  });

async function startPictureInsertion(input, files) {
  if (files.length > 1) return updateState({ errorMessage: "Add one picture at a time." });
  const [file] = files;
  if (input === document.activeElement) rememberInput(input);
  const insertion = { input, file, alt: "", error: "", imageUrl: await readDataUrl(file) };
  updateState({ insertion, errorMessage: "" });
}

/** Return the event handlers by which a text area takes a dropped or pasted picture. */
export function createPictureHandlers() {
  return {
    ondrop(event) {
      const { files } = event.dataTransfer;
      if (![...files].some(({ type }) => type.startsWith("image/"))) return;
      event.preventDefault();
      event.stopPropagation();
      startPictureInsertion(event.currentTarget, files);
    },
    onpaste(event) {
      const { files } = event.clipboardData;
      // Word and Excel put a picture of the copied text on the clipboard too.
      const text = event.clipboardData.getData("text/plain").trim();
      if (!files.length || (text && text !== files[0].name)) return;
      event.preventDefault();
      startPictureInsertion(event.currentTarget, files);
    },
  };
}

/** Return the buttons that insert into `field`, whose element id is `id`, or null. */
export function renderInsertButtons(field, id) {
  const canInsert = field.syntax === "formula" || (field.syntax && listNames().length > 0);
  if (!canInsert && !field.takes_pictures) return null;
  function choosePicture() {
    const input = findInput(id);
    const onchange = ({ target }) =>
      target.files.length && startPictureInsertion(input, target.files);
    createElement("input", { type: "file", accept: PICTURE_TYPES, onchange }).click();
  }
  const renderButton = (text, onclick) =>
    createElement(
      "button",
      { "aria-description": field.label, "aria-haspopup": "dialog", onclick },
      text,
    );
  return createElement(
    "div",
    { class: "insert" },
    canInsert &&
      renderButton("Insert…", () => updateState({ insertion: { input: findInput(id) } })),
    field.takes_pictures && renderButton("Picture…", choosePicture),
  );
}

function renderChoiceGroup(title, choices) {
  const renderChoice = ({ text, description, selection }) =>
    createElement(
      "button",
      { onclick: () => insertText(returnToInput(), text, selection) },
      createElement("code", {}, text),
      description && createElement("span", { class: "hint" }, description),
    );
  return (
    choices.length > 0 && [
      createElement("h3", {}, title),
      createElement("div", { class: "insert-choices" }, choices.map(renderChoice)),
    ]
  );
}

function renderNameChoices(isFormula) {
  const names = listNames().filter(({ group }) => !isFormula || group !== "words");
  const nameGroups = [...new Set(names.map(({ group }) => group))].map((section) =>
    renderChoiceGroup(
      SECTION_TITLES[section] ?? "Numbers",
      names
        .filter(({ group }) => group === section)
        .map(({ value, label }) => ({
          text: isFormula ? value : `{{${value}}}`,
          description: label,
        })),
    ),
  );
  if (!isFormula) {
    const example = names.find(({ group }) => group !== "words")?.value ?? "p";
    const hint = `{{${example}|percent}} prints a proportion as a percentage, and {{sym.${example}}} prints its symbol.`;
    return [nameGroups, createElement("p", { class: "hint" }, hint)];
  }
  const functions = state.catalogue.functions.map(({ value, label }) => ({
    text: value,
    description: label,
    selection: [value.indexOf("(") + 1, value.search(/[,)]/)],
  }));
  const hint =
    "Use + - * / and ^, with * for every product. A condition compares with < <= > >= == !=, joined by and, or and not.";
  return [
    createElement("p", { class: "hint" }, hint),
    nameGroups,
    renderChoiceGroup("Functions", functions),
  ];
}

function renderPictureForm(insertion) {
  async function onsubmit(event) {
    event.preventDefault();
    if (insertion.isUploading) return;
    insertion.isUploading = true;
    try {
      const { file } = insertion;
      const path = await postFile(buildUrl("picture", state.route, { name: file.name }), file);
      if (state.insertion !== insertion) return;
      const input = returnToInput();
      // Brackets would end the description, and the others would start markup in it.
      const alt = insertion.alt
        .trim()
        .replaceAll("[", "(")
        .replaceAll("]", ")")
        .replace(/[\\`]/g, "");
      const [before, after] = [
        input.value.slice(0, input.selectionStart),
        input.value.slice(input.selectionEnd),
      ];
      const gap = (text) => (text.trim() ? "\n\n" : "");
      insertText(input, `${gap(before)}![${alt}](${path})${gap(after)}`);
    } catch (error) {
      Object.assign(insertion, { error: error.message, isUploading: false });
      updateState();
    }
  }
  return createElement(
    "form",
    { class: "picture-form", onsubmit },
    createElement("img", { src: insertion.imageUrl, alt: "" }),
    createElement("label", { for: "alt-text" }, "What does it show?"),
    createElement("input", {
      id: "alt-text",
      type: "text",
      autofocus: true,
      required: true,
      pattern: ".*\\S.*",
      autocomplete: "off",
      "aria-describedby": "alt-text-hint",
      value: insertion.alt,
      oninput: ({ target }) => {
        insertion.alt = target.value;
      },
    }),
    createElement(
      "p",
      { id: "alt-text-hint", class: "hint" },
      "A screen reader speaks these words. They should not give away the answer.",
    ),
    createElement("p", { class: "error", role: "alert" }, insertion.error),
    createElement("button", { class: "primary" }, "Add the picture"),
  );
}

/** Return the dialog of `state.insertion`, or null. */
export function renderInsertionDialog() {
  const { insertion } = state;
  if (!insertion) return null;
  const onclose = () => state.insertion === insertion && updateState({ insertion: null });
  const isFormula = insertion.input.dataset.syntax === "formula";
  return insertion.file
    ? renderDialog(
        { id: "insertion", title: "Add a picture", closeLabel: "Cancel", onclose },
        renderPictureForm(insertion),
      )
    : renderDialog(
        {
          id: "insertion",
          title: isFormula ? "Insert into the formula" : "Insert a value",
          onclose,
        },
        renderNameChoices(isFormula),
      );
}
