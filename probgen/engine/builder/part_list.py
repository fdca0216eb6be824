"""The registry of a question's available parts and of the parts that the exam selects."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from probgen.engine.builder.part_drafts import AvailablePart, PartDraft, format_part_letter
from probgen.engine.builder.quantities import QuantityRegistry
from probgen.engine.builder.question_state import QuestionSettings
from probgen.engine.builder.series_context import SeriesState
from probgen.errors import ErrorCode, PartId, ProbgenError
from probgen.model.record import Part


class PartRegistry:
    """An ordered registry of a question's available parts and asked parts."""

    def __init__(
        self, settings: QuestionSettings, series: SeriesState, quantities: QuantityRegistry
    ) -> None:
        self._settings = settings
        self._series = series
        self._quantities = quantities
        self._is_suppressed = False
        self.available: dict[str, AvailablePart] = {}
        self.drafts: list[PartDraft] = []
        """The parts that are asked."""
        self.question_list: list[Part] = []
        """A bank's questions, which need no solving. If there are any, `drafts` is empty."""
        self.referenced_ids: set[str] = set()
        """The parts that an exhibit names by their letters."""
        self.fixed_ids: set[str] = set()
        """The parts whose verdict is the same in every version, even if their text varies."""
        self.answer_inputs: dict[str, Collection[str]] = {}
        """By part, the quantities that select its answer or that its model answer quotes."""

    def _get_explicit_request(self, part_id: str) -> bool | None:
        """Return whether the settings request `part_id`, or None if they do not specify it."""
        if self._is_suppressed:
            return False
        if part_id in self._settings.edited_parts:
            return True
        requested_parts = self._settings.requested_parts
        return None if requested_parts is None else part_id in requested_parts

    def is_requested(self, part_id: str, default: bool = True) -> bool:
        """Return whether the part `part_id` is to be asked.

        Without an `ask` list, `default` applies unless an earlier problem asked or printed it.
        """
        if (is_requested := self._get_explicit_request(part_id)) is not None:
            return is_requested
        preceding = self._series.preceding
        return default and not (
            preceding and preceding.is_quantity_known(part_id, self._quantities.evaluator)
        )

    def is_asked(self, part_id: str) -> bool:
        """Return whether the part `part_id` is among `drafts`."""
        return any(draft.id == part_id for draft in self.drafts)

    def register_part(self, part_id: str, part: AvailablePart) -> bool:
        """Add `part` to `available`, and return whether it is requested."""
        if part_id in self.available:
            raise ProbgenError(
                'the part "{part}" is written twice. Give each its own id.',
                ErrorCode.CONFLICT,
                part=PartId(part_id),
            )
        self.available[part_id] = part
        return self.is_requested(part_id, part.default)

    def add_draft_unless_redundant(self, draft: PartDraft) -> None:
        """Append `draft`, unless it repeats an earlier problem and is requested only by default."""
        preceding = self._series.preceding
        if self._get_explicit_request(draft.id) or not (
            preceding and preceding.is_part_redundant(draft)
        ):
            self.drafts.append(draft)

    @contextmanager
    def suppress_parts(self) -> Iterator[None]:
        """Ignore parts added in the block, to reuse only another type's opening and givens."""
        was_suppressed, self._is_suppressed = self._is_suppressed, True
        try:
            yield
        finally:
            self._is_suppressed = was_suppressed
            self.available.clear()

    def set_prerequisites(self, *part_ids: str) -> None:
        """Record that the most recently added part depends on the earlier parts `part_ids`."""
        if self.drafts and self.drafts[-1].id == next(reversed(self.available)):
            draft = self.drafts[-1]
            draft.task = replace(
                draft.task, after=tuple(part_id for part_id in part_ids if self.is_asked(part_id))
            )

    def reference_part(self, part_id: str) -> str | None:
        """Add `part_id` to `referenced_ids`, and return its letter, or None if it is not asked."""
        ids = [draft.id for draft in self.drafts]
        self.referenced_ids.add(part_id)
        return format_part_letter(ids.index(part_id)) if part_id in ids else None
