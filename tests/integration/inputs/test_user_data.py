"""Tests of regression on user data: accuracy, file formats, errors and degenerate data."""

import json
import random
import re
from decimal import Decimal

import numpy as np
import openpyxl
import pytest
from support import invariants
from support.helpers import (
    REPOSITORY_DIRECTORY,
    capture_cli_error,
    extract_text,
    find_nodes,
    generate_instances,
    get_parts_by_id,
    read_page_texts,
    read_pdf_text,
    write_exam,
    write_file,
)

import probgen
from probgen.cli import main
from probgen.topics.regression.tests import oracle

REFERENCE = REPOSITORY_DIRECTORY.parent / "shared" / "reference"
ROWS = [("1.5", "1200.25"), ("2.25", "-80"), ("4", "2310.5"), ("7.1", "3950"), ("8", "4100.75")]
CLEAN = "Dose,Yield\n" + "".join(f"{x},{y}\n" for x, y in ROWS)
# Wampler's exact line, 1 + x, is what a float-based solver gets slightly wrong.
AWKWARD = "x,y\n" + "".join(f"{10**8 + i}.1,{10**8 + i + 1}.1\n" for i in range(5))


def solve_csv(text, name="data.csv", encoding="utf-8", **options):
    return probgen.solve(write_file(name, text, encoding), pdf=False, **options)


def test_solve_agrees_with_statsmodels(capsys):
    assert main(["solve", str(write_file("data.csv", CLEAN)), "--at", "3", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    x, y = np.array(ROWS, dtype=float).T
    expected = oracle.compute_regression_values(x, y, at=3)
    assert len(result["values"]) == 29
    for name, quantity in result["values"].items():
        assert float(quantity["value"]) == pytest.approx(expected[name], rel=1e-9), name
    influence = oracle.fit_ols(y, x).get_influence()
    assert list(map(float, result["columns"]["leverage"])) == pytest.approx(
        influence.hat_matrix_diag
    )
    assert list(map(float, result["columns"]["std_resid"])) == pytest.approx(
        influence.resid_studentized_internal
    )


@pytest.mark.outside_data
def test_solve_reproduces_published_values_to_last_digit():
    if not REFERENCE.exists():
        pytest.skip("the published data sets are not beside this checkout")
    for name, entry in json.loads((REFERENCE / "published.json").read_text()).items():
        result = probgen.solve(REFERENCE / f"{name}.csv", at=entry.get("at"), pdf=False)
        actual = {key: [quantity.value] for key, quantity in result.values.items()} | result.columns
        actual["abs_r"] = [actual["r"][0].lstrip("-")]
        for key, published in entry["values"].items():
            expected = map(Decimal, published if isinstance(published, list) else [published])
            for actual_value, expected_value in zip(actual[key], expected, strict=True):
                assert (
                    Decimal(actual_value).quantize(expected_value, "ROUND_HALF_UP")
                    == expected_value
                ), (name, key)


def test_solve_computes_exact_coefficients_from_large_decimals():
    values = solve_csv(AWKWARD).values
    assert (values["slope"].exact, values["intercept"].exact) == ("1", "1")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        (CLEAN.replace(",", ";").replace(".", ","), "cp1252"),
        ("sep=;\n" + CLEAN.replace(",", ";"), "utf-8"),
        ("Lab 3, año 2027\n\n" + CLEAN.replace("\n", "\n,\n") + "Total,11481.5\n", "cp1252"),
        (CLEAN.replace("-", "−").replace("1200.25", '"$1,200.25"').replace(",", ", ", 1), "utf-8"),
        (CLEAN.replace("\n", ",note\n"), "utf-8"),
        (CLEAN + "9,NA\n,4\n", "utf-8"),
        (CLEAN.partition("\n")[2], "utf-8"),
    ],
)
def test_solve_returns_same_values_for_csv_variants(text, encoding):
    assert solve_csv(text, encoding=encoding).values == solve_csv(CLEAN).values


