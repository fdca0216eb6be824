// Adds a text input to each empty cell of a table that the student fills in.
const getCellText = (cell) =>
  cell.querySelector("input")?.value.trim() ?? cell.dataset.plain ?? cell.textContent.trim();

/** Set the minimum width of `input` to fit its text. */
function widen(input) {
  input.style.minWidth = `${input.value.length + 1.5}ch`;
}

const fillInTables = [...document.querySelectorAll("section table.form")].filter((table) =>
  table.closest("section").querySelector("[name]"),
);
for (const [tableIndex, table] of fillInTables.entries()) {
  for (const cell of table.querySelectorAll("td:empty")) {
    const [row, input] = [cell.parentElement, document.createElement("input")];
    input.ariaLabel = `${getCellText(table.rows[0].cells[cell.cellIndex])}, ${getCellText(row.cells[0])}`;
    input.dataset.cell = `${tableIndex} ${row.rowIndex} ${cell.cellIndex}`;
    Object.assign(input, { autocomplete: "off", maxLength: 14, oninput: () => widen(input) });
    cell.append(input);
  }
  if (!table.closest(".part") && !table.closest("section").querySelector("[data-fills]")) {
    table.parentElement.insertAdjacentHTML(
      "afterend",
      '<p class="note">This table is for your own working. It is not handed in.</p>',
    );
  }
}

/** Return the table of `part` as lines of text, or "" if nothing was typed into it. */
function tableText(part) {
  const table =
    part.querySelector("table.form") ??
    ("fills" in part.dataset && part.parentElement.querySelector("table.form"));
  if (!table || ![...table.querySelectorAll("input")].some((input) => input.value.trim())) {
    return "";
  }
  return [...table.rows].map((row) => [...row.cells].map(getCellText).join(" | ")).join("\n");
}
