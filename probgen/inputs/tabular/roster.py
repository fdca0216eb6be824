"""Reading of a roster from an LMS export, a spreadsheet or a plain list of names."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from probgen.errors import (
    ErrorCode,
    Message,
    OptionName,
    PerInterfaceMessage,
    ProbgenError,
    format_list,
    make_location,
    prepend_error_location,
)
from probgen.inputs.tabular.column_headers import (
    HEADINGS_BY_ROLE,
    ColumnsByRole,
    extract_student_name,
    find_columns_by_role,
    parse_student_id,
    split_full_name,
)
from probgen.inputs.tabular.mojibake import validate_name_encoding
from probgen.inputs.tabular.table import (
    MAX_HEADER_ROW,
    InputRow,
    InputTable,
    read_tables,
    strip_text_guard,
)
from probgen.inputs.toml_file import resolve_name
from probgen.model.name_matching import normalize_text
from probgen.model.record import Lms, Student

LMS_SIGNATURE_HEADINGS: dict[Lms, str] = {
    "canvas": "sisloginid",
    "brightspace": "endoflineindicator",
    "blackboard": "lastaccess letzterzugriff dernieracces ultimoacceso ultimoacesso",
    "moodle": "groups gruppen groupes grupos",
}
# These patterns match text that is normalized to lower-case letters and digits.
NON_STUDENT_PATTERN = re.compile(
    r"(grand|sub|class)?totals?(of|de|n)?\d*(students|enrolled|alumnos|alunos|estudiantes)?\d*"
    r"|(class)?average|(student|head)?count\d*"
    r"|numberofstudents\d*|summe|gesamt|anzahl|effectif|moyenne|promedio"
    r"|studenttest|teststudent|testteilnehmer(in)?|teilnehmertest|etudiant(de)?test|testetudiant"
    r"|(estudiante|alumno)deprueba|pruebaestudiantede|depruebaestudiante|(aluno|estudante)(de)?teste"
    r"|adminuser|zzdemozzstudent|.*previewuser"
)
METADATA_ROW_PATTERN = re.compile(
    r"pointspossible|(manual|automatic)posting|muted|points|date|sum|mean"
)
SECTION_DIVIDER_PATTERN = re.compile(
    r"(period|section|class|group|block|hour|gruppe|groupe|grupo|turma)\d+[a-z]?"
)
ROLE_HEADINGS = "role roles rolle rollen rol papel papeis funcao".split()
STAFF_ROLE_PATTERN = re.compile(
    r"teach|instruct|lectur|tutor|manager|designer|observer|grader|admin|^ta$|trainer|dozent|lehr"
    r"|enseign|profes|docente|gest|moderador"
)
STUDENT_ROLE_PATTERN = re.compile(r"student|learner|teilnehm|schuler|etudiant|eleve|estud|alum?no")
MAX_NAME_LENGTH = 100


class RosterEntry(Struct, frozen=True):
    """A student on the roster, with the source row and tab."""

    id: str
    name: str
    student: Student
    row: int
    tab: str


class Roster(Struct, frozen=True):
    """The students read from a roster file, with the skipped rows and any notes."""

    students: list[RosterEntry]
    skipped_rows: list[str]
    notes: list[str | Message]


class _MissingHeaderError(ProbgenError):
    """Raised for a table that has no header row and is not a plain list of names."""


def read_roster(
    path: Path, custom_headings: Mapping[str, str] | None = None, encoding: str | None = None
) -> Roster:
    """Read the roster at `path`. `custom_headings` overrides the heading for some roles."""
    custom_headings = {
        resolve_name("roster column role", role, HEADINGS_BY_ROLE): name
        for role, name in (custom_headings or {}).items()
    }
    tables, parsers = read_tables(path, encoding), list[_RosterTableParser]()
    failures: list[tuple[InputTable, _MissingHeaderError]] = []
    for table in tables:
        try:
            parsers.append(
                _RosterTableParser(table, custom_headings, is_assumed_western=not encoding)
            )
        except _MissingHeaderError as error:
            failures.append((table, error))
    candidates = (
        [parser for parser in parsers if parser.header]
        or [parser for parser in parsers if _is_name_list(parser.table)]
        or parsers[:1]
    )
    for table, failure in failures:
        if not candidates or candidates[0].is_headerless_match(table):
            raise failure
    primary = max(
        candidates, key=lambda parser: bool(parser.columns["id"] + parser.columns["email"])
    )
    parsers = [parser for parser in candidates if primary.has_similar_layout(parser)]
    skipped_tables = (
        table for table in tables if all(table is not parser.table for parser in parsers)
    )
    skipped_rows = [
        f'tab "{table.tab}", which is not laid out as a class list' for table in skipped_tables
    ]
    students = _merge_tabs(path, [list(parser.iter_students()) for parser in parsers])
    if not students:
        raise ProbgenError(
            "it lists no students. Check that it is the right file.",
            ErrorCode.INVALID_VALUE,
            location=path,
        )
    skipped_rows += [row for parser in parsers for row in parser.skipped_rows]
    return Roster(
        students,
        skipped_rows,
        [note for parser in parsers[:1] for note in parser.iter_notes(students)],
    )


def _is_name_list(table: InputTable) -> bool:
    """Return whether most rows of the headerless `table` resemble personal names."""
    texts = [" ".join(line.cells).strip() for line in table.rows]
    names = [
        text
        for text in texts
        if len(text.split()) <= 6 and not re.search(r"[:!?]|\w{3}\.|\d$", text)
    ]
    capitalized_names = [name for name in names if not name.split()[-1].islower() or name.islower()]
    return len(capitalized_names) * 2 > len(texts)


def _merge_tabs(path: Path, tabs: list[list[RosterEntry]]) -> list[RosterEntry]:
    """Return the students of all `tabs`, omitting those that repeat an earlier tab."""
    students: dict[str, RosterEntry] = {}
    id_counts: Counter[str] = Counter()
    tabs = [tab for tab in tabs if tab]
    for tab in tabs:
        known_names = {entry.name for entry in students.values()}
        names = {entry.name for entry in tab}
        repeated_names = (
            known_names & names
            if len(known_names & names) * 2 > min(len(known_names), len(names))
            else ()
        )
        for new_entry in (
            entry for entry in tab if entry.student.ids or entry.name not in repeated_names
        ):
            if not new_entry.student.ids:
                id_counts[new_entry.id] += 1
                new_entry = replace(
                    new_entry, id=f"{new_entry.id}-{id_counts[new_entry.id]}".removesuffix("-1")
                )
            if len(tabs) > 1 and not new_entry.student.section:
                new_entry = replace(
                    new_entry, student=replace(new_entry.student, section=new_entry.tab)
                )
            existing_entry = students.setdefault(new_entry.id.casefold(), new_entry)
            if existing_entry is not new_entry and (
                existing_entry.tab == new_entry.tab or existing_entry.name != new_entry.name
            ):
                row_description = f"rows {existing_entry.row} and {new_entry.row}"
                if new_entry.tab:
                    row_description = (
                        f'row {existing_entry.row} of tab "{existing_entry.tab}" and '
                        f'row {new_entry.row} of "{new_entry.tab}"'
                    )
                raise ProbgenError(
                    '{path}, {row_description}: both have the id "{new_entry_id}". Remove one '
                    "row, or correct its id.",
                    ErrorCode.CONFLICT,
                    path=path,
                    row_description=row_description,
                    new_entry_id=new_entry.id,
                )
    return list(students.values())


class _RosterTableParser:
    """A parser for one table of a roster file."""

    def __init__(
        self, table: InputTable, custom_headings: Mapping[str, str], is_assumed_western: bool
    ) -> None:
        self.table = table
        self.header, self.columns = _find_header(table, custom_headings)
        self.is_assumed_western = is_assumed_western and table.encoding == "cp1252"
        headings = list(map(normalize_text, self.header.cells)) if self.header else []
        self.role_columns = [index for index, name in enumerate(headings) if name in ROLE_HEADINGS]
        candidate_systems = (
            lms
            for lms, signatures in LMS_SIGNATURE_HEADINGS.items()
            if {*signatures.split()} & {*headings}
        )
        self.lms = next(
            (lms for lms in candidate_systems if self._has_lms_key_column(lms, headings)), None
        )
        self.skipped_rows: list[str] = []

    def has_similar_layout(self, other: "_RosterTableParser") -> bool:
        """Return whether the columns of `other` indicate that it is also a list of students."""
        if self.columns["id"] + self.columns["email"]:
            return bool(other.columns["id"] + other.columns["email"])
        headings, other_headings = (
            set(map(normalize_text, parser.header.cells if parser.header else ()))
            for parser in (self, other)
        )
        return all(
            len(heading_set) > 1 for heading_set in (headings, other_headings)
        ) or headings - {""} == other_headings - {""}

    def is_headerless_match(self, table: InputTable) -> bool:
        """Return whether each row of `table` has a name and an id in this table's columns."""
        id_columns, name_columns = (
            self.columns["id"],
            self.columns["name"] or self.columns["last_name"],
        )
        return bool(id_columns and name_columns) and all(
            re.search(r"\d", line.get_cell(id_columns[0]))
            and re.fullmatch(r"\D+", line.get_cell(name_columns[0]))
            for line in table.rows
        )

    def _has_lms_key_column(self, lms: Lms, headings: list[str]) -> bool:
        id_headings = [headings[column] for column in self.columns["id"]]
        return {
            "canvas": "id" in id_headings,
            "blackboard": any(
                re.search("user|nutzer|utilis|utiliz|usuario", heading) for heading in id_headings
            ),
            "moodle": bool(self.columns["email"]),
        }.get(lms, True)

    def iter_notes(self, students: list[RosterEntry]) -> Iterator[str | Message]:
        """Yield warnings about possible staff rows and an assumed encoding."""
        if self.lms == "moodle" and not self.role_columns:
            yield Message(
                "Moodle's list does not say who teaches. Name any staff on it in {option}.",
                option=OptionName("leave_out"),
            )
        non_ascii_names = [entry.name for entry in students if not entry.name.isascii()]
        if self.is_assumed_western and non_ascii_names:
            yield (
                f"Read as Western European text: {format_list(non_ascii_names, 3)}. If that "
                "misspells anyone, set the encoding."
            )

    def iter_students(self) -> Iterator[RosterEntry]:
        """Yield an entry for each student row, and add other rows to `skipped_rows`."""
        table, header = self.table, self.header
        for line in table.rows:
            if header and line.cells == header.cells:
                continue
            is_preamble = line.number < header.number if header else _is_title_row(table, line)
            with prepend_error_location(make_location(table, row=line.number)):
                entry = None if is_preamble else self._parse_student(line)
            if entry:
                yield entry
            else:
                location = (
                    f'row {line.number} of "{table.tab}"' if table.tab else f"row {line.number}"
                )
                self.skipped_rows.append(f'{location} ("{next(filter(None, line.cells))[:30]}")')

    def _parse_student(self, line: InputRow) -> RosterEntry | None:
        header, columns = self.header, self.columns
        row_text = " ".join(", ".join(filter(None, line.cells)).split())
        first, last = (
            extract_student_name(line.get_cell, columns) if header else split_full_name(row_text)
        )
        name = f"{first} {last}".strip()
        keys = (
            parse_student_id(line.get_cell(column)) for column in columns["id"] + columns["email"]
        )
        ids = tuple(dict.fromkeys(filter(None, keys)))
        if self._is_non_student_row(line, name, ids):
            return None
        used_columns = sorted(
            {column for role_columns in columns.values() for column in role_columns}
        )
        self._validate_cells(
            line, [line.get_cell(column) for column in used_columns] if header else line.cells
        )
        if any(len(text) > MAX_NAME_LENGTH for text in (name, *ids)):
            raise ProbgenError(
                "a name or id has over {max_name_length} characters. Put one student on each row.",
                ErrorCode.LIMIT_EXCEEDED,
                max_name_length=MAX_NAME_LENGTH,
            )
        if self.table.delimiter:
            validate_name_encoding(name, is_assumed_western=self.is_assumed_western)
        student = Student(
            ids=ids,
            surname=last,
            section=next(
                filter(
                    None, (" ".join(line.get_cell(column).split()) for column in columns["section"])
                ),
                "",
            ),
            lms=self.lms,
            columns={
                header.cells[column]: strip_text_guard(line.get_cell(column))
                for column in used_columns
            }
            if header
            else {},
        )
        student_id = ids[0] if ids else _create_slug_id(name)
        return RosterEntry(student_id, name or student_id, student, line.number, self.table.tab)

    def _is_non_student_row(self, line: InputRow, name: str, ids: tuple[str, ...]) -> bool:
        texts = [normalize_text(name), normalize_text(line.cells[0])]
        role = normalize_text(" ".join(map(line.get_cell, self.role_columns)))
        return bool(
            not (texts[0] or ids)
            or line.cells[0].startswith("# ")
            or NON_STUDENT_PATTERN.fullmatch(texts[0])
            or (not ids and SECTION_DIVIDER_PATTERN.fullmatch(texts[0]))
            or (line is self.table.rows[-1] and not name and self._is_row_count(ids))
            or (NON_STUDENT_PATTERN.fullmatch(texts[1]) and not re.search(r"[^\W\d]{2}.* ", name))
            or any(student_id.lower().endswith("_previewuser") for student_id in ids)
            # Canvas gives every student an ID, so a row without one is metadata, in any language.
            or (not ids and (self.lms == "canvas" or METADATA_ROW_PATTERN.fullmatch(texts[0])))
            or (STAFF_ROLE_PATTERN.search(role) and not STUDENT_ROLE_PATTERN.search(role))
        )

    def _is_row_count(self, ids: tuple[str, ...]) -> bool:
        has_names = self.columns["name"] or self.columns["last_name"]
        return bool(has_names) and ids[0].isdecimal() and int(ids[0][:9]) < len(self.table.rows)

    def _validate_cells(self, line: InputRow, used_cells: list[str]) -> None:
        if self.table.delimiter and any("\n" in cell or "\r" in cell for cell in used_cells):
            raise ProbgenError(
                "a quote runs on over several lines. Close it, and put one student on each row.",
                ErrorCode.INVALID_VALUE,
            )
        if (
            self.header
            and self.table.delimiter == ","
            and self._has_shifted_cells(line, self.header)
        ):
            raise ProbgenError(
                "a comma in the name has pushed the cells out of their columns. Put the name in "
                'quotes, as in "Wu, Al", or give the surname a heading of its own.',
                ErrorCode.INVALID_VALUE,
            )

    def _has_shifted_cells(self, line: InputRow, header: InputRow) -> bool:
        """Return whether an unquoted name such as "Wu, Al" was split into two cells."""
        if not self.columns["name"] or self.columns["last_name"]:
            return any(line.cells[len(header.cells) :]) and not re.search(
                r"[\d@]", "".join(map(line.get_cell, self.columns["id"] + self.columns["email"]))
            )
        name_column = self.columns["name"][0]
        is_given_name = re.fullmatch(
            r"[^\W\d_]+([ .'’-]+[^\W\d_]+)*\.?", line.get_cell(name_column + 1)
        )
        if not is_given_name or "," in line.get_cell(name_column):
            return False
        is_in_id_column = name_column + 1 in self.columns["id"] + self.columns["email"]
        return any(line.cells[len(header.cells) :]) or (
            is_in_id_column
            and line.get_cell(name_column + 1).istitle()
            and " " not in line.get_cell(name_column)
            and bool(re.search(r"[\d@]", line.get_cell(name_column + 2)))
        )


