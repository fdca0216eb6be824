"""The gradebook: an SQLite store of submissions and decisions, append-only except for undo."""

import shutil
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.json import decode, encode
from msgspec.structs import replace

from probgen.errors import ErrorCode, ProbgenError
from probgen.grading.decisions import (
    Decision,
    format_current_time,
)
from probgen.grading.matching.sheet_index import RecordSource, SheetIndex
from probgen.grading.stored_decisions import StoredDecision, decode_decision, encode_decision
from probgen.inputs.record import list_archived_records
from probgen.model.codes import compute_hash_code
from probgen.model.gradebook_paths import GradebookPaths
from probgen.model.grading import ExportedRow, Submission, SubmissionBatch
from probgen.model.output_paths import OutputPaths
from probgen.model.rubrics import MarkingSnapshot, PartChangeEntry, PartKey
from probgen.model.scans import ScannedPage

MISTAKE_CREDIT_FACT = "mistake credit"
SCHEMA_VERSION = 2
"""Version 2 added the tables `part_changes` and `marking_snapshots`, which start empty."""
SCHEMA = f"""
CREATE TABLE IF NOT EXISTS batches (number INTEGER PRIMARY KEY, batch BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS rulings (number INTEGER PRIMARY KEY, ruling BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS shown (ref TEXT PRIMARY KEY, ruling BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS facts (name BLOB PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS pages (number INTEGER PRIMARY KEY, page BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS part_changes (number INTEGER PRIMARY KEY, entry BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS marking_snapshots (
    problem TEXT NOT NULL, part TEXT NOT NULL, snapshot BLOB NOT NULL, PRIMARY KEY (problem, part)
);
PRAGMA user_version = {SCHEMA_VERSION}
"""


class UndoneAction(NamedTuple):
    """The contents of a UI action that was undone."""

    decisions: list[Decision]
    part_changes: list[PartChangeEntry]


