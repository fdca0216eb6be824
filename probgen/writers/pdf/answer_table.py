"""Builds the table of final answers, one row per version, for fast manual grading."""

from collections.abc import Iterator, Sequence

from probgen.answer_kinds.registry import get_answer_kind
from probgen.model.document import Block, Paragraph, Section, Styled, Table, to_unicode_minus
from probgen.model.record import Version, compute_label_sort_key

MAX_COLUMN_COUNT = 10
MAX_TEXT_LENGTH = 14
ROWS_PER_TABLE = 36
MAX_UNCHUNKED_ROW_COUNT = 6 * ROWS_PER_TABLE
AnswerRow = tuple[str, str, str, dict[str, str]]


class AnswerTable:
    """The final answers to the parts with one correct answer, for every version."""

    def __init__(self) -> None:
        self.rows: list[AnswerRow] = []
        self.labels: set[str] = set()

    def add_version(self, version: Version, sheet_code: str) -> None:
        """Add a row with the final answers of `version`."""
        answers = {}
        for problem in version.problems:
            for part in problem.parts:
                if (kind := get_answer_kind(part)).is_autograded:
                    answers[part.label] = kind.format_short_key(part)
                    self.labels.add(part.label)
        self.rows.append((version.id, version.name or "", sheet_code, answers))

    def _get_sorted_labels(self) -> list[str]:
        return sorted(self.labels, key=compute_label_sort_key)

    def iter_csv_rows(self) -> Iterator[list[str]]:
        """Yield the header row, then one row per version."""
        labels = self._get_sorted_labels()
        yield ["id", "name", *labels, "code"]
        for version_id, name, code, answers in self.rows:
            yield [version_id, name, *(answers.get(label, "") for label in labels), code]

    def iter_report_chunks(self) -> Iterator[list[Section]]:
        """Yield the report's sections, in chunks above `MAX_UNCHUNKED_ROW_COUNT` rows."""
        chunk_size = (
            MAX_UNCHUNKED_ROW_COUNT if len(self.rows) <= MAX_UNCHUNKED_ROW_COUNT else ROWS_PER_TABLE
        )
        for start in range(0, len(self.rows), chunk_size):
            yield self._build_sections(self.rows[start : start + chunk_size])

    def _build_sections(self, rows: Sequence[AnswerRow]) -> list[Section]:
        note = "An answer that differs slightly may be right: the keys give the accepted ranges."
        return [Section("", (Paragraph((note,)), *_build_tables(self._get_sorted_labels(), rows)))]


def _format_cell(answer: str) -> str:
    """Return a number with a true minus sign, or a text cut to `MAX_TEXT_LENGTH` characters."""
    if not any(map(str.isalpha, answer)):
        return to_unicode_minus(answer)
    return answer if len(answer) <= MAX_TEXT_LENGTH else f"{answer[: MAX_TEXT_LENGTH - 1]}…"


def _build_tables(labels: list[str], answer_rows: Sequence[AnswerRow]) -> Iterator[Block]:
    max_name_length = max(len(name or version_id) for version_id, name, *_ in answer_rows)
    column_count = MAX_COLUMN_COUNT - min(max_name_length, 30) // 6
    for first_column in range(0, len(labels), column_count):
        columns = labels[first_column : first_column + column_count]
        header = tuple((Styled(text, "bold"),) for text in ("Version", "Code", *columns))
        for start in range(0, len(answer_rows), ROWS_PER_TABLE):
            rows = tuple(
                (
                    (f"{name[:22]} ({version_id[:12]})" if name else version_id,),
                    (code,),
                    *((_format_cell(answers.get(label, "")),) for label in columns),
                )
                for version_id, name, code, answers in answer_rows[start : start + ROWS_PER_TABLE]
            )
            yield Table("ll" + "r" * len(columns), header, rows, style="grid")
