"""One-way ANOVA: its steps, its table, and generation of groups with a target F."""

from functools import cache
from typing import Any

import numpy as np

from probgen.engine.builder.question import Question
from probgen.engine.formulas.graph import Mistake, Step
from probgen.engine.numeric import special_functions
from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.random_streams import shuffle_items
from probgen.model.document import Table
from probgen.topics.common.inference.procedure import InferenceProcedure
from probgen.topics.common.printouts.procedure_layouts import format_output_cell
from probgen.topics.common.sampling.outcomes import compute_p_range, generate_test_statistics
from probgen.topics.means.groups import GroupSamplingPlan

BATCH_SIZE = 400
GROUP_SIZE_OFFSETS = (0, 1, 3, 4, 2, 0, 1, 3)
"""Unequal group sizes reveal whether a student weights the group means."""
SYMBOLS = {"n": "N", "eta_squared": r"\eta^2"} | {
    f"{name}_{row}": rf"\mathrm{{{symbol}}}_{{\mathrm{{{row}}}}}"
    for name, symbol in (("df", "df"), ("ss", "SS"), ("ms", "MS"))
    for row in ("between", "within", "total")
}
ROWS = {
    "Between groups": ("df_between", "ss_between", "ms_between", "f", "p"),
    "Within groups": ("df_within", "ss_within", "ms_within", "", ""),
    "Total": ("df_total", "ss_total", "", "", ""),
}
LIMITATIONS = {
    "several": "It is evidence that the mean {{x.name}} differs for at least one {{factor}}, but "
    "it does not say for which, nor that all the means differ.",
    "two": "It does not show that the difference in mean {{x.name}} is large enough to matter.",
    "none": "It does not show that the mean {{x.name}} is the same for every {{factor}}: a real "
    "difference may have been missed.",
}
LIMITATION_RUBRIC_ITEMS = {
    True: "Any true limitation that fits the decision",
    False: "Any true limitation that fits the decision, or that the study cannot show cause",
}
# Keyed by whether there are more than two groups.
NAMES = {
    True: "Use the $F$ test of a one-way ANOVA.",
    False: "Use the $F$ test of a one-way ANOVA; a two-sample $t$ test would serve too.",
}
ALTERNATIVES = {True: "at least two of these means differ", False: "these two means differ"}
TABLE_STEPS = (
    Step("df_total = n - 1", places=0),
    Step("ss_total = ss_between + ss_within"),
    Step(
        "df_between = k - 1",
        Mistake("k", "did not take 1 from the number of groups"),
        Mistake("n - k", "took the df within groups for that between"),
        places=0,
    ),
    Step(
        "df_within = n - k",
        Mistake("n - 1", "used the total degrees of freedom", fades=True),
        Mistake("k - 1", "took the df between groups for that within"),
        places=0,
    ),
    Step("ms_between = ss_between / df_between"),
    Step("ms_within = ss_within / df_within"),
    Step(
        "f = ms_between / ms_within",
        Mistake("ms_within / ms_between", "divided the wrong way round"),
        Mistake("ss_between / ss_within", "divided the sums of squares, and not the mean squares"),
    ),
    Step(
        "eta_squared = ss_between / (ss_between + ss_within)",
        Mistake("ss_between / ss_within", "divided by the sum within groups", "eta_squared > 0.06"),
        also=["ss_between / ss_total"],
        places=3,
    ),
)


@cache
def build_anova_steps(
    group_count: int, mean_symbol: str, sd_symbol: str, *, has_data: bool
) -> tuple[Step, ...]:
    """Return the ANOVA steps for `group_count` groups, written with the given symbols."""

    def format_group_sum(term: str) -> str:
        return " + ".join(
            term.replace("#", str(group_number)) for group_number in range(1, group_count + 1)
        )

    explanation = "did not weight the means by their sizes"
    grand_mean = Step(
        f"grand_mean = ({format_group_sum('n# * mean#')}) / n",
        Mistake(f"({format_group_sum('mean#')}) / k", explanation, "n1 != n2", fades=True),
        written=rf"\frac{{{{\textstyle\sum}} n_i\,{mean_symbol}_i}}{{N}}",
    )
    between = Step(
        f"ss_between = {format_group_sum('n# * (mean# - grand_mean) ** 2')}",
        Mistake(
            format_group_sum("(mean# - grand_mean) ** 2"), "did not weight by the groups' sizes"
        ),
        also=["ms_between * df_between", "ss_total - ss_within"],
        written=rf"{{\textstyle\sum}} n_i\,({mean_symbol}_i - {mean_symbol})^2",
    )
    from_sds = format_group_sum("(n# - 1) * sd# ** 2")
    from_table = ["ms_within * df_within", "ss_total - ss_between"]
    within = Step(
        f"ss_within = {from_sds}",
        Mistake(
            format_group_sum("n# * sd# ** 2"), "did not take 1 from each size", "n < 60", fades=True
        ),
        also=from_table,
        written=rf"{{\textstyle\sum}} (n_i - 1)\,{sd_symbol}_i^2",
    )
    if has_data:
        written = rf"{{\textstyle\sum}} (x - {mean_symbol}_i)^2"
        within = Step(
            f"ss_within = {format_group_sum('ss#')}", also=[from_sds, *from_table], written=written
        )
    return grand_mean, between, within, *TABLE_STEPS


