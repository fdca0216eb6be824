"""Option sets for each problem type, and the parts whose answers must vary."""

REALISTIC = {"numbers": "realistic"}
CHOICE = {"multiple_choice": True}
OPTIONS = {
    "match-correlation": [
        {"form": "curved"},
        {"form": "outlier"},
        {"strength": "moderate", "n": 60},
        {"strength": "weak", "n": 30},
    ],
    "correlation": [REALISTIC, {"n": 9, "strength": "moderate"}, CHOICE],
    "least-squares": [REALISTIC, {"n": 4}, {"n": 15, "strength": "weak"}, CHOICE],
    "summary-line": [
        REALISTIC,
        {"given": "sums"},
        {"given": "means", "n": 60, "strength": "moderate"},
    ],
    "use-the-line": [REALISTIC, {"n": 40}, CHOICE],
    "compare-lines": [REALISTIC, {"n": 8}],
    "sums-of-squares": [
        REALISTIC,
        {"n": 10, "strength": "moderate"},
        {"explained_from": "fitted", **REALISTIC},
        CHOICE,
    ],
    "sampling-distribution": [REALISTIC, {"n": 30}],
    "slope-test": [
        {"rational": True, "n": 8},
        {"alternative": "one-sided", "outcome": "not-significant", **REALISTIC},
        {"alternative": "one-sided", "outcome": "significant", "alpha": 0.01, "n": 45},
        {"null_slope": "random", "confidence": 0.9},
        {"given": "data", "n": 7, **REALISTIC},
        CHOICE,
    ],
    "anova-table": [{"outcome": "not-significant", **REALISTIC}, {"n": 37, "alpha": 0.1}, CHOICE],
    "intervals": [REALISTIC, {"n": 35, "confidence": 0.99}, CHOICE],
    "residual-plots": [
        {"patterns": ["sound", "curved", "fanning", "autocorrelated", "skewed"]},
        {"n": 30},
        {"n": 100},
    ],
    "unusual-points": [
        {"kind": "outlier", "standardize": "sd"},
        {"kind": "leverage", "n": 20},
        {"kind": "reversing"},
        {"kind": "influential", "standardize": "s"},
        {"kind": "influential", "standardize": "leverage", "n": 10},
    ],
    "read-output": [
        *(
            {"software": name, "blanks": True}
            for name in ("excel", "spss", "minitab", "r", "ti-84")
        ),
        {"predictors": 2, "n": 30},
        {"predictors": 3, "blanks": True, "software": "r"},
        {"software": "minitab", "ask": ["flag", "y_recovered", "read_adj_r_squared"]},
        {"inference": False, "numbers": "tidy"},
        {"inference": False, "n": 100},
        {"plot": True, "ask": ["intercept_meaning", "prediction", "extrapolation"]},
    ],
    "data-lab": [
        {"numbers": "tidy", "n": 50, "inference": False},
        {"strength": "strong", "n": 150},
    ],
    "find-the-error": [{"task": "test"}, REALISTIC],
}
PARTS_REQUIRING_OPTIONS = {"impossible", "converted_prediction", "flag"}
TYPES_WITHOUT_ALL_PARTS_CASE = {"read-output"}
NON_NUMERIC_TYPES = {"match-correlation", "residual-plots"}
CONSTANT_ANSWER_PARTS = {"df_regression"}
VERDICTS = {
    *("decision", "which", "better", "residual_side", "which_predictors", "line"),
    *("is_outlier", "has_leverage", "is_influential", "sample_1", "sample_2", "sample_3"),
}
FROM_SIZE = "It depends only on n, which has eight values so that the work is equal."
TIDY_LINE = "Tidy data have whole means, and slopes with equally few decimals."
SHARED_ANSWERS = {
    "least-squares": {
        **dict.fromkeys(("x_mean", "slope"), TIDY_LINE),
        **dict.fromkeys(("sxx", "sx"), "Sxx is a multiple of the tidy slope's denominator."),
    },
    "summary-line": {
        "slope": TIDY_LINE,
        "r_squared": "A strong r with two decimals has 14 values.",
    },
    "slope-test": dict.fromkeys(("df", "t_critical"), FROM_SIZE),
    "anova-table": {
        "df_regression": "It is 1 for every line.",
        **dict.fromkeys(("df_residual", "df_total", "f_critical"), FROM_SIZE),
    },
    "intervals": {"t_star": FROM_SIZE},
}
