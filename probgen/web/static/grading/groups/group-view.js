// The view that grades like answers together. It grades only the tiles that have been on the screen.
import { $, createElement, createElementFromHtml, formatCount, patchElement } from "../../dom.js";
import { getHistoryDirection, stepTextHistory } from "../../text-history.js";
import { backend, enqueueSave, undoLastAction } from "../backend.js";
import { getRubricKeys, renderKeyHints } from "../card.js";
import { formatSignedPoints, renderField } from "../components.js";
import { buildEntry, describeInvalidPoints } from "../drafts.js";
import { fillField } from "../keyboard.js";
import { renderScoringHint } from "../rubric-scoring.js";
import { actions, isPending } from "../state.js";
import { isWideScan, renderAnswer, renderBriefKey, renderReading } from "./answer-summary.js";
import { listGroups, setExcluded, UNGROUPED_KEY } from "./grouping.js";
import { trackVisibility } from "./visibility.js";

const VIEW_ID = "groups";
// The reasons for waiting that a tile omits, since they add nothing to what it shows.
const USUAL_REASON = /^(a written answer|it looks blank|as it was read, [^;]*)?$/;
const createEmptyForm = () => ({ points: "", ticks: [], comment: "" });

// `tiles` has a `{ card, element, checkbox, isShown }` for each card of `group`.
// `gradedKeys` has the group key of each action since the view was opened, for undo.
const view = {
  groups: [],
  group: null,
  tiles: [],
  cursorIndex: 0,
  form: createEmptyForm(),
  gradedKeys: [],
  message: "",
  error: "",
};

const listSelectedTiles = () => view.tiles.filter(({ checkbox }) => checkbox.checked);
const listGradableCards = () =>
  listSelectedTiles().flatMap(({ card, isShown }) => (isShown ? [card] : []));
const getCursorCard = () => view.tiles[view.cursorIndex].card;
const hasConfirmableReading = (card) =>
  backend.capabilities.editReadings &&
  card.is_unchecked &&
  card.is_autograded &&
  !card.needs_typed_reading &&
  !card.answer.includes("?");

function showError(text) {
  view.error = text;
  renderControls();
}

/** Return the values to save for `card`. With no grade in `form`, they confirm its reading. */
function getCardValues(card, { points, ticks, comment, isFullMarks }) {
  const values = comment.trim() ? { comment } : {};
  if (ticks.length > 0) values.ticks = ticks;
  if (isFullMarks || points.trim()) values.points = isFullMarks ? `${card.out_of}` : points.trim();
  if (!values.ticks && !values.points) values.reading = card.answer;
  return values;
}

/** Return why `cards` cannot be graded with `form`, or "". */
function describeInvalidInput(cards, form) {
  if (listSelectedTiles().length === 0) return "No answer is ticked. Tick some, with Space.";
  if (cards.length === 0)
    return "These answers have not been on the screen yet. Look at them first.";
  for (const card of cards) {
    const { points, ticks = [], reading } = getCardValues(card, form);
    if (reading !== undefined && !hasConfirmableReading(card)) {
      return "Type a mark or tick a rubric item first.";
    }
    if (!ticks.every((id) => card.rubric.some((item) => item.id === id))) {
      return "Some of these answers lack that rubric item. Take them out, or type a mark.";
    }
    const message = points && describeInvalidPoints(card, points);
    if (message) return message;
  }
  return "";
}

/** Save `form` for the selected cards that have been shown, as one action. */
function gradeGroup(form = view.form) {
  const cards = listGradableCards();
  const error = describeInvalidInput(cards, form);
  if (error) return showError(error);
  const { key } = view.group;
  const unshownCount = listSelectedTiles().length - cards.length;
  const entries = cards.map((card) => buildEntry(card, getCardValues(card, form)));
  const params = { groupKey: key, form: view.form, isContinuation: true };
  actions.screen.runAction(async () => {
    try {
      await enqueueSave(() => backend.saveEntries(entries));
    } catch (saveError) {
      params.error = `Nothing was saved: ${saveError.message}`;
      return;
    }
    view.gradedKeys.push(key);
    params.message = `Saved ${formatCount(cards.length, "answer")}.`;
    if (unshownCount > 0) params.message += ` ${unshownCount} had not been shown, and still wait.`;
    else params.form = undefined;
  }, params);
}

