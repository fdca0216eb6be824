"""The `probability-rules` problem type: rules for two events, or a tree diagram."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from probgen.engine.builder.part_drafts import Option
from probgen.engine.builder.problem_type import problem_type
from probgen.engine.builder.question import Question
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.options import NumberStyle, ScenarioOptions
from probgen.topics.common.base.scenario_kinds import TwoEventsScenario, TwoStageScenario
from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.common.context.kind_resolution import resolve_scenario_kind
from probgen.topics.probability import events
from probgen.topics.probability.trees import ask_tree_parts

OVERLAP_EXPLANATION = "That shows only that they are not mutually exclusive."
PRODUCT_EXPLANATION = r"$P(A)\,P(B) {{=product}}$, and $P(A \cap B) = {{both}}$."
INDEPENDENCE = (
    Option(r"Yes, because $P(A \cap B) = P(A)\,P(B)$", "both == product", PRODUCT_EXPLANATION),
    Option(r"Yes, because $P(A \cap B) \ne 0$", why=OVERLAP_EXPLANATION),
    Option(r"No, because $P(A \cap B) \ne P(A)\,P(B)$", "both != product", PRODUCT_EXPLANATION),
    Option(r"No, because $P(A \cap B) \ne 0$", why=OVERLAP_EXPLANATION),
)


class ProbabilityRulesOptions(ScenarioOptions, frozen=True, kw_only=True):
    """Options of the `probability-rules` problem type."""

    scenario_kinds: ClassVar[tuple[str, ...]] = ("events", "stages")
    unlisted_options = ("direction",)
    more_parts_with = (("task", "tree"),)

    numbers: NumberStyle = "tidy"
    task: Annotated[
        Literal["rules", "tree"],
        Meta(description="The rules for two events, or a tree and Bayes' rule."),
    ] = "rules"


@problem_type("Rules of probability")
def probability_rules(q: Question, options: ProbabilityRulesOptions, library: Library) -> None:
    """Complement, union, conditional probability and independence; or a tree and Bayes' rule."""
    kind = TwoEventsScenario if options.task == "rules" else TwoStageScenario
    scenario_class = resolve_scenario_kind(q, options, library, "task", kind)
    context = DatasetContext(q, options, library, scenario_class)
    q.metadata.topic = "probability"
    q.symbols |= events.SYMBOLS
    q.solution_style.has_fractions = True
    context.declare_probabilities(*events.SYMBOLS)
    if scenario_class is TwoEventsScenario:
        _ask_rule_parts(context)
    else:
        ask_tree_parts(context)


def _ask_rule_parts(context: DatasetContext[TwoEventsScenario]) -> None:
    q = context.q
    events.generate_event_probabilities(q, context.scenario, is_tidy=context.is_tidy)
    context.add_steps(*events.build_rule_steps(q.quantities.numerals["both"].decimal_places))
    context.tell(
        "Let $A$ be the event that the {{case}} {{a.does}}, and $B$ the event that the {{case}} "
        "{{b.does}}. "
        r"Suppose that $P(A) = {{a}}$, $P(B) = {{b}}$ and $P(A \cap B) = {{both}}$.",
    )
    q.number("complement", "Find the probability that the {{case}} {{a.does_not}}.")
    q.number("union", "Find the probability that the {{case}} {{a.does}} or {{b.does}}, or both.")
    q.number("neither", "Find the probability that the {{case}} {{a.does_not}} and {{b.does_not}}.")
    q.number(
        "conditional",
        "Given that the {{case}} {{a.does}}, find the probability that the {{case}} {{b.does}}.",
        room=1,
    )
    q.number(
        "reversed",
        "Given that the {{case}} {{b.does}}, find the probability that the {{case}} {{a.does}}.",
        room=1,
        default=False,
    )
    q.choice("independent", "Are $A$ and $B$ independent, and why?", INDEPENDENCE)
    events.ask_disjointness(q)
