"""Answer-free views of a version for students, and the blocks that sheets and keys share."""

from collections.abc import Iterable, Iterator
from itertools import takewhile

from msgspec import Struct
from msgspec.structs import replace

from probgen.answer_kinds.base import Control
from probgen.answer_kinds.registry import get_answer_kind
from probgen.errors import format_count
from probgen.model.document import (
    Blocks,
    Figure,
    Paragraph,
    Picture,
    Row,
    Span,
    Styled,
    Table,
    Text,
)
from probgen.model.record import ExamMetadata, Part, PartTask, Points, Problem, Version
from probgen.writers.files.filenames import make_data_filename
from probgen.writers.markup import labels

COVER_TABLE_ROW_COUNT = 20


class PartView(Struct, frozen=True):
    """A part without its answer or solution."""

    label: str
    kind: str
    points: Points
    task: PartTask


class ProblemView(Struct, frozen=True):
    """A problem without its answers or solutions."""

    number: int
    title: str
    points: Points
    intro: Blocks
    follows: int
    parts: tuple[PartView, ...]
    heading: str
    is_question_list: bool


class VersionView(Struct, frozen=True):
    """A version without its answers or solutions."""

    id: str
    name: str | None
    large_print: bool
    points: Points
    problems: tuple[ProblemView, ...]


def build_continuation_note(problem: "Problem | ProblemView") -> Blocks:
    """Return a paragraph that refers to the problem that `problem` continues, or ()."""
    return (
        (Paragraph((Styled(labels.format_continuation_note(problem.follows), "italic"),)),)
        if problem.follows
        else ()
    )


def build_intro(problem: Problem, version_id: str) -> Blocks:
    """Return the introduction of `problem`, followed by the name of any data file."""
    if not problem.attachment:
        return problem.intro
    filename = Styled(make_data_filename(version_id, problem), "code")
    return (*problem.intro, Paragraph(("Your file is ", filename, ".")))


def has_multiple_selections(part: "Part | PartView") -> bool:
    """Return whether `part` is answered by selecting more than one option."""
    kind = get_answer_kind(part)
    return kind.allows_several or kind.get_control(part.task) is Control.GRID


def uses_question_layout(problem: "Problem | ProblemView", part: "Part | PartView") -> bool:
    """Return whether `writers.questions` sets `part` on a sheet, from its own measurements."""
    return problem.is_question_list or has_multiple_selections(part)


def has_key_entry(problem: Problem, part: Part) -> bool:
    """Return whether `writers.questions` sets `part` in a key."""
    return bool(part.spellings) or uses_question_layout(problem, part)


def _has_equal_points(problem: "Problem | ProblemView") -> bool:
    return problem.is_question_list and len({part.points for part in problem.parts}) == 1


def format_problem_points(problem: "Problem | ProblemView", point_noun: str) -> str:
    """Return the points in the heading of `problem`, with each question's if they are equal."""
    total = format_count(problem.points, point_noun)
    if len(problem.parts) > 1 and _has_equal_points(problem):
        return labels.format_equal_points(total, problem.parts[0].points)
    return total


def list_points_suffixes(problem: "Problem | ProblemView") -> list[Text]:
    """Return the points that follow each prompt of `problem`: () if the heading states them."""
    if _has_equal_points(problem):
        return [()] * len(problem.parts)
    return [(f"\u00a0[{part.points:g}]",) for part in problem.parts]


def find_credit_rules(problems: Iterable["Problem | ProblemView"]) -> dict[int, dict[int, str]]:
    """Return each distinct credit rule, by the indexes of the first problem and part with it."""
    rules: dict[int, dict[int, str]] = {}
    stated_rules = {""}
    for problem_index, problem in enumerate(problems):
        parts: Iterable[Part | PartView] = problem.parts
        for part_index, part in enumerate(parts):
            if (rule := get_answer_kind(part).credit_rule) not in stated_rules:
                stated_rules.add(rule)
                rules.setdefault(problem_index, {})[part_index] = rule
    return rules


def remove_grader_notes(blocks: Blocks) -> Blocks:
    """Return `blocks` without the paragraphs that are meant for the grader."""
    return tuple(
        block for block in blocks if not (isinstance(block, Paragraph) and block.is_for_grader)
    )


