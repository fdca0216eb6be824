"""The entries of a problem file's [formulas], each of which may have a branch per condition."""

import ast

from probgen.engine.builder.question import Question
from probgen.engine.formulas.graph import Mistake, Step
from probgen.engine.formulas.parser import (
    infer_decimal_places,
    list_condition_inputs,
    parse_formula,
)
from probgen.inputs.exam.problem_schema import FormulaSpec
from probgen.model.record import FormulaBranch


class PiecewiseFormula:
    """A named formula with a step for each condition. A plain formula has the one condition ""."""

    def __init__(self, name: str, spec: FormulaSpec) -> None:
        self.name = name
        sources = spec.when or {"": spec.formula}
        decimal_places = (
            max(map(infer_decimal_places, sources.values())) if spec.places is None else spec.places
        )
        recorded_branches = tuple(
            FormulaBranch(condition=condition, formula=source, also=(*spec.also, *spec.methods))
            for condition, source in spec.when.items()
        )
        self.branches = {
            condition: Step(
                f"{name} = {source}",
                *(
                    Mistake(mistaken_source, explanation)
                    for mistaken_source, explanation in spec.mistakes.items()
                    # The correct formula of one branch may be a mistake in the others.
                    if not (spec.when and _is_same_formula(mistaken_source, source))
                ),
                places=decimal_places,
                also=spec.also,
                methods=spec.methods,
                branches=recorded_branches,
            )
            for condition, source in sources.items()
        }
        self.is_conditional = bool(spec.when)
        self.is_working_shown = spec.show_working
        self.condition_inputs = list_condition_inputs(self.branches)

    @property
    def first_step(self) -> Step:
        """The step of the first branch."""
        return next(iter(self.branches.values()))

    @property
    def inputs(self) -> list[str]:
        """The names of the quantities that any branch or condition uses."""
        names = [name for step in self.branches.values() for name in step.formula.inputs]
        return list(dict.fromkeys([*names, *self.condition_inputs]))

    def add_selected_branch(self, q: Question) -> None:
        """Add the step of the first branch whose condition is true to `q`."""
        q.formulas(q.draft_builder.select_by_condition(self.branches, f"the formula {self.name}"))
        q.authorship.branch_inputs[self.name] = self.condition_inputs


def _is_same_formula(first: str, second: str) -> bool:
    return ast.dump(parse_formula(first).tree) == ast.dump(parse_formula(second).tree)
