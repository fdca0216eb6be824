"""Tests of series resolution for problems that use the same data file."""

import pytest
from support.helpers import build_versions, capture_cli_error, write_exam, write_file

GROUPS = "a,g\n" + "".join(f"{n * n % 17 + 20},{'PQ'[n % 2]}\n" for n in range(16))
LINE = "a,b\n" + "".join(f"{n + 10},{3 * n + n * n % 7 + 20}\n" for n in range(12))
BOXPLOTS = {"type": "read-a-plot", "plot": "boxplots"}


def create_problems_with_data_file(text, problems):
    data = {"data": str(write_file("data.csv", text))}
    return [
        ({"type": problem} if isinstance(problem, str) else problem) | data for problem in problems
    ]


@pytest.mark.parametrize(
    ("text", "problems", "expected_leaders"),
    [
        (GROUPS, [BOXPLOTS, "two-means"], [0, 0]),
        (GROUPS, ["two-means", BOXPLOTS], [0, 0]),
        (GROUPS, [BOXPLOTS, "two-means", "one-way-anova"], [0, 0, 2]),
        (LINE, ["slope-test", "correlation"], [0, 0]),
        (LINE, ["least-squares", "correlation"], [0, 1]),
        (LINE, ["summary-line", "use-the-line"], [0, 1]),
    ],
)
def test_build_links_only_compatible_problems_by_default(text, problems, expected_leaders):
    version = build_versions(*create_problems_with_data_file(text, problems))[0]
    assert [problem.get("follows", 0) for problem in version["problems"]] == expected_leaders


@pytest.mark.parametrize(
    ("text", "problems", "expected_message"),
    [
        (LINE, ["slope-test", "least-squares"], "works from raw data"),
        (LINE, ["slope-test", {"type": "correlation", "follows": True}], "works from raw data"),
        (GROUPS, ["two-means", BOXPLOTS | {"follows": True}], "boxplots need data of their own"),
        (GROUPS, [{"type": "two-means", "follows": True}], "this one is the first"),
    ],
)
def test_build_reports_cause_of_invalid_series(capsys, text, problems, expected_message):
    assert expected_message in capture_cli_error(
        capsys, "build", write_exam(*create_problems_with_data_file(text, problems))
    )
