"""Reporting of a default part that a problem omits."""

from probgen.engine.builder.question import Question
from probgen.errors import Message, PartId


def report_omitted_part(q: Question, part_id: str, reason: str) -> None:
    """Add a build note that `part_id` is omitted for `reason`, unless `ask` lists the parts."""
    is_default = q.parts.is_requested(part_id, default=True) and not q.parts.is_requested(
        part_id, default=False
    )
    if is_default:
        q.metadata.notes.append(
            Message('the part "{part}" is left out: {reason}.', part=PartId(part_id), reason=reason)
        )
