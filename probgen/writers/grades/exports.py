"""Exports a gradebook: CSV tables, the class report and each student's feedback."""

from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from math import isclose

from probgen.answer_kinds.base import Control
from probgen.answer_kinds.registry import get_answer_kind
from probgen.model.document import Paragraph, Section, Table
from probgen.model.gradebook_paths import GradebookPaths
from probgen.model.grading import (
    MAX_CELL_LENGTH,
    PartGrade,
    ReviewItem,
    StudentResult,
    format_points,
    format_scan_reference,
)
from probgen.model.record import ExamMetadata, Part, compute_label_sort_key, format_option_letter
from probgen.writers.files.csv_writer import encode_csv
from probgen.writers.grades.annotated_scans import write_annotated_scans
from probgen.writers.grades.lms_export import write_lms_export
from probgen.writers.grades.view_cache import ViewCache
from probgen.writers.markup.plain_text import format_table_text, to_plain_text
from probgen.writers.markup.templating import format_accepted_range
from probgen.writers.markup.typst import TypstEngine

MANUAL_GRADING_COLUMNS = (
    *("id", "name", "part", "question", "answer", "model answer", "marking points"),
    *("out of", "mark", "comment", "why it is here", "ref"),
)
CsvRows = Iterator[Sequence[str]]


def _iter_grade_rows(student_results: Sequence[StudentResult], labels: Collection[str]) -> CsvRows:
    columns = sorted(labels, key=compute_label_sort_key)
    has_names = any(result.name for result in student_results)
    yield ["id", "name", *columns, "total"] if has_names else ["id", *columns, "total"]
    for result in student_results:
        points = {grade.part.label: grade.points for grade in result.marks}
        cells = (format_points(points.get(label)) for label in columns)
        total = "" if result.is_held else format_points(result.total)
        identifiers = [result.id, result.name] if has_names else [result.id]
        yield [*identifiers, *cells, total]


def _format_question(part: Part, is_bank_question: bool) -> str:
    """Return the prompt of `part`, with a line for each premise and each option."""
    task = part.task
    paragraphs = (block.text for block in task.exhibit if isinstance(block, Paragraph))
    lines = [
        task.prompt,
        *(paragraphs if is_bank_question else ()),
        *((f"{number}. ", *text) for number, text in enumerate(task.premises, 1)),
        *((f"{format_option_letter(index)}. ", *text) for index, text in enumerate(task.options)),
    ]
    return "\n".join(to_plain_text(line) for line in lines if line)


def format_model_answer(part: Part) -> str:
    """Return the correct answer of `part` as plain text, with any accepted range."""
    kind = get_answer_kind(part)
    answer = to_plain_text(kind.format_key(part))
    if kind.is_numeric and (accepted_range := format_accepted_range(part)):
        return f"{answer} (accept {accepted_range})"
    tables = (block for block in part.solution.working if isinstance(block, Table))
    is_drawing = kind.get_control(part.task) is Control.EXHIBIT
    return "\n".join([answer, *map(format_table_text, tables if is_drawing else ())])


def _truncate_answer(answer: str) -> str:
    if len(answer) <= MAX_CELL_LENGTH:
        return answer
    return (
        f"[These are the first {MAX_CELL_LENGTH} of {len(answer)} characters. The student's "
        f"feedback page has the whole answer.] {answer[:MAX_CELL_LENGTH]}"
    )


def _format_rubric(grade: PartGrade) -> str:
    """Return the numbered rubric items, with their points unless they are equal shares."""
    has_equal_shares = all(
        isclose(item.points * len(grade.rubric), grade.part.points, abs_tol=1e-4)
        for item in grade.rubric
    )
    return " ".join(
        f"({number}) {to_plain_text(item.sentence)}"
        + ("" if has_equal_shares else f" [{item.signed_points}]")
        for number, item in enumerate(grade.rubric, 1)
    )


def _build_manual_grading_row(result: StudentResult, grade: PartGrade) -> dict[str, str]:
    part, exported = grade.part, result.build_exported_row(grade)
    answer = format_scan_reference(grade.page) if grade.needs_typed_reading else grade.answer
    return {
        "id": result.id,
        "name": result.name,
        "part": part.label,
        "question": _format_question(part, result.is_bank_question(grade)),
        "answer": _truncate_answer(answer),
        "model answer": format_model_answer(part),
        "marking points": _format_rubric(grade),
        "out of": format_points(part.points),
        "mark": exported.value,
        "comment": exported.comment,
        "why it is here": grade.comment if grade.points is None else "",
        "ref": exported.ref,
    }


def _iter_manual_grading_rows(
    student_results: Sequence[StudentResult], review_items: Sequence[ReviewItem]
) -> CsvRows:
    """Yield the rows of to-mark.csv: the header, review items, then answers grouped by part.

    Graded answers are included, so that their grades can be changed.
    """
    rows = [
        {
            "id": item.student,
            "name": item.name,
            "part": item.kind,
            "question": item.text,
            "mark": item.reply,
        }
        | {"why it is here": "" if item.reply else "only you can say", "ref": item.exported_row.ref}
        for item in review_items
    ]
    # Shuffled sheets give a part several labels; it is ordered by its first occurrence.
    rows_by_part: dict[tuple[str, str], list[dict[str, str]]] = {}
    for result in student_results:
        for grade in result.marks:
            part_rows = rows_by_part.setdefault((grade.problem, grade.part.id), [])
            if grade.is_manually_gradable:
                part_rows.append(_build_manual_grading_row(result, grade))
    rows += [row for part_rows in rows_by_part.values() for row in part_rows]
    yield MANUAL_GRADING_COLUMNS
    yield from ([row.get(column, "") for column in MANUAL_GRADING_COLUMNS] for row in rows)


def write_grade_exports(
    views: ViewCache,
    metadata: ExamMetadata,
    student_results: Sequence[StudentResult],
    labels: Collection[str],
    review_items: Sequence[ReviewItem],
    report: Sequence[Section],
    stage_feedback_pages: Callable[[], None],
) -> list[str]:
    """Stage every export of the gradebook, and return notes for the instructor."""
    output_directory = views.output_directory
    typst = TypstEngine(output_directory.scratch_directory, metadata.design)
    source = typst.render_source(
        "report",
        exam=metadata,
        subtitle="Class report",
        sections=report,
        has_unbreakable_items=True,
    )
    with ThreadPoolExecutor(1) as pool:
        report_job = pool.submit(typst.compile_pdf, source, strict=False)
        output_directory.stage_file(GradebookPaths.GRADES).write_bytes(
            encode_csv(_iter_grade_rows(student_results, labels))
        )
        output_directory.stage_file(GradebookPaths.MANUAL_GRADING).write_bytes(
            encode_csv(_iter_manual_grading_rows(student_results, review_items))
        )
        notes = list(write_lms_export(output_directory, student_results, metadata.title))
        stage_feedback_pages()
        write_annotated_scans(views, student_results)
        views.write_view(GradebookPaths.REPORT, None, report_job.result())
    return notes
