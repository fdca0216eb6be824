"""Writes canvas.zip, with a question group per part that selects one version at random.

Groups are sampled independently, so every question includes its own data.
"""

import shutil
from pathlib import Path

from msgspec.structs import replace

from probgen.errors import ErrorCode, Message, OptionName, ProbgenError, format_list
from probgen.model.document import Figure
from probgen.model.record import ExamMetadata, Part, Problem, Version
from probgen.writers.files.output_directory import OutputDirectory
from probgen.writers.format import VersionWriter
from probgen.writers.lms.bank import (
    BankItem,
    BankRenderer,
    HtmlFragment,
    format_essay_notes,
    format_short_text_notes,
)
from probgen.writers.lms.canvas import PACKAGE_PATH, qti
from probgen.writers.lms.canvas.items import ItemBuilder, has_option_comments
from probgen.writers.lms.canvas.limitations import SELECT_ALL_RULE, LimitationLog
from probgen.writers.lms.canvas.package import QtiPackage
from probgen.writers.lms.rasterizer import FigureRasterizer
from probgen.writers.lms.xml import XML_DECLARATION, compute_identifier, encode_element

MAX_QUESTION_LENGTH, MAX_FEEDBACK_LENGTH = 16_384, 5_120
URL_LENGTH_ALLOWANCE = 150
"""The number of characters that Canvas may add to a file's URL on import."""


def _estimate_imported_length(fragment: HtmlFragment) -> int:
    return len(fragment.html) + URL_LENGTH_ALLOWANCE * len(fragment.files)


class CanvasWriter(VersionWriter):
    """A writer of a Canvas quiz, which spools each group's items to a temporary file."""

    def __init__(
        self, output_directory: OutputDirectory, metadata: ExamMetadata, worker_count: int
    ) -> None:
        self.output_directory, self.metadata = output_directory, metadata
        self.renderer = BankRenderer(metadata, "%24IMS-CC-FILEBASE%24", "png", SELECT_ALL_RULE)
        self.package = QtiPackage(output_directory.stage_file(PACKAGE_PATH))
        self.rasterizer = FigureRasterizer(
            output_directory.scratch_directory, worker_count, self.package.store_file
        )
        self.groups: dict[tuple[str, str], tuple[Part, Path]] = {}
        self.shortened_parts: dict[str, None] = {}
        self.limitations = LimitationLog()
        self.problems: tuple[Problem, ...] = ()

    def add_version(self, version: Version) -> None:
        """Spool the items of `version`. Raise ProbgenError if a question is too long."""
        self.problems = version.problems
        files: dict[str, Figure | bytes] = {}
        for item in (item for series in self.renderer.build_items(version) for item in series):
            # A bank's questions share a group with the other candidates for their number.
            slot = item.part.label if item.problem.is_question_list else item.part.id
            key = item.problem.id, slot
            text, solution = item.render_standalone(), self._select_solution(item)
            if _estimate_imported_length(text) > MAX_QUESTION_LENGTH:
                raise ProbgenError(
                    "it is too long for Canvas, which drops a question of over "
                    "{max_question_length:,} characters. Use less text or data.",
                    ErrorCode.LIMIT_EXCEEDED,
                    location=item.name,
                    max_question_length=MAX_QUESTION_LENGTH,
                )
            spool_path = (
                self.output_directory.scratch_directory / f"canvas-{compute_identifier(key)}"
            )
            self.groups.setdefault(key, (item.part, spool_path))
            title = f"{item.part.label} {version.id}"
            element = ItemBuilder(item, title).build_element(text.html, solution.html)
            with spool_path.open("ab") as file:
                file.write(encode_element(element))
            self.limitations.add_item(item)
            files |= text.files | solution.files
        self._store_files(HtmlFragment("", files))

    def _select_solution(self, item: BankItem) -> HtmlFragment:
        if has_option_comments(item):
            without_notes = replace(item.part.solution, notes=())
            item = replace(item, part=replace(item.part, solution=without_notes))
        for solution in item.iter_solution_variants():
            if _estimate_imported_length(solution) <= MAX_FEEDBACK_LENGTH:
                break
            self.shortened_parts[item.name] = None
        return solution

    def _store_files(self, fragment: HtmlFragment) -> None:
        self.rasterizer.submit_figures(
            {name: file for name, file in fragment.files.items() if isinstance(file, Figure)}
        )
        for name, content in fragment.files.items():
            if isinstance(content, bytes):
                self.package.store_file(name, content)

    def finish_build(self, build_code: str) -> list[str | Message]:
        """Assemble the archive from the spooled items; return notes for the instructor."""
        quiz_id, title = (
            f"q{compute_identifier(build_code, self.metadata.title)}",
            self.metadata.title,
        )
        self._store_files(reference := self.renderer.render_reference_material())
        self.rasterizer.collect_results()
        quiz_prefix, quiz_suffix = qti.encode_quiz_wrapper(quiz_id, title)
        with self.package.open_quiz_file(quiz_id) as file:
            file.write(XML_DECLARATION + quiz_prefix)
            for key, (part, spool_path) in self.groups.items():
                group_prefix, group_suffix = qti.encode_group_wrapper(
                    f"g{compute_identifier(quiz_id, key)}", part
                )
                file.write(group_prefix)
                with spool_path.open("rb") as items:
                    shutil.copyfileobj(items, file)
                file.write(group_suffix)
            file.write(quiz_suffix)
        points = sum(part.points for part, _ in self.groups.values())
        settings = qti.build_quiz_settings(
            quiz_id, title, reference.html, points, shuffles_options=self.limitations.can_shuffle
        )
        self.package.finish_archive(quiz_id, settings)
        return self._format_notes()

    def _format_notes(self) -> list[str | Message]:
        notes: list[str | Message] = [*format_essay_notes("Canvas", self.problems)]
        if any(part.bounds for part, _ in self.groups.values()):
            notes.append(
                "Canvas cannot answer a particular wrong number, so each question's feedback lists "
                "its known mistakes instead."
            )
        notes.append(
            "The Canvas quiz hides its solutions. When everyone has finished, tick “Let Students "
            "See Their Quiz Responses”."
        )
        if self.shortened_parts:
            notes.append(
                "Canvas limits the length of feedback, so these show less of their working: "
                f"{format_list(self.shortened_parts, 40)}."
            )
        if self.metadata.mistake_credit:
            notes.append(
                Message(
                    "Canvas gives a number all its points or none, so {option} has no effect "
                    "there.",
                    option=OptionName("mistake_credit"),
                )
            )
        notes += format_short_text_notes("Canvas", self.problems, "Look through those answers.")
        return [*notes, *self.limitations.format_notes()]

    def close(self) -> None:
        """Stop the rasterizer and close the archive."""
        self.rasterizer.close()
        self.package.close()
