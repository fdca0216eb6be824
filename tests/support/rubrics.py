"""A driver of the grading session's rubric edits and class-wide actions."""

import shutil
import tempfile
from contextlib import chdir
from functools import cache
from pathlib import Path

import msgspec

from probgen.services.grading_session import GradeInput, GradingSession
from probgen.services.grading_session.part_changes import (
    PartChangeRequest,
    apply_part_change,
    get_part_settings,
    preview_part_change,
)

_cache_directory = tempfile.TemporaryDirectory(prefix="probgen-gradebooks-")


@cache
def _create_once(create_gradebook):
    directory = tempfile.mkdtemp(dir=_cache_directory.name)
    with chdir(directory):
        return directory, create_gradebook()


def copy_cached_gradebook(create_gradebook):
    """Copy the files of one call of `create_gradebook` here, and return that call's result."""
    directory, result = _create_once(create_gradebook)
    shutil.copytree(directory, ".", dirs_exist_ok=True)
    return result


class PartDriver:
    """Grades and changes one part as the grading page does, with changes given as its JSON."""

    def __init__(self, problem_id, part_id, session=None):
        self.key = problem_id, part_id
        self.session = session or GradingSession(Path("out"))

    def select_part(self, part_id):
        """Return a driver of another part of the same problem, in the same session."""
        return PartDriver(self.key[0], part_id, self.session)

    def _build_request(self, change_type, fields):
        body = {"problem": self.key[0], "part": self.key[1]}
        return msgspec.convert(
            body | {"change": {"type": change_type, **fields}}, PartChangeRequest
        )

    def preview_change(self, change_type, **fields):
        """Return the effect that a change would have."""
        return preview_part_change(self.session, self._build_request(change_type, fields))

    def apply_change(self, change_type, **fields):
        """Store a change, assert that its preview was exact, and return its id."""
        expected_effect = self.preview_change(change_type, **fields)
        effect = apply_part_change(self.session, self._build_request(change_type, fields))
        assert effect == expected_effect
        with self.session.open_gradebook() as (gradebook, _):
            return gradebook.part_changes[-1].id

    def add_item(self, text, points):
        """Add a rubric item, and return its id."""
        self.apply_change("add_item", text=text, points=points)
        return self.get_settings().rubric[-1].id

    def accept_suggestion(self, suggestion):
        """Apply a suggestion of `get_settings`, and return the id of the change."""
        fields = msgspec.to_builtins(suggestion.change)
        return self.apply_change(fields.pop("type"), **fields)

    def get_settings(self, student_id=""):
        """Return the part's rubric and class-wide actions."""
        return get_part_settings(self.session, *self.key, student_id)

    def submit_grade(self, student_id, item_ids=None, **fields):
        """Tick `item_ids` on a student's answer, or give it the `GradeInput` `fields`."""
        cards = self.session.list_answer_views(*self.key)
        card = next(card for card in cards if card.student == student_id)
        entry = GradeInput(
            student_id,
            card.label,
            card.target_hash,
            card.revision,
            rubric_item_ids=item_ids and tuple(item_ids),
            **fields,
        )
        self.session.submit_grades([entry])

    def list_grades(self):
        """Return each student's `PartGrade`, and assert that a new session computes the same."""
        results, expected_results = (
            _load_results(session)
            for session in (self.session, GradingSession(self.session.record))
        )
        assert results == expected_results
        return [
            grade
            for result in results
            for grade in result.marks
            if (grade.problem, grade.part.id) == self.key
        ]

    def list_points(self):
        """Return each student's points for the part."""
        return [grade.points for grade in self.list_grades()]


def _load_results(session):
    with session.open_gradebook() as (_, state):
        return list(state.student_results.values())