function undoGroup() {
  const params = { groupKey: view.gradedKeys.at(-1), isContinuation: true, message: "Undone." };
  actions.screen.runAction(async () => {
    await undoLastAction();
    view.gradedKeys.pop();
  }, params);
}

const openGroup = ({ key }) =>
  actions.screen.openView(VIEW_ID, { groupKey: key, isContinuation: true });
const openCard = (card) => actions.screen.openAnswer(actions.screen.state.row, card.student);

function toggleRubricItem({ id }) {
  const { ticks } = view.form;
  view.form.ticks = ticks.includes(id) ? ticks.filter((tick) => tick !== id) : [...ticks, id];
  view.form.points = "";
  showError("");
}

function moveCursor(index) {
  view.tiles[view.cursorIndex].element.removeAttribute("aria-current");
  view.cursorIndex = Math.max(0, Math.min(index, view.tiles.length - 1));
  view.tiles[view.cursorIndex].element.setAttribute("aria-current", "true");
  renderControls();
}

function createTile(card, index, screen, hasPrompt) {
  const isUngrouped = view.group.key === UNGROUPED_KEY;
  const name = screen.getStudentName(card);
  const checkbox = createElement("input", {
    type: "checkbox",
    checked: !isUngrouped,
    onchange() {
      if (!isUngrouped) setExcluded(card, !checkbox.checked);
      view.error = "";
      moveCursor(index);
      $("#group-points").focus();
    },
  });
  function onclick({ target }) {
    if (!target.closest("label, button") && getSelection().isCollapsed) checkbox.click();
  }
  const element = createElement(
    "li",
    { class: isWideScan(card) ? "group-tile wide" : "group-tile", onclick },
    createElement(
      "div",
      { class: "tile-heading" },
      createElement("label", { class: "check" }, checkbox, name),
      createElement(
        "button",
        { onclick: () => openCard(card), "aria-label": `Open the answer of ${name}` },
        "Open",
      ),
    ),
    createElement(
      "div",
      {},
      renderAnswer(card, screen.shouldHideNames()),
      renderReading(card),
      !USUAL_REASON.test(card.why) && createElement("p", { class: "hint" }, card.why),
      card.extra > 0 && createElement("p", { class: "card-note" }, "There is extra paper."),
      card.comment && createElement("p", { class: "hint" }, `Comment: ${card.comment}`),
    ),
    createElement(
      "div",
      {},
      renderBriefKey(card, { hasPrompt }),
      card.note && createElement("p", { class: "card-note" }, card.note),
    ),
  );
  return { card, element, checkbox, isShown: false };
}

function renderRubric(card) {
  const keys = getRubricKeys(card);
  return card.rubric.map((item, index) =>
    createElement(
      "label",
      { class: "check rubric-item", "data-key": item.id },
      createElement("input", {
        type: "checkbox",
        checked: view.form.ticks.includes(item.id),
        onchange: () => toggleRubricItem(item),
      }),
      keys[index] && createElement("kbd", { "aria-hidden": "true" }, keys[index]),
      createElement("b", { class: item.is_deduction && "deduction" }, formatSignedPoints(item)),
      createElementFromHtml("span", item.html),
    ),
  );
}

