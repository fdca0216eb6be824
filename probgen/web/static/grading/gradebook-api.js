// The backend of `probgen serve`, which reaches the gradebook over HTTP. See backend.js.
import { buildUrl, getCurrentRoute, getJson, postJson } from "../api.js";

const route = getCurrentRoute();

/** Return the URL of `endpoint` for the open gradebook, with `extraParams` in its query string. */
export const buildGradebookUrl = (endpoint, extraParams) => buildUrl(endpoint, route, extraParams);

const sendGet = (endpoint, params) => getJson(buildGradebookUrl(endpoint, params));
const sendPost = (endpoint, body = {}) => postJson(buildGradebookUrl(endpoint), body);

// The rotation count by page id. It is part of the URL, so that the browser reloads the image.
const revisions = new Map();

/** Store `position` without waiting. The request outlives the page, and may arrive out of order. */
function savePosition(position) {
  const body = JSON.stringify({ position, time: performance.timeOrigin + performance.now() });
  // A stopped server is reported by the next save of a grade.
  fetch(buildGradebookUrl("position"), { method: "POST", body, keepalive: true }).catch(() => {});
}

export const serverBackend = {
  capabilities: {
    editReadings: true,
    editRubric: true,
    classActions: true,
    movePages: true,
    exportGrades: true,
    hideNames: true,
  },
  homeUrl: `./${location.hash}`,
  sendGet,
  sendPost,
  fetchOverview: () => sendGet("overview"),
  fetchCards: ({ problem, part }) => sendGet("cards", { problem, part }),
  saveEntries: (entries) => sendPost("give", { entries }),
  saveReplies: (replies) => sendPost("reply", { replies }),
  undoLastAction: () => sendPost("take-back"),
  exportGrades: () => sendPost("grade"),
  fetchPartSettings: ({ problem, part }, student) =>
    sendGet("part-settings", { problem, part, student }),
  previewPartChange: (request) => sendPost("part-change/preview", request),
  applyPartChange: (request) => sendPost("part-change", request),
  loadPosition: () => sendGet("position"),
  savePosition,
  getScanUrl: (page, area = []) =>
    buildGradebookUrl(`scan/${page}`, { area: area.join(","), revision: revisions.get(page) ?? 0 }),
  async rotatePage(page) {
    await sendPost(`rotate/${page}`);
    revisions.set(page, (revisions.get(page) ?? 0) + 1);
  },
};
