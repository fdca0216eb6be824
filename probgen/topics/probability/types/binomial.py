"""The `binomial` problem type: binomial probabilities and the normal approximation."""

from functools import partial
from typing import Annotated, ClassVar

from msgspec import Meta

from probgen.engine.builder.problem_type import problem_type
from probgen.engine.builder.question import Question
from probgen.engine.content.interpolation import join_sentences
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.options import NumberStyle, ScenarioOptions
from probgen.topics.common.base.scenario_kinds import ProportionScenario
from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.common.sampling.populations import generate_population_proportion
from probgen.topics.probability import binomial_steps
from probgen.topics.probability.normal_areas import NormalCurveAxis, create_tail_renderer
from probgen.topics.probability.topic import Continuity

BOUNDS = {"above": "at least", "below": "at most"}
METHODS = {
    "corrected": "Use the normal approximation, with a continuity correction.",
    "uncorrected": "Use the normal approximation, without a continuity correction.",
}
TRIALS_DESCRIPTION = (
    "The number of trials: 6 to 9 unless you set it. Over 9 needs tables or a calculator."
)
DISTRIBUTION_REMARK = "Here $X$ is binomial, with $n = {{n}}$ and ${{sym.share}} = {{share}}$."
COUNT_AXIS = NormalCurveAxis("many_mean", "many_sd", "Number in the sample")


class BinomialOptions(ScenarioOptions, frozen=True, kw_only=True):
    """Options of the `binomial` problem type."""

    scenario_kinds: ClassVar[tuple[str, ...]] = ("share",)
    unlisted_options = ("direction",)
    varies_its_tables: ClassVar[bool] = True
    can_follow: ClassVar[bool] = True

    n: Annotated[int, Meta(ge=5, le=20, description=TRIALS_DESCRIPTION)] = 7
    numbers: NumberStyle = "tidy"
    continuity: Continuity = None


@problem_type("A binomial count")
def binomial(q: Question, options: BinomialOptions, library: Library) -> None:
    """Conditions, exact and cumulative probabilities, mean, SD, the normal approximation."""
    context = DatasetContext(q, options, library, ProportionScenario)
    q.metadata.topic = "probability"
    side = q.metadata.facts["side"] = q.varied("side", list(BOUNDS))[0]
    continuity = q.metadata.facts["continuity"] = context.get_convention(
        "continuity", options.continuity
    )
    is_corrected = continuity == "corrected"
    generate_population_proportion(context)
    binomial_steps.generate_count_givens(q, context.select_sample_size((6, 7, 8, 9)))
    binomial_steps.generate_approximation_givens(q, side, is_corrected=is_corrected)
    context.declare_probabilities("exactly", "at_most", "at_least", "approximation")
    q.words["bound"] = BOUNDS[side]

    context.write_background_opening(
        "Suppose that {{share|percent}} of all {{population}} {{do}}.",
        "In a random sample of {{n}} {{cases}}, let $X$ be the number {{who}} {{do}}.",
    )
    q.written(
        "conditions",
        "Explain why $X$ may be treated as binomial.",
        "The number of trials is fixed, at {{n}}. Each has two outcomes: {{cases}} either {{do}} "
        "or not. The probability of a success is {{share}} each time. The trials are practically "
        "independent, because the sample is random and it is safe to assume that it is under 10% "
        "of the population.",
        [
            "A fixed number of trials, each with two outcomes",
            "The same probability each time, and independence",
        ],
    )
    q.number("exactly", "Find the probability that exactly {{k}} of them {{do}}.", room=2)
    # Whichever tail comes first takes most of the working, so both have the same points and room.
    ask_tail = partial(
        q.number,
        points=2,
        room=3,
        remark=DISTRIBUTION_REMARK if q["n"] > binomial_steps.MAX_MANUAL_TRIALS else "",
    )
    ask_tail("at_most", "Find the probability that at most {{most}} of them {{do}}.")
    ask_tail("at_least", "Find the probability that at least {{least}} of them {{do}}.")
    q.number("mean", "Find the mean of $X$.")
    q.number("variance", "Find the variance of $X$.", default=False)
    q.number("sd", "Find the standard deviation of $X$.")
    q.number(
        "approximation",
        join_sentences(
            "In a new random sample of {{many}} {{cases}}, find the probability that {{bound}} "
            "{{cut}} {{do}}.",
            METHODS[continuity],
        ),
        points=3,
        room=4,
        remark="The approximation is safe, because $n{{sym.share}} {{=many_mean}}$ and "
        "$n(1 - {{sym.share}}) {{=many_failures}}$ are both at least 10.",
        key=[create_tail_renderer(q, COUNT_AXIS, "boundary" if is_corrected else "cut", side)],
    )
