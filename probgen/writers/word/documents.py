"""Writes editable Word sheets and keys by converting HTML with pandoc."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from io import BytesIO
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from probgen.errors import build_missing_extra_error
from probgen.model.document import Figure
from probgen.model.output_paths import OutputPaths
from probgen.model.record import ExamMetadata, Part, Problem, Version
from probgen.writers.files.filenames import make_file_stem
from probgen.writers.files.output_directory import OutputDirectory
from probgen.writers.format import VersionWriter
from probgen.writers.markup import labels
from probgen.writers.markup.html import create_html_renderer, encode_data_uri, render_image_tag
from probgen.writers.markup.maths.word_maths import to_word_tex
from probgen.writers.markup.student_view import (
    VersionView,
    add_print_instructions,
    build_points_tables,
    build_student_view,
    find_credit_rules,
    has_key_entry,
    has_multiple_selections,
    list_points_suffixes,
    uses_question_layout,
)
from probgen.writers.markup.templating import Markup, require_question_macros
from probgen.writers.markup.text_metrics import TEXT_WIDTH
from probgen.writers.markup.typst import TypstEngine
from probgen.writers.word.pandoc import PandocConverter
from probgen.writers.word.tables import (
    compute_column_fractions,
    compute_item_fractions,
    select_table_style,
)

try:
    import docx
    import pypandoc

    from probgen.writers.word import styles
except ImportError:
    raise build_missing_extra_error("Word files", "docx") from None

PPI = 220
MAX_PENDING_DOCUMENTS = 16
FONT_SIZE, LARGE_PRINT_FONT_SIZE = 10.5, 18


def _render_math(tex: str) -> str:
    """Wrap `tex` in a script tag, the only markup that pandoc reads as maths here."""
    return f'<script type="math/tex">{to_word_tex(tex).replace("</", "< /")}</script>'


def _remove_solution_steps(part: Part) -> Part:
    return replace(part, solution=replace(part.solution, working=()))


def _list_rule_kinds(version: VersionView) -> list[str]:
    """Return the kind of each part of `version`, as `labels.format_answer_rules` takes it."""
    parts = (part for problem in version.problems for part in problem.parts)
    return ["selections" if has_multiple_selections(part) else part.kind for part in parts]


def _build_word_question(*arguments: Any) -> object:
    """Call `build_word_question`, whose module an exam without such questions never imports."""
    from probgen.writers.word.questions import build_word_question

    return build_word_question(*arguments)


def _list_key_entries(problem: Problem) -> list[object]:
    """Return each part's `KeyEntry`, or None for a part that the template sets by itself."""
    if not any(has_key_entry(problem, part) for part in problem.parts):
        return [None] * len(problem.parts)
    from probgen.writers.word.questions import build_word_key_entries

    return list(build_word_key_entries(problem))


TEMPLATE_GLOBALS: dict[str, Any] = {
    "find_credit_rules": find_credit_rules,
    "points_suffixes": list_points_suffixes,
    "key_entries": _list_key_entries,
    "rule_kinds": _list_rule_kinds,
    "tab": styles.TAB_PLACEHOLDER,
    "uses_question_layout": uses_question_layout,
    "word_question": _build_word_question,
    "columns": compute_column_fractions,
    "shares": compute_item_fractions,
    "style_of": select_table_style,
    "without_working": _remove_solution_steps,
}


