"""Assessment of the normality condition from a sample's size and shape."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from msgspec import Struct

from probgen.engine.builder.text_renderer import Content
from probgen.engine.content import charts
from probgen.model.document import Figure
from probgen.topics.common.base.datasets import CaseDataset
from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.common.inference.procedure import InferenceProcedure
from probgen.topics.common.inference.procedure_parts import SampleSizeConditionSpec
from probgen.topics.common.sampling.arrays import FloatArray
from probgen.topics.common.sampling.clusters import HISTOGRAM_BIN_COUNT, is_multimodal
from probgen.topics.common.sampling.samples import compute_skewness, has_outliers

MIN_LARGE_SAMPLE_SIZE = 30
STRONG_SKEW = 1
SIZE_PER_SQUARED_SKEW = 10
"""The sample mean has skewness g / sqrt(n), so the size that it needs grows with g squared."""
MAX_FOURTH_MOMENT_RATIO = 0.2
"""Relative to the squared sum of squares. It is about 1 / k if k outliers dominate."""
MIN_SIZE_FOR_PLOT = 5
MAX_DOTPLOT_STEPS = 40
SIZE_RUBRIC_ITEM = "Normality, from the sample size"
ASSUMPTION_RUBRIC_ITEM = "Normality, from the stated assumption"
PLOT_RUBRIC_ITEMS = {
    "sample": "Normality, from a plot of the data",
    "differences": "Normality, from a plot of the differences",
    "groups": "Normality, from a plot of each group",
}
ASSUMPTION_STATEMENT = "Assume that the data come from normal distributions."
# Keyed by what is plotted. The answers name the scenario, so they are unique to a problem.
PLOT_STATEMENTS = {
    "sample": "A plot of the data shows no strong skew and no outliers.",
    "differences": "A plot of the differences shows no strong skew and no outliers.",
    "groups": "Plots of the groups show no strong skew and no outliers.",
}
MODEL_ANSWERS = {
    "sample": {
        "large": "Normal: the sample size, {{n}}, is at least 30, so the sampling distribution "
        "of the mean {{x.name}} is approximately normal.",
        "regular": "Normal: the sample size is under 30, but a plot of {{x.bare}} shows no strong "
        "skew and no outliers.",
        "irregular": "Normal: the sample size is under 30, and a plot of {{x.bare}} shows an "
        "outlier or strong skew, so the results need caution.",
    },
    "differences": {
        "large": "Normal: there are {{n}} differences, which is at least 30, so the sampling "
        "distribution of the mean difference in {{x.bare}} is approximately normal.",
        "regular": "Normal: there are under 30 pairs, but a plot of the differences in {{x.bare}} "
        "shows no strong skew and no outliers.",
        "irregular": "Normal: there are under 30 pairs, and a plot of the differences in "
        "{{x.bare}} shows an outlier or strong skew, so the results need caution.",
    },
    "groups": {
        "large": "Normal: every sample size is at least 30, so the sampling distribution of each "
        "group's mean {{x.name}} is approximately normal.",
        "regular": "Normal: a sample size is under 30, but plots of {{x.bare}} in each group "
        "show no strong skew and no outliers.",
        "irregular": "Normal: a sample size is under 30, and plots of {{x.bare}} show an outlier "
        "or strong skew, so the results need caution.",
    },
}
PLOT_PHRASES = {
    "sample": "a plot of {{x.bare}}",
    "differences": "a plot of the differences in {{x.bare}}",
    "groups": "a plot of {{x.bare}} in at least one group",
}
# Findings that occur only in a user's data, each with its model answer and the statement for a
# sheet that prints only a summary.
DEPARTURES = {
    "extreme": (
        "Normal: although there are 30 or more values, {{plotted}} shows an extreme outlier or "
        "very strong skew. The sample mean may be far from normal, so the results need caution.",
        "Note that {{plotted}} shows an extreme outlier or very strong skew.",
    ),
    "clustered": (
        "Normal: there are under 30 values, and {{plotted}} shows separate clusters, unlike a "
        "normal distribution, so the results need caution.",
        "Note that {{plotted}} shows separate clusters.",
    ),
    "tied": (
        "Normal: there are under 30 values, and {{plotted}} shows no more than two different "
        "values, unlike a normal distribution, so the results need caution.",
        "Note that {{plotted}} shows no more than two different values.",
    ),
}
IRREGULAR_STATEMENT = "Note that {{plotted}} shows an outlier or strong skew."
TOO_FEW_VALUES_ANSWER = (
    "Normal: {{plotted}} has too few values to show a shape, so normality must be assumed."
)
ASSUMPTION_ANSWER = "Normal: a sample is under 30, so this rests on the stated assumption."


def _build_sample_size_check(prompt: str) -> SampleSizeConditionSpec:
    explanation = (
        "Skew matters less as a sample grows. Clear skew is a problem with under 15 values, but "
        "with 60 or more and no extreme outliers the sample mean is close to normal."
    )
    return SampleSizeConditionSpec(prompt, range(8, 14), range(60, 130, 10), explanation)


SAMPLE_SIZE_CHECK = _build_sample_size_check(
    "Suppose instead that the sample size had been {{other_n}}, and a plot had shown clear skew "
    "but no extreme outliers. Would the conditions be met? The other parts keep to the real study."
)
GROUP_SIZE_CHECK = _build_sample_size_check(
    "Suppose instead that each group had been of size {{other_n}}, and plots had shown clear "
    "skew but no extreme outliers. Would the conditions be met? The other parts keep to the real "
    "study."
)


class NormalityAssessment(Struct, frozen=True):
    """The model answer, rubric item and supporting material for the normality condition."""

    answer: str
    rubric_item: str
    """The rubric item for the condition."""
    statement: str = ""
    """A sentence for the opening, if the student cannot inspect the data."""
    figures: Sequence[Content] = ()

    @property
    def rubric_item_with_spreads(self) -> str:
        """The rubric item for both normality and equal spread."""
        return f"{self.rubric_item}; similar spreads"


def assess_normality(
    procedure: InferenceProcedure,
    kind: str,
    columns: Mapping[str, str],
    size_names: Sequence[str],
    axis_label: str,
) -> NormalityAssessment:
    """Return the NormalityAssessment of `columns`, which maps column names to labels.

    `size_names` are the names of the quantities that hold the column lengths.
    """
    q, context, model_answers = procedure.q, procedure.context, MODEL_ANSWERS[kind]
    is_large = min(q[name] for name in size_names) >= MIN_LARGE_SAMPLE_SIZE
    q.words["plotted"] = lambda: q.text.render_inline(PLOT_PHRASES[kind])
    if not all(map(q.evaluator.can_compute, columns)):
        return _assess_normality_from_summary(context, kind, is_large=is_large)
    values = {
        label: np.array(q.quantities.get_column(name).to_floats())
        for name, label in columns.items()
    }
    finding = _classify_normality(list(values.values()), is_user_data=context.is_user_data)
    if finding == "large":
        return NormalityAssessment(model_answers["large"], SIZE_RUBRIC_ITEM)
    answers = (
        model_answers
        | {name: texts[0] for name, texts in DEPARTURES.items()}
        | {"few": TOO_FEW_VALUES_ANSWER}
    )
    # Every version has the same prompt and room, and other students' large samples need no plot.
    if is_large and not q.data_policy.is_fixed:
        return NormalityAssessment(answers[finding], PLOT_RUBRIC_ITEMS[kind])
    step = context.compute_resolution(*columns)
    figures: list[Content] = [partial(_render_boxplots, values, axis_label)]
    # Quartile methods differ most in small samples, so a boxplot might not match the key's.
    if not is_large and all(
        np.ptp(sample) / step <= MAX_DOTPLOT_STEPS for sample in values.values()
    ):
        titles = (f"{label}: {axis_label}" if label else axis_label for label in values)
        samples = zip(values.values(), titles, strict=True)
        figures = [
            partial(charts.dotplot, sample.tolist(), step, title) for sample, title in samples
        ]
    elif finding == "clustered":  # which a boxplot hides
        figures = [
            partial(_render_histogram, sample, step, label, axis_label)
            for label, sample in values.items()
        ]
    return NormalityAssessment(answers[finding], PLOT_RUBRIC_ITEMS[kind], figures=figures)


def _assess_normality_from_summary(
    context: DatasetContext[Any], kind: str, *, is_large: bool
) -> NormalityAssessment:
    """Return the NormalityAssessment of a problem that prints only summary statistics."""
    model_answers, dataset = MODEL_ANSWERS[kind], (context.series_root or context).case_rows
    if dataset:
        finding = _classify_normality(_extract_samples(dataset, kind), is_user_data=True)
        if finding in DEPARTURES:
            answer, statement = DEPARTURES[finding]
            return NormalityAssessment(answer, PLOT_RUBRIC_ITEMS[kind], statement)
        if finding == "irregular":
            return NormalityAssessment(
                model_answers[finding], PLOT_RUBRIC_ITEMS[kind], IRREGULAR_STATEMENT
            )
    if is_large:
        return NormalityAssessment(model_answers["large"], SIZE_RUBRIC_ITEM)
    if context.is_user_data:
        return NormalityAssessment(ASSUMPTION_ANSWER, ASSUMPTION_RUBRIC_ITEM, ASSUMPTION_STATEMENT)
    return NormalityAssessment(
        model_answers["regular"], PLOT_RUBRIC_ITEMS[kind], PLOT_STATEMENTS[kind]
    )


def _extract_samples(dataset: CaseDataset, kind: str) -> list[FloatArray]:
    """Return the samples to check for normality: the groups, differences or single column."""
    if kind == "groups":
        return [np.array(group.to_floats()) for group in dataset.split_by_group()]
    first, *others = (np.array(column.to_floats()) for column in dataset.numbers)
    return [(first - others[0]).round(8) if kind == "differences" else first]


def _is_extremely_non_normal(sample: FloatArray) -> bool:
    """Return whether `sample` has too much skewness or kurtosis for its size."""
    squares = (sample - sample.mean()) ** 2
    is_dominated = (squares**2).sum() > MAX_FOURTH_MOMENT_RATIO * squares.sum() ** 2
    return bool(is_dominated or len(sample) < SIZE_PER_SQUARED_SKEW * compute_skewness(sample) ** 2)


def _classify_normality(samples: Sequence[FloatArray], *, is_user_data: bool) -> str:
    """Return the most severe finding: a key of MODEL_ANSWERS[kind] or DEPARTURES, or "few".

    Clusters are reported only if `is_user_data`, because generated data are unimodal.
    """
    min_size = min(map(len, samples))
    if min_size >= MIN_LARGE_SAMPLE_SIZE:
        return (
            "extreme" if is_user_data and any(map(_is_extremely_non_normal, samples)) else "large"
        )
    if is_user_data and any(
        is_multimodal(s.tolist()) for s in samples if len(s) < MIN_LARGE_SAMPLE_SIZE
    ):
        return "clustered"
    if any(
        abs(compute_skewness(sample)) > STRONG_SKEW or has_outliers(sample) for sample in samples
    ):
        return "irregular"
    if not is_user_data:
        return "regular"
    if min_size < MIN_SIZE_FOR_PLOT:
        return "few"
    return (
        "tied"
        if any(len(set(s)) <= 2 for s in samples if len(s) < MIN_LARGE_SAMPLE_SIZE)
        else "regular"
    )


def _render_histogram(sample: FloatArray, step: float, label: str, axis: str) -> Figure:
    width = charts.round_step(float(np.ptp(sample)), HISTOGRAM_BIN_COUNT, step)
    return charts.histogram(sample.tolist(), width, f"{label}: {axis}" if label else axis)


def _render_boxplots(values: Mapping[str, Any], axis: str) -> Figure:
    all_values = np.concatenate(list(values.values())).tolist()
    width = max(all_values) - min(all_values)
    boxes = []
    for label, sample in values.items():
        q1, median, q3 = np.percentile(sample, [25, 50, 75]).tolist()
        is_inside = (sample >= q1 - 1.5 * (q3 - q1)) & (sample <= q3 + 1.5 * (q3 - q1))
        five_number_summary = sample[is_inside].min(), q1, median, q3, sample[is_inside].max()
        boxes.append(charts.BoxplotSummary(label, five_number_summary, sample[~is_inside].tolist()))
    return charts.boxplots(
        boxes, charts.ChartScale.from_values(all_values, charts.round_step(width, 12), axis, 1)
    )
