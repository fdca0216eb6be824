"""The model answer's sentences on the gaps and outliers that a histogram shows."""

from itertools import groupby, pairwise
from typing import NamedTuple

from probgen.engine.content.interpolation import join_sentences
from probgen.topics.common.base.scenario_kinds import MeasurementScenario
from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.common.sampling.clusters import is_cluster_size
from probgen.topics.describing.part_selection import format_amounts
from probgen.topics.describing.quartiles import compute_boxplot
from probgen.topics.describing.univariate_plots import UnivariatePlot

NO_GAPS = "The histogram of {{x.bare}} has no gaps and no clear outliers."
GAP_TEXT = "No {{x.name}} is between {{gap}}."
NO_OUTLIERS = "No {{x.name}} is far enough from the rest to be a clear outlier."
# Keyed by (side, there is more than one outlier).
OUTLIERS = {
    ("low", False): "The one {{x.name}} below {{low_cutoff}} is far from the rest, and is an "
    "outlier.",
    ("low", True): "The {{low_count}} values of {{x.bare}} below {{low_cutoff}} are far from the "
    "rest, and are outliers.",
    ("high", False): "The one {{x.name}} at or above {{high_cutoff}} is far from the rest, and is "
    "an outlier.",
    ("high", True): "The {{high_count}} values of {{x.bare}} at or above {{high_cutoff}} are far "
    "from the rest, and are outliers.",
}


class BarRun(NamedTuple):
    """A run of adjacent non-empty histogram bars: its outer edges and the values in it."""

    start: float
    end: float
    values: list[float]


def split_at_gaps(display: UnivariatePlot) -> list[BarRun]:
    """Return the runs of non-empty bars, from left to right."""
    runs, bar_index, value_index = [], 0, 0
    for is_filled, bars in groupby(display.bin_counts, key=bool):
        counts = list(bars)
        values = display.values[value_index : value_index + sum(counts)]
        if is_filled:
            runs.append(
                BarRun(display.edges[bar_index], display.edges[bar_index + len(counts)], values)
            )
        bar_index, value_index = bar_index + len(counts), value_index + sum(counts)
    return runs


def describe_gaps(context: DatasetContext[MeasurementScenario], display: UnivariatePlot) -> str:
    """Return Markdown that describes the histogram's widest gap and lists its outliers.

    An outlier is outside the fences, and is separated from the other values by an empty bar.
    """
    q, runs = context.q, split_at_gaps(display)
    if len(runs) == 1:
        return NO_GAPS
    gaps = [(left.end, right.start) for left, right in pairwise(runs)]
    widest_gap = max(gaps, key=lambda gap: round(gap[1] - gap[0], 8))
    q.words["gap"] = format_amounts(context, widest_gap)

    outside_fences = set(
        compute_boxplot("", q.quantities.get_column("x"), q.metadata.facts["quartiles"]).outliers
    )
    main_indexes = [
        index
        for index, run in enumerate(runs)
        if is_cluster_size(len(run.values), len(display.values))
        or not outside_fences.issuperset(run.values)
    ]
    low_runs, high_runs = runs[: main_indexes[0]], runs[main_indexes[-1] + 1 :]
    if not (context.case_rows or context.series_root):
        q.require(len(main_indexes) == 1, "values past a gap must be outside the fences")
    outlier_sentences = []
    for side, side_runs in (("low", low_runs), ("high", high_runs)):
        if count := sum(len(run.values) for run in side_runs):
            cutoff = side_runs[-1].end if side == "low" else side_runs[0].start
            q.words |= {
                f"{side}_count": str(count),
                f"{side}_cutoff": format_amounts(context, [cutoff]),
            }
            outlier_sentences.append(OUTLIERS[side, count > 1])
    return join_sentences(GAP_TEXT, *(outlier_sentences or [NO_OUTLIERS]))
