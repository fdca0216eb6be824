// The editor's client-side state: the server's latest responses, and the edits not yet saved.
export const state = {
  route: { file: "", view: "edit", makeUp: 0 },
  catalogue: null,
  /** The gallery's search query, and the types and problem files that match it. */
  search: { query: "", matches: null },
  /** The open dialog that inserts a name, a function or a picture into a field. */
  insertion: null,
  /** The problem to expand, or to browse the bank of, once its exam has loaded. */
  arrival: null,
  exams: null,
  /** The problem files of the served directory. */
  questions: [],
  removedExam: null,
  renameDraft: null,
  errorMessage: "",
  connectionError: "",
  ...createExamState(),
  documents: ["sheet"],
  zoom: 1,
  /** The running or most recent job, by route. */
  jobs: new Map(),
};

/** Return the initial values of the state that belongs to one exam. */
export function createExamState() {
  return {
    outline: null,
    /** Each problem's name in the exam file, by a handle that survives renaming. */
    problemNames: new Map(),
    openHandle: null,
    /** The input that the outline does not reflect yet, by field id. */
    drafts: new Map(),
    /** The labels of the other settings that the last edit removed. */
    removedSettings: [],
    /** A description of what the last edit did, if the form does not show it. */
    notice: "",
    /** The query and the current page of the open bank browser. */
    bankBrowser: null,
    /** The running or most recent check of a problem file. */
    check: null,
    previewResult: null,
    previewError: null,
    versionIndex: 0,
    /** The problem that the preview scrolls to after its next refresh. */
    scrollTarget: null,
    outputs: null,
  };
}

let lastHandle = 0;

/** Return the stable handle of the problem called `name`, allocating one if it has none. */
export function getProblemHandle(name) {
  const entry = [...state.problemNames].find(([, problemName]) => problemName === name);
  if (!entry) state.problemNames.set(++lastHandle, name);
  return entry?.[0] ?? lastHandle;
}

let renderPage = () => {};

/** Register `render` as the function that `updateState` calls. */
export function setRenderer(render) {
  renderPage = render;
}

/** Merge `changes` into the state, and render the page. */
export function updateState(changes = {}) {
  Object.assign(state, changes);
  renderPage();
}
