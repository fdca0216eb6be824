// The editor's preview: the rendered pages of one version, and their toolbar.

import { getDraft, refreshPreview, setFieldValue } from "./autosave.js";
import { $, createElement } from "./dom.js";
import { getFieldId } from "./fields.js";
import { state, updateState } from "./state.js";

const DOCUMENTS_BY_LABEL = { Sheet: ["sheet"], Key: ["key"], Both: ["sheet", "key"] };
const ZOOM_LEVELS = [0.5, 0.67, 0.8, 1, 1.25, 1.5, 2, 3];

// Pages are slow to rasterize, and loading="lazy" would load several outside the viewport.
const visibilityObserver = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (isIntersecting) {
      visibilityObserver.unobserve(target);
      target.src = target.dataset.page;
    } else {
      target.removeAttribute("src");
    }
  }
});

function updatePreview(changes) {
  updateState(changes);
  refreshPreview();
}

function renderZoomButton(step, label, symbol) {
  const zoom = ZOOM_LEVELS[ZOOM_LEVELS.indexOf(state.zoom) + step];
  function onclick() {
    const scrollPositions = [...document.querySelectorAll(".pages")].map((container) => [
      container,
      container.scrollTop / container.scrollHeight,
    ]);
    updateState({ zoom });
    for (const [container, fraction] of scrollPositions) {
      container.scrollTop = fraction * container.scrollHeight;
    }
  }
  return createElement("button", { "aria-label": label, disabled: !zoom, onclick }, symbol);
}

function renderToolbar({ versions, index }) {
  const [id, name] = versions[index];
  const createStepHandler = (offset) => () =>
    updatePreview({
      versionIndex:
        (((state.versionIndex + offset) % versions.length) + versions.length) % versions.length,
    });
  const field = Object.values(state.outline.settings)
    .flat()
    .find((setting) => setting.keys[0] === "redraw");
  function regenerateVersion() {
    const fieldId = getFieldId(null, field.keys);
    const value = [...(getDraft(fieldId, field)?.displayValue ?? field.value ?? []), id];
    setFieldValue(fieldId, field, null, value, { value }, false);
  }
  const renderDocumentButton = ([label, documents]) => {
    const onclick = () =>
      updatePreview({
        documents,
        scrollTarget: (state.openHandle || state.outline.question) && {
          handle: state.openHandle,
          isForced: true,
        },
      });
    return createElement(
      "button",
      { "aria-pressed": String(String(documents) === String(state.documents)), onclick },
      label,
    );
  };
  return createElement(
    "div",
    { id: "toolbar" },
    createElement(
      "div",
      { class: "button-group" },
      Object.entries(DOCUMENTS_BY_LABEL).map(renderDocumentButton),
    ),
    createElement(
      "div",
      { class: "button-group" },
      createElement(
        "button",
        { "aria-label": "Previous version", onclick: createStepHandler(-1) },
        "‹",
      ),
      createElement(
        "select",
        {
          "aria-label": "Version to show",
          value: index,
          onchange: ({ target }) => updatePreview({ versionIndex: Number(target.value) }),
        },
        versions.map(([, versionName], value) => createElement("option", { value }, versionName)),
      ),
      createElement("button", { "aria-label": "Next version", onclick: createStepHandler(1) }, "›"),
    ),
    field &&
      createElement(
        "button",
        { "data-once": true, title: `Only ${name} gets other numbers`, onclick: regenerateVersion },
        "Redraw this sheet",
      ),
    createElement(
      "div",
      { class: "button-group" },
      renderZoomButton(-1, "Zoom out", "−"),
      createElement("output", { "aria-label": "Zoom" }, `${Math.round(state.zoom * 100)}%`),
      renderZoomButton(1, "Zoom in", "+"),
    ),
  );
}

function formatErrorLocation() {
  const { previewError, outline } = state;
  if (outline.question) {
    const row = outline.question.rows.find(({ id }) => id === previewError.problem);
    return row && (row.kind ? `Part ${row.label}. ` : `“${row.label}”: `);
  }
  const index = outline.problems.findIndex(([name]) => name === previewError.problem);
  const field = Object.values(outline.settings)
    .flat()
    .find(({ keys }) => keys[0] === previewError.keys[0]);
  return index >= 0 ? `${index + 1}. ${outline.problems[index][1]}: ` : field && `${field.label}. `;
}

/** Return the preview pane. */
export function renderPreview() {
  const preview = state.previewResult?.preview;
  const renderDocument = ([name, imageIds]) => {
    const title = name === "key" ? "Key" : "Sheet";
    const renderPage = (imageId, index) =>
      createElement("img", {
        alt: `${title}, page ${index + 1}`,
        "data-page": `pictures/${imageId}.svg`,
        style: `width: ${state.zoom * 100}%`,
      });
    return createElement(
      "div",
      { id: name, class: "pages", role: "group", "aria-label": title, tabindex: 0 },
      imageIds.map(renderPage),
    );
  };
  return createElement(
    "section",
    { id: "preview", class: state.previewError && "stale", "aria-label": "Preview" },
    preview && renderToolbar(preview),
    state.previewError &&
      createElement(
        "p",
        { id: "preview-error", class: "error" },
        formatErrorLocation(),
        state.previewError.message,
      ),
    createElement(
      "div",
      { id: "documents" },
      preview && Object.entries(preview.pages).sort().reverse().map(renderDocument),
    ),
  );
}

/** After a render, load the visible page images and scroll to `state.scrollTarget`. */
export function syncPreviewElements() {
  for (const image of document.querySelectorAll(".pages img")) {
    if (image.getAttribute("src") !== image.dataset.page) visibilityObserver.observe(image);
  }
  const { scrollTarget, previewResult, outline, documents, previewError } = state;
  if (
    !scrollTarget ||
    previewError ||
    !$("#preview") ||
    previewResult?.stamp !== outline.stamp ||
    !documents.every((name) => previewResult.preview?.pages[name])
  ) {
    return;
  }
  state.scrollTarget = null;
  const problem =
    previewResult.preview.problems[
      outline.question
        ? 0
        : previewResult.names.indexOf(state.problemNames.get(scrollTarget.handle))
    ];
  if (scrollTarget.handle && !problem) return;
  for (const name of documents) {
    const [container, start] = [$(`#${name}`), problem?.places[name] ?? 0];
    const laterPositions = previewResult.preview.problems
      .map((otherProblem) => otherProblem?.places[name])
      .filter((position) => position > start);
    const getPixelOffset = (position) => {
      const page = container.children[Math.floor(position)];
      return page ? page.offsetTop + (position % 1) * page.offsetHeight : container.scrollHeight;
    };
    const [top, bottom] = [
      getPixelOffset(start),
      problem ? getPixelOffset(Math.min(...laterPositions)) : container.clientHeight / 2,
    ];
    const isInView =
      top < container.scrollTop + container.clientHeight * 0.7 &&
      bottom > container.scrollTop + container.clientHeight * 0.3;
    if (scrollTarget.isForced || !isInView) container.scrollTop = top - 24;
  }
}
