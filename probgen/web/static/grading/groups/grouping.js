// Partitions the pending cards of a part by their `group_key`, which the server computes.
import { isPending } from "../state.js";

export const UNGROUPED_KEY = "ungrouped";

// The answers that the grader took out of their groups, until the page is reloaded.
const excludedIds = new Set();
const getAnswerId = (card) => JSON.stringify([card.student, card.label, card.subject]);

/** Move `card` to the ungrouped answers, or return it to its group. */
export function setExcluded(card, isExcluded) {
  excludedIds[isExcluded ? "add" : "delete"](getAnswerId(card));
}

/**
 * Return the groups of two or more pending `cards`, largest first, and then all other pending cards
 * under `UNGROUPED_KEY`. The group `retainedKey` is listed even if one card is left in it.
 */
export function listGroups(cards, retainedKey) {
  const pendingCards = cards.filter(isPending);
  const groupsByKey = new Map();
  for (const card of pendingCards) {
    const { group_key: key, group_title: title } = card;
    if (!key || excludedIds.has(getAnswerId(card))) continue;
    if (!groupsByKey.has(key)) groupsByKey.set(key, { key, title, cards: [] });
    groupsByKey.get(key).cards.push(card);
  }
  const groups = [...groupsByKey.values()]
    .filter((group) => group.cards.length > 1 || group.key === retainedKey)
    .sort((first, second) => second.cards.length - first.cards.length);
  const groupedCards = new Set(groups.flatMap((group) => group.cards));
  const otherCards = pendingCards.filter((card) => !groupedCards.has(card));
  if (otherCards.length > 0) {
    groups.push({ key: UNGROUPED_KEY, title: "The others", cards: otherCards });
  }
  return groups;
}
