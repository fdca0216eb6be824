// Renders the stage: the current card, a grid of cards, the review items or a mounted view.
import { $, createElement } from "../dom.js";
import { backend } from "./backend.js";
import { renderCard } from "./card.js";
import { getWorkArea, renderCardGrid, renderReviewItem } from "./components.js";
import * as drafts from "./drafts.js";
import { renderNavigation, renderStatus } from "./frame.js";
import { focusEntryField } from "./keyboard.js";
import {
  actions,
  filterCards,
  getCardsAfter,
  getCurrentCard,
  getOpenReviewItems,
  getStudentName,
  shouldHideNames,
  state,
} from "./state.js";
import { renderRivals } from "./student/rivals.js";

const PRELOAD_COUNT = 4;

function renderReviewItems() {
  const [reviewItem] = getOpenReviewItems();
  const { missing } = state.overview;
  const answered = state.overview.queries
    .filter((item) => item.reply)
    .map((item) =>
      createElement(
        "p",
        {},
        `${item.page ? item.text.split(":")[0] : item.who}: ${item.reply} `,
        createElement(
          "button",
          { onclick: () => actions.submitReplies([[item.ref, "auto"]]) },
          "Ask again",
        ),
      ),
    );
  const panels = [
    reviewItem
      ? renderReviewItem(reviewItem, state.overview, actions.submitReplies)
      : createElement("p", { class: "panel" }, "No question is left."),
  ];
  if (reviewItem) {
    // Rival pages precede the page's own form, which is tall.
    panels[reviewItem.page ? "unshift" : "push"](renderRivals(reviewItem, actions.submitReplies));
  }
  if (missing.length) {
    panels.push(
      createElement(
        "section",
        { class: "panel" },
        createElement("h2", {}, "Missing from the scans"),
        missing.map((text) => createElement("p", {}, text)),
      ),
    );
  }
  if (answered.length) {
    panels.push(
      createElement(
        "details",
        { class: "panel" },
        createElement("summary", {}, "What you have said"),
        answered,
      ),
    );
  }
  $("#stage").replaceChildren(...panels);
  $("#stage input[type=text]")?.focus();
}

function renderCardList() {
  if (state.view === "waiting") {
    return $("#stage").replaceChildren(
      createElement("p", { class: "panel" }, "Nothing waits in this part."),
    );
  }
  const cards = filterCards();
  function confirmBlanks() {
    for (const card of cards) drafts.setValue(card, "reading", "-");
    actions.saveCards(cards);
    actions.returnToList();
  }
  $("#stage").replaceChildren(
    renderCardGrid(
      cards,
      { getStudentName, hideNames: shouldHideNames() },
      (card) => actions.showView(state.view, card),
      state.view === "blank" && confirmBlanks,
    ),
  );
}

/** Render the whole screen from `state`. */
export function renderScreen() {
  renderNavigation();
  if (state.mountedView) state.mountedView.render($("#stage"), actions.screen);
  else if (!state.row) renderReviewItems();
  else if (getCurrentCard()) renderCurrentCard(getCurrentCard());
  else renderCardList();
  renderStatus();
}

function renderCurrentCard(card) {
  const positionLabel = `${state.cards.indexOf(card) + 1} of ${state.cards.length}`;
  $("#stage").replaceChildren(
    renderCard(
      card,
      drafts.getValues(card),
      {
        studentName: getStudentName(card),
        positionLabel,
        hideNames: shouldHideNames(),
      },
      actions,
    ),
  );
  if (drafts.getDraft(card).dirty.has("points")) $("#points").focus();
  focusEntryField().select();
  const comments = new Set(
    state.cards.map((otherCard) => drafts.getValues(otherCard).comment.trim()),
  );
  $("#comments").replaceChildren(
    ...[...comments].filter(Boolean).map((value) => createElement("option", { value })),
  );
  for (const next of getCardsAfter(card).slice(0, PRELOAD_COUNT)) {
    if (next.page) {
      if (next.box && next.is_autograded && next.options === 0) {
        new Image().src = backend.getScanUrl(next.page, next.context ?? next.box);
      }
      new Image().src = backend.getScanUrl(next.page, getWorkArea(next, shouldHideNames()));
    }
  }
}
