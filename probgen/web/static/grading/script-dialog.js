// The modal dialog that shows every scanned page of one student.
import { $, createElement } from "../dom.js";
import { backend } from "./backend.js";
import {
  FOOTER_TOP,
  NAME_AREA_HEIGHT,
  renderPageAssignmentForm,
  renderRotateButton,
  renderScan,
} from "./components.js";
import { actions, shouldHideNames, state } from "./state.js";

/** Open the dialog on the pages of `card`, scrolled to the page of its answer. */
export function showAllPages(card) {
  const { movePages } = backend.capabilities;
  const pageElements = card.pages.map((page) => {
    const area = shouldHideNames()
      ? [0, page === card.pages[0] ? NAME_AREA_HEIGHT : 0, 1, FOOTER_TOP]
      : [];
    const reassignForm =
      movePages &&
      createElement(
        "details",
        {},
        createElement("summary", {}, "This page is someone else's"),
        renderPageAssignmentForm(
          { ref: page, page, has_code: !card.rotatable_pages.includes(page), run: [] },
          state.overview,
          actions.submitReplies,
        ),
      );
    const image = renderScan(page, area, { alt: "A page of the script" });
    return createElement(
      "div",
      { "data-page": page },
      image,
      movePages && card.rotatable_pages.includes(page) && renderRotateButton(page, area, image),
      reassignForm,
    );
  });
  $("#leaves").replaceChildren(...pageElements);
  $("#all-pages").showModal();
  $("#leaves").focus();
  Promise.allSettled([...$("#leaves").querySelectorAll("img")].map((image) => image.decode())).then(
    () => $(`[data-page="${card.page}"]`)?.scrollIntoView(),
  );
}
