"""The `probgen reprint` command, which writes sheets and keys from a stored record."""

import logging
from collections.abc import Collection
from functools import partial
from pathlib import Path

from probgen.errors import ErrorCode, ProbgenError, format_list, prepend_error_location
from probgen.inputs.exam.template_assets import validate_asset_images
from probgen.inputs.record import StoredRecord, list_record_paths, read_record
from probgen.model.codes import normalize_code
from probgen.services.building.build_diff import SHEET_FORMATS
from probgen.services.building.output import BuildOutputOptions, BuildResult, write_build
from probgen.services.building.pipeline import BuildPlan, VersionSet, find_representative_indexes
from probgen.services.progress import ProgressCallback
from probgen.services.recovery import recover_interrupted_build

logger = logging.getLogger(__name__)


def reprint(
    record: str | Path,
    *,
    out: str | Path | None = None,
    codes: Collection[str] = (),
    formats: Collection[str] = ("pdf",),
    progress: ProgressCallback | None = None,
) -> BuildResult:
    """Write the same sheets and keys again from a record, without generating any problem.

    Args:
        record: The path of a record, or of a build's output directory.
        out: The output directory. The default is `output/reprint-<code>`.
        codes: Sheet codes or a build code, to select from all of the directory's records.
        formats: The names of the output formats. Question banks are not supported.
        progress: A callback that receives the completed and total version counts.

    Returns:
        The build code, the paths of the written files, and notes for the instructor.

    Raises:
        ProbgenError: The record is invalid, a format is unsupported, or no single build
            has all of `codes`.
    """
    for name in set(formats) - set(SHEET_FORMATS):
        raise ProbgenError(
            "a record cannot give {name}. Choose from: {sheet_formats}.",
            ErrorCode.INVALID_VALUE,
            name=name,
            sheet_formats=", ".join(SHEET_FORMATS),
        )
    path, requested_codes = (
        Path(record),
        list(map(normalize_code, [codes] if isinstance(codes, str) else codes)),
    )
    recover_interrupted_build(path)
    if requested_codes:
        stored_record = _find_record_by_codes(requested_codes, path)
    else:
        stored_record = read_record(list_record_paths(path)[0] if path.is_dir() else path)
    with prepend_error_location(stored_record.path):
        validate_asset_images(stored_record.exam.design)
    is_whole_build = not requested_codes or stored_record.code in requested_codes
    indexes = [
        index
        for index, stub in enumerate(stored_record.iter_stubs())
        if is_whole_build or stub.code in requested_codes
    ]
    logger.info("Reprinting %d versions from %s", len(indexes), stored_record.path)
    output_directory = Path(
        out
        or Path("output", f"reprint-{stored_record.code if is_whole_build else requested_codes[0]}")
    )
    options = BuildOutputOptions(output_directory, formats, progress=progress)
    return write_build(
        options,
        _create_reprint_plan(stored_record, indexes),
        partial(_load_reprint_plan, stored_record.path, indexes),
    )


def _create_reprint_plan(stored_record: StoredRecord, indexes: list[int]) -> BuildPlan:
    representative_indexes = find_representative_indexes(
        [(problem.id, problem.scenario, version.large_print) for problem in version.problems]
        for version in map(stored_record.decode_version, indexes)
    )
    version_set = VersionSet(
        len(indexes),
        lambda index: stored_record.decode_version(indexes[index]),
        representative_indexes,
    )
    problem_count = len(version_set.generate_version(0).problems)
    return BuildPlan(
        stored_record.exam,
        stored_record.seed,
        {"exam": version_set},
        problem_count,
        stored_record.content_hash,
    )


def _load_reprint_plan(path: Path, indexes: list[int]) -> BuildPlan:
    return _create_reprint_plan(read_record(path), indexes)


def _find_record_by_codes(codes: list[str], path: Path) -> StoredRecord:
    missing_codes = set(codes)
    for stored_record in map(read_record, list_record_paths(path)):
        record_codes = {stored_record.code, *(stub.code for stub in stored_record.iter_stubs())}
        if record_codes.issuperset(codes):
            return stored_record
        missing_codes -= record_codes
    if missing_codes:
        raise ProbgenError(
            "no sheet or build here has the code {missing_codes}. Copy it from the foot of the "
            "page, or name the folder that issued it.",
            ErrorCode.UNKNOWN_NAME,
            location=path,
            missing_codes=format_list(sorted(missing_codes)),
        )
    raise ProbgenError(
        "those sheets are from different builds. Reprint them one by one.",
        ErrorCode.CONFLICT,
        location=path,
    )
