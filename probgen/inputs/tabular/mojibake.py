"""Detection of names that were decoded with the wrong text encoding."""

import re

from probgen.errors import ErrorCode, PerInterfaceMessage, ProbgenError

_INVALID_NAME_PATTERN = re.compile(
    r"[¡-©¬®-³µ¶¸¹¼-¿×÷€ƒ†‡ˆ‰™˜\ufffd]|[^\W\d]\?+[^\W\d]|[ÂÃ][^\w\s]"
)
# Sequences that result from decoding Central European, Turkish or Mac text as cp1252.
_MISDECODED_PATTERN = re.compile(
    r"[a-z]{2}[À-ÞŽŠŸŒ]|[a-z][–—‚„…][a-z]|\wþ(?![óö])|ý\w*ý|[áí][øè]|[øè][áí]|[à-ÿ]{4}|\w\wì[^\W\d]"
)


def validate_name_encoding(name: str, *, is_assumed_western: bool) -> None:
    """Raise ProbgenError if `name` looks like mojibake.

    Nearly any bytes decode as cp1252, so only the decoded text can reveal a wrong encoding.
    """
    if _INVALID_NAME_PATTERN.search(name) or (
        is_assumed_western and _MISDECODED_PATTERN.search(name)
    ):
        suggestion = PerInterfaceMessage(
            'name its encoding in the exam file, such as encoding = "cp1250" for Central European '
            'letters, or "cp1252" if the name is right',
            "choose its text encoding, which is Western European if the name is right",
        )
        raise ProbgenError(
            'the name "{name}" looks garbled by the file\'s encoding. Save the list as xlsx or '
            "CSV UTF-8, or {suggestion}.",
            ErrorCode.INVALID_VALUE,
            name=name[:60],
            suggestion=suggestion,
        )
