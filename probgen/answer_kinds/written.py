"""A written answer, which the instructor grades."""

from probgen.answer_kinds.base import (
    AmbiguousAnswerError,
    AnswerKind,
    Assessment,
    Control,
)
from probgen.model.document import Text
from probgen.model.record import Part, PartTask


class WrittenKind(AnswerKind):
    """Prose, an equation, a table or a drawing."""

    name = "written"
    is_autograded = False

    def get_control(self, task: PartTask) -> Control:
        if task.room is None:
            return Control.EXHIBIT
        return Control.LINES if task.room else Control.LINE

    def format_key(self, part: Part) -> Text:
        return part.solution.answer

    def format_short_key(self, part: Part) -> str:
        return ""

    def assess_answer(self, part: Part, answer: str) -> Assessment:
        raise AmbiguousAnswerError("a written answer")
