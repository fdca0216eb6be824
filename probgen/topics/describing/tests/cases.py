"""Option sets for each problem type, and the parts whose answers must vary."""

REALISTIC = {"numbers": "realistic"}
CHOICE = {"multiple_choice": True}
READINGS = ["percent", "median", "range", "shape", "mean_or_median", "describe", "draw"]
BOXPLOTS = ["median", "iqr", "shape", "mean_or_median", "share_above", "whisker", "compare"]
COMPARISON = ["kind", "variables", "scope", "scope_reason", "confounder"]
OPTIONS = {
    "summary-statistics": [
        REALISTIC,
        {"n": 7, "quartiles": "tukey"},
        {"n": 10, "quartiles": "excel"},
        {"n": 12, "quartiles": "minitab", **REALISTIC},
        {"n": 30, "quartiles": "ti-84"},
        CHOICE,
    ],
    "read-a-plot": [
        {"plot": "dotplot"},
        {"plot": "stemplot"},
        {"plot": "boxplots"},
        {"plot": "dotplot", "n": 40, "ask": READINGS, "quartiles": "excel"},
        {"plot": "stemplot", "n": 16, "ask": READINGS},
        {"plot": "boxplots", "n": 12, "ask": BOXPLOTS},
        {"n": 12},
        {"n": 80, **CHOICE},
    ],
    "two-way-table": [REALISTIC, {"n": 100}, {"n": 137}, {"n": 2000}, CHOICE],
    "study-design": [
        {"study": "comparison"},
        {"study": "comparison", "ask": [*COMPARISON, "randomize", "blinding", "blocking"]},
        {"ask": ["bias_effect"]},
    ],
}
PARTS_REQUIRING_OPTIONS = set()
TYPES_WITHOUT_ALL_PARTS_CASE = set()
NON_NUMERIC_TYPES = {"study-design"}
CONSTANT_ANSWER_PARTS = set()
VERDICTS = {
    *("has_outlier", "outlier_effect", "shape", "mean_or_median", "share_above", "association"),
    *("method", "bias", "kind", "scope"),
}
SMALL_DEVIATIONS = "Deviations are a few whole steps, so that their squares are worked by hand."
COARSE_GRID = "Boxplots and dotplots are read exactly, so their grids have few positions."
SHARED_ANSWERS = {
    "summary-statistics": {
        "range": SMALL_DEVIATIONS,
        "iqr": SMALL_DEVIATIONS,
    },
    "read-a-plot": {
        "count": "It is a whole number between 15% and 85% of about 40 cases.",
        **dict.fromkeys(("median", "iqr", "range"), COARSE_GRID),
    },
}
