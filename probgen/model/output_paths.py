"""The layout of a build's output directory."""

from pathlib import Path
from typing import Final


class OutputPaths:
    """The paths in a build's output directory.

    The constants and `get_*_name` methods give POSIX names relative to the output directory, as
    the manifest stores them. The properties give paths under `root_directory`.
    """

    STUDENTS: Final = "students"
    """The sheets and data files, which contain no answer."""
    PRACTICE: Final = "practice"

    TEACHER: Final = "teacher"
    KEYS: Final = f"{TEACHER}/keys"
    SECTIONS: Final = f"{TEACHER}/sections"
    LATEX: Final = f"{TEACHER}/latex"
    ENTRY_GRID_STEM: Final = f"{TEACHER}/entry"
    SET_ASIDE: Final = f"{TEACHER}/set-aside"
    """The files that a build displaced, in a subdirectory per build."""

    RECORD_FILE_NAME: Final = "record.json"
    RECORD: Final = f"{TEACHER}/{RECORD_FILE_NAME}"
    ARCHIVE_DIRECTORY_NAME: Final = "records"
    """The directory of earlier records. A gradebook directory has one too."""
    ARCHIVE: Final = f"{TEACHER}/{ARCHIVE_DIRECTORY_NAME}"

    PRIVATE: Final = ".probgen"
    MANIFEST: Final = f"{PRIVATE}/manifest.json"
    LOCK: Final = f"{PRIVATE}/lock"
    GRADING_KEYS: Final = f"{PRIVATE}/marking"
    PDF_CACHE_INDEX: Final = f"{PRIVATE}/seals.json"
    """The JSON file that maps each PDF's hash to its answer boxes."""
    WORK: Final = f"{PRIVATE}/work"
    """The staging and scratch files of a running build."""
    JOURNAL: Final = f"{WORK}/journal.json"

    def __init__(self, root_directory: Path) -> None:
        self.root_directory = root_directory

    @classmethod
    def get_teacher_file_name(cls, filename: str) -> str:
        """Return the relative name of `filename` in the teacher directory."""
        return f"{cls.TEACHER}/{filename}"

    @classmethod
    def get_record_name(cls, purpose: str) -> str:
        """Return the relative name of the current record for `purpose`."""
        if purpose == "exam":
            return cls.RECORD
        return cls.get_teacher_file_name(f"{purpose}-{cls.RECORD_FILE_NAME}")

    @classmethod
    def get_archived_record_name(cls, purpose: str, build_code: str) -> str:
        """Return the relative name under which a replaced record for `purpose` is archived."""
        directory = cls.ARCHIVE if purpose == "exam" else f"{cls.ARCHIVE}/{purpose}"
        return f"{directory}/{build_code}.json"

    @property
    def teacher_directory(self) -> Path:
        """The directory of the keys, the records and the class-wide files."""
        return self.root_directory / self.TEACHER

    @property
    def record_path(self) -> Path:
        """The current record of the exam's sheets."""
        return self.root_directory / self.RECORD

    @property
    def manifest_path(self) -> Path:
        """The manifest of the committed files."""
        return self.root_directory / self.MANIFEST

    @property
    def journal_path(self) -> Path:
        """The journal, which exists only while a commit is unfinished."""
        return self.root_directory / self.JOURNAL
