"""Recovery of an output directory after an interrupted build."""

from pathlib import Path

from probgen.inputs.record import find_teacher_directory
from probgen.model.output_paths import OutputPaths
from probgen.writers.files.output_directory import open_output_directory


def recover_interrupted_build(record_path: Path) -> None:
    """Roll back a build that was killed during its commit, before its directory is read."""
    teacher_directory = find_teacher_directory(record_path)
    if teacher_directory is None:
        return
    paths = OutputPaths(teacher_directory.resolve().parent)
    if paths.journal_path.exists():
        with open_output_directory(paths.root_directory):
            pass  # Opening the directory rolls back the commit.
