"""The editor service, the facade that the web routes call."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from probgen.errors import (
    ErrorCode,
    Message,
    ProbgenError,
)
from probgen.inputs.banks.reader import BANK_SUFFIXES
from probgen.inputs.exam import content_library
from probgen.inputs.exam.dependencies import list_referenced_files
from probgen.inputs.exam.loader import parse_exam
from probgen.inputs.exam.settings import ExamSettings
from probgen.inputs.files import allowed_directory
from probgen.inputs.toml_file import SourceLocation, parse_toml
from probgen.model.codes import compute_hash_code
from probgen.services.building.alternate_forms import MAX_MAKE_UP_COUNT
from probgen.services.catalogue import get_topic_entry
from probgen.services.editor.attachments import get_file_revision
from probgen.services.editor.banks.listing import BankPage, BankQuery, build_bank_page
from probgen.services.editor.edit_session import EditSession
from probgen.services.editor.exam_repository import ExamRepository
from probgen.services.editor.field_errors import (
    FieldError,
    WebMessageFormatter,
    build_field_error,
    replace_file_locations,
)
from probgen.services.editor.forms.fields import FormChoice, FormField, list_function_choices
from probgen.services.editor.forms.problem import ProblemForm, build_problem_form, get_problem_title
from probgen.services.editor.forms.settings import build_settings_form
from probgen.services.editor.forms.titles import ExamTitles
from probgen.services.editor.output_status import ExamOutputs
from probgen.services.editor.preview import PreviewRenderer, VersionPreview
from probgen.services.editor.problem_schema import get_problem_file_name
from probgen.services.editor.questions.check_summary import CheckSummary
from probgen.services.editor.questions.document import ProblemDocument, read_editable_document
from probgen.services.editor.questions.form import QuestionForm, build_question_form
from probgen.services.editor.questions.trials import QuestionTrial
from probgen.services.editor.toml_document import TomlDocument, read_toml_document
from probgen.services.editor.unfinished import (
    build_exam_draft,
    find_unfinished_problem,
    iter_question_warnings,
    require_finished_problems,
)
from probgen.services.grading.moodle_import import find_bank_record
from probgen.services.grading_session import GradingSession
from probgen.services.init import COURSE_DESCRIPTIONS, FINAL_DESCRIPTIONS
from probgen.services.type_search import is_search_match, search_type_ids
from probgen.topics.registry import TOPICS, TYPE_IDS, get_built_in_type
from probgen.writers.markup.mathml import load_math_font


class ExamEditorState(Struct):
    """An exam's settings forms, problem list, open problem form and undo state."""

    revision: str = field(name="stamp")
    can_undo: bool
    can_redo: bool
    title: str = ""
    parse_error: str = field(default="", name="unreadable")
    settings: dict[str, list[FormField]] = {}
    problems: list[tuple[str, str]] = []
    """The name and title of each problem."""
    problem_files: dict[str, str] = {}
    """By problem name, the problem file that defines the problem, or ""."""
    open_problem: str | None = field(default=None, name="open")
    form: ProblemForm | None = None
    """The form of the open problem."""
    question: QuestionForm | None = None
    """The form of a problem file, whose rows are listed in `problems`."""


class PreviewResponse(Struct):
    """The preview of an exam, or the error that prevents it."""

    revision: str = field(name="stamp")
    problem_names: list[str] = field(default_factory=list, name="names")
    """The names of the problems, in the preview's order."""
    preview: VersionPreview | None = None
    error: FieldError | None = field(default=None, name="fault")