function renderControls() {
  const card = getCursorCard();
  const [selectedTiles, gradableCards] = [listSelectedTiles(), listGradableCards()];
  const unshownCount = selectedTiles.length - gradableCards.length;
  const { points, ticks } = view.form;
  const isConfirmation =
    !points.trim() &&
    ticks.length === 0 &&
    selectedTiles.length > 0 &&
    selectedTiles.every((tile) => hasConfirmableReading(tile.card));
  const renderInput = (name, label, attributes) =>
    renderField(`group-${name}`, label, {
      value: view.form[name],
      oninput({ target }) {
        view.form[name] = target.value;
        showError("");
      },
      ...attributes,
    });
  patchElement(
    $("#group-controls"),
    createElement("div", { role: "group", "aria-label": "Rubric" }, [
      renderRubric(card),
      renderScoringHint(card),
    ]),
    renderInput("points", `Mark, out of ${card.out_of}`, { inputmode: "decimal" }),
    renderInput("comment", "Comment"),
    createElement(
      "p",
      { class: "row" },
      createElement(
        "button",
        { id: "grade-group", class: "primary", onclick: () => gradeGroup() },
        isConfirmation
          ? `Confirm ${formatCount(gradableCards.length, "reading")}`
          : `Mark ${formatCount(gradableCards.length, "answer")}`,
      ),
    ),
    createElement(
      "p",
      { id: "group-unshown", class: "hint" },
      unshownCount > 0 && `${unshownCount} more are marked only once they have been on the screen.`,
    ),
    createElement("p", { id: "group-error", class: "error", role: "alert" }, view.error),
    createElement("p", { id: "group-message", role: "status" }, view.message),
    renderKeyHints([
      ["+", "full marks, at once"],
      ["−", "0, at once"],
      ["Enter", isConfirmation ? "confirms the readings" : "saves the mark or the items"],
      ["↑ ↓", "move"],
      ["Space", "takes an answer out, or puts it in"],
      ["PgDn", "scrolls"],
      ["← →", "other groups"],
      ["p", "opens the answer"],
      ["m", "comment"],
      ["Ctrl+Z", "undo"],
    ]),
  );
}

/** Return the start of the group's first key, if its title does not tell it from another group. */
function renderKeyExcerpt(group) {
  if (!view.groups.some((other) => other !== group && other.title === group.title)) return null;
  const key = renderBriefKey(group.cards[0]).querySelector(".right, .model");
  return createElement("small", {}, `Key: ${key?.textContent ?? ""}`);
}

function renderGroupList() {
  const renderButton = (group) =>
    createElement(
      "button",
      { "aria-pressed": `${group === view.group}`, onclick: () => openGroup(group) },
      createElement("b", {}, `${group.cards.length}`),
      createElement("span", {}, group.title, renderKeyExcerpt(group)),
    );
  return createElement(
    "div",
    { id: "group-list", class: "panel", role: "group", "aria-label": "Groups" },
    view.groups.map(renderButton),
  );
}

function render(stage, screen) {
  if (!view.group) {
    stage.replaceChildren(createElement("p", { class: "panel" }, "Nothing waits in this part."));
    screen.state.view = "waiting";
    // The view is rendered inside a navigation, which must finish before the next one starts.
    return queueMicrotask(actions.returnToList);
  }
  const { key, title, cards } = view.group;
  const previousTiles = new Map(view.tiles.map((tile) => [tile.card, tile]));
  const prompts = cards.map((card) =>
    renderBriefKey(card, { hasPrompt: true }).querySelector(".prompt"),
  );
  const isPromptShared = prompts.every((prompt) => prompt.isEqualNode(prompts[0]));
  view.tiles = cards.map((card, index) => createTile(card, index, screen, !isPromptShared));
  for (const { card, checkbox } of view.tiles) {
    checkbox.checked = previousTiles.get(card)?.checkbox.checked ?? checkbox.checked;
  }
  const grid = createElement(
    "ul",
    { id: "group-grid", tabindex: 0, "aria-label": "The answers" },
    view.tiles.map(({ element }) => element),
  );
  const hint =
    key === UNGROUPED_KEY
      ? "These are like no other, or were not read. Tick those that earn the same mark."
      : "Each answer is beside its own key, in green. Untick any that is different.";
  stage.replaceChildren(
    createElement(
      "div",
      { id: "groups" },
      createElement(
        "section",
        { class: "panel" },
        createElement("h2", {}, `${screen.state.row.label} · ${title}`),
        isPromptShared && prompts[0],
        createElement("p", { class: "hint" }, hint),
        grid,
      ),
      createElement(
        "div",
        {},
        createElement("section", {
          id: "group-controls",
          class: "panel",
          "aria-label": "Your mark",
        }),
        renderGroupList(),
      ),
    ),
  );
  moveCursor(view.cursorIndex);
  $("#group-points").focus();
  const { tiles } = view;
  trackVisibility(grid, (elements) => {
    for (const tile of tiles.filter(({ element }) => elements.includes(element))) {
      tile.isShown = true;
      tile.element.dataset.shown = "";
    }
    renderControls();
  });
}

