"""The power of a one-sided z test for a mean: its steps, givens and parts."""

from functools import cache
from math import sqrt
from statistics import NormalDist

from probgen.engine.builder.part_drafts import Option
from probgen.engine.builder.question import Question
from probgen.engine.formulas.graph import Mistake, Step
from probgen.topics.common.base.scenario_kinds import MeasurementScenario
from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.common.sampling.populations import generate_population_parameters

SQUARE_SIZES = (9, 16, 25, 36, 49, 64)
SYMBOLS = {
    "null": r"\mu_0",
    "se": r"\sigma_{\bar{x}}",
    "cutoff": r"\text{cutoff}",
    "beta": r"\beta",
    "power": r"\text{power}",
}
CHANGES = {
    "the sample were larger": ("rise", "The sample mean would vary less."),
    "the sample were smaller": ("fall", "The sample mean would vary more."),
    "the significance level were larger": ("rise", "It would be easier to reject."),
    "the significance level were smaller": ("fall", "It would be harder to reject."),
    "the true mean were farther from the claimed one": (
        "rise",
        "A larger gap is easier to detect.",
    ),
    "the standard deviation were larger": ("fall", "The sample mean would vary more."),
}
EFFECTS = {"rise": "It would rise", "fall": "It would fall", "stay": "It would stay the same"}


@cache
def build_power_steps(decimal_places: int, *, is_upper_tail: bool) -> tuple[Step, ...]:
    """Return the steps for β and power. The formula sheet omits steps that reveal the tail."""
    sign, opposite_sign = ("+", "-") if is_upper_tail else ("-", "+")
    beta_function, power_function = (
        ("z_below", "z_tail") if is_upper_tail else ("z_tail", "z_below")
    )
    return (
        Step("se = sigma / sqrt(n)", Mistake("sigma", "did not divide by √n"), places=3),
        Step(
            "z_star = z_cut(alpha)",
            Mistake("z_upper(alpha / 2)", "used two tails, and not one"),
            places=3,
        ),
        Step(
            f"cutoff = null {sign} z_star * se",
            Mistake(f"null {opposite_sign} z_star * se", "used the other tail", fades=True),
            places=decimal_places,
            written="",
        ),
        Step("z = (cutoff - actual) / se", written=""),
        Step(
            f"beta = {beta_function}(z)",
            Mistake(f"{power_function}(z)", "found the power"),
            Mistake("1 - alpha", "took α and β to add up to 1"),
            places=3,
        ),
        Step(
            "power = 1 - beta",
            Mistake("1 - alpha", "took α for β", "abs(beta - alpha) > 0.02"),
            places=3,
            written="",
        ),
    )


def generate_power_givens(
    context: DatasetContext[MeasurementScenario], alpha: float, *, is_upper_tail: bool
) -> None:
    """Set a null mean, and a true mean against which the test has moderate power."""
    q = context.q
    grid = generate_population_parameters(context)
    n = context.select_sample_size(SQUARE_SIZES)
    if context.has_root_givens("null"):
        context.inherit_givens("null")
    else:
        claimed = grid.generate_central_value(q.rng)
        q.given(
            null=q.quantities.numerals["mu"]
            if context.has_root_givens("mu")
            else grid.to_numeral(claimed)
        )
    null, sigma = (float(q[name]) / grid.variable.resolution for name in ("null", "sigma"))
    se = sigma / sqrt(n)
    effect = (NormalDist().inv_cdf(1 - alpha) + q.rng.uniform(-0.7, 1.1)) * se
    # Use one extra decimal place, or too many versions would have the same true mean.
    q.given(
        n=n, alpha=alpha, actual=grid.to_numeral(null + (effect if is_upper_tail else -effect), 1)
    )
    context.add_steps(
        *build_power_steps(grid.decimal_places + (2 if se >= 1 else 3), is_upper_tail=is_upper_tail)
    )
    context.declare_probabilities("beta", "power")
    q.symbols |= SYMBOLS
    q.require(
        grid.variable.is_within_bounds(q["actual"]),
        "the true mean must lie within the scenario's bounds",
    )
    q.require(
        "0.12 < beta < 0.8 and abs(z) > 0.12 and power > 1.2 * alpha",
        "the power must not be near 0, a half or 1",
    )


def ask_power_change(q: Question) -> None:
    """Add a multiple-choice part on how a change to the study affects the power."""
    change = q.metadata.facts["change"] = q.varied("change", list(CHANGES))[0]
    correct_effect, explanation = CHANGES[change]
    q.words["study_change"] = lambda: q.text.render_inline(change)
    q.choice(
        "power_change",
        "What would happen to the power if {{study_change}}, and nothing else changed?",
        [
            Option(text, key == correct_effect, explanation if key == correct_effect else "")
            for key, text in EFFECTS.items()
        ],
        shuffle=False,
    )