def test_solve_returns_same_values_for_workbook_and_csv():
    workbook = openpyxl.Workbook()
    for row in (
        ["Results"],
        [],
        ["Dose", "Yield"],
        *([float(x), float(y)] for x, y in ROWS),
        [3, None],
    ):
        workbook.active.append(row)
    workbook.save("data.xlsx")
    result = probgen.solve("data.xlsx", pdf=False)
    assert (result.values, result.left_out) == (solve_csv(CLEAN).values, (9,))


def test_solve_selects_columns_by_name():
    result = solve_csv("id,Weight (kg),mpg\n1,2,9\n2,3,7\n3,5,2\n", x="weight", y="MPG")
    assert (result.x, result.values["slope"].exact) == ("Weight (kg)", "-33/14")


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        (CLEAN + "9,tall\n", 'data.csv, row 7, column "Yield": "tall" is not a number'),
        ("a,b\nnone yet,3\n1,2\n2,3\n3,5\n", 'row 2, column "a"'),
        ("a,b\n1,2\n1,3\n1,4\n", 'column "a": every value is 1'),
        ("a,b\n1,2\n2,3\n", "needs at least 3"),
        ("a,b,c\n1,2,3\n2,3,5\n4,1,1\n", '"a", "b", "c". Say which two'),
        ("a;b\n1,250;2\n2,500;3\n3,750;5\n", "could mark decimals or thousands"),
        ("a;b\n1,5;2\n2.5;3\n3,5;5\n", 'row 3, column "a": "2.5" has another decimal mark'),
        ("a,b\n1,2\n2,1,300\n3,5\n4,4\n", "row 3: it has more cells"),
        ("a,b\n1,2\n2,1e999\n3,5\n", "is not a number"),
        ("just words\n", "no rows of data"),
        ("", "it is empty"),
        ("PK\x03\x04 not really", "cannot be opened as a spreadsheet"),
    ],
)
def test_solve_reports_cause_of_invalid_data_file(capsys, text, expected_message):
    assert expected_message in capture_cli_error(capsys, "solve", write_file("data.csv", text))


@pytest.mark.parametrize("notation", ["business", "ap", "a-level"])
@pytest.mark.parametrize(
    ("rows", "statement", "undefined"),
    [
        ("1,3\n2,5\n4,9\n", "Every point lies on the line", {"t", "f", "p"}),
        (
            "1,3\n2,3\n4,3\n",
            "Every y is the same",
            {"r", "r_squared", "adj_r_squared", "t", "f", "p"},
        ),
        ("8,6\n8,5\n8,7\n19,12\n", "leverage of 1", set()),
        ("1,1\n2,2\n3,1\n", "does not change", set()),
    ],
)
def test_solve_omits_undefined_values_and_states_cause(notation, rows, statement, undefined):
    result = probgen.solve(write_file("data.csv", "x,y\n" + rows), at=2, notation=notation)
    assert solve_csv(CLEAN, at=2).values.keys() - result.values.keys() == undefined
    text = read_pdf_text(result.pdf)
    assert statement.replace(" ", "") in text and "nan" not in text.lower().replace("nant", "")


def test_solve_key_has_at_most_four_pages_for_3000_rows():
    rng = random.Random(1)
    rows = "".join(f"{i / 10},{i + rng.gauss(0, 99):.2f}\n" for i in range(3000))
    result = probgen.solve(write_file("data.csv", "x,y\n" + rows))
    assert len(read_page_texts(result.pdf)) <= 4


USER_DATA_TYPES = [
    *(
        "correlation",
        "least-squares",
        "summary-line",
        "use-the-line",
        "compare-lines",
        "sums-of-squares",
    ),
    *("slope-test", "anova-table", "intervals", "read-output", "data-lab", "find-the-error"),
]


