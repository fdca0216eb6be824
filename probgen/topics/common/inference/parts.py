"""Reusable parts for hypothesis tests and confidence intervals.

A test must define the given `alpha` and the quantities `p` and its statistic. `facts["tail"]`
holds the direction of the alternative hypothesis.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

from msgspec.structs import replace

from probgen.engine.builder.part_drafts import Option
from probgen.engine.builder.question import Question
from probgen.engine.content.interpolation import join_sentences
from probgen.engine.formulas.graph import Mistake, Step
from probgen.engine.numeric import special_functions
from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.rounding import format_fixed, round_value
from probgen.engine.numeric.table_lookup import floor_table_df
from probgen.model.document import Math

TWO_SIDED_P = Step(
    "p = 2 * t_tail(abs(t), df)", Mistake("p / 2", "used one tail, and not two"), places=3
)
ONE_TAILED_T_STAR = Mistake("t_upper(1 - confidence, df)", "took t for one tail", "df < 40")
T_STAR = Step(
    "t_star = t_upper((1 - confidence) / 2, df)",
    ONE_TAILED_T_STAR,
    Mistake("z_upper((1 - confidence) / 2)", "used z for t", "df < 20"),
    places=3,
)
RELATION_SYMBOLS = {"two-sided": r"\ne", "less": "<", "greater": ">"}
T_REJECTION_CONDITIONS = {
    "two-sided": "abs(t) > t_critical",
    "less": "t < t_critical",
    "greater": "t > t_critical",
}
STATISTIC_SYMBOLS = {
    "z": ("z", "z"),
    "t": ("t", "t({{df}})"),
    "chi2": (r"\chi^2", r"\chi^2({{df}}, N = {{n}})"),
    "f": ("F", "F({{df_regression}}, {{df_residual}})"),
}
P_THRESHOLDS = ("0.01", "0.05", "0.10")
MAX_P_DECIMAL_PLACES = 8


def create_one_sided_steps(is_lower_tail: bool) -> list[Step]:
    """Return the steps for `t_critical` and `p` in a one-sided t test."""
    sign = "-" if is_lower_tail else ""
    return [
        Step(
            f"t_critical = {sign}t_upper(alpha, df)",
            Mistake(f"{sign}t_upper(alpha / 2, df)", "used two tails, and not one"),
            Mistake(f"{sign}z_upper(alpha)", "used z", "df < 30"),
            places=3,
        ),
        Step(
            f"p = t_tail({sign}t, df)",
            Mistake("2 * p", "used two tails, and not one", "p < 0.5"),
            Mistake("1 - p", "used the other tail"),
            places=3,
        ),
    ]


def ask_interval(
    q: Question, prefix: str, interval_name: str, *, room: int | None = None, default: bool = True
) -> None:
    """Ask for `<prefix>_low` and `<prefix>_high`, the endpoints of `interval_name`."""
    low_prompt = f"Find the lower end of the {{{{confidence|percent}}}} {interval_name}."
    high_prompt = f"Find the upper end of the {{{{confidence|percent}}}} {interval_name}."
    q.number(f"{prefix}_low", low_prompt, room=room, default=default)
    q.number(f"{prefix}_high", high_prompt, default=default)
    for part in (part for part in q.parts.drafts if part.id in (f"{prefix}_low", f"{prefix}_high")):
        part.points_group = "ends of intervals"


def create_binary_options(
    q: Question, true_text: str, false_text: str, condition: str, explanation: str
) -> list[Option]:
    """Return two options decided by `condition`, with `explanation` on the correct option."""
    is_true = q.quantities.is_satisfied(condition)
    return [
        Option(true_text, condition, explanation if is_true else ""),
        Option(false_text, f"not ({condition})", "" if is_true else explanation),
    ]


def ask_yes_or_no(q: Question, part_id: str, prompt: str, condition: str, explanation: str) -> None:
    """Add a multiple-choice part whose answer is "Yes" if `condition` holds, else "No"."""
    q.choice(part_id, prompt, create_binary_options(q, "Yes", "No", condition, explanation))


def ask_hypotheses(
    q: Question, parameter: str, null_value: str, definition: str, rubric_item: str
) -> None:
    """Add the written part `hypotheses`.

    `parameter` is a symbol's name, `null_value` is its value under the null hypothesis, and
    `definition` is the sentence that defines it.
    """
    symbol, relation = f"{{{{sym.{parameter}}}}}", RELATION_SYMBOLS[q.metadata.facts["tail"]]
    hypotheses = (
        rf"$H_0\colon {symbol} = {null_value}$ and "
        rf"${{{{sym.alternative}}}}\colon {symbol} {relation} {null_value}$."
    )
    prompt = "State the null and alternative hypotheses, and define the parameter."
    if q.parts.is_asked("parameter"):
        prompt, definition = "State the null and alternative hypotheses.", ""
        rubric_item = "About the population parameter, with the right alternative"
    q.written("hypotheses", prompt, join_sentences(hypotheses, definition), [rubric_item])


def ask_t_test_values(q: Question, *, may_be_tiny: bool = False) -> None:
    """Ask for the t statistic, its degrees of freedom, the critical value and the p-value."""
    q.number("t", "Find the test statistic, $t$.")
    if q.parts.is_asked("t"):
        q.number("df", "Give its degrees of freedom.")
    else:
        q.number("df", "Give the degrees of freedom of the test statistic.")
    if q.metadata.facts["tail"] == "two-sided":
        q.number("t_critical", "Find the positive critical value of $t$.")
    else:
        q.number("t_critical", "Find the critical value of $t$, with its sign.")
    is_tiny = may_be_tiny or q["p"] < 0.00005
    q.number("p", "Use a calculator to find the $p$-value.", default=not is_tiny)
    ask_p_range(q, "t", default=is_tiny)


def ask_p_range(
    q: Question, statistic: str, *, default: bool, why: str = "", points: int | None = None
) -> None:
    """Add the part `p_range`, which brackets the p-value with a printed table."""
    options = [Option(f"$p < {P_THRESHOLDS[0]}$", f"p < {P_THRESHOLDS[0]}")]
    options += [Option(rf"${a} \le p < {b}$", f"{a} <= p < {b}") for a, b in pairwise(P_THRESHOLDS)]
    options.append(Option(rf"$p \ge {P_THRESHOLDS[-1]}$", f"p >= {P_THRESHOLDS[-1]}"))
    if q.parts.is_requested("p_range", default):
        options = [
            replace(option, why=why) if q.quantities.is_satisfied(option.right) else option
            for option in options
        ]
        is_clear_of_thresholds = all(
            abs(q["p"] / Real.of(threshold) - 1) > 0.08 for threshold in P_THRESHOLDS
        )
        q.require(is_clear_of_thresholds, "the p-value must not be close to a column of the table")
        if (row_df := floor_table_df(q["df"])) != q["df"]:
            magnitude = abs(q[statistic])
            exact_bracket, table_bracket = (
                [
                    magnitude > threshold
                    for threshold in _compute_threshold_statistics(q, statistic, df)
                ]
                for df in (q["df"], row_df)
            )
            q.require(
                exact_bracket == table_bracket, "the table's nearest row must give the true bracket"
            )
    prompt = f"Use the ${STATISTIC_SYMBOLS[statistic][0]}$ table to bracket the $p$-value."
    q.choice("p_range", prompt, options, shuffle=False, default=default, points=points)


def _compute_threshold_statistics(q: Question, statistic: str, df: Real) -> list[Real]:
    """Return the value of t or χ² at each of P_THRESHOLDS, in ascending order."""
    upper_quantile = (
        special_functions.compute_t_critical
        if statistic == "t"
        else special_functions.compute_chi2_critical
    )
    tail_count = 2 if q.metadata.facts["tail"] == "two-sided" else 1
    return [
        upper_quantile(Real.of(threshold) / tail_count, df) for threshold in reversed(P_THRESHOLDS)
    ]


def create_table_row_placeholders(q: Question, statistic: str) -> dict[str, Callable[[], str]]:
    """Return the `df` and `values` placeholders of the nearest table row at or below `df`."""

    def format_critical_values() -> str:
        first, second, third = (
            format_fixed(critical_value, 3)
            for critical_value in _compute_threshold_statistics(
                q, statistic, floor_table_df(q["df"])
            )
        )
        return f"{first}, {second} and {third}"

    return {"df": lambda: f"{int(floor_table_df(q['df']))} df", "values": format_critical_values}


def ask_decision(
    q: Question, rejection_condition: str, evidence: str, *, test: str = "", default: bool = True
) -> None:
    """Add the part `decision`, whose answer is to reject if `rejection_condition` holds.

    `evidence` explains the correct option. `test` names the test if the opening does not; it must
    contain no symbols, since another part may ask for the hypotheses.
    """
    is_rejected = q.parts.is_requested("decision", default) and q.quantities.is_satisfied(
        rejection_condition
    )
    prompt = "What is the decision at the {{alpha|percent}} significance level?"
    if test:
        prompt = (
            "What is the decision at the {{alpha|percent}} significance level, in a two-sided "
            f"test {test}?"
        )
    options = [
        Option(
            "Reject $H_0$", rejection_condition, evidence if is_rejected else "", also="p < alpha"
        ),
        Option(
            "Do not reject $H_0$",
            f"not ({rejection_condition})",
            "" if is_rejected else evidence,
            "p >= alpha",
        ),
    ]
    q.choice("decision", prompt, options, default=default)


def ask_t_decision(q: Question, test: str = "", *, default: bool = True) -> None:
    """Add the part `decision` for a t test, decided by the critical value."""
    tail = q.metadata.facts.get("tail", "two-sided")
    is_rejected = q.parts.is_requested("decision", default) and q.quantities.is_satisfied(
        T_REJECTION_CONDITIONS[tail]
    )
    evidence = {
        (True, True): r"$t {{=t}}$ is beyond the critical values, $\pm {{t_critical}}$.",
        (True, False): r"$t {{=t}}$ is not beyond the critical values, $\pm {{t_critical}}$.",
        (False, True): "$t {{=t}}$ is beyond the critical value.",
        (False, False): "$t {{=t}}$ is not beyond the critical value.",
    }[tail == "two-sided", is_rejected]
    ask_decision(q, T_REJECTION_CONDITIONS[tail], evidence, test=test, default=default)


CONCLUSIONS = {
    ("critical", True): "Since {{test.statistic}} is beyond the {{test.bound}}, the $p$-value is "
    "below {{test.level}} ({{test.p}}), and we reject $H_0$: there is enough evidence to conclude "
    "that {{test.claim}}.",
    ("critical", False): "Since {{test.statistic}} is not beyond the {{test.bound}}, the $p$-value "
    "is above {{test.level}} ({{test.p}}), and we do not reject $H_0$: there is not enough "
    "evidence to conclude that {{test.claim}}.",
    ("apa", True): "Since the $p$-value is below {{test.level}}, {{test.statistic}}, {{test.p}}, "
    "we reject $H_0$: there is enough evidence to conclude that {{test.claim}}.",
    ("apa", False): "Since the $p$-value is above {{test.level}}, {{test.statistic}}, {{test.p}}, "
    "we do not reject $H_0$: there is not enough evidence to conclude that {{test.claim}}.",
    ("p", True): "Since the $p$-value is below {{test.level}} ({{test.p}}), we reject $H_0$: there "
    "is enough evidence to conclude that {{test.claim}}.",
    ("p", False): "Since the $p$-value is above {{test.level}} ({{test.p}}), we do not reject "
    "$H_0$: there is not enough evidence to conclude that {{test.claim}}.",
}
CONCLUSION_RUBRIC_ITEMS = {
    True: "Speaks of evidence, not proof, agrees with the decision, and is in context",
    False: "Does not accept $H_0$ as true, agrees with the decision, and is in context",
}


def ask_conclusion(
    q: Question,
    claim: str,
    statistic: str,
    *,
    apa: bool = False,
    caution: str = "",
    default: bool = True,
    working: Sequence[str] = (),
) -> None:
    """Add the written part `conclusion`.

    `claim` is the alternative hypothesis in words, and `statistic` is a key of STATISTIC_SYMBOLS.
    """
    is_rejected = q.parts.is_requested("conclusion", default) and q["p"] < q["alpha"]
    # Tables give no p-value, so the justification then uses the critical value.
    uses_table = q.parts.is_asked(f"{statistic}_critical") and not q.parts.is_asked("p")
    q.words["test"] = {
        "claim": lambda: q.text.render_inline(claim),
        "statistic": lambda: q.text.render_inline(_format_statistic(q, statistic, apa)),
        "bound": lambda: q.text.render_inline(
            rf"critical values, $\pm {{{{{statistic}_critical}}}}$"
            if q.metadata.facts.get("tail") == "two-sided"
            else f"critical value, {{{{{statistic}_critical}}}}"
        ),
        "p": lambda: format_p_value(q, apa),
        "level": lambda: q.printed.format_quantity("alpha").lstrip("0" if apa else ""),
    }
    q.written(
        "conclusion",
        "State the test's conclusion in context, at the {{alpha|percent}} level, with its reason.",
        join_sentences(
            CONCLUSIONS["critical" if uses_table else "apa" if apa else "p", is_rejected], caution
        ),
        [
            "Compares the $p$-value with {{alpha}}, or the statistic with its critical value",
            CONCLUSION_RUBRIC_ITEMS[is_rejected],
        ],
        default=default,
        working=working,
    )
    q.parts.set_prerequisites("decision")


def _format_statistic(q: Question, name: str, apa: bool) -> str:
    symbol, with_df = STATISTIC_SYMBOLS[name]
    if name == "f" and "df_between" in q.evaluator.graph.steps:
        with_df = "F({{df_between}}, {{df_within}})"
    return f"${with_df} = {format_fixed(q[name], 2)}$" if apa else f"${symbol} {{{{={name}}}}}$"


def format_p_value(q: Question, apa: bool) -> Math:
    """Return the p-value as an equation or a bound. APA style omits the leading zero."""
    symbol = q.symbols.get("p", "p")
    bound = "0.001" if q["alpha"] > 0.001 else "0.0001"
    if q["p"] < Real.of(bound):
        return Math(f"{symbol} < {bound.removeprefix('0') if apa else bound}")
    decimal_places = 4 if q["alpha"] < 0.01 else 3
    # On an instructor's data, p = 0.0496 must not be quoted as 0.050 beside alpha = 0.05.
    while (
        decimal_places < MAX_P_DECIMAL_PLACES and round_value(q["p"], decimal_places) == q["alpha"]
    ):
        decimal_places += 1
    digits = format_fixed(q["p"], decimal_places)
    return Math(f"{symbol} = {digits.removeprefix('0')}" if apa else rf"{symbol} \approx {digits}")
