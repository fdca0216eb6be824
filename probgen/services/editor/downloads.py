"""The downloadable files and zip archives of an output or gradebook directory."""

import io
import re
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from probgen.model.gradebook_paths import GradebookPaths
from probgen.model.output_paths import OutputPaths
from probgen.writers.files.filenames import (
    make_file_stem,
    make_student_file_stem,
    sanitize_filename,
)
from probgen.writers.format import OutputFormat


@dataclass(frozen=True)
class DownloadSpec:
    """The label and glob patterns of a file or zip archive that the web page offers."""

    label: str
    pattern: str
    """A glob pattern relative to the directory. One with a * is served as a zip."""
    extra_pattern: str = ""
    """A glob pattern for more files, which are included only if `pattern` matches."""
    is_per_student: bool = False
    """Whether each file belongs to one student."""

    def list_files(self, directory: Path) -> list[Path]:
        """Return the paths in `directory` that belong to this download."""
        paths = _glob_public_files(directory, self.pattern)
        return (
            [*paths, *_glob_public_files(directory, self.extra_pattern)]
            if paths and self.extra_pattern
            else paths
        )

    def get_file_name(self, directory: Path) -> str:
        """Return the file name under which the browser saves this download."""
        slug = "-".join(re.findall(r"\w+", self.label.replace("’", "").lower()))
        return (
            f"{directory.name}-{slug}.zip"
            if "*" in self.pattern
            else f"{directory.name}-{Path(self.pattern).name}"
        )

    def get_content(self, directory: Path, student_names: Mapping[str, str]) -> Path | io.BytesIO:
        """Return the path of the single file, or an in-memory zip of the matching files.

        `student_names` maps student ids to names, which are used for per-student files.
        """
        if "*" not in self.pattern:
            return directory / self.pattern
        base_directory, buffer = directory / self.pattern.partition("/*")[0], io.BytesIO()
        stems = {
            get_stem(student_id): sanitize_filename(
                student_id if name == student_id else f"{name} ({student_id})"
            )
            for student_id, name in student_names.items()
            for get_stem in (make_file_stem, make_student_file_stem)
            if name
        }
        used_names: set[str] = set()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for path in self.list_files(directory):
                name = path.relative_to(base_directory).as_posix()
                display_name = _get_student_file_name(path, stems) if self.is_per_student else name
                name = name if display_name.casefold() in used_names else display_name
                used_names.add(name.casefold())
                archive.write(path, name)
        buffer.seek(0)
        return buffer


def _glob_public_files(directory: Path, pattern: str) -> list[Path]:
    paths = (
        path
        for path in directory.glob(pattern)
        if OutputPaths.PRIVATE not in path.relative_to(directory).parts
    )
    return sorted(path for path in paths if path.is_file() and path.resolve() == path)


def _get_student_file_name(path: Path, stems: Mapping[str, str]) -> str:
    if path.stem in stems:
        return stems[path.stem] + path.suffix
    # A data file keeps the name that its sheet prints.
    prefixes = (path.stem[: match.start()] for match in re.finditer("-", path.stem))
    owners = [stems[prefix] for prefix in prefixes if prefix in stems]
    return f"{owners[-1]} {path.name}" if owners else path.name


def iter_format_downloads(output_format: OutputFormat) -> Iterator[DownloadSpec]:
    """Yield the downloads that `output_format` can produce."""
    for output in output_format.outputs:
        if output.download_label:
            is_directory = not Path(output.path_prefix).suffix
            yield DownloadSpec(
                output.download_label,
                output.path_prefix + "/**/*" if is_directory else output.path_prefix,
            )
    if output_format.kind == "sheets":
        yield DownloadSpec(
            f"A {output_format.noun} for each student",
            f"{OutputPaths.STUDENTS}/*.{output_format.name}",
            f"{OutputPaths.STUDENTS}/*.csv",
            True,
        )
        yield DownloadSpec(
            f"A key for each, as a {output_format.noun}",
            f"{OutputPaths.KEYS}/*.{output_format.name}",
            is_per_student=True,
        )
    if output_format.practice_writer_path:
        yield DownloadSpec("Practice pages", f"{OutputPaths.PRACTICE}/*.{output_format.name}")
    if output_format.kind == "record":
        yield DownloadSpec("Record", OutputPaths.RECORD)


def iter_grade_downloads(gradebook_directory: Path) -> Iterator[DownloadSpec]:
    """Yield the downloads that a gradebook directory can have."""
    yield DownloadSpec("Marks", GradebookPaths.GRADES)
    for path in sorted(gradebook_directory.glob(f"*{GradebookPaths.LMS_EXPORT_SUFFIX}")):
        yield DownloadSpec(
            f"Marks for {path.name.removesuffix(GradebookPaths.LMS_EXPORT_SUFFIX).title()}",
            path.name,
        )
    yield DownloadSpec("Class report", GradebookPaths.REPORT)
    yield DownloadSpec(
        "Feedback for each student", f"{GradebookPaths.FEEDBACK}/*", is_per_student=True
    )
    yield DownloadSpec("Marked scripts", f"{GradebookPaths.RETURNED}/*", is_per_student=True)
    yield DownloadSpec("Answers for you to mark", GradebookPaths.MANUAL_GRADING)


GRID_LABEL = "Grid for typing answers"
TEACHER_FILES_DOWNLOAD = DownloadSpec("All the teacher’s files", f"{OutputPaths.TEACHER}/**/*")
REPRINT_DOWNLOADS = (
    DownloadSpec("Sheets", f"{OutputPaths.TEACHER}/sheets.pdf"),
    DownloadSpec("Keys", f"{OutputPaths.TEACHER}/keys.pdf"),
)