class Gradebook:
    """An open gradebook, whose changes form one transaction until `commit` is called."""

    def __init__(self, directory: Path, connection: sqlite3.Connection) -> None:
        self.directory, self._execute_sql = directory, connection.execute
        self._connection = connection
        self._execute_sql("BEGIN IMMEDIATE")
        (schema_version,) = self._execute_sql("PRAGMA user_version").fetchone()
        if schema_version > SCHEMA_VERSION:
            raise ProbgenError(
                "it is from a newer probgen. Upgrade.",
                ErrorCode.INVALID_FILE,
                location=directory / GradebookPaths.DATABASE,
            )
        self.is_new = not schema_version
        for statement in SCHEMA.split(";"):
            self._execute_sql(statement)
        batch_rows = self._execute_sql("SELECT batch FROM batches ORDER BY number")
        self.batches = [decode(body, type=SubmissionBatch) for (body,) in batch_rows]
        decision_rows = self._execute_sql("SELECT ruling FROM rulings ORDER BY number")
        self.decisions = [_deserialize_decision(body) for (body,) in decision_rows]
        page_rows = self._execute_sql("SELECT page FROM pages ORDER BY number")
        self.pages = [decode(body, type=ScannedPage) for (body,) in page_rows]
        change_rows = self._execute_sql("SELECT entry FROM part_changes ORDER BY number")
        self.part_changes = [decode(body, type=PartChangeEntry) for (body,) in change_rows]
        self.lost_page_ids: set[str] = set()
        """The pages whose image is missing. The caller that checks the image files sets it."""

    @property
    def revision(self) -> list[str]:
        """A token that changes whenever the grades may have changed."""
        last_refs = [encode_decision(decision).ref for decision in self.decisions[-1:]]
        change_states = [(entry.decided_at, entry.undone_batch) for entry in self.part_changes]
        return [
            str(self.last_batch_number),
            str(len(self.decisions)),
            *last_refs,
            *self.get_fact(MISTAKE_CREDIT_FACT),
            *([compute_hash_code(change_states, length=16)] if change_states else []),
        ]

    @property
    def last_action_id(self) -> int:
        """The id of the latest UI action that can be undone, or 0 if there is none."""
        decision_ids = (decision.action_id for decision in reversed(self.decisions))
        change_ids = (entry.action_id for entry in self.part_changes if entry.undone_batch is None)
        return max(next(filter(None, decision_ids), 0), max(change_ids, default=0))

    def undo_last_action(self) -> UndoneAction:
        """Delete the decisions of the latest UI action, cancel its part changes, and return both.

        A part change stays in the log, which tells what a table's grades were out of.
        """
        undone = UndoneAction([], [])
        if not (action_id := self.last_action_id):
            return undone
        row_numbers = self._execute_sql("SELECT number FROM rulings ORDER BY number").fetchall()
        for row_number, decision in zip(row_numbers, self.decisions, strict=True):
            if decision.action_id == action_id:
                self._execute_sql("DELETE FROM rulings WHERE number = ?", row_number)
                undone.decisions.append(decision)
        self.decisions[:] = [item for item in self.decisions if item.action_id != action_id]
        for index, entry in enumerate(self.part_changes):
            if entry.action_id == action_id and entry.undone_batch is None:
                self.part_changes[index] = replace(entry, undone_batch=self.last_batch_number)
                self._write_part_change(self.part_changes[index])
                undone.part_changes.append(entry)
        return undone

    def add_part_change(self, entry: PartChangeEntry) -> None:
        """Append a rubric edit or class-wide action, whose id must be `next_part_change_id`."""
        self._write_part_change(entry)
        self.part_changes.append(entry)

    @property
    def next_part_change_id(self) -> int:
        """The id for a new entry of `part_changes`."""
        return len(self.part_changes) + 1

    def _write_part_change(self, entry: PartChangeEntry) -> None:
        self._execute_sql(
            "INSERT OR REPLACE INTO part_changes VALUES (?, ?)", (entry.id, encode(entry))
        )

    def list_marking_snapshots(self) -> list[MarkingSnapshot]:
        """Return the stored marking points of each part whose rubric has been used."""
        rows = self._execute_sql("SELECT snapshot FROM marking_snapshots")
        return [decode(body, type=MarkingSnapshot) for (body,) in rows]

    def has_marking_snapshot(self, key: PartKey) -> bool:
        """Return whether the marking points of the part `key` are stored."""
        query = "SELECT 1 FROM marking_snapshots WHERE problem = ? AND part = ?"
        return bool(self._execute_sql(query, key).fetchone())

    def add_marking_snapshot(self, snapshot: MarkingSnapshot) -> None:
        """Store `snapshot`, which must be the first for its part."""
        self._execute_sql(
            "INSERT INTO marking_snapshots VALUES (?, ?, ?)", (*snapshot.part_key, encode(snapshot))
        )

    @property
    def last_batch_number(self) -> int:
        """The number of the latest batch, or 0 if there is none."""
        return self.batches[-1].number if self.batches else 0

    def add_batch(
        self,
        record_hashes: Iterable[str],
        submissions: Sequence[Submission],
        build_code: str,
        pages: Sequence[ScannedPage] = (),
    ) -> None:
        """Store a batch, omitting unchanged files, which would revert later corrections."""
        by_file = _group_by_file(submissions)
        previous_by_file = {
            path: file_submissions
            for batch in self.batches
            for path, file_submissions in _group_by_file(batch.submissions).items()
        }
        new_submissions = tuple(
            submission
            for submission in submissions
            if by_file[submission.directory_and_file]
            != previous_by_file.get(submission.directory_and_file)
        )
        if new_submissions or build_code or pages:
            batch = SubmissionBatch(
                self.last_batch_number + 1,
                frozenset(record_hashes),
                new_submissions,
                build_code,
                _read_modification_times(new_submissions),
                format_current_time(),
            )
            self._execute_sql("INSERT INTO batches VALUES (?, ?)", (batch.number, encode(batch)))
            self.batches.append(batch)
        for new_page in pages:
            page = replace(new_page, batch=self.last_batch_number)
            self._execute_sql("INSERT INTO pages (page) VALUES (?)", (encode(page),))
            self.pages.append(page)

    def add_decision(self, decision: Decision) -> None:
        """Append `decision` to the gradebook."""
        body = encode(encode_decision(decision))
        self._execute_sql("INSERT INTO rulings (ruling) VALUES (?)", (body,))
        # The decoded form has 4.0 for 4, so that `revision` is the same after reopening.
        self.decisions.append(_deserialize_decision(body))

    def update_source_files(self, names: Mapping[int, str]) -> None:
        """Change the `source_file` of decisions. `names` is keyed by index in `decisions`."""
        row_numbers = self._execute_sql("SELECT number FROM rulings ORDER BY number").fetchall()
        for index, name in names.items():
            self.decisions[index] = decision = replace(self.decisions[index], source_file=name)
            self._execute_sql(
                "UPDATE rulings SET ruling = ? WHERE number = ?",
                (encode(encode_decision(decision)), *row_numbers[index]),
            )

    def record_exported_rows(self, rows: Iterable[ExportedRow]) -> None:
        """Store the target and the exported values of each row of to-mark.csv, by `ref`."""
        self._connection.executemany(
            "INSERT OR IGNORE INTO shown VALUES (?, ?)", ((row.ref, encode(row)) for row in rows)
        )

    def get_exported_row(self, ref: str) -> ExportedRow | None:
        """Return the row of to-mark.csv that was exported with `ref`, or None."""
        row = self._execute_sql("SELECT ruling FROM shown WHERE ref = ?", (ref,)).fetchone()
        return decode(row[0], type=ExportedRow) if row else None

    def get_fact(self, *key: object) -> list[str]:
        """Return the values under `key` in the key-value table `facts`, or an empty list."""
        row = self._execute_sql("SELECT value FROM facts WHERE name = ?", (encode(key),)).fetchone()
        return decode(row[0], type=list[str]) if row else []

    def set_fact(self, *key: object, value: Sequence[str]) -> None:
        """Store `value` under `key` in the facts table, replacing any earlier value."""
        self._execute_sql(
            "INSERT OR REPLACE INTO facts VALUES (?, ?)", (encode(key), encode(value))
        )

    def get_mistake_credit(self, sheet_index: SheetIndex) -> float:
        """Return the stored credit for a known mistake, or else the exam's setting."""
        stored = self.get_fact(MISTAKE_CREDIT_FACT)
        return float(stored[0] if stored else sheet_index.newest_source.metadata.mistake_credit)

    def set_mistake_credit(self, mistake_credit: float) -> None:
        """Store the fraction of a part's points that a known mistake earns."""
        self.set_fact(MISTAKE_CREDIT_FACT, value=[str(mistake_credit)])

    def archive_record(self, source: RecordSource) -> None:
        """Copy a record into the gradebook's directory, so grades outlive the build output."""
        archive_path = (
            self.directory
            / OutputPaths.ARCHIVE_DIRECTORY_NAME
            / f"{source.build_code}-{source.record_hash}.json"
        )
        if not archive_path.exists() or archive_path.stat().st_size != source.path.stat().st_size:
            archive_path.parent.mkdir(exist_ok=True)
            Path(shutil.copy2(source.path, archive_path.with_suffix(".draft"))).replace(
                archive_path
            )

    def commit(self) -> None:
        """Commit the transaction."""
        self._execute_sql("COMMIT")


