// The gallery, which adds a problem to the exam: a built-in type, or one of the teacher's own.

import { formatQuestionHash, getJson, postJson } from "./api.js";
import { applyEdit, reloadOutline } from "./autosave.js";
import { openBankBrowser } from "./bank/bank-browser.js";
import { renderBankDropZone } from "./bank/bank-problem.js";
import { $, createElement, renderCardGroups } from "./dom.js";
import { getProblemHandle, state, updateState } from "./state.js";

async function searchGallery(query) {
  updateState({ search: { ...state.search, query } });
  const matches = await getJson(`types?${new URLSearchParams({ search: query })}`).catch(
    () => null,
  );
  if (state.search.query === query) updateState({ search: { query, matches } });
}

/** Open the gallery, with an empty search. */
export function openGallery() {
  state.search.matches = null;
  searchGallery("");
  $("#gallery").showModal();
  $("#gallery").scrollTop = 0;
}

/** Once the exam of `state.arrival` has loaded, expand its problem, or browse its bank. */
export async function handleArrival() {
  const { arrival, outline, route } = state;
  if (!arrival || !outline || arrival.exam !== route.file) return;
  state.arrival = null;
  const [name] =
    (arrival.isBank
      ? outline.problems[0]
      : outline.problems.find(([name]) => outline.problem_files[name] === arrival.problemFile)) ??
    [];
  if (!name) return;
  const handle = getProblemHandle(name);
  updateState({ openHandle: handle, scrollTarget: { handle, isForced: true } });
  await reloadOutline().catch(() => {});
  $("#problems [aria-expanded=true]")?.focus();
  if (arrival.isBank) openBankBrowser(handle);
}

async function addProblem(type) {
  if (!$("#gallery").open) return;
  $("#gallery").close();
  await applyEdit({ do: "add", value: type });
  $("#problems [aria-expanded=true]")?.focus();
}

async function addBank(value) {
  if (!$("#gallery").open) return;
  $("#gallery").close();
  if (!(await applyEdit({ do: "add-bank", keys: ["again"], value }))) return;
  $("#problems [aria-expanded=true]")?.focus();
  openBankBrowser(state.openHandle);
}

async function writeQuestion() {
  if (!$("#gallery").open) return;
  $("#gallery").close();
  const exam = state.route.file;
  try {
    const file = await postJson("exams", { do: "start-question" });
    if (await applyEdit({ do: "add", value: file })) location.hash = formatQuestionHash(file, exam);
  } catch (error) {
    updateState({ errorMessage: error.message });
  }
}

/** On Enter, add the only problem that matches the search. */
async function addOnlyMatch({ key, isComposing, target }) {
  const query = target.value;
  if (key !== "Enter" || isComposing || !query.trim()) return;
  await searchGallery(query);
  const { matches } = state.search;
  if (!matches || state.search.query !== query) return;
  const types = [...matches.types, ...matches.files.map(({ value }) => value)];
  if (types.length + matches.banks.length !== 1) return;
  await (types.length ? addProblem(types[0]) : addBank(matches.banks[0]));
}

const renderTextCard = (key, label, note, onclick) =>
  createElement(
    "button",
    { class: "card", "data-key": key, onclick },
    createElement("strong", {}, label),
    createElement("span", { class: "hint" }, note),
  );

function renderOwnCards({ files, banks }) {
  return createElement(
    "div",
    { "data-key": "own" },
    createElement("h3", {}, "Your own"),
    createElement(
      "div",
      { class: "cards" },
      files.map(({ value, label, note }) =>
        renderTextCard(value, label, note, () => addProblem(value)),
      ),
      banks.map((name) =>
        renderTextCard(name, `Questions from ${name}`, "A question bank", () => addBank(name)),
      ),
      renderTextCard(
        "new",
        "Write a randomized question",
        "Each student gets other numbers, and the key is worked out for each.",
        writeQuestion,
      ),
      renderTextCard(
        "fixed",
        "Write a fixed question",
        "A fixed question of your own, which is the same for every student.",
        () => addProblem("question"),
      ),
    ),
    renderBankDropZone("gallery-bank"),
  );
}

const renderTypeCard = ({ value, label, note }) =>
  createElement(
    "button",
    { class: "card", "data-key": value, onclick: () => addProblem(value) },
    createElement("img", { loading: "lazy", src: `pictures/${value}.svg`, alt: "" }),
    createElement("strong", {}, label),
    createElement("span", { class: "hint" }, note),
  );

/** Return the dialog for searching problem types and adding a problem. */
export function renderGallery() {
  const { query, matches } = state.search;
  const isSearching = Boolean(query.trim() && matches);
  const types = state.catalogue.types.filter(
    ({ value }) => !isSearching || matches.types.includes(value),
  );
  const groups = [
    renderOwnCards(matches ?? { files: [], banks: [] }),
    renderCardGroups(types, renderTypeCard),
  ];
  return createElement(
    "dialog",
    { id: "gallery", "aria-labelledby": "gallery-title" },
    createElement(
      "form",
      { method: "dialog" },
      createElement("h2", { id: "gallery-title" }, "Add a problem"),
      createElement("button", {}, "Close"),
    ),
    createElement("input", {
      id: "search",
      type: "search",
      autofocus: true,
      "aria-label": "Search the problems",
      placeholder: "Search: t test, boxplot, Bayes…",
      value: query,
      oninput: ({ target }) => searchGallery(target.value),
      onkeydown: addOnlyMatch,
    }),
    createElement(
      "p",
      { class: isSearching && !types.length ? "warning" : "hint", role: "status" },
      isSearching &&
        !types.length &&
        `No built-in problem matches “${query.trim()}”. Write your own question on it, below.`,
    ),
    isSearching && !matches.files.length && !matches.banks.length ? groups.toReversed() : groups,
  );
}
