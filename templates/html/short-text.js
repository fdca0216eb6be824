// Compares short texts by the same rules as probgen/answer_kinds/short_text.py.
// The cases in tests/typed_answers.toml test both.
const ARTICLES = ["a", "an", "the"];
const SYNONYM_GROUPS = [
  ["yes", "y", "yeah", "yep", "true", "correct"],
  ["no", "n", "nope", "not", "false", "incorrect"],
];
const SHORT_NUMBER =
  /^([-+]?(?:\d{0,15}[.,])?\d{1,15})(%?)$|^([-+]?\d{1,15})\/([1-9]\d{0,14})(%?)$/;

/** Return `text` without trailing punctuation, spaces and, by default, case. */
function normalizeShortText(text, isCaseSensitive = false) {
  const spaced = normalizeSymbols(text)
    .replace(/([0-9])(?=[⁰¹²³⁴-⁹])/g, "$1^")
    .normalize("NFKC")
    .replace(/\s+/g, " ")
    .trim();
  // After a digit or a single letter, an exclamation mark is a factorial.
  const stripped = spaced.replace(/[.,;:?。 ]+$/, "").replace(/(\p{L}{2}) ?!+$/u, "$1") || spaced;
  const joined = stripped.replace(/ /g, (space, index) =>
    /^\p{Nd} \p{Nd}$/u.test(stripped.slice(index - 1, index + 2)) ? space : "",
  );
  return isCaseSensitive ? joined : joined.toLowerCase();
}

/** Return the lower-case words of `text` without accents. Articles are omitted if possible. */
function splitWords(text) {
  const folded = text.toUpperCase().toLowerCase().replaceAll("ς", "σ").normalize("NFKD");
  const words = folded.replace(/\p{Mn}/gu, "").match(/[\p{L}\p{N}]+/gu) ?? [];
  const contentWords = words.filter((word) => !ARTICLES.includes(word));
  return contentWords.length ? contentWords : words;
}

/** Return the values of `text` if it is a decimal, a fraction or a percentage. */
function listNumericValues(text) {
  const match = normalizeShortText(text).match(SHORT_NUMBER);
  if (!match) return [];
  const value = match[1] ? Number(match[1].replace(",", ".")) : match[3] / match[4];
  const values = match[2] || match[5] ? [value, value / 100] : [value];
  return values.map((number) => Number(number.toPrecision(15)));
}

/** Return the optimal string alignment distance: edits and swaps of adjacent characters. */
function computeEditDistance(first, second) {
  const rows = [Array.from({ length: second.length + 1 }, (_, column) => column)];
  for (let row = 1; row <= first.length; row++) {
    rows[row] = [row];
    for (let column = 1; column <= second.length; column++) {
      const isSwap =
        row > 1 &&
        column > 1 &&
        first[row - 1] === second[column - 2] &&
        first[row - 2] === second[column - 1];
      rows[row][column] = Math.min(
        rows[row - 1][column] + 1,
        rows[row][column - 1] + 1,
        rows[row - 1][column - 1] + (first[row - 1] === second[column - 1] ? 0 : 1),
        isSwap ? rows[row - 2][column - 2] + 1 : Infinity,
      );
    }
  }
  return rows[first.length][second.length];
}

const isDigits = (text) => /^\p{Nd}+$/u.test(text);

function isSimilarWord(typed, key) {
  if (isDigits(key) || key.length < 3) return typed === key || typed === `${key}s`;
  const maxDistance = key.length < 6 ? 1 : Math.max(2, Math.floor(key.length / 4));
  const isInflected =
    Math.min(typed.length, key.length) > 3 &&
    (typed.startsWith(key.slice(0, -1)) || key.startsWith(typed));
  return isInflected || computeEditDistance(typed, key) <= maxDistance;
}

/** Return whether `answer`, which is no near miss of `spelling`, is certainly wrong. */
function isDifferentWord(answer, spelling) {
  if (/^[ .,;:?!-]*$/.test(answer)) return true;
  const [answerWords, keyWords] = [splitWords(answer), splitWords(spelling)];
  if (answerWords.length !== 1 || keyWords.length !== 1) return false;
  const [typed, key] = [answerWords[0], keyWords[0]];
  return (
    /^\p{L}+$/u.test(typed + key) &&
    (typed.length === 1) === (key.length === 1) &&
    !SYNONYM_GROUPS.some((group) => group.includes(typed) && group.includes(key))
  );
}

/** Return whether `answer` resembles `spelling` closely enough to need review. */
function isNearMiss(answer, spelling) {
  const keyValues = listNumericValues(spelling);
  if (listNumericValues(answer).some((value) => keyValues.includes(value))) return true;
  const [answerWords, keyWords] = [splitWords(answer), splitWords(spelling)];
  if (!keyWords.length) return normalizeShortText(answer).includes(normalizeShortText(spelling));
  if (!answerWords.length) return false;
  const [typedText, keyText] = [answerWords.join(""), keyWords.join("")];
  return (
    isSimilarWord(typedText, keyText) ||
    (keyText.length > 3 && !isDigits(keyText) && typedText.includes(keyText)) ||
    (keyWords.length > 1 && typedText === keyWords.map((word) => word[0]).join("")) ||
    keyWords.every((key) => answerWords.some((word) => isSimilarWord(word, key))) ||
    answerWords.every((word) => keyWords.some((key) => isSimilarWord(word, key)))
  );
}
