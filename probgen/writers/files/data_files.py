"""Writes the CSV data files that students receive with their sheets."""

from itertools import zip_longest

from msgspec import json

from probgen.model.output_paths import OutputPaths
from probgen.model.record import Problem, Version
from probgen.writers.files.csv_writer import encode_csv
from probgen.writers.files.filenames import make_data_filename
from probgen.writers.files.output_directory import OutputDirectory
from probgen.writers.format import VersionWriter


def encode_data_file(problem: Problem) -> bytes:
    """Return the attached data of `problem` as CSV bytes."""
    # The attached columns come first. Any others are printed on the sheet.
    columns = list((problem.data or {}).values())[: len(problem.attachment)]
    return encode_csv([problem.attachment, *zip_longest(*columns, fillvalue="")])


def replace_data_filename(problem: Problem, old_name: str, new_name: str) -> Problem:
    """Return `problem` with `new_name` wherever its text has the data file name `old_name`."""
    if problem.attachment and old_name.encode() in (encoded := json.encode(problem)):
        return json.decode(encoded.replace(old_name.encode(), new_name.encode()), type=Problem)
    return problem


class DataFileWriter(VersionWriter):
    """A writer that stages one CSV file for each problem with an attachment."""

    def __init__(self, output_directory: OutputDirectory) -> None:
        self.output_directory = output_directory

    def add_version(self, version: Version) -> None:
        """Stage the data files of `version`."""
        for problem in version.problems:
            if problem.attachment:
                filename = make_data_filename(version.id, problem)
                self.output_directory.stage_file(f"{OutputPaths.STUDENTS}/{filename}").write_bytes(
                    encode_data_file(problem)
                )

    def finish_build(self, build_code: str) -> list[str]:
        """Return an empty list of notes; `add_version` has already staged every file."""
        return []

    def close(self) -> None:
        """Do nothing, because this writer holds no resources."""
