// Checks the answers on a practice page, and reveals each solution one step at a time.
// The credit follows probgen/answer_kinds. The cases in tests/typed_answers.toml test both.

/** Return the class name and the message for an answer that earns the fraction `credit`. */
function formatVerdict(credit = 0, note = "") {
  if (credit === 1) return ["right", `Right. ${note}`];
  if (!credit) return ["wrong", `Not yet. ${note}`];
  return ["partial", `Partly right: ${Math.round(100 * credit)}% of the credit. ${note}`];
}

function judgeNumber(text, { bounds, isProportion, mistakes }) {
  const value = readNumber(text, isProportion);
  if (Number.isNaN(value)) return ["", "Type one number, such as -1.25 or 5/4."];
  const isWithin = ([low, high]) => Number(low) <= value && value <= Number(high);
  if (isWithin(bounds)) return formatVerdict(1);
  // The ranges of adjacent mistakes meet at their midpoint, so this finds the nearest.
  const matches = mistakes.filter((mistake) => mistake.bounds && isWithin(mistake.bounds));
  const [match] = matches.sort((first, second) => second.credit - first.credit);
  return formatVerdict(match?.credit, match?.why);
}

function judgeChoice(letter, { answer, mistakes }) {
  if (!letter) return ["", "Choose an option first."];
  if (letter === answer) return formatVerdict(1);
  return formatVerdict(mistakes.find((mistake) => mistake.answer === letter)?.credit);
}

function judgeSelectAll(letters, { answer, optionCount }) {
  if (!letters) return ["", "Select at least one option first."];
  if (letters === answer) return formatVerdict(1);
  const rightCount = [...letters].filter((letter) => answer.includes(letter)).length;
  const [wrongCount, wrongTotal] = [letters.length - rightCount, optionCount - answer.length];
  return formatVerdict(
    Math.max(0, rightCount / answer.length - wrongCount / wrongTotal),
    `Right options selected: ${rightCount} of ${answer.length}. Wrong options selected: ${wrongCount} of ${wrongTotal}.`,
  );
}

function judgeMatching(letters, { answer }) {
  if (!letters) return ["", "Choose an option for each row first."];
  const wrongRows = [...answer].flatMap((letter, row) => (letters[row] === letter ? [] : row + 1));
  if (!wrongRows.length) return formatVerdict(1);
  return formatVerdict(
    1 - wrongRows.length / answer.length,
    `Look again at ${wrongRows.length > 1 ? "rows" : "row"} ${wrongRows.join(", ")}.`,
  );
}

function judgeShortText(text, { spellings, isCaseSensitive, mistakes }) {
  if (!text.trim()) return ["", "Type an answer first."];
  const knownAnswers = [...spellings.map((answer) => ({ answer, credit: 1 })), ...mistakes];
  const normalize = (answer) => normalizeShortText(answer, isCaseSensitive);
  const match = knownAnswers.find(({ answer }) => normalize(answer) === normalize(text));
  if (!match && knownAnswers.some(({ answer, credit }) => credit && isNearMiss(text, answer))) {
    return [
      "",
      "That is close to an accepted answer, so a teacher would decide. Check your spelling, or compare it with the solution.",
    ];
  }
  if (!match && !isDifferentWord(text, spellings[0])) {
    return [
      "",
      "That is not a listed answer, so a teacher would decide. Compare it with the solution.",
    ];
  }
  return formatVerdict(match?.credit, match?.why);
}

/** By answer kind, the function that returns a class name and a message for an answer. */
const JUDGES = {
  number: judgeNumber,
  choice: judgeChoice,
  "select-all": judgeSelectAll,
  matching: judgeMatching,
  "short-text": judgeShortText,
};

/** Return a copy of the feedback of each selected option of `part` that has any. */
function listOptionNotes(part) {
  const notes = part.querySelector("template")?.content.children ?? [];
  return [...part.querySelectorAll("input[name]")].flatMap((option, index) => {
    if (!option.checked || !notes[index]?.hasChildNodes()) return [];
    const note = notes[index].cloneNode(true);
    if (option.type === "radio") return note;
    const line = document.createElement("p");
    line.append(`${option.value}: `, note);
    return line;
  });
}

/** Return the verdict on the answer in `part`, as a class name followed by the message's nodes. */
function judgeAnswer(part, answerKey) {
  return [...JUDGES[answerKey.kind](readControls(part), answerKey), ...listOptionNotes(part)];
}

for (const part of document.querySelectorAll(".part")) {
  const verdict = part.querySelector(".verdict");
  const revealButton = part.querySelector(".reveal");
  function showVerdict(className, ...children) {
    verdict.className = `verdict ${className}`;
    verdict.replaceChildren(...children);
  }
  if (verdict) {
    const checkPart = () => showVerdict(...judgeAnswer(part, JSON.parse(verdict.dataset.check)));
    const button = Object.assign(document.createElement("button"), {
      type: "button",
      className: "judge",
      textContent: "Check",
      onclick: checkPart,
    });
    button.setAttribute("aria-describedby", revealButton.getAttribute("aria-describedby"));
    revealButton.before(button);
    part.addEventListener(
      "keydown",
      ({ key, target }) => key === "Enter" && target.name && checkPart(),
    );
    part.addEventListener("input", () => showVerdict(""));
  }

  revealButton.addEventListener("click", () => {
    const [nextStep, ...remainingSteps] = part.querySelectorAll(".steps > :not(.shown)");
    if (nextStep) nextStep.classList.add("shown");
    else for (const step of part.querySelectorAll(".shown")) step.classList.remove("shown");
    revealButton.textContent = !nextStep
      ? "Show a step"
      : remainingSteps.length
        ? "Show the next step"
        : "Hide the solution";
    fitWide(part);
  });
}
