"""The layout of a gradebook directory."""

from typing import Final


class GradebookPaths:
    """The POSIX names of the files in a gradebook directory, relative to that directory."""

    DIRECTORY_SUFFIX: Final = "-marks"
    """Appended to the output directory's name to give the default gradebook directory's."""
    MOODLE_DIRECTORY_SUFFIX: Final = "-moodle-marks"

    DATABASE: Final = "markbook.sqlite"
    SCANS: Final = "scans"
    """The directory of the page images."""
    ATTEMPTS: Final = "attempts"
    """The directory of the record of each student's Moodle questions."""
    ASSISTANTS: Final = "assistants"
    """The directory of each assistant's HTML file."""

    GRADES: Final = "marks.csv"
    MANUAL_GRADING: Final = "to-mark.csv"
    REPORT: Final = "report.pdf"
    FEEDBACK: Final = "feedback"
    """The directory of each student's feedback page."""
    RETURNED: Final = "returned"
    """The directory of each student's annotated scans."""
    LMS_EXPORT_SUFFIX: Final = "-import.csv"

    @classmethod
    def get_page_image_name(cls, page_id: str) -> str:
        """Return the name of the stored image of the scanned page `page_id`."""
        return f"{cls.SCANS}/{page_id}.jpg"

    @classmethod
    def get_entry_grid_name(cls, paper_code: str) -> str:
        """Return the name of the entry grid of the paper `paper_code`."""
        return f"entry-{paper_code}.csv"

    @classmethod
    def is_exported_file(cls, name: str) -> bool:
        """Return whether every grading run regenerates the file `name`."""
        return (
            name in (cls.GRADES, cls.MANUAL_GRADING, cls.REPORT)
            or name.startswith((f"{cls.FEEDBACK}/", f"{cls.RETURNED}/"))
            or name.endswith(cls.LMS_EXPORT_SUFFIX)
        )
