"""The result of checking a problem file, in the words of the page."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from probgen.errors import Message, format_count, format_list
from probgen.services.check import ProblemCheckReport
from probgen.services.editor.forms.custom_parts import infer_part_kind
from probgen.services.editor.questions.document import ProblemDocument

MAX_FAILURE_COUNT = 5
MAX_REPEAT_FRACTION = 0.05


class CheckSummary(Struct):
    """The verdict of a check, with its failures, its warnings and the spread of each answer."""

    passed: bool
    headline: str
    failures: list[str] = []
    warnings: list[str] = []
    answers: list[tuple[str, str]] = []
    """The name of each part, and a description of its answers."""
    revision: str = ""
    """The revision of the file that was checked."""


def summarize_check(
    report: ProblemCheckReport,
    notes: Iterable[str | Message],
    document: ProblemDocument,
    format_message: Callable[[str | Message], str],
) -> CheckSummary:
    """Return the summary of `report` and `notes`, which are on the problem file `document`."""
    parts = {row.name: row for row in document.rows if row.is_part}

    def format_part(name: str) -> str:
        return f"Part {parts[name].label}" if name in parts else f"“{name}”"

    failed_count = len({failure.version for failure in report.failures})
    causes = dict.fromkeys(format_message(failure.cause) for failure in report.failures)
    warnings = list(map(format_message, notes))
    if report.repeats > MAX_REPEAT_FRACTION * report.draws:
        warnings.append(
            f"{report.repeats} of {report.draws} sheets repeat an earlier one. Widen a range, or "
            "add a value, so that fewer students share their numbers."
        )
    warnings += (
        format_message(
            f"in {format_count(len(versions), 'draw')}, a known mistake gives an accepted answer, "
            f"so the key leaves it out ({mistake})."
        )
        for mistake, versions in report.inseparable.items()
    )
    warnings += (
        f"{format_part(name)}: in {format_count(len(versions), 'draw')}, honest rounding moves "
        "the answer by over 5%."
        for name, versions in report.loose.items()
    )
    if report.uneven:
        warnings.append(
            format_message(f"the work differs among students in {format_list(report.uneven)}.")
        )
    answers = []
    for name, spread in report.spreads.items():
        kind = infer_part_kind(document.get_entry(parts[name]), "number") if name in parts else ""
        is_lettered = kind in ("choice", "multiple", "matching")
        answers.append(
            (
                format_part(name),
                f"Right letters, with their counts: {spread}" if is_lettered else spread,
            )
        )
    headline = (
        f"{failed_count} of {report.draws} draws failed."
        if failed_count
        else f"All {report.draws} draws passed."
    )
    return CheckSummary(
        not failed_count, headline, list(causes)[:MAX_FAILURE_COUNT], warnings, answers
    )
