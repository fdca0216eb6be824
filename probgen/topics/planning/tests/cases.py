"""Option sets for each problem type, and the parts whose answers must vary."""

REALISTIC = {"numbers": "realistic"}
CHOICE = {"multiple_choice": True}
EVERY_STUDY = [f"{part}_{n}" for n in range(1, 8) for part in ("procedure", "parameter")]
OPTIONS = {
    "sample-size": [
        {"parameter": "mean"},
        {"parameter": "mean", "confidence": 0.9, **REALISTIC},
        {"parameter": "mean", "confidence": 0.999},
        {"confidence": 0.98, **REALISTIC},
        {"confidence": 0.8},
        CHOICE,
        {"confidence": 0.99},
    ],
    "errors-and-power": [
        REALISTIC,
        {"n": 4, "alpha": 0.1},
        {"n": 400, "alpha": 0.01},
        {"n": 30, "ask": ["power"]},
        CHOICE,
    ],
    "choose-the-procedure": [{"count": 1}, {"count": 7, "ask": EVERY_STUDY}],
}
PARTS_REQUIRING_OPTIONS = set()
TYPES_WITHOUT_ALL_PARTS_CASE = {"sample-size"}
"""sample-size asks every part by default."""
NON_NUMERIC_TYPES = {"choose-the-procedure"}
CONSTANT_ANSWER_PARTS = set()
VERDICTS = {"halved_margin", "power_change", *(f"procedure_{n}" for n in range(1, 8))}
SHARED_ANSWERS = {
    "sample-size": {"z_star": "There are only three or four usual confidence levels."}
}
