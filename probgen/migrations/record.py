"""Migration of problems in records that earlier releases wrote."""

from msgspec.structs import replace

from probgen.engine.content.interpolation import to_plain_text
from probgen.model.acceptance import build_wrong_answers, compute_answer_bounds
from probgen.model.record import Part, Problem, Version


def migrate_version(version: Version) -> Version:
    """Return `version` with each of its problems migrated."""
    return replace(version, problems=tuple(map(migrate_problem, version.problems)))


def migrate_problem(problem: Problem) -> Problem:
    """Return `problem` with the bounds and correct option indices that release 0.1.0 omitted."""
    if not any(map(_lacks_grading_rule, problem.parts)):
        return problem
    return replace(problem, parts=tuple(map(_add_grading_rule, problem.parts)))


def _lacks_grading_rule(part: Part) -> bool:
    return part.kind in ("number", "choice") and not part.bounds and part.right is None


def _add_grading_rule(part: Part) -> Part:
    decimal_places = part.task.places
    if part.accept:
        mistakes = [(mistake.answer, mistake.why) for mistake in part.mistakes]
        return replace(
            part,
            bounds=compute_answer_bounds(part.accept, decimal_places or 0),
            mistakes=build_wrong_answers(mistakes, decimal_places or 0),
        )
    if part.kind != "choice":
        return part
    numbers = () if decimal_places is None else part.task.options
    values = tuple(to_plain_text(option).replace("−", "-") for option in numbers)
    return replace(part, right=ord(part.answer) - ord("A"), option_values=values)
