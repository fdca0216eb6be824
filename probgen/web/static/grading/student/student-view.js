// The view of one student: a search by name, the whole script with its grades, and its history.
import { $, createElement, createElementFromHtml, patchElement } from "../../dom.js";
import { getHistoryDirection, isTextField, stepTextHistory } from "../../text-history.js";
import { backend, enqueueRequest, undoLastAction } from "../backend.js";
import { formatSignedPoints, renderField, renderScan } from "../components.js";
import * as drafts from "../drafts.js";
import { renderNavigation, renderStatus } from "../frame.js";
import { buildGradebookUrl } from "../gradebook-api.js";
import {
  isWideScan,
  renderAnswer,
  renderBriefKey,
  renderReading,
} from "../groups/answer-summary.js";
import { fillField } from "../keyboard.js";
import { renderScoringHint } from "../rubric-scoring.js";
import { actions } from "../state.js";
import { searchItems } from "./search.js";

const VIEW_ID = "student";
const MAX_RESULT_COUNT = 8;

// `errors` maps a part's label to the reason why its input is not saved.
// `actionCount` is the number of actions on the displayed script that can be undone.
const view = {
  scripts: [],
  absentStudents: [],
  script: null,
  query: "",
  resultIndex: 0,
  errors: new Map(),
  actionCount: 0,
  loading: Promise.resolve(),
};

const fetchScript = (student) => enqueueRequest(() => backend.sendGet("script", { student }));
const openScript = ({ id }) => actions.screen.openView(VIEW_ID, { student: id });
const formatTotal = ({ total, max_points: maxPoints, is_complete: isComplete }) =>
  `${total} of ${maxPoints}${isComplete ? "" : " so far"}`;
const formatTime = (time) =>
  new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
const listResults = () =>
  view.query.trim() || !view.script
    ? searchItems(view.scripts, view.query, ({ id, name, aliases }) =>
        [name, id, ...aliases].join(" "),
      ).slice(0, view.script ? MAX_RESULT_COUNT : undefined)
    : [];

function renderSearch() {
  const results = listResults();
  const absentStudents = view.query.trim()
    ? searchItems(view.absentStudents, view.query, String)
    : [];
  const renderResult = (script, index) =>
    createElement(
      "button",
      { "aria-current": index === view.resultIndex && "true", onclick: () => openScript(script) },
      createElement("b", {}, script.name || script.id),
      createElement("span", {}, script.name && script.id),
      formatTotal(script),
    );
  patchElement(
    $("#student-search"),
    renderField("student-query", "Find a student", {
      value: view.query,
      placeholder: "Name, id or address",
      oninput({ target }) {
        Object.assign(view, { query: target.value, resultIndex: 0 });
        renderSearch();
      },
    }),
    createElement("div", { id: "student-results" }, results.map(renderResult)),
    createElement(
      "p",
      { role: "status", class: "hint" },
      absentStudents.length > 0
        ? `Nothing yet from: ${absentStudents.slice(0, MAX_RESULT_COUNT).join(", ")}.`
        : view.query.trim() &&
            view.scripts.length > 0 &&
            results.length === 0 &&
            "No student matches that.",
    ),
  );
}

/** Fetch the totals, the history and the follow-through grades that a save may have changed. */
async function refreshScript() {
  const { script } = view;
  const { state } = actions.screen;
  await enqueueRequest(async () => {
    const newScript = await backend.sendGet("script", { student: script.summary.id });
    for (const [index, part] of newScript.parts.entries()) {
      const oldCard = script.parts[index]?.card;
      if (oldCard?.label === part.card.label) part.card = Object.assign(oldCard, part.card);
      const isListed = part.problem === state.row?.problem && part.part === state.row?.part;
      const listedCard = isListed && state.cards.find((card) => card.student === part.card.student);
      if (listedCard) Object.assign(listedCard, part.card);
    }
    Object.assign(script, newScript);
    Object.assign(view.scripts.find(({ id }) => id === script.summary.id) ?? {}, script.summary);
    state.overview = await backend.fetchOverview();
  });
  if (view.script === script && $("#script")) renderScript();
  renderNavigation();
  renderStatus();
}

