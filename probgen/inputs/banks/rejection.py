"""Descriptions of the questions and other text of a bank that cannot be used."""

from probgen.errors import ProbgenError
from probgen.inputs.banks.questions import RejectedQuestion

MAX_EXCERPT_LENGTH = 60


def make_excerpt(text: str) -> str:
    """Return the start of `text`, on one line of at most MAX_EXCERPT_LENGTH characters."""
    line = " ".join(text[: 10 * MAX_EXCERPT_LENGTH].split())
    if len(line) <= MAX_EXCERPT_LENGTH:
        return line
    return line[: MAX_EXCERPT_LENGTH - 1].rstrip() + "…"


def reject_question(
    position: str, source_text: str, reason: str | ProbgenError, category: tuple[str, ...] = ()
) -> RejectedQuestion:
    """Return the rejection of the question whose title or text is `source_text`."""
    return RejectedQuestion(
        position=position,
        excerpt=make_excerpt(source_text),
        reason=str(reason).removesuffix("."),
        category=category,
    )


def describe_unused_text(position: str, text: str) -> str:
    """Return the note for `text` at `position`, which is part of no question."""
    excerpt = make_excerpt(text)
    return f'The text at {position} belongs to no question, and is not printed: "{excerpt}".'
