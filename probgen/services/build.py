"""The `probgen build` command, which generates an exam's versions and writes their files."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import get_args

from probgen.errors import (
    ErrorCode,
    ProbgenError,
    build_unknown_name_error,
)
from probgen.model.output_paths import OutputPaths
from probgen.model.record import Engine
from probgen.services.building.output import BuildOutputOptions, BuildResult, write_build
from probgen.services.building.pipeline import (
    preload_plan_in_workers,
)
from probgen.services.building.planning import BuildRequest, prepare_build
from probgen.services.progress import ProgressCallback
from probgen.writers.files.output_directory import read_manifest_notes


def get_default_output_directory(exam_path: Path, make_up_number: int = 0) -> Path:
    """Return the default output directory of an exam, or of its make-up `make_up_number`."""
    return Path(
        "output",
        exam_path.stem + {0: "", 1: "-make-up"}.get(make_up_number, f"-make-up-{make_up_number}"),
    )


def build(
    exam: str | Path,
    *,
    out: str | Path | None = None,
    versions: int | None = None,
    roster: str | Path | None = None,
    seed: str | None = None,
    engine: Engine | None = None,
    formats: Collection[str] = ("pdf",),
    make_up: int = 0,
    workers: int | None = None,
    progress: ProgressCallback | None = None,
) -> BuildResult:
    """Generate an exam's versions, and write their sheets, their keys and the record.

    Args:
        exam: The path of the exam file.
        out: The output directory. The default is `output/<exam file stem>`.
        versions: The number of lettered versions. It overrides the exam file's setting.
        roster: The path of a roster. It overrides the exam file's setting.
        seed: The random seed. It overrides the exam file's setting.
        engine: The PDF engine, "builtin" or "latex". It overrides the exam file's setting.
        formats: The names of the output formats.
        make_up: The number of a make-up exam, or 0 for the main exam. A make-up exam is
            equally difficult, and shares no scenario or concept item with the main exam.
        workers: The number of CPU cores to use. The default is all of them, up to 8.
        progress: A callback that receives the completed and total version counts.

    Returns:
        The build code, the paths of the written files, and notes for the instructor.

    Raises:
        ProbgenError: An argument or input file is invalid, or the output cannot be written.
    """
    if engine not in (None, *get_args(Engine)):
        raise build_unknown_name_error("engine", str(engine), get_args(Engine))
    if workers is not None and workers < 1:
        raise ProbgenError(
            "--workers cannot be {workers}. Choose 1 or more.",
            ErrorCode.INVALID_VALUE,
            workers=workers,
        )
    output_directory = Path(out or get_default_output_directory(Path(exam), make_up))
    output_options = BuildOutputOptions(output_directory, formats, workers, progress)
    request = BuildRequest(
        exam_path=Path(exam),
        version_count=versions,
        roster_path=roster,
        seed=seed,
        engine=engine,
        formats=tuple(formats),
        make_up_number=make_up,
        output_directory=output_directory,
        has_record=OutputPaths(output_directory).record_path.exists(),
        manifest_data=read_manifest_notes(output_directory),
    )
    preload_plan_in_workers(request.create_plan)
    prepared = prepare_build(request)
    unused_key_notes = prepared.describe_unused_keys()
    result = write_build(
        output_options,
        prepared.plan,
        request.create_plan,
        prepared.manifest_data,
        prepared.withdrawn_banks,
    )
    return replace(result, messages=(*prepared.notes, *unused_key_notes, *result.messages))
