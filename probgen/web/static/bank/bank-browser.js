// The dialog for looking through a problem's bank, and choosing its questions or categories.

import { buildUrl, postJson } from "../api.js";
import { applyEdit, flushDrafts, getDraft, setFieldValue } from "../autosave.js";
import { $, createElement, createElementFromHtml, formatCount, renderDialog } from "../dom.js";
import { getFieldError, getFieldId, renderField } from "../fields.js";
import { state, updateState } from "../state.js";

const VIEW_LABELS = { all: "All", chosen: "Chosen", rejected: "Cannot be asked" };
const MAX_BULK_CHOICE_SIZE = 300;

/** Fetch the page for the query with `changes`. Requests made meanwhile are coalesced. */
async function loadPage(changes) {
  const browser = state.bankBrowser;
  browser.query = { ...browser.query, page: 0, ...changes };
  if (browser.isLoading) return updateState();
  browser.isLoading = true;
  updateState();
  for (let query; query !== browser.query && state.bankBrowser === browser;) {
    await flushDrafts();
    query = browser.query;
    const url = buildUrl("bank", state.route, { problem: state.problemNames.get(browser.handle) });
    const result = await postJson(url, query).then(
      (page) => ({ page, error: "" }),
      (error) => ({ error: error.message }),
    );
    Object.assign(browser, result);
  }
  browser.isLoading = false;
  updateState();
  $("#bank-list")?.scrollTo(0, 0);
}

/** Open the browser on the bank of the problem with `handle`, in the view `show`. */
export function openBankBrowser(handle, show = "all") {
  state.bankBrowser = { handle, query: { search: "", category: "" }, page: null, error: "" };
  loadPage({ show });
}

/** Return a sentence on how many of the questions of `bank` are chosen. */
export const formatBankChoice = (bank) =>
  bank.is_restricted
    ? `${bank.candidate_count.toLocaleString("en")} of ${formatCount(bank.question_count, "question")} chosen.`
    : `Drawing from the whole bank of ${formatCount(bank.question_count, "question")}.`;

/** Return a button with the number of rejected questions of `bank`, or false if it has none. */
export const renderRejectedCount = (bank, onclick) =>
  bank.rejected_count > 0 &&
  createElement(
    "button",
    { class: "link warning", onclick },
    `${bank.rejected_count} more cannot be asked.`,
  );

const isInCategory = (path, category) =>
  `${path}/`.toLowerCase().startsWith(`${category}/`.toLowerCase());

/** Return the checkbox of a question or category. One that a category includes is locked. */
function renderChoiceCheckbox(kind, name, label, isChosen, isIncluded) {
  const { handle } = state.bankBrowser;
  const field = { keys: [kind, name], value: isChosen, control: "choose" };
  const id = getFieldId(handle, field.keys);
  const draft = getDraft(id, field);
  const onchange = ({ target }) =>
    setFieldValue(
      id,
      field,
      handle,
      target.checked,
      { do: "choose", value: target.checked },
      false,
    );
  const checked = isIncluded || (draft && !draft.error ? draft.displayValue : isChosen);
  return [
    createElement("input", {
      id,
      type: "checkbox",
      "aria-label": label,
      checked,
      disabled: isIncluded,
      onchange,
    }),
    draft?.error && createElement("span", { class: "error", role: "alert" }, draft.error),
  ];
}

function renderCategories({ query, page }, bank) {
  const renderFilter = (category, text) =>
    createElement(
      "button",
      {
        class: "link",
        "aria-current": query.category === category && "true",
        onclick: () => loadPage({ category }),
      },
      text,
    );
  const renderCategory = ([path, name, depth, count]) => {
    const isChosen = bank.categories.includes(path);
    const isIncluded =
      !isChosen && bank.categories.some((category) => isInCategory(path, category));
    return createElement(
      "li",
      { "data-key": path, style: `padding-left: ${depth}rem` },
      renderChoiceCheckbox("categories", path, `Choose the category ${name}`, isChosen, isIncluded),
      renderFilter(path, name),
      createElement("span", { class: "hint" }, count),
    );
  };
  return createElement(
    "div",
    { id: "bank-categories", role: "group", "aria-labelledby": "bank-categories-title" },
    createElement("h3", { id: "bank-categories-title" }, "Categories"),
    renderFilter("", "Show every category"),
    createElement("ul", {}, page.categories.map(renderCategory)),
  );
}

function renderAnswer({ html, credit }) {
  const mark = credit >= 1 ? "✓ Right" : credit > 0 && `${Math.round(credit * 100)}%`;
  return createElement(
    "li",
    { class: credit >= 1 && "right" },
    createElementFromHtml("div", html),
    mark && createElement("span", { class: "credit" }, mark),
  );
}

function renderQuestion(question, bank) {
  const { id, excerpt, details, category, html, answers, notes } = question;
  const isIncluded = bank.categories.some((name) => isInCategory(category, name));
  return createElement(
    "li",
    { "data-key": id },
    renderChoiceCheckbox(
      "questions",
      id,
      `Choose: ${excerpt}`,
      bank.question_ids.includes(id),
      isIncluded,
    ),
    createElement(
      "div",
      {},
      createElementFromHtml("div", html),
      answers.length > 0 && createElement("ul", { class: "answers" }, answers.map(renderAnswer)),
      createElement("p", { class: "hint" }, details.join(" · ")),
      notes.map((note) => createElement("p", { class: "warning" }, `Note: ${note}.`)),
    ),
  );
}

