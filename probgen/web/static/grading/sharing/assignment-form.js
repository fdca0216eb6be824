// The form with which the teacher assigns parts and sections to assistants.
import { createElement } from "../../dom.js";

const renderCheckbox = (name, value, ...label) =>
  createElement(
    "label",
    { class: "check" },
    createElement("input", { type: "checkbox", name, value }),
    label,
  );

/** Return the form for `parts` and `sections`. It awaits `submitAssignment(request)`. */
export function renderAssignmentForm(parts, sections, submitAssignment) {
  const message = createElement("p", { class: "error", role: "alert" });
  async function onsubmit(event) {
    event.preventDefault();
    const form = new FormData(event.target);
    try {
      await submitAssignment({
        assistants: form.get("assistants").split(/[,;]/),
        parts: form.getAll("part").map((index) => [parts[index].problem, parts[index].part]),
        sections: form.getAll("section").map((index) => sections[index]),
        is_split: form.has("split"),
        hides_names: form.has("hide"),
      });
    } catch (error) {
      message.textContent = error.message;
    }
  }
  const renderGroup = (legend, hint, checkboxes) =>
    createElement(
      "fieldset",
      {},
      createElement("legend", {}, legend, createElement("span", { class: "hint" }, ` ${hint}`)),
      createElement("div", { class: "choices" }, checkboxes),
    );
  return createElement(
    "form",
    { class: "panel", id: "assignment-form", onsubmit },
    createElement("h2", {}, "Give out a share"),
    createElement(
      "p",
      { class: "row" },
      createElement("label", { for: "assistant-names" }, "Assistants"),
      createElement("input", {
        id: "assistant-names",
        name: "assistants",
        type: "text",
        autocomplete: "off",
        placeholder: "Ann, Bo",
      }),
    ),
    renderGroup(
      "Parts",
      "Tick none for all of them.",
      parts.map((row, index) =>
        renderCheckbox(
          "part",
          `${index}`,
          createElement("b", {}, row.label),
          createElement("span", { class: "prompt" }, row.prompt.replaceAll("$", "")),
          createElement("span", { class: "hint" }, `${row.waiting} waiting`),
        ),
      ),
    ),
    sections.length > 0 &&
      renderGroup(
        "Sections",
        "Tick none for the whole class.",
        sections.map((section, index) => renderCheckbox("section", `${index}`, section)),
      ),
    renderCheckbox("split", "yes", "Split the answers evenly. Otherwise each assistant marks all."),
    renderCheckbox("hide", "yes", "Hide students’ names"),
    message,
    createElement("p", {}, createElement("button", { class: "primary" }, "Assign")),
  );
}
