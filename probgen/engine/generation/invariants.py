"""Invariants that every generated problem must satisfy, checked on its record."""

from collections.abc import Iterator

from probgen.engine.formulas.parser import parse_generated_formula
from probgen.engine.numeric.exact import Real, UndefinedValueError
from probgen.engine.numeric.rounding import format_fixed
from probgen.model.record import Problem


def find_invariant_violations(problem: Problem) -> Iterator[str]:
    """Yield a message for each inconsistent worked step, range or option list in `problem`."""
    for step in problem.steps:
        if step.substituted is not None:
            try:
                value = parse_generated_formula(step.substituted).compiled({}, None)
                result = format_fixed(value, len(step.shown.partition(".")[2]))
            except UndefinedValueError:
                result = "no value"
            if result != step.shown:
                yield (
                    f"the line for {step.name} shows {step.shown}, but {step.substituted} is "
                    f"{result}"
                )
    for part in problem.parts:
        if part.accept:
            low, high = map(Real.of, part.accept)
            if not low <= Real.of(part.answer) <= high:
                yield f"the answer to {part.id}, {part.answer}, is outside its range"
            for mistake in part.mistakes:
                if low <= Real.of(mistake.answer) <= high:
                    yield f'the mistake "{mistake.why}" is inside the range of {part.id}'
        if len(set(part.task.options)) < len(part.task.options):
            yield f"two options of {part.id} are the same"
        if len(set(part.task.premises)) < len(part.task.premises):
            yield f"two premises of {part.id} are the same"
        if part.kind == "multiple" and not 0 < len(part.answer) < len(part.task.options):
            yield f"{part.id} lacks a right option or a wrong one"


def extract_difficulty_properties(problem: Problem) -> dict[str, str]:
    """Return the properties that must be equal across versions for equal difficulty."""
    traits = {"the parts asked": " ".join(part.id for part in problem.parts)}
    for name, column in (problem.data or {}).items():
        traits[f"the count of {name}"] = str(len(column))
        traits[f"the digits of {name}"] = str(
            max(len(cell.lstrip("-").split(".")[0]) for cell in column)
        )
    for part in problem.parts:
        if part.kind == "number":
            traits[f"the decimals asked for {part.id}"] = str(part.task.places)
    return traits
