"""Lookup of the gradebook directory, and detection of a missing or outdated database."""

import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from probgen.errors import ErrorCode, Message, PerInterfaceMessage, ProbgenError
from probgen.grading.gradebook import Gradebook, find_archived_record_paths
from probgen.grading.matching.sheet_index import SheetIndex
from probgen.inputs.record import (
    find_teacher_directory,
    list_archived_records,
    list_record_paths,
    read_record,
)
from probgen.model.gradebook_paths import GradebookPaths
from probgen.model.output_paths import OutputPaths
from probgen.services.grading.moodle_import import (
    find_bank_record,
    get_moodle_gradebook_directory,
    is_bank_only,
    is_moodle_gradebook,
)
from probgen.writers.files.output_directory import OutputDirectory

GENERATION_KEY = "generation"
"""The key of the grading run counter, which both the database and the manifest store."""


def select_gradebook_directory(
    record: Path, has_reports: bool, grade_paths: Sequence[Path]
) -> Path:
    """Return the default gradebook directory, or the Moodle gradebook for Moodle inputs."""
    if bank_path := find_bank_record(record):
        moodle_directory = get_moodle_gradebook_directory(bank_path)
        if has_reports or any(
            path.resolve().parent == moodle_directory.resolve() for path in grade_paths
        ):
            return moodle_directory
    return get_default_gradebook_directory(record)


def get_default_gradebook_directory(record: Path) -> Path:
    """Return the gradebook directory that all builds in `record`'s directory share."""
    if is_bank_only(record) and (bank_path := find_bank_record(record)):
        return get_moodle_gradebook_directory(bank_path)
    if directory := find_output_directory(record):
        return find_gradebook_directory(directory)
    return Path("output", f"marks-{read_record(list_record_paths(record)[0]).code}")


def find_output_directory(record: Path) -> Path | None:
    """Return the output directory that is or contains `record`, or None if there is none."""
    teacher_directory = find_teacher_directory(record)
    if not teacher_directory or teacher_directory.resolve().name != OutputPaths.TEACHER:
        return None
    return (
        teacher_directory.parent
        if teacher_directory.parent.name not in ("", "..")
        else teacher_directory.resolve().parent
    )


def describe_gradebook_name_mismatches(
    record: Path, gradebook: Gradebook, sheet_index: SheetIndex
) -> Iterator[str | Message]:
    """Yield notes if a renamed or copied output directory affects the default gradebook."""
    if is_moodle_gradebook(gradebook.directory):
        if gradebook.is_new:
            yield from describe_other_moodle_gradebooks(
                gradebook.directory, sheet_index.newest_source.seed
            )
    elif directory := find_output_directory(record):
        yield from describe_output_directory_rename(directory, gradebook.directory)
        if gradebook.is_new:
            yield from describe_other_gradebooks(gradebook.directory, sheet_index.sources)


def get_csv_modification_times(gradebook_directory: Path) -> list[str]:
    """Return the modification times of the CSV files in which grades can be edited."""
    paths = (
        gradebook_directory / name
        for name in (GradebookPaths.GRADES, GradebookPaths.MANUAL_GRADING)
    )
    return [str(path.stat().st_mtime_ns) for path in paths if path.exists()]


def find_gradebook_directory(output_directory: Path) -> Path:
    """Return `<output_directory>-marks`, or the gradebook of the directory's former name.

    Records are matched by size and modification time, which renames and copies preserve.
    """
    default = append_gradebook_suffix(output_directory)
    if (default / GradebookPaths.DATABASE).exists() or not (
        records := _stat_records(OutputPaths(output_directory).teacher_directory)
    ):
        return default
    for directory in _list_sibling_gradebooks(default):
        shared_records = records & _stat_records(directory)
        if shared_records and directory.name.endswith(GradebookPaths.DIRECTORY_SUFFIX):
            former_directory = directory.with_name(
                directory.name.removesuffix(GradebookPaths.DIRECTORY_SUFFIX)
            )
            if shared_records.isdisjoint(
                _stat_records(OutputPaths(former_directory).teacher_directory)
            ):
                return directory
    return default


def append_gradebook_suffix(output_directory: Path) -> Path:
    """Return the path `<output_directory>-marks`, the default gradebook directory."""
    return output_directory.with_name(output_directory.name + GradebookPaths.DIRECTORY_SUFFIX)


def describe_output_directory_rename(
    output_directory: Path, gradebook_directory: Path
) -> Iterator[str]:
    """Yield a note if `gradebook_directory` is named after a former `output_directory` name."""
    default = append_gradebook_suffix(output_directory)
    if gradebook_directory != default:
        yield (
            f"The output folder was renamed to {output_directory.name}. Its marks are still in "
            f"{gradebook_directory.name}, and are added there. "
            f"You may rename that to {default.name}."
        )


def describe_other_gradebooks(
    gradebook_directory: Path, record_hashes: Collection[str]
) -> Iterator[Message]:
    """Yield a note for each sibling gradebook that has any of `record_hashes`."""
    for directory in _list_sibling_gradebooks(gradebook_directory):
        if not find_archived_record_paths(directory).keys().isdisjoint(record_hashes):
            yield Message(
                "This is a new mark book, but {other_name} has marks for these sheets. {hint}",
                other_name=directory.name,
                hint=PerInterfaceMessage(
                    "To add to that one, give --out {other_directory}.",
                    "To use that one, rename it to {name}.",
                    other_directory=directory,
                    name=gradebook_directory.name,
                ),
            )


