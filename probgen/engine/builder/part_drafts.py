"""Data structures for the parts of a question that is being built."""

from collections.abc import Sequence

from msgspec import Struct, field

from probgen.model.document import Text
from probgen.model.record import PartKind, PartTask, Points, Solution


class Option(Struct, frozen=True):
    """One option of a multiple-choice part.

    Args:
        text: The option's Markdown.
        right: Whether it is correct, or a condition, which grading can also evaluate on a
            student's values.
        why: The explanation that the key prints.
        also: A second condition under which a student may validly select it.
    """

    text: str
    right: bool | str = False
    why: str = ""
    also: str = ""


class PartDraft(Struct):
    """A part as its problem type defined it, without worked steps, ranges or mistakes."""

    id: str
    kind: PartKind
    points: Points | None
    """None if the points are derived from the estimated effort."""
    task: PartTask
    solution: Solution = field(default_factory=Solution)
    target_names: Sequence[str] = ()
    """The quantities that its solution computes."""
    correct_option_indexes: Sequence[int] = ()
    """One index for a choice, several for a select-all part, and one for each premise."""
    is_shuffled: bool = False
    has_explicit_line_count: bool = False
    has_explicit_points: bool = False
    """Whether the exam file sets the points, which excludes them from the division of a total."""
    points_group: str = ""
    """Parts in the same group get equal points, whichever of them has the shared steps."""
    stated_names: frozenset[str] = frozenset()
    """The quantities that its prompt gives."""
    answer_source: str = ""
    """The Markdown of a written part's model answer."""
    answer_conditions: Sequence[str] = ()
    """The conditions that select its correct options or spellings."""
    spellings: tuple[str, ...] = ()
    """The correct texts of a short-text part."""
    is_case_sensitive: bool = False
    tolerance: str = ""
    """The instructor's tolerance of a number part, as in `Part.tolerance`."""

    @property
    def correct_options(self) -> frozenset[Text]:
        """The texts of the correct options. In a matching part, each follows its premise."""
        options = [self.task.options[index] for index in self.correct_option_indexes]
        premises = self.task.premises or [()] * len(options)
        return frozenset(
            premise + option for premise, option in zip(premises, options, strict=True)
        )

    @property
    def correct_option_index(self) -> int:
        """The index of the first correct option, or 0 if the part has no options."""
        return next(iter(self.correct_option_indexes), 0)


class AvailablePart(Struct, frozen=True):
    """A part that a problem type can ask, whether or not this exam asks it."""

    kind: PartKind
    points: Points | None
    default: bool
    prompt: str
    """The prompt with the course's glossary applied, and its placeholders unfilled."""


def format_part_letter(index: int) -> str:
    """Return the letters of the part at `index`: "a" for 0, and "aa" for 26."""
    return (format_part_letter(index // 26 - 1) if index >= 26 else "") + chr(ord("a") + index % 26)
