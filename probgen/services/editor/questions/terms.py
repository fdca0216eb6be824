"""Translation of the problem file's terms in the engine's messages into the form's labels."""

import re
from collections.abc import Collection

_REPLACEMENTS = {
    r"Tie one to it in \[cases\]": "Use a value, and make the word depend on the numbers",
    r"Tie a number to each word in \[cases\], and compare that number": (
        "Make the word depend on a value, and compare that value"
    ),
    r"set their symbols in \[symbols\]": "set their symbols under More",
    r"a formula by case, such as \{ when = .*?\} \}": "a value that is drawn “By condition”",
    r"Use when for a formula by case": "Use a value that is drawn “By condition”",
    r"Move its formula to \[formulas\]": "Add its formula under Formulas",
    r"Move it under \[words\]": "Add it under Words instead",
    r"\[givens\]": "Values",
    r"\[formulas\]": "Formulas",
    r"\[words\]": "Words",
    r"add to the file's conditions": "add a condition",
    r"Add right = true to one": "Mark one as right",
    r"set multiple = true": "use a “Select all” part",
    r"Round it with step, such as step = 0\.01": "Round it with “In steps of”, such as 0.01",
    r"Set places to": "Set its decimal places to",
    r"Show the data with table = \{[^}]*\}": "Give the data a table heading, under More",
    r'such as right = "': 'such as "',
    r"Write \"squares = x\*\*2\", then \"total = sum\(squares\)\"": (
        "Add a formula named squares, such as x**2, and use sum(squares)"
    ),
    r"\bgivens, formulas": "values, formulas",
    r"Set a smaller step": "Make “In steps of” smaller",
    r"\b(?:[Ss]et|with) shuffle = false": "turn off shuffling",
    r"\b(the|a|no|both a|of|other|computed|unknown|\d+) given(s?)\b(?! value| number)": (
        r"\1 value\2"
    ),
}


def translate_message(message: str, names: Collection[str]) -> str:
    """Return `message` in the form's terms. One of `names` at its start is quoted."""
    for pattern, replacement in _REPLACEMENTS.items():
        message = re.sub(pattern, replacement, message)
    match = re.match(r"(\w+) (?:is|has|chooses|depends|needs|cannot|must|uses)\b", message)
    return f"“{match[1]}”{message[match.end(1) :]}" if match and match[1] in names else message