function showPartError(card, message) {
  view.errors.set(card.label, message);
  if ($("#script") && view.script?.summary.id === card.student) renderScript();
  renderStatus();
}

/** Save the input for `card`, and return whether it is valid. */
function savePart(card) {
  const [, message = ""] = drafts.validateDraft(card) ?? [];
  if (message) {
    showPartError(card, message);
    return false;
  }
  const showRefreshError = (error) => showPartError(card, error.message);
  drafts.saveDrafts([card], {
    onSuccess() {
      view.errors.delete(card.label);
      view.actionCount++;
      refreshScript().catch(showRefreshError);
    },
    onFailure(error) {
      actions.screen.state.saveError = error.message;
      showPartError(card, `Not saved: ${error.message}`);
      refreshScript().catch(showRefreshError);
    },
  });
  renderStatus();
  return true;
}

function toggleRubricItem(card, itemId) {
  const { ticks } = drafts.getValues(card);
  const otherTicks = ticks.filter((tick) => tick !== itemId);
  drafts.setValue(card, "ticks", ticks.includes(itemId) ? otherTicks : [...ticks, itemId]);
  drafts.discardValue(card, "points");
  savePart(card);
}

/** Return the clause or sentence `text` with a final full stop. */
const formatSentence = (text) => (/[.!?][”’"')]*$/.test(text) ? text : `${text}.`);

function renderGradeForm({ card, problem, part, is_held: isHeld }) {
  const values = drafts.getValues(card);
  const renderInput = (name, label, attributes) =>
    renderField(`script-${name}-${card.label}`, label, {
      value: values[name],
      "data-label": card.label,
      "aria-label": `${label} for ${card.label}`,
      oninput: ({ target }) => drafts.setText(card, name, target.value),
      // Switching to another window also blurs the field, in the middle of a value.
      onblur: () => document.hasFocus() && queueMicrotask(() => savePart(card)),
      ...attributes,
    });
  const renderRubricItem = (item) =>
    createElement(
      "label",
      { class: "check rubric-item" },
      createElement("input", {
        type: "checkbox",
        checked: values.ticks.includes(item.id),
        onchange: () => toggleRubricItem(card, item.id),
      }),
      createElement("b", { class: item.is_deduction && "deduction" }, formatSignedPoints(item)),
      createElementFromHtml("span", item.html),
    );
  const author = card.verdict === "by-teacher" && `Marked by ${card.grader || "the teacher"}.`;
  const openCard = () => actions.screen.openAnswer({ problem, part }, card.student);
  return createElement(
    "div",
    {},
    createElement(
      "p",
      { class: "tile-heading" },
      createElement(
        "strong",
        { class: `script-grade ${card.points === null ? "pending" : ""}` },
        card.points === null
          ? `Waiting, out of ${card.out_of}`
          : `${card.points} of ${card.out_of}`,
      ),
      !isHeld &&
        createElement("button", { onclick: openCard, "aria-label": `Open ${card.label}` }, "Open"),
    ),
    createElement(
      "p",
      { class: "hint" },
      [author, !(card.note && card.verdict === "follows") && card.why, card.class_note, card.note]
        .filter(Boolean)
        .map(formatSentence)
        .join(" "),
    ),
    !isHeld && [
      createElement("div", {}, card.rubric.map(renderRubricItem), renderScoringHint(card)),
      createElement(
        "div",
        { class: "script-fields" },
        renderInput("points", "New mark", { inputmode: "decimal" }),
        renderInput("comment", "Comment"),
      ),
    ],
    createElement("p", { class: "error", role: "alert" }, view.errors.get(card.label)),
  );
}

function renderPart({ card, is_held: isHeld }) {
  const key = renderBriefKey(card, { hasPrompt: true });
  const answer = renderAnswer(card, false);
  return createElement(
    "li",
    { class: "script-part" },
    createElement("b", {}, card.label),
    isWideScan(card) && answer,
    createElement(
      "div",
      {},
      !isHeld && key.querySelector(".prompt"),
      !isWideScan(card) && answer,
      renderReading(card),
      !isHeld && key,
    ),
    createElement("div", { "data-form": card.label }),
  );
}

function renderHistory({ history }) {
  const renderEvent = ({ time, author, text, source_file: sourceFile }) =>
    createElement(
      "li",
      {},
      createElement(
        "p",
        { class: "hint" },
        [author, time ? formatTime(time) : "time not recorded", sourceFile]
          .filter(Boolean)
          .join(" · "),
      ),
      createElement("p", {}, text),
    );
  return history.map(renderEvent).reverse();
}

/** Update the grades and the history. It keeps the focus, the images and any typed input. */
function renderScript() {
  const { script } = view;
  $("#script-total").textContent = formatTotal(script.summary);
  const containers = new Map(
    [...$("#script").querySelectorAll("[data-form]")].map((node) => [node.dataset.form, node]),
  );
  for (const part of script.parts.filter(({ card }) => containers.has(card.label))) {
    patchElement(containers.get(part.card.label), renderGradeForm(part));
  }
  patchElement($("#script-history"), renderHistory(script));
}

/** Download the script's PDF, once every earlier save has finished. */
function downloadPdf() {
  const { id, name } = view.script.summary;
  const message = $("#script-download-error");
  message.textContent = "";
  enqueueRequest(async () => {
    if (drafts.getDirtyDrafts().some(({ card }) => card.student === id)) {
      throw new Error("An entry below is not saved. Correct it first.");
    }
    const response = await fetch(buildGradebookUrl("script.pdf", { student: id }));
    if (!response.ok) throw new Error((await response.json()).message);
    const href = URL.createObjectURL(await response.blob());
    createElement("a", { href, download: `${name ? `${name} ${id}` : id}.pdf` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }).catch((error) => {
    message.textContent = `No PDF was made. ${error.message}`;
  });
}

function renderScriptFrame({ summary, section, sheet_code: code, parts, pages, ...script }) {
  const details = [summary.name && summary.id, section, `sheet ${code}`].filter(Boolean);
  const renderProblem = (heading) => [
    createElement("h3", {}, heading),
    createElement(
      "ul",
      {},
      parts.filter((part) => part.problem_heading === heading).map(renderPart),
    ),
  ];
  const renderPage = ([page, number]) =>
    renderScan(page, [], { alt: number ? `Page ${number}` : "Extra paper", class: "script-page" });
  return createElement(
    "div",
    { id: "script" },
    createElement(
      "section",
      { class: "panel" },
      createElement(
        "div",
        { id: "script-heading", class: "row" },
        createElement("h2", {}, summary.name || summary.id),
        createElement("span", { class: "hint" }, details.join(" · ")),
        createElement("strong", { id: "script-total", role: "status" }),
        createElement(
          "button",
          { id: "script-download", onclick: downloadPdf },
          "Download the PDF",
        ),
      ),
      createElement("p", { id: "script-download-error", class: "error", role: "alert" }),
      script.open_questions.map((text) =>
        createElement("p", { class: "card-note" }, `${text} Reply under Pages and questions.`),
      ),
      [...new Set(parts.map((part) => part.problem_heading))].map(renderProblem),
      pages.length > 0 && [createElement("h3", {}, "The pages"), pages.map(renderPage)],
    ),
    createElement(
      "section",
      { class: "panel" },
      createElement("h2", {}, "History"),
      createElement("ol", { id: "script-history", reversed: true }),
    ),
  );
}

function undoLastChange() {
  const params = { student: view.script.summary.id, actionCount: view.actionCount - 1 };
  actions.screen.runAction(undoLastAction, params);
}

function openSelectedResult() {
  const result = listResults()[view.resultIndex];
  if (result && $("#student-search") && !actions.isLoading()) openScript(result);
}

function handleSearchKey({ key }, screen) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[key];
  if (step) {
    view.resultIndex = Math.max(0, Math.min(view.resultIndex + step, listResults().length - 1));
    renderSearch();
    $("#student-results [aria-current]")?.scrollIntoView({ block: "nearest" });
  } else if (key === "Enter") {
    view.loading.then(openSelectedResult);
  } else if (key === "Escape") {
    if (view.query) fillField($("#student-query"), "");
    else screen.closeView();
  } else {
    return false;
  }
  return true;
}

function handleKey(event, screen) {
  const { key, target } = event;
  if (getHistoryDirection(event) === "undo") {
    // The text history of a field outlives its save, which is then the step to undo.
    const isTyping = target.id === "student-query" || drafts.getDirtyDrafts().length > 0;
    if (isTyping && stepTextHistory(target, "undo")) return true;
    if (view.actionCount > 0 && !event.repeat) undoLastChange();
    return view.actionCount > 0;
  }
  if (target.id === "student-query") return handleSearchKey(event, screen);
  const card = view.script?.parts.find((part) => part.card.label === target.dataset.label)?.card;
  if (card && key === "Enter") savePart(card);
  else if (card && key === "Escape") {
    drafts.discardDraft(drafts.getDraft(card));
    showPartError(card, "");
  } else if (key === "Escape") screen.closeView();
  else if (
    /^[\p{L}\p{N}]$/u.test(key) &&
    !isTextField(target) &&
    !event.ctrlKey &&
    !event.metaKey
  ) {
    fillField($("#student-query"), view.query + key);
  } else return false;
  return true;
}

/** Return the view of the student in the URL's query string, which a reload then omits. */
export function takeLinkedView() {
  const student = new URLSearchParams(location.search).get("student");
  if (student === null) return null;
  history.replaceState(null, "", location.pathname + location.hash);
  return { id: VIEW_ID, params: { student } };
}

/** Fetch the list of scripts, and the script of `studentId` if there is one. */
async function fetchViewData(studentId) {
  const { scripts, absent_students: absentStudents } = await enqueueRequest(() =>
    backend.sendGet("scripts"),
  );
  const script = scripts.some(({ id }) => id === studentId) ? await fetchScript(studentId) : null;
  return { scripts, absentStudents, script };
}

function appendScript() {
  if (!view.script) return;
  $("#stage").append(renderScriptFrame(view.script));
  renderScript();
}

/** Fill the view once its data arrive, so that a name can be typed without waiting for them. */
function loadInBackground(studentId) {
  const loading = fetchViewData(studentId)
    .then((data) => {
      if (view.loading !== loading) return;
      Object.assign(view, data);
      if (!$("#student-search")) return;
      renderSearch();
      appendScript();
    })
    .catch((error) => {
      $("#error-message").textContent = error.message;
    });
  view.loading = loading;
}

export const studentView = {
  id: VIEW_ID,
  key: "s",
  getLabel: () => "One student",
  async load(screen, { student, actionCount = 0 } = {}) {
    const data = student ? await fetchViewData(student) : { scripts: [], script: null };
    const query = data.script ? "" : (student ?? "");
    Object.assign(view, data, { query, resultIndex: 0, actionCount, loading: Promise.resolve() });
    view.errors.clear();
    // Opening the current card's script would reveal a hidden name.
    if (!student) loadInBackground(screen.shouldHideNames() ? null : screen.state.student);
  },
  render(stage) {
    stage.replaceChildren(createElement("section", { id: "student-search", class: "panel" }));
    renderSearch();
    appendScript();
    $("#student-query").focus();
  },
  handleKey,
};
