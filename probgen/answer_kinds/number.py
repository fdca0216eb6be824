"""A numeric answer. Its parsing and comparison need exact arithmetic, and are in `grading`."""

from probgen.answer_kinds.base import AnswerKind, Control
from probgen.model.document import Text, to_unicode_minus
from probgen.model.record import Part, PartTask


class NumberKind(AnswerKind):
    """One number, which is correct within the part's `bounds`."""

    name = "number"
    is_numeric = True

    def get_control(self, task: PartTask) -> Control:
        return Control.NUMBER

    def format_key(self, part: Part) -> Text:
        return (to_unicode_minus(part.display_answer),)
