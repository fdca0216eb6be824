"""Stores assignments, and the answers that assistants' files hold, in the gradebook's facts."""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec.json import decode, encode

from probgen.grading.gradebook import Gradebook
from probgen.model.assistants import Assignment, IssuedAnswer, SavedGrade
from probgen.model.codes import compute_hash_code

ID_LENGTH = 12
_SALT_FACT, _ASSIGNMENTS_FACT = "assistant salt", "assignments"
_ANSWERS_FACT, _GRADES_FACT = "issued answers", "assistant grades"
_ALIASES_FACT = "student aliases"


class ImportedGrade(NamedTuple):
    """An assistant's latest grade for an answer, and the time of the newest file that has it."""

    grade: SavedGrade
    saved_at: datetime


class AssistantStore:
    """The gradebook's data on assistants. The caller commits any change."""

    def __init__(self, gradebook: Gradebook) -> None:
        self._gradebook = gradebook
        self._salt = gradebook.get_fact(_SALT_FACT)

    @property
    def gradebook_id(self) -> str:
        """The id that saved files name their gradebook by."""
        return self.compute_opaque_id()

    def compute_opaque_id(self, *content: object) -> str:
        """Return a stable id of `content`, from which an assistant cannot recover it."""
        return compute_hash_code(self._salt, *content, length=ID_LENGTH)

    def load_assignments(self) -> list[Assignment]:
        """Return the assignments, oldest first."""
        return [
            decode(text, type=Assignment) for text in self._gradebook.get_fact(_ASSIGNMENTS_FACT)
        ]

    def save_assignments(self, assignments: Sequence[Assignment]) -> None:
        """Replace the stored assignments."""
        if not self._salt:
            self._salt = [secrets.token_hex()]
            self._gradebook.set_fact(_SALT_FACT, value=self._salt)
        texts = [encode(assignment).decode() for assignment in assignments]
        self._gradebook.set_fact(_ASSIGNMENTS_FACT, value=texts)

    def load_issued_answers(self, assistant: str) -> dict[str, IssuedAnswer]:
        """Return every answer that was ever written into a file of `assistant`, by answer id."""
        stored = self._gradebook.get_fact(_ANSWERS_FACT, assistant)
        return decode(stored[0], type=dict[str, IssuedAnswer]) if stored else {}

    def add_issued_answers(self, assistant: str, answers: Mapping[str, IssuedAnswer]) -> None:
        """Record that a file of `assistant` holds `answers`, which are keyed by answer id."""
        merged = {**answers, **self.load_issued_answers(assistant)}
        self._gradebook.set_fact(_ANSWERS_FACT, assistant, value=[encode(merged).decode()])

    def allocate_aliases(self, assistant: str, student_ids: Iterable[str]) -> dict[str, int]:
        """Return each student's permanent number in the files of `assistant`, by student id.

        New `student_ids` get the next numbers, in an order that is unrelated to the roster's.
        """
        known_ids = self._gradebook.get_fact(_ALIASES_FACT, assistant)
        new_ids = sorted(set(student_ids).difference(known_ids), key=self.compute_opaque_id)
        ordered_ids = [*known_ids, *new_ids]
        self._gradebook.set_fact(_ALIASES_FACT, assistant, value=ordered_ids)
        return {student_id: number for number, student_id in enumerate(ordered_ids, 1)}

    def load_imported_grades(self, assistant: str) -> dict[str, ImportedGrade]:
        """Return the latest imported grade of `assistant` for each answer, by answer id."""
        stored = self._gradebook.get_fact(_GRADES_FACT, assistant)
        return decode(stored[0], type=dict[str, ImportedGrade]) if stored else {}

    def save_imported_grades(self, assistant: str, grades: Mapping[str, ImportedGrade]) -> None:
        """Replace the stored result of `load_imported_grades`."""
        self._gradebook.set_fact(_GRADES_FACT, assistant, value=[encode(grades).decode()])
