"""The steps for summary statistics, and parts on outliers and linear transformations."""

from probgen.engine.builder.part_drafts import Option
from probgen.engine.content.interpolation import join_sentences
from probgen.engine.formulas.graph import Mistake, Step
from probgen.engine.numeric.random_streams import pick
from probgen.topics.common.base.scenario_kinds import MeasurementScenario
from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.common.sampling.measurements import create_sd_steps
from probgen.topics.describing.part_selection import (
    format_amounts,
    require_answerable,
)
from probgen.topics.describing.quartiles import FENCE_RULE, compute_boxplot

STEPS = (
    *create_sd_steps(),
    Step("deviation = x - mean"),
    Step("square = deviation ** 2"),
    Step("ss = sum(square)"),
    Step("mode = most_common(x)", written=""),
)
RESCALING_STEPS = (
    Step(
        "rescaled_mean = times * (mean + plus)",
        Mistake("times * mean", "left out the added constant"),
        Mistake("times * mean + plus", "multiplied before adding"),
        written="",
    ),
    Step(
        "rescaled_sd = times * sd",
        Mistake("times * (sd + plus)", "added the constant to the spread"),
        Mistake("times ** 2 * sd", "squared the factor, as for a variance"),
        written="",
    ),
)
SMALLER_UNITS = {
    "hours": (60, "minutes", "an hour"),
    "minutes": (60, "seconds", "a minute"),
    "cm": (10, "millimeters", "a centimeter"),
    "inches": (2.54, "centimeters", "an inch"),
    "feet": (12, "inches", "a foot"),
    "pounds": (16, "ounces", "a pound"),
}
UNIT_CONVERSION_TEXT = (
    "Suppose that every {{x.name}} was recorded {{plus|x.change}} too low. The values are "
    "corrected, and then converted to {{smaller}} ({{times}} to {{larger}})."
)
INDEX_CONVERSION_TEXT = (
    "Suppose that each {{x.name}} is turned into an index, by adding {{plus}} and then "
    "multiplying by {{times}}."
)
OUTLYING_ENDS = {
    "No": "min(x) >= lower_fence and max(x) <= upper_fence",
    "Yes, at the low end": "min(x) < lower_fence and max(x) <= upper_fence",
    "Yes, at the high end": "min(x) >= lower_fence and max(x) > upper_fence",
    "Yes, at both ends": "min(x) < lower_fence and max(x) > upper_fence",
}
SENSITIVE, RESISTANT = ("mean", "standard deviation"), ("median", "interquartile range")
MIN_SIZE_FOR_RESISTANT_IQR = 7


def ask_outliers(context: DatasetContext[MeasurementScenario]) -> None:
    """Add a multiple-choice part on whether the data have outliers by the 1.5 × IQR rule."""
    q = context.q
    outliers = compute_boxplot(
        "", q.quantities.get_column("x"), q.metadata.facts["quartiles"]
    ).outliers
    q.words["strays"] = format_amounts(context, outliers)
    explanation = join_sentences(
        "The fences are {{lower_fence}} and {{upper_fence}}.",
        "Outside them: {{strays}}." if outliers else "No value is outside them.",
    )
    q.choice(
        "has_outlier",
        f"By {FENCE_RULE}, are there any outliers?",
        [
            Option(text, condition, explanation if q.quantities.is_satisfied(condition) else "")
            for text, condition in OUTLYING_ENDS.items()
        ],
        shuffle=False,
    )


def ask_outlier_effect(context: DatasetContext[MeasurementScenario]) -> None:
    """Add a multiple-choice part on which statistics are resistant to an extreme value."""
    q = context.q
    if q.varied("asked", (True, False))[0]:
        correct, distractors, q.words["change_or_stay"] = SENSITIVE, RESISTANT, "change"
    else:
        correct = RESISTANT
        distractors = SENSITIVE
        q.words["change_or_stay"] = "stay the same"
    explanations = dict.fromkeys(SENSITIVE, "It depends on the size of every value.")
    explanations |= dict.fromkeys(
        RESISTANT, "It does not depend on how far out the largest value is."
    )
    # The answer depends only on the sample size, which is at least 7 in every version or none.
    is_answerable = q["n"] >= MIN_SIZE_FOR_RESISTANT_IQR
    if not is_answerable:
        requirement = "there must be at least 7 values"
        require_answerable(context, "outlier_effect", is_answerable, requirement)
    q.choice(
        "outlier_effect",
        "Suppose that the largest {{x.name}} were replaced by a far larger one. Which of these "
        "would {{change_or_stay}}?",
        [
            Option(f"The {name}", name in correct, explanations[name])
            for name in (pick(q.rng, correct), *distractors)
        ],
        default=is_answerable,
    )


def ask_rescaling(context: DatasetContext[MeasurementScenario]) -> None:
    """Add parts on the mean and SD after a linear transformation, or a change of unit."""
    q, conversion = context.q, SMALLER_UNITS.get(context.scenario.x.unit)
    if conversion:
        factor, q.words["smaller"], q.words["larger"] = conversion
    else:
        factor = pick(q.rng, range(2, 6))
    q.given(times=factor, plus=round(pick(q.rng, range(2, 6)) * context.compute_resolution("x"), 8))
    context.add_steps(*RESCALING_STEPS)
    q.symbols |= {"rescaled_mean": r"\text{new mean}", "rescaled_sd": r"\text{new SD}"}
    change = UNIT_CONVERSION_TEXT if conversion else INDEX_CONVERSION_TEXT
    q.number("rescaled_mean", f"{change} Find the new mean.", default=False)
    question = "Find the new standard deviation."
    q.number(
        "rescaled_sd",
        question if q.parts.is_asked("rescaled_mean") else f"{change} {question}",
        remark="Adding the same amount to every value does not change their spread.",
    )
    q.parts.set_prerequisites("rescaled_mean")
