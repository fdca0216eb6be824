"""Renders each student's feedback page, in this process or in a worker process."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from probgen.model.gradebook_paths import GradebookPaths
from probgen.model.grading import StudentResult
from probgen.writers.files.filenames import make_student_file_stem
from probgen.writers.grades.view_cache import EncodedResult
from probgen.writers.html.pages import build_data_links, create_page_renderer


def get_feedback_page_name(result: StudentResult) -> str:
    """Return the name of the feedback page of `result`, relative to the gradebook directory."""
    return f"{GradebookPaths.FEEDBACK}/{make_student_file_stem(result.id)}.html"


class FeedbackRenderer:
    """A renderer of feedback pages with the templates of one design."""

    def __init__(self, design: Mapping[str, bytes]) -> None:
        self._templates = create_page_renderer(design)

    def render_page(self, result: StudentResult) -> bytes:
        """Return the feedback page of `result`."""
        files = build_data_links(result.version, result.version.id)
        return self._templates.render_template(
            "html/feedback.html", exam=result.metadata, script=result, files=files
        ).encode()

    def __call__(self, jobs: Sequence[tuple[EncodedResult, Path]]) -> None:
        """Write the page of each result in `jobs` to its path. This is a worker's task."""
        for encoded, path in jobs:
            path.write_bytes(self.render_page(encoded.decode_result()))
