// Reads a part's controls as the text that `probgen grade` accepts.
const isCheckable = (field) => field.type === "radio" || field.type === "checkbox";

/** Return the selected letters, a letter or "-" for each menu, or the typed text of `part`. */
function readControls(part) {
  const controls = [...part.querySelectorAll("[name]")];
  const values = controls.map((control) =>
    isCheckable(control) && !control.checked ? "" : control.value,
  );
  const hasMenus = controls[0].tagName === "SELECT";
  return (hasMenus && values.some(Boolean) ? values.map((value) => value || "-") : values).join("");
}
