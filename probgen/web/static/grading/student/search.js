// Finds students by any words of their name, id or address, whatever their case and accents.

const normalizeText = (text) =>
  text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\p{M}'’]/gu, "")
    .replace(/[øłđıß]/g, (letter) => ({ ø: "o", ł: "l", đ: "d", ı: "i", ß: "ss" })[letter]);
const splitWords = (text) => normalizeText(text).match(/[\p{L}\p{N}]+/gu) ?? [];

/** Return the `items` whose `getText(item)` contains every word of `query`, best match first. */
export function searchItems(items, query, getText) {
  const queryWords = splitWords(query);
  function rankItem(item) {
    const words = splitWords(getText(item));
    const tests = [
      (queryWord) => words.includes(queryWord),
      (queryWord) => words.some((word) => word.startsWith(queryWord)),
      (queryWord) => words.some((word) => word.includes(queryWord)),
    ];
    return tests.findIndex((test) => queryWords.every(test));
  }
  return items
    .map((item) => ({ item, rank: rankItem(item) }))
    .filter(({ rank }) => rank >= 0)
    .sort((first, second) => first.rank - second.rank)
    .map(({ item }) => item);
}
