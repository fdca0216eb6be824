"""Each statistical package's layout of a hypothesis test and its confidence interval."""

from probgen.engine.builder.question import Question
from probgen.model.document import Block, Listing
from probgen.topics.common.base.notation import Software
from probgen.topics.common.printouts.cells import MIN_PRINTED_P, SMALL_P_TEXT, omit_leading_zero
from probgen.topics.common.printouts.tables import align_columns, build_output_table

OutputCells = dict[str, tuple[str, str]]
"""The label and the formatted value of each quantity, by name."""
# If a package has no such procedure, the title is the dictionary key.
TITLES: dict[str, dict[str, str]] = {
    "One-Sample t Test": {
        "spss": "One-Sample Test",
        "minitab": "One-Sample T",
        "r": "One Sample t-test",
        "ti-84": "T-Test",
    },
    "One-Sample z Test": {"minitab": "One-Sample Z", "ti-84": "Z-Test"},
    "Paired t Test": {
        "excel": "t-Test: Paired Two Sample for Means",
        "spss": "Paired Samples Test",
        "minitab": "Paired T-Test and CI",
        "r": "Paired t-test",
        "ti-84": "T-Test",
    },
    "Welch Two-Sample t Test": {
        "excel": "t-Test: Two-Sample Assuming Unequal Variances",
        "spss": "Independent Samples Test (equal variances not assumed)",
        "minitab": "Two-Sample T-Test and CI",
        "r": "Welch Two Sample t-test",
        "ti-84": "2-SampTTest",
    },
    "Pooled Two-Sample t Test": {
        "excel": "t-Test: Two-Sample Assuming Equal Variances",
        "spss": "Independent Samples Test (equal variances assumed)",
        "minitab": "Two-Sample T-Test and CI",
        "r": "Two Sample t-test",
        "ti-84": "2-SampTTest",
    },
    "One-Proportion z Test": {
        "spss": "One-Sample Proportions Tests",
        "minitab": "Test and CI for One Proportion",
        "ti-84": "1-PropZTest",
    },
    "Two-Proportion z Test": {
        "spss": "Independent-Samples Proportions Tests",
        "minitab": "Test and CI for Two Proportions",
        "ti-84": "2-PropZTest",
    },
    "Chi-Square Goodness-of-Fit Test": {
        "spss": "Test Statistics",
        "minitab": "Chi-Square Goodness-of-Fit Test",
        "r": "Chi-squared test for given probabilities",
        "ti-84": "χ²GOF-Test",
    },
    "Chi-Square Test": {
        "spss": "Chi-Square Tests",
        "minitab": "Chi-Square Test for Association",
        "r": "Pearson's Chi-squared test",
        "ti-84": "χ²-Test",
    },
    "Chi-Square Test with Yates's Correction": {
        "spss": "Chi-Square Tests (continuity correction)",
        "r": "Pearson's Chi-squared test with Yates' continuity correction",
    },
}
# Labels default to the quantity name. "p1" and "p2" are for one- and two-tailed t or z tests.
LABELS: dict[Software, dict[str, str]] = {
    "excel": {
        "t": "t Stat",
        "z": "z Stat",
        "chi2": "Chi-Square",
        "se": "Standard Error",
        "p": "P-value",
        "p1": "P one-tail",
        "p2": "P two-tail",
    },
    "spss": {
        "z": "Z",
        "chi2": "Chi-Square",
        "se": "Std. Error",
        "p": "Asymp. Sig.",
        "p1": "One-Sided p",
        "p2": "Two-Sided p",
    },
    "minitab": {
        "t": "T-Value",
        "z": "Z-Value",
        "chi2": "Chi-Square",
        "se": "SE",
        "df": "DF",
        "p": "P-Value",
    },
    "r": {"chi2": "X-squared", "p": "p-value"},
    "ti-84": {"chi2": "χ²"},
}
DECIMAL_PLACES = {"excel": 4, "spss": 3, "minitab": 3, "r": 4, "ti-84": 4}
ONE_SIDED_CAPTIONS = {
    False: "Software gave this output, with the $p$-value for the question asked.",
    True: "Software gave this output, with the $p$-value for the question asked. The interval is "
    "from a run of its own.",
}
"""The caption of a one-sided test, keyed by whether a two-sided interval is included."""


