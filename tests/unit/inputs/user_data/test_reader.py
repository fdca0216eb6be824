"""Tests of the data reader's column roles, excluded rows and error messages."""

import json
import random
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from scipy import stats
from support.helpers import (
    build_versions,
    capture_cli_error,
    extract_text,
    generate_instances,
    write_data_csv,
    write_exam,
)

import probgen
from probgen.cli import main
from probgen.inputs.user_data.reader import read_dataset, read_headings
from probgen.topics.common.base.datasets import DataRequest
from probgen.topics.common.base.exam_context import _format_history_key

FIRST, SECOND, THIRD = [12, 15, 11, 17], [19, 22, 18, 25], [14, 13, 20, 16]
CELLS = [[21, 9, 14], [8, 19, 13]]
GOALS, MATCHES = [0, 1, 2, 3, 5], [7, 11, 6, 4, 2]


def solve_rows(text, layout=None, **options):
    return probgen.solve(write_data_csv(text), layout=layout, pdf=False, **options)


def get_approx_values(result, *names):
    return pytest.approx([float(result.values[name].value) for name in names])


def format_long_table(header, template, labels=("a", "b", "c")):
    groups = zip(labels, (FIRST, SECOND, THIRD), strict=True)
    cases = [(label, value) for label, values in groups for value in values]
    rows = (
        template.format(label=label, value=value, index=index, number=index + 1)
        for index, (label, value) in enumerate(cases)
    )
    return "|".join(filter(None, [header, *rows]))


def format_wide_table(header, template):
    rows = enumerate(zip(FIRST, SECOND, THIRD, strict=True), 1)
    return "|".join([header, *(template.format(*row, n=n, total=sum(row)) for n, row in rows)])


def format_goal_frequency_table(header, template="{0},{1}"):
    rows = zip(GOALS, MATCHES, np.array(MATCHES) / 0.3, np.cumsum(MATCHES), strict=True)
    return "|".join([header, *(template.format(*row) for row in rows)])


GROUP_FILES = {
    "codes": (format_long_table("Treatment,Mass", "{label},{value}", "123"), None),
    "codes-last": (format_long_table("Mass,Feed", "{value},{label}", ("10", "20", "40")), "groups"),
    "codes-and-id": (format_long_table("ID,Group,Mass", "{number}07,{label},{value}", "012"), None),
    "none": (format_long_table("Feed,Mass", "{label},{value}", ("Hay", "None", "Oats")), None),
    "region-na": (format_long_table("Zone,Mass", "{label},{value}", ("EU", "NA", "SA")), None),
    "sodium": (format_long_table("Salt,Mass", "{label},{value}", ("K", "Na", "Ca")), None),
    "signs": (format_long_table("Test,Mass", "{label},{value}", ("+", "-", "±")), None),
    "average": (
        format_long_table("Soil,Mass", "{label},{value}", ("Poor", "Good", "Average")),
        None,
    ),
    "class": (format_long_table("Room,Mass", "{label},{value}", ("Art", "Gym", "Class B")), None),
    "subject": (format_long_table("Subject,Mass", "{label},{value}", ("Art", "PE", "Maths")), None),
    "ordinals": (format_long_table("Form,Mass", "{label},{value}", ("1st", "2nd", "3rd")), None),
    "amounts": (format_long_table("Dose,Mass", "{label} mg,{value}", "258"), "groups"),
    "no-header": (format_long_table("", "{label},{value}"), None),
    "no-header-value-first": (format_long_table("", "{value},{label}"), None),
    "r-index": (format_long_table('"",Mass,Feed', "{number},{value},{label}"), None),
    "pandas-index": (format_long_table("Unnamed: 0,Mass,Feed", "{index},{value},{label}"), None),
    "row-numbers": (format_long_table("No.,Feed,Mass", "{number},{label},{value}"), None),
    "plant-numbers": (format_long_table("Plant,Feed,Mass", "{number},{label},{value}"), "groups"),
    "units": (format_long_table("Feed,Mass", "{label},{value} g"), None),
    "currency": (format_long_table("Feed,Cost", "{label},CHF {value}"), None),
    "title": ("Trial 4, May|" + format_long_table("Feed,Mass", "{label},{value}"), None),
    "metadata": ("Year,2026||" + format_long_table("Feed,Mass", "{label},{value}"), None),
    "footnote": (format_long_table("Mass,Feed", "{value},{label}") + "|Source: class notes", None),
    "merged": ("Feed,Mass|a,12|,15|,11|,17|b,19|,22|,18|,25|c,14|,13|,20|,16", None),
    "wide": (format_wide_table("None,Hay,Oats", "{0},{1},{2}"), "groups"),
    "wide-total": (format_wide_table("Pen,a,b,c,Total", "{n},{0},{1},{2},{total}"), "groups"),
    "wide-time-heading": (format_wide_table("Days,Weeks,Months", "{0},{1},{2}"), "groups"),
    "wide-doses": (format_wide_table("5 mg,10 mg,20 mg", "{0},{1},{2}"), "groups"),
    "wide-numbered": (format_wide_table("1,2,3", "{0},{1},{2}"), "groups"),
    "wide-means": (
        format_wide_table("Pen,a,b,c", "P{n},{0},{1},{2}") + "|Mean,13.75,21,15.75",
        "groups",
    ),
}


