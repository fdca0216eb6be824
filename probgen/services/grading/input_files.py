"""The first stage of a grading run: locating and reading its input files."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from probgen.errors import ErrorCode, ProbgenError
from probgen.grading.matching.papers import PaperIndex
from probgen.grading.matching.sheet_index import SheetIndex
from probgen.inputs.files import allowed_directory
from probgen.inputs.record import (
    read_record,
)
from probgen.inputs.responses.assistant_files import is_assistant_file
from probgen.inputs.responses.reader import ResponseCollection, read_responses
from probgen.model.grading import EditedGradeRow
from probgen.model.output_paths import OutputPaths
from probgen.services.grading import moodle_import
from probgen.services.grading.generated_files import GeneratedFileDetector
from probgen.services.grading.gradebook_directory import (
    find_output_directory,
    require_database,
    require_output_directory,
    select_gradebook_directory,
)
from probgen.services.grading.records import load_sheet_index
from probgen.services.recovery import recover_interrupted_build
from probgen.writers.files.output_directory import OutputDirectory, open_output_directory

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class GradingRequest:
    """The arguments of `grade` that determine its inputs."""

    record: Path
    response_paths: list[Path]
    grade_paths: list[Path]
    gradebook_directory: Path | None
    """None selects the default directory."""
    build: str | None
    encoding: str | None


@dataclass(frozen=True, kw_only=True)
class GradingInputs:
    """The parsed input files of a grading run, and the locked directory that it writes to."""

    directory: OutputDirectory
    sheet_index: SheetIndex
    output_hashes: set[str]
    """The hashes of the records that are in the build's output directory."""
    build_code: str
    """The paper that was named as handed out, or ""."""
    responses: ResponseCollection
    grade_rows: list[EditedGradeRow]
    notes: list[str]
    """Notes on the edits in copies of marks.csv that cannot be imported."""


@contextmanager
def open_inputs(request: GradingRequest) -> Iterator[GradingInputs]:
    """Read the input files of `request`, lock the gradebook directory, and yield the inputs.

    Files extracted from zip archives are deleted when the block ends.
    """
    record, encoding = request.record, request.encoding
    require_output_directory(find_output_directory(record) or record)
    recover_interrupted_build(record)
    logger.info(
        "Reading %d response paths and %d grade files",
        len(request.response_paths),
        len(request.grade_paths),
    )
    reports = moodle_import.read_moodle_reports(request.response_paths, encoding)
    bank_path = _require_bank_record(record) if reports else None
    gradebook_directory = request.gradebook_directory or select_gradebook_directory(
        record, bool(reports), request.grade_paths
    )
    require_database(gradebook_directory)
    with ExitStack() as stack:
        temp_name = stack.enter_context(
            TemporaryDirectory(prefix=".unpacked-", dir=allowed_directory.get())
        )
        responses, directory = None, None
        if bank_path:
            # The attempts are written to the directory as a record, so it is locked first.
            directory = stack.enter_context(open_output_directory(gradebook_directory))
            responses = moodle_import.import_attempts(
                [*chain(*reports.values())], bank_path, gradebook_directory, Path(temp_name)
            )
            responses.notes += [
                f"{path.name}: a Moodle report has a mark book of its own. Add this separately."
                for path in request.response_paths
                if path not in reports
            ]
        sheet_index, output_hashes = load_sheet_index(record, gradebook_directory)
        build_code = _resolve_build_code(request, sheet_index)
        detector = GeneratedFileDetector(sheet_index, record, gradebook_directory)
        if not responses:
            responses = read_responses(
                request.response_paths, sheet_index.labels, encoding, Path(temp_name), detector
            )
        grade_rows = list(responses.grade_rows)
        for path in request.grade_paths:
            if path.is_dir() or path.suffix.lower() == ".zip" or is_assistant_file(path):
                _add_assistant_files(responses, path, detector, sheet_index)
            else:
                grade_rows += detector.read_grades_file(path, encoding)
        yield GradingInputs(
            directory=directory or stack.enter_context(open_output_directory(gradebook_directory)),
            sheet_index=sheet_index,
            output_hashes=output_hashes,
            build_code=build_code,
            responses=responses,
            grade_rows=grade_rows,
            notes=detector.notes,
        )


def _add_assistant_files(
    responses: ResponseCollection,
    path: Path,
    detector: GeneratedFileDetector,
    sheet_index: SheetIndex,
) -> None:
    """Add the assistants' files at or in `path`, which was given as grades, to `responses`."""
    content = read_responses([path], sheet_index.labels, None, responses.temp_directory, detector)
    if content.submissions or content.scans or content.grade_rows:
        raise ProbgenError(
            "it holds more than assistants' marks. Name it without --marks.",
            ErrorCode.INVALID_FILE,
            location=path,
        )
    responses.assistant_files += content.assistant_files
    responses.notes += content.notes


def _require_bank_record(record: Path) -> Path:
    if not (bank_path := moodle_import.find_bank_record(record)):
        raise ProbgenError(
            "it has no Moodle bank. Name the folder that yours came from.",
            ErrorCode.MISSING_FILE,
            location=record,
        )
    return bank_path


def _resolve_build_code(request: GradingRequest, sheet_index: SheetIndex) -> str:
    """Return the build code that `request` selects by code or archived record path, or ""."""
    build = request.build
    if not build and request.record.parent.name == OutputPaths.ARCHIVE_DIRECTORY_NAME:
        build = read_record(request.record).code
    return PaperIndex(sheet_index).parse_paper_code(build) if build else ""
