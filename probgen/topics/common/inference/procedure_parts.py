"""The standard parts of a hypothesis test or confidence interval, in solution order."""

from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from probgen.engine.builder.text_renderer import Content
from probgen.engine.content.interpolation import join_sentences
from probgen.engine.numeric.random_streams import pick
from probgen.engine.numeric.rounding import format_fixed
from probgen.engine.numeric.table_lookup import AREA_DECIMAL_PLACES
from probgen.topics.common.inference import parts
from probgen.topics.common.inference.interval_endpoints import (
    EndpointFormatter,
    format_interval_endpoints,
    format_number,
)
from probgen.topics.common.inference.procedure import InferenceProcedure
from probgen.topics.common.printouts.procedure_layouts import show_software_output

TASK_NAMES = {"test": "test", "interval": "interval", "both": "test and interval"}
RANDOMNESS_ANSWERS = {
    "unknown": "Random: the file does not say how its cases were chosen, so this must be assumed.",
    "assigned": "Random: treatments were assigned at random.",
    "assigned in pairs": "Random: the treatments “{{first.label}}” and “{{second.label}}” were "
    "randomized within each pair.",
    "sample": "Random: the data are a random sample of {{population}}.",
    "samples": "Random: the data are independent random samples of {{population}}.",
}
MAX_USUAL_SAMPLE_SIZE = 500
"""The population of every built-in scenario is plausibly at least 10 times this."""
# Keyed by the design, and by whether the sample size is at most MAX_USUAL_SAMPLE_SIZE.
INDEPENDENCE = {
    ("sample", True): "Independent: it is safe to assume that the sample is under 10% of all "
    "{{population}}.",
    ("samples", True): "Independent: it is safe to assume that each sample is under 10% of its "
    "population.",
    ("sample", False): "Independent: the sample is under 10% of all {{population}} only if there "
    "are more than {{min_population_size}} of them. That must be assumed, and may be doubted.",
    ("samples", False): "Independent: each sample must be under 10% of its population. With "
    "samples this large, that must be assumed, and may be doubted.",
}
# Keyed by whether it is an experiment. The second item also requires the procedure's name.
RANDOMNESS_RUBRIC_ITEMS = {
    True: (
        "Random assignment; the 10% condition does not apply",
        "The procedure, by name or formula; random assignment (the 10% condition is not needed)",
    ),
    False: (
        "Randomness and independence, from the design",
        "The procedure, by name or formula; randomness and independence",
    ),
}
SKETCH_LINE_COUNT = 3
P_MEANINGS = {
    "two-sided": "If {{about.null}}, then the probability of getting {{about.estimate}} at least "
    "as far from {{null}} as {{about.observed}}, in either direction, is {{chance}}.",
    "less": "If {{about.null}}, then the probability of getting {{about.estimate}} of "
    "{{about.observed}} or less is {{chance}}.",
    "greater": "If {{about.null}}, then the probability of getting {{about.estimate}} of "
    "{{about.observed}} or more is {{chance}}.",
}
CRITICAL_PROMPTS = {
    "two-sided": "Find the positive critical value of {{about.statistic}}.",
    "less": "Find the critical value of {{about.statistic}}, with its sign.",
    "greater": "Find the critical value of {{about.statistic}}.",
}
REJECTION_CONDITIONS = {
    "two-sided": "abs({0}) > {0}_critical",
    "less": "{0} < {0}_critical",
    "greater": "{0} > {0}_critical",
}
EVIDENCE = {
    ("table", True): "The statistic is beyond the critical value.",
    ("table", False): "The statistic is not beyond the critical value.",
    ("p", True): "The $p$-value is below {{alpha}}: {{p_value}}.",
    ("p", False): "The $p$-value is above {{alpha}}: {{p_value}}.",
}
# Keyed by whether another part asks for the parameter's definition.
ENDPOINT_PROMPTS = {
    True: (
        "Find the lower end of the {{confidence|percent}} confidence interval for the parameter.",
        "Find the upper end of the {{confidence|percent}} confidence interval for the parameter.",
    ),
    False: (
        "Find the lower end of the {{confidence|percent}} confidence interval for "
        "{{about.parameter}}.",
        "Find the upper end of the {{confidence|percent}} confidence interval for "
        "{{about.parameter}}.",
    ),
}
# The prompt and extra rubric items, keyed by whether the student already has the interval.
INTERPRETATION_PROMPTS: dict[bool, tuple[str, list[str]]] = {
    True: ("Interpret the {{confidence|percent}} confidence interval.", []),
    False: (
        "Find the {{confidence|percent}} confidence interval, and interpret it.",
        ["The working and both ends, allowing for rounding, which earn most of the credit"],
    ),
}
ONE_TAIL_EXPLANATION = (
    "For upper-tail areas of 0.10, 0.05 and 0.01, the row for {{row.df}} has {{row.values}}."
)
TABLE_ROW_EXPLANATIONS = {
    "two-sided": "Both tails count, so look up half of 0.10, 0.05 and 0.01. The row for {{row.df}} "
    "has {{row.values}}.",
    "less": ONE_TAIL_EXPLANATION,
    "greater": ONE_TAIL_EXPLANATION,
}
TINY_P = 0.0005
"""Below this, p may round to 0.000, so the critical value is asked instead."""
# Keyed by whether the statistic is z, whose table gives p-values.
TINY_P_REMARKS = {
    False: "Report it as $p < 0.001$. It is never exactly 0, though it may round to 0.",
    True: "Report it as $p < 0.001$. It is never exactly 0, though it may round to 0. Past the "
    "last row of a $z$ table, that row's area of 0.0002 for each tail is accepted too.",
}


