"""The registry of output formats. To add a format, list its package in `FORMAT_PACKAGES`."""

from collections.abc import Iterable
from importlib import import_module

from probgen.writers.format import OutputFormat

FORMAT_PACKAGES = ("pdf", "html", "word", "files", "lms.moodle", "lms.canvas")

_ENTRIES: list[OutputFormat] = [
    import_module(f"probgen.writers.{name}").FORMAT for name in FORMAT_PACKAGES
]
FORMATS = {entry.name: entry for entry in _ENTRIES}


def list_formats_of_kind(kind: str, candidate_names: Iterable[str] = FORMATS) -> list[str]:
    """Return the `candidate_names` whose format is of `kind`, in registry order."""
    candidate_set = set(candidate_names)
    return [
        name
        for name, output_format in FORMATS.items()
        if output_format.kind == kind and name in candidate_set
    ]
