"""Writes each student's scanned pages, annotated with grades, comments and answers."""

import shutil
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from probgen.answer_kinds.base import Control
from probgen.answer_kinds.registry import find_option_kind, get_answer_kind
from probgen.model.document import Text
from probgen.model.gradebook_paths import GradebookPaths
from probgen.model.grading import PartGrade, StudentResult
from probgen.model.record import Box, Part
from probgen.writers.files.filenames import make_student_file_stem
from probgen.writers.files.output_directory import OutputDirectory
from probgen.writers.grades.page_files import has_page_image
from probgen.writers.grades.view_cache import EncodedResult, ViewCache
from probgen.writers.markup.fonts import NON_LATIN_PATTERN
from probgen.writers.markup.student_view import iter_table_spans
from probgen.writers.markup.typst import TypstEngine

WORKER_COUNT = 2


class _Annotation(NamedTuple):
    """One part's note in the margin, and its outlines on the page."""

    grade: PartGrade
    answer: Text
    """The correct answer."""
    top: float = 0
    outlines: tuple[tuple[Box, bool], ...] = ()
    """Each box to outline, and whether it is correct."""


class _AnnotatedPage(NamedTuple):
    """A page image and its annotations, as the template reads them."""

    picture: str
    annotations: list[_Annotation]


def _format_correct_answer(part: Part) -> Text:
    kind = get_answer_kind(part)
    control = kind.get_control(part.task)
    if control is Control.EXHIBIT:
        return tuple(iter_table_spans(part)) or part.solution.answer
    if control is Control.GRID or kind.allows_several:
        return (f"{kind.format_short_key(part)}.",)
    is_sentence = kind.has_options or not kind.is_autograded
    return kind.format_key(part) if is_sentence else (*kind.format_key(part), ".")


def _iter_outlines(grade: PartGrade, is_compact: bool) -> Iterator[tuple[Box, bool]]:
    """Yield the answer box, or the bubbles of the key and of wrong selections, with correctness."""
    part = grade.part
    if grade.is_suspended:
        return
    if kind := find_option_kind(part):
        is_correct = grade.points == part.points
        is_accepted = is_correct and grade.verdict == "right"
        for row_index, key_row in enumerate(kind.get_key_selection(part)):
            is_selection_shown = grade.selection and (is_accepted or not is_correct)
            selected = grade.selection[row_index] if is_selection_shown else ()
            for index in sorted({*key_row, *selected}):
                box = part.boxes[row_index * len(part.task.options) + index]
                yield box, is_accepted or index in key_row
    elif part.task.room is not None and not is_compact:
        yield part.boxes[0], grade.points == part.points


def _build_annotation(result: StudentResult, grade: PartGrade, is_aligned: bool) -> _Annotation:
    answer = _format_correct_answer(grade.part)
    if not is_aligned:
        return _Annotation(grade, answer)
    page_number, _, top, *_ = grade.part.boxes[0]
    outlines = () if grade.points is None else _iter_outlines(grade, result.metadata.compact)
    return _Annotation(
        grade, answer, top, tuple(outline for outline in outlines if outline[0][0] == page_number)
    )


def _iter_annotated_pages(result: StudentResult) -> Iterator[_AnnotatedPage]:
    """Yield the annotated pages; annotations for unscanned pages are added to the last page."""
    page_numbers = {page.number for page in result.assigned_pages}
    for page in result.assigned_pages:
        annotations = [
            _build_annotation(result, grade, page.is_aligned)
            for grade in result.marks
            if grade.part.boxes and grade.part.boxes[0][0] == page.number
        ]
        if page is result.assigned_pages[-1]:
            annotations += [
                _build_annotation(result, grade, is_aligned=False)
                for grade in result.marks
                if not (grade.part.boxes and grade.part.boxes[0][0] in page_numbers)
            ]
        yield _AnnotatedPage(f"{page.image_id}.jpg", annotations)


def _back_up_annotated_pdf(output_directory: OutputDirectory, result: StudentResult) -> None:
    """Back up the student's existing PDF, which may have the only copy of a page image."""
    name = f"{GradebookPaths.RETURNED}/{make_student_file_stem(result.id)}.pdf"
    if (output_directory.root_directory / name).is_file():
        shutil.copy(
            output_directory.root_directory / name,
            output_directory.stage_file(f"{output_directory.set_aside_prefix}/{name}"),
        )


def render_annotated_source(typst: TypstEngine, result: StudentResult) -> str:
    """Return the Typst source of the annotated pages of `result`."""
    return typst.render_source(
        "returned", exam=result.metadata, script=result, pages=[*_iter_annotated_pages(result)]
    )


def compile_annotated_pdf(
    typst: TypstEngine, source: str, result: StudentResult, gradebook_directory: Path
) -> bytes:
    """Return the PDF of `source`, with the page images of `result` from `gradebook_directory`."""
    image_copies = [
        shutil.copy(
            gradebook_directory / GradebookPaths.get_page_image_name(page.image_id),
            typst.root_directory,
        )
        for page in result.assigned_pages
    ]
    pdf = typst.compile_pdf(source, strict=False)
    for image_copy in image_copies:
        Path(image_copy).unlink()
    return pdf


def _stat_page_images(gradebook_directory: Path, result: StudentResult) -> list[tuple[int, ...]]:
    """Return values that change when a page image of `result` is rotated or replaced."""
    stats = (
        (gradebook_directory / GradebookPaths.get_page_image_name(page.image_id)).stat()
        for page in result.assigned_pages
    )
    return [(stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for stat in stats]


def write_annotated_scans(views: ViewCache, student_results: Sequence[StudentResult]) -> None:
    """Update the PDF of each result that is fully graded and has all its page images."""
    output_directory = views.output_directory
    root_directory, outdated_views = output_directory.root_directory, []
    for result in student_results:
        if not all(has_page_image(root_directory, page.image_id) for page in result.assigned_pages):
            _back_up_annotated_pdf(output_directory, result)
        elif result.assigned_pages and result.is_complete:
            name = f"{GradebookPaths.RETURNED}/{make_student_file_stem(result.id)}.pdf"
            input_hash = views.compute_input_hash(
                EncodedResult.from_result(result), _stat_page_images(root_directory, result)
            )
            if not views.retain_if_current(name, input_hash):
                outdated_views.append((name, input_hash, result))
    typst = TypstEngine(output_directory.scratch_directory)

    def write_pdf(name: str, input_hash: str, result: StudentResult, source: str) -> None:
        pdf = compile_annotated_pdf(typst, source, result, root_directory)
        # The system's fonts may change, and `input_hash` does not cover them.
        views.write_view(name, None if NON_LATIN_PATTERN.search(source) else input_hash, pdf)

    with ThreadPoolExecutor(WORKER_COUNT) as pool:
        jobs = [
            pool.submit(write_pdf, name, input_hash, result, render_annotated_source(typst, result))
            for name, input_hash, result in outdated_views
        ]
        for job in jobs:
            job.result()