@pytest.mark.parametrize("name", GROUP_FILES)
def test_solve_groups_matches_scipy_anova(name):
    result = solve_rows(*GROUP_FILES[name])
    expected = stats.f_oneway(FIRST, SECOND, THIRD)
    assert get_approx_values(result, "n", "f", "p") == [12, *expected]


TABLE_FILES = {
    "unnamed-total": "Bus,a,b,c,asked|early,21,9,14,44|late,8,19,13,40",
    "total-first": "Bus,n,a,b,c|early,44,21,9,14|late,40,8,19,13",
    "both-margins": "Bus,a,b,c,All|early,21,9,14,44|late,8,19,13,40|All,29,28,27,84",
    "blank-margins": ",a,b,c,|early,21,9,14,44|late,8,19,13,40|,29,28,27,84",
    "percent": "Bus,a,b,c,% a|early,21,9,14,47.7|late,8,19,13,20",
    "average-category": "Bus,Poor,Average,Good|early,21,9,14|late,8,19,13",
    "none-category": "Bus,None,Some,All|None,21,9,14|Some,8,19,13",
    "rating-headings": "Bus,1,2,3|early,21,9,14|late,8,19,13",
    "year-labels": "Year,a,b,c|2024,21,9,14|2025,8,19,13",
    "long": "Bus,Seat,n|e,a,21|e,b,9|e,c,14|l,a,8|l,b,19|l,c,13",
    "long-any-heading": "Bus,Seat,Riders|e,a,21|e,b,9|e,c,14|l,a,8|l,b,19|l,c,13",
    "long-coded": "Bus,Seat,Freq|1,1,21|1,2,9|1,3,14|2,1,8|2,2,19|2,3,13",
    "long-merged": "Bus,Seat,Count|e,a,21|,b,9|,c,14|l,a,8|,b,19|,c,13",
    "long-subtotals": "Bus,Seat,Count|e,a,21|e,b,9|e,c,14|e,All,44|l,a,8|l,b,19|l,c,13|l,All,40",
    "cases-no-header": "|".join(
        f"{bus},{seat}"
        for bus, row in zip("el", CELLS, strict=True)
        for seat, count in zip("abc", row, strict=True)
        for _ in range(count)
    ),
}


@pytest.mark.parametrize("name", TABLE_FILES)
def test_solve_table_matches_scipy_chi_square(name):
    expected = stats.chi2_contingency(CELLS)
    result = solve_rows(TABLE_FILES[name], "table")
    assert get_approx_values(result, "n", "df", "chi2") == [84, 2, expected.statistic]