class WordWriter(VersionWriter):
    """A writer of one Word sheet and one Word key per version."""

    def __init__(
        self, output_directory: OutputDirectory, metadata: ExamMetadata, worker_count: int
    ) -> None:
        self.output_directory, self.metadata = output_directory, add_print_instructions(metadata)
        self.handout = metadata.appendix if metadata.has_handout else ()
        self.typst = TypstEngine(output_directory.scratch_directory)
        self.figures: list[Figure] = []
        self.templates = create_html_renderer(
            metadata.design, _render_math, self._render_figure_placeholder, **TEMPLATE_GLOBALS
        )
        self.pandoc = PandocConverter(
            pypandoc.get_pandoc_path(), output_directory.scratch_directory
        )
        self.pool = ThreadPoolExecutor(worker_count)
        self.pending_jobs: deque[Future[None]] = deque()

    def _render_figure_placeholder(self, figure: Figure) -> Markup:
        self.figures.append(figure)
        return render_image_tag(figure, f"picture:{len(self.figures) - 1}:")

    def add_version(self, version: Version) -> None:
        """Queue the sheet and key of `version`, and wait while too many jobs are pending."""
        if any(
            uses_question_layout(problem, part)
            for problem in version.problems
            for part in problem.parts
        ):
            require_question_macros(self.metadata.design, "html/word.html", "word_question")
        key_version = replace(
            version,
            problems=tuple(
                replace(problem, intro=problem.key_intro) for problem in version.problems
            ),
        )
        cover = build_points_tables(version, self.metadata.point) if self.metadata.cover else ()
        for directory, document, title in (
            (
                OutputPaths.STUDENTS,
                build_student_view(version),
                labels.format_version_title(version.id),
            ),
            (OutputPaths.KEYS, key_version, labels.format_answer_key_title(version.id)),
        ):
            version_label = " · ".join(filter(None, [version.name, title]))
            context = {
                "version": document,
                "owner": version_label,
                "cover": cover,
                "is_key": document is key_version,
            }
            footer = f"{version_label} · {self.metadata.copy_with_sheet_code(version).build}"
            font_size = (
                LARGE_PRINT_FONT_SIZE
                if version.large_print and document is not key_version
                else FONT_SIZE
            )
            self._submit_document(
                f"{directory}/{make_file_stem(version.id)}",
                footer,
                font_size,
                self.metadata,
                **context,
            )
        while len(self.pending_jobs) > MAX_PENDING_DOCUMENTS:
            self.pending_jobs.popleft().result()

    def _submit_document(
        self, name: str, footer: str, font_size: float, exam: ExamMetadata, **context: object
    ) -> None:
        self.figures = []
        html = self.templates.render_template(
            "html/word.html", exam=exam, width=TEXT_WIDTH * FONT_SIZE / font_size, **context
        )
        figure_source = (
            self.typst.render_source("figures", figures=self.figures) if self.figures else ""
        )
        path = self.output_directory.stage_file(f"{name}.docx")
        self.pending_jobs.append(
            self.pool.submit(self._write_document, html, figure_source, footer, font_size, path)
        )

    def _write_document(
        self, html: str, figure_source: str, footer: str, font_size: float, path: Path
    ) -> None:
        if figure_source:
            for index, png in enumerate(self.typst.compile_images(figure_source, "png", PPI)):
                data_uri = encode_data_uri(png, "image/png")
                html = html.replace(f'src="picture:{index}:"', f'src="{data_uri}"')
        document = docx.Document(BytesIO(self.pandoc.convert_to_docx(html)))
        styles.apply_text_styles(document, font_size)
        styles.apply_table_styles(document, font_size)
        styles.apply_question_styles(document, font_size)
        styles.apply_page_setup(document.sections[0], self.metadata.paper, footer)
        if self.metadata.cover and path.parent.name == OutputPaths.STUDENTS:
            first_heading = next(
                paragraph
                for paragraph in document.paragraphs
                if paragraph.style and paragraph.style.name == "Heading 2"
            )
            first_heading.paragraph_format.page_break_before = True
        document.core_properties.title = self.metadata.title
        document.save(str(path))

    def finish_build(self, build_code: str) -> list[str]:
        """Queue any handout, wait for all pending documents, and return no notes."""
        if self.handout:
            exam, title = replace(self.metadata, appendix=self.handout), labels.HANDOUT_TITLE
            self._submit_document(
                OutputPaths.get_teacher_file_name("handout"),
                title,
                FONT_SIZE,
                exam,
                version=None,
                owner=title,
                is_key=False,
            )
        while self.pending_jobs:
            self.pending_jobs.popleft().result()
        return []

    def close(self) -> None:
        """Cancel pending jobs and stop the pandoc processes."""
        self.pool.shutdown(cancel_futures=True)
        self.pandoc.close()
