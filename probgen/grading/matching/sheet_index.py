"""Indexes every sheet in an exam's records, and the examinee that it was issued to."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from probgen.answer_kinds.registry import get_answer_kind
from probgen.grading.matching.key_corrections import (
    copy_with_newer_keys,
    index_bank_questions,
    list_superseded_prompts,
)
from probgen.inputs.record import StoredRecord, VersionStub
from probgen.model.codes import compute_hash_code, normalize_code
from probgen.model.document import Text
from probgen.model.name_matching import compute_id_keys, compute_name_key
from probgen.model.record import ExamMetadata, Part, Problem, Version


class RecordSource(NamedTuple):
    """The path, hash and build metadata of one record file."""

    path: Path
    record_hash: str
    build_code: str
    seed: str
    metadata: ExamMetadata
    modified_time: float


class PartSignature(NamedTuple):
    """The values that the grade of a part depends on."""

    points: float = 0
    question_hash: str = ""
    written_hash: str = ""
    """The hash of a written part's prompt and model answer, which the instructor grades by."""


@dataclass(eq=False)
class Examinee:
    """A student or unnamed version to which sheets were issued; `id` is the newest id."""

    id: str
    roster_version: Version | None = None
    """The examinee's version in the newest record, or None if on no roster."""
    sheets: list["IssuedSheet"] = field(default_factory=list)
    """The examinee's sheets, newest first."""
    record_hashes: set[str] = field(default_factory=set)

    @property
    def name(self) -> str:
        """The student's name, or "" for an unnamed version."""
        return (self.roster_version and self.roster_version.name) or ""

    def __str__(self) -> str:
        return f"{self.name} ({self.id})" if self.name else self.id


@dataclass(eq=False)
class IssuedSheet:
    """A sheet that was issued to an examinee, with its newest key."""

    code: str
    examinee: Examinee
    version: Version
    source: RecordSource
    record_hashes: set[str] = field(default_factory=set)
    codes: set[str] = field(default_factory=set)
    """The sheet's code, and the codes of the builds that issued it."""

    @cached_property
    def parts(self) -> dict[str, tuple[Problem, Part]]:
        """The problem and part for each part label."""
        return {
            part.label: (problem, part)
            for problem in self.version.problems
            for part in problem.parts
        }

    @property
    def metadata(self) -> ExamMetadata:
        """The exam metadata as printed on this sheet."""
        return self.source.metadata.copy_with_sheet_code(self.version)

    @property
    def owner_name(self) -> str:
        """The student's name, or "version <id>" for an unnamed version."""
        return self.examinee.name or f"version {self.examinee.id}"

    @cached_property
    def signatures(self) -> dict[str, PartSignature]:
        """The signature of each part, by label."""
        signatures = {}
        for problem in self.version.problems:
            problem_hash = compute_hash_code(problem.id, problem.givens, length=16)
            for part in problem.parts:
                is_written = not get_answer_kind(part).is_autograded
                key = () if is_written else _get_answer_key(part)
                written_hash = (
                    compute_hash_code(part.task.prompt, part.answer) if is_written else ""
                )
                question_hash = compute_hash_code(problem_hash, part.id, key, length=16)
                signatures[part.label] = PartSignature(part.points, question_hash, written_hash)
        return signatures

    def is_equivalent(self, other: "IssuedSheet") -> bool:
        """Return whether all answers score the same on both sheets, ignoring metadata."""
        return self is other or self.signatures == other.signatures

    def list_differences(self, other: "IssuedSheet") -> list[str]:
        """Return the labels that are graded differently on the two sheets, or are on only one."""
        labels = self.parts | other.parts
        return [
            label for label in labels if self.signatures.get(label) != other.signatures.get(label)
        ]

    def has_same_questions(self, other: "IssuedSheet", labels: Iterable[str]) -> bool:
        """Return whether `labels` have the same givens and answer key on both sheets."""
        absent = PartSignature()
        return self is other or all(
            self.signatures.get(label, absent).question_hash
            == other.signatures.get(label, absent).question_hash
            for label in labels
        )


