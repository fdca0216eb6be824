// The Build view: a button for each format, and the list of issued builds for reprinting.

import { buildUrl, postJson } from "./api.js";
import { createElement } from "./dom.js";
import {
  getCurrentJob,
  renderDownloads,
  renderJobStatus,
  renderMakeUpTabs,
  runJob,
} from "./jobs.js";
import { state } from "./state.js";

const STATUS_MESSAGES = {
  none: "",
  current: "Up to date.",
  stale: "Out of date: the exam has changed since these were built.",
  unknown: "These may be out of date: it is not known what they were built from.",
  foreign: "The files in this folder were made from another seed, so they are not offered.",
};

function renderFormatRow({ format, title, status, downloads: labels }) {
  const onclick = () =>
    runJob(format, (route) => postJson(buildUrl("build", route), { formats: [format] }));
  return createElement(
    "section",
    { class: "format", "data-key": format, "aria-label": title },
    createElement(
      "button",
      {
        class: format === "pdf" && "primary",
        "aria-disabled": getCurrentJob().isRunning && "true",
        onclick,
      },
      `Build ${title}`,
    ),
    createElement(
      "div",
      {},
      createElement(
        "p",
        { class: status === "current" ? "hint" : "warning" },
        STATUS_MESSAGES[status],
      ),
      renderDownloads("build", labels, status === "stale"),
      renderJobStatus(format),
    ),
  );
}

function renderBuildRow({ code, title, made: buildTime, sheets }, index) {
  const job = getCurrentJob();
  function onsubmit(event) {
    event.preventDefault();
    const selectedCode = event.target.elements.sheet.value;
    runJob(code, async (route) => {
      const runningJob = getCurrentJob();
      await postJson(buildUrl("reprint", route), { code: selectedCode });
      runningJob.reprintedCode = selectedCode;
    });
  }
  const renderOption = ([sheetCode, id, name]) =>
    createElement("option", { value: sheetCode }, `${name || `Version ${id}`} · ${sheetCode}`);
  return createElement(
    "tr",
    { "data-key": code },
    createElement(
      "td",
      {},
      new Date(buildTime * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }),
      !index && createElement("div", { class: "hint" }, "The latest"),
    ),
    createElement(
      "td",
      {},
      title,
      createElement(
        "div",
        { class: "hint" },
        `${sheets.length} ${sheets.length > 1 ? "sheets" : "sheet"} · build ${code}`,
      ),
    ),
    createElement(
      "td",
      {},
      createElement(
        "form",
        { class: "row", onsubmit },
        createElement(
          "select",
          { name: "sheet", "aria-label": `Sheets of build ${code} to reprint` },
          createElement("option", { value: code }, "All its sheets"),
          sheets.map(renderOption),
        ),
        createElement("button", {}, "Reprint"),
      ),
      job.name === code &&
        job.reprintedCode &&
        renderDownloads(job.reprintedCode, ["Sheets", "Keys"]),
      renderJobStatus(code),
    ),
  );
}

/** Return the Build view. */
export function renderBuildView() {
  const { builds } = state.outputs;
  return createElement(
    "div",
    { class: "column" },
    renderMakeUpTabs(true),
    builds && [
      createElement("h2", {}, "Build"),
      builds.formats.map(renderFormatRow),
      renderDownloads(
        "build",
        builds.others,
        builds.formats.some((format) => format.status === "stale"),
      ),
      createElement("h2", {}, "Papers issued"),
      builds.papers.length
        ? createElement(
            "table",
            { id: "papers" },
            createElement(
              "thead",
              {},
              createElement(
                "tr",
                {},
                ["Built", "Paper", "Reprint"].map((name) => createElement("th", {}, name)),
              ),
            ),
            createElement("tbody", {}, builds.papers.map(renderBuildRow)),
          )
        : createElement(
            "p",
            { class: "hint" },
            "None yet. Every paper that you build stays here, to reprint and to mark.",
          ),
    ],
  );
}
