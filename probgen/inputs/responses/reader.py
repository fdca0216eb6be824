"""Reading of students' responses from tables, form exports and saved web sheets."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import Protocol

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from probgen.errors import (
    ErrorCode,
    Message,
    ProbgenError,
    format_list,
    make_location,
)
from probgen.inputs.files import decode_text, read_bytes
from probgen.inputs.responses.archives import extract_archive
from probgen.inputs.responses.assistant_files import is_assistant_file, read_assistant_file
from probgen.inputs.tabular.column_headers import (
    extract_student_name,
    find_columns_by_role,
    parse_part_label,
    parse_student_id,
)
from probgen.inputs.tabular.table import (
    MAX_HEADER_ROW,
    SUFFIXES,
    InputRow,
    InputTable,
    read_tables,
    strip_text_guard,
)
from probgen.model.assistants import AssistantFile
from probgen.model.grading import EditedGradeRow, Submission
from probgen.model.name_matching import normalize_text, split_normalized_words
from probgen.model.output_paths import OutputPaths
from probgen.model.record import compute_label_sort_key
from probgen.model.scans import SCAN_SUFFIXES

IDENTITY_HEADING_PATTERN = re.compile(
    r"\bid\b|id$|mail|name|student|user|login|num[bm]er|candidate"
)
VERSION_HEADING_PATTERN = re.compile(r"\b(version|versao|variante?|sheet|fassung)\b")
CODE_HEADING_PATTERN = re.compile(r"\b(code|codigo)\b")
ANONYMOUS = re.compile(r"anon[iy]\w{1,5}")
TIMESTAMP_HEADINGS = {"timestamp", "starttime", "completiontime"}
MANUAL_DATE_HEADING_PATTERN = re.compile(r"dat|day|sat|marked|fecha|jour|tag")
DATE = re.compile(
    r"\d{1,4} ?[-/.年년] ?\d{1,2} ?[-/.月월] ?\d{1,4}|\d{1,2}[ -]\w{3,9}\.?,? ?[ -]\d{2,4}"
)
TIME = re.compile(r"\d{1,2}[:h]\d\d|\s\d{1,2}\.\d\d(\.\d\d)?\s*$")
SERIAL_TIME = re.compile(r"[45]\d{4}[.,]\d+")
MAX_FILES = 20_000
MAX_NAME_LENGTH = 200
MAX_FORMER_NAMES = 20
MIN_ROWS_FOR_UNENTERED_PART = 5
"""A part that is empty in all of at least this many rows counts as not yet entered."""


class _SavedAnswers(msgspec.Struct):
    """The JSON file that a web sheet saves."""

    version: str
    answers: dict[str, str]
    code: str = ""
    build: str = ""
    name: str = ""
    former_names: list[str] = []


class _NoResponsesError(ProbgenError):
    """Raised for a table that has no answer columns or no identifying column."""


class ResponseCollection(Struct):
    """The submissions, manual grades and scan paths collected from the input files."""

    temp_directory: Path
    submissions: list[Submission] = field(default_factory=list)
    grade_rows: list[EditedGradeRow] = field(default_factory=list)
    """The rows read from copies of to-mark.csv and marks.csv."""
    notes: list[str | Message] = field(default_factory=list)
    """Messages about files and columns that could not be used."""
    scans: list[Path] = field(default_factory=list)
    assistant_files: list[AssistantFile] = field(default_factory=list)


class OutputFileRecognizer(Protocol):
    """A detector of probgen's output files. Its methods raise ProbgenError to skip a file."""

    def reject_output_file(self, path: Path) -> None:
        """Raise ProbgenError if `path` is an output file that holds no responses."""

    def parse_manual_grades(self, table: InputTable) -> list[EditedGradeRow] | None:
        """Return the grade rows of `table`, or None if it is not a grades table."""

    def remove_key_rows(self, table: InputTable) -> tuple[InputTable, list[str]]:
        """Return `table` without rows copied from an answer key, and notes on them."""