def test_solve_table_sums_counts_over_unused_column():
    rows = "|".join(
        f"{day},{bus},{seat_label},{count + day}"
        for day in (1, 2)
        for bus, row in zip("el", CELLS, strict=True)
        for seat_label, count in zip("abc", row, strict=True)
    )
    result = solve_rows(f"Day,Bus,Seat,Count|{rows}", x="Seat", by="Bus")
    expected = stats.chi2_contingency(np.array(CELLS) * 2 + 3)
    assert get_approx_values(result, "n", "chi2") == [186, expected.statistic]
    assert '"Day" (not used)' in result.notes[0]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (format_goal_frequency_table("Goals,Frequency"), {}),
        (format_goal_frequency_table("Goals,Count"), {"x": "Goals"}),
        (format_goal_frequency_table("f,x", "{1},{0}"), {}),
        (format_goal_frequency_table("Goals,Matches"), {"frequency": "Matches"}),
        (format_goal_frequency_table("# of goals,Frequency") + "|Total,30", {}),
        (format_goal_frequency_table("Goals,Freq,Percent,Cumulative", "{0},{1},{2:.1f},{3}"), {}),
        (format_goal_frequency_table("Goals,Frequency") + "|9,0", {}),
    ],
)
def test_solve_sample_expands_frequency_table(text, options):
    sample = np.repeat(GOALS, MATCHES)
    result = solve_rows(text, "sample", **options)
    assert get_approx_values(result, "n", "mean", "sd") == [30, sample.mean(), sample.std(ddof=1)]


@pytest.mark.parametrize("seed", range(5))
def test_solve_line_expands_frequency_table(seed):
    rng = random.Random(seed)
    rows = [(x, y, rng.randint(1, 6)) for x in range(1, 5) for y in rng.sample(range(9), 2)]
    x, y, counts = np.array(rows).T
    expected = stats.linregress(x.repeat(counts), y.repeat(counts))
    result = solve_rows("|".join(["Rooms,Pets,Count", *(",".join(map(str, row)) for row in rows)]))
    assert get_approx_values(result, "n", "slope", "p") == [
        counts.sum(),
        expected.slope,
        expected.pvalue,
    ]


def test_solve_groups_expands_frequency_table():
    result = solve_rows("Team,Goals,Count|a,0,4|a,1,7|a,3,2|b,0,1|b,1,5|b,3,6", "groups")
    expected = stats.ttest_ind(
        np.repeat([0, 1, 3], [4, 7, 2]), np.repeat([0, 1, 3], [1, 5, 6]), equal_var=False
    )
    assert get_approx_values(result, "n", "t") == [25, expected.statistic]


@pytest.mark.parametrize(
    "text",
    [
        "Mark,Count|Poor,21|Average,9|Good,14|Total,44",
        "Mark,Count,Percent|None,21,48%|Some,9,20%|All,14,32%",
        "Face,Frequency|1,21|2,9|3,14",
        "Mark,Count|a,21|b,9|c,14|All,44",
        "a,b,c|21,9,14",
        "```|Mark,Count|a,21|b,9|c,14|```",
        "|".join(["a"] * 21 + ["b"] * 9 + ["c"] * 14),
    ],
)
def test_solve_categories_matches_scipy_chi_square(text):
    assert get_approx_values(solve_rows(text, "categories"), "chi2", "p") == [
        *stats.chisquare(CELLS[0])
    ]


def test_solve_pairs_matches_long_form_by_identifier():
    rows = [f"{100 + i},pre,{value}" for i, value in enumerate(FIRST)]
    rows += [f"{100 + i},post,{value}" for i, value in enumerate(SECOND)][::-1]
    result = solve_rows("|".join(["ID,Test,Mark", *rows, "200,pre,9"]), "pairs")
    assert get_approx_values(result, "t", "p") == [*stats.ttest_rel(FIRST, SECOND)]
    assert result.left_out == (10,)


def test_solve_includes_last_row_equal_to_mean_of_others():
    result = solve_rows("Feed,Mass|a,2|a,4|a,9|b,3|b,7|b,5")
    assert (result.values["n"].value, result.left_out) == ("6", ())


def test_solve_excludes_group_means_and_trailing_median():
    assert solve_rows("Feed,Mass|a,1|a,2|Mean,1.5|b,4|b,6|Mean,5").left_out == (4, 7)
    assert solve_rows("Name,Mass|Al,3|Bo,9|Cy,4|Median,4").left_out == (5,)


