"""Tests of typed access to the options that only some problem types have."""

import pytest

from probgen.errors import ErrorCode, ProbgenError
from probgen.topics.common.base.options import get_data_file, get_prediction_point
from probgen.topics.registry import get_built_in_type


def create_options(type_id, **values):
    return get_built_in_type(type_id).options(**values)


def test_option_accessors_return_values_of_declared_options():
    options = create_options("least-squares", at=7.5, data="rows.csv")
    assert (get_prediction_point(options), get_data_file(options)) == (7.5, "rows.csv")


def test_option_accessors_return_none_for_undeclared_options():
    options = create_options("choose-the-procedure")
    assert (get_prediction_point(options), get_data_file(options)) == (None, None)


@pytest.mark.parametrize(
    ("type_id", "values", "expected"),
    [
        ("paired-means", {"y": "After"}, ("After", None)),
        ("two-means", {"by": "Plot"}, (None, "Plot")),
        ("one-mean", {}, (None, None)),
    ],
)
def test_data_request_has_declared_column_options(type_id, values, expected):
    request = create_options(type_id, **values).data_request
    assert (request.y, request.by) == expected


@pytest.mark.parametrize(
    ("type_id", "name"), [("paired-means", "y"), ("two-means", "by"), ("one-proportion", "success")]
)
def test_validate_data_options_rejects_column_option_without_file(type_id, name):
    with pytest.raises(ProbgenError, match=f"^{name} needs a file") as error_info:
        create_options(type_id, **{name: "A"}).validate_data_options()
    assert error_info.value.code is ErrorCode.MISSING_VALUE
