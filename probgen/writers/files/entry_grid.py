"""Writes the blank CSV table into which an instructor types the class's answers."""

from collections.abc import Iterable, Iterator
from itertools import count

from probgen.model.output_paths import OutputPaths
from probgen.model.record import ExamMetadata, Version, compute_label_sort_key
from probgen.writers.files.csv_writer import encode_csv
from probgen.writers.files.output_directory import OutputDirectory
from probgen.writers.format import VersionWriter


def encode_entry_grid_csv(rows: Iterable[list[str]], labels: Iterable[str]) -> bytes:
    """Return a CSV file of `rows` (id, name, code), with an empty column for each label."""
    columns = sorted(labels, key=compute_label_sort_key)
    empty_cells = [""] * len(columns)
    return encode_csv([["id", "name", "code", *columns], *(row + empty_cells for row in rows)])


class EntryGridWriter(VersionWriter):
    """A writer of the entry grid, which has a row per version and a column per part."""

    def __init__(self, output_directory: OutputDirectory, metadata: ExamMetadata) -> None:
        self.output_directory, self.metadata = output_directory, metadata
        self.rows: list[list[str]] = []
        self.labels: set[str] = set()

    def add_version(self, version: Version) -> None:
        """Add a row for `version`, and collect its part labels."""
        self.rows.append(
            [version.id, version.name or "", self.metadata.copy_with_sheet_code(version).build]
        )
        self.labels.update(part.label for problem in version.problems for part in problem.parts)

    def finish_build(self, build_code: str) -> list[str]:
        """Stage the grid, under a new name if the existing one is edited; return notes."""
        name = next(
            name for name in _iter_candidate_names() if not self.output_directory.is_edited(name)
        )
        self.output_directory.stage_file(name).write_bytes(
            encode_entry_grid_csv(self.rows, self.labels)
        )
        default_name = f"{OutputPaths.ENTRY_GRID_STEM}.csv"
        if name == default_name:
            return []
        return [f"{default_name} has your entries, so it is left alone. The blank grid is {name}."]

    def close(self) -> None:
        """Do nothing, because this writer holds no resources."""


def _iter_candidate_names() -> Iterator[str]:
    yield f"{OutputPaths.ENTRY_GRID_STEM}.csv"
    yield from (f"{OutputPaths.ENTRY_GRID_STEM}-{number}.csv" for number in count(2))
