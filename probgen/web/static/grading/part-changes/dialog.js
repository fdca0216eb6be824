// The modal dialog for a change to a whole part. It previews the change before it is applied, and
// leaves the answer and its unsaved input in place.
import { $, createElement, focusControl, patchElement } from "../../dom.js";
import { backend, enqueueRequest, enqueueSave } from "../backend.js";
import { saveCards } from "../card-actions.js";
import { focusEntryField } from "../keyboard.js";
import { loadPart, navigate } from "../navigation.js";
import { getCurrentCard, state } from "../state.js";

const DECIMAL = /^[-+−–]?\s*(\d+[.,]?\d*|[.,]\d+)$/;

// `panel` is `{ title, render(settings) }`. `settings` is null until the server has sent it.
// `proposal` is the change that awaits confirmation, and gets its `preview` from the server.
const dialogState = { panel: null, settings: null, proposal: null, error: "" };

/** Return the number that `text` spells, with a decimal point or comma, or else NaN. */
export const parsePoints = (text) =>
  DECIMAL.test(text.trim())
    ? Number(text.replace(/[−–]/, "-").replace(",", ".").replace(/\s/g, ""))
    : NaN;

const buildRequest = (change) => ({ problem: state.row.problem, part: state.row.part, change });

function renderConfirmation() {
  const { proposal, error } = dialogState;
  const preview = proposal?.preview;
  return createElement(
    "div",
    { id: "change-confirmation" },
    createElement("p", { class: "error", role: "alert" }, error),
    createElement(
      "div",
      { id: "change-preview", role: "status" },
      proposal && !preview && createElement("p", {}, "Counting the totals that change…"),
      preview && [
        createElement("p", {}, preview.description),
        createElement("p", {}, createElement("strong", {}, preview.summary)),
      ],
    ),
    preview &&
      createElement(
        "p",
        { class: "row" },
        createElement(
          "button",
          {
            id: "apply-change",
            class: "primary",
            "aria-describedby": "change-preview",
            onclick: () => applyChange(proposal),
          },
          "Apply (Enter)",
        ),
        createElement("button", { onclick: () => cancelProposal(true) }, "Cancel (Esc)"),
      ),
  );
}

/** Update the dialog in place, which keeps the focus and the caret. */
export function renderChangeDialog() {
  const { panel, settings } = dialogState;
  patchElement(
    $("#part-change"),
    createElement(
      "form",
      { method: "dialog" },
      createElement("h2", { id: "part-change-title", tabindex: -1 }, panel.title),
      createElement("button", {}, "Close"),
    ),
    createElement("div", { id: "change-forms" }, panel.render(settings)),
    renderConfirmation(),
  );
}

/** Drop the proposal and the error. If `restoresFocus`, focus the control that proposed it. */
export function cancelProposal(restoresFocus = false) {
  const source = dialogState.proposal?.source;
  Object.assign(dialogState, { proposal: null, error: "" });
  renderChangeDialog();
  if (restoresFocus) focusControl(source?.isConnected ? source : $("#part-change-title"));
}

/** Show `message` as an error, and focus the control with `id`, if given. */
export function showChangeError(message, id) {
  Object.assign(dialogState, { proposal: null, error: message });
  renderChangeDialog();
  if (id) focusControl(document.getElementById(id));
}

async function loadSettings() {
  const { panel } = dialogState;
  const { row, student } = state;
  try {
    const settings = await enqueueRequest(() => backend.fetchPartSettings(row, student ?? ""));
    if (dialogState.panel !== panel) return;
    dialogState.settings = settings;
    renderChangeDialog();
  } catch (error) {
    if (dialogState.panel === panel) showChangeError(error.message);
  }
}

function createDialog() {
  return createElement("dialog", {
    id: "part-change",
    "aria-labelledby": "part-change-title",
    onkeydown(event) {
      if (event.key !== "Escape" || !dialogState.proposal) return;
      event.preventDefault();
      if (!state.isLoading) cancelProposal(true);
    },
    onclose: () => $("dialog[open]") || focusEntryField(),
  });
}

/** Open the dialog on `panel`, and focus `focusSelector` as soon as it matches. */
export async function openChangeDialog(panel, focusSelector) {
  if (getCurrentCard()) saveCards([getCurrentCard()], ["comment"]);
  if (!$("#part-change")) document.body.append(createDialog());
  Object.assign(dialogState, { panel, settings: null, proposal: null, error: "" });
  renderChangeDialog();
  $("#part-change").showModal();
  focusControl($(focusSelector) ?? $("#part-change-title"));
  await loadSettings();
  if (document.activeElement === $("#part-change-title")) focusControl($(focusSelector));
}

/** Preview `change`, and offer to apply it. See `applyChange` for `onApplied`. */
export async function proposeChange(change, onApplied) {
  const proposal = { change, onApplied, source: document.activeElement };
  const request = buildRequest(change);
  Object.assign(dialogState, { proposal, error: "" });
  renderChangeDialog();
  try {
    proposal.preview = await enqueueRequest(() => backend.previewPartChange(request));
  } catch (error) {
    if (dialogState.proposal === proposal) showChangeError(error.message);
  }
  if (dialogState.proposal !== proposal) return;
  renderChangeDialog();
  $("#apply-change").focus();
}

/**
 * Apply `change`, and reload the displayed answer. `onApplied()` then runs, and returns the id of
 * a control that has unapplied input, if the dialog is to stay open on it.
 */
export function applyChange({ change, onApplied }) {
  const request = buildRequest(change);
  navigate(async () => {
    let outcome;
    try {
      outcome = await enqueueSave(() => backend.applyPartChange(request));
    } catch (error) {
      return () => {
        if (!$("#part-change").open) $("#part-change").showModal();
        cancelProposal(true);
        showChangeError(error.message);
      };
    }
    $("#part-change").close();
    const renderPart = await loadPart(state.row, state.student, state.view);
    return () => {
      renderPart();
      $("#notice").textContent = `Done: ${outcome.description} Ctrl+Z undoes it.`;
      const nextId = onApplied?.();
      if (nextId) openChangeDialog({ ...dialogState.panel }, `#${nextId}`);
    };
  });
}

/** Return the list of `changes` that are in force, each with a button that reverts it. */
export function renderChangeList(changes) {
  if (changes.length === 0) return null;
  const renderChange = ({ id, description }) =>
    createElement(
      "li",
      { "data-key": id },
      `${description} `,
      createElement(
        "button",
        {
          "aria-label": `Undo: ${description}`,
          onclick: () => proposeChange({ type: "revert", change_id: id }),
        },
        "Undo…",
      ),
    );
  return [
    createElement("h3", {}, "Changes so far"),
    createElement("ul", { id: "change-list" }, changes.map(renderChange)),
  ];
}
