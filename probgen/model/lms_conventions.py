"""The layout of LMS questions, which the writers and the reader of Moodle's report share."""

from probgen.model.document import Math, Styled
from probgen.model.record import Part, PartTask, Problem, format_option_letter


def is_cloze_gap(problem: Problem, part: Part) -> bool:
    """Return whether `part` is a gap in a Moodle cloze question, and not a separate question.

    Cloze has no essay or matching gap, and a bank's questions are independent of each other.
    """
    is_essay = part.kind == "text" and not part.spellings
    return not (problem.is_question_list or is_essay or part.kind == "matching")


def has_lettered_menu(task: PartTask) -> bool:
    """Return whether the options of a matching `task` must be listed apart from its menus.

    An LMS's menu shows no maths or styles.
    """
    if any(isinstance(span, Math) for option in task.options for span in option):
        return True
    return len(set(_list_option_texts(task))) < len(task.options)


def list_menu_labels(task: PartTask) -> list[str]:
    """Return the plain text that the menus of a matching `task` show for each option."""
    if has_lettered_menu(task):
        return list(map(format_option_letter, range(len(task.options))))
    return _list_option_texts(task)


def _list_option_texts(task: PartTask) -> list[str]:
    return [
        "".join(span.text if isinstance(span, Styled) else str(span) for span in option).strip()
        for option in task.options
    ]
