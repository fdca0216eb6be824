"""Validation that a gradebook contains the grades of only one exam."""

from itertools import combinations
from pathlib import Path

from probgen.errors import ErrorCode, PerInterfaceMessage, ProbgenError
from probgen.grading.gradebook import Gradebook
from probgen.grading.matching.sheet_index import SheetIndex
from probgen.grading.submission_resolver import SubmissionResolver


def require_same_exam(
    gradebook: Gradebook, sheet_index: SheetIndex, output_hashes: set[str]
) -> None:
    """Raise ProbgenError if `gradebook` has only records of an unrelated exam."""
    sources = sheet_index.sources.values()
    exams = {
        (source.seed, source.metadata.title)
        for source in sources
        if source.record_hash in output_hashes
    }
    stored_sources = [source for source in sources if source.record_hash not in output_hashes]
    is_related = any(
        not output_hashes.isdisjoint(batch.record_hashes) for batch in gradebook.batches
    )
    if (
        stored_sources
        and not is_related
        and exams.isdisjoint((source.seed, source.metadata.title) for source in stored_sources)
    ):
        raise _create_exam_mismatch_error(gradebook.directory, stored_sources[0].metadata.title)


def require_answers_from_single_exam(
    resolver: SubmissionResolver, gradebook_directory: Path
) -> None:
    """Raise ProbgenError if the answers belong to different exams of one output directory."""
    sheets = [
        sheet
        for resolved in resolver.by_examinee.values()
        if resolved.answers
        for sheet in resolved.attempted_sheets
    ]
    exams = {
        (
            sheet.source.seed,
            sheet.source.metadata.title,
            *sorted(problem.id for problem in sheet.version.problems),
        )
        for sheet in sheets
    }
    is_mixed = any(
        first[0] != second[0] and first[1:] != second[1:]
        for first, second in combinations(exams, 2)
    )
    titles = (
        {sheet.source.metadata.title for sheet in resolved.attempted_sheets}
        for resolved in resolver.by_examinee.values()
    )
    if is_mixed or sum(len(student_titles) > 1 for student_titles in titles) * 2 > len(
        resolver.by_examinee
    ):
        oldest = max(
            sheets,
            key=lambda sheet: list(resolver.sheet_index.sources).index(sheet.source.record_hash),
        )
        raise _create_exam_mismatch_error(gradebook_directory, oldest.source.metadata.title)


def _create_exam_mismatch_error(gradebook_directory: Path, title: str) -> ProbgenError:
    hint = PerInterfaceMessage(
        "Choose another --out for this one, or rename that folder.", "Rename that folder."
    )
    return ProbgenError(
        'it holds the marks of another exam, "{title}". {hint}',
        ErrorCode.CONFLICT,
        location=gradebook_directory,
        title=title,
        hint=hint,
    )
