"""Writes self-contained HTML pages: answer sheets and self-grading practice pages."""

import json
from collections.abc import Mapping
from functools import lru_cache
from itertools import takewhile

from msgspec.structs import replace

from probgen.answer_kinds.registry import get_answer_kind
from probgen.model.document import Blocks, Table
from probgen.model.output_paths import OutputPaths
from probgen.model.record import FILLER_EXPLANATION, PRACTICE_VERSIONS, ExamMetadata, Part, Version
from probgen.writers.files.data_files import encode_data_file, replace_data_filename
from probgen.writers.files.filenames import make_data_filename, make_file_stem
from probgen.writers.files.output_directory import OutputDirectory
from probgen.writers.format import VersionWriter
from probgen.writers.markup.html import create_html_renderer, encode_data_uri
from probgen.writers.markup.mathml import encode_math_font_uri, to_mathml
from probgen.writers.markup.plain_text import to_plain_text
from probgen.writers.markup.speech import to_spoken_text
from probgen.writers.markup.student_view import (
    build_intro,
    build_student_view,
    is_answered_in_table,
    remove_grader_notes,
)
from probgen.writers.markup.svg import render_svg
from probgen.writers.markup.templating import Markup, TemplateRenderer


def encode_answer_key(part: Part, is_bank_question: bool = False) -> str:
    """Return the JSON with which a practice page checks an answer to `part`."""
    kind = get_answer_kind(part)
    # A computed problem's note on a number completes a sentence; a bank's feedback stands alone.
    note_template = "It looks as if you {}." if kind.is_numeric and not is_bank_question else "{}"
    return json.dumps(
        {
            "kind": kind.name,
            "answer": part.answer,
            "optionCount": len(part.task.options),
            "spellings": part.spellings,
            "isCaseSensitive": part.is_case_sensitive,
            "bounds": part.bounds,
            "isProportion": part.is_proportion,
            "mistakes": [
                {
                    "answer": mistake.answer,
                    "bounds": mistake.bounds,
                    "credit": mistake.credit,
                    "why": note_template.format(mistake.why),
                }
                for mistake in part.mistakes
            ],
        }
    )


def parse_typed_table(answer: str) -> tuple[Blocks, str]:
    """Split `answer` into its leading pipe-separated table, if any, and remaining text."""
    lines = answer.split("\n")
    separator_count = lines[0].count("|")
    cells = [
        line.split("|")
        for line in takewhile(lambda line: line.count("|") == separator_count, lines)
    ]
    if not separator_count or len(cells) < 2:
        return (), answer
    header, *rows = (tuple((cell.strip(),) for cell in row) for row in cells)
    return (Table("r" * (separator_count + 1), header, tuple(rows)),), "\n".join(
        lines[len(cells) :]
    )


def create_page_renderer(design: Mapping[str, bytes]) -> TemplateRenderer:
    """Return the TemplateRenderer for standalone pages, which use MathML and SVG."""
    return create_html_renderer(
        design,
        to_mathml,
        render_svg,
        check_data=encode_answer_key,
        spoken=lru_cache(maxsize=1024)(to_spoken_text),
        maths_font=Markup(encode_math_font_uri()),
        fills_table=is_answered_in_table,
        for_students=remove_grader_notes,
        FILLER=FILLER_EXPLANATION,
        plain_text=to_plain_text,
        typed_table=parse_typed_table,
    )


def build_data_links(version: Version, filename_prefix: str) -> dict[int, tuple[str, str]]:
    """Return the name and data URI of each data file, by problem number."""
    return {
        problem.number: (
            make_data_filename(filename_prefix, problem),
            encode_data_uri(encode_data_file(problem), "text/csv"),
        )
        for problem in version.problems
        if problem.attachment
    }


class HtmlSheetWriter(VersionWriter):
    """A writer of one HTML answer sheet per version."""

    def __init__(
        self, output_directory: OutputDirectory, metadata: ExamMetadata, worker_count: int
    ) -> None:
        self.output_directory, self.metadata = output_directory, metadata
        self.templates = create_page_renderer(metadata.design)

    def write_page(self, name: str, template_name: str, **context: object) -> None:
        """Render the template with `context`, and stage it as `name`.html."""
        page = self.templates.render_template(f"html/{template_name}.html", **context)
        self.output_directory.stage_file(f"{name}.html").write_bytes(page.encode())

    def add_version(self, version: Version) -> None:
        """Stage the page of `version`."""
        stem = make_file_stem(version.id)
        self.write_page(
            f"{OutputPaths.STUDENTS}/{stem}",
            "sheet",
            exam=self.metadata.copy_with_sheet_code(version),
            version=build_student_view(version),
            files=build_data_links(version, version.id),
            stem=stem,
        )

    def finish_build(self, build_code: str) -> list[str]:
        """Return an empty list of notes; `add_version` has already staged every page."""
        return []

    def close(self) -> None:
        """Do nothing, because this writer holds no resources."""


class HtmlPracticeWriter(HtmlSheetWriter):
    """A writer of self-grading practice pages and their index page."""

    def add_version(self, version: Version) -> None:
        """Stage the practice page of `version`, which links to the next version."""
        # The prefix distinguishes practice data files from those of the exam.
        filename_prefix = f"practice-{version.id}"
        renamed_problems = (
            replace_data_filename(
                problem,
                make_data_filename(version.id, problem),
                make_data_filename(filename_prefix, problem),
            )
            for problem in version.problems
        )
        problems = tuple(
            replace(problem, intro=build_intro(problem, filename_prefix))
            for problem in renamed_problems
        )
        self.write_page(
            f"{OutputPaths.PRACTICE}/{version.id}",
            "practice",
            exam=self.metadata.copy_with_sheet_code(version),
            version=replace(version, problems=problems),
            files=build_data_links(version, filename_prefix),
            stem=version.id,
            another=[*PRACTICE_VERSIONS, *PRACTICE_VERSIONS][
                PRACTICE_VERSIONS.index(version.id) + 1
            ],
        )
        self.titles = [problem.title for problem in problems]

    def finish_build(self, build_code: str) -> list[str]:
        """Stage the index page, and return no notes."""
        exam = replace(self.metadata, build=build_code)
        self.write_page(
            f"{OutputPaths.PRACTICE}/index",
            "practice-index",
            exam=exam,
            ids=PRACTICE_VERSIONS,
            titles=self.titles,
        )
        return []
