"""Reduction of a sample to its means, standard deviations and correlation."""

from probgen.engine.builder.quantities import ConstraintError
from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.random_streams import shuffle_items
from probgen.engine.numeric.rounding import Numeral, compute_decimal_exponent
from probgen.topics.regression.model import formulas
from probgen.topics.regression.sampling.samples import FloatRange
from probgen.topics.regression.sampling.study import Study


def set_summary_statistic_givens(study: Study, r_range: FloatRange) -> None:
    """Replace the raw data with the means, the standard deviations and r as the givens."""
    q = study.q
    if study.series_root:
        study.summarise("x_mean", "y_mean", "sx", "sy", "r")
    elif study.is_tidy:
        study.summarise(
            "x_mean", "y_mean", **_choose_tidy_sds_and_r(study, study.resolve_r_range(r_range))
        )
    else:
        study.summarise(
            "x_mean",
            "y_mean",
            "sx",
            "sy",
            r=Numeral.from_value(q["r"], 2 if q.data_policy.can_redraw else 4),
        )
    q.require("sx != abs(r) and sx != 1 and sx != sy", "the summary must have no coincidence")
    q.formulas(*formulas.FROM_SDS, formulas.R_SQUARED_FROM_R)


def _choose_tidy_sds_and_r(study: Study, r_range: FloatRange) -> dict[str, Numeral]:
    """Return tidy sx, sy and r near the sample's values, with r · sy / sx equal to the slope."""
    q = study.q
    x_decimal_places, y_decimal_places = (
        1 if compute_decimal_exponent(q[name]) >= 0 else 2 for name in ("sx", "sy")
    )
    rise, run = (
        abs(q["slope"]) * 100 * 10**y_decimal_places / 10**x_decimal_places
    ).as_integer_ratio()
    scaled_sx = float(q["sx"]) * 10**x_decimal_places
    hundredths = range(round(r_range[0] * 100), round(r_range[1] * 100) + 1)
    candidates = [
        (sx, rise * sx // (run * r), r)
        for sx in range(round(scaled_sx * 0.93), round(scaled_sx * 1.07) + 1)[:40]
        for r in hundredths
        # With sx equal to r or 1, a wrong formula would give the right slope.
        if rise * sx % (run * r) == 0
        and sx * 100 not in (r * 10**x_decimal_places, 100 * 10**x_decimal_places)
    ]
    if not candidates:
        raise ConstraintError("r and the standard deviations must give a tidy slope")
    # Some values of r qualify more often, so each version ranks them in a different order.
    preferred_r = q.varied("r", hundredths)
    sx, sy, r = min(
        shuffle_items(q.rng, candidates), key=lambda candidate: preferred_r.index(candidate[2])
    )
    return {
        "sx": Numeral.from_value(Real.of(sx) / 10**x_decimal_places, x_decimal_places),
        "sy": Numeral.from_value(Real.of(sy) / 10**y_decimal_places, y_decimal_places),
        "r": Numeral.from_value(Real.of(-r if study.is_negative else r) / 100, 2),
    }