class EditorService:
    """The facade through which the web routes list, edit and preview exams."""

    get_maths_font = staticmethod(load_math_font)

    def __init__(self, root_directory: Path) -> None:
        self.repository = ExamRepository(root_directory)
        self.editor = EditSession(lambda: filter(None, self.repository.read_toml_files().values()))
        self.root_directory = self.repository.root_directory
        self.previewer = PreviewRenderer(self.root_directory / "output" / ".preview")
        self.get_grading_session = cache(GradingSession)
        self._get_sample_page = cache(self._render_sample_page)

    @contextmanager
    def enter_request_scope(self) -> Iterator[None]:
        """Restrict this thread's file reads to the root directory for the duration of the block."""
        token = allowed_directory.set(self.root_directory)
        try:
            yield
        finally:
            allowed_directory.reset(token)

    def format_message(self, message: str | Message | ProbgenError, name: str = "") -> str:
        """Return `message` formatted for the page, with the titles of the exam file `name`."""
        if isinstance(message, ProbgenError):
            message = replace_file_locations(message, self.root_directory / name)
        return self.create_formatter(name).format_sentence(message)

    def create_formatter(self, name: str) -> WebMessageFormatter:
        """Return a formatter that shows the titles of the exam file `name`, if it exists."""
        titles = None
        with suppress(ProbgenError):
            titles = ExamTitles(read_toml_document(self.repository.get_exam_path(name)))
        return WebMessageFormatter(self.root_directory, titles=titles)

    def get_catalogue(self) -> dict[str, Any]:
        """Return the starter exams and problem types that the page offers."""
        return {
            "folder": self.root_directory.name,
            "starters": [
                *(
                    FormChoice(f"{name}-quiz", topic.title, "A quiz on one topic")
                    for name, topic in TOPICS.items()
                ),
                *(
                    FormChoice(
                        name + suffix,
                        content_library.get_display_name(name, "choices"),
                        group,
                        description,
                    )
                    for group, suffix, descriptions in (
                        ("An exam on regression", "", COURSE_DESCRIPTIONS),
                        ("A final on the whole course", "-final", FINAL_DESCRIPTIONS),
                    )
                    for name, description in descriptions.items()
                ),
            ],
            "types": [
                FormChoice(k.id, k.title, get_topic_entry(k.id).title, k.summary)
                for k in map(get_built_in_type, TYPE_IDS)
            ],
            "most_make_ups": MAX_MAKE_UP_COUNT,
            "functions": list_function_choices(),
            "bank_suffixes": BANK_SUFFIXES,
        }

    def search_gallery(self, query: str) -> dict[str, Any]:
        """Return the built-in types, the problem files and the banks that match `query`."""
        return {
            "types": search_type_ids(query),
            "banks": [
                name
                for name in self.repository.list_bank_names()
                if is_search_match(query, [name, "question bank"])
            ],
            "files": self.search_problem_files(query),
        }

    def search_problem_files(self, query: str) -> list[FormChoice]:
        """Return the problem files whose name, title or story matches `query`."""
        return [
            FormChoice(name, document.title, note=name)
            for name, document in self.repository.read_problem_files().items()
            if is_search_match(
                query, [name, document.title, str(document.get_setting("text") or "")]
            )
        ]

    def get_exam_revision(self, name: str) -> str:
        """Return a hash that changes with the exam file or any file that it references."""
        document, files = read_toml_document(self.repository.get_editable_path(name)), []
        with suppress(ProbgenError):
            files = list_referenced_files(document.table, document.path.parent)
        return compute_hash_code(document.text, list(map(get_file_revision, files)), length=12)

    def build_editor_state(
        self, name: str, tab_id: str, open_problem: str | None
    ) -> ExamEditorState:
        """Return the editor state of the exam `name`, including the form of `open_problem`."""
        path = self.repository.get_editable_path(name)
        history = self.editor.histories[path, tab_id]
        outline = ExamEditorState(
            self.get_exam_revision(name), bool(history.undo_stack), bool(history.redo_stack), name
        )
        document = read_editable_document(path)
        if isinstance(document, ProblemDocument):
            outline.title, outline.question = document.title, build_question_form(document)
            outline.problems = [(row.id, row.label) for row in document.rows]
            return outline
        try:
            outline.title = str(document.get_value(None, "title") or ExamSettings().title)
        except ProbgenError as error:
            outline.parse_error = self.format_message(error)
            return outline
        problem_files = self.repository.read_problem_files()
        other_files = [
            FormChoice(file_name, file_name)
            for file_name, exam in self.repository.read_toml_files().items()
            if not exam and file_name not in problem_files
        ]
        outline.settings = build_settings_form(document, other_files)
        outline.problems = [
            (problem_name, get_problem_title(document, n))
            for n, problem_name in enumerate(document.problem_names)
        ]
        outline.problem_files = {
            problem_name: get_problem_file_name(document, n)
            for n, problem_name in enumerate(document.problem_names)
        }
        if open_problem in document.problem_names:
            outline.open_problem, outline.form = (
                open_problem,
                build_problem_form(document, document.problem_names.index(open_problem)),
            )
        return outline

    def render_preview(
        self, name: str, version_index: int, documents: list[str], exam_name: str = ""
    ) -> PreviewResponse:
        """Return a preview of one version of the file `name`, or the error that prevents it.

        `documents` selects "sheet", "key" or both. A problem file is previewed with the settings
        of the exam `exam_name`.
        """
        response = PreviewResponse(self.get_exam_revision(name))
        document = read_editable_document(self.repository.get_editable_path(name))
        if isinstance(document, ProblemDocument):
            result = self._create_trial(document, exam_name).render_preview(
                self.previewer, version_index, documents
            )
            if isinstance(result, FieldError):
                response.error = result
            else:
                response.preview = result
            return response
        try:
            draft = build_exam_draft(document)
        except ProbgenError:
            return response
        try:
            if draft.problems:
                exam = parse_exam(*parse_toml(draft.path, draft.text))
                preview = self.previewer(exam, version_index, documents)
                preview.notes = list(
                    map(self.create_formatter(name).format_sentence, preview.notes)
                )
                preview.notes += iter_question_warnings(document)
                response.problem_names, response.preview = document.problem_names, preview
        except ProbgenError as error:
            field_error = build_field_error(error, draft)
            if field_error.problem:
                index = draft.problem_names.index(field_error.problem)
                field_error.problem = document.problem_names[index]
                if get_problem_file_name(document, index) and (
                    cause := find_unfinished_problem(document, index)
                ):
                    field_error = FieldError(cause, field_error.problem)
            response.error = field_error
        return response

    def _create_trial(self, document: ProblemDocument, exam_name: str) -> QuestionTrial:
        settings = {}
        with suppress(ProbgenError):
            settings = self._read_exam(exam_name).get_table(None)
        return QuestionTrial(self.root_directory, document, settings)

    def _read_exam(self, name: str) -> TomlDocument:
        return read_toml_document(self.repository.get_exam_path(name))

    def check_question(self, name: str, exam_name: str = "") -> CheckSummary:
        """Check the problem file `name`, with the settings of the exam `exam_name`."""
        revision = self.get_exam_revision(name)
        document = read_editable_document(self.repository.get_editable_path(name))
        if not isinstance(document, ProblemDocument):
            raise ProbgenError(
                "it is not a problem file.", ErrorCode.INVALID_FILE, location=Path(name)
            )
        summary = self._create_trial(document, exam_name).run_check()
        summary.revision = revision
        return summary

    def require_finished_exam(self, name: str) -> None:
        """Raise ProbgenError if a problem of the exam `name` has a blank that must be filled."""
        require_finished_problems(self._read_exam(name))

    def get_bank_page(self, name: str, problem_name: str, query: BankQuery) -> BankPage:
        """Return the questions that match `query`, in the bank of a problem of the exam `name`."""
        document = self._read_exam(name)
        if problem_name not in document.problem_names:
            raise ProbgenError("that problem has been removed or renamed.", ErrorCode.CONFLICT)
        return build_bank_page(document, document.problem_names.index(problem_name), query)

    def get_page_image(self, name: str) -> bytes | None:
        """Return the SVG of a preview page or of a type's sample page, or None."""
        return self._get_sample_page(name) if name in TYPE_IDS else self.previewer.images.get(name)

    def _render_sample_page(self, type_id: str) -> bytes:
        table = {"seed": "sample", "layout": "compact", "problem": [{"type": type_id}]}
        preview = self.previewer(
            parse_exam(table, SourceLocation(self.root_directory / "sample.toml", ()))
        )
        return self.previewer.images[preview.pages["sheet"][0]]

    def get_outputs(self, name: str, make_up_number: int, is_moodle: bool) -> ExamOutputs:
        """Return the build and grading outputs of an exam or of one of its make-up exams."""
        output_directory = self.repository.get_output_directory(name, make_up_number)
        record_path = (is_moodle and find_bank_record(output_directory)) or output_directory
        return ExamOutputs(
            self.repository.get_exam_path(name),
            output_directory,
            self.get_grading_session(record_path),
        )

    def list_make_up_numbers(self, name: str) -> list[int]:
        """Return the numbers of the make-up exams that have an output directory."""
        return [
            n
            for n in range(1, MAX_MAKE_UP_COUNT + 1)
            if self.repository.get_output_directory(name, n).exists()
        ]