def _deserialize_decision(body: bytes) -> Decision:
    stored = decode(body, type=StoredDecision)
    try:
        return decode_decision(stored)
    except ValueError:
        raise msgspec.DecodeError(f"invalid value {stored.value!r} for {stored.label}") from None


def find_archived_record_paths(directory: Path) -> dict[str, Path]:
    """Return the paths of the archived records by record hash, newest first."""
    return {path.stem.rpartition("-")[2]: path for path in list_archived_records(directory)}


def _read_modification_times(submissions: Iterable[Submission]) -> dict[str, float]:
    """Return each file's modification time by path. A member of a zip has the zip's time."""
    times = {}
    for name in {submission.full_path for submission in submissions}:
        for path in (Path(name), *Path(name).parents):
            with suppress(OSError):
                times[name] = path.stat().st_mtime
                break
    return times


def _group_by_file(submissions: Iterable[Submission]) -> dict[tuple[str, str], list[Submission]]:
    files = defaultdict[tuple[str, str], list[Submission]](list)
    for submission in submissions:
        files[submission.directory_and_file].append(submission)
    return files


@contextmanager
def open_gradebook(directory: Path) -> Iterator[Gradebook]:
    """Open or create the gradebook in `directory`. Changes are stored only by `commit`."""
    # An existing empty file may belong to another process that is in its first transaction.
    is_created_here = not (directory / GradebookPaths.DATABASE).exists()
    try:
        with closing(
            sqlite3.connect(directory / GradebookPaths.DATABASE, isolation_level=None)
        ) as connection:
            yield Gradebook(directory, connection)
    except (sqlite3.Error, msgspec.DecodeError) as error:
        remedy = "Restore it from a copy, or choose another folder"
        if isinstance(error, sqlite3.OperationalError):
            remedy = "Free some space, and close any program that has it open"
        raise ProbgenError(
            "it cannot be used ({error}). {remedy}.",
            ErrorCode.IO_FAILURE,
            location=directory / GradebookPaths.DATABASE,
            error=error,
            remedy=remedy,
        ) from None
    finally:
        # SQLite creates the file on connecting; delete it if the first grading run failed.
        with suppress(OSError):
            if is_created_here and not (directory / GradebookPaths.DATABASE).stat().st_size:
                (directory / GradebookPaths.DATABASE).unlink()
