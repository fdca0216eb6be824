"""Derives portable file names from user-supplied text."""

import hashlib
import re

from probgen.model.record import Problem

RESERVED_NAME_PATTERN = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_FORBIDDEN_CHARACTER_PATTERN = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*\u202a-\u202e\u2066-\u2069]')


def make_file_stem(text: str) -> str:
    """Return `text` if it is a portable file stem, or else a sanitized form with a hash."""
    sanitized = re.sub(r"[^A-Za-z0-9@_.-]+", "-", text).strip(".-")[:60]
    if sanitized and sanitized == text and not RESERVED_NAME_PATTERN.fullmatch(text):
        return text
    return (
        f"{sanitized.replace('.', '-') or 'file'}-{hashlib.sha256(text.encode()).hexdigest()[:8]}"
    )


def sanitize_filename(text: str, max_bytes: int = 150) -> str:
    """Return `text` without forbidden characters, truncated to `max_bytes`.

    Non-ASCII letters are kept. Different texts may give the same result.
    """
    cleaned_text = " ".join(_FORBIDDEN_CHARACTER_PATTERN.sub(" ", text).split())
    name = (
        cleaned_text.encode(errors="ignore")[:max_bytes].decode(errors="ignore").strip(". ")
        or "file"
    )
    return f"_{name}" if RESERVED_NAME_PATTERN.fullmatch(name) else name


def make_student_file_stem(student_id: str) -> str:
    """Return a unique file stem that keeps a non-ASCII `student_id` readable."""
    stem = make_file_stem(student_id)
    return stem if student_id.isascii() else f"{sanitize_filename(student_id)}-{stem[-8:]}"


def make_data_filename(version_id: str, problem: Problem) -> str:
    """Return the name of the CSV data file of `problem` in the given version."""
    return f"{make_file_stem(f'{version_id}-{problem.id}')}.csv"