def build_key_blocks(part: Part) -> Blocks:
    """Return the exhibit and solution steps of `part`; a solved figure replaces a blank one."""
    exhibit, working = part.task.exhibit, part.solution.working
    has_solution_figure = part.task.room is None and any(
        isinstance(block, Figure) for block in working
    )
    return (
        *(block for block in exhibit if not (has_solution_figure and isinstance(block, Figure))),
        *working,
    )


def get_answer_pictures(part: Part) -> Blocks:
    """Return the pictures that end a written part's working, which follow its model answer."""
    if part.kind != "text" or part.spellings or part.solution.answer in ((), ("As above.",)):
        return ()
    blocks = reversed(part.solution.working)
    return tuple(takewhile(lambda block: isinstance(block, Picture), blocks))[::-1]


def omit_answer_pictures(blocks: Blocks, part: Part) -> Blocks:
    """Return `blocks`, which end with the working of `part`, without its answer's pictures."""
    return blocks[: len(blocks) - len(get_answer_pictures(part))]


def is_answered_in_table(problem: "Problem | ProblemView", part: "Part | PartView") -> bool:
    """Return whether `part` is answered in a fill-in table of its exhibit or of `problem`."""

    def has_form(blocks: Blocks) -> bool:
        items = (
            item
            for block in blocks
            for item in (block.items if isinstance(block, Row) else (block,))
        )
        return any(isinstance(item, Table) and item.style == "form" for item in items)

    unruled_parts = (
        candidate
        for candidate in problem.parts
        if candidate.kind == "text" and candidate.task.room is None
    )
    first_unruled_part = next(
        (candidate for candidate in unruled_parts if not candidate.task.exhibit), None
    )
    return has_form(part.task.exhibit) or (part is first_unruled_part and has_form(problem.intro))


def add_print_instructions(metadata: ExamMetadata) -> ExamMetadata:
    """Return `metadata` with print-only instructions, and no appendix if it has a handout."""
    extra_instructions = []
    if metadata.compact:
        extra_instructions.append(Paragraph((Styled(labels.OWN_PAPER, "bold"),)))
    if metadata.has_handout:
        extra_instructions.append(Paragraph((labels.HANDOUT,)))
    appendix = () if metadata.has_handout else metadata.appendix
    return replace(
        metadata, instructions=(*metadata.instructions, *extra_instructions), appendix=appendix
    )


def build_points_tables(version: Version, point_noun: str) -> Blocks:
    """Return the cover page's tables of points per problem, with an empty score column."""
    rows: list[tuple[Text, ...]] = [
        ((problem.heading,), (f"{problem.points:g}",), ()) for problem in version.problems
    ]
    rows.append(((Styled("Total", "bold"),), (Styled(f"{version.points:g}", "bold"),), ()))
    header = (("Problem",), (f"{point_noun.capitalize()}s",), ("Score",))
    return tuple(
        Table("lcc", header, tuple(rows[start : start + COVER_TABLE_ROW_COUNT]), style="form")
        for start in range(0, len(rows), COVER_TABLE_ROW_COUNT)
    )


def build_student_view(version: Version) -> VersionView:
    """Return the view of `version` that contains no answers."""
    problems = tuple(
        ProblemView(
            problem.number,
            problem.title,
            problem.points,
            build_intro(problem, version.id),
            problem.follows,
            tuple(
                PartView(part.label, part.kind, part.points, part.task) for part in problem.parts
            ),
            problem.heading,
            problem.is_question_list,
        )
        for problem in version.problems
    )
    return VersionView(version.id, version.name, version.large_print, version.points, problems)


def iter_table_spans(part: Part) -> Iterator[Span]:
    """Yield the tables in the working of `part` as inline text, column by column."""
    for table in (block for block in part.solution.working if isinstance(block, Table)):
        for header, *cells in zip(table.header, *table.rows, strict=False):
            yield from (" ", *header, ": ")
            yield from (span for cell in cells[:-1] for span in (*cell, ", "))
            yield from (*cells[-1], ".")
