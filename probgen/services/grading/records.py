"""Loading of the records against which a gradebook is graded."""

from pathlib import Path

from probgen.errors import ErrorCode, ProbgenError
from probgen.grading.gradebook import find_archived_record_paths
from probgen.grading.matching.sheet_index import SheetIndex
from probgen.inputs.record import (
    list_record_paths,
    read_record,
)
from probgen.model.gradebook_paths import GradebookPaths
from probgen.services.grading import moodle_import


def list_grading_records(record: Path, gradebook_directory: Path) -> list[Path]:
    """Return the paths of the records against which `gradebook_directory` is graded."""
    if moodle_import.is_moodle_gradebook(gradebook_directory):
        return list_record_paths(gradebook_directory / GradebookPaths.ATTEMPTS)
    if moodle_import.is_bank_only(record):
        raise ProbgenError(
            "it has a Moodle bank, so give Moodle's Responses report.",
            ErrorCode.INVALID_VALUE,
            location=record,
        )
    return list_record_paths(record)


def load_sheet_index(record: Path, gradebook_directory: Path) -> tuple[SheetIndex, set[str]]:
    """Return the index of issued sheets, and the hashes of the output directory's records."""
    sheet_index = SheetIndex(map(read_record, list_grading_records(record, gradebook_directory)))
    output_hashes = set(sheet_index.sources)
    # The gradebook keeps copies of records, in case the output directory is deleted.
    sheet_index.add_records(
        read_record(copy)
        for record_hash, copy in find_archived_record_paths(gradebook_directory).items()
        if record_hash not in output_hashes
    )
    return sheet_index, output_hashes
