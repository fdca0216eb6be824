"""Formatting of the commands' results as text."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from probgen.errors import (
    Message,
    format_count,
    format_list,
)
from probgen.model.output_paths import OutputPaths
from probgen.writers.format import OutputSpec
from probgen.writers.registry import FORMATS

if TYPE_CHECKING:
    from probgen.model.grading import PaperCandidate
    from probgen.services.assign import AssignResult
    from probgen.services.building.output import BuildResult
    from probgen.services.catalogue import Catalogue, OptionEntry, TypeEntry
    from probgen.services.check import CheckReport
    from probgen.services.grade import GradeResult
    from probgen.services.solve import SolveResult

BUILD_OUTPUTS = (
    OutputSpec(OutputPaths.STUDENTS, "safe to hand out"),
    OutputSpec(OutputPaths.PRACTICE, "self-checking pages, with other numbers than the exam"),
    *(output for entry in FORMATS.values() for output in entry.outputs),
    OutputSpec(
        f"{OutputPaths.ENTRY_GRID_STEM}.csv",
        "type the answers in here, and give it to probgen grade",
    ),
    OutputSpec(f"{OutputPaths.KEYS}/", "each version's key"),
    OutputSpec(OutputPaths.RECORD, "everything that was issued: keep it"),
)
GRADE_FILE_DESCRIPTIONS = {
    "marks.csv": "every mark, and the totals",
    "to-mark.csv": "what waits for you, and what you have marked",
    "report.pdf": "how the class did",
    "feedback/": "a page for each student",
    "returned/": "each finished script's own pages, with its marks",
}
FORMULA_AGREEMENT_LABELS = {
    "proved": "Proved equal",
    "equal": "Equal on every draw, though not proved",
    "near": "Equal only as far as the givens are rounded",
}


def format_json(result: object) -> str:
    """Return `result` as indented JSON."""
    import msgspec

    return json.dumps(msgspec.to_builtins(result), indent=1)


def format_build_result(result: BuildResult) -> str:
    """Return the summary of a build or reprint, with its main files and its notes."""
    names = [path.relative_to(result.output_directory).as_posix() for path in result.files]
    lines = [
        f"Wrote {format_count(result.version_count, 'version')} to {result.output_directory} "
        f"(build {result.build})"
    ]
    lines += [
        f"  {output.path_prefix:<21} {output.description}"
        for output in BUILD_OUTPUTS
        if output.description and any(name.startswith(output.path_prefix) for name in names)
    ]
    return "\n".join([*lines, *map(str, list_build_notes(result))])


def list_build_notes(result: BuildResult) -> list[str | Message]:
    """Return the notes of a build, preceded by a backup note if any file was backed up."""
    backup_note = (
        f"Files that you had edited or added were moved to: {format_list(result.backup_paths, 3)}"
    )
    return [backup_note, *result.messages] if result.backup_paths else list(result.messages)


SOLVE_SUMMARY_TEMPLATES = {
    "line": 'Fitted "{y}" on "{x}", from {rows}. For pairs, groups or counts, say which with --as.',
    "sample": 'Summarised "{x}", from {rows}.',
    "pairs": 'Analysed "{x}" less "{y}", from {rows}.',
    "groups": 'Compared "{x}" by "{y}", from {rows}.',
    "categories": 'Counted "{x}", from {rows}.',
    "table": 'Tabulated "{x}" by "{y}", from {rows}.',
}


def format_solve_result(result: SolveResult) -> str:
    """Return the summary of `probgen solve`, with its notes and the PDF's path."""
    rows = format_count(int(result.values["n"].value), "case")
    summary = SOLVE_SUMMARY_TEMPLATES[result.layout].format(x=result.x, y=result.y, rows=rows)
    return "\n".join([summary, *result.notes, f"Wrote {result.pdf}"])


