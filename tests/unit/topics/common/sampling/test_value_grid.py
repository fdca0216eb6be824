"""Tests of the value grid that all topics share."""

import numpy as np
import pytest

from probgen.engine.builder.quantities import ConstraintError
from probgen.topics.common.base.variables import ScenarioVariable
from probgen.topics.common.sampling.value_grid import ValueGrid

VARIABLE = ScenarioVariable(
    name="mass", label="Mass", resolution=0.5, range=(10.1, 19.9), bounds=(5, 100)
)


@pytest.mark.parametrize(("round_inward", "expected"), [(False, (20, 40)), (True, (21, 39))])
def test_from_variable_rounds_range_to_steps(round_inward, expected):
    grid = ValueGrid.from_variable(VARIABLE, round_inward=round_inward)
    assert (grid.low, grid.high) == expected


def test_subdivide_steps_keeps_range_and_adds_decimal_place():
    grid = ValueGrid.from_variable(VARIABLE)
    assert grid.decimal_places == 1
    fine_grid = grid.subdivide_steps()
    assert fine_grid.to_column([fine_grid.low, fine_grid.high]).to_floats() == [10, 20]
    assert fine_grid.decimal_places == 2


@pytest.mark.parametrize(("steps", "message"), [([9, 30], "bounds"), ([30, 120], "digits")])
def test_to_validated_column_rejects_values_that_to_column_accepts(steps, message):
    grid = ValueGrid.from_variable(VARIABLE)
    assert grid.to_column(np.array(steps)).to_floats() == [step / 2 for step in steps]
    with pytest.raises(ConstraintError, match=message):
        grid.to_validated_column(steps)
