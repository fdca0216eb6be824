"""Option sets for each problem type, and the parts whose answers must vary."""

REALISTIC = {"numbers": "realistic"}
CHOICE = {"multiple_choice": True}
TREE = {"task": "tree"}
PROPORTION = {"parameter": "proportion"}
OPTIONS = {
    "probability-rules": [
        REALISTIC,
        CHOICE,
        TREE | CHOICE,
        TREE | {"ask": ["reversed"]},
        TREE | REALISTIC | {"ask": ["tree", "both", "b", "reversed", "missed", "base_rate"]},
    ],
    "random-variable": [REALISTIC, CHOICE, {"ask": ["sd", "linear_sd", "sum_sd"]}],
    "binomial": [
        REALISTIC,
        {"n": 5, "continuity": "corrected"},
        {"n": 10, "continuity": "uncorrected"},
        {"n": 20, **REALISTIC},
        {"ask": ["at_least", "sd"]},
        CHOICE,
    ],
    "normal": [REALISTIC, CHOICE, {"ask": ["area", "percentile"]}],
    "central-limit": [
        REALISTIC,
        CHOICE,
        {"n": 4},
        {"n": 30, "ask": ["probability"]},
        {"n": 2000, **REALISTIC},
        PROPORTION | CHOICE,
        PROPORTION | {"n": 2000},
        PROPORTION | REALISTIC | {"ask": ["mean", "se", "conditions", "z", "probability"]},
    ],
}
PARTS_REQUIRING_OPTIONS = set()
TYPES_WITHOUT_ALL_PARTS_CASE = set()
NON_NUMERIC_TYPES = set()
CONSTANT_ANSWER_PARTS = set()
VERDICTS = {"independent", "shape"}
FEW_SHARES = "A tidy proportion is a multiple of 5% within the scenario's plausible range."
SHARED_ANSWERS = {
    "probability-rules": {
        "complement": "P(A) is in hundredths within the scenario's plausible range.",
        "conditional": "It equals P(B), in hundredths, in the half of versions with independence.",
        "reversed": "It equals P(A), in hundredths, in the half of versions with independence.",
    },
    "random-variable": {"mean": "It has one decimal, so that the variance is worked by hand."},
    "binomial": dict.fromkeys(("mean", "variance", "sd"), f"{FEW_SHARES} There are 6 to 9 trials."),
    "normal": {
        "empirical_rule": "The rule gives six areas that are not symmetric.",
        **dict.fromkeys(("z", "area"), "A tidy z has two decimals, which some SDs allow rarely."),
    },
    "central-limit": {
        "mean": "It is the given population mean, and is not computed.",
        "se": "It is a round SD over the root of a perfect square.",
    },
}
