"""Two-stage experiments: tree diagrams, total probability and Bayes' rule."""

from probgen.engine.builder.question import Question
from probgen.engine.content import charts
from probgen.engine.formulas.graph import Mistake, Step
from probgen.engine.numeric.random_streams import pick
from probgen.engine.numeric.rounding import format_fixed, format_trimmed
from probgen.model.document import Figure
from probgen.topics.common.base.scenario_kinds import ProportionRange, TwoStageScenario
from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.probability.events import (
    BAYES,
    REVERSED_EXPLANATION,
    to_percent_range,
    to_probability,
)

STEPS = (
    Step("complement = 1 - a"),
    Step(
        "both = a * conditional",
        Mistake("conditional", "gave the conditional probability", fades=True),
        places=4,
    ),
    Step("only_a = a * (1 - conditional)", places=4),
    Step("only_b = complement * otherwise", places=4),
    Step(
        "b = both + only_b",
        Mistake("conditional + otherwise", "added the branches without weighting them", fades=True),
        Mistake("both", "took only one path", fades=True),
        places=4,
    ),
    BAYES,
    Step(
        "missed = only_a / (1 - b)",
        Mistake("1 - conditional", REVERSED_EXPLANATION),
        Mistake("1 - reversed", "took the complement of the wrong event"),
        places=4,
    ),
)
PATH_PRODUCT_NOTE = "The number in parentheses is the product along that path."


def _generate_branch_probabilities(context: DatasetContext[TwoStageScenario]) -> None:
    def pick_percent(bounds: ProportionRange, multiple: int = 1) -> int:
        percents = to_percent_range(bounds)
        return pick(q.rng, [n for n in percents if not n % multiple] or percents)

    q, scenario = context.q, context.scenario
    q.given(
        a=to_probability(pick_percent(scenario.a.share)),
        conditional=to_probability(pick_percent(scenario.b.share, 5 if context.is_tidy else 1)),
        otherwise=to_probability(pick_percent(scenario.otherwise)),
    )
    context.add_steps(*STEPS)
    q.require(
        "a != otherwise and conditional + otherwise != 1 and abs(reversed - conditional) > 0.05",
        "no two answers may coincide",
    )


def _render_blank_tree() -> Figure:
    return charts.tree([("A", ""), ("not A", "")], [[("B", ""), ("not B", "")]] * 2)


def _render_completed_tree(q: Question) -> Figure:
    first = {"A": q["a"], "not A": -q["a"] + 1}
    second = [
        [
            (f"{event} ({format_trimmed(start * probability, 4)})", format_fixed(probability, 2))
            for event, probability in (("B", q[name]), ("not B", -q[name] + 1))
        ]
        for start, name in zip(first.values(), ("conditional", "otherwise"), strict=True)
    ]
    return charts.tree(
        [(event, format_fixed(probability, 2)) for event, probability in first.items()], second
    )


def ask_tree_parts(context: DatasetContext[TwoStageScenario]) -> None:
    """Generate a two-stage experiment, and add its opening, tree diagram and parts."""
    q = context.q
    _generate_branch_probabilities(context)
    context.tell(
        "Let $A$ be the event that the {{case}} {{a.does}}, and $B$ the event that the {{case}} "
        "{{b.does}}. The probability that the {{case}} {{a.does}} is {{a}}.",
        "If the {{case}} {{a.does}}, the probability of $B$ is {{conditional}}.",
        "If the {{case}} {{a.does_not}}, the probability of $B$ is {{otherwise}}.",
    )
    blank_trees = [_render_blank_tree] if q.parts.is_requested("tree") else []
    q.show(
        *blank_trees,
        key=[lambda: _render_completed_tree(q), PATH_PRODUCT_NOTE],
    )
    q.written(
        "tree",
        "Write the probability of each branch on the tree.",
        "The branch to $A$ has {{a}}. The branch to $B$ has {{conditional}} after $A$, and "
        "{{otherwise}} after not $A$. Each pair of branches adds up to 1.",
        ["The three given probabilities in their places, and their complements"],
        room=None,
    )
    q.number("both", "Find the probability that the {{case}} {{a.does}} and {{b.does}}.")
    q.number("b", "Find the probability that the {{case}} {{b.does}}.", points=2)
    q.number(
        "reversed",
        "Given that the {{case}} {{b.does}}, find the probability that the {{case}} {{a.does}}.",
        points=2,
        room=2,
    )
    q.number(
        "missed",
        "Given that the {{case}} {{b.does_not}}, find the probability that the {{case}} "
        "{{a.does}}.",
        points=2,
        default=False,
    )
    q.written(
        "base_rate",
        r"Explain why $P(A \mid B)$ is not the same as $P(B \mid A)$ here.",
        "Given that the {{case}} {{a.does}}, the probability that the {{case}} {{b.does}} is "
        "{{conditional}}. The other way round it is about {{reversed}}. Both have the numerator "
        r"$P(A \cap B)$, but the first is out of the {{cases}} in $A$, with $P(A) = {{a}}$, and "
        "the second is out of those in $B$, with $P(B) {{=b}}$.",
        [
            "The two are shares of different groups, in context",
            "Those groups differ in size; or the base rate, or false alarms against misses",
        ],
        points=2,
        default=False,
    )
