// Encodes and decodes the file of grades that an assistant saves. See assistant_files.py.

const MARKER = "probgen_assistant_marks";
const FORMAT = 1;

function computeCrc32(text) {
  let crc = -1;
  for (const byte of new TextEncoder().encode(text)) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc >>> 0;
}

/** Return the `{ name, text }` of the file that holds `grades` for `share`. */
export function encodeSavedFile({ gradebook_id, title, assistant }, grades) {
  const times = grades.map((grade) => Date.parse(grade.decided_at));
  const savedAt = new Date(times.reduce((latest, time) => Math.max(latest, time), Date.now()));
  const content = { gradebook_id, title, assistant, saved_at: savedAt.toISOString(), grades };
  const checksum = computeCrc32(JSON.stringify(content));
  const localTime = new Date(savedAt - savedAt.getTimezoneOffset() * 60_000).toISOString();
  return {
    name: `marks-${assistant}-${localTime.slice(0, 16).replace("T", "-").replace(":", "")}.json`,
    text: JSON.stringify({ [MARKER]: FORMAT, checksum, content }),
  };
}

/** Return the grades in the file `text`. Throw if it is damaged, or was not saved for `share`. */
export function decodeSavedFile(share, text) {
  let file = null;
  try {
    file = JSON.parse(text);
  } catch {}
  if (file?.[MARKER] !== FORMAT || file.checksum !== computeCrc32(JSON.stringify(file.content))) {
    throw new Error("it is damaged, or it is not a file that “Save my marks” made");
  }
  const { gradebook_id: gradebookId, title, assistant, grades } = file.content;
  if (gradebookId !== share.gradebook_id) throw new Error(`it is for another exam (“${title}”)`);
  if (assistant !== share.assistant) {
    throw new Error(`it holds the marks of ${assistant}, and this page is for ${share.assistant}`);
  }
  return grades;
}
