// Drop zones for files and directories, with file inputs for keyboard access.
import { createElement } from "./dom.js";

const readEntryBatch = (reader) => new Promise(reader.readEntries.bind(reader));
const readFile = (entry) => new Promise(entry.file.bind(entry));

/** Resolve to `{ file, path }` for each file at or below the file system `entry`. */
async function listFiles(entry) {
  if (entry.isFile) return [{ file: await readFile(entry), path: entry.fullPath.slice(1) }];
  const reader = entry.createReader();
  const files = [];
  // `readEntries` returns a directory's entries in batches.
  for (
    let batch = await readEntryBatch(reader);
    batch.length;
    batch = await readEntryBatch(reader)
  ) {
    for (const child of batch) files.push(...(await listFiles(child)));
  }
  return files;
}

/** Resolve to `{ file, path }` for each file in a drop's `dataTransfer`. */
export function listDroppedFiles({ items }) {
  const fileLists = [...items]
    .filter((item) => item.kind === "file")
    .map((item) => {
      const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
      return entry?.isDirectory ? listFiles(entry) : [{ file, path: file.name }];
    });
  return Promise.all(fileLists).then((lists) => lists.flat());
}

// By default, the browser navigates to a file that is dropped outside a drop zone.
for (const name of ["dragover", "drop"]) {
  addEventListener(
    name,
    (event) => event.dataTransfer.types.includes("Files") && event.preventDefault(),
  );
}

/** Return a drop zone that calls `onFiles` with a list of `{ file, path }`. */
export function renderDropZone(id, label, onFiles, { accept, allowsMultiple } = {}) {
  function renderFileInput(inputId, text, attributes) {
    function onchange({ target }) {
      const files = [...target.files].map((file) => ({
        file,
        path: file.webkitRelativePath || file.name,
      }));
      target.value = "";
      if (files.length) onFiles(files);
    }
    return createElement(
      "label",
      { class: "button" },
      text,
      createElement("input", {
        id: inputId,
        type: "file",
        class: "visually-hidden",
        "aria-describedby": `${id}-label`,
        onchange,
        ...attributes,
      }),
    );
  }
  const createHoverHandler = (isOver) => (event) =>
    event.currentTarget.classList.toggle("drag-over", isOver);
  async function ondrop(event) {
    createHoverHandler(false)(event);
    event.preventDefault();
    event.stopPropagation();
    const files = await listDroppedFiles(event.dataTransfer);
    if (files.length) onFiles(files);
  }
  return createElement(
    "div",
    {
      class: "drop",
      ondragover: createHoverHandler(true),
      ondragleave: createHoverHandler(false),
      ondrop,
    },
    createElement("span", { id: `${id}-label` }, label),
    renderFileInput(id, allowsMultiple ? "Choose files" : "Choose a file", {
      accept,
      multiple: allowsMultiple,
    }),
    allowsMultiple && renderFileInput(`${id}-folder`, "Choose a folder", { webkitdirectory: true }),
  );
}
