"""Generation of one version of a bank problem."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from probgen.engine.builder.question import Question
from probgen.engine.numeric.random_streams import create_rng, parse_version_index, shuffle_items
from probgen.errors import format_list
from probgen.inputs.banks.questions import BankQuestion, FlashcardAnswer
from probgen.inputs.exam.bank import parts
from probgen.inputs.exam.bank.drawing import QuestionDrawer, QuestionPool
from probgen.inputs.exam.bank.options import BankOptions
from probgen.inputs.exam.bank.points import collect_file_points, resolve_points_each
from probgen.inputs.exam.bank.selection import Candidate
from probgen.model.grading import to_points
from probgen.model.record import Part, Points
from probgen.topics.common.base.exam_context import ExamContext
from probgen.topics.common.base.library import Library


class BankProblem:
    """A builder that adds the questions drawn from a pool to a `Question`."""

    def __init__(self, pool: QuestionPool, drawer: QuestionDrawer, notes: Sequence[str]) -> None:
        self._pool, self._drawer = pool, drawer
        self._points_each = resolve_points_each(pool)
        self._notes = [*notes, *self._describe_unused_options()]

    def has_public_questions(self, context: ExamContext) -> bool:
        """Return whether any question is on no sheet, so that its solution can be published."""
        return bool(self._drawer.draw_public_ids(self._pool, context.sitting_count))

    def build_problem(self, q: Question, options: BankOptions, library: Library) -> None:
        """Add the questions of the version that `q` identifies, as finished parts."""
        pool, context = self._pool, library.exam_context
        is_lms = q.identity.purpose not in ("exam", "practice")
        candidates = self._draw_candidates(q, context, is_lms)
        question_list = [
            self._build_lms_part(*item) if is_lms else self._build_sheet_part(q, *item)
            for item in self._iter_questions(candidates)
        ]
        if options.shuffle_questions and not is_lms:
            question_list = shuffle_items(q.rng, question_list)
        q.parts.question_list = question_list
        q.data_policy.is_fixed = not pool.spare_count
        q.metadata.notes += [*self._notes, *_describe_question_notes(candidates)]
        if options.same and pool.spare_count and not q.settings.is_solution_public:
            q.metadata.notes += self._describe_reused_questions(context)

    def _describe_reused_questions(self, context: ExamContext) -> Iterator[str]:
        """Yield notes on the questions that a form shares with others, or with an LMS file."""
        pool, sitting_count, form_index = self._pool, context.sitting_count, context.form_index
        form_count = max(sitting_count, form_index + 1)
        if form_count == 1:
            return
        list_ids = partial(self._drawer.list_reachable_ids, pool, sitting_count=sitting_count)
        if len(list_ids(range(form_count))) < pool.count * form_count:
            yield (
                f"it has too few questions to spare for {form_count} papers of {pool.count}, so "
                "the papers share some."
            )
        public_ids = self._drawer.draw_public_ids(pool, sitting_count)
        if shared_ids := list_ids([form_index]).intersection(public_ids):
            yield (
                "if you built an LMS file beside the first sheets, it shows the solutions to "
                f"{len(shared_ids)} of this paper's questions."
            )

    def _draw_candidates(self, q: Question, context: ExamContext, is_lms: bool) -> list[Candidate]:
        pool, version = self._pool, q.identity.version
        if q.settings.is_solution_public:
            ids = self._drawer.draw_public_ids(pool, context.sitting_count)
        elif is_lms and not pool.options.same:
            # An LMS fills each slot independently, so the slots get disjoint candidates.
            slots = (pool.ordered_ids[index :: pool.count] for index in range(pool.count))
            version_index = parse_version_index(version[0]) or 0
            return [pool.candidates[slot[version_index % len(slot)]] for slot in slots]
        else:
            ids = self._drawer.draw_exam_ids(
                pool, context.form_index, context.sitting_count, version
            )
        return pool.sort_candidates(ids)

    def _iter_questions(
        self, candidates: Sequence[Candidate]
    ) -> Iterator[tuple[str, BankQuestion, Points]]:
        """Yield each question's id, content and points. Flashcards may be merged into tables."""
        cards = [
            candidate.question
            for candidate in candidates
            if self._pool.options.flashcards == "matching"
            and parts.is_matchable_card(candidate.question)
        ]
        is_merged = len(cards) > 1
        for candidate in candidates:
            question = candidate.question
            if not (is_merged and parts.is_matchable_card(question)):
                yield candidate.id, question, self._get_points(question)
        if is_merged:
            for table_id, question, card_count in parts.group_flashcards(cards):
                yield table_id, question, to_points(self._get_points(question) * card_count)

    def _get_points(self, question: BankQuestion) -> Points:
        points = question.points if self._points_each is None else self._points_each
        return to_points(1 if points is None else points)

    def _build_sheet_part(
        self, q: Question, part_id: str, question: BankQuestion, points: Points
    ) -> Part:
        rng = q.rng if self._pool.options.shuffle_options else None
        return parts.build_part(part_id, question, points, rng)

    def _build_lms_part(self, part_id: str, question: BankQuestion, points: Points) -> Part:
        """Return a part that is equal in all versions, with `option_order` only if it may move."""
        is_shuffled = self._pool.options.shuffle_options
        rng = create_rng(*self._pool.stream_names, part_id) if is_shuffled else None
        part = parts.build_part(part_id, question, points, rng)
        is_movable = is_shuffled and parts.has_independent_options(question)
        return part if is_movable else replace(part, option_order=())

    def _describe_unused_options(self) -> Iterator[str]:
        pool, options = self._pool, self._pool.options
        answers = (candidate.question.answer for candidate in pool.candidates.values())
        if options.flashcards != "matching" and not any(
            isinstance(answer, FlashcardAnswer) for answer in answers
        ):
            yield "flashcards has no effect, because the file has none."
        if not options.same and not pool.spare_count:
            yield "same has no effect, because every question is asked. Set a lower count."
        has_own_points = options.points is not None or options.points_each is not None
        if pool.spare_count and not has_own_points and len(collect_file_points(pool)) > 1:
            yield (
                "the file's questions differ in points, so each drawn one is worth 1, to keep "
                "totals equal."
            )


def _describe_question_notes(candidates: Sequence[Candidate]) -> Iterator[str]:
    positions = defaultdict[str, list[str]](list)
    for question in (candidate.question for candidate in candidates):
        for note in question.notes:
            positions[note].append(question.position)
    for note, note_positions in positions.items():
        yield f"{format_list(note_positions, 40)}: {note}."