def format_check_report(report: CheckReport) -> str:
    """Return the statistics, failures and warnings of each problem in `report`."""
    lines = []
    for problem in report.problems:
        lines.append(
            f"{problem.id}: {format_count(problem.draws, 'draw')}, "
            f"{format_count(len(problem.failures), 'failure')}, "
            f"{format_count(problem.repeats, 'repeat')}"
        )
        lines += [f"  {part:<22} {distribution}" for part, distribution in problem.spreads.items()]
        if problem.derived:
            lines.append(
                f"  sympy derived every closed value of {format_count(problem.derived, 'draw')}."
            )
        lines += [
            f"  {FORMULA_AGREEMENT_LABELS[agreement]}: {formula}"
            for formula, agreement in problem.others.items()
        ]
        causes: dict[str, list[str]] = {}
        for failure in problem.failures:
            causes.setdefault(failure.cause, []).append(failure.version)
        for cause, versions in list(causes.items())[:20]:
            lines.append(
                f'  FAILED with seed "{report.seed}", version {format_list(versions)}: {cause}'
            )
        for mistake, versions in problem.inseparable.items():
            lines.append(
                f"  Mistake inside the range, so left off the key ({mistake}): "
                f"version {format_list(versions, 5)}"
            )
        for part, versions in problem.loose.items():
            lines.append(
                f"  Range over 5% of the answer ({part}): version {format_list(versions, 5)}"
            )
        for metric, counts in problem.uneven.items():
            frequencies = format_list(f"{value} in {count}" for value, count in counts.items())
            lines.append(f"  Uneven: {metric} ({frequencies})")
    lines += report.notes
    return "\n".join([*lines, "Every draw passed." if report.passed else "Some draws failed."])


def list_grading_notes(result: GradeResult) -> list[str]:
    """Return the notes on missing pages, held submissions and rejected files."""
    held_items = (item for item in result.queries if item.kind in ("attempt", "sheet"))
    # Any other `student` query is in `rejections`.
    renames = [
        item.text
        for item in result.queries
        if item.kind == "student" and item.text not in result.rejections
    ]
    return [
        *_truncate_lines(result.notes),
        *_truncate_lines(
            [f"Missing from the scans: {description}." for description in result.missing_pages]
        ),
        *_truncate_lines(
            [f"Held: {item.name or item.student}. {item.text}" for item in held_items]
        ),
        *_truncate_lines(
            [
                f"{grade.part.label} of {student.name or student.id} waits for you, since "
                f"{grade.comment}."
                for student in result.scripts
                for grade in student.marks
                if grade.is_disputed
            ]
        ),
        *_truncate_lines([f"Possibly one student: {text}" for text in renames]),
        *_truncate_lines([f"Set aside: {reason}" for reason in result.rejections]),
    ]


def format_paper_choices(papers: Sequence[PaperCandidate], keys: Iterable[str]) -> Iterator[str]:
    """Yield a label line, prefixed with its entry in `keys`, and a details line per paper."""
    for key, paper in zip(keys, papers, strict=True):
        yield f"  {key}  {paper.label}"
        yield _wrap_text(paper.details, 6)


def _describe_class_review_items(result: GradeResult) -> Iterator[str]:
    held_count_text = format_count(sum(student.is_held for student in result.scripts), "student")
    for paper in (paper for paper in result.papers if paper.is_selected):
        yield f"Handed out: {paper.label} ({paper.code}). To change that, give --build."
        yield f"The grid for that paper is {result.grid}."
    yield from (
        f"Held: {held_count_text}. {item.text}" for item in result.queries if item.kind == "fit"
    )
    for problem in result.empty_problems:
        yield f"{problem.name} is empty for: {format_list(problem.student_names, 8)}."
    if result.empty_problems:
        number = result.empty_problems[0].number
        yield f"Type them in. If they were left blank, give --blank {number} or --blank all."
    if result.needs_paper:
        yield (
            f"Held: {held_count_text}. This exam has papers that differ. "
            "Which paper was handed out?"
        )
        yield from format_paper_choices(result.papers, [f"--build {p.code}" for p in result.papers])
        yield "  --build by-code  Several were, and each row has the code printed on its sheet."
        yield "Grade again with one of these. The answers are kept, and your reply will be too."


