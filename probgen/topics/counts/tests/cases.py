"""Option sets for each problem type, and the parts whose answers must vary."""

REALISTIC = {"numbers": "realistic"}
DATA, SUMMARY, OUTPUT = ({"given": given} for given in ("data", "summary", "output"))
PROPORTIONS = [
    DATA,
    {"task": "interval", "confidence": 0.98},
    {"task": "test", "alternative": "one-sided", "alpha": 0.01, **REALISTIC},
    {"alternative": "less", "outcome": "significant", "confidence": 0.9, **OUTPUT},
    {"n": 1000, "alternative": "greater", "multiple_choice": True},
]
CHI_SQUARE = [
    SUMMARY,
    OUTPUT,
    {"alpha": 0.01, "outcome": "significant", **REALISTIC},
    {"n": 1000, "multiple_choice": True},
]
OPTIONS = {
    "one-proportion": [*PROPORTIONS, {"null": 0.5, **REALISTIC}],
    "two-proportions": PROPORTIONS,
    "chi-square-fit": CHI_SQUARE,
    "chi-square-table": [
        *CHI_SQUARE,
        {"yates": "corrected", **SUMMARY},
        {"yates": "corrected", **OUTPUT, **REALISTIC},
    ],
}
PARTS_REQUIRING_OPTIONS = set()
TYPES_WITHOUT_ALL_PARTS_CASE = set()
NON_NUMERIC_TYPES = set()
CONSTANT_ANSWER_PARTS = {"df"}
"""The scenario fixes the number of categories."""
VERDICTS = {"decision", "conditions_hold"}
SHARED_ANSWERS = {
    type_id: {
        "df": "It follows from the number of categories, which is the scenario's.",
        "chi2_critical": "It follows from df and alpha, which every version shares.",
    }
    for type_id in ("chi-square-fit", "chi-square-table")
} | {
    type_id: {
        "z_critical": "It follows from alpha, which every version shares.",
        "z_star": "It follows from the confidence level, which every version shares.",
    }
    for type_id in ("one-proportion", "two-proportions")
}