@pytest.mark.parametrize(
    ("text", "layout", "expected_text", "options", "case_count"),
    [
        (
            "Year,Rain,Count|2001,30,4|2002,41,7|2003,25,3",
            None,
            "--frequency",
            {"ignore": "Count"},
            3,
        ),
        (
            "Year,Rain,Count|2001,30,4|2002,41,7|2003,25,3",
            None,
            "--ignore",
            {"frequency": "Count"},
            14,
        ),
        ("Spray,Count|a,10|a,7|b,3|b,5", "categories", "--frequency", {"frequency": "Count"}, 25),
        ("Pets,Count|0,4|1,9|2,5", None, "--as sample", {"layout": "sample"}, 18),
        ("A,B,C|1,4,7|2,5,9|3,6,8", "groups", '--by "columns"', {"by": "columns"}, 9),
        ("Pets,Count|0,4|1,9|2,5", None, "--as line", {"layout": "line"}, 3),
        ("Party,Votes|a,30|b,20|c,12", None, "--as categories", {"layout": "categories"}, 62),
        ("Town,Yes,No|a,3,9|b,8,4|c,5,5", None, "--as table", {"layout": "table"}, 34),
        ("Plant,Mass,Feed|1,3,a|2,4,a|3,8,b|4,9,b", None, "--as groups", {"layout": "groups"}, 4),
        ("Feed,Mass|1,3|1,4|1,6|2,8|2,9|2,7", None, "--as groups", {"layout": "groups"}, 6),
        (
            "Control,Treatment|1,3|2,5|2,4|3,5|1,4|3,3",
            "groups",
            '--by "columns"',
            {"by": "columns"},
            12,
        ),
        (
            "ID,Test,Mark|1,a,4|1,b,6|2,a,5|2,b,8|3,a,7|3,b,7",
            None,
            "--as pairs",
            {"layout": "pairs"},
            3,
        ),
        ("id,Mass|1,3|2,7|3,8", "line", "identifies the rows", {"x": "id"}, 3),
        (
            "Hue,Observed,Expected|a,9,10|b,6,5|c,5,5",
            None,
            "--ignore",
            {"ignore": ["Expected"]},
            20,
        ),
    ],
)
def test_solve_rejects_ambiguous_file_until_option_is_set(
    text, layout, expected_text, options, case_count
):
    with pytest.raises(probgen.ProbgenError, match=expected_text):
        solve_rows(text, layout)
    assert solve_rows(text, **{"layout": layout} | options).values["n"].value == str(case_count)


@pytest.mark.parametrize(
    ("text", "layout", "expected_text"),
    [
        (
            "Feed,Mass|a,3 kg|a,500 g|b,4 kg|b,5 kg",
            None,
            'row 3, column "Mass": "500 g" is not in kg',
        ),
        ("Cost|$3|$4.50|€6|$9", None, 'row 4, column "Cost": "€6" is not in $'),
        ("Rate|45%|0.5|61%", None, '"0.5" is not in %'),
        ("Old (kg),New (lb)|3,7|4,9|6,12", "pairs", '"Old (kg)" is in kg, and "New (lb)" is in lb'),
        (
            "Feed,Mass|a,heavy|a,5|a,3|b,4|b,5",
            None,
            'row 2, column "Mass": "heavy" is not a number',
        ),
        ("Feed,Time|a,3:45|a,3:50|b,4:10|b,4:20", None, 'such as "3:45"'),
        ("Pets|2|none|1|3", None, '"none" could be 0'),
        ("Pets,Frequency|0,5|1,9|2,6|3 or more,2", "sample", '"3 or more" is not a number'),
        ("Pets,Frequency|0,5|1,|2,6", "sample", 'row 3, column "Frequency": "" is not a count'),
        ("Age,Frequency|10-19,5|20-29,9", "sample", "class intervals"),
        ("Pets,Frequency|0,900000|1,9", "sample", "at most 250,000"),
        ("Hue,Percent|a,45|b,30|c,25", "categories", "does not hold counts"),
        ("Bus,a,b|e,40%,60%|l,25%,75%", "table", "Percentages are not counts"),
        ("Bus,a,b,c|e,10,20,30|l,15,25,40", "table", '"c" are the sums'),
        ("Feed,Mean,SD,n|a,3.5,1.2,10|b,4.5,1.1,12", "groups", "summary statistics"),
        ("State,Tax|NA,3|NA,5|NY,4|NY,7|LA,1|LA,2", None, '"NA" could be a category'),
        ("x,1,2,3,4|y,2,4,5,7", None, "across the rows"),
        ("Survey results|Answer|yes|no|yes|no|yes", None, "heading under a title"),
        ("Mass\tFeed|1\t3.5\ta|2\t4.5\ta|3\t6\tb", None, "more cells than there are headings"),
    ],
)
def test_solve_error_names_invalid_file_and_cause(capsys, text, layout, expected_text):
    options = ["--as", layout] if layout else []
    message = capture_cli_error(capsys, "solve", write_data_csv(text), *options)
    assert expected_text in message and "data.csv" in message


