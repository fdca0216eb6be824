"""The recipients of an exam: lettered versions, or a roster's students and spare sheets."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from probgen.engine.builder.part_drafts import format_part_letter
from probgen.errors import (
    ErrorCode,
    Message,
    OptionName,
    ProbgenError,
    build_unknown_name_error,
    format_count,
    format_list,
    prepend_error_location,
)
from probgen.inputs.exam.loader import Exam
from probgen.inputs.exam.settings import MAX_VERSIONS
from probgen.model.name_matching import compute_name_key, compute_natural_sort_key
from probgen.model.record import Student, collect_aliases
from probgen.topics.common.base.row_allocation import AllocationHistory

MAX_LETTERED_VERSIONS = 26 + 26 * 26


class Recipient(Struct, frozen=True):
    """The student, spare sheet or version letter for which a version is generated."""

    id: str
    name: str | None = None
    student: Student | None = None
    regeneration_count: int = 0
    large_print: bool = False
    roster_index: int = MAX_VERSIONS
    """The recipient's position in the roster file."""

    @property
    def section(self) -> str:
        """The student's section, or "" if there is none."""
        return self.student.section if self.student else ""

    @property
    def stream_names(self) -> tuple[str, ...]:
        """The names that seed this recipient's random streams."""
        if self.regeneration_count:
            return self.id, f"redraw {self.regeneration_count}"
        return (self.id,)


def create_lettered_recipients(count: int) -> list[Recipient]:
    """Return `count` recipients with the ids A to ZZ, and then numeric ids.

    A three-letter id could be an offensive word or a reserved file name on Windows.
    """
    return [
        Recipient(format_part_letter(i).upper() if i < MAX_LETTERED_VERSIONS else str(i + 1))
        for i in range(count)
    ]


def resolve_recipients(
    exam: Exam, version_count: int | None = None, roster_path: Path | None = None
) -> tuple[list[Recipient], list[str | Message]]:
    """Return the recipients in print order, and notes on how the roster was read."""
    settings = exam.settings
    notes: list[str | Message] = []
    if version_count is not None and roster_path:
        raise ProbgenError(
            "give --versions or --roster, not both. For extra sheets, set {option}.",
            ErrorCode.CONFLICT,
            option=OptionName("spares"),
        )
    if version_count is not None and not 1 <= version_count <= MAX_VERSIONS:
        raise ProbgenError(
            "--versions cannot be {version_count}. Choose from 1 to {max_versions}.",
            ErrorCode.LIMIT_EXCEEDED,
            version_count=version_count,
            max_versions=MAX_VERSIONS,
        )
    uses_exam_settings = version_count is None and not roster_path
    if uses_exam_settings and settings.roster:
        roster_path = exam.directory / settings.roster
    if roster_path:
        from probgen.inputs.tabular.roster import read_roster

        roster = read_roster(roster_path, settings.roster_columns, settings.encoding)
        recipients = _sort_recipients(
            (
                Recipient(row.id, row.name, row.student, roster_index=index)
                for index, row in enumerate(roster.students)
            ),
            settings.sort,
        )
        with prepend_error_location(exam.location.find_key("leave_out")):
            excluded_ids = set(
                _resolve_recipient_ids(settings.leave_out, recipients, must_exist=True)
            )
            skipped_names = roster.skipped_rows + [
                recipient.name or recipient.id
                for recipient in recipients
                if recipient.id in excluded_ids
            ]
            if not (
                recipients := [
                    recipient for recipient in recipients if recipient.id not in excluded_ids
                ]
            ):
                raise ProbgenError(
                    "it names everyone on the roster. Keep at least one student.",
                    ErrorCode.INVALID_VALUE,
                )
        notes.append(
            Message(
                "Read {students} from {path}.",
                students=format_count(len(recipients), "student"),
                path=roster_path,
            )
        )
        if skipped_names:
            notes.append(f"Passed over {format_list(skipped_names)}.")
        notes += roster.notes
        recipients += [Recipient(f"spare-{index + 1}") for index in range(settings.spares)]
        if len(recipients) > MAX_VERSIONS or len(
            {recipient.id.casefold() for recipient in recipients}
        ) < len(recipients):
            raise ProbgenError(
                "a class may have {max_versions} sheets, and no id like spare-1.",
                ErrorCode.LIMIT_EXCEEDED,
                location=roster_path,
                max_versions=MAX_VERSIONS,
            )
    else:
        recipients = create_lettered_recipients(version_count or settings.versions)

    # With --versions, the students that the exam file names need not exist.
    must_exist = version_count is None
    with prepend_error_location(exam.location.find_key("redraw")):
        regeneration_counts = Counter(
            _resolve_recipient_ids(settings.redraw, recipients, must_exist)
        )
    large_print = settings.large_print
    with prepend_error_location(exam.location.find_key("large_print")):
        large_print_ids = (
            set()
            if isinstance(large_print, bool)
            else set(_resolve_recipient_ids(large_print, recipients, must_exist))
        )
    return [
        replace(
            recipient,
            regeneration_count=regeneration_counts[recipient.id],
            large_print=large_print is True or recipient.id in large_print_ids,
        )
        for recipient in recipients
    ], notes


def copy_exam_with_recipients(
    exam: Exam,
    recipients: Iterable[Recipient],
    history: Mapping[str, AllocationHistory] | None = None,
) -> Exam:
    """Return a copy of `exam` that allocates data rows to `recipients` in roster order."""
    ordered = sorted(recipients, key=lambda recipient: recipient.roster_index)
    return exam.copy_with_recipients([recipient.stream_names for recipient in ordered], history)


def _resolve_recipient_ids(
    names: Iterable[str], recipients: list[Recipient], must_exist: bool
) -> list[str]:
    recipient_ids = []
    for name in names:
        normalized = " ".join(name.casefold().split())
        matches = [
            recipient.id for recipient in recipients if recipient.id.casefold() == normalized
        ]
        matches = matches or [
            recipient.id
            for recipient in recipients
            if normalized in collect_aliases(recipient.id, recipient.name, recipient.student)
        ]
        matches = matches or [
            recipient.id
            for recipient in recipients
            if recipient.name and compute_name_key(recipient.name) == compute_name_key(name)
        ]
        if len(matches) > 1:
            raise ProbgenError(
                '"{name}" could be any of {matches}. Use one of those ids.',
                ErrorCode.AMBIGUOUS_INPUT,
                name=name,
                matches=format_list(matches),
            )
        if not matches and must_exist:
            raise build_unknown_name_error(
                "student or version",
                name,
                [recipient.name or recipient.id for recipient in recipients],
            )
        recipient_ids += matches
    return recipient_ids


def _sort_recipients(recipients: Iterable[Recipient], order: str) -> list[Recipient]:
    def get_sort_key(recipient: Recipient) -> list[str]:
        student = recipient.student or Student()
        section = student.section if order == "section" else ""
        fields = [section, student.surname, recipient.name or ""]
        return list(map(compute_natural_sort_key, fields))

    return list(recipients) if order == "roster" else sorted(recipients, key=get_sort_key)
