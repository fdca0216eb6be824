// Shared by the Build and Mark views: runs jobs, and renders their progress and output files.

import { buildUrl, formatRouteHash, getJson } from "./api.js";
import { flushDrafts, getRejectedDrafts } from "./autosave.js";
import { createElement } from "./dom.js";
import { state, updateState } from "./state.js";

const PROGRESS_POLL_MS = 250;

const getRouteKey = ({ file, view, makeUp, inMoodle }) =>
  JSON.stringify([file, view, makeUp, inMoodle]);

/** Return the running or most recent job of the current route, or an empty object. */
export const getCurrentJob = () => state.jobs.get(getRouteKey(state.route)) ?? {};

/** Fetch the builds or grades of the current route, and store them with `revision`. */
export async function reloadOutputs(revision) {
  const { route } = state;
  const outputs = await getJson(buildUrl(route.view === "build" ? "builds" : "marks", route)).catch(
    (error) => ({ error: error.message }),
  );
  if (route === state.route) updateState({ outputs: { ...outputs, revision } });
}

/** Run `task(route)`, which resolves to notes, unless a job is running in this view. */
export async function runJob(name, task) {
  if (!getCurrentJob().isRunning) await enqueueJob(name, task);
}

/** Queue `task(route)` in this view's job. Its tasks' notes and errors are shown together. */
export async function enqueueJob(name, task) {
  if (getCurrentJob().isRunning) {
    getCurrentJob().queue.push(task);
    updateState();
    return;
  }
  const { route } = state;
  const job = { name, isRunning: true, progress: [0, 1], queue: [task], notes: [] };
  state.jobs.set(getRouteKey(route), job);
  function showProgress(progress) {
    job.progress = progress;
    updateState();
  }
  const timer = setInterval(
    () => getJson("progress").then(showProgress, () => {}),
    PROGRESS_POLL_MS,
  );
  while (job.queue.length) {
    const nextTask = job.queue.shift();
    updateState();
    try {
      await flushDrafts();
      if (route.view === "build" && getRejectedDrafts().length) {
        throw new Error("A change is not saved. Correct it or drop it first.");
      }
      job.notes = [...new Set([...job.notes, ...((await nextTask(route)) ?? [])])];
    } catch (error) {
      job.error = job.error ? `${job.error}\n${error.message}` : error.message;
    }
    if (state.route.file && state.route.view !== "edit") await reloadOutputs();
  }
  clearInterval(timer);
  job.isRunning = false;
  updateState();
}

/** Return the progress, errors and notes of the current job, if it is called `name`. */
export function renderJobStatus(name) {
  const job = getCurrentJob().name === name ? getCurrentJob() : {};
  return createElement(
    "div",
    { role: "status" },
    job.isRunning &&
      createElement("progress", {
        "aria-label": "Working",
        value: job.progress[0] > 0 && job.progress[0],
        max: job.progress[1],
      }),
    job.queue?.length > 0 &&
      createElement("p", { class: "hint" }, `Queued: ${job.queue.length} more.`),
    job.error && createElement("p", { class: "error" }, job.error),
    !job.isRunning &&
      job.notes?.length > 0 &&
      createElement(
        "ul",
        { class: "notes" },
        job.notes.map((note) => createElement("li", {}, note)),
      ),
  );
}

/** Return a download link for each label. `source` is "build", "marks" or a reprint's code. */
export function renderDownloads(source, labels, isStale = false) {
  const renderLink = (label) =>
    createElement(
      "a",
      { class: "download", href: buildUrl("download", state.route, { place: source, label }) },
      label,
      isStale && createElement("span", { class: "warning" }, " (out of date)"),
    );
  return createElement("div", { class: "downloads" }, labels.map(renderLink));
}

/** Return tabs for the exam and its make-ups, and for a new make-up if `canAdd`. */
export function renderMakeUpTabs(canAdd) {
  const { route, outputs, catalogue } = state;
  const builtNumbers = outputs.make_ups ?? [];
  const nextNumber = Math.max(0, ...builtNumbers) + 1;
  const numbers = [
    ...new Set([
      0,
      ...builtNumbers,
      route.makeUp,
      ...(canAdd && nextNumber <= catalogue.most_make_ups ? [nextNumber] : []),
    ]),
  ];
  const formatLabel = (number) =>
    !number ? "The exam" : builtNumbers.includes(number) ? `Make-up ${number}` : "A new make-up";
  const renderLink = (makeUp) =>
    createElement(
      "a",
      {
        href: formatRouteHash({ ...route, makeUp, inMoodle: false }),
        "aria-current": makeUp === route.makeUp && "true",
      },
      formatLabel(makeUp),
    );
  return [
    numbers.length > 1 &&
      createElement("nav", { class: "tabs", "aria-label": "Which paper" }, numbers.map(renderLink)),
    route.makeUp > 0 &&
      canAdd &&
      createElement(
        "p",
        { class: "hint" },
        "A make-up is as hard as the exam, and shares no story or concept item with it.",
      ),
    outputs.error && createElement("p", { class: "error", role: "alert" }, outputs.error),
  ];
}
