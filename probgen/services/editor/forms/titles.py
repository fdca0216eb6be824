"""The titles that the page shows for the problems, parts and scenarios that messages name."""

from contextlib import suppress
from functools import cached_property

from probgen.errors import ProbgenError
from probgen.inputs.exam import content_library
from probgen.inputs.toml_file import normalize_key
from probgen.services.editor.forms.problem import build_problem_form, get_problem_title
from probgen.services.editor.problem_schema import get_problem_id
from probgen.services.editor.toml_document import TomlDocument

MAX_LABEL_LENGTH = 50


class DisplayTitles:
    """The titles of the built-in content. Each method returns "" for an unknown id."""

    def get_problem_title(self, problem_id: str) -> str:
        """Return the number and the title of a problem."""
        return ""

    def get_part_label(self, problem_id: str, part_id: str) -> str:
        """Return the label of a part. `problem_id` is "" if its problem is unknown."""
        return content_library.get_display_name(part_id, "parts", fallback="")

    def get_scenario_caption(self, scenario_id: str) -> str:
        """Return the caption of a scenario."""
        scenario = content_library.load_scenarios().get(scenario_id)
        return scenario.caption[:1].upper() + scenario.caption[1:] if scenario else ""


class ExamTitles(DisplayTitles):
    """The titles of the problems and parts of the exam file `document`."""

    def __init__(self, document: TomlDocument) -> None:
        self._document = document
        self._part_labels: dict[int, dict[str, str]] = {}

    @cached_property
    def _indexes_by_id(self) -> dict[str, int]:
        indexes: dict[str, int] = {}
        with suppress(ProbgenError):
            for index in range(len(self._document.problems)):
                name = get_problem_id(self._document, index)
                # The loader numbers each further problem of a type that needs no id.
                indexes[f"{name}-{index + 1}" if name in indexes else name] = index
        return indexes

    def get_problem_title(self, problem_id: str) -> str:
        index = self._indexes_by_id.get(problem_id)
        return "" if index is None else f"{index + 1}. {get_problem_title(self._document, index)}"

    def get_part_label(self, problem_id: str, part_id: str) -> str:
        if (index := self._indexes_by_id.get(problem_id)) is None:
            return super().get_part_label(problem_id, part_id)
        if index not in self._part_labels:
            parts = build_problem_form(self._document, index).parts
            self._part_labels[index] = {part.id: part.label for part in parts}
        label = " ".join(self._part_labels[index].get(normalize_key(part_id), "").split())
        if len(label) > MAX_LABEL_LENGTH:
            return f"{label[:MAX_LABEL_LENGTH].rstrip()}…"
        return label or super().get_part_label(problem_id, part_id)
