"""The probability lines of the formula sheet, excluding rules that a problem tests."""

from collections.abc import Iterator, Sequence

from probgen.engine.generation.solved_problem import SolvedProblem
from probgen.engine.solutions.worked_steps import SymbolResolver

INCLUDED_STEPS = {
    "probability-rules": {"union", "both", "conditional", "reversed"},
    "random-variable": {"mean", "variance"},
    "binomial": {"exactly", "mean", "variance"},
    "normal": {"z"},
    "central-limit": {"se", "z"},
}
Z_SCORE_STEPS = {"z_from", "z_place"}
"""Steps that use the formula for z, but print only its numeric substitution."""


def iter_formula_lines(problems: Sequence[SolvedProblem]) -> Iterator[str]:
    """Yield the TeX formulas that `problems` need."""
    for problem in problems:
        q = problem.question
        assert q.series.scenario_context
        symbols = SymbolResolver(q.evaluator, q.symbols)
        step_names = [step.name for step in problem.required_steps]
        for name in ("z" if step_name in Z_SCORE_STEPS else step_name for step_name in step_names):
            if name in INCLUDED_STEPS[q.series.scenario_context.options.type]:
                formula = symbols.format_step_formula(q.evaluator.graph.steps[name])
                yield f"{symbols(name).tex} = {formula.tex}"
