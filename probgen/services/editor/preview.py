"""Rendering of one exam version as page images, without writing a build."""

import hashlib
import threading
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from msgspec import Struct, field

from probgen.errors import (
    Message,
    format_count,
)
from probgen.inputs.exam.loader import Exam
from probgen.model.record import Points, Problem
from probgen.services.building.alternate_forms import AlternateForms
from probgen.services.building.exam_metadata import (
    build_exam_metadata,
    describe_repeated_scenarios,
    generate_sample_problems,
)
from probgen.services.building.recipients import copy_exam_with_recipients, resolve_recipients
from probgen.services.building.versions import create_version_generator
from probgen.topics.common.base.options import DataFileOptions
from probgen.writers.markup.typst import TypstEngine
from probgen.writers.pdf.barcodes import build_registration_marks
from probgen.writers.pdf.layout import SheetLayoutEngine

MAX_CACHED_IMAGES = 400


class ProblemPreview(Struct):
    """The scenario, points and position of a problem in the previewed version."""

    scenario: str | None
    points: Points
    parts: dict[str, Points]
    page_offsets: dict[str, float] = field(name="places")
    """By document, the offset in pages at which the problem starts."""


class VersionPreview(Struct):
    """The page images and summary of one version."""

    versions: list[tuple[str, str]]
    """The id and name of each version, in print order."""
    index: int
    summary: str
    notes: list[str | Message]
    """The service formats these for the page before they are encoded."""
    data_summaries: list[str] = field(name="readings")
    """For each problem, a description of how its data file was read."""
    problems: list[ProblemPreview | None]
    """The problems in file order, with None for an unselected member of a pool."""
    pages: dict[str, list[str]]
    """By document, the names of its page images."""


class PreviewRenderer:
    """A renderer of previews, which reuses its Typst compiler for speed."""

    def __init__(self, temp_directory: Path) -> None:
        self.temp_directory = temp_directory
        self.images: dict[str, bytes] = {}
        self._lock = threading.Lock()
        self._executors = {name: ThreadPoolExecutor(1) for name in ("sheet", "key")}
        self._typst: tuple[dict[str, bytes], TypstEngine] | None = None

    def __call__(
        self,
        exam: Exam,
        index: int = 0,
        documents: Collection[str] = ("sheet",),
        *,
        has_problem_notes: bool = False,
    ) -> VersionPreview:
        recipients, notes = resolve_recipients(exam)
        index, exam = index % len(recipients), copy_exam_with_recipients(exam, recipients)
        samples = generate_sample_problems(exam)
        metadata = build_exam_metadata(exam, recipients, samples)
        alternate_forms = AlternateForms(exam, recipients)
        version = create_version_generator(
            alternate_forms.list_entries, metadata, recipients, "exam"
        )(index)
        layout = SheetLayoutEngine(metadata.copy_with_sheet_code(version))
        sheet = layout.lay_out_sheet(version)
        context = {
            "exam": layout.metadata,
            "marks": build_registration_marks(layout.metadata, len(sheet.pages)),
        }
        with self._lock:
            if (
                not self._typst
                or self._typst[0] != metadata.design
                or not self._typst[1].root_directory.exists()
            ):
                self.temp_directory.mkdir(parents=True, exist_ok=True)
                self._typst = metadata.design, TypstEngine(self.temp_directory, metadata.design)
            typst = self._typst[1]
            futures = {
                name: self._executors[name].submit(
                    typst.compile_preview, typst.render_source(name, version=content, **context)
                )
                for name, content in (("key", version), ("sheet", sheet))
                if name in documents
            }
            results = {name: future.result() for name, future in futures.items()}
            pages = {name: self._cache_images(images) for name, (images, _) in results.items()}

        def summarize_problem(problem: Problem) -> ProblemPreview:
            title = problem.heading
            page_offsets = {
                name: offsets[title] for name, (_, offsets) in results.items() if title in offsets
            }
            parts = {part.id: part.points for part in problem.parts}
            return ProblemPreview(problem.scenario, problem.points, parts, page_offsets)

        if has_problem_notes:
            notes = [
                *notes,
                *(
                    note
                    for sample in samples.values()
                    for note in sample.solved.question.metadata.notes
                ),
            ]
        by_id = {problem.id: summarize_problem(problem) for problem in version.problems}
        minutes = max(5, 5 * round(sum(problem.minutes for problem in version.problems) / 5))
        size = format_count(version.points, metadata.point), format_count(len(sheet.pages), "page")
        return VersionPreview(
            versions=[
                (recipient.id, recipient.name or f"Version {recipient.id}")
                for recipient in recipients
            ],
            index=index,
            summary=f"{size[0]} · {size[1]} · about {minutes} minutes",
            notes=[*notes, *describe_repeated_scenarios(samples), *alternate_forms.iter_notes()],
            data_summaries=list(_describe_data_files(exam)),
            problems=[by_id.get(entry.config.id) for entry in exam.entries],
            pages=pages,
        )

    def _cache_images(self, pages: list[bytes]) -> list[str]:
        """Cache the images `pages` by content hash, and return the hashes.

        The hashes are used in URLs, so an unchanged page keeps its URL.
        """
        names = [hashlib.sha256(page).hexdigest()[:24] for page in pages]
        for name, page in zip(names, pages, strict=True):
            self.images.pop(name, None)
            self.images[name] = page
        for stale_name in list(self.images)[: -max(MAX_CACHED_IMAGES, 3 * len(names))]:
            del self.images[stale_name]
        return names


def _describe_data_files(exam: Exam) -> Iterator[str]:
    for options in (entry.options for entry in exam.entries):
        if isinstance(options, DataFileOptions) and options.data:
            data = exam.library.load_dataset(options)
            names = " and ".join(f'"{name}"' for name in data.headings)
            summary = f"Read {format_count(len(data.cases), 'case')}, with {names}."
            yield " ".join([summary, *data.notes])
        else:
            yield ""
