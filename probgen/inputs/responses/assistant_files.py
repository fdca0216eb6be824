"""Recognizes and parses the files of grades that assistants save."""

import codecs
import zlib
from pathlib import Path

import msgspec

from probgen.errors import ErrorCode, ProbgenError
from probgen.inputs.files import read_bytes, read_prefix
from probgen.model.assistants import (
    PAGE_MARKER,
    SAVED_FILE_FORMAT,
    SAVED_FILE_MARKER,
    AssistantFile,
    SavedGrades,
)

MAX_FILE_MEGABYTES = 20
MARKER_SEARCH_BYTES = 60


class _Envelope(msgspec.Struct):
    format: int = msgspec.field(name=SAVED_FILE_MARKER)
    checksum: int
    """The CRC-32 of the bytes of `content`."""
    content: msgspec.Raw


def has_assistant_marker(content: bytes) -> bool:
    """Return whether `content` starts like an assistant's saved file or HTML file."""
    start = content[:MARKER_SEARCH_BYTES]
    return any(marker.encode() in start for marker in (SAVED_FILE_MARKER, PAGE_MARKER))


def is_assistant_file(path: Path) -> bool:
    """Return whether `path` is an assistant's saved file or HTML file, whatever its name."""
    return has_assistant_marker(read_prefix(path, MARKER_SEARCH_BYTES))


def is_assistant_page(path: Path) -> bool:
    """Return whether `path` is the HTML file in which an assistant grades."""
    return PAGE_MARKER.encode() in read_prefix(path, MARKER_SEARCH_BYTES)


def read_assistant_file(path: Path) -> AssistantFile:
    """Return the parsed file, or raise ProbgenError if it is damaged or of a newer format."""
    if is_assistant_page(path):
        raise ProbgenError(
            "it is the page that an assistant marks in, which never holds their new marks. Ask "
            'them to press "Save my marks" in it, and to send the file that this downloads.',
            ErrorCode.INVALID_FILE,
            location=path,
        )
    content = read_bytes(path, MAX_FILE_MEGABYTES).removeprefix(codecs.BOM_UTF8)
    try:
        envelope = msgspec.json.decode(content, type=_Envelope)
        if envelope.format > SAVED_FILE_FORMAT:
            raise ProbgenError(
                "it is from a newer probgen. Upgrade.", ErrorCode.INVALID_FILE, location=path
            )
        if zlib.crc32(envelope.content) == envelope.checksum:
            return AssistantFile(path.name, msgspec.json.decode(envelope.content, type=SavedGrades))
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        pass
    raise ProbgenError(
        "it is an assistant's file that is damaged or was edited, so none of its marks was taken. "
        "Ask the assistant to save and send it again.",
        ErrorCode.INVALID_FILE,
        location=path,
    )