def build_sampling_plan(procedure: InferenceProcedure) -> GroupSamplingPlan:
    """Return a plan for generating groups whose F test has this version's outcome."""
    q, context = procedure.q, procedure.context
    sizes = [context.n] * len(context.groups)
    if procedure.given != "data" and "n" not in q.settings.explicit_options:
        min_size = context.select_sample_size(range(5, 9))
        sizes = shuffle_items(
            q.rng, [min_size + offset for offset in GROUP_SIZE_OFFSETS[: len(sizes)]]
        )
    return GroupSamplingPlan(
        sizes,
        lambda sds, grid: _generate_mean_offsets(procedure, np.array(sizes), sds, grid),
        lambda sds: bool(min(sds) < max(sds) < 2 * min(sds)),
    )


def _generate_mean_offsets(
    procedure: InferenceProcedure, sizes: Any, sds: Any, step: float
) -> list[float]:
    rng, dfs = procedure.q.rng, (len(sizes) - 1, int(sizes.sum()) - len(sizes))
    high, low = (
        float(special_functions.compute_f_critical(Real.of(round(p, 6)), *map(Real.of, dfs)))
        for p in compute_p_range(procedure.alpha, procedure.is_significant)
    )
    f_divisor = dfs[0] * ((sizes - 1) * sds**2).sum() / dfs[1] / step**2

    def centre_offsets(offsets: Any) -> Any:
        return offsets - np.average(offsets, axis=1, weights=sizes)[:, None]

    def compute_f_statistic(offsets: Any) -> Any:
        return centre_offsets(offsets) ** 2 @ sizes / f_divisor

    offsets = centre_offsets(rng.normal(size=(BATCH_SIZE, len(sizes))))
    targets = generate_test_statistics(
        rng, (low, high), procedure.alpha, procedure.is_significant, BATCH_SIZE
    )
    sign = 1 if procedure.context.scenario.direction == "positive" else -1
    scales = sign * np.sign(offsets[:, 0] - offsets[:, 1]) * np.sqrt(targets)
    offsets = np.rint(offsets * (scales / np.sqrt(compute_f_statistic(offsets)))[:, None])
    is_in_range = (low < compute_f_statistic(offsets)) & (compute_f_statistic(offsets) < high)
    has_short_mean = offsets @ sizes % sizes.sum() == 0
    are_distinct = np.diff(np.sort(offsets)).all(axis=1)
    scores = 4 * is_in_range + 2 * (has_short_mean & procedure.context.is_tidy) + are_distinct
    return list(offsets[scores.argmax()] * step)


def ask_limitation(q: Question, *, is_experiment: bool) -> None:
    """Add a part on the test's limitations, with a prompt that does not reveal the outcome."""
    outcome = (
        "none" if q.quantities.is_satisfied("p >= alpha") else "several" if q["k"] > 2 else "two"
    )
    prompt = "Say one thing about the groups' true means that this test's result does not show."
    q.written("limits", prompt, LIMITATIONS[outcome], [LIMITATION_RUBRIC_ITEMS[is_experiment]])
    q.parts.set_prerequisites("decision")


def build_anova_table(q: Question, *, is_filled: bool = False) -> Table:
    """Return the ANOVA table, with the asked cells blank unless `is_filled`."""

    def format_cell(name: str) -> tuple[str]:
        if not name:
            return ("",)
        decimal_places = {"f": 2, "p": 3}.get(name, 2 if q[name] >= 100 or is_filled else 4)
        return (format_output_cell(q, name, decimal_places, is_filled=is_filled),)

    header = tuple((name,) for name in ("Source", "df", "SS", "MS", "F", "P-value"))
    rows = tuple(((label,), *map(format_cell, names)) for label, names in ROWS.items())
    return Table("lrrrrr", header, rows, "grid", "One-Way ANOVA")
