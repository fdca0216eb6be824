// Sends HTTP requests to the server, and converts routes to and from the URL's hash.

// The tab's id survives a reload, but a duplicated tab does not inherit it.
const tabId = sessionStorage.getItem("tab") ?? crypto.randomUUID();
addEventListener("pageshow", () => sessionStorage.removeItem("tab"));
sessionStorage.removeItem("tab");
addEventListener("pagehide", () => sessionStorage.setItem("tab", tabId));

/** Return the route in the URL's hash, as `{ file, view, makeUp, inMoodle, exam }`. */
export function getCurrentRoute() {
  const [file, view, makeUp, gradebookName] = location.hash.slice(1).split("/");
  const decode = (text = "") => new URLSearchParams(`f=${text}`).get("f");
  // In the question view, `file` is a problem file, and `exam` is the exam that it was opened from.
  if (view === "question") return { file: decode(file), view, exam: decode(makeUp) };
  return {
    file: decode(file),
    view: view || "edit",
    makeUp: Number(makeUp) || 0,
    inMoodle: gradebookName === "moodle",
  };
}

/** Return the URL hash of a route, omitting trailing default values. */
export const formatRouteHash = ({ file, view = "edit", makeUp = 0, inMoodle }) =>
  `#${encodeURIComponent(file)}/${view}/${makeUp}${inMoodle && view === "mark" ? "/moodle" : ""}`.replace(
    /(\/edit)?\/0$/,
    "",
  );

/** Return the URL hash of the question view of the problem file `file`. */
export const formatQuestionHash = (file, exam = "") =>
  `#${encodeURIComponent(file)}/question/${encodeURIComponent(exam)}`;

/** Return the URL of `endpoint` for a route, with `extraParams` added to the query string. */
export const buildUrl = (
  endpoint,
  { file = "", makeUp = 0, inMoodle = false, view = "", exam = "" } = {},
  extraParams = {},
) =>
  `${endpoint}?${new URLSearchParams({ file, view, exam, make_up: makeUp, in_moodle: Number(inMoodle), tab: tabId, ...extraParams })}`;

async function parseResponse(request) {
  const response = await request.catch(() => {
    throw new Error("probgen has stopped. Start it again, and go on in the tab that it opens.");
  });
  const body = await response.json().catch(() => ({ message: "That file is too large." }));
  if (!response.ok) {
    throw Object.assign(new Error(body.message), { status: response.status, saved: body.saved });
  }
  return body;
}

/** Send a GET request, and resolve to its JSON response. Reject with the server's message. */
export const getJson = (url) => parseResponse(fetch(url));

/** Send `body` as JSON, and resolve to the JSON response. Reject with the server's message. */
export const postJson = (url, body) =>
  parseResponse(fetch(url, { method: "POST", body: JSON.stringify(body) }));

/** Upload `file`, and resolve to its path relative to the served directory. */
export const uploadFile = (file, name = file.name, directory = "") =>
  postFile(buildUrl("upload", {}, { name, folder: directory }), file);

/** Send the content of `file`, and resolve to the JSON response. */
export async function postFile(url, file) {
  // A deleted file would otherwise raise the same error as a stopped server.
  await file
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => {
      throw new Error(`${file.name}: it cannot be read. Add it again.`);
    });
  return parseResponse(fetch(url, { method: "POST", body: file }));
}