class SheetIndex:
    """All the issued sheets and examinees of an exam, indexed by code, id and alias."""

    def __init__(self, records: Iterable[StoredRecord]) -> None:
        """Index `records`, which must be ordered newest first and are consumed lazily."""
        self.sources: dict[str, RecordSource] = {}
        self.examinees: list[Examinee] = []
        self.sheets: dict[tuple[str, str], IssuedSheet] = {}
        self.by_code: defaultdict[str, list[IssuedSheet]] = defaultdict(list)
        self._by_id: dict[str, Examinee] = {}
        self._by_alias: defaultdict[str, list[Examinee]] = defaultdict(list)
        self._problems: dict[bytes, Problem] = {}
        self._bank_questions: dict[str, Part] = {}
        """Each bank question in the records so far, as the newest of them has it."""
        self._newest_bank_questions: dict[str, Part] = {}
        self.add_records(records)

    def add_records(self, records: Iterable[StoredRecord]) -> None:
        """Index each of `records` that is not yet indexed."""
        for record in records:
            if record.content_hash not in self.sources:
                self._add_record(record)
        self._problems.clear()

    @property
    def newest_source(self) -> RecordSource:
        """The source of the newest record."""
        return next(iter(self.sources.values()))

    @property
    def labels(self) -> set[str]:
        """The part labels of all sheets."""
        return {label for sheet in self.sheets.values() for label in sheet.parts}

    def _add_record(self, record: StoredRecord) -> None:
        mtime = record.path.stat().st_mtime
        source = RecordSource(
            record.path, record.content_hash, record.code, record.seed, record.exam, mtime
        )
        self.sources[record.content_hash] = source
        stubs = list(record.iter_stubs())
        # Match unchanged ids first, so that a student of the same name cannot displace them.
        examinees = {
            stub.id: self._find_examinee_by_id(stub, record.content_hash) for stub in stubs
        }
        for stub in stubs:
            sheet = self.sheets.get((stub.code, stub.id))
            version = sheet.version if sheet else self._decode_version(record, stub)
            examinee = (
                sheet.examinee
                if sheet
                else examinees[stub.id] or self._find_or_create_examinee(version, source)
            )
            examinee.record_hashes.add(record.content_hash)
            if not sheet:
                sheet = self.sheets[stub.code, stub.id] = IssuedSheet(
                    stub.code, examinee, version, source
                )
                examinee.sheets.append(sheet)
                self._by_id.setdefault(stub.id.casefold(), examinee)
                for alias in _list_aliases(version):
                    if examinee not in self._by_alias[alias]:
                        self._by_alias[alias].append(examinee)
            elif not _has_answer_boxes(version) and any(
                b'"boxes":' in bytes(raw_problem) for raw_problem in stub.problems
            ):
                sheet.version = _copy_answer_boxes(self._decode_version(record, stub), version)
            sheet.record_hashes.add(record.content_hash)
            for code in {stub.code, record.code} - sheet.codes:
                sheet.codes.add(code)
                self.by_code[code].append(sheet)
        questions = index_bank_questions(
            problem
            for stub in stubs
            for problem in self.sheets[stub.code, stub.id].version.problems
        )
        self._bank_questions = questions | self._bank_questions
        if len(self.sources) == 1:
            self._newest_bank_questions = questions

    def list_superseded_prompts(self, versions: Iterable[Version]) -> list[Text]:
        """Return the bank prompts in `versions` to which no key of the newest record applies."""
        if len(self.sources) == 1:
            return []
        questions = index_bank_questions(
            problem for version in versions for problem in version.problems
        )
        prompts = (
            prompt
            for part in questions.values()
            for prompt in list_superseded_prompts(part, self._newest_bank_questions)
        )
        return list(dict.fromkeys(prompts))

    def _decode_version(self, record: StoredRecord, stub: VersionStub) -> Version:
        """Decode `stub`, caching problems because most are unchanged between builds."""
        problems = []
        for raw in stub.problems:
            if (problem := self._problems.get(content := bytes(raw))) is None:
                problem = self._problems[content] = copy_with_newer_keys(
                    record.decode_problem(raw), self._bank_questions
                )
            problems.append(problem)
        return Version(
            id=stub.id,
            name=stub.name,
            code=stub.code if stub.is_code_printed else "",
            student=stub.student,
            large_print=stub.large_print,
            problems=tuple(problems),
        )

    def _find_examinee_by_id(self, stub: VersionStub, record_hash: str) -> Examinee | None:
        """Return the examinee with the id of `stub`, or None if the id is new or reassigned."""
        examinee = self._by_id.get(stub.id.casefold())
        if not examinee:
            return None
        old_name, new_name = (compute_name_key(name) for name in (stub.name or "", examinee.name))
        is_id_reassigned = old_name != new_name and self._by_alias.get(f"name {old_name}")
        if is_id_reassigned or (
            old_name != new_name and set(old_name.split()).isdisjoint(new_name.split())
        ):
            return None
        examinee.record_hashes.add(record_hash)
        return examinee

    def _find_or_create_examinee(self, version: Version, source: RecordSource) -> Examinee:
        """Return the examinee that shares an email address or name with `version`, or a new one."""
        for alias in _list_aliases(version):
            matches = [
                examinee
                for examinee in self._by_alias.get(alias, ())
                if source.record_hash not in examinee.record_hashes
            ]
            if len(matches) == 1:
                return matches[0]
        is_taken = version.id.casefold() in self._by_id
        self.examinees.append(
            Examinee(f"{version.id} (earlier)" if is_taken else version.id, version)
        )
        return self.examinees[-1]

    def find_sheets_by_code(self, code: str) -> list[IssuedSheet]:
        """Return the sheets that have `code` as their sheet code or build code."""
        return self.by_code.get(normalize_code(code), [])


def _get_answer_key(part: Part) -> tuple[object, ...]:
    """Return the fields of an autograded `part` that determine the credit of an answer."""
    credits = [(mistake.answer, mistake.credit) for mistake in part.mistakes if mistake.credit]
    spellings = part.spellings, part.is_case_sensitive
    return part.answer, part.accept, part.task.options, part.task.premises, spellings, credits


def _has_answer_boxes(version: Version) -> bool:
    return bool(version.problems[0].parts[0].boxes)


def _copy_answer_boxes(printed: Version, newest: Version) -> Version:
    """Return `newest` with the boxes of `printed`, since a later build may have no PDF."""
    return newest.copy_with_boxes(
        part.boxes for problem in printed.problems for part in problem.parts
    )


def _list_aliases(version: Version) -> list[str]:
    """Return the keys that survive a roster change: email addresses and the name."""
    ids = version.student.ids if version.student else ()
    addresses = [compute_id_keys(student_id)[0] for student_id in ids if "@" in student_id]
    return [*addresses, f"name {compute_name_key(version.name)}"] if version.name else []