@pytest.mark.parametrize("type_id", USER_DATA_TYPES)
def test_build_samples_different_data_rows_for_each_version(type_id):
    rng = random.Random(2)
    rows = {
        (f"{(x := rng.uniform(900, 2500)):.0f}", f"{60 - x / 50 + rng.gauss(0, 5):.1f}")
        for _ in range(40)
    }
    write_file("cars.csv", "Weight (kg),Economy\n" + "".join(f"{x},{y}\n" for x, y in sorted(rows)))
    problems = generate_instances({"type": type_id, "data": "cars.csv", "sample": 8}, 5)
    assert len({str(problem["givens"]) for problem in problems}) == 5
    for problem in problems:
        invariants.assert_all_invariants(problem, is_generated=False)
        assert set(zip(*problem.get("data", {}).values(), strict=True)) <= rows


def test_build_rejects_slope_test_on_perfect_fit(capsys):
    write_file("line.csv", "x,y\n1,3\n2,5\n4,9\n")
    message = capture_cli_error(
        capsys, "build", write_exam({"type": "slope-test", "data": "line.csv"})
    )
    assert "divides by zero" in message and "use other data" in message


def test_solve_distinguishes_year_headings_from_year_values():
    text = "Country,2010,2020\nA,1,2\nB,3,5\nC,4,9\n"
    assert (solve_csv(text).x, solve_csv(text, x="2020", y="2010").values["n"].value) == (
        "2010",
        "3",
    )
    assert solve_csv("1990,2001\n1995,2003\n1999,2010\n").values["n"].value == "3"


def test_accepted_range_contains_answer_for_large_magnitude_data():
    write_file(
        "gdp.csv",
        "People,GDP\n" + "".join(f"{7**9 + i**9},{11**12 + i * i * 7**13}\n" for i in range(7)),
    )
    for part in generate_instances({"type": "least-squares", "data": "gdp.csv"})[0]["parts"]:
        if part["accept"]:
            assert (
                Decimal(part["accept"][0]) <= Decimal(part["answer"]) <= Decimal(part["accept"][1])
            )


@pytest.mark.parametrize(
    "options",
    [
        {"type": "anova-table"},
        *(
            {"type": "read-output", "blanks": True, "software": name}
            for name in ("spss", "r", "minitab")
        ),
    ],
)
def test_f_answer_matches_statsmodels_for_near_perfect_fit(options):
    write_file("spring.csv", "x,y\n10,2.01\n20,4.00\n30,6.02\n40,7.99\n50,10.01\n")
    expected = oracle.fit_ols([2.01, 4, 6.02, 7.99, 10.01], [10, 20, 30, 40, 50]).fvalue
    f = get_parts_by_id(generate_instances({**options, "data": "spring.csv"})[0])["f"]
    assert float(f["answer"]) == pytest.approx(expected, rel=0.005)
    assert expected * 0.9 < float(f["accept"][0]) <= float(f["accept"][1]) < expected * 1.1


def test_residual_table_recomputes_when_x_is_year():
    write_file(
        "years.csv", "Year,Rate (%)\n2012,8.1\n2013,7.4\n2014,6.2\n2015,5.3\n2016,4.9\n2018,3.9\n"
    )
    problem = generate_instances({"type": "sums-of-squares", "data": "years.csv"})[0]
    intercept, slope = re.search(
        r"approx ([\d.]+) - ([\d.]+)x", extract_text(problem["intro"])
    ).groups()
    (table,) = find_nodes(get_parts_by_id(problem)["table"]["solution"], "table")
    for row in table["rows"]:
        x, y, fitted, residual, _ = (Decimal(extract_text(cell).replace("−", "-")) for cell in row)
        assert (y - fitted).quantize(residual, "ROUND_HALF_UP") == residual
        assert abs(Decimal(intercept) - Decimal(slope) * x - fitted) < 0.005


def test_build_rejects_correlation_problem_with_zero_slope(capsys):
    write_file("zero.csv", "x,y\n1,50\n2,70\n3,60\n4,70\n5,50\n")
    assert "no direction" in capture_cli_error(
        capsys, "build", write_exam({"type": "correlation", "data": "zero.csv"})
    )
