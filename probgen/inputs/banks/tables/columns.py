"""Identification of the role of each column, from its heading or else from its content."""

import re
from collections import defaultdict
from collections.abc import Sequence
from enum import IntEnum, auto

from probgen.errors import ErrorCode, ProbgenError
from probgen.inputs.banks.answer_text import TYPES_BY_NAME, resolve_answer
from probgen.inputs.tabular.table import InputRow
from probgen.model.name_matching import normalize_text

MIN_RESOLVED_FRACTION = 0.6
"""The fraction of rows whose answers must name an option, for a layout without a header."""
SAMPLE_ROW_COUNT = 100


class Role(IntEnum):
    """The meaning of a column."""

    STEM = auto()
    OPTION = auto()
    OPTION_LIST = auto()
    WRONG = auto()
    ANSWER = auto()
    TOLERANCE = auto()
    FEEDBACK = auto()
    OPTION_FEEDBACK = auto()
    CATEGORY = auto()
    POINTS = auto()
    TYPE = auto()
    TITLE = auto()
    NUMBER = auto()
    PASSAGE = auto()
    PICTURE = auto()
    TERM = auto()
    DEFINITION = auto()
    UNKNOWN = auto()


Columns = dict[Role, list[int]]
LAST_CELL = -1
"""The column index of an answer that is the last non-empty cell of its row."""
_OPTION_WORD = (
    r"(?:option|choice|answer|alternative|response|opt|ans|antwort|reponse|respuesta|opcion|opcao"
    r"|alternativa|choix)"
)
_LABEL = r"(?:[a-t]|\d\d?)"
_HEADING_PATTERNS = {
    Role.NUMBER: r"(?:question|q|item|s|sl|sr)?(?:no|nr|num|number)|n",
    Role.STEM: r"(?:question|item|q)s?(?:text|stem|wording|prompt|body)?|stem|prompt|statement|text"
    r"|problem|frage|fragetext|pregunta|pergunta|questao|enonce|enunciado",
    Role.ANSWER: rf"(?:correct|right|accepted|richtige|bonne){_OPTION_WORD}?s?(?:letter|number|text"
    r"|index|\d)?|answers?(?:key|letter|index)?|key|ans|antwort|losung|reponse(?:correcte)?"
    r"|respuesta(?:correcta)?|resposta(?:correta)?|correcta",
    Role.OPTION_LIST: r"(?:answer)?(?:options|choices)|alternatives",
    Role.OPTION: rf"(?:answer)?{_OPTION_WORD}?{_LABEL}|option|choice",
    Role.WRONG: rf"(?:wrong|incorrect|distract[oe]r|foil|falsche?){_OPTION_WORD}?s?{_LABEL}?",
    Role.TOLERANCE: r"tolerance|margin",
    Role.FEEDBACK: r"(?:general|answer)?(?:feedback|explanation)|rationale|solution|erklarung"
    r"|explication|explicacion",
    Role.OPTION_FEEDBACK: rf"feedback(?:for)?{_OPTION_WORD}?{_LABEL}"
    rf"|{_OPTION_WORD}?{_LABEL}feedback",
    Role.CATEGORY: r"(?:sub)?(?:category|topic)|chapter|unit|section|module|subject|deck|kategorie"
    r"|thema|categorie|categoria|tema",
    Role.POINTS: r"points?|pts|marks?|score|weight|defaultmark|pointvalue|punkte|puntos|pontos",
    Role.TYPE: r"(?:question|item|q)?type|kind|typ|tipo",
    Role.TITLE: r"(?:question|item)?(?:title|name|id)|titleid|titel|titre|titulo",
    Role.PASSAGE: r"passage|scenario|context|stimulus",
    Role.PICTURE: r"(?:question)?(?:image|picture|figure)(?:link|url|file)?",
    Role.TERM: r"terms?|front|word|concept|begriff|terme|termino|termo",
    Role.DEFINITION: r"definitions?|back|meaning|description|definicion|definicao",
}
_HEADING = re.compile("|".join(f"(?P<{role.name}>{p})" for role, p in _HEADING_PATTERNS.items()))


