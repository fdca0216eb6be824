"""Import of Moodle quiz attempts, with a record of the questions that each student received."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from msgspec.json import encode

from probgen.errors import (
    ErrorCode,
    ProbgenError,
    format_list,
    make_location,
    prepend_error_location,
)
from probgen.grading.matching.moodle_attempts import BankQuestionIndex, ReconstructedAttempt
from probgen.inputs.record import (
    find_teacher_directory,
    list_archived_records,
    read_record,
)
from probgen.inputs.responses.moodle_report import (
    LOSSLESS_SUFFIX,
    MoodleAttempt,
    parse_attempts,
    read_report_table,
)
from probgen.inputs.responses.reader import ResponseCollection
from probgen.model.gradebook_paths import GradebookPaths
from probgen.model.output_paths import OutputPaths
from probgen.model.record import RECORD_FORMAT_VERSION

BANK_RECORD_NAME = PurePosixPath(OutputPaths.get_record_name("moodle")).name


def find_bank_record(record: Path) -> Path | None:
    """Return the path of the Moodle bank's record in `record`'s output directory, or None."""
    teacher_directory = (
        record.parent if record.name == BANK_RECORD_NAME else find_teacher_directory(record)
    )
    return (
        teacher_directory / BANK_RECORD_NAME
        if teacher_directory and (teacher_directory / BANK_RECORD_NAME).exists()
        else None
    )


def is_bank_only(record: Path) -> bool:
    """Return whether `record` is a Moodle bank record, or has a Moodle bank but no sheets."""
    bank_path = find_bank_record(record)
    return bank_path is not None and (
        record.name == BANK_RECORD_NAME
        or not bank_path.with_name(OutputPaths.RECORD_FILE_NAME).exists()
    )


def get_moodle_gradebook_directory(bank_path: Path) -> Path:
    """Return the default gradebook directory for the Moodle bank at `bank_path`."""
    output_directory = (
        bank_path.resolve().parent.parent if len(bank_path.parts) < 3 else bank_path.parent.parent
    )
    return output_directory.with_name(
        output_directory.name + GradebookPaths.MOODLE_DIRECTORY_SUFFIX
    )


def is_moodle_gradebook(gradebook_directory: Path) -> bool:
    """Return whether `gradebook_directory` has a record of Moodle attempts."""
    return (gradebook_directory / GradebookPaths.ATTEMPTS / OutputPaths.RECORD_FILE_NAME).exists()


def read_moodle_reports(
    paths: Sequence[Path], encoding: str | None
) -> dict[Path, list[MoodleAttempt]]:
    """Return the attempts of each Moodle report in `paths`. Other files are skipped."""
    reports = {}
    for path in filter(Path.is_file, paths):
        try:
            table = read_report_table(path, encoding)
        except ProbgenError:
            continue
        if table and (attempts := parse_attempts(table)) is not None:
            reports[path] = attempts
    return reports


def import_attempts(
    attempts: Sequence[MoodleAttempt],
    bank_path: Path,
    gradebook_directory: Path,
    temp_directory: Path,
) -> ResponseCollection:
    """Store each student's best attempt as a version, and return the attempts' responses."""
    if not attempts:
        raise ProbgenError(
            "no attempt in the report has a question code. Download it again.",
            ErrorCode.MISSING_VALUE,
        )
    if (gradebook_directory / GradebookPaths.DATABASE).exists() and not is_moodle_gradebook(
        gradebook_directory
    ):
        raise ProbgenError(
            "it holds the marks of sheets. Choose another --out.",
            ErrorCode.CONFLICT,
            location=gradebook_directory,
        )
    records = list(
        map(read_record, [bank_path, *list_archived_records(bank_path.parent, "moodle")])
    )
    questions = BankQuestionIndex(records)
    by_student = defaultdict[str, list[ReconstructedAttempt]](list)
    may_lack_text = False
    for attempt in attempts:
        with prepend_error_location(make_location(attempt.table, row=attempt.row)):
            resolved = questions.reconstruct_attempt(attempt)
        by_student[resolved.version.id].append(resolved)
        if attempt.table.path.suffix.lower() != LOSSLESS_SUFFIX:
            may_lack_text |= resolved.has_text_answer or not all(
                response.text for response in attempt.responses
            )
    best_attempts = [
        max(
            reversed(student_attempts),
            key=lambda resolved: (not resolved.submission.is_empty, resolved.score),
        )
        for student_attempts in by_student.values()
    ]
    path = gradebook_directory / GradebookPaths.ATTEMPTS / OutputPaths.RECORD_FILE_NAME
    newest = records[0]
    previous_record = read_record(path) if path.exists() else None
    if previous_record and previous_record.seed not in {record.seed for record in records}:
        raise ProbgenError(
            "it holds the marks of another exam. Choose another --out.",
            ErrorCode.CONFLICT,
            location=gradebook_directory,
        )
    versions = {}
    if previous_record:
        versions = {version.id: version for version in previous_record.iter_versions()}
    versions |= {resolved.version.id: resolved.version for resolved in best_attempts}
    record = {"format": RECORD_FORMAT_VERSION, "seed": newest.seed, "exam": newest.exam}
    path.parent.mkdir(exist_ok=True)
    path.with_suffix(".draft").write_bytes(encode(record | {"versions": list(versions.values())}))
    path.with_suffix(".draft").replace(path)
    responses = ResponseCollection(
        temp_directory, [resolved.submission for resolved in best_attempts]
    )
    if repeating_students := [
        student_attempts[0].version.name or student_id
        for student_id, student_attempts in by_student.items()
        if len(student_attempts) > 1
    ]:
        responses.notes.append(
            f"Other attempts than the best of: {format_list(repeating_students, 40)}."
        )
    if may_lack_text:
        responses.notes.append(
            'Whatever follows a "<" in a written answer, which Moodle leaves out of this kind of '
            "file. Download the report as an HTML table, and grade that."
        )
    if foreign_numbers := dict.fromkeys(
        number for attempt in attempts for number in attempt.foreign_question_numbers
    ):
        responses.notes.append(
            f"Questions of the quiz that are not from the bank: {format_list(foreign_numbers)}."
        )
    return responses