def describe_other_moodle_gradebooks(gradebook_directory: Path, seed: str) -> Iterator[str]:
    """Yield a note for each Moodle gradebook with `seed` and no output directory."""
    for directory in filter(is_moodle_gradebook, _list_sibling_gradebooks(gradebook_directory)):
        is_orphan = not directory.with_name(
            directory.name.removesuffix(GradebookPaths.MOODLE_DIRECTORY_SUFFIX)
        ).exists()
        with suppress(ProbgenError):  # Ignore a corrupt record in another gradebook.
            if (
                is_orphan
                and read_record(
                    directory / GradebookPaths.ATTEMPTS / OutputPaths.RECORD_FILE_NAME
                ).seed
                == seed
            ):
                yield (
                    f"This is a new mark book, but {directory.name} has Moodle marks for this "
                    f"exam. To use that one, rename it to {gradebook_directory.name}."
                )


def increment_run_counter(gradebook: Gradebook, directory: OutputDirectory) -> list[str]:
    """Increment the grading run counter, and return a list of warnings.

    If the database is older than its CSV files, the CSV files are backed up with a warning.
    """
    database_generation = int(next(iter(gradebook.get_fact(GENERATION_KEY)), 0))
    manifest_generation = int(directory.previous_notes.get(GENERATION_KEY, 0))
    generation = directory.previous_notes[GENERATION_KEY] = (
        max(database_generation, manifest_generation) + 1
    )
    gradebook.set_fact(GENERATION_KEY, value=[str(generation)])
    paths = [
        path
        for path in (
            gradebook.directory / GradebookPaths.GRADES,
            gradebook.directory / GradebookPaths.MANUAL_GRADING,
        )
        if path.is_file()
    ]
    if database_generation >= manifest_generation or not paths:
        return []
    backup_directory = gradebook.directory / directory.set_aside_prefix
    backup_directory.mkdir(parents=True, exist_ok=True)
    for path in paths:
        shutil.copy2(path, backup_directory / f"newer-{path.name}")
    return [
        f"{GradebookPaths.DATABASE} is an older copy, and lacks what was entered since. "
        "The newer marks are in "
        f"{backup_directory}. Add the later answers again, "
        f"with newer-{GradebookPaths.MANUAL_GRADING} from there."
    ]


def require_output_directory(output_directory: Path) -> None:
    """Raise ProbgenError if `output_directory` is missing but its gradebook exists."""
    if output_directory.exists():
        return
    if (
        (gradebook_directory := append_gradebook_suffix(output_directory)) / GradebookPaths.DATABASE
    ).exists():
        hint = PerInterfaceMessage("Give its new name", "Give it its old name back")
        raise ProbgenError(
            "this folder was renamed, moved or deleted. Its marks are safe in "
            "{gradebook_directory}. {hint}, or build the exam again.",
            ErrorCode.MISSING_FILE,
            location=output_directory,
            gradebook_directory=gradebook_directory,
            hint=hint,
        )


def require_database(gradebook_directory: Path) -> None:
    """Raise ProbgenError if the directory has exports but a missing or empty database."""
    database = gradebook_directory / GradebookPaths.DATABASE
    # SQLite opens a file of one byte as a new database.
    has_database = database.exists() and database.stat().st_size > 1
    if has_database or not _has_database_exports(gradebook_directory):
        return
    old_name = f"{gradebook_directory.name}-old"
    hint = PerInterfaceMessage(
        "grade all the answers again with --marks {path}",
        "add all the answers again with the {filename} from that folder",
        path=gradebook_directory.with_name(old_name) / GradebookPaths.MANUAL_GRADING,
        filename=GradebookPaths.MANUAL_GRADING,
    )
    raise ProbgenError(
        "it is missing or empty, and it held the answers behind {grades_filename}. Nothing was "
        "changed. Restore it from a copy or from the trash. If there is none, rename its folder "
        "to {old_name}, and {hint}, which has your own marks and comments.",
        ErrorCode.MISSING_FILE,
        location=database,
        grades_filename=GradebookPaths.GRADES,
        old_name=old_name,
        hint=hint,
    )


def _has_database_exports(directory: Path) -> bool:
    """Return whether the CSV files in `directory` were exported from a database.

    Gradebook format 1 had CSV files but no database.
    """
    if not (directory / GradebookPaths.GRADES).is_file():
        return False
    with suppress(OSError), (directory / GradebookPaths.MANUAL_GRADING).open("rb") as file:
        if file.readline(1000).rstrip().endswith(b"ref"):
            return True
    return (directory / OutputPaths.ARCHIVE_DIRECTORY_NAME).is_dir()


def _list_sibling_gradebooks(directory: Path) -> list[Path]:
    siblings = (path.parent for path in directory.parent.glob(f"*/{GradebookPaths.DATABASE}"))
    return sorted(sibling for sibling in siblings if sibling.name != directory.name)


def _stat_records(directory: Path) -> set[tuple[int, int]]:
    """Return the size and modification time of each record in `directory`."""
    stats = (
        path.stat()
        for path in (directory / OutputPaths.RECORD_FILE_NAME, *list_archived_records(directory))
        if path.exists()
    )
    return {(stat.st_size, stat.st_mtime_ns) for stat in stats}
