"""The regression tasks into whose solutions `find-the-error` inserts a mistake."""

from typing import Any

from probgen.engine.builder.question import Question
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.markdown_tables import build_summary_table
from probgen.topics.regression.model import formulas
from probgen.topics.regression.sampling.strength import R_RANGES
from probgen.topics.regression.sampling.study import Study
from probgen.topics.regression.sampling.summary_statistics import set_summary_statistic_givens
from probgen.topics.regression.sampling.x_values import (
    choose_prediction_x,
    require_within_y_bounds,
)

TASKS = {
    "line": ("prediction", "the predicted {{y.name}} at ${{sym.x}} = {{at}}$"),
    "test": ("t", "the $t$ statistic for the slope"),
}


def set_up_task(q: Question, options: Any, library: Library) -> tuple[str, str]:
    """Generate and show the task's givens. Return the target's name and description."""
    study = Study(q, options, library)
    study.vary_sample_size()
    study.draw()
    target, target_description = TASKS[options.task]
    givens = _set_task_givens(study, options.task)
    study.tell(f"A student used this summary to find {target_description}.")
    q.show(build_summary_table(q, givens))
    return target, target_description


def _set_task_givens(study: Study, task: str) -> tuple[str, ...]:
    q = study.q
    if task == "test":
        names: tuple[str, ...] = ("slope", "sxx", "ss_residual")
        study.summarise(*names)
        return ("n", *names)
    if study.slope_method == "sd":
        set_summary_statistic_givens(study, R_RANGES["strong"])
        names = ("x_mean", "sx", "y_mean", "sy", "r")
    else:
        names = ("x_mean", "y_mean", "sxx", "ss_total", "sxy")
        study.summarise(*names)
        q.quantities.set_graph(formulas.GRAPH_BY_SLOPE_METHOD["deviations"])
    q.given(at=choose_prediction_x(study))
    require_within_y_bounds(study, "prediction")
    return names
