"""Tests of sample size detection in count tables, and of the suggested layouts."""

import re
import shlex

import pytest
from support.helpers import capture_cli_error, write_data_csv

import probgen
from probgen.cli import main
from probgen.errors import ProbgenError
from probgen.inputs.user_data.reader import read_dataset
from probgen.topics.common.base.datasets import DataRequest

ROWS = "|Drug,30,80|Placebo,18,75"
SUCCESSES_AND_FAILURES = [[30, 50], [18, 57]]
SIZE_HEADINGS = ["n", "N", "Total", "Sample size", "Out of", "Trials", "Number of trials"]


def read_counts(text, layout="table", **options):
    return read_dataset(write_data_csv(text), DataRequest(layout, **options)).count_categories()


@pytest.mark.parametrize("heading", SIZE_HEADINGS)
def test_read_dataset_detects_sample_size_headings(heading):
    assert read_counts(f"Group,Passed,{heading}{ROWS}") == SUCCESSES_AND_FAILURES
    assert read_counts(f"Passed,{heading}|30,80", "categories") == [[30, 50]]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Group,n,x|Drug,80,30|Placebo,75,18", {}),
        (f"Group,Cured,n{ROWS}|Total,48,155", {}),
        (f"Group,Cured,n{ROWS}", {"x": "Cured", "by": "Group"}),
        (f"Group,Cured,Patients{ROWS}", {"frequency": "Patients"}),
        ("Group,Cured,n,Percent|Drug,30,80,37.5|Placebo,18,75,24", {}),
        ("Group,Yes,No,n|Drug,30,50,82|Placebo,18,57,75", {}),
        ("Group,Yes,No,Trials|Drug,30,50,80|Placebo,18,57,75", {}),
        (",Drug,Placebo|Cured,30,18|n,80,75", {"by": "columns"}),
    ],
)
def test_read_dataset_detects_sample_sizes_in_table_variants(text, options):
    assert read_counts(text, **options) == SUCCESSES_AND_FAILURES


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Item,Count|Successes,30|n,80", [[30, 50]]),
        ("Answer,Count|y,30|n,80", [[30, 80]]),
        ("Role,Count|Teachers,30|Students,80", [[30, 80]]),
    ],
)
def test_read_dataset_distinguishes_sample_size_row_from_category(text, expected):
    assert read_counts(text, "categories") == expected


@pytest.mark.parametrize(
    "headings",
    ["Y,N", "Yes,No", "Successes,Failures", "Cured,Not cured", "Cats,Dogs", "Cases,Controls"],
)
def test_read_dataset_reads_complementary_headings_as_categories(headings):
    assert read_counts(f"Group,{headings}{ROWS}") == [[30, 80], [18, 75]]


@pytest.mark.parametrize(
    "headings", ["Cured,Patients", "Hatched,Eggs", "Heads,Tosses", "Yes,Surveyed", "y,n"]
)
def test_read_dataset_rejects_ambiguous_sample_size_heading(headings):
    expected = f'--frequency "{headings.split(",")[1]}"'
    with pytest.raises(ProbgenError, match=expected):
        read_counts(f"Group,{headings}{ROWS}")
    with pytest.raises(ProbgenError, match=expected):
        read_counts(f"{headings}|30,80", "categories")


@pytest.mark.parametrize(
    ("text", "layout", "expected"),
    [
        ("Group,Cured,n|Drug,90,80|Placebo,18,75", "table", "greater than its sample size"),
        (f"Group,Cured,n{ROWS}", "categories", "sizes of several samples"),
        ("Group,Y|a,10|a,10|b,1|b,12", "groups", 'every value in the group "a" is 10'),
        ("Group,Y|a,10|a,11|a,14|b,1|b,12|b,3|c,4", "groups", '"c" has 1'),
        ("Before,After|5,6|7,8|3,4", "pairs", '"Before" minus "After" is -1 in every pair'),
    ],
)
def test_read_dataset_reports_cause_of_unusable_sample(text, layout, expected):
    with pytest.raises(ProbgenError, match=expected):
        read_dataset(write_data_csv(text), DataRequest(layout))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (",Yes,No,Total|Men,30,20,50|Women,18,32,50|Total,48,52,100", "table"),
        (",Yes,No|A,1,7|B,6,0", "table"),
        (f"School,Passed,Total{ROWS}", "table"),
        ("Successes,n|30,80", "categories"),
    ],
)
def test_solve_infers_layout_of_count_table(text, expected):
    assert probgen.solve(write_data_csv(text), pdf=False).layout == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Number of pets,Number of students|0,6|1,13|2,7|3,2|4,1", "sample categories line"),
        ("Face,Count|1,8|2,12|3,9|4,14|5,7|6,10|Total,60", "sample categories line"),
        (f"Group,Cured,n{ROWS}|Rest,11,60", "table line"),
        ("Group,Yes,No|A,3,9|B,7,4|C,5,8", "table line"),
        ("Town,Votes|Ash,31|Elm,45|Oak,12", "categories sample"),
        ("Feed,Mass|1,3|1,4|1,6|2,4|2,3|2,7", "groups line"),
        ("Class,Pets,Count|A,0,5|A,1,7|A,2,3|B,0,9|B,1,4|B,2,6", "groups table"),
        ("Plant,Feed,Mass|1,a,3|2,a,5|3,a,4.5|4,b,8|5,b,7|6,b,9.5", "groups line"),
    ],
)
def test_solve_succeeds_with_each_suggested_layout(text, expected, capsys):
    path = write_data_csv(text)
    message = capture_cli_error(capsys, "solve", path, "--json")
    suggestions = [shlex.split(match) for match in re.findall(r"use (--as [^.]+)\.", message)]
    assert [arguments[1] for arguments in suggestions] == expected.split()
    for arguments in suggestions:
        assert main(["solve", str(path), "--json", *arguments]) == 0, capsys.readouterr().err
