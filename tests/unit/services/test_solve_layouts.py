"""Tests of `probgen.solve` on each data layout, against SciPy and statsmodels."""

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportions_ztest
from support.helpers import capture_cli_error, read_pdf_text, write_file

import probgen

A, B, C = [3.5, 5, 4.25, 7, 6.1], [8, 9.5, 6, 11, 7.75, 10], [2, 4.5, 3]
COUNTS = [[30, 20, 12], [18, 32, 15]]


def format_long_csv(**groups):
    return "Diet,Gain\n" + "".join(
        f"{name},{v}\n" for name, values in groups.items() for v in values
    )


def solve_csv(text, **options):
    result = probgen.solve(write_file("data.csv", text), out="out", **options)
    return result.layout, {name: pytest.approx(float(v.value)) for name, v in result.values.items()}


def test_solve_matches_scipy_for_one_sample():
    layout, v = solve_csv("Gain\n" + "\n".join(map(str, B)), null=7, alternative="greater")
    test = stats.ttest_1samp(B, 7, alternative="greater")
    assert (layout, test.statistic, test.pvalue) == ("sample", v["t"], v["p"])
    assert (np.median(B), np.var(B, ddof=1)) == (v["median"], v["variance"])
    assert tuple(stats.ttest_1samp(B, 0).confidence_interval()) == (v["low"], v["high"])
    assert "enoughevidence" in read_pdf_text("out/analysis.pdf")


def test_solve_matches_scipy_for_paired_data():
    rows = "".join(f"{a},{b}\n" for a, b in zip(A, B, strict=False))
    _, v = solve_csv(f"Before,After\n{rows}", layout="pairs", confidence=0.9)
    test = stats.ttest_rel(A, B[:5])
    assert (test.statistic, test.pvalue) == (v["t"], v["p"])
    assert tuple(test.confidence_interval(0.9)) == (v["low"], v["high"])


@pytest.mark.parametrize("variances", [None, "pooled"])
def test_solve_matches_scipy_for_two_groups(variances):
    layout, v = solve_csv(format_long_csv(a=A, b=B), variances=variances)
    test = stats.ttest_ind(A, B, equal_var=bool(variances))
    assert (layout, test.statistic, test.df, test.pvalue) == ("groups", v["t"], v["df"], v["p"])


def test_solve_matches_scipy_anova_in_long_and_wide_layouts():
    wide = "a,b,c\n" + "".join(
        ",".join(
            str(group_values[n]) if n < len(group_values) else "" for group_values in (A, B, C)
        )
        + "\n"
        for n in range(6)
    )
    for _, v in solve_csv(format_long_csv(a=A, b=B, c=C)), solve_csv(wide, layout="groups"):
        assert tuple(stats.f_oneway(A, B, C)) == (v["f"], v["p"])


def test_solve_matches_scipy_for_contingency_table_in_each_layout():
    cells = [
        (r, c, n)
        for r, row in zip("mw", COUNTS, strict=True)
        for c, n in zip("abc", row, strict=True)
    ]
    crossed = ",a,b,c,Total\nm,30,20,12,62\nw,18,32,15,65\nTotal,48,52,27,127\n"
    tallied = "Sex,Brand,Count\n" + "".join(f"{r},{c},{n}\n" for r, c, n in cells)
    cases = "Sex,Brand\n" + "".join(f"{r},{c}\n" * n for r, c, n in cells)
    test = stats.chi2_contingency(COUNTS)
    for layout, v in solve_csv(crossed, layout="table"), solve_csv(tallied), solve_csv(cases):
        assert (layout, test.statistic, test.pvalue) == ("table", v["chi2"], v["p"])


def test_solve_treats_frequencies_as_counts():
    layout, v = solve_csv("Vote,Count\nNo,30\nYes,52\n", null=0.5)
    assert layout == "categories"
    assert proportions_ztest(52, 82, 0.5, prop_var=0.5) == (v["z"], v["p"])
    _, v = solve_csv("Colour,Frequency\nRed,30\nBlue,20\nGreen,12\n")
    assert tuple(stats.chisquare(COUNTS[0])) == (v["chi2"], v["p"])


@pytest.mark.parametrize(
    ("text", "layout", "cause"),
    [
        ("Mass\nabout 12\n13\n15\n11\n", "sample", "about 12"),
        (",Yes,No\nm,#N/A!,20\nw,18,32\n", "table", "not a count"),
        (format_long_csv(oats=A, barley=B, barly=[4]), "groups", '"barly" has 1'),
    ],
)
def test_solve_reports_cause_of_invalid_data(capsys, text, layout, cause):
    assert cause in capture_cli_error(capsys, "solve", write_file("d.csv", text), "--as", layout)


def test_solve_rejects_inapplicable_option_and_ambiguous_layout(capsys):
    assert "--null" in capture_cli_error(
        capsys, "solve", write_file("d.csv", format_long_csv(a=A, b=B)), "--null", "3"
    )
    assert "--as" in capture_cli_error(
        capsys, "solve", write_file("d.csv", "Town,Yes,No\na,3,9\nb,8,4\nc,5,5\n")
    )
