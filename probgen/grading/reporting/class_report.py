"""Builds the class report: totals, item analysis, version comparison and common mistakes."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean, median

from probgen.errors import format_count, format_list
from probgen.grading.reporting.formatting import (
    WEAK_DISCRIMINATION_THRESHOLD,
    build_tables,
    format_discrimination,
    format_percent,
    list_item_flags,
    truncate_text,
)
from probgen.grading.reporting.item_analysis import (
    ALPHA,
    MIN_SAMPLE_SIZE,
    GroupComparison,
    ItemStatistics,
    analyze_items,
    compare_versions,
)
from probgen.grading.reporting.question_sections import build_question_sections
from probgen.model.document import (
    Block,
    Bullets,
    Figure,
    Label,
    Paragraph,
    Section,
    Stroke,
    Styled,
    Table,
    Text,
)
from probgen.model.grading import PartGrade, StudentResult
from probgen.model.name_matching import compute_natural_sort_key
from probgen.model.plain_text import get_question_text, to_plain_text

BAR_ROW_HEIGHT, BAR_LEFT, MAX_BAR_LENGTH = 46, 480, 1000
SECTIONS_PER_TABLE = 3
MAX_MISTAKE_COUNT = 12
DIFFERENT_QUESTIONS_NOTE = (
    "The students had different questions from a bank. Only a comparison by version can show "
    "whether those were equally hard, and it needs versions that several students sat."
)
ITEM_ANALYSIS_EXPLANATION = (
    "Difficulty is the share of a part's points that the class earned, so a low one is hard. "
    "Discrimination is the correlation between a part's mark and the rest of the student's marks. "
    f"It needs {MIN_SAMPLE_SIZE} students, and marks that vary. "
    f"Under {WEAK_DISCRIMINATION_THRESHOLD} it is weak, and below 0 the "
    "stronger students did worse, so read that part again."
)


def build_class_report(
    student_results: Sequence[StudentResult],
    excluded_notes: Sequence[str],
    absent_students: Sequence[str],
) -> list[Section]:
    """Return the sections of the class report for `student_results`."""
    item_statistics = list(analyze_items(student_results))
    section_names = sorted(
        {result.section for result in student_results}, key=compute_natural_sort_key
    )
    section_names = section_names if len(section_names) > 1 else []
    sections = [
        Section(
            "Totals",
            (
                *_build_totals_blocks(student_results),
                *_build_section_totals(student_results, section_names),
            ),
        )
    ]
    if action_lines := _describe_class_actions(student_results):
        sections.append(Section("Changes for the whole class", (Bullets(tuple(action_lines)),)))
    question_overview, answer_sections = build_question_sections(item_statistics)
    if item_statistics:
        sections += question_overview
        explanation = Paragraph((ITEM_ANALYSIS_EXPLANATION,))
        if parts := [item for item in item_statistics if not item.is_bank_question]:
            sections.append(Section("The parts", (*_build_item_tables(parts),)))
        # The explanation precedes the first table that uses its terms.
        index = len(sections) - 1 - (0 < len(parts) < len(item_statistics))
        sections[index] = Section(sections[index].title, (explanation, *sections[index].blocks))
        if section_names:
            tables = _build_section_difficulty_tables(item_statistics, section_names)
            sections.append(Section("Difficulty by section", tuple(tables)))
        sections.append(
            Section(
                "Were the versions equally hard?", tuple(_build_version_comparison(student_results))
            )
        )
    mistakes = Counter(
        (location, _describe_mistake(grade))
        for item in item_statistics
        for location in [f"{item.problem_id}, {_format_item_name(item)}"]
        for _, grade in item.grades
        if grade.mistake
    )
    lines = [
        f"{format_count(count, 'student')}, in {location}: {explanation.replace('$', '')}"
        for (location, explanation), count in mistakes.most_common(MAX_MISTAKE_COUNT)
    ]
    pending_lines = [
        f"{result.name or result.id}: {review_item.text}"
        for result in student_results
        for review_item in result.review_items
        if not review_item.reply
    ]
    for title, texts in (
        ("The commonest mistakes", lines),
        ("Waiting for you", pending_lines),
        ("Set aside", excluded_notes),
        ("Absent", absent_students),
    ):
        if texts:
            sections.append(Section(title, (Bullets(tuple((text,) for text in texts)),)))
    return [*sections, *answer_sections]


def _describe_class_actions(student_results: Sequence[StudentResult]) -> list[Text]:
    """Return a line for each distinct effect of the class-wide actions on a part."""
    counts = Counter[tuple[str, str, str]]()
    names: dict[tuple[str, str], Text] = {}
    for result in student_results:
        for grade in (grade for grade in result.marks if grade.class_note):
            counts[grade.problem, grade.part.id, grade.class_note] += 1
            if (key := (grade.problem, grade.part.id)) not in names:
                names[key] = (
                    truncate_text(get_question_text(grade.part.task), 50)
                    if result.is_bank_question(grade)
                    else (f"{grade.problem}, {grade.part.id.replace('_', ' ')}",)
                )
    return [
        (*names[problem_id, part_id], f" ({format_count(count, 'script')}): {note}")
        for (problem_id, part_id, note), count in sorted(counts.items())
    ]


def _format_item_name(item: ItemStatistics) -> str:
    """Return the part's name, prefixed with its label if that is the same on all sheets."""
    words = item.grades[0][1].part.id.replace("_", " ")
    if item.common_label and re.fullmatch(r"answer \d{6}", words):
        return item.common_label  # the editor's random id describes nothing
    return f"{item.common_label} {words}".strip()[:32]


