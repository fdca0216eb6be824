"""The steps between values and areas of a normal distribution."""

from functools import cache

from probgen.engine.formulas.graph import Mistake, Step

SYMBOLS = {
    "sigma": r"\sigma",
    "value": "x",
    "z_from": "z_1",
    "z_to": "z_2",
    "below_from": "P(Z<z_1)",
    "below_to": "P(Z<z_2)",
    "between": "P(z_1<Z<z_2)",
    "z_place": "z",
    "percentile": "x",
}
STEPS = (
    Step(
        "z = (value - mu) / sigma",
        Mistake("(mu - value) / sigma", "subtracted the wrong way round", fades=True),
        Mistake("(value - mu) / sigma ** 2", "divided by the variance", "abs(sigma - 1) > 0.1"),
    ),
    Step("z_from = (start - mu) / sigma", written=""),
    Step("z_to = (end - mu) / sigma", written=""),
    Step("below_from = z_below(z_from)", places=4, written=""),
    Step("below_to = z_below(z_to)", places=4, written=""),
    Step(
        "between = below_to - below_from",
        Mistake("1 - below_to + below_from", "gave the area outside", "abs(between - 0.5) > 0.02"),
        Mistake("below_to", "did not take away the lower area"),
        places=4,
        written="",
    ),
)


@cache
def build_percentile_steps(side: str, decimal_places: int) -> tuple[Step, ...]:
    """Return the steps for the value with the proportion `rank` of the area on `side`."""
    below, above = ("rank", "1 - rank") if side == "below" else ("1 - rank", "rank")
    return (
        Step(
            f"z_place = z_quantile({below})",
            Mistake(f"z_quantile({above})", "took the other tail"),
            Mistake(below, "used the area as z", f"abs(z_quantile({below}) - ({below})) > 0.15"),
            written="",
        ),
        Step(
            "percentile = mu + z_place * sigma", places=decimal_places, written=r"\mu + z\,\sigma"
        ),
    )
