"""Diagnostic plots of regression residuals."""

import numpy as np

from probgen.engine.content.plot import Axis, Plot
from probgen.engine.formulas.graph import Evaluator
from probgen.model.document import Figure, Row
from probgen.topics.regression.sampling.residual_patterns import compute_normal_scores

WIDTH, HEIGHT = 55, 44


def render_residual_plots(evaluator: Evaluator, name: str, *, standardized: bool = False) -> Row:
    """Return plots of the residuals against fitted values, time order and normal scores."""
    fitted, e = (
        np.array(evaluator.get_column(column_name).to_floats())
        for column_name in ("fitted", "residuals")
    )
    labels = "Fitted value", "Residual"
    if standardized:
        fitted = (fitted - fitted.mean()) / fitted.std(ddof=1)
        e = e / float(evaluator.get_scalar("s"))
        labels = "ZPRED", "ZRESID"
    y_axis = Axis(labels[1], e.tolist(), 6)

    def build_panel(label: str, xs: list[float], ys: list[float], title: str) -> Plot:
        plot = Plot(
            Axis(label, xs, 6),
            y_axis,
            WIDTH,
            HEIGHT,
            f"{name}: {title}" if name else title.capitalize(),
        )
        return plot.dots(zip(xs, ys, strict=True), small=True)

    def to_figure(plot: Plot, x_description: str) -> Figure:
        return plot.figure(f"{name} {len(e)} residuals plotted against {x_description}.".strip())

    order = [float(row + 1) for row in range(len(e))]
    scores = compute_normal_scores(len(e)).tolist()
    by_fit = build_panel(labels[0], fitted.tolist(), e.tolist(), "versus fits").line(
        0, 0, dashed=True
    )
    by_time = build_panel("Order", order, e.tolist(), "in order").line(0, 0, dashed=True)
    normal = build_panel("Normal score", scores, sorted(e.tolist()), "normal plot")
    normal.line(0, float(e.std(ddof=1)), dashed=True)
    return Row(
        (
            to_figure(by_fit, "their fitted values"),
            to_figure(by_time, "the order of collection"),
            to_figure(normal, "their normal scores"),
        )
    )