def read_responses(
    paths: Sequence[Path],
    labels: Collection[str],
    encoding: str | None,
    temp_directory: Path,
    recognizer: OutputFileRecognizer,
) -> ResponseCollection:
    """Return the responses in `paths`, with a note for each file that was skipped.

    Raises ProbgenError if a path does not exist or no path is usable. Archives are extracted to
    `temp_directory`, which must exist until their scans have been read.
    """
    reader = _ResponseReader(labels, encoding, recognizer, ResponseCollection(temp_directory))
    errors = []
    for path in paths:
        try:
            if path.is_dir():
                reader.read_directory(path)
            else:
                reader.read_file(path)
        except ProbgenError as error:
            errors.append(error)
            if len(errors) == len(paths) or not path.exists():
                raise (errors[0] if path.exists() else error) from None
            reader.record_skipped_file(path, error)
    return reader.responses


class _ResponseReader(Struct):
    """A reader that adds each file to `responses` atomically."""

    labels: Collection[str]
    encoding: str | None
    recognizer: OutputFileRecognizer
    responses: ResponseCollection

    def record_skipped_file(self, path: Path, error: ProbgenError) -> None:
        """Add a note that `path` was skipped because of `error`."""
        error = _replace_error_file(error, path, Path(path.name))
        self.responses.notes.append(Message("{error}", error=error))

    def read_directory(self, directory: Path) -> None:
        """Read each file under `directory`, skipping unusable files and nested archives."""
        suffixes = [".json", *SUFFIXES, *SCAN_SUFFIXES]
        if self.responses.temp_directory not in directory.parents:
            suffixes.append(".zip")
        for path in _list_response_files(directory):
            try:
                if path.suffix.lower() not in suffixes and not is_assistant_file(path):
                    raise ProbgenError(
                        "it is not a table, a scan or saved answers.",
                        ErrorCode.INVALID_FILE,
                        location=path,
                    )
                self.read_file(path)
            except ProbgenError as error:
                self.record_skipped_file(path, error)

    def read_file(self, path: Path) -> None:
        """Read `path` as a scan, archive, saved answers or table, according to its suffix.

        An assistant's file is recognized by its content.
        """
        if is_assistant_file(path):
            self.responses.assistant_files.append(read_assistant_file(path))
            return
        self.recognizer.reject_output_file(path)
        suffix = path.suffix.lower()
        if suffix in SCAN_SUFFIXES:
            self.responses.scans.append(path)
        elif suffix == ".zip":
            self._read_zip(path)
        elif suffix in (".heic", ".heif"):
            raise ProbgenError(
                "a photo must be JPEG or PNG. Export it as one.",
                ErrorCode.INVALID_FILE,
                location=path,
            )
        elif suffix == ".json":
            self._read_saved_answers(path)
        else:
            self._read_tables(path)

    def _read_zip(self, path: Path) -> None:
        submissions = self.responses.submissions
        directory = Path(mkdtemp(dir=self.responses.temp_directory)) / path.name
        extract_archive(path, directory, MAX_FILES)
        first_index = len(submissions)
        try:
            self.read_directory(directory)
        except ProbgenError as error:
            raise _replace_error_file(error, directory, path) from None
        # A file is identified across runs by its directory, which must not be temporary.
        for index, submission in enumerate(submissions[first_index:], first_index):
            relative_path = Path(submission.directory).relative_to(directory.resolve())
            submissions[index] = replace(submission, directory=str(path.resolve() / relative_path))

    def _read_saved_answers(self, path: Path) -> None:
        content = read_bytes(path, 1)
        try:
            self.responses.submissions.append(_parse_saved_answers(path, content))
        except (ProbgenError, msgspec.DecodeError, RecursionError, UnicodeError):
            self.responses.notes.append(
                f"{path.name}: it is not a file that a sheet saved, or it is incomplete. Ask the "
                "student to save and send their answers again."
            )

    def _read_tables(self, path: Path) -> None:
        tables = read_tables(path, self.encoding)
        submissions: list[Submission] = []
        grade_rows: list[EditedGradeRow] = []
        notes: list[str] = []
        unused_count = 0
        for table in tables:
            if (rows := self.recognizer.parse_manual_grades(table)) is not None:
                grade_rows += rows
                continue
            answer_table, key_notes = self.recognizer.remove_key_rows(table)
            try:
                parser = _ResponseTableParser(answer_table, self.labels)
            except _NoResponsesError:
                notes.append(f'{path.name}: the tab "{table.tab}" holds no answers.')
                unused_count += 1
                if unused_count == len(tables):
                    raise
            else:
                submissions += parser.iter_submissions()
                notes += [*key_notes, *parser.notes]
        self.responses.submissions += submissions
        self.responses.grade_rows += grade_rows
        self.responses.notes += notes


