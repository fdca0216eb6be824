"""Detection of a tolerance that rejects correct rounding, or that accepts a known mistake."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

from probgen.engine.builder.question import Question
from probgen.engine.generation.solved_problem import SolvedProblem
from probgen.engine.numeric.exact import UndefinedValueError
from probgen.engine.numeric.rounding import round_value
from probgen.engine.solutions.accepted_ranges import compute_instructed_range
from probgen.errors import Message, PartId


def describe_tolerance_conflicts(questions: Sequence[Question]) -> Iterator[Message]:
    """Yield a note for each tolerance that is too narrow or too wide in the sample `questions`."""
    narrow_counts, collision_counts = Counter[str](), Counter[tuple[str, str]]()
    for q in questions:
        with suppress(UndefinedValueError):
            solved = SolvedProblem(q)
            for name in solved.tolerances:
                narrow_counts[name] += _rejects_valid_rounding(solved, name)
                collision_counts.update(
                    (name, collision.removeprefix(f"{name}: "))
                    for collision in dict.fromkeys(solved.collisions)
                    if collision.startswith(f"{name}: ")
                )
    for name, count in (+narrow_counts).items():
        yield Message(
            'in {count} of {total} trial draws, the tolerance of part "{part}" rejects correct '
            "work that keeps 4 decimals and 4 digits, or uses a table. Widen it, or remove it to "
            "accept such work.",
            count=count,
            total=len(questions),
            part=PartId(name),
        )
    for (name, explanation), count in collision_counts.items():
        if count == len(questions):
            yield Message(
                'the tolerance of part "{part}" accepts the mistake "{explanation}" in every trial '
                "draw, so that mistake earns full credit. Narrow the tolerance.",
                part=PartId(name),
                explanation=explanation,
            )


def _rejects_valid_rounding(solved: SolvedProblem, name: str) -> bool:
    if solved.requires_software:
        return False
    decimal_places, (low, high) = solved.answer_decimal_places[name], solved.ranges[name]
    bounds = compute_instructed_range(solved.question.evaluator, name, decimal_places)
    return not all(low <= round_value(bound, decimal_places) <= high for bound in bounds)
