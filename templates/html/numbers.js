// Parses a typed number by the same rules as probgen/grading/scoring/answer_parser.py.
// The cases in tests/typed_numbers.toml test both.
const ASCII_BY_SYMBOL = { "⁺": "+", ᴇ: "e", "’": "'", "⁄": "/", "\u066b": "." };
const DASHES =
  /[\u2010-\u2015\u2043\u207b\u208b\u2212\u2796\u02d7\u058a\u05be\u2e3a\u2e3b\u30fc\ufe58\ufe63\uff70]/g;
const INVISIBLE_CHARACTERS = /[\u061c\ufeff\u200b-\u200f\u202a-\u202e\u2060-\u2069]/g;
const MONTH_NAMES =
  `january januar janner janvier enero janeiro gennaio januari february februar fevrier febrero fevereiro febbraio februari
  march marz mrz mars marzo marco maart mrt marts april avril abril aprile may mai mayo maio maggio mei maj june juni juin junio junho giugno
  july juli juillet julio julho luglio august aout agosto augustus augusti september septembre septiembre setembro settembre
  october oktober octobre octubre outubro ottobre november novembre noviembre novembro december dezember decembre diciembre dezembro dicembre desember`.split(
    /\s+/,
  );
const POWER_OF_TEN =
  /([\d.,]) ?(?:[×xX*·⋅∙]|\\times) ?10 ?(?:(?:\^|\*\*) ?[({]? ?([-+]?) ?(\d{1,3}) ?[)}]?|\^?([-+]?)([⁰¹²³⁴-⁹]{1,3}))/g;
const ANSWER_PREFIX = /^[^=≈<>]*(?:=[^=≈<>]*)?[=≈]\s*|^(?:about|approx\w*\.?|roughly|~)\s*/i;
const NUMBER_WITH_UNIT =
  /^(.*?[\d.)])\s*([%$£€¥]|°?\p{L}(?:[^\d=<>+,;?]*|[^\d=<>+,;?]*m[23])|°)?$/u;
const NOT_A_UNIT =
  /(?:^|[^\p{L}\p{N}_])(or|to|not|[xyi]|pi|π|less|more|fewer|minus|neg\w*|below|above|under|over|up|down|lower|higher|(in|de)creas\w*|drop\w*|fall\w*|ris\w*|loss|gain|smaller|greater)(?![\p{L}\p{N}_])/iu;

const expandFractions = (text) =>
  text.replace(/[¼-¾⅐-⅞]/g, (fraction) => ` ${fraction.normalize("NFKC")}`);

function normalizeSymbols(text) {
  return text
    .replace(INVISIBLE_CHARACTERS, "")
    .trim()
    .replace(/\s+/g, " ")
    .replace(DASHES, "-")
    .replace(
      /[⁺ᴇ’⁄\u066b\uff01-\uff5e]/g,
      (sign) => ASCII_BY_SYMBOL[sign] ?? sign.normalize("NFKC"),
    )
    .replace(/[\u0660-\u0669\u06f0-\u06f9]/g, (digit) => digit.charCodeAt(0) % 16)
    .replace(
      POWER_OF_TEN,
      (_, last, ...groups) => `${last}e${groups.slice(0, 4).join("").normalize("NFKC")}`,
    );
}

/** Return whether `text` is a date that resembles a number, as spreadsheet_dates.py does. */
function isDateText(text) {
  const [, day, separator, word] = text.match(/^([0-3]?\d)([-./ ]+)(?:de )?(\p{L}+)\.?$/u) ?? [];
  if (!word) {
    return /^(0[1-9] ?[./] ?[01]\d\.?|[0-3]?\d\/0[1-9]|\d{1,4}([-./]) ?\d{1,2}\2 ?\d{1,4}( [\d:]+)?)$/.test(
      text,
    );
  }
  const prefix = word.toLowerCase().normalize("NFKD").replace(/\p{M}/gu, "");
  return (
    separator.includes(".") ||
    /0[1-9]/.test(day) ||
    (prefix.length >= 3 && MONTH_NAMES.some((name) => name.startsWith(prefix)))
  );
}

function parseWithSeparators(text, decimalSeparator, groupSeparator) {
  const integerPattern = `[1-9]\\d{0,2}([${groupSeparator} '])\\d{3}(?:\\4\\d{3})*|\\d*`;
  const match = text.match(
    `^'?([-+]?) ?[$£€¥]? ?(-?)(${integerPattern})(?:[${decimalSeparator}]((?:\\d{3} )+\\d{1,3}|\\d*))?(?:[eE]([-+]?\\d{1,3}))? ?[%$£€¥]?$`,
  );
  if (!match || text.length > 40) return NaN;
  const [, sign, signAfterCurrency, digits, , fractionDigits, exponent] = match;
  const magnitude = Number(
    `0${digits.replace(/\D/g, "")}.${(fractionDigits || "0").replaceAll(" ", "")}e${exponent || 0}`,
  );
  const isValid =
    (digits || fractionDigits) &&
    !(sign === "-" && signAfterCurrency) &&
    (!magnitude || (magnitude >= 1e-20 && magnitude < 1e21));
  return isValid ? (sign === "-" || signAfterCurrency ? -magnitude : magnitude) : NaN;
}

function parseDecimal(text) {
  const [pointValue, commaValue] = [
    parseWithSeparators(text, ".", ","),
    parseWithSeparators(text, ",", "."),
  ];
  if (Number.isNaN(pointValue)) return commaValue;
  // 1,250 could be either of two numbers.
  return text.includes(",") && !Number.isNaN(commaValue) && commaValue !== pointValue
    ? NaN
    : pointValue;
}

/** Return the value of `typedText`, or NaN if it is not one unambiguous number. */
function readNumber(typedText, isProportion) {
  const text = normalizeSymbols(expandFractions(typedText.slice(0, 81)));
  const match =
    typedText.length <= 80 &&
    !isDateText(text) &&
    text.replace(ANSWER_PREFIX, "").replace(/\.$/, "").match(NUMBER_WITH_UNIT);
  if (!match || NOT_A_UNIT.test(match[2] ?? "")) return NaN;
  const [, sign, integerPart, numerator, denominator] =
    match[1].match(/^(?:(-?)(\d+) )?([^/]+?) ?\/ ?([^/]+)$/) ?? [];
  const value = numerator
    ? (parseDecimal(numerator) / parseDecimal(denominator) + Number(integerPart ?? 0)) *
      (sign ? -1 : 1)
    : parseDecimal(match[1]);
  const isPercent = isProportion && /^(%|per ?cent)$/i.test(match[2] ?? "");
  // Round away the floating-point error of division, which could move a value across a bound.
  return Number.isFinite(value) ? Number((isPercent ? value / 100 : value).toPrecision(15)) : NaN;
}
