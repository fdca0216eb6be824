"""Renders problems as LMS-neutral items: HTML with TeX maths, and the files it references."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from probgen.answer_kinds.registry import SHORT_TEXT, get_answer_kind
from probgen.errors import format_list
from probgen.model.document import Equation, Figure, Paragraph, Picture
from probgen.model.lms_conventions import has_lettered_menu, is_cloze_gap
from probgen.model.record import ExamMetadata, Part, Problem, Version
from probgen.writers.files.data_files import encode_data_file, replace_data_filename
from probgen.writers.files.filenames import make_data_filename
from probgen.writers.lms.xml import compute_identifier
from probgen.writers.markup.html import create_html_renderer, escape_html, render_image_tag
from probgen.writers.markup.student_view import remove_grader_notes
from probgen.writers.markup.templating import Markup


class HtmlFragment(Struct, frozen=True):
    """A piece of HTML, with the files that it references by name."""

    html: str = ""
    files: dict[str, Figure | bytes] = field(default_factory=dict)

    def __add__(self, other: "HtmlFragment") -> "HtmlFragment":
        return HtmlFragment(self.html + other.html, self.files | other.files)


_EMOTICON_PATTERN = re.compile(r"\((?:[hyn ]|heart|grr|martin)\)|[:;8B^|}PVx]-(?=\D)|:o?[()]")


def _escape_text(text: str) -> str:
    """Escape `text` so that an LMS does not interpret it.

    A brace could open a cloze gap, and a backslash or "$$" could open maths. An LMS cannot parse a
    Unicode minus that is copied into an answer. Moodle renders "(h)" as an emoticon.
    """
    escaped_text = (
        escape_html(text).replace("{", "&#123;").replace("\\", "\\<span></span>").replace("−", "-")
    )
    escaped_text = _EMOTICON_PATTERN.sub(
        lambda match: f"{match[0][0]}<span></span>{match[0][1:]}", escaped_text
    )
    return escaped_text.replace("$$", "$<span></span>$")


def _render_math(tex: str) -> str:
    """Delimit `tex`, adding a space after "<", which Moodle's reports would parse as a tag."""
    return rf"\({escape_html(re.sub('<(?! )', '< ', tex))}\)"


def _remove_part_grader_notes(part: Part) -> Part:
    working = remove_grader_notes(part.solution.working)
    return replace(part, solution=replace(part.solution, working=working))


class BankRenderer:
    """Renders the HTML fragments of a question bank.

    `base_url` is the LMS's prefix for file URLs, and `image_extension` is that of its figures.
    `select_all_rule` states how the LMS scores a select-all question, if it has a rule of its own.
    """

    def __init__(
        self, metadata: ExamMetadata, base_url: str, image_extension: str, select_all_rule: str = ""
    ) -> None:
        self.metadata, self.base_url, self.image_extension = metadata, base_url, image_extension
        self._files: dict[str, Figure | bytes] = {}
        self._exported_question_ids: set[tuple[str, str]] = set()
        templates = create_html_renderer(
            {},
            _render_math,
            self._render_figure,
            _escape_text,
            own_picture=self._render_custom_image,
            for_an_lms=True,
            has_lettered_menu=has_lettered_menu,
            is_cloze_gap=is_cloze_gap,
            select_all_rule=select_all_rule,
        )
        self._macros: Any = templates.environment.get_template("html/lms.html").module

    def _render_figure(self, figure: Figure) -> Markup:
        name = f"{compute_identifier(figure)}.{self.image_extension}"
        self._files[name] = figure
        return render_image_tag(figure, f"{self.base_url}/{name}")

    def _render_custom_image(self, picture: Picture) -> Markup:
        self._files[picture.name] = self.metadata.design[picture.name]
        return render_image_tag(picture, f"{self.base_url}/{picture.name}")

    def render_macro(self, macro_name: str, *arguments: object) -> HtmlFragment:
        """Call a macro of html/lms.html, and return its HTML with the files it references."""
        self._files = {}
        return HtmlFragment(str(getattr(self._macros, macro_name)(*arguments)), self._files)

    def render_reference_material(self) -> HtmlFragment:
        """Return the exam's instructions, formulas and tables."""
        return self.render_macro("reference", self.metadata)

    def build_items(self, version: Version) -> list[list["BankItem"]]:
        """Return a bank item for each part of `version`, grouped by problem series.

        A question of a question list is omitted if an earlier version had it.
        """
        series: dict[int, list[BankItem]] = {}
        for problem in version.problems:
            files: dict[str, Figure | bytes] = {}
            link = ""
            if problem.attachment:
                name = make_data_filename(compute_identifier(problem.data)[:8], problem)
                files[name], link = encode_data_file(problem), f"{self.base_url}/{name}"
                problem = replace_data_filename(
                    problem, make_data_filename(version.id, problem), name
                )
            series_items = series.setdefault(problem.follows or problem.number, [])
            intro = self.render_macro("opening", problem.intro, link) + HtmlFragment("", files)
            previous_intros = (
                series_items[-1].previous_intros + series_items[-1].intro
                if series_items
                else HtmlFragment()
            )
            series_items += [
                BankItem(self, problem, part, intro, previous_intros)
                for part in self._take_unexported_parts(problem)
            ]
        return list(filter(None, series.values()))

    def _take_unexported_parts(self, problem: Problem) -> Iterator[Part]:
        for part in problem.parts:
            if (problem.id, part.id) in self._exported_question_ids:
                continue
            if problem.is_question_list:
                self._exported_question_ids.add((problem.id, part.id))
            yield part

    def render_solution(self, problem: Problem) -> HtmlFragment:
        """Return the worked solution of `problem`, without grader notes."""
        intro = () if problem.key_intro == problem.intro else problem.key_intro
        return self.render_macro(
            "solution", problem, intro, list(map(_remove_part_grader_notes, problem.parts))
        )


