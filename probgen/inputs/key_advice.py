"""Errors for a TOML key that its table does not take, with advice for the usual wrong guesses."""

from collections.abc import Collection
from functools import cache

from probgen.errors import ErrorCode, ListMessage, Message, ProbgenError

MIN_TYPO_SIMILARITY = 0.75
"""The default of 0.6 would offer "options" for "solution"."""
MAX_LISTED_KEY_COUNT = 30
_PART_KEYS = (
    "prompt answer options multiple show shuffle accept case_sensitive pairs distractors formula "
    "expression variables mistakes marking places tolerance room"
)
_PART_SYNONYMS = {
    "choices answers alternatives answerlist distractor wrong": (
        'List a choice\'s options as options = [{ text = "…", right = true }, { text = "…" }].'
    ),
    "correct right is_correct correct_answer key exsolution": (
        "Put right = true in the correct option, or give answer, formula or accept."
    ),
    "explanation feedback rationale working why worked_solution": "Write it as solution.",
    "digits decimals decimal_places precision round rounding dp": (
        "Set the number of decimals with places."
    ),
    "tol extol margin error abs_tol rel_tol atol rtol": (
        'Write tolerance = 0.01, or tolerance = "2%".'
    ),
    "question stem text": "Write it as prompt.",
    "marks mark score weight": "Write it as points.",
    "lines space": "Write it as room.",
    "rubric": "Write it as marking.",
    "accepted spellings accepted_answers": "Write it as accept.",
    "match matches matching": 'Write it as pairs = [["premise", "option"], …].',
    "select_all mchoice multi": "Write multiple = true.",
    "exshuffle sample count": "Write show = 5 to print 5 of the options.",
    "type kind extype": (
        "A part's kind follows from its keys: options, accept, pairs, formula or answer."
    ),
    "unit units": "Put the unit in the prompt.",
}
_ADVICE = {
    "PartSpec": _PART_SYNONYMS
    | {"plot key_plot": "Only a part of a problem file can have a plot."},
    "ProblemFilePartSpec": {
        "title table categories conditions attach givens formulas symbols words cases": (
            "It belongs to the whole problem. Move it above the first [heading]."
        ),
        "also methods": "It belongs to an entry of [formulas].",
    },
    "OptionSpec": {
        "correct is_correct answer true credit fraction": "Write right = true.",
        "explanation feedback solution reason": "Write it as why.",
        "label option value": "Write it as text.",
    },
    "ProblemFile": {
        f"{_PART_KEYS} points choices correct digits": "It belongs under a [[part]].",
        "explanation feedback working": "Write it as solution.",
        "question stem intro opening story": "Write it as text.",
        "name exname": "Write it as title.",
        "variables values parameters params given hidden helpers": (
            "Put values under [givens]. A helper that is never printed has hidden = true."
        ),
        "data file attachment data_file csv": 'Write attach = { column = "Heading" }.',
        "constraints require": "Write it as conditions.",
        "parts questions": "Start each part with [[part]].",
    },
    "FormulaSpec": {
        "digits decimals precision round": "Set the number of decimals with places.",
        "tolerance tol solution prompt points": "It belongs under the [[part]] that asks for it.",
        "hidden step when": "It belongs to a computed given. Move the entry under [givens].",
    },
    "GivenSpec": {
        "min max low high from to uniform between": "Write range = [low, high].",
        "mean sd": "Write normal = [mean, sd].",
        "choices options list one_of": "Write it as choose.",
        "digits decimals places precision round by": "Write step = 0.01 for two decimals.",
        "n size length": "Write it as count.",
    },
    "PlotSpec": {
        "type": "Write it as kind.",
        "solution key answer hidden": "Write key_only = true to print it in the key alone.",
    },
    "Options": {
        f"{_PART_KEYS} solution explanation feedback choices correct digits decimals": (
            "Set that for one part, under [problem.parts.<part id>]."
        ),
        "text question intro": "Write it as opening.",
    },
}
"""By the name of a table's struct or its base class: the advice for each group of keys."""


@cache
def _collect_advice(struct_class: type) -> dict[str, str]:
    return {
        key: advice
        for base in reversed(struct_class.__mro__)
        for keys, advice in _ADVICE.get(base.__name__, {}).items()
        for key in keys.split()
    }


def build_unknown_key_error(
    key: str, normalized_key: str, struct_class: type, valid_keys: Collection[str]
) -> ProbgenError:
    """Return the error for `key`, which is not among the `valid_keys` of `struct_class`."""
    from difflib import get_close_matches

    typos = get_close_matches(normalized_key, valid_keys, n=1, cutoff=MIN_TYPO_SIMILARITY)
    if advice := _collect_advice(struct_class).get(normalized_key):
        suggestion = Message(advice)
    elif typos:
        suggestion = Message('Did you mean "{name}"?', name=typos[0])
    else:
        names = ListMessage(valid_keys, MAX_LISTED_KEY_COUNT)
        suggestion = Message("Choose from: {names}.", names=names)
    return ProbgenError(
        'there is no key "{key}"{scope}. {suggestion}',
        ErrorCode.UNKNOWN_NAME,
        key=key[:80],
        scope=" here" if advice else "",
        suggestion=suggestion,
    )
