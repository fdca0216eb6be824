"""Approximate lines to compare with the least-squares line."""

from probgen.engine.formulas.graph import Mistake, Step
from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.rounding import compute_decimal_places, round_value
from probgen.model.document import Math
from probgen.topics.regression.model.symbols import format_linear_expression
from probgen.topics.regression.sampling.study import Study


def _build_candidate_steps(name: str) -> list[Step]:
    return [
        Step(f"fitted_{name} = intercept_{name} + slope_{name} * x"),
        Step(f"residuals_{name} = y - fitted_{name}"),
        Step(f"squares_{name} = residuals_{name}**2"),
        Step(f"misses_{name} = abs(residuals_{name})"),
        Step(
            f"sse_{name} = sum(squares_{name})",
            Mistake(f"sum(misses_{name})", "added the residuals' sizes without squaring"),
            Mistake(f"sum(residuals_{name})**2", "squared the total of the residuals"),
        ),
    ]


def add_candidate_line(study: Study, name: str, slope_factor: float) -> None:
    """Add a line with rounded coefficients that passes near the point of means.

    Its slope is approximately `slope_factor` times the least-squares slope.
    """
    q = study.q
    q.formulas(*_build_candidate_steps(name))
    slope = q["slope"] * Real.of(round(slope_factor + q.rng.uniform(-0.12, 0.12), 2))
    slope = round_value(slope, compute_decimal_places(slope, 1 if abs(slope) > 2.5 else 2))
    offset = q["sy"] * Real.of(round(q.rng.uniform(-0.3, 0.3), 2))
    intercept = round_value(
        q["y_mean"] + offset - slope * q["x_mean"], compute_decimal_places(q["sy"], 1)
    )
    q.given(**{f"slope_{name}": slope, f"intercept_{name}": intercept})
    symbols = q.symbols
    right_side = format_linear_expression(
        q.printed.emit_numeral(f"intercept_{name}"),
        q.printed.emit_numeral(f"slope_{name}"),
        symbols["x"],
    )
    q.words[f"line_{name}"] = Math(f"{symbols['line']} = {right_side}")
    symbols |= {
        f"slope_{name}": symbols["slope"],
        f"intercept_{name}": symbols["intercept"],
        f"fitted_{name}": symbols["fitted"],
        f"residuals_{name}": symbols["residual"],
        f"sse_{name}": rf"\text{{sum for {name.upper()}}}",
    }
