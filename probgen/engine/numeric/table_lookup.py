"""Distribution values at the precision that a student reads from a printed table."""

from collections.abc import Callable

from probgen.engine.numeric import special_functions
from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.rounding import round_outward, round_value

TABLE_DF_ROWS = (*range(1, 31), 40, 50, 60, 80, 100, 120, 1000)
"""The degrees of freedom that a printed table lists."""
Z_DECIMAL_PLACES, AREA_DECIMAL_PLACES = 2, 4
TIE_TOLERANCE = 0.2
MAX_TABLE_Z = Real.of("3.49")


def floor_table_df(df: Real) -> Real:
    """Return the largest tabulated degrees of freedom that do not exceed `df`."""
    integer_df = int(df)
    return (
        Real.of(max(row for row in TABLE_DF_ROWS if row <= integer_df)) if integer_df >= 1 else df
    )


def look_up_z_tail(z: Real) -> Real:
    """Return the upper-tail area, with `z` and the result rounded as in a table."""
    return round_value(
        special_functions.compute_z_tail(round_value(z, Z_DECIMAL_PLACES)), AREA_DECIMAL_PLACES
    )


def look_up_clamped_z_tail(z: Real) -> Real:
    """Return the tabulated upper-tail area, with |z| limited to `MAX_TABLE_Z`."""
    return look_up_z_tail(max(-MAX_TABLE_Z, min(z, MAX_TABLE_Z)))


def floor_z_critical(area: Real) -> Real:
    """Return the z with upper-tail `area`, rounded down to a table entry."""
    return round_outward(z := special_functions.compute_z_critical(area), z, Z_DECIMAL_PLACES)[0]


def ceil_z_critical(area: Real) -> Real:
    """Return the z with upper-tail `area`, rounded up to a table entry."""
    return round_outward(z := special_functions.compute_z_critical(area), z, Z_DECIMAL_PLACES)[1]


def look_up_z_cdf(z: Real) -> Real:
    """Return the lower-tail area, with `z` and the result rounded as in a table."""
    return look_up_z_tail(-z)


def look_up_clamped_z_cdf(z: Real) -> Real:
    """Return the lower-tail area, with |z| limited to `MAX_TABLE_Z`."""
    return look_up_clamped_z_tail(-z)


def create_z_critical_lookup(tie_rule: int) -> Callable[[Real], Real]:
    """Return a function from an upper-tail area to the nearest tabulated z.

    On a near tie, `tie_rule` selects the lower entry (0), the upper (1) or their midpoint (2).
    """

    def look_up_z(area: Real) -> Real:
        z = special_functions.compute_z_critical(area)
        low, high = round_outward(z, z, Z_DECIMAL_PLACES)
        if abs(z * 2 - low - high) * 10**Z_DECIMAL_PLACES > TIE_TOLERANCE:
            return round_value(z, Z_DECIMAL_PLACES)
        return (low, high, (low + high) / 2)[tie_rule]

    return look_up_z


def create_z_quantile_lookup(tie_rule: int) -> Callable[[Real], Real]:
    """Return a function from a lower-tail area to the nearest tabulated z."""
    return lambda area: -create_z_critical_lookup(tie_rule)(area)


def round_table_df(df: Real) -> Real:
    """Return the tabulated degrees of freedom nearest to `df`, the larger on a tie."""
    float_df = float(df)
    return (
        Real.of(min(reversed(TABLE_DF_ROWS), key=lambda row: abs(float_df - row)))
        if df >= 1
        else df
    )


def create_df_lookups(compute_critical: Callable[..., Real]) -> tuple[Callable[..., Real], ...]:
    """Return two variants of `compute_critical`: with the lower and the nearest table df.

    The degrees of freedom must be its last argument.
    """

    def create_lookup(select_df: Callable[[Real], Real]) -> Callable[..., Real]:
        return lambda *values: compute_critical(*values[:-1], select_df(values[-1]))

    return create_lookup(floor_table_df), create_lookup(round_table_df)