class ProcedureDescription(Struct, frozen=True, kw_only=True):
    """The scenario-specific Markdown for the prompts and answers of a procedure."""

    method: str
    """The procedure's key in `procedure_layouts.TITLES`."""
    name: str
    """The sentence that names the procedure. `{{job}}` expands to the task's name."""
    claim: str
    """The alternative hypothesis in words."""
    null: str
    estimate: str
    """The statistic that the p-value refers to, such as "a sample mean"."""
    observed: str
    """The observed value of that statistic."""
    question: str = ""
    """The claim's wording on the sheet, if `claim` would reveal the hypotheses."""
    interval_task: str = ""
    """The task sentence for an interval without a test. It must not define the parameter."""
    conditions: Sequence[str]
    """One sentence for each condition other than randomness."""
    conditions_rubric_item: str
    """The rubric item for `conditions`."""
    conditions_hint: str = ""
    """An extra sentence for the prompt of the part `conditions`."""
    sampling: str = "sample"
    """One of "sample", "samples" and "pairs"."""
    figures: Sequence[Content] = ()
    parameter: str = ""
    symbol: str = ""
    """The name of the parameter's symbol."""
    hypotheses: str = ""
    """The model answer for the hypotheses, if there is no single parameter."""
    format_end: EndpointFormatter = format_number
    """The formatter of an interval endpoint, including any unit."""
    endpoint_remarks: Mapping[str, str] = {}
    """An extra sentence for the key of the part `low` or `high`."""


class SampleSizeConditionSpec(Struct, frozen=True):
    """The prompt, sample sizes and explanation for the part `conditions_hold`."""

    prompt: str
    insufficient_sizes: Sequence[int]
    sufficient_sizes: Sequence[int]
    explanation: str
    """The explanation. `{{fewest}}` expands to `proportion` times the sample size."""
    proportion: float = 1


