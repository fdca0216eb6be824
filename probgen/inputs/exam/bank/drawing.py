"""Random selection of the questions that each form, student and practice page gets."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property

from probgen.engine.numeric.random_streams import create_rng, shuffle_items, sort_by_hash
from probgen.errors import ErrorCode, OptionName, ProbgenError
from probgen.inputs.exam.bank.options import BankOptions
from probgen.inputs.exam.bank.selection import Candidate, CandidateSelection


class QuestionPool:
    """The candidates of one bank problem, in an order that is seeded by the exam."""

    def __init__(self, selection: CandidateSelection, options: BankOptions, seed: str) -> None:
        self.candidates = {candidate.id: candidate for candidate in selection.candidates}
        self.count, self.options = selection.count, options
        self.stream_names = (seed, "bank", str(options.draw))

    @property
    def spare_count(self) -> int:
        """The number of candidates that a student does not get."""
        return len(self.candidates) - self.count

    @cached_property
    def ordered_ids(self) -> list[str]:
        """The candidates' ids in random order. The class gets the first `count`."""
        return self._interleave_strata(sort_by_hash(self.candidates, *self.stream_names))

    def _interleave_strata(self, ids: Sequence[str]) -> list[str]:
        """Return `ids` so that every prefix samples each stratum in proportion to its size."""
        strata = defaultdict[str, list[str]](list)
        for question_id in ids:
            strata[self.candidates[question_id].stratum].append(question_id)
        ranks = {
            question_id: index / len(members)
            for members in strata.values()
            for index, question_id in enumerate(members)
        }
        return sorted(ids, key=ranks.__getitem__)

    def draw_ids(
        self, form_index: int, version: Sequence[str], excluded_ids: Collection[str]
    ) -> list[str]:
        """Return the ids of the questions of `version` in the alternate form `form_index`."""
        ids = self.ordered_ids
        if not self.options.same:
            rng = create_rng(*self.stream_names, str(form_index), *version)
            ids = self._interleave_strata(shuffle_items(rng, ids))
        ids = [question_id for question_id in ids if question_id not in excluded_ids]
        if len(ids) < self.count:
            raise ProbgenError(
                "another problem asks some of these questions, which leaves {remaining_count} of "
                "the {count} that it needs. Choose other questions, or lower {option}.",
                ErrorCode.UNSATISFIABLE,
                remaining_count=len(ids),
                count=self.count,
                option=OptionName("count"),
            )
        start = form_index * self.count
        return [ids[(start + offset) % len(ids)] for offset in range(self.count)]

    def sort_candidates(self, ids: Collection[str]) -> list[Candidate]:
        """Return the candidates with `ids`, in the order of the file or of `questions`."""
        return [
            self.candidates[question_id] for question_id in sorted(ids, key=self._ranks.__getitem__)
        ]

    @cached_property
    def _ranks(self) -> dict[str, int]:
        return {question_id: index for index, question_id in enumerate(self.candidates)}


class QuestionDrawer:
    """A selector over all of an exam's pools, so that no sheet has a question twice."""

    def __init__(self, *, has_practice: bool) -> None:
        self.pools: list[QuestionPool] = []
        self._has_practice = has_practice

    def add_pool(self, pool: QuestionPool) -> None:
        """Register `pool`. Pools with fewer spare candidates draw first."""
        self.pools = sorted([*self.pools, pool], key=lambda member: member.spare_count)

    def draw_exam_ids(
        self, pool: QuestionPool, form_index: int, sitting_count: int, version: Sequence[str]
    ) -> list[str]:
        """Return the ids that `pool` puts on the sheet of `version`."""
        excluded_ids: set[str] = set()
        if form_index >= sitting_count and self._has_practice:
            for member in self.pools:
                excluded_ids.update(self.draw_public_ids(member, sitting_count))
        for member in self.pools[: self.pools.index(pool)]:
            excluded_ids.update(
                self._draw_member_ids(member, pool, form_index, version, excluded_ids)
            )
        return pool.draw_ids(form_index, version, excluded_ids)

    @staticmethod
    def _draw_member_ids(
        member: QuestionPool,
        pool: QuestionPool,
        form_index: int,
        version: Sequence[str],
        excluded_ids: Collection[str],
    ) -> Collection[str]:
        """Return the ids of `member` that `pool` must avoid."""
        if pool.options.same and not member.options.same:
            return member.candidates
        return member.draw_ids(form_index, version, excluded_ids)

    def list_reachable_ids(
        self, pool: QuestionPool, form_indexes: Collection[int], sitting_count: int
    ) -> set[str]:
        """Return the ids that `pool` can put on any sheet of the forms `form_indexes`."""
        if not pool.options.same:
            return set(pool.candidates)
        return {
            question_id
            for form_index in form_indexes
            for question_id in self.draw_exam_ids(pool, form_index, sitting_count, ())
        }

    def draw_public_ids(self, pool: QuestionPool, sitting_count: int) -> list[str]:
        """Return up to `pool.count` ids that are on no sitting's sheets, for published solutions.

        They come from the end of the order, which make-up exams reach last.
        """
        used_ids: set[str] = set()
        for member in self.pools:
            used_ids |= self.list_reachable_ids(member, range(sitting_count), sitting_count)
        for member in self.pools[: self.pools.index(pool)]:
            used_ids.update(_take_last_unused_ids(member, used_ids))
        return _take_last_unused_ids(pool, used_ids)


def _take_last_unused_ids(pool: QuestionPool, used_ids: Collection[str]) -> list[str]:
    unused_ids = [question_id for question_id in pool.ordered_ids if question_id not in used_ids]
    return unused_ids[-pool.count :]
