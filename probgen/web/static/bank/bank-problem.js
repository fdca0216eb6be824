// Adds question banks to the exam, and summarizes the bank of the expanded problem.

import { uploadFile } from "../api.js";
import { applyEdit } from "../autosave.js";
import { $, createElement } from "../dom.js";
import { renderDropZone } from "../drop-zone.js";
import { state, updateState } from "../state.js";
import { formatBankChoice, openBankBrowser, renderRejectedCount } from "./bank-browser.js";

const isBankFile = ({ file }) =>
  state.catalogue.bank_suffixes.some((suffix) => file.name.toLowerCase().endsWith(suffix));
const isPictureFile = ({ file }) => file.type.startsWith("image/");

/**
 * Upload the banks in `files`, with the pictures that they may refer to by relative path.
 * Resolve to the paths of the banks.
 */
export async function uploadBanks(files) {
  const visibleFiles = files.filter(({ file }) => !/^(\.|~\$|thumbs\.db)/i.test(file.name));
  const otherFile = visibleFiles.find((item) => !isBankFile(item) && !isPictureFile(item));
  if (otherFile) {
    throw new Error(
      `${otherFile.file.name} is not a question bank. Save it as Word (.docx), text or a spreadsheet.`,
    );
  }
  if (!visibleFiles.some(isBankFile)) {
    throw new Error(
      "Drop a picture on the text box that it belongs to, or together with its bank.",
    );
  }
  for (const { file, path } of visibleFiles.filter(isPictureFile)) {
    if ((await uploadFile(file, path, ".")).toLowerCase() !== path.normalize().toLowerCase()) {
      throw new Error(
        `The picture ${path} cannot be saved under that name. Put the bank and its pictures in a new folder, and drop that.`,
      );
    }
  }
  const paths = [];
  for (const { file, path } of visibleFiles.filter(isBankFile))
    paths.push(await uploadFile(file, path, "."));
  return paths;
}

/** Add a problem for each bank in `files`, or update the problem that has an earlier copy of it. */
export async function addDroppedBanks(files) {
  $("#gallery").close();
  const { route } = state;
  const paths = await uploadBanks(files).catch((error) =>
    updateState({ errorMessage: error.message }),
  );
  for (const value of paths ?? []) {
    if (route !== state.route || !(await applyEdit({ do: "add-bank", value }))) return;
  }
  if (paths?.length !== 1) return;
  $("#problems [aria-expanded=true]")?.focus();
  if (state.notice) $("#bank")?.close();
  else openBankBrowser(state.openHandle);
}

/** Return a drop zone for question banks. */
export const renderBankDropZone = (id = "bank-file") =>
  renderDropZone(id, "Drop a question bank here", addDroppedBanks, {
    accept: state.catalogue.bank_suffixes.join(),
  });

/** Return the size of the `bank` of the problem with `handle`, and the button that browses it. */
export function renderBankSummary(handle, bank) {
  return createElement(
    "div",
    { class: "field" },
    createElement(
      "p",
      {},
      formatBankChoice(bank),
      " ",
      renderRejectedCount(bank, () => openBankBrowser(handle, "rejected")),
    ),
    createElement(
      "button",
      { id: "browse-bank", onclick: () => openBankBrowser(handle) },
      "Look through and choose…",
    ),
  );
}