def _format_item_cell(item: ItemStatistics) -> Text:
    """Return the part's name, or the start of a bank question's text."""
    if item.is_bank_question:
        return truncate_text(get_question_text(item.grades[0][1].part.task), 50)
    return (_format_item_name(item),)


def _describe_mistake(grade: PartGrade) -> str:
    """Return a description of the mistake in `grade`; an option is identified by its text."""
    part = grade.part
    if grade.option is None or part.option_values:
        return grade.mistake
    return f"chose “{to_plain_text(part.task.options[grade.option])}”"


def _build_totals_blocks(student_results: Sequence[StudentResult]) -> Iterator[Block]:
    if not student_results:
        yield Paragraph(("No submission could be marked.",))
        return
    totals = [result.total for result in student_results]
    max_points_text = " or ".join(
        f"{max_points:g}" for max_points in sorted({result.possible for result in student_results})
    )
    yield Paragraph(
        (
            f"{format_count(len(student_results), 'student')}, out of {max_points_text}: "
            f"mean {fmean(totals):.1f}, "
            f"median {median(totals):g}, from {min(totals):g} to {max(totals):g}.",
        )
    )
    if incomplete_count := sum(not result.is_complete for result in student_results):
        yield Paragraph(
            (f"These are marks so far. Scripts that still wait for you: {incomplete_count}.",)
        )
    bin_counts = Counter(
        min(int(10 * result.total / (result.possible or 1)), 9) for result in student_results
    )
    max_count = max(bin_counts.values())
    bars = [
        (f"{10 * k}% to {10 * k + 10}%", bin_counts[k] / max_count, str(bin_counts[k]))
        for k in range(9, -1, -1)
    ]
    yield _build_bar_chart(bars, "Students by total")


def _build_section_totals(
    student_results: Sequence[StudentResult], section_names: Sequence[str]
) -> Iterator[Table]:
    rows = []
    for name in section_names:
        totals = [result.total for result in student_results if result.section == name]
        statistics = (f"{statistic(totals):g}" for statistic in (median, min, max))
        rows.append([name[:40] or "None", str(len(totals)), f"{fmean(totals):.1f}", *statistics])
    return build_tables(
        "lrrrrr", ("Section", "Students", "Mean", "Median", "Lowest", "Highest"), rows
    )