def normalize_heading(heading: str) -> str:
    """Return `heading` in lower-case letters and digits, without a hint such as "(optional)"."""
    heading = re.sub(r"(?s)\s[-–]\s\D{3}.*|\([^()]{4,}\)|\n\D{4}.*", "", heading[:200])
    return normalize_text(re.sub(r"#\s*$", "number", heading))


def find_heading_roles(cells: Sequence[str]) -> Columns | None:
    """Return the columns of each role if `cells` is a header row, or None."""
    columns: Columns = defaultdict(list)
    headings = list(map(normalize_heading, cells))
    for index, heading in enumerate(headings):
        if heading:
            match = _HEADING.fullmatch(heading)
            columns[Role[match.lastgroup or ""] if match else Role.UNKNOWN].append(index)
    if not columns[Role.ANSWER]:
        for index in [i for i in columns[Role.FEEDBACK] if headings[i] == "solution"]:
            columns[Role.FEEDBACK].remove(index)
            columns[Role.ANSWER].append(index)
    has_answers = any(columns[role] for role in (Role.ANSWER, Role.OPTION, Role.OPTION_LIST))
    if columns[Role.STEM] and has_answers:
        columns[Role.UNKNOWN] += columns.pop(Role.TERM, []) + columns.pop(Role.DEFINITION, [])
        labels = [get_option_label(cells[index]) for index in columns[Role.OPTION]]
        if len(set(labels)) == len(labels):
            columns[Role.OPTION].sort(key=lambda index: get_option_label(cells[index]).zfill(2))
        return columns
    return columns if columns[Role.TERM] and columns[Role.DEFINITION] else None


def get_option_label(heading: str) -> str:
    """Return the letter or number in the heading of an option or its feedback."""
    return re.sub(rf"feedback(?:for)?|{_OPTION_WORD}", "", normalize_heading(heading))


def _count_resolved(rows: Sequence[InputRow], stem_index: int, answer_index: int) -> int:
    """Return the number of `rows` whose cell `answer_index` names one of the other cells."""
    count = 0
    for row in rows:
        cells = list(filter(None, row.cells[stem_index + 1 :]))
        if len(cells) > 2:
            answer = cells.pop(-1 if answer_index == LAST_CELL else 0)
            try:
                count += bool(resolve_answer(answer, cells))
            except ProbgenError as error:
                count += error.code is ErrorCode.AMBIGUOUS_INPUT
    return count


def infer_columns(rows: Sequence[InputRow]) -> Columns | None:
    """Return the roles in a table without a header, or None if its layout is not evident.

    The question may follow a number and a type. The answer is the next cell or the last one.
    """
    width = max(len(row.cells) for row in rows)
    rows = [row for row in rows if sum(map(bool, row.cells)) > 1][:SAMPLE_ROW_COUNT]
    columns: Columns = defaultdict(list)
    stem_index = 0
    while rows and stem_index < width:
        cells = [row.get_cell(stem_index) for row in rows]
        if all(re.fullmatch(r"(?:Q?\d+[.)]?)?", cell) for cell in cells):
            columns[Role.NUMBER].append(stem_index)
        elif all(normalize_text(cell) in TYPES_BY_NAME for cell in cells):
            columns[Role.TYPE].append(stem_index)
        else:
            break
        stem_index += 1
    columns[Role.STEM] = [stem_index]
    choice_rows = [row for row in rows if sum(map(bool, row.cells[stem_index:])) > 3]
    threshold = max(MIN_RESOLVED_FRACTION * len(choice_rows), 1)
    last_count, next_count, starred_count = (
        _count_resolved(choice_rows, stem_index, LAST_CELL),
        _count_resolved(choice_rows, stem_index, stem_index + 1),
        sum(any(cell.startswith("*") for cell in row.cells) for row in choice_rows),
    )
    if starred_count >= threshold:
        columns[Role.OPTION] = list(range(stem_index + 1, width))
    elif last_count >= threshold and last_count > next_count:
        columns[Role.ANSWER], columns[Role.OPTION] = [LAST_CELL], list(range(stem_index + 1, width))
    elif next_count >= threshold and next_count > last_count:
        columns[Role.ANSWER] = [stem_index + 1]
        columns[Role.OPTION] = list(range(stem_index + 2, width))
    else:
        return None
    return columns
