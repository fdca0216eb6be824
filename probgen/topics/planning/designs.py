"""The study designs of an introductory course, with their procedures and descriptions.

In the templates, the prefix `s.` refers to the study's scenario.
"""

from msgspec import Struct
from msgspec.structs import replace


class InferenceDesign(Struct, frozen=True, kw_only=True):
    """A study design, with the names and descriptions of its test and interval."""

    scenario_kind: str
    """The kind of scenario that has this design."""
    test: str
    interval: str = ""
    purpose: str
    """The kind of data to which its procedures apply."""
    question: str
    """The test's research question. Like `estimate`, it does not name the procedure."""
    estimate: str = ""
    parameter: str
    distractors: tuple[str, ...]
    """The designs that are confused with this one, and whose procedures do not apply."""


PAIRED_DIFFERENCE = (
    "the {{s.x.name}} {{s.first.name}} differs, on average, from that {{s.second.name}}"
)
GROUP_DIFFERENCE = (
    "the {{s.x.name}} for {{s.group1}} differs, on average, from that for {{s.group2}}"
)
HOMOGENEITY = "the distribution of {{s.columns.name}} is the same for each {{s.rows.name}}"
ASSOCIATION = "{{s.columns.name}} is related to {{s.rows.name}}"
INDEPENDENCE_NULL = (
    "The null hypothesis is that {{s.columns.name}} is not associated with {{s.rows.name}}, among "
    "all {{s.population}}."
)
DESIGNS = {
    "mean": InferenceDesign(
        scenario_kind="measured",
        test="One-sample $t$ test",
        interval="One-sample $t$ interval",
        purpose="one sample of measurements",
        question="the average {{s.x.name}} differs from {{s.claimed}}",
        estimate="the average {{s.x.name}}",
        parameter=r"It is $\mu$, the mean {{s.x.name}} of all {{s.population}}.",
        distractors=("proportion", "paired"),
    ),
    "paired": InferenceDesign(
        scenario_kind="pairs",
        test="Paired $t$ test",
        interval="Paired $t$ interval",
        purpose="measurements that come in pairs",
        question=PAIRED_DIFFERENCE,
        estimate=f"how much {PAIRED_DIFFERENCE}",
        parameter=r"It is $\mu_d$, the mean difference in {{s.x.bare}} ({{s.first.label}} − "
        "{{s.second.label}}) for all {{s.population}}.",
        distractors=("means",),
    ),
    "means": InferenceDesign(
        scenario_kind="groups",
        test="Two-sample $t$ test",
        interval="Two-sample $t$ interval",
        purpose="two independent groups of measurements",
        question=GROUP_DIFFERENCE,
        estimate=f"how much {GROUP_DIFFERENCE}",
        parameter=r"It is $\mu_1 - \mu_2$, the true mean {{s.x.name}} for {{s.group1}} minus that "
        "for {{s.group2}}, among all {{s.population}}.",
        distractors=("paired",),
    ),
    "anova": InferenceDesign(
        scenario_kind="groups",
        test="Analysis of variance $F$ test",
        purpose="three or more groups of measurements",
        question="the average {{s.x.name}} depends on the {{s.factor}}",
        parameter="The null hypothesis is that the true mean {{s.x.name}} is the same for every "
        "{{s.factor}}, among all {{s.population}}.",
        distractors=("means", "table", "paired"),
    ),
    "proportion": InferenceDesign(
        scenario_kind="share",
        test="One-proportion $z$ test",
        interval="One-proportion $z$ interval",
        purpose="one sample with a yes-or-no outcome",
        question="more than {{s.claimed}} of all {{s.population}} {{s.do}}",
        estimate="how common it is that {{s.cases}} {{s.do}}",
        parameter="It is the proportion of all {{s.population}} {{s.who}} {{s.do}}.",
        distractors=("mean", "proportions"),
    ),
    "proportions": InferenceDesign(
        scenario_kind="two-shares",
        test="Two-proportion $z$ test",
        interval="Two-proportion $z$ interval",
        purpose="two independent groups with a yes-or-no outcome",
        question="the chance that {{s.cases}} {{s.do}} is higher for {{s.likelier}} than for "
        "{{s.rarer}}",
        estimate="how much the chance that {{s.cases}} {{s.do}} differs between {{s.group1}} and "
        "{{s.group2}}",
        parameter="It is the true proportion {{s.who}} {{s.do}} for {{s.group1}} minus that for "
        "{{s.group2}}, among all {{s.population}}.",
        distractors=("means", "proportion"),
    ),
    "fit": InferenceDesign(
        scenario_kind="categories",
        test="Chi-square goodness-of-fit test",
        purpose="comparing one categorical variable with a stated distribution",
        question="the distribution of {{s.variable.name}} differs from {{s.model}}",
        parameter="The null hypothesis is that the distribution of {{s.variable.name}} among all "
        "{{s.population}} is the same as {{s.model}}.",
        distractors=("table", "proportion", "anova", "mean"),
    ),
    "table": InferenceDesign(
        scenario_kind="crossed",
        test="Chi-square test for a two-way table",
        purpose="relating two categorical variables",
        question=ASSOCIATION,
        parameter=INDEPENDENCE_NULL,
        distractors=("fit", "anova", "means", "proportion"),
    ),
    "independence": InferenceDesign(
        scenario_kind="crossed",
        test="Chi-square test of independence",
        purpose="one sample that is classified by two categorical variables",
        question=ASSOCIATION,
        parameter=INDEPENDENCE_NULL,
        distractors=("homogeneity", "fit", "means"),
    ),
    "homogeneity": InferenceDesign(
        scenario_kind="crossed",
        test="Chi-square test of homogeneity",
        purpose="comparing one categorical variable across separate samples or treatment groups",
        question="the distribution of {{s.columns.name}} varies with {{s.rows.name}}",
        parameter=f"The null hypothesis is that {HOMOGENEITY}, among all {{{{s.population}}}}.",
        distractors=("independence", "fit", "means"),
    ),
}
DEFAULT_DESIGNS = ("mean", "paired", "means", "anova", "proportion", "proportions", "fit", "table")
NOTATIONS_WITHOUT_ANOVA = ("ap", "a-level")
NOTATIONS_WITH_HOMOGENEITY = ("ap",)
"""The notations that distinguish the test of independence from the test of homogeneity."""


def list_course_designs(notation: str) -> list[str]:
    """Return the names of the designs that the course for `notation` covers."""
    return [
        name
        for name in DEFAULT_DESIGNS
        if name != "anova" or notation not in NOTATIONS_WITHOUT_ANOVA
    ]


def get_design(name: str, samples: str) -> InferenceDesign:
    """Return `DESIGNS[name]`. A "table" with several samples gets homogeneity hypotheses."""
    if name != "table" or samples != "several":
        return DESIGNS[name]
    homogeneity = DESIGNS["homogeneity"]
    return replace(DESIGNS[name], question=homogeneity.question, parameter=homogeneity.parameter)


def resolve_design_name(notation: str, name: str, samples: str) -> str:
    """Return the DESIGNS key for `name` in `notation`.

    In NOTATIONS_WITH_HOMOGENEITY, "table" resolves to "independence" or "homogeneity".
    """
    if name != "table" or notation not in NOTATIONS_WITH_HOMOGENEITY:
        return name
    return "independence" if samples == "one" else "homogeneity"