class BankItem(Struct, frozen=True):
    """One part of a problem in a question bank, with the introductions that it needs."""

    renderer: BankRenderer
    problem: Problem
    part: Part
    intro: HtmlFragment
    previous_intros: HtmlFragment
    """The introductions of the preceding problems in the series."""

    @property
    def name(self) -> str:
        """The part's name in notes. A bank's question has its number, since its id is a hash."""
        if self.problem.is_question_list:
            return f"question {self.part.label}"
        return f"{self.problem.id} {self.part.id}"

    def render_prompt(self, label: str = "", visible_part_ids: Iterable[str] = ()) -> HtmlFragment:
        """Return the prompt, after any prerequisite parts not in `visible_part_ids`."""
        required_ids = set(self.part.task.after).difference(visible_part_ids)
        required_parts = [part for part in self.problem.parts if part.id in required_ids]
        context = (
            self.renderer.render_macro("context", required_parts)
            if required_parts
            else HtmlFragment()
        )
        return context + self.renderer.render_macro("prompt", self.part, label)

    def render_standalone(self) -> HtmlFragment:
        """Return the item as a self-contained question, with its code and introductions."""
        code = self.renderer.render_macro("code", f"{self.problem.code} {self.part.label}")
        return code + self.previous_intros + self.intro + self.render_prompt()

    def iter_solution_variants(self) -> Iterator[HtmlFragment]:
        """Yield the full solution with its prerequisite steps, then shorter variants."""
        part, builds_on = _remove_part_grader_notes(self.part), self.part.solution.builds_on
        required_parts = [
            _remove_part_grader_notes(required_part)
            for required_part in self.problem.parts
            if required_part.id in builds_on
        ]
        yield self.renderer.render_macro(
            "solution_alone",
            [required_part.solution.working for required_part in required_parts],
            part,
        )
        full_working = part.solution.working
        lines = tuple(block for block in full_working if isinstance(block, Equation | Paragraph))
        for working in (full_working, lines, lines[-1:], ()):
            shortened_part = replace(part, solution=replace(part.solution, working=working))
            yield self.renderer.render_macro("solution_alone", [], shortened_part)

    def render_rubric(self) -> HtmlFragment:
        """Return the part's rubric for the grader."""
        return self.renderer.render_macro("marking", self.part)

    def render_text(self, spans: object) -> str:
        """Return the inline `spans` as HTML."""
        return self.renderer.render_macro("text", spans).html


def format_short_text_notes(lms_name: str, problems: Iterable[Problem], remedy: str) -> list[str]:
    """Return a note that the LMS holds no near miss, or [] if `problems` have no short text."""
    kinds = (get_answer_kind(part) for problem in problems for part in problem.parts)
    if SHORT_TEXT not in kinds:
        return []
    return [f"{lms_name} marks a near miss in short text as wrong. {remedy}"]


def format_essay_notes(lms_name: str, problems: Iterable[Problem]) -> list[str]:
    """Return a note on the drawing and table parts that become essay questions, or []."""
    part_names = [
        f"{problem.id} {part.id}"
        for problem in problems
        for part in problem.parts
        if part.task.room is None
    ]
    if not part_names:
        return []
    return [
        f"{lms_name} has no way to draw or to fill in a table, so these are essay questions: "
        f"{format_list(part_names, 40)}."
    ]