def _build_item_tables(items: Sequence[ItemStatistics]) -> Iterator[Table]:
    def format_row(item: ItemStatistics) -> list[str]:
        return [
            item.problem_id[:24],
            _format_item_name(item),
            str(len(item.grades)),
            format_percent(item.compute_difficulty()),
            format_discrimination(item),
            ", ".join(list_item_flags(item)),
        ]

    header = ("Problem", "Part", "Marked", "Difficulty", "Discrimination", "Note")
    return build_tables("llrrrc", header, map(format_row, items))


def _build_section_difficulty_tables(
    items: Sequence[ItemStatistics], section_names: Sequence[str]
) -> Iterator[Table]:
    for start in range(0, len(section_names), SECTIONS_PER_TABLE):
        column_names = section_names[start : start + SECTIONS_PER_TABLE]
        header = ("Problem", "Part", *(name[-18:] or "None" for name in column_names))
        rows: Iterator[list[str | Text]] = (
            [
                item.problem_id[:24],
                _format_item_cell(item),
                *(format_percent(item.compute_difficulty(name)) for name in column_names),
            ]
            for item in items
        )
        yield from build_tables("ll" + "r" * len(column_names), header, rows)


def _build_version_comparison(student_results: Sequence[StudentResult]) -> Iterator[Block]:
    question_sets = {
        frozenset((problem.id, part.id) for part in problem.parts)
        for result in student_results
        for problem in result.version.problems
        if problem.is_question_list
    }
    if len(question_sets) > len({problem_id for ids in question_sets for problem_id, _ in ids}):
        yield Paragraph((DIFFERENT_QUESTIONS_NOTE,))
    group_comparisons = compare_versions(student_results)
    if not group_comparisons:
        yield Paragraph(("Too few students sat comparable sheets to tell.",))
        return
    adjusted_alpha = ALPHA / len(group_comparisons)
    significant = [
        comparison.description for comparison in group_comparisons if comparison.p < adjusted_alpha
    ]
    verdict = "There is no sign that they differed."
    if significant:
        verdict = f"These differ by more than chance would explain: {'; '.join(significant)}."
    method = (
        " Each row groups the students by something that their sheets had in common (a version, "
        "longer or shorter numbers than the median, or the right verdict), and compares "
        "the share of the points earned by an analysis of variance. With "
        f"{format_count(len(group_comparisons), 'comparison')}, "
        f"a p-value under {adjusted_alpha:.2g} counts. A small "
        "class can show only a large difference."
    )
    yield Paragraph((Styled(verdict, "bold"), method))
    yield from build_tables(
        "llr",
        ("Comparison", "Lowest and highest (students)", "p"),
        map(_format_comparison_row, group_comparisons),
    )


def _format_comparison_row(comparison: GroupComparison) -> list[str]:
    ordered = sorted(comparison.groups.items(), key=lambda group: fmean(group[1]))
    extremes = (
        f"{name[:22]} {fmean(scores):.0%} ({len(scores)})"
        for name, scores in (ordered[0], ordered[-1])
    )
    p_value_text = "< 0.001" if comparison.p < 0.001 else f"{comparison.p:.3f}"
    return [comparison.description[:44], format_list(extremes), p_value_text]


def _build_bar_chart(bars: Sequence[tuple[str, float, str]], title: str) -> Figure:
    height = BAR_ROW_HEIGHT * len(bars)
    primitives: list[Stroke | Label] = [Stroke(((BAR_LEFT, 0), (BAR_LEFT, height)), "axis")]
    for index, (name, fraction, text) in enumerate(bars):
        y = height - BAR_ROW_HEIGHT * index - BAR_ROW_HEIGHT // 2
        end = BAR_LEFT + round(MAX_BAR_LENGTH * fraction)
        primitives += [Label((BAR_LEFT - 20, y), name, "right"), Label((end + 20, y), text, "left")]
        if end > BAR_LEFT:
            primitives.append(Stroke(((BAR_LEFT, y), (end, y)), "bar"))
    alt = f"{title}: " + "; ".join(f"{name}, {text}" for name, _, text in bars)
    return Figure(BAR_LEFT + MAX_BAR_LENGTH + 130, height, alt, tuple(primitives))