class ProcedurePartBuilder:
    """A builder that adds a procedure's opening, parts and software output to a question."""

    def __init__(self, procedure: InferenceProcedure, description: ProcedureDescription) -> None:
        self.procedure, self.description, self.q = procedure, description, procedure.q
        q, statistic = self.q, procedure.statistic

        def format_approximate_p() -> str:
            """Return the approximate p-value, with no more digits than the software output."""
            is_printed = procedure.given == "output"
            return f"about {format_fixed(q['p'], 3)}" if is_printed else "about {{p}}"

        q.words["p_value"] = lambda: parts.format_p_value(q, apa=False)
        q.words["job"] = TASK_NAMES[procedure.task]
        q.words["chance"] = lambda: q.text.render_inline(
            "under 0.001" if q["p"] < 0.001 else format_approximate_p()
        )
        q.words["about"] = {
            "observed": lambda: q.text.render_inline(description.observed),
            "null": lambda: q.text.render_inline(description.null),
            "claim": lambda: q.text.render_inline(description.claim),
            "estimate": lambda: q.text.render_inline(description.estimate),
            "parameter": lambda: q.text.render_inline(description.parameter),
            "ends": lambda: format_interval_endpoints(q, format_end=description.format_end),
            "symbol": lambda: q.text.render_inline(f"{{{{sym.{description.symbol}}}}}"),
            "statistic": lambda: q.text.render_inline(f"{{{{sym.{statistic}}}}}"),
            "star": lambda: q.text.render_inline(f"{{{{sym.{statistic}_star}}}}"),
        }

    def write_opening(self, *before: str, after: Sequence[str] = ()) -> None:
        """Write the scenario text, then `before`, the task sentence and `after`."""
        description = self.description
        test_question = (
            "Do the data give convincing evidence, at the {{alpha|percent}} significance level, "
            f"that {description.question or description.claim}?"
        )
        self.procedure.context.tell(
            *before, test_question if self.procedure.has_test else description.interval_task, *after
        )

    def ask_number(
        self,
        name: str,
        prompt: str,
        *,
        default: bool = True,
        points: int | None = None,
        remark: str = "",
    ) -> None:
        """Add a numeric part. With software output, only the statistic is asked by default."""
        is_in_output = self.procedure.given == "output" and name != self.procedure.statistic
        self.q.number(
            name, prompt, default=default and not is_in_output, points=points, remark=remark
        )

    def ask_hypotheses(self) -> None:
        """Add the parts that define the parameter and state the hypotheses."""
        q, description = self.q, self.description
        if description.hypotheses:
            rubric_item = "Both are about the population, in context, and the right way round"
            prompt = "State the null and alternative hypotheses."
            q.written("hypotheses", prompt, description.hypotheses, [rubric_item])
            return
        q.written(
            "parameter",
            "Define the parameter of interest, in words.",
            "It is {{about.symbol}}, {{about.parameter}}.",
            ["About the population and not the sample, in context"],
            default=not self.procedure.has_test,
        )
        if self.procedure.has_test:
            definition = "Here {{about.symbol}} is {{about.parameter}}."
            rubric_item = (
                "About the population parameter, which is defined, with the right alternative"
            )
            parts.ask_hypotheses(q, description.symbol, "{{null}}", definition, rubric_item)

    def ask_conditions(self, size_check: SampleSizeConditionSpec) -> None:
        """Add the parts `conditions` and `conditions_hold`."""
        q, description = self.q, self.description
        q.words["min_population_size"] = lambda: str(10 * int(q["n"]))
        independence = INDEPENDENCE.get((self._get_design(), q["n"] <= MAX_USUAL_SAMPLE_SIZE), "")
        answer = join_sentences(
            RANDOMNESS_ANSWERS[self._get_design()], independence, *description.conditions
        )
        prompt = "Check the conditions for inference."
        rubric_item = description.conditions_rubric_item
        randomness, with_name = RANDOMNESS_RUBRIC_ITEMS[self._get_design().startswith("assigned")]
        if self.procedure.given != "output":  # whose heading names the procedure
            prompt = "Name the procedure, and check its conditions."
            answer, randomness = join_sentences(description.name, answer), with_name
        prompt = join_sentences(prompt, description.conditions_hint)
        if description.figures or self._has_varying_group_sizes():
            prompt = join_sentences(prompt, "Sketch any plot that you use.")
        q.written("conditions", prompt, answer, [randomness, rubric_item], key=description.figures)
        if description.figures and q.parts.is_asked("conditions"):
            q.parts.drafts[-1].task = replace(q.parts.drafts[-1].task, scratch=SKETCH_LINE_COUNT)
        options = []
        if q.parts.is_requested("conditions_hold", default=False):
            size = pick(
                q.rng,
                q.varied("enough", [size_check.insufficient_sizes, size_check.sufficient_sizes])[0],
            )
            q.given(other_n=size)
            q.words["fewest"] = f"{size * size_check.proportion:.1f}"
            options = parts.create_binary_options(
                q,
                "Yes",
                "No",
                f"other_n >= {size_check.sufficient_sizes[0]}",
                size_check.explanation,
            )
        q.choice("conditions_hold", size_check.prompt, options, default=False)

    def _has_varying_group_sizes(self) -> bool:
        """Return whether group sizes vary by version, so that a condition may need a plot."""
        is_sampled = self.procedure.context.is_user_data and not self.q.data_policy.is_fixed
        return (
            is_sampled
            and self.description.sampling == "samples"
            and "x1" in self.q.evaluator.givens
        )

    def _get_design(self) -> str:
        context, sampling = self.procedure.context, self.description.sampling
        if context.is_user_data and not self.q.metadata.scenario:
            return "unknown"
        if context.scenario.design == "experiment":
            return "assigned in pairs" if sampling == "pairs" else "assigned"
        return "samples" if sampling == "samples" else "sample"

    def ask_result_parts(self, *, points: int | None = None, df_points: int | None = None) -> None:
        """Add the parts from the test statistic onward.

        `points` and `df_points` override the default points of the statistic and of `df`.
        """
        procedure = self.procedure
        if procedure.has_test:
            prompt = "Find the test statistic, {{about.statistic}}."
            self.ask_number(procedure.statistic, prompt, points=points)
        if procedure.statistic in ("t", "chi2"):
            self.ask_number("df", "Find the degrees of freedom.", points=df_points)
        if procedure.has_test:
            self._ask_p_value()
            self._ask_decision_and_conclusion()
        if procedure.has_interval:
            self._ask_interval()

    def _ask_p_value(self) -> None:
        q, statistic, tail = self.q, self.procedure.statistic, self.procedure.tail
        is_in_output = self.procedure.given == "output"
        uses_table = statistic == "f" or min(q["p"], q["alpha"] / 15) < TINY_P
        self.ask_number(f"{statistic}_critical", CRITICAL_PROMPTS[tail], default=uses_table)
        prompt = (
            "Find the $p$-value." if statistic == "z" else "Use a calculator to find the $p$-value."
        )
        is_tiny = q["p"] < TINY_P
        remark = TINY_P_REMARKS[statistic == "z"] if is_tiny else ""
        self.ask_number("p", prompt, default=not uses_table, remark=remark)
        if q.parts.is_asked("p") and q.quantities.get_decimal_places("p") > AREA_DECIMAL_PLACES:
            q.parts.drafts[-1].task = replace(q.parts.drafts[-1].task, places=AREA_DECIMAL_PLACES)
        if statistic in ("t", "chi2") and not is_in_output:
            q.words["row"] = parts.create_table_row_placeholders(q, statistic)
            parts.ask_p_range(
                q, statistic, default=False, why=TABLE_ROW_EXPLANATIONS[tail], points=2
            )
        q.written(
            "p_meaning",
            "Say what the $p$-value means in this study.",
            P_MEANINGS[tail],
            ["Supposes the null hypothesis, in context", "A result at least as extreme"],
            default=is_in_output,
        )

    def _ask_decision_and_conclusion(self) -> None:
        q, statistic = self.q, self.procedure.statistic
        uses_table = q.parts.is_asked(f"{statistic}_critical") and not q.parts.is_asked("p")
        rejection_condition = (
            REJECTION_CONDITIONS[self.procedure.tail].format(statistic)
            if uses_table
            else "p < alpha"
        )
        parts.ask_decision(
            q,
            rejection_condition,
            EVIDENCE[
                "table" if uses_table else "p", q.quantities.is_satisfied(rejection_condition)
            ],
        )
        # The answer quotes p even if the critical value decides, so the key must compute p.
        apa = self.procedure.context.notation.apa
        parts.ask_conclusion(q, self.description.claim, statistic, apa=apa, working=["p"])

    def _ask_interval(self) -> None:
        q, is_interval_only = self.q, not self.procedure.has_test
        prompt = "Find {{about.star}} for {{confidence|percent}} confidence."
        self.ask_number(f"{self.procedure.statistic}_star", prompt, default=is_interval_only)
        prompt = "Find the margin of error at {{confidence|percent}} confidence."
        self.ask_number("margin", prompt, default=is_interval_only)
        self._ask_endpoints()
        is_interval_known = (
            self.procedure.given == "output" or q.parts.is_asked("low") or q.parts.is_asked("high")
        )
        prompt, working_rubric_items = INTERPRETATION_PROMPTS[is_interval_known]
        q.written(
            "interval_meaning",
            prompt,
            "We are {{confidence|percent}} confident that the interval from {{about.ends}} "
            "captures {{about.parameter}}.",
            [
                *working_rubric_items,
                "Confidence, with the interval's ends",
                "About the population parameter, in context",
            ],
        )
        q.parts.set_prerequisites("low", "high")
        q.written(
            "level_meaning",
            "Say what {{confidence|percent}} confidence means here.",
            "If the study were repeated many times, about {{confidence|percent}} of the intervals "
            "made in this way would capture {{about.parameter}}.",
            ["About the method in repeated samples, and not this one interval"],
            default=False,
        )

    def _ask_endpoints(self) -> None:
        q = self.q
        is_defined = q.parts.is_asked("hypotheses") or q.parts.is_asked("parameter")
        low_prompt, high_prompt = ENDPOINT_PROMPTS[
            is_defined or q.parts.is_requested("interval_meaning")
        ]
        remarks = self.description.endpoint_remarks
        self.ask_number("low", low_prompt, remark=remarks.get("low", ""))
        high_prompt = "Find its upper end." if q.parts.is_asked("low") else high_prompt
        self.ask_number("high", high_prompt, remark=remarks.get("high", ""))
        q.parts.set_prerequisites("low")
        for part in (part for part in q.parts.drafts if part.id in ("low", "high")):
            part.points_group = "ends of intervals"

    def show_software_output(self) -> None:
        """Show the software output, if it is the given format.

        Call this method after adding the parts, since the output hides their answers.
        """
        procedure = self.procedure
        if procedure.given == "output":
            show_software_output(
                self.q, procedure.software, self.description.method, procedure.statistic
            )
