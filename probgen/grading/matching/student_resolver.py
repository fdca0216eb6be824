"""Resolves the student of each submission, and the sheets that it identifies."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import partial

from probgen.errors import format_list
from probgen.grading.matching.sheet_index import Examinee, IssuedSheet, SheetIndex
from probgen.model.grading import Submission
from probgen.model.name_matching import compute_id_keys, compute_name_key
from probgen.model.record import collect_aliases

SHEET_KEY_PREFIX = "sheet "
MIN_HINT_LENGTH = 5
"""A shorter cell under an unknown header may be a score or a group rather than an id."""


class UnresolvedSubmissionError(Exception):
    """An error raised when a submission cannot be attributed to a student and a sheet."""

    def __init__(self, reason: str, submitter: Examinee | None = None) -> None:
        super().__init__(reason)
        self.submitter = submitter


@dataclass(frozen=True)
class SubmissionAttribution:
    """The student who made a submission, and the candidate sheets for it."""

    submitter: Examinee
    sheets: list[IssuedSheet]
    has_code: bool
    name: str
    """The name that was given with the id of an unnamed version."""


class StudentResolver:
    """Looks up examinees by id, name, alias or sheet code."""

    def __init__(self, sheet_index: SheetIndex) -> None:
        self.sheet_index = sheet_index
        self._sheets_by_id: defaultdict[str, list[IssuedSheet]] = defaultdict(list)
        self._sheets_by_alias: defaultdict[str, list[IssuedSheet]] = defaultdict(list)
        for sheet in sheet_index.sheets.values():
            version = sheet.version
            self._sheets_by_id[compute_id_keys(version.id)[0]].append(sheet)
            names = collect_aliases(version.id, version.name, version.student)
            keys = {key for name in names for key in compute_id_keys(name)}
            for key in keys | (
                {f"name {compute_name_key(version.name)}"} if version.name else set()
            ):
                self._sheets_by_alias[key].append(sheet)
        self._unlisted_examinees: dict[str, Examinee] = {}
        """The students who are on no roster and took an unnamed version."""

    def _find_examinees(self, name: str, record_hashes: Collection[str]) -> list[Examinee]:
        """Return the examinees that match `name`, preferring those in `record_hashes`."""
        exact, loose = compute_id_keys(name)
        keys = (exact, loose, f"name {compute_name_key(name)}")
        sheet_lists = [
            self._sheets_by_id.get(exact, []),
            *(self._sheets_by_alias.get(key, []) for key in keys),
        ]
        in_records = (
            [sheet for sheet in candidates if not sheet.record_hashes.isdisjoint(record_hashes)]
            for candidates in sheet_lists
        )
        sheets = next(filter(None, (*in_records, *sheet_lists)), [])
        return list(dict.fromkeys(sheet.examinee for sheet in sheets))

    def find_examinee(self, name: str) -> Examinee | None:
        """Return the examinee whose sheet key, id or name is `name`, or None if not unique."""
        if name.startswith(SHEET_KEY_PREFIX):
            code, _, version_id = name.removeprefix(SHEET_KEY_PREFIX).partition(" ")
            if sheet := self.sheet_index.sheets.get((code, version_id)):
                return sheet.examinee
        matches = self._find_examinees(name, [self.sheet_index.newest_source.record_hash])
        return (
            matches[0]
            if len(matches) == 1
            else self._unlisted_examinees.get(_make_unlisted_key(name))
        )

    def get_or_create_unlisted_examinee(
        self, names: Iterable[str], sheets: list[IssuedSheet]
    ) -> Examinee:
        """Return the examinee for `names`, creating an examinee without a roster entry if needed.

        Two people may share a name, so a match must involve a primary identifier: the first item of
        `names`, or the id of the existing examinee.
        """
        primary_name, *other_names = names
        candidates = (
            self._unlisted_examinees.get(_make_unlisted_key(name)) for name in other_names
        )
        known = (
            candidate
            for name, candidate in zip(other_names, candidates, strict=True)
            if candidate and candidate.id == name
        )
        examinee = (
            self._unlisted_examinees.get(_make_unlisted_key(primary_name))
            or next(known, None)
            or Examinee(primary_name)
        )
        for name in (primary_name, *other_names):
            self._unlisted_examinees.setdefault(_make_unlisted_key(name), examinee)
        examinee.sheets = examinee.sheets or sheets
        return examinee

    def attribute_submission(
        self,
        submission: Submission,
        record_hashes: Collection[str],
        confirmed_submitter: Examinee | None = None,
    ) -> SubmissionAttribution:
        """Return the attribution of `submission`, or raise UnresolvedSubmissionError.

        `record_hashes` are the records that existed on its arrival. `confirmed_submitter` is the
        student whom the instructor named.
        """
        find_examinees = partial(self._find_examinees, record_hashes=record_hashes)
        names, version, code = list(submission.names), submission.version, submission.code
        # A sheet code may be in any column, and a "code" column may hold student ids.
        if code and not self.sheet_index.find_sheets_by_code(code) and find_examinees(code):
            names, code = [code, *names], ""
        if not code:
            for text in (version, *names):
                if self.sheet_index.find_sheets_by_code(text) and not find_examinees(text):
                    code, version = text, "" if text == version else version
                    names = [name for name in names if name != text]
        name_matches = list(filter(None, map(find_examinees, names)))
        hints = (find_examinees(hint) for hint in submission.hints if len(hint) >= MIN_HINT_LENGTH)
        name_matches = name_matches or [
            examinees for examinees in hints if examinees and examinees[0].name
        ]
        code_examinees = [sheet.examinee for sheet in self.sheet_index.find_sheets_by_code(code)]
        student = confirmed_submitter or _find_common_examinee(
            [candidates for candidates in name_matches if candidates[0].name], code_examinees, names
        )
        unnamed = _find_common_examinee(
            [examinees for examinees in name_matches if not examinees[0].name],
            code_examinees,
            names,
        )

        owner = unnamed
        if version:
            owners = find_examinees(version) or find_examinees(version.split()[-1])
            if not owners:
                raise UnresolvedSubmissionError(f'there is no version "{version[:40]}"', student)
            owner = (
                student
                if student in owners
                else _find_common_examinee([owners], code_examinees, [version])
            )
        coded_sheets = self._find_sheets_by_code(code, owner or student, student or owner)
        owner = coded_sheets[0].examinee if coded_sheets else owner
        unknown_names = [name for name in names if not find_examinees(name)]
        if owner and not (owner.name or student) and unknown_names and (version or not unnamed):
            student = self.get_or_create_unlisted_examinee(
                unknown_names, coded_sheets or owner.sheets
            )
        if not (student := student or owner):
            raise UnresolvedSubmissionError(
                f"{_format_names(names)} matches no one student or version"
            )
        name = unknown_names[-1] if unknown_names and not student.name else ""
        return SubmissionAttribution(
            student, coded_sheets or (owner or student).sheets, bool(coded_sheets), name
        )

    def _find_sheets_by_code(
        self, code: str, owner: Examinee | None, submitter: Examinee | None
    ) -> list[IssuedSheet]:
        if not code:
            return []
        sheets = self.sheet_index.find_sheets_by_code(code)
        if not sheets:
            raise UnresolvedSubmissionError(
                f'this exam has issued no sheet with the code "{code[:12]}"', submitter
            )
        owner_sheets = [sheet for sheet in sheets if sheet.examinee is owner]
        if not owner_sheets and len({sheet.examinee for sheet in sheets}) > 1:
            raise UnresolvedSubmissionError(f"build {code[:12]} has no one sheet for it", submitter)
        return owner_sheets or sheets


def make_sheet_key(sheet: IssuedSheet) -> str:
    """Return a permanent key for the sheet's examinee, whose id may be reassigned."""
    return f"{SHEET_KEY_PREFIX}{sheet.code} {sheet.version.id}"


def _find_common_examinee(
    matches: list[list[Examinee]], code_examinees: list[Examinee], names: list[str]
) -> Examinee | None:
    """Return the examinee who is in every list of `matches`, or None if `matches` is empty.

    `code_examinees` breaks ties. Raise UnresolvedSubmissionError if the result is not unique.
    """
    if not matches:
        return None
    common = [
        examinee for examinee in matches[0] if all(examinee in candidates for candidates in matches)
    ]
    if len(common) > 1:
        common = [examinee for examinee in common if examinee in code_examinees] or common
    if len(common) != 1:
        candidates_text = format_list(
            common or dict.fromkeys(examinee for candidates in matches for examinee in candidates),
            4,
        )
        raise UnresolvedSubmissionError(f"{_format_names(names)} could be any of {candidates_text}")
    return common[0]


def _make_unlisted_key(name: str) -> str:
    return (
        compute_name_key(name) if " " in name.strip() or "," in name else compute_id_keys(name)[1]
    )


def _format_names(names: Iterable[str]) -> str:
    return format_list(f'"{name[:40]}"' for name in names) or "an empty id"
