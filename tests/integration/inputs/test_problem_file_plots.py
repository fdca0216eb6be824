"""Tests of the rendering and validation of each kind of plot in a problem file."""

import pytest
from support.helpers import (
    ENGINES,
    capture_cli_error,
    find_nodes,
    read_pdf_text,
    read_record_json,
    write_exam,
    write_file,
)

import probgen

PLOTS = """
title = "Plots"
table = { x = "Ours", y = "Theirs" }
givens = { x = [12, 15, 15, 21, 34], y = [4, 9, 2], share = 0.25 }
formulas = { middle = "median(x)" }
part = [{ id = "middle", prompt = "Find the median.", plot = "stems" }]
plot = [
  { kind = "histogram", x = "x", width = 10 },
  { kind = "Dotplot", x = "x", x_label = "Mass #1 & <more>" },
  { kind = "stemplot", x = "x", id = "stems" },
  { kind = "bar", x = "y", names = ["Bus", "Car", "Walk"] },
  { kind = "boxplot", boxes = { Ours = ["min(x)", "13.5", "middle", "20", "21", "max(x)"] } },
  { kind = "curve", mean = "20", sd = "4", low = "middle", alt = "A bell." },
  { kind = "tree", branches = [
    { text = "Rain", chance = "{{share}}", then = [{ text = "Late" }, { text = "Not" }] },
    { text = "Dry", then = [{ text = "Late", chance = "0.1" }, { text = "On time" }] },
  ] },
]
"""


@pytest.mark.parametrize("engine", ENGINES)
def test_problem_file_supports_every_plot_kind(engine):
    write_file("plots.toml", PLOTS)
    probgen.build(write_exam("plots.toml", versions=1, engine=engine), out="out")
    (problem,) = read_record_json("out")["versions"][0]["problems"]
    figures = list(find_nodes(problem["intro"], "figure"))
    assert len(figures) == 6 and "heights 3, 1, 1" in figures[0]["alt"]
    assert figures[4]["alt"] == "A bell." and problem["parts"][0]["answer"] == "15"
    assert all(
        expected_text in read_pdf_text("out/students/A.pdf")
        for expected_text in ("Walk", "0.25", "#1&<more>")
    )


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"histogram"', '"pie"', "pie"),
        ('"Bus", ', "", "each bar"),
        ('"13.5"', '"19"', "least to the greatest"),
        ('sd = "4"', 'sd = "x"', "one number"),
        ('low = "middle"', 'low = "midle"', "midle"),
        ("givens =", 'categories = ["A"]\ngivens =', "each of the categories"),
    ],
)
def test_build_reports_cause_of_invalid_plot(capsys, old, new, cause):
    write_file("plots.toml", PLOTS.replace(old, new))
    assert cause in capture_cli_error(capsys, "build", write_exam("plots.toml"))