def test_solve_json_reports_every_column_and_omitted_row(capsys):
    text = "Week 3|id,Feed,Mass,Pen,Notes|1,a,3,7,|2,a,5,8,wet|3,NA,4,9,|4,b,,1,|5,b,8,2,|6,b,9,3,"
    assert main(["solve", str(write_data_csv(text)), "--ignore", "Pen", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert {use["heading"]: use["role"] for use in result["column_uses"]} == {
        "id": "identifier",
        "Feed": "groups",
        "Mass": "values",
        "Pen": "ignored",
        "Notes": "unused",
    }
    assert result["left_out"] == [5, 6]
    assert result["notes"][1:] == [
        "Skipped row 1, above the table.",
        'Left out row 5: "Feed" is "NA", a missing value.',
        'Left out row 6: "Mass" is empty.',
    ]


def test_solve_notes_total_that_differs_from_counts():
    result = solve_rows("Bus,a,b,Total|e,21,9,30|l,8,19,37", "table")
    assert '"Total" is not the sum of the counts in row 3. Check them.' in result.notes


def test_solve_reads_tab_that_has_named_column():
    workbook = openpyxl.Workbook()
    for name, heading, values in ("May", "Rain", FIRST), ("June", "Sun", SECOND):
        sheet = workbook.create_sheet(name)
        for value in (heading, *values):
            sheet.append([value])
    workbook.save("data.xlsx")
    result = probgen.solve("data.xlsx", x="Sun", pdf=False)
    assert get_approx_values(result, "mean") == [np.mean(SECOND)]
    assert result.notes[0] == 'Read the tab "June" alone, and not "May".'


def test_read_dataset_orients_count_table_by_x_and_by_options():
    for name, other in ("long", "Seat"), ("percent", "columns"):
        path = write_data_csv(TABLE_FILES[name])
        assert read_dataset(path, DataRequest("table", by="Bus")).count_categories() == CELLS
        transposed = read_dataset(path, DataRequest("table", x="Bus", by=other))
        assert transposed.count_categories() == np.transpose(CELLS).tolist()


def test_read_headings_lists_numeric_columns_for_line():
    path = write_data_csv("Title|Name,Mass,Height|Al,3 kg,4|Bo,5 kg,9|Cy,6 kg,7")
    assert read_headings(path, "line") == ["Mass", "Height"]
    assert read_headings(path, "groups") == ["Name", "Mass", "Height"]


def test_history_key_omits_unit_inferred_from_cells():
    data = read_dataset(write_data_csv("Age,Cost|1,$3|2,$5|4,$6"), DataRequest("line"))
    assert (data.headings, _format_history_key(data, 3)) == (
        ("Age", "Cost ($)"),
        "3 of 3: Age, Cost",
    )


@pytest.mark.parametrize(
    ("text", "arguments", "expected_text"),
    [
        ("Mass|3|5|9", ["--alternative", "less"], "--null"),
        ("Mass|3|5|9", ["--ignore", "Mas"], 'no column "Mas"'),
        ("Age,Mass|1,3|2,5|4,9", ["--x", "Age", "--ignore", "Age"], "both ignore and x"),
        ("a,b,n|1,3,2|2,5,1|4,9,2", ["--as", "groups", "--frequency", "n"], "frequency cannot be"),
        ("a,b|1,3|2,5|4,9", ["--by", "columns", "--x", "a"], "x cannot be set"),
    ],
)
def test_solve_refuses_option_without_effect(capsys, text, arguments, expected_text):
    assert expected_text in capture_cli_error(capsys, "solve", write_data_csv(text), *arguments)


@pytest.mark.parametrize(
    "problem",
    [
        {"type": "least-squares", "frequency": "n"},
        {"type": "two-means", "ignore": ["n"]},
        {"type": "one-proportion", "success": "yes"},
        {"type": "find-the-error", "task": "one-mean", "x": "Mass"},
    ],
)
def test_build_refuses_data_option_without_data(capsys, problem):
    assert 'Add data = "file.csv"' in capture_cli_error(capsys, "build", write_exam(problem))


def test_build_reports_columns_and_options_without_effect(capsys):
    write_data_csv(format_goal_frequency_table("Goals,Frequency"))
    problem = {"type": "one-mean", "data": "data.csv", "n": 9, "alternative": "less"}
    assert main(["build", str(write_exam(problem)), "--format", "json", "--out", "out"]) == 0
    summary = capsys.readouterr().out
    assert '"Goals" (the values); "Frequency" (the number of cases in each row)' in summary
    assert "have no effect: n." in summary and "alternative has no effect" in summary
    record = json.loads(Path("out/teacher/record.json").read_text("utf-8"))
    values = record["versions"][0]["problems"][0]["data"]["x"]
    assert list(map(int, values)) == np.repeat(GOALS, MATCHES).tolist()


def test_build_allows_different_success_only_outside_series(capsys):
    write_data_csv("Vote,Count|yes,60|no,40")
    first = {"type": "one-proportion", "id": "first", "data": "data.csv"}
    second = first | {"id": "second", "success": "no"}
    (version,) = build_versions(first, second)
    assert [problem["givens"]["count"] for problem in version["problems"]] == ["60", "40"]
    exam = write_exam(first, second | {"follows": "first"})
    assert "settles success" in capture_cli_error(capsys, "build", exam)


def test_build_reads_same_file_for_different_scenario_kinds():
    write_data_csv("Bus,Late,Count|e,yes,30|e,no,12|l,yes,15|l,no,25")
    types = "two-way-table", "two-proportions"
    (version,) = build_versions(*({"type": name, "data": "data.csv"} for name in types))
    assert [problem["givens"]["n"] for problem in version["problems"]] == ["82", "82"]


@pytest.mark.parametrize(
    ("type_id", "text", "expected_phrases"),
    [
        (
            "one-way-anova",
            format_wide_table("NY,LA,DC", "{0},{1},{2}"),
            ["true mean value differs by group"],
        ),
        ("one-way-anova", GROUP_FILES["none"][0], ["mean value of Mass for one level of Feed"]),
        (
            "two-means",
            "Group,Mass|1,3 g|1,5 g|2,8 g|2,9 g",
            ["cases in group “1”", "Group 2", "\u00a0g captures"],
        ),
        ("paired-means", "Old (kg),New (kg)|3,7|4,9|6,12", ["\u00a0kg captures"]),
        ("one-proportion", "Do you cycle?,n|yes,60|no,40", ["have “yes” for “Do you cycle?”"]),
        ("two-proportions", ",yes,no|e,30,12|l,15,25", ["are in category “yes”"]),
    ],
)
def test_key_formats_headings_as_english_phrases(type_id, text, expected_phrases):
    write_data_csv(text)
    (problem,) = generate_instances({"type": type_id, "data": "data.csv"})
    key = extract_text([problem["intro"], problem["parts"]])
    assert [phrase for phrase in expected_phrases if phrase not in key] == []
