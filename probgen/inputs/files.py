"""Reading of input files as bytes or text, with size and directory limits."""

import codecs
import unicodedata
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path

from charset_normalizer import from_bytes

from probgen.errors import ErrorCode, ProbgenError

MEGABYTE = 1_000_000
DEFAULT_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


allowed_directory: ContextVar[Path | None] = ContextVar("allowed_directory", default=None)
"""While set, reading any file outside this directory raises ProbgenError."""


def resolve_within(directory: Path, path: Path) -> Path:
    """Return the resolved `path`, or raise ProbgenError if it is outside `directory`."""
    with suppress(ValueError, OSError, RuntimeError):
        if (resolved_path := path.resolve()).is_relative_to(directory):
            return resolved_path
    raise ProbgenError(
        "it is outside the folder that is served. Copy it there.",
        ErrorCode.INVALID_VALUE,
        location=Path(path.name),
    )


def read_prefix(path: Path, byte_count: int) -> bytes:
    """Return up to `byte_count` bytes of `path`. Raises ProbgenError if it is unreadable."""
    if directory := allowed_directory.get():
        resolve_within(directory, path)
    try:
        with path.open("rb") as file:
            return file.read(byte_count)
    except FileNotFoundError:
        raise ProbgenError(
            "there is no such file. Check the name and folder.",
            ErrorCode.MISSING_FILE,
            location=path,
        ) from None
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise ProbgenError(
            "it cannot be read ({cause}). Name a file you can open.",
            ErrorCode.IO_FAILURE,
            location=path,
            cause=cause,
        ) from None


def read_bytes(path: Path, max_megabytes: int) -> bytes:
    """Return the content of `path`, or raise ProbgenError if it exceeds `max_megabytes`."""
    content = read_prefix(path, max_megabytes * MEGABYTE + 1)
    if len(content) > max_megabytes * MEGABYTE:
        raise ProbgenError(
            "it is over the limit of {max_megabytes} MB. Use a smaller file.",
            ErrorCode.LIMIT_EXCEEDED,
            location=path,
            max_megabytes=max_megabytes,
        )
    return content


def decode_text(path: Path, content: bytes, encoding: str | None = None) -> str:
    """Return `content` as NFC-normalized text. `path` is used only in error messages."""
    return decode_with_encoding(path, content, encoding)[0]


def decode_with_encoding(
    path: Path, content: bytes, encoding: str | None = None
) -> tuple[str, str]:
    """Return `content` as NFC-normalized text, and the detected encoding.

    UTF-8 is accepted even if `encoding` differs, since one setting applies to several files.
    """
    try:
        codec_name = encoding and codecs.lookup(encoding).name
    except (LookupError, ValueError):
        raise ProbgenError(
            'there is no encoding "{encoding}". Name one such as "cp1250" or "utf-8".',
            ErrorCode.UNKNOWN_NAME,
            location=path,
            encoding=encoding,
        ) from None
    encodings = [codec_name] if codec_name else DEFAULT_ENCODINGS
    if codec_name and "utf" not in codec_name:
        encodings = [codec_name, "utf_8"]
    matches = from_bytes(content, cp_isolation=encodings, threshold=1.0)
    # charset_normalizer can rank mojibake first for a short UTF-8 file with a sign such as −.
    match = max(matches, key=lambda candidate: candidate.encoding.startswith("utf"), default=None)
    if match is None:
        raise ProbgenError(
            "it is not text in {encodings}. Save it as UTF-8.",
            ErrorCode.INVALID_FILE,
            location=path,
            encodings=" or ".join(encodings),
        )
    return unicodedata.normalize("NFC", str(match)), match.encoding