def _replace_error_file(error: ProbgenError, old_path: Path, new_path: Path) -> ProbgenError:
    """Return `error` with `new_path` as the file of each location that has `old_path`."""
    return error.copy_with_locations(
        *(
            location._replace(file=new_path) if location.file == old_path else location
            for location in error.locations
        )
    )


def _list_response_files(directory: Path) -> list[Path]:
    """Return the non-hidden files, excluding output directories, which hold answer keys."""
    output_directories = [path.parent for path in directory.rglob(OutputPaths.PRIVATE)]
    files = []
    for path in directory.rglob("*"):
        is_hidden = any(
            part.startswith((".", "~$", "__MACOSX")) for part in path.relative_to(directory).parts
        )
        if (
            path.is_file()
            and not is_hidden
            and not any(map(path.is_relative_to, output_directories))
        ):
            files.append(path)
        if len(files) > MAX_FILES:
            break
    if not 0 < len(files) <= MAX_FILES:
        raise ProbgenError(
            "it must hold from 1 to {max_files} files of answers, outside any output folder. Name "
            "the files themselves, or the folder that they are in.",
            ErrorCode.LIMIT_EXCEEDED,
            location=directory,
            max_files=MAX_FILES,
        )
    return sorted(files)


def _parse_saved_answers(path: Path, content: bytes) -> Submission:
    saved = msgspec.json.decode(decode_text(path, content), type=_SavedAnswers)
    return Submission(
        file=path.name,
        directory=str(path.resolve().parent),
        names=_normalize_identifiers([saved.name]),
        former_names=_normalize_identifiers(saved.former_names[-MAX_FORMER_NAMES:]),
        version=saved.version[:MAX_NAME_LENGTH],
        code=(saved.code or saved.build)[:MAX_NAME_LENGTH],
        answers={label: text.strip() for label, text in saved.answers.items()},
    )


def _normalize_identifiers(names: Iterable[str]) -> tuple[str, ...]:
    texts = (" ".join(name[:MAX_NAME_LENGTH].split()) for name in names)
    return tuple(
        dict.fromkeys(
            text for text in texts if text and not ANONYMOUS.fullmatch(normalize_text(text))
        )
    )


def _find_form_metadata_columns(headings: Sequence[str]) -> set[int]:
    """Return the indices of the columns that a form adds, such as "Points - Q" or "Q [Score]"."""
    heading_set = set(headings)
    return {
        index
        for index, heading in enumerate(headings)
        for match in (
            re.fullmatch(r"(?s)[^\W\d][^\d]{1,24}?(?: [-–—]| ?:) (.+)", heading),
            re.fullmatch(r"(?s)(.+) \[[^\d\]]+\]", heading),
        )
        if match and match[1] in heading_set
    }


def _find_header(table: InputTable, labels: Collection[str]) -> InputRow:
    """Return the leading row that names the most `labels`.

    A numeric answer or id can equal a label, so a row above it with an id heading is preferred.
    """
    rows = table.rows[:MAX_HEADER_ROW]
    row_labels = [
        {parse_part_label(cell, labels) for cell in row.cells}.intersection(labels) for row in rows
    ]
    best_index = max(range(len(rows)), key=lambda index: len(row_labels[index]))
    if all(label.isdigit() for label in row_labels[best_index]):
        for row, matches in zip(rows[:best_index], row_labels, strict=False):
            if matches and any(IDENTITY_HEADING_PATTERN.search(cell.lower()) for cell in row.cells):
                return row
    return rows[best_index]


