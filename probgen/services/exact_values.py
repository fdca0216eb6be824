"""The `probgen.exact_values` function, which derives a version's values with sympy."""

from pathlib import Path

from probgen.engine.formulas.stored_graph import build_evaluator
from probgen.engine.formulas.symbolic import Expr, SymbolicEvaluator
from probgen.errors import build_unknown_name_error
from probgen.inputs.record import list_record_paths, read_record


def exact_values(record: str | Path, version: str = "A") -> dict[str, dict[str, Expr]]:
    """Return a version's quantities as sympy expressions.

    A table lookup with no closed form stays a call, such as `t_upper(1/40, 10)`, until `evalf`.

    Args:
        record: The path of a record, or of a build's output directory.
        version: The version id.

    Returns:
        The expressions, by problem id and then by quantity name.

    Raises:
        ProbgenError: The record cannot be read, or has no such version.
    """
    path = Path(record)
    stored_record = read_record(list_record_paths(path)[0] if path.is_dir() else path)
    stubs = {stub.id: stub for stub in stored_record.iter_stubs()}
    if version not in stubs:
        raise build_unknown_name_error("version", version, stubs)
    values_by_problem = {}
    for problem in map(stored_record.decode_problem, stubs[version].problems):
        evaluator = build_evaluator(problem)
        derivation = SymbolicEvaluator(evaluator.graph, evaluator.givens)
        values_by_problem[problem.id] = {name: derivation[name] for name in problem.values}
    return values_by_problem
