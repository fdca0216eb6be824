"""Conversion of a bank's drawn questions to the `Problem` that the record stores."""

from msgspec.structs import replace

from probgen.engine.builder.question import Question
from probgen.engine.generation.effort import estimate_reading_minutes
from probgen.engine.generation.problem_config import ProblemConfig
from probgen.model.document import Paragraph
from probgen.model.record import Part, Problem

MINUTES_PER_QUESTION, MINUTES_PER_LINE, MINUTES_PER_PREMISE = 0.75, 0.8, 0.25


def freeze_question_list(config: ProblemConfig, question: Question, number: int) -> Problem:
    """Return `question` as a problem whose parts are numbered from `number`."""
    parts = question.parts.question_list
    minutes = estimate_reading_minutes(question.opening.blocks) + sum(map(_estimate_minutes, parts))
    return Problem(
        id=config.id,
        type=config.type,
        scenario=None,
        number=number,
        title=config.title,
        values={},
        steps=(),
        parts=tuple(replace(part, label=str(label)) for label, part in enumerate(parts, number)),
        intro=tuple(question.opening.blocks),
        key_intro=tuple(question.opening.key_blocks),
        givens={},
        printed={},
        formulas=(),
        minutes=round(minutes, 1),
        is_question_list=True,
    )


def _estimate_minutes(part: Part) -> float:
    task = part.task
    paragraphs = map(Paragraph, (task.prompt, *task.options, *task.premises))
    return (
        MINUTES_PER_QUESTION
        + estimate_reading_minutes((*paragraphs, *task.exhibit))
        + MINUTES_PER_LINE * (task.room or 0)
        + MINUTES_PER_PREMISE * len(task.premises)
    )
