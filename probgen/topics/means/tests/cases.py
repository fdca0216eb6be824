"""Option sets for each problem type, and the parts whose answers must vary."""

REALISTIC = {"numbers": "realistic"}
DATA, SUMMARY, OUTPUT = ({"given": given} for given in ("data", "summary", "output"))
SHARED = [
    {"task": "interval", "confidence": 0.99, **SUMMARY},
    {"task": "test", "alternative": "one-sided", "alpha": 0.01, **SUMMARY, **REALISTIC},
    {"alternative": "less", "outcome": "significant", "confidence": 0.9, **OUTPUT},
    {"multiple_choice": True},
]
OPTIONS = {
    "one-mean": [
        DATA,
        *SHARED,
        {"sigma": True, "alternative": "greater"},
        {"sigma": True, "n": 12, **DATA, **REALISTIC},
        {"sigma": True, "software": "ti-84", **OUTPUT},
        {"n": 60, **DATA},
    ],
    "paired-means": [SUMMARY, *SHARED, {"n": 11, **REALISTIC}, {"n": 40, **SUMMARY}],
    "two-means": [
        DATA,
        *SHARED,
        {"variances": "pooled", **DATA, **REALISTIC},
        {"variances": "smaller", "n": 35},
        {"n": 9, "task": "interval", **DATA, **REALISTIC},
    ],
    "one-way-anova": [
        DATA,
        OUTPUT,
        {"groups": 4, "alpha": 0.01, **REALISTIC},
        {"groups": 2, "n": 7, "outcome": "significant", **DATA, **REALISTIC},
        {"n": 30, "multiple_choice": True},
        {"ask": ["ss_within", "eta_squared"], **OUTPUT},
    ],
}
PARTS_REQUIRING_OPTIONS = set()
TYPES_WITHOUT_ALL_PARTS_CASE = set()
NON_NUMERIC_TYPES = set()
CONSTANT_ANSWER_PARTS = {"df", "df_between"}
"""The amount of raw data, and the number of groups, are the same for equal work."""
VERDICTS = {"decision", "conditions_hold"}
FROM_DF = "It follows from df and a level that every version shares."
CRITICAL_VALUES = {"t_critical": FROM_DF, "t_star": FROM_DF}
SHARED_ANSWERS = {
    "one-mean": {
        "df": "Only four tidy sizes have a whole root and a table row.",
        **CRITICAL_VALUES,
    },
    "paired-means": {"df": "Every version has as many pairs, for equal work.", **CRITICAL_VALUES},
    "one-way-anova": {
        "df_between": "Every version has as many groups, for equal work.",
        "df_within": "The groups are small, so that the F table has a row for it.",
        "f_critical": FROM_DF,
    },
}
