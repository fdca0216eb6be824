"""Writes moodle.xml, with a category for each slot of the quiz and its candidate questions."""

from collections import defaultdict
from string import ascii_lowercase
from textwrap import shorten
from xml.etree.ElementTree import Element

from probgen.errors import format_count, format_list
from probgen.model.lms_conventions import is_cloze_gap
from probgen.model.record import ExamMetadata, Points, Problem, Version
from probgen.writers.files.output_directory import OutputDirectory
from probgen.writers.format import VersionWriter
from probgen.writers.lms.bank import (
    BankItem,
    BankRenderer,
    format_essay_notes,
    format_short_text_notes,
)
from probgen.writers.lms.moodle import BANK_PATH, OVERFLOW_DIRECTORY
from probgen.writers.lms.moodle.cloze import build_cloze_question, list_gap_items
from probgen.writers.lms.moodle.elements import build_question, encode_with_cdata
from probgen.writers.lms.moodle.questions import build_separate_question, has_rounded_credit
from probgen.writers.lms.xml import XML_DECLARATION, add_child, encode_element
from probgen.writers.markup.html import escape_html
from probgen.writers.markup.plain_text import to_plain_text

MAX_FILE_BYTES = 1_950_000
"""Below PHP's default upload limit of 2 MB, with a margin for the category elements."""
MAX_EXCERPT_LENGTH = 60
CategoryPath = tuple[str, ...]


def _encode_category(levels: list[str]) -> bytes:
    """Return the XML of the category path `levels`, with slashes in names escaped."""
    names = (name.replace("/", "//") for name in levels)
    spaced = (f" {name} " if name.strip("/") != name else name for name in names)
    element = Element("question", type="category")
    add_child(add_child(element, "category"), "text", "/".join(["$course$/top", *spaced]))
    return encode_element(element) + b"\n"


def _format_category_name(name: str, points: Points) -> str:
    """Return `name` with `points` appended; Moodle gives a random question 1 point by default."""
    return f"{name} ({format_count(points, 'mark')})"


class MoodleWriter(VersionWriter):
    """A Moodle XML writer that splits a bank into files of at most `MAX_FILE_BYTES`.

    It splits at version boundaries where possible, so the first file contains a complete quiz.
    """

    def __init__(
        self, output_directory: OutputDirectory, metadata: ExamMetadata, worker_count: int
    ) -> None:
        self.output_directory, self.metadata = output_directory, metadata
        self.renderer = BankRenderer(metadata, "@@PLUGINFILE@@", "svg")
        self.buffered_questions = defaultdict[CategoryPath, list[bytes]](list)
        self.buffered_byte_count = self.file_count = 0
        self.problems: tuple[Problem, ...] = ()
        self.oversized_categories: dict[str, None] = {}
        self.rounded_parts: dict[str, None] = {}
        self._buffer_questions(
            {
                ("instructions and tables",): build_question(
                    "description", "Instructions", self.renderer.render_reference_material()
                )
            }
        )

    def add_version(self, version: Version) -> None:
        """Buffer the questions of `version`."""
        self.problems = version.problems
        questions: dict[CategoryPath, Element] = {}
        for series in self.renderer.build_items(version):
            first_problem = series[0].problem
            if points := [item.part.points for item in list_gap_items(series)]:
                number = self._pad_label(str(first_problem.number))
                name = _format_category_name(f"{number} {first_problem.id}", sum(points))
                questions[name,] = build_cloze_question(f"{first_problem.id} {version.id}", series)
            for item in series:
                if not is_cloze_gap(item.problem, item.part):
                    category, name = self._make_category_and_name(item, version)
                    questions[category] = build_separate_question(name, item)
                    if has_rounded_credit(item.part):
                        self.rounded_parts[item.name] = None
        self._buffer_questions(questions)

    def _make_category_and_name(self, item: BankItem, version: Version) -> tuple[CategoryPath, str]:
        """Return the category and the name of the separate question for `item`."""
        problem, part, label = item.problem, item.part, self._pad_label(item.part.label)
        if not problem.is_question_list:
            category = _format_category_name(f"{label} {item.name}", part.points)
            return (category,), f"{item.name} {version.id}"
        parent = f"{self._pad_label(str(problem.number))} {problem.id}"
        excerpt = shorten(to_plain_text(part.task.prompt), MAX_EXCERPT_LENGTH, placeholder="…")
        category = _format_category_name(f"{label} question", part.points)
        return (parent, category), escape_html(f"{label} {excerpt}".strip())

    def _pad_label(self, label: str) -> str:
        """Return `label` with leading zeros, because Moodle sorts names as text."""
        number_count = sum(
            len(problem.parts) if problem.is_question_list else 1 for problem in self.problems
        )
        return "0" * (len(str(number_count)) - len(label.rstrip(ascii_lowercase))) + label

    def _buffer_questions(self, questions: dict[CategoryPath, Element]) -> None:
        texts = {
            category: encode_with_cdata(element) + b"\n" for category, element in questions.items()
        }
        if (
            len(self.buffered_questions) > 1
            and self.buffered_byte_count + sum(map(len, texts.values())) > MAX_FILE_BYTES
        ):
            self._flush_questions()
        for category, text in texts.items():
            if self.buffered_questions and self.buffered_byte_count + len(text) > MAX_FILE_BYTES:
                self._flush_questions()
            if len(text) > MAX_FILE_BYTES:
                self.oversized_categories[category[-1]] = None
            self.buffered_questions[category].append(text)
            self.buffered_byte_count += len(text)

    def _flush_questions(self) -> None:
        self.file_count += 1
        name = (
            BANK_PATH
            if self.file_count == 1
            else f"{OVERFLOW_DIRECTORY}moodle-{self.file_count}.xml"
        )
        with self.output_directory.stage_file(name).open("wb") as file:
            file.write(XML_DECLARATION + b"<quiz>\n")
            for category, questions in self.buffered_questions.items():
                file.writelines([_encode_category([self.metadata.title, *category]), *questions])
            file.write(b"</quiz>\n")
        self.buffered_questions.clear()
        self.buffered_byte_count = 0

    def finish_build(self, build_code: str) -> list[str]:
        """Write the buffered questions, and return notes on importing the bank."""
        self._flush_questions()
        notes = format_essay_notes("Moodle", self.problems)
        notes.append(
            "Moodle makes each random question worth 1. In the quiz, type the mark that its "
            "category's name gives."
        )
        notes += format_short_text_notes(
            "Moodle", self.problems, "Grade its Responses report to decide those yourself."
        )
        if self.rounded_parts:
            notes.append(
                "Moodle takes only some percentages of credit, so these have the nearest: "
                f"{format_list(self.rounded_parts, 40)}. Grading its Responses report gives the "
                "exact credit."
            )
        if self.file_count > 1:
            notes.append(
                "Moodle's usual upload limit is 2 MB, so the bank goes on in "
                f"{format_count(self.file_count - 1, 'more file')}, in {OVERFLOW_DIRECTORY}. "
                "Import each in the same way."
            )
        if self.oversized_categories:
            notes.append(
                f"These questions are each over 2 MB: {format_list(self.oversized_categories)}. "
                "If Moodle refuses them, use smaller pictures or data."
            )
        return notes

    def close(self) -> None:
        """Do nothing, because this writer holds no resources."""