def format_grade_result(result: GradeResult) -> str:
    """Return the summary of `probgen grade`, with its files and what remains to be graded."""
    lines = [
        f"Marked {format_count(len(result.scripts), 'student')} in all, "
        f"in {result.gradebook_directory}"
    ]
    path_parts = (path.relative_to(result.gradebook_directory).parts for path in result.files)
    for name in dict.fromkeys(f"{first}/" if rest else first for first, *rest in path_parts):
        if name in GRADE_FILE_DESCRIPTIONS:
            lines.append(f"  {name:<21} {GRADE_FILE_DESCRIPTIONS[name]}")
        elif name.endswith("-import.csv"):
            lines.append(f"  {name:<21} for your gradebook")
    if not result.scripts and not result.queries:
        lines.append("No answers yet. Name a filled-in entry.csv, saved answers or scans.")
    lines += [*list_grading_notes(result), *_describe_class_review_items(result)]
    if result.needs_paper:
        return "\n".join(lines)
    if result.pending:
        lines.append(
            f"Waiting for you, and not yet in any total: {format_count(result.pending, 'answer')}."
        )
    if result.pending or result.queries:
        lines.append("Fill in the mark column of to-mark.csv, then grade again.")
        lines.append("Or mark on screen, in probgen serve.")
    if result.absent_students:
        lines.append(f"Nothing yet from: {format_list(result.absent_students, 30)}.")
    return "\n".join(lines)


def format_assign_result(result: AssignResult) -> str:
    """Return the summary of `probgen assign`."""
    if not result.progress:
        return "Nothing is assigned. Name an assistant, with --part or --section."
    lines = [f"Wrote {path}, for {name}" for name, path in result.files.items()]
    lines += result.notes
    if result.files:
        lines.append("Send each assistant their file, and give what they save to probgen grade.")
    return "\n".join(lines)


def _truncate_lines(lines: Sequence[str], max_count: int = 20) -> list[str]:
    if len(lines) <= max_count:
        return list(lines)
    return [*lines[:max_count], f"There are {len(lines) - max_count} more like these."]


def _wrap_text(text: str, indent: int) -> str:
    return textwrap.fill(
        text,
        100,
        break_on_hyphens=False,
        initial_indent=" " * indent,
        subsequent_indent=" " * (indent + 4),
    )


def _format_option(option: OptionEntry, indent: int) -> str:
    default = "" if option.default in (None, "") else f"; default {json.dumps(option.default)}"
    return _wrap_text(f"{option.name}: {option.description} ({option.takes}{default})", indent)


def _format_type_entry(
    entry: TypeEntry, common_options: list[OptionEntry], printed_options: list[OptionEntry]
) -> list[str]:
    lines = ["", f"  {entry.id}", _wrap_text(entry.summary, 4)]
    for (required_setting, is_default), names in entry.group_part_ids().items():
        title = ("parts" if is_default else "more parts, by ask") + (
            required_setting and f", with {required_setting}"
        )
        lines.append(_wrap_text(f"{title}: {', '.join(names)}", 4))
    specific_options = [option for option in entry.options if option not in common_options]
    lines += [
        _format_option(option, 4) for option in specific_options if option not in printed_options
    ]
    if repeated := [option.name for option in specific_options if option in printed_options]:
        lines.append(_wrap_text(f"as above: {', '.join(repeated)}", 4))
    printed_options += specific_options
    return lines


def format_catalogue(catalogue: Catalogue) -> str:
    """Return the text of `probgen list`. The index is last, so that it does not scroll away."""
    printed_options: list[OptionEntry]
    common_options, printed_options = catalogue.options, []
    sections = {
        "OPTIONS OF EVERY TYPE": [_format_option(o, 2) for o in common_options if catalogue.types]
    }
    index = []
    for topic in catalogue.topics:
        topic_types = [entry for entry in catalogue.types if entry.topic == topic.id]
        details = [
            line
            for entry in topic_types
            for line in _format_type_entry(entry, common_options, printed_options)
        ]
        sections[topic.title.upper()] = details[1:]
        index += [
            f"  {topic.id or 'any topic'}",
            _wrap_text(", ".join(entry.id for entry in topic_types), 4),
        ]
    sections["SCENARIOS"] = [
        f"  {s.id:<28} {s.caption} ({format_list(filter(None, (s.direction, s.design)))})"
        for s in catalogue.scenarios
    ]
    sections["CONCEPT ITEMS"] = [
        _wrap_text(f"{topic}: {', '.join(c.id for c in catalogue.concepts if c.topic == topic)}", 2)
        for topic in dict.fromkeys(item.topic for item in catalogue.concepts)
    ]
    sections["NOTATIONS"] = [f"  {n.id:<14} {n.summary}" for n in catalogue.notations]
    tip = "For one type, name it: probgen list one-mean. Any words will search."
    sections["PROBLEM TYPES, BY TOPIC"] = [*index, "", tip] if len(catalogue.types) > 1 else []
    return "\n\n".join("\n".join([title, *lines]) for title, lines in sections.items() if lines)
