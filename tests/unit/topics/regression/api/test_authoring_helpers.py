"""Tests of the regression helpers that `probgen.authoring` exports."""

import json

import pytest

import probgen
from probgen.authoring import exhibits, parts

PUBLIC_EXHIBITS = (
    "add_line anova band_edge band_plot bands bare_frame data_beside data_columns data_rows "
    "described frame points scatterplot spreads summary table"
)
PUBLIC_PARTS = (
    "ask_cause ask_conclusion ask_decision ask_equation ask_extrapolation ask_intercept_meaning "
    "ask_interval ask_line ask_prediction ask_r_squared_meaning ask_residual ask_s_meaning "
    "ask_slope_meaning ask_t_decision ask_yes_or_no require_clear_outcome slope_in_words "
    "window_and_outcome"
)
PROBLEM_SOURCE = """
from probgen.authoring import DataOptions, Study, exhibits, parts, problem_type

@problem_type("Custom")
def custom(q, options: DataOptions, library):
    study = Study(q, options, library)
    study.draw()
    study.summarise("slope", "sxx", "s", confidence="0.95")
    study.tell()
    q.show(exhibits.summary(study, ("slope", "sxx", "s")))
    q.show(exhibits.table(study, "l", ["Sample size"], [["{{n}}"]]))
    parts.ask_interval(study, "slope", parts.SLOPE_INTERVAL)
    parts.ask_yes_or_no(study, "rises", "Is the slope positive?", "slope > 0", "See its sign.")
"""


@pytest.mark.parametrize(("module", "names"), [(exhibits, PUBLIC_EXHIBITS), (parts, PUBLIC_PARTS)])
def test_authoring_modules_export_public_names(module, names):
    assert set(names.split()) <= set(vars(module))


def test_authoring_helpers_accept_study_argument(tmp_path):
    (tmp_path / "custom.py").write_text(PROBLEM_SOURCE)
    exam_path = tmp_path / "exam.toml"
    exam_path.write_text('seed = "helpers"\n[[problem]]\ntype = "custom.py"\n')
    probgen.build(exam_path, out=tmp_path / "out", formats=["json"])
    record_text = (tmp_path / "out/teacher/record.json").read_text("utf-8")
    (problem,) = json.loads(record_text)["versions"][0]["problems"]
    assert [part["id"] for part in problem["parts"]] == ["slope_low", "slope_high", "rises"]
    assert "Sample size" in record_text
