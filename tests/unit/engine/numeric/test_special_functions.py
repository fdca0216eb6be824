"""Tests of tail areas and critical values against SciPy."""

from itertools import product

import pytest
from scipy import stats

from probgen.authoring import Real
from probgen.engine.numeric import special_functions


@pytest.mark.parametrize("df", [1, 2, 7, 30, 199, 99_998])
def test_t_tail_and_critical_value_functions_match_scipy(df):
    degrees = Real.of(df)
    for value in (-2.5, 0, 0.3, 1.96, 9, 30):
        assert float(special_functions.compute_t_tail(Real.of(value), degrees)) == pytest.approx(
            stats.t.sf(value, df), rel=1e-9, abs=0
        )
    for area in (0.0005, 0.025, 0.3, 0.5, 0.9):
        share = Real.of(area)
        assert float(special_functions.compute_t_critical(share, degrees)) == pytest.approx(
            stats.t.isf(area, df)
        )
        assert float(
            special_functions.compute_f_critical(share, Real.of(3), degrees)
        ) == pytest.approx(stats.f.isf(area, 3, df))
        assert float(special_functions.compute_z_critical(share)) == pytest.approx(
            stats.norm.isf(area)
        )
    assert float(
        special_functions.compute_chi2_critical(Real.of(0.05), Real.of(min(df, 199)))
    ) == pytest.approx(stats.chi2.isf(0.05, min(df, 199)))


@pytest.mark.parametrize("area", [0.005, 0.05, 0.25])
def test_compute_f_critical_matches_scipy_inside_and_outside_fast_path(area):
    for above, below in product((2, 4, 5, 6, 40), (4, 5, 6, 40, 1000)):
        actual = special_functions.compute_f_critical(*map(Real.of, (area, above, below)))
        assert float(actual) == pytest.approx(stats.f.isf(area, above, below), rel=1e-9)