const renderRejection = ({ position, excerpt, reason }) =>
  createElement(
    "li",
    {},
    createElement(
      "div",
      {},
      createElement(
        "p",
        {},
        createElement("strong", {}, position[0].toUpperCase() + position.slice(1)),
        excerpt && `: “${excerpt}”`,
      ),
      createElement("p", { class: "warning" }, `It cannot be asked, because ${reason}.`),
    ),
  );

function renderToolbar({ query, page, handle }, bank) {
  const counts = {
    all: bank.question_count,
    chosen: bank.is_restricted ? bank.candidate_count : 0,
    rejected: bank.rejected_count,
  };
  const renderViewButton = ([show, label]) =>
    createElement(
      "button",
      { "aria-pressed": String(query.show === show), onclick: () => loadPage({ show }) },
      `${label} (${counts[show].toLocaleString("en")})`,
    );
  const ids = page?.matching_ids ?? [];
  const canChooseAll =
    query.show === "all" &&
    query.search.trim() &&
    ids.length > 0 &&
    ids.length <= MAX_BULK_CHOICE_SIZE;
  return createElement(
    "div",
    { id: "bank-toolbar" },
    createElement("input", {
      type: "search",
      autofocus: true,
      "aria-label": "Search the questions",
      placeholder: "Search the questions and their options",
      value: query.search,
      oninput: ({ target }) => loadPage({ search: target.value }),
    }),
    canChooseAll &&
      createElement(
        "button",
        {
          onclick: () =>
            applyEdit({ do: "choose", keys: ["questions", ...ids], value: true }, handle),
        },
        `Choose these ${ids.length}`,
      ),
    createElement(
      "div",
      { class: "button-group" },
      Object.entries(VIEW_LABELS).map(renderViewButton),
    ),
  );
}

function renderList({ query, page }, bank) {
  const renderPageButton = (label, index) => {
    const isOutOfRange = index < 0 || index >= page.page_count;
    return createElement(
      "button",
      {
        "aria-disabled": isOutOfRange && "true",
        onclick: () => isOutOfRange || loadPage({ page: index }),
      },
      label,
    );
  };
  const pageText = page.page_count > 1 ? `, page ${page.page + 1} of ${page.page_count}` : "";
  return createElement(
    "div",
    { id: "bank-results" },
    createElement(
      "div",
      { class: "row" },
      createElement(
        "p",
        { class: "hint", role: "status" },
        `${formatCount(page.match_count, "question")}${pageText}`,
      ),
      page.page_count > 1 && [
        renderPageButton("Previous", page.page - 1),
        renderPageButton("Next", page.page + 1),
      ],
    ),
    createElement(
      "div",
      { id: "bank-list", role: "group", "aria-label": "Questions", tabindex: 0 },
      page.notes.map((note) => createElement("p", { class: "warning" }, note)),
      query.show === "rejected" &&
        page.match_count > 0 &&
        createElement(
          "p",
          { class: "hint" },
          "Correct these in your file, and drop it on this page again.",
        ),
      createElement(
        "ul",
        {},
        page.questions.map((question) => renderQuestion(question, bank)),
        page.rejections.map(renderRejection),
      ),
    ),
  );
}

function renderFooter({ handle }, form) {
  const countField = form.first.find(({ keys }) => keys[0] === "count");
  const clearChoice = () =>
    applyEdit({ do: "choose", keys: ["all"] }, handle).then(() => loadPage({}));
  const error =
    state.errorMessage || (!getFieldError(handle, ["count"]) && getFieldError(handle, [], false));
  return createElement(
    "div",
    { id: "bank-footer" },
    renderField(countField, handle),
    createElement("p", { role: "status" }, formatBankChoice(form.bank)),
    form.bank.is_restricted &&
      createElement(
        "button",
        { "data-next-focus": "bank-list", onclick: clearChoice },
        "Clear the choice",
      ),
    error && createElement("p", { class: "error", role: "alert" }, error),
  );
}

/** Return the dialog of `state.bankBrowser`, or null. */
export function renderBankBrowser() {
  const { bankBrowser: browser, outline } = state;
  const { form } = outline;
  if (!browser || !form?.bank || outline.open !== state.problemNames.get(browser.handle))
    return null;
  const [, title] = outline.problems.find(([name]) => name === outline.open);
  const onclose = () => updateState({ bankBrowser: null });
  return renderDialog(
    { id: "bank", title, closeLabel: "Done", onclose },
    renderToolbar(browser, form.bank),
    browser.error && createElement("p", { class: "error", role: "alert" }, browser.error),
    createElement(
      "div",
      { id: "bank-body" },
      browser.page?.categories.length > 0 && renderCategories(browser, form.bank),
      browser.page && renderList(browser, form.bank),
    ),
    renderFooter(browser, form),
  );
}