def _is_title_row(table: InputTable, line: InputRow) -> bool:
    """Return whether `line` is the title of a plain list, such as "Period 3" or "My class:"."""
    if line is not table.rows[0]:
        return False
    first, *rest = ("".join(split_full_name(" ".join(line.cells))) for line in table.rows)
    has_unusual_digits = re.search(r"\d", first) and not all(
        re.search(r"\d", name) for name in rest[:3]
    )
    return bool(rest and (has_unusual_digits or first.strip().endswith(":")))


def _find_header(
    table: InputTable, custom_headings: Mapping[str, str]
) -> tuple[InputRow | None, ColumnsByRole]:
    """Return the header row, or None for a plain list, and the columns for each role."""
    widths = Counter(sum(map(bool, line.cells)) for line in table.rows)
    for line in table.rows[:MAX_HEADER_ROW]:
        columns, filled_count = (
            find_columns_by_role(line.cells, custom_headings),
            sum(map(bool, line.cells)),
        )
        has_name = columns["name"] or (columns["last_name"] and columns["first_name"])
        has_key = columns["id"] or columns["email"] or columns["first_name"] or columns["last_name"]
        # Without a name column, the others may well be names under headings that we do not know.
        is_complete = has_name or (
            has_key
            and filled_count
            == len({column for role_columns in columns.values() for column in role_columns})
        )
        is_title = filled_count == 1 and widths[1] * 2 <= len(table.rows) and len(widths) > 1
        if is_complete and not is_title and all(columns[role] for role in custom_headings):
            key_heading = line.cells[
                (columns["name"] or columns["last_name"] or columns["id"] or [0])[0]
            ]
            if line.cells.count(key_heading) > 1:
                raise ProbgenError(
                    'two columns are headed "{key_heading}". Put lists that stand side by side '
                    "under one another, or on tabs of their own.",
                    ErrorCode.CONFLICT,
                    location=make_location(table, row=line.number),
                    key_heading=key_heading,
                )
            return line, columns

    rows = [
        line
        for line in table.rows
        if not NON_STUDENT_PATTERN.fullmatch(normalize_text(line.cells[0]))
    ]
    max_width = max((sum(map(bool, line.cells)) for line in rows), default=1)
    has_codes = any(re.search(r"[\d@]", cell) for line in rows for cell in line.cells)
    # In a text file, "Muñoz, José" is one name.
    is_name_list = max_width == 1 or (
        max_width == 2 and not has_codes and table.delimiter == "," and table.path.suffix != ".csv"
    )
    if is_name_list and not custom_headings:
        return None, {role: [] for role in HEADINGS_BY_ROLE}
    widest_line = next(line for line in table.rows if sum(map(bool, line.cells)) == max(widths))
    row_text = format_list(f'"{cell}"' for cell in widest_line.cells if cell)
    option = OptionName("roster_columns")
    location_hint = PerInterfaceMessage(
        'in the exam file: {option} = {{ last_name = "...", first_name = "...", id = "..." }}',
        "under {option}",
        option=option,
    )
    raise _MissingHeaderError(
        "no row has {expected}. Row {widest_line_number} reads {row_text}. Add a first row such as "
        "Last name,First name,ID, or name its headings {location_hint}.",
        ErrorCode.INVALID_VALUE,
        location=table,
        expected=Message("the headings in {option}", option=option)
        if custom_headings
        else "a heading for names",
        widest_line_number=widest_line.number,
        row_text=row_text,
        location_hint=location_hint,
    )


def _create_slug_id(name: str) -> str:
    """Return an id derived only from `name`, for a student who has none."""
    letters = "".join(
        character
        for character in unicodedata.normalize("NFKD", name)
        if not unicodedata.combining(character)
    )
    slug = re.sub(r"[^a-z0-9]+", "-", re.sub("['’]", "", letters.lower())).strip("-")
    if slug and all(character.isascii() for character in letters if character.isalpha()):
        return slug
    return f"{slug or 'student'}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"