class _ResponseTableParser:
    """A parser that assigns roles to a table's columns and reads its rows as submissions."""

    def __init__(self, table: InputTable, labels: Collection[str]) -> None:
        self.table = table
        self.header = header = _find_header(table, labels)
        self.body = [
            line
            for line in table.rows
            if line.number > header.number and line.cells != header.cells
        ]
        metadata_columns = _find_form_metadata_columns(header.cells)
        headings = ["" if i in metadata_columns else cell for i, cell in enumerate(header.cells)]
        self.answer_columns: dict[str, int] = {}
        column_labels = [parse_part_label(heading, labels) for heading in headings]
        for index, label in enumerate(column_labels):
            if label in labels and self.answer_columns.setdefault(label, index) != index:
                raise ProbgenError(
                    "two columns are headed {label}. Keep one.",
                    ErrorCode.CONFLICT,
                    location=make_location(table, row=header.number),
                    label=label,
                )
        unknown_labels = [
            cell
            for cell, label in zip(headings, column_labels, strict=True)
            if label and label not in labels
        ]
        self.notes: list[str] = []
        if unknown_labels:
            self.notes.append(
                f"The exam has no part for these columns: {format_list(unknown_labels)}."
            )

        other_headings = {
            i: cell for i, cell in enumerate(headings) if cell and not column_labels[i]
        }
        time_columns = self._find_timestamp_columns(other_headings)
        # Full questions as headings identify a form export even if its timestamps were deleted.
        question_columns = [i for i in self.answer_columns.values() if len(headings[i].split()) > 4]
        self.timestamp_columns = sorted(time_columns)[-1:]
        self.is_form = bool(time_columns or metadata_columns or question_columns)
        # Microsoft Forms numbers its responses in a first column, before two of times.
        if {1, 2} <= time_columns:
            other_headings.pop(0, None)
        for index in time_columns:
            other_headings.pop(index, None)
        self._classify_non_answer_columns(other_headings)
        if not self.answer_columns or not (
            self.sender_columns or self.version_columns or self.code_columns
        ):
            raise _NoResponsesError(
                "it needs a row of headings, with id and the parts' labels: id, {labels}.",
                ErrorCode.MISSING_VALUE,
                location=table,
                labels=format_list(sorted(labels, key=compute_label_sort_key), 3),
            )

    def _find_timestamp_columns(self, other_headings: dict[int, str]) -> set[int]:
        """Return the indices of the timestamp columns, excluding manually entered dates."""

        def find_matching_columns(*patterns: re.Pattern[str]) -> set[int]:
            cells = {
                i: [line.get_cell(i)[:60] for line in self.body[:50] if line.get_cell(i)]
                for i in other_headings
            }
            match_counts = {
                i: sum(all(pattern.search(cell) for pattern in patterns) for cell in cells[i])
                for i in other_headings
            }
            return {
                index for index in other_headings if match_counts[index] * 2 > len(cells[index])
            }

        named_columns = {
            index
            for index, cell in other_headings.items()
            if normalize_text(cell) in TIMESTAMP_HEADINGS
        }
        date_columns = find_matching_columns(DATE)
        # A spreadsheet may have dropped the time from a form's first column, or second and third.
        leading_columns = (
            {0}
            if 0 in date_columns
            and not MANUAL_DATE_HEADING_PATTERN.match(normalize_text(other_headings[0]))
            else set()
        )
        return (
            named_columns
            | find_matching_columns(DATE, TIME)
            | find_matching_columns(SERIAL_TIME)
            | leading_columns
            | ({1, 2} if date_columns >= {1, 2} else set())
        )

    def _classify_non_answer_columns(self, other_headings: dict[int, str]) -> None:
        self.role_columns = find_columns_by_role(
            [other_headings.get(i, "") for i in range(len(self.header.cells))]
        )
        assigned_columns = {column for columns in self.role_columns.values() for column in columns}
        normalized_headings = {
            i: " ".join(split_normalized_words(cell))
            for i, cell in other_headings.items()
            if i not in assigned_columns
        }
        self.code_columns = [
            i
            for i, text in normalized_headings.items()
            if CODE_HEADING_PATTERN.search(text) and not IDENTITY_HEADING_PATTERN.search(text)
        ]
        self.version_columns = [
            i
            for i, text in normalized_headings.items()
            if VERSION_HEADING_PATTERN.search(text) and i not in self.code_columns
        ]
        remaining_columns = [
            index
            for index in normalized_headings
            if index not in self.code_columns + self.version_columns
        ]
        self.identity_columns = [
            index
            for index in remaining_columns
            if IDENTITY_HEADING_PATTERN.search(normalized_headings[index])
        ]
        self.unclassified_columns = [
            index for index in remaining_columns if index not in self.identity_columns
        ]
        self.sender_columns = assigned_columns.union(self.identity_columns)
        if self.is_form:
            self.sender_columns.update(self.unclassified_columns)

    def _find_entered_columns(self) -> dict[str, int]:
        """Return the answer columns by label, omitting those that are not yet entered.

        Instructors often enter one problem at a time, so an empty column does not mean that
        every answer is blank.
        """
        row_count = sum(any(map(line.get_cell, self.answer_columns.values())) for line in self.body)
        if self.is_form or row_count < 2:
            return self.answer_columns
        filled_labels = {
            label
            for label, i in self.answer_columns.items()
            if any(line.get_cell(i) for line in self.body)
        }
        started_problems = {compute_label_sort_key(label)[0] for label in filled_labels}
        return {
            label: index
            for label, index in self.answer_columns.items()
            if label in filled_labels
            or (
                row_count < MIN_ROWS_FOR_UNENTERED_PART
                and compute_label_sort_key(label)[0] in started_problems
            )
        }

    def iter_submissions(self) -> Iterator[Submission]:
        """Yield one submission for each body row."""
        entered_columns, table, directory = (
            self._find_entered_columns(),
            self.table,
            str(self.table.path.resolve().parent),
        )
        for line in self.body:
            if any(line.cells[len(self.header.cells) :]):
                raise ProbgenError(
                    "it has more cells than there are headings. Quote any answer that has a comma "
                    "in it.",
                    ErrorCode.INVALID_VALUE,
                    location=make_location(table, row=line.number),
                )
            yield Submission(
                file=table.path.name,
                directory=directory,
                row=f'row {line.number} of "{table.tab}"' if table.tab else f"row {line.number}",
                names=self._extract_identifiers(line),
                hints=_normalize_identifiers(map(line.get_cell, self.unclassified_columns)),
                version=next(
                    iter(
                        _normalize_identifiers(
                            strip_text_guard(line.get_cell(i)) for i in self.version_columns
                        )
                    ),
                    "",
                ),
                code=next(iter(_normalize_identifiers(map(line.get_cell, self.code_columns))), ""),
                answers={
                    label: strip_text_guard(line.get_cell(index))
                    for label, index in entered_columns.items()
                },
                is_typed_by_teacher=not self.is_form,
                timestamp=next(
                    iter(_normalize_identifiers(map(line.get_cell, self.timestamp_columns))), ""
                ),
            )

    def _extract_identifiers(self, line: InputRow) -> tuple[str, ...]:
        email_columns = [
            index
            for index in self.unclassified_columns
            if re.fullmatch(r"\S+@\S+", line.get_cell(index))
        ]
        identifiers = []
        for index in (
            *self.role_columns["id"],
            *self.identity_columns,
            *self.role_columns["email"],
            *email_columns,
        ):
            identifiers.append(line.get_cell(index))
            with suppress(ProbgenError):  # a rounded id matches nobody, but the name still may
                identifiers[-1] = parse_student_id(identifiers[-1])
        full_names = map(line.get_cell, self.role_columns["name"])
        return _normalize_identifiers(
            [
                *identifiers,
                " ".join(extract_student_name(line.get_cell, self.role_columns)),
                *full_names,
            ]
        )