function getNavigationCommand({ key, target }) {
  const cursorStep = { ArrowDown: 1, ArrowUp: -1 }[key];
  const pageStep = { PageDown: 1, PageUp: -1 }[key];
  const groupStep = { ArrowRight: 1, ArrowLeft: -1 }[key];
  if (cursorStep) {
    return () => {
      moveCursor(view.cursorIndex + cursorStep);
      view.tiles[view.cursorIndex].element.scrollIntoView({ block: "nearest" });
    };
  }
  if (pageStep) return () => scrollByPage(pageStep);
  if (!groupStep || (target.id === "group-points" && target.value)) return null;
  const group = view.groups[view.groups.indexOf(view.group) + groupStep];
  return () => group && openGroup(group);
}

/** Scroll the grid by at most its height, so that no tile is skipped, and move the cursor along. */
function scrollByPage(direction) {
  const grid = $("#group-grid");
  const { top, bottom } = grid.getBoundingClientRect();
  const getBounds = ({ element }) => element.getBoundingClientRect();
  const cutTile = view.tiles.find((tile) => getBounds(tile).bottom > bottom);
  const cutOffset = cutTile ? getBounds(cutTile).top - top : 0;
  const isAligned = direction > 0 && cutOffset > 2 && cutOffset < grid.clientHeight;
  grid.scrollBy(0, isAligned ? cutOffset - 1 : direction * grid.clientHeight * 0.9);
  moveCursor(view.tiles.findIndex((tile) => getBounds(tile).bottom > top + 10));
}

function getCommand({ key, target }, screen) {
  const card = getCursorCard();
  const rubricItem = card.rubric[getRubricKeys(card).indexOf(key.toLowerCase())];
  const { comment } = view.form;
  if (rubricItem) return () => toggleRubricItem(rubricItem);
  switch (key.length === 1 ? key.toLowerCase() : key) {
    case "Enter":
      return target.matches("button, a") ? null : () => gradeGroup();
    case " ":
      return target.matches("button, [type=checkbox]")
        ? null
        : () => view.tiles[view.cursorIndex].checkbox.click();
    case "+":
      return () => gradeGroup({ ...createEmptyForm(), comment, isFullMarks: true });
    case "-":
      return () => gradeGroup({ ...createEmptyForm(), comment, points: "0" });
    case "=":
      return () => fillField($("#group-points"), `${card.out_of}`);
    case "m":
      return () => $("#group-comment").focus();
    case "p":
      return () => openCard(card);
    case "Escape":
      return view.form.points ? () => fillField($("#group-points"), "") : screen.closeView;
    default:
      return null;
  }
}

function handleKey(event, screen) {
  const { key, target } = event;
  if (!view.group) return false;
  if (getHistoryDirection(event) === "undo" && view.gradedKeys.length > 0) {
    const isHandled = stepTextHistory(target, "undo") || target.id === "group-comment";
    if (!isHandled && !event.repeat) undoGroup();
    return true;
  }
  if (event.metaKey || event.ctrlKey !== event.altKey) return false;
  if (target.id === "group-comment") {
    const isEnded = ["Enter", "Escape"].includes(key);
    if (isEnded) $("#group-points").focus();
    return isEnded;
  }
  const navigationCommand = getNavigationCommand(event);
  const command = navigationCommand ?? getCommand(event, screen);
  if (command && (navigationCommand || !event.repeat)) command();
  if (command || key.length > 1 || key === " ") return Boolean(command);
  // Any other character goes to the mark. An unconsumed key needs a focused field as its target.
  if (target.id === "group-points") return false;
  fillField($("#group-points"), view.form.points + key);
  return true;
}

export const groupView = {
  id: VIEW_ID,
  key: "g",
  isAvailable: ({ state }) => Boolean(state.row) && state.cards.some(isPending),
  getLabel({ state }) {
    const groups = listGroups(state.cards).filter(({ key }) => key !== UNGROUPED_KEY);
    return `Like answers (${formatCount(groups.length, "group")})`;
  },
  load({ state }, { groupKey, form, isContinuation, message = "", error = "" } = {}) {
    const groups = listGroups(state.cards, groupKey);
    const group = groups.find(({ key }) => key === groupKey);
    Object.assign(view, {
      groups,
      group: group ?? groups[0],
      tiles: [],
      cursorIndex: 0,
      form: (group && form) ?? createEmptyForm(),
      gradedKeys: isContinuation ? view.gradedKeys : [],
      message,
      error,
    });
  },
  render,
  handleKey,
};