def format_output_cell(
    q: Question, name: str, decimal_places: int, *, is_filled: bool = False
) -> str:
    """Return the value of `name`, or its part's letter if it is asked and not `is_filled`."""
    if q.parts.is_asked(name) and not is_filled:
        return f"({q.parts.reference_part(name)})"
    if name == "p" and q["p"] < MIN_PRINTED_P:
        if not is_filled:
            q.printed.revealed_names.add("p")
        return SMALL_P_TEXT
    is_integer_df = name.startswith("df") and q[name] == int(q[name])
    return q.printed.format_quantity(name, 0 if is_integer_df else decimal_places)


def show_software_output(q: Question, software: Software, method: str, statistic: str) -> None:
    """Show the results of `method` in the style of `software`.

    The sheet does not name the package, since no actual package prints exactly these values.
    """
    title = TITLES[method].get(software, method)
    is_one_sided = statistic != "chi2" and q["tails"] == 1
    level = f"{float(q['confidence']) * 100:g}" if "confidence" in q.evaluator.givens else ""
    cells = _build_cells(q, software, statistic, level)
    q.show(ONE_SIDED_CAPTIONS["low" in cells] if is_one_sided else "Software gave this output.")
    q.show(_lay_out_cells(software, title, cells, level))


def _build_cells(q: Question, software: Software, statistic: str, level: str) -> OutputCells:
    labels = LABELS[software] | {"low": f"Lower {level}%", "high": f"Upper {level}%"}
    if statistic != "chi2":
        labels["p"] = labels.get(f"p{q['tails']}", labels.get("p", "p"))
    # Where the test and the interval have different standard errors, neither is printed.
    names = ["se"] if "se" in labels and "interval_se" not in q.evaluator.graph.steps else []
    names += [statistic, "df", "p"]
    if q.parts.is_asked("interval_meaning") and not (
        q.parts.is_asked("low") or q.parts.is_asked("high")
    ):
        names += ["low", "high"]
    cells = {
        name: (labels.get(name, name), format_output_cell(q, name, DECIMAL_PLACES[software]))
        for name in names
        if q.evaluator.can_compute(name) and (name == statistic or not q.parts.is_asked(name))
    }
    if software == "spss" and "p" in cells:
        cells["p"] = labels["p"], omit_leading_zero(cells["p"][1])
    return cells


def _lay_out_cells(software: Software, title: str, cells: OutputCells, level: str) -> Block:
    labels, values = zip(*cells.values(), strict=True)
    if software == "spss":
        return build_output_table(title, labels, [values], first_alignment="r", style="grid")
    if software == "excel":
        return build_output_table(title, (), list(cells.values()), style="grid")
    if software == "minitab":
        return Listing((title, "", *align_columns([labels, values], first_alignment=">")))
    endpoints = [cells[end][1] for end in ("low", "high") if end in cells]
    pairs = [cell for name, cell in cells.items() if name not in ("low", "high")]
    if software == "ti-84":
        interval = [f"C-Level={level}%", f"({','.join(endpoints)})"] if endpoints else []
        return Listing(
            (title, *(_format_labeled_value(*cell, separator="") for cell in pairs), *interval)
        )
    interval = (
        [f"{level} percent confidence interval:", f" {' '.join(endpoints)}"] if endpoints else []
    )
    results = ", ".join(_format_labeled_value(*cell, separator=" ") for cell in pairs)
    return Listing((f"        {title}", "", results, *interval))


def _format_labeled_value(label: str, value: str, separator: str) -> str:
    sign = "<" if value.startswith("<") else "="
    return separator.join((label, sign, value.removeprefix("<")))
