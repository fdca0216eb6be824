"""The figure of a sample mean's null and true distributions, with β shaded."""

from math import exp

from probgen.engine.builder.question import Question
from probgen.engine.content.charts import FigureElement
from probgen.engine.content.plot import TICK_LENGTH
from probgen.model.document import Figure, Label, Point, Stroke

LEFT, RIGHT, BASE, HEIGHT = 20, 980, 80, 190
"""In tenths of a millimetre."""
CURVE_HALF_WIDTH = 3.2
"""The distance from a curve's mean to either end, in standard errors."""
ALT_TEXT = (
    "The sample mean's distribution under the claimed mean and the true one, with beta shaded."
)


def render_power_curves(q: Question) -> Figure:
    """Return a figure of both distributions, with the cutoff marked and β hatched."""
    null, actual, cutoff, se = (float(q[name]) for name in ("null", "actual", "cutoff", "se"))
    low, high = min(null, actual) - CURVE_HALF_WIDTH * se, max(null, actual) + CURVE_HALF_WIDTH * se

    def compute_point(value: float, mean: float) -> Point:
        x_position = LEFT + (value - low) / (high - low) * (RIGHT - LEFT)
        return round(x_position), round(BASE + HEIGHT * exp(-(((value - mean) / se) ** 2) / 2))

    def compute_curve(mean: float) -> tuple[Point, ...]:
        return tuple(
            compute_point(mean + CURVE_HALF_WIDTH * se * n / 20, mean) for n in range(-20, 21)
        )

    direction = 1 if actual > null else -1  # from the claimed mean to the true one
    cutoff_x, top = compute_point(cutoff, actual)[0], BASE + HEIGHT
    hatched = (compute_point(cutoff - direction * se * n / 8, actual) for n in range(1, 25))
    marks: list[FigureElement] = [
        Stroke(((LEFT, BASE), (RIGHT, BASE)), "axis"),
        Stroke(compute_curve(null), "dashed"),
        Stroke(compute_curve(actual), "line"),
        *(Stroke(((x, BASE), (x, y)), "axis") for x, y in hatched if y > BASE + 1),
        Stroke(((cutoff_x, BASE - 45), (cutoff_x, top + 5)), "line"),
        Label((cutoff_x, BASE - 62), f"cutoff {q.printed.format_quantity('cutoff')}"),
    ]
    for name, adjective, side in (("null", "claimed", -direction), ("actual", "true", direction)):
        x = compute_point(float(q[name]), null)[0]
        marks.append(Stroke(((x, BASE - TICK_LENGTH), (x, BASE)), "axis"))
        text = f"{adjective} mean {q.printed.format_quantity(name)}"
        marks.append(Label((x - side * 25, top + 28), text, "left" if side > 0 else "right"))
    return Figure(RIGHT + 20, top + 50, ALT_TEXT, tuple(marks))
