// The backend of an assistant's file, over the cards in the file and the assistant's own grades.
// See ../backend.js for its methods.
import {
  computeRubricPoints,
  deductFromTypedGrade,
  hasCredits,
  roundPoints,
} from "../rubric-scoring.js";

const MAX_COMMENT_LENGTH = 2000;

const filterItems = (card, ids) => card.rubric.filter(({ id }) => ids.includes(id));

/** Return `card` with the assistant's `grade`, under the rubric and the maximum in this file. */
function applyGrade(card, grade, assistant) {
  if (!grade) return { ...card };
  const items = filterItems(card, grade.rubric_item_ids);
  // A deleted item may have been the answer's only credit, so the answer is graded again.
  const isOutdated = items.length < grade.rubric_item_ids.length && !hasCredits(items);
  let points = isOutdated ? null : computeRubricPoints(card, items);
  if (grade.points !== null && (grade.is_override || grade.rubric_item_ids.length === 0)) {
    const scale = card.out_of / grade.max_points;
    points = scale === 1 ? grade.points : roundPoints(grade.points * scale);
  }
  const comment = grade.comment || card.comment;
  if (points === null) return { ...card, comment };
  return {
    ...card,
    points,
    comment,
    verdict: "by-teacher",
    why: "",
    rubric_item_ids: items.map(({ id }) => id),
    is_override: grade.is_override,
    grader: assistant,
    decided_at: grade.decided_at,
  };
}

const createEmptyGrade = (card) => ({
  answer_id: card.subject,
  points: null,
  max_points: card.out_of,
  rubric_item_ids: [],
  is_override: false,
  comment: "",
});

/** Return the grade that results from a `GradeInput`. A reading of "-" confirms a blank box. */
function applyEntry(card, grade, { mark, reading, rubric_item_ids: ids, comment }) {
  const updated = { ...grade };
  const deductedPoints = ids ? deductFromTypedGrade(applyGrade(card, grade), ids) : null;
  const typedPoints = reading === "-" ? 0 : mark ? Number(mark) : deductedPoints;
  if (typedPoints !== null && !(typedPoints >= 0 && typedPoints <= card.out_of)) {
    throw new Error(`A mark must be from 0 to ${card.out_of}.`);
  }
  if (typedPoints !== null || ids) {
    const items = filterItems(card, ids ?? []);
    Object.assign(updated, {
      points: typedPoints ?? computeRubricPoints(card, items),
      max_points: card.out_of,
      rubric_item_ids: items.map(({ id }) => id),
      is_override: typedPoints !== null && items.length > 0,
    });
  }
  if (comment?.length > MAX_COMMENT_LENGTH) {
    throw new Error(`A comment may have ${MAX_COMMENT_LENGTH} characters. Shorten it.`);
  }
  // Encoding replaces any unpaired surrogate, which the importer would refuse.
  const text = comment && new TextDecoder().decode(new TextEncoder().encode(comment));
  if (text) updated.comment = text === "-" ? "" : text;
  return updated;
}

/** Return the URL of `area` of the page, given the image `url` of the card's `work` area. */
function cropImage({ url, width, height }, work, area) {
  if (area.length === 0 || area.every((side, index) => side === work[index])) return url;
  const scales = [width / (work[2] - work[0]), height / (work[3] - work[1])];
  const [left, top, right, bottom] = area.map((side, index) => {
    const axis = index % 2;
    return (Math.min(Math.max(side, work[axis]), work[axis + 2]) - work[axis]) * scales[axis];
  });
  const [cropWidth, cropHeight] = [right - left, bottom - top];
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="${cropWidth}" height="${cropHeight}"
    viewBox="${left} ${top} ${cropWidth} ${cropHeight}">
    <image href="${url}" width="${width}" height="${height}"/></svg>`;
  return `data:image/svg+xml,${encodeURIComponent(svg)}`;
}

/** Return the backend for `share`, which keeps grades in `store` and then calls `onChange()`. */
export function createShareBackend(share, store, onChange) {
  const answersById = new Map(
    share.parts.flatMap(({ row, cards }) => cards.map((card) => [card.subject, { row, card }])),
  );
  // For each action, the grades that it replaced.
  const undoStack = [];
  const getCard = (card) => applyGrade(card, store.getGrade(card.subject), share.assistant);

  return {
    capabilities: {},
    fetchOverview: () => ({
      title: `${share.title} · ${share.assistant}`,
      parts: share.parts.map(({ row, cards }) => ({
        ...row,
        waiting: cards.filter((card) => getCard(card).points === null).length,
      })),
      queries: [],
      missing: [],
      students: [],
      can_undo: undoStack.length > 0,
    }),
    fetchCards: ({ problem, part }) =>
      share.parts
        .find(({ row }) => row.problem === problem && row.part === part)
        .cards.map(getCard),
    saveEntries(entries) {
      const cards = entries.map((entry) => answersById.get(entry.subject).card);
      const changes = cards
        .map((card, index) => {
          const previous = store.getGrade(card.subject) ?? createEmptyGrade(card);
          return [previous, applyEntry(card, previous, entries[index])];
        })
        .filter(([previous, grade]) => JSON.stringify(previous) !== JSON.stringify(grade));
      for (const [, grade] of changes) store.setGrade(grade);
      if (changes.length > 0) undoStack.push(changes.map(([previous]) => previous));
      onChange();
      return cards.map(getCard);
    },
    undoLastAction() {
      const grades = undoStack.pop();
      if (!grades) return null;
      grades.forEach(store.setGrade);
      onChange();
      const { row, card } = answersById.get(grades[0].answer_id);
      return [card.student, row.problem, row.part];
    },
    getScanUrl: (page, area = []) =>
      cropImage(share.images[page], answersById.get(page).card.work, area),
    loadPosition: store.loadPosition,
    savePosition: store.savePosition,
  };
}
