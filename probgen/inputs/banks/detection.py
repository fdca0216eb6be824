"""Detection of a bank's format from its content, since several formats share a suffix."""

import re
from collections.abc import Collection
from enum import Enum, auto
from itertools import takewhile

from probgen.errors import ErrorCode, ProbgenError

SAMPLE_LENGTH = 50_000
MAX_LINES_PER_LIST_QUESTION = 60
_SAVE_AS_DOCX = "Open it in Word, and save it as .docx."
_UNSUPPORTED_SIGNATURES = {
    b"%PDF": "it is a PDF file, whose questions cannot be read reliably. Use the document that it "
    "was made from, or open it in Word and save it as .docx.",
    b"{\\rtf": f"it is an RTF file. {_SAVE_AS_DOCX}",
    **dict.fromkeys(
        (b"\x89PNG", b"\xff\xd8\xff", b"GIF8"),
        "it is a picture. Type its questions in a Word or text file.",
    ),
}
_UNSUPPORTED_STREAMS = {
    "EncryptedPackage": "it is protected by a password. Save a copy without one.",
    "WordDocument": f"it is in Word's old .doc format. {_SAVE_AS_DOCX}",
}
_UNSUPPORTED_MEMBERS = {
    "collection.anki2": "it is an Anki package. In Anki, export Notes in Plain Text instead.",
    "ppt/presentation.xml": "it is a presentation. Copy its questions to a Word or text file.",
    "Index/Document.iwa": "it is a Pages or Numbers file. Export it to Word or Excel.",
}
OLE_SIGNATURE, ZIP_SIGNATURES = b"\xd0\xcf\x11\xe0", (b"PK\x03\x04", b"PK\x05\x06")
_XML_START = re.compile(
    rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*<(?:\?xml|!--|!DOCTYPE|html|quiz|quest|assessment|manifest)",
    re.IGNORECASE,
)
_ANKI_HEADER = re.compile(
    r"\s*(?:#.*\n){0,20}#(?:separator|html|tags|columns|notetype|deck|guid)(?: column)?:",
    re.IGNORECASE,
)
_GIFT_SYNTAX = re.compile(
    r"^[ \t]*(?:::[^\n]{0,300}?::|\$CATEGORY:)"
    r"|(?<![\\_^{}])\{\s*(?:[=~]|#\s*[-=\d.#]|\}[ \t]*$)"
    r"|(?<![\\_^{}A-Za-z])\{\s*(?:T|F|TRUE|FALSE)\s*[#}]|\{(?:T|F|TRUE|FALSE)\}[ \t]*$",
    re.MULTILINE,
)
_OPTION_A, _OPTION_B = (rf"[*(\[]{{0,3}}[{letter}{letter.upper()}][.)\]:]" for letter in "ab")
_LIST_SYNTAX = re.compile(
    rf"(?:^|[ \t]){_OPTION_A}[^\n]{{0,300}}?(?:\n[^\n]{{0,300}}?){{0,4}}?\s{_OPTION_B}"
    r"|^[ \t*]*(?i:(?:correct )?answers?(?: key)?|ans|type)[ \t]*(?::|$)",
    re.MULTILINE,
)
_NUMBERED_LINE = re.compile(r"^[ \t]*(?:Q(?:uestion)? ?)?\d{1,5}[.):]\s", re.MULTILINE)


class TextFormat(Enum):
    """The formats of a text file."""

    ANKI = auto()
    GIFT = auto()
    LIST = auto()
    TABLE = auto()
    """A table with a header row."""
    UNMARKED = auto()
    """A table without a header, flashcards, or a list without options."""


def build_invalid_file_error(message: str) -> ProbgenError:
    """Return the error for a file that is not a bank."""
    return ProbgenError(message, ErrorCode.INVALID_FILE)


def validate_signature(content: bytes) -> None:
    """Raise ProbgenError if `content` starts like a known format that cannot be read."""
    for signature, message in _UNSUPPORTED_SIGNATURES.items():
        if content.startswith(signature):
            raise build_invalid_file_error(message)
    if content.startswith(OLE_SIGNATURE):
        for name, message in _UNSUPPORTED_STREAMS.items():
            if name.encode("utf-16-le") in content:
                raise build_invalid_file_error(message)


def validate_member_names(names: Collection[str]) -> None:
    """Raise ProbgenError if a zip archive with `names` is a known format that cannot be read."""
    for name, message in _UNSUPPORTED_MEMBERS.items():
        if name in names:
            raise build_invalid_file_error(message)


def is_xml(content: bytes) -> bool:
    """Return whether `content` starts like an XML or HTML document, in UTF-8 or UTF-16."""
    return bool(_XML_START.match(content[:1000].replace(b"\0", b"")))


def has_many_columns(text: str) -> bool:
    """Return whether most lines of `text` have at least three delimited cells."""
    lines = [line for line in text[:SAMPLE_LENGTH].split("\n") if line.strip()]
    delimiters = "\t" if 2 * sum("\t" in line for line in lines) >= len(lines) else ",;|"
    return any(
        2 * sum(line.strip().count(delimiter) > 1 for line in lines) > len(lines)
        for delimiter in delimiters
    )


def _has_table_header(text: str) -> bool:
    from probgen.inputs.banks.tables.columns import find_heading_roles
    from probgen.inputs.tabular.table import DELIMITERS, MAX_HEADER_ROW

    lines = [line for line in text[:20_000].split("\n") if line.strip(DELIMITERS + " ")]
    return any(
        find_heading_roles(line.split(delimiter)[:100])
        for line in takewhile(lambda line: not _NUMBERED_LINE.match(line), lines[:MAX_HEADER_ROW])
        for delimiter in DELIMITERS
        if delimiter in line and not line.endswith(("?", ".", ":"))
    )


def has_numbered_lines(text: str) -> bool:
    """Return whether a line of `text` starts with a question number."""
    return bool(_NUMBERED_LINE.search(text, 0, SAMPLE_LENGTH))


def detect_text_format(text: str) -> TextFormat:
    """Return the format of `text`, whose lines end in a line feed."""
    sample = text[:SAMPLE_LENGTH]
    if _ANKI_HEADER.match(sample):
        return TextFormat.ANKI
    list_count = len(_LIST_SYNTAX.findall(sample))
    if len(_GIFT_SYNTAX.findall(sample)) > list_count:
        return TextFormat.GIFT
    if _has_table_header(sample):
        return TextFormat.TABLE
    is_list = list_count * MAX_LINES_PER_LIST_QUESTION > sample.count("\n")
    return TextFormat.LIST if is_list else TextFormat.UNMARKED
