"""The entry point for reading a question bank. Each format's reader is imported on first use."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from probgen.errors import ErrorCode, ProbgenError, prepend_error_location
from probgen.inputs.banks import detection
from probgen.inputs.banks.detection import TextFormat, build_invalid_file_error
from probgen.inputs.banks.images import BankImages
from probgen.inputs.banks.questions import BankEntry
from probgen.inputs.banks.validation import validate_entry, validate_question_count
from probgen.inputs.files import decode_text, read_bytes

if TYPE_CHECKING:
    from probgen.inputs.banks.archive import Archive

BANK_SUFFIXES = tuple(".docx .txt .gift .xml .zip .imscc .csv .tsv .xlsx .xls .ods".split())
"""The usual suffixes of bank files. The format is detected from the content."""
MAX_MEGABYTES = 50
MAX_LINE_COUNT = 250_000
_NO_QUESTIONS = (
    'no questions were found in it. Number each question ("1."), letter its options ("a."), and '
    "put * before the right one. Aiken, GIFT, Moodle XML, Canvas QTI, spreadsheets and flashcards "
    "are also read."
)
_NO_COLUMNS = (
    'its columns were not recognized. Add a header row such as "Question, A, B, C, D, Answer", '
    '"Question, Correct, Wrong 1, Wrong 2" or "Term, Definition".'
)


class Bank(Struct, frozen=True):
    """The content of a bank file."""

    entries: tuple[BankEntry, ...]
    """The usable and the rejected questions, in file order."""
    format_name: str
    notes: tuple[str, ...]
    """Sentences about the whole file, such as on text that belongs to no question."""
    images: BankImages


_ReaderResult = tuple[str, list[BankEntry]]
"""A format's name, and the entries before validation."""


class _FormatDispatcher:
    """A selector of the reader for one file."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self._path, self._encoding = path, encoding
        self.images = BankImages(path.parent)
        self.notes: list[str] = []

    def read(self, content: bytes) -> _ReaderResult:
        """Return the format and entries of `content`."""
        detection.validate_signature(content)
        if content.startswith(detection.ZIP_SIGNATURES):
            return self._read_zip(content)
        if content.startswith(detection.OLE_SIGNATURE):
            return self._require_table(None)
        if detection.is_xml(content):
            return self._read_xml(content)
        text = decode_text(self._path, content, self._encoding).removeprefix("\ufeff")
        for line_ending in ("\r\n", "\r", "\x85", "\u2028", "\u2029"):
            text = text.replace(line_ending, "\n")
        return self._read_text(text)

    def _read_zip(self, content: bytes) -> _ReaderResult:
        from probgen.inputs.banks.archive import Archive

        archive = Archive(content)
        detection.validate_member_names(archive.names)
        if any(name.startswith("word/document") for name in archive.names):
            from probgen.inputs.banks.lists.reader import read_list
            from probgen.inputs.banks.word.reader import read_word_lines

            return "Word", read_list(read_word_lines(archive, self.images, self.notes), self.notes)[
                0
            ]
        if "mimetype" in archive.names and b"opendocument.text" in archive.read("mimetype"):
            raise build_invalid_file_error("it is an OpenDocument text. Save it as .docx.")
        if "content.xml" in archive.names or "xl/workbook.xml" in archive.names:
            return self._require_table(archive)
        return self._read_qti(content)

    def _read_xml(self, content: bytes) -> _ReaderResult:
        from probgen.inputs.banks.xml_tree import get_root_name

        root_name = get_root_name(content)
        if root_name.lower() == "html":
            raise build_invalid_file_error(
                "it is a web page. Open it in Word, and save it as .docx."
            )
        if root_name not in ("quiz", "question"):
            return self._read_qti(content)
        from probgen.inputs.banks.moodle.xml import read_moodle_xml

        return "Moodle XML", read_moodle_xml(content, self.images, self.notes)

    def _read_qti(self, content: bytes) -> _ReaderResult:
        from probgen.inputs.banks.qti.reader import read_qti

        return "QTI", read_qti(content, self.images, self.notes)

    def _read_table(self, archive: "Archive | None") -> _ReaderResult | None:
        from probgen.inputs.banks.tables.reader import read_spreadsheet

        entries, has_flashcards = read_spreadsheet(self._path, self._encoding, archive, self.notes)
        return (
            None
            if entries is None
            else ("flashcards" if has_flashcards else "spreadsheet", entries)
        )

    def _require_table(self, archive: "Archive | None") -> _ReaderResult:
        if result := self._read_table(archive):
            return result
        raise build_invalid_file_error(_NO_COLUMNS)

    def _read_list(self, text: str) -> _ReaderResult:
        from probgen.inputs.banks.lists.reader import read_list
        from probgen.inputs.banks.lists.source import split_text_lines

        entries, is_numbered = read_list(split_text_lines(text), self.notes)
        return "numbered list" if is_numbered else "Aiken", entries

    def _read_text(self, text: str) -> _ReaderResult:
        if not text.strip():
            raise ProbgenError(
                "it is empty. Check that it is the right file.", ErrorCode.MISSING_VALUE
            )
        if text.count("\n") > MAX_LINE_COUNT:
            raise ProbgenError(
                "it has over {max_line_count:,} lines. Split it into several files.",
                ErrorCode.LIMIT_EXCEEDED,
                max_line_count=MAX_LINE_COUNT,
            )
        match detection.detect_text_format(text):
            case TextFormat.ANKI:
                from probgen.inputs.banks.tables.flashcards import read_anki

                return "flashcards", read_anki(text, self.images, self.notes)
            case TextFormat.GIFT:
                from probgen.inputs.banks.moodle.gift import read_gift

                return "GIFT", read_gift(text, self.images, self.notes)
            case TextFormat.TABLE:
                return self._require_table(None)
            case TextFormat.LIST if self._path.suffix.lower() in (".csv", ".tsv"):
                return self._read_table(None) or self._read_list(text)
            case TextFormat.LIST:
                return self._read_list(text)
        return self._read_unmarked_text(text)

    def _read_unmarked_text(self, text: str) -> _ReaderResult:
        from probgen.inputs.banks.tables.flashcards import find_card_separator, read_quizlet

        is_csv = self._path.suffix.lower() == ".csv"
        if detection.has_numbered_lines(text) and not is_csv:
            return self._read_list(text)
        if "\n" not in text.strip() and text.count("\t") > 1 and ";" in text:
            # Quizlet can put a semicolon between cards in place of a line break.
            text = re.sub(r";(?=[^;\t]*\t|\s*$)", "\n", text)
        separator = find_card_separator(text)
        if is_csv or detection.has_many_columns(text):
            if result := self._read_table(None):
                return result
            if is_csv or not separator or separator.pattern[0] in ",;":
                raise build_invalid_file_error(_NO_COLUMNS)
        if separator:
            return "flashcards", read_quizlet(text, separator, self.images, self.notes)
        return self._read_list(text)


def read_bank(path: Path, encoding: str | None = None) -> Bank:
    """Return the bank in `path`. Raises ProbgenError if the file as a whole is unreadable."""
    content, dispatcher = read_bytes(path, MAX_MEGABYTES), _FormatDispatcher(path, encoding)
    try:
        format_name, entries = dispatcher.read(content)
        validate_question_count(len(entries))
        if not entries:
            raise build_invalid_file_error(_NO_QUESTIONS)
    except ProbgenError as error:
        if error.locations and error.locations[0].file:
            raise
        with prepend_error_location(path):
            raise
    notes = dispatcher.notes
    return Bank(tuple(map(validate_entry, entries)), format_name, tuple(notes), dispatcher.images)
