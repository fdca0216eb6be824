"""Recognition of column headers in English, German, French, Spanish and Portuguese."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence

from probgen.errors import ErrorCode, ProbgenError
from probgen.inputs.tabular.table import strip_text_guard
from probgen.model.name_matching import normalize_text

# In order of preference, and normalized to lower-case letters and digits.
HEADINGS_BY_ROLE = {
    "id": "id orgdefinedid username idnumber studentid studentnumber studentno sisuserid userid "
    "sisloginid login candidatenumber "
    "idnummer matrikelnummer matrikelnr matrikel benutzername anmeldename kennung "
    "numerodidentification numeroetudiant numerodetudiant netudiant noetudiant matricule "
    "identifiant nomdutilisateur "
    "numerodeid numerodeidentificacion matricula numerodematricula nia dni codigo legajo "
    "nombredeusuario usuario "
    "numerodeidentificacao numerodealuno numerodoaluno ra identificacaodeusuario nomedeusuario "
    "nomedeutilizador",
    "email": "emailaddress email studentemail emailadresse mail adressedecourriel adresseemail "
    "adressedemessagerie courriel direcciondecorreo direcciondecorreoelectronico direccionemail "
    "correoelectronico correo enderecodeemail",
    "name": "student studentname fullname name names students displayname pupil "
    "vollstandigername schuler schulerin teilnehmer teilnehmerin "
    "nomcomplet nomprenom nometprenom prenomnom prenometnom etudiant eleve nom "
    "nombrecompleto nombreyapellidos apellidosynombre apellidosnombre estudiante alumno nombre "
    "nombres nomecompleto nomedoaluno aluno estudante nome",
    "first_name": "firstname givenname givennames forename forenames first vorname vornamen "
    "prenom prenoms nombredepila primeironome nomeproprio",
    "last_name": "lastname surname familyname last nachname familienname nomdefamille apellidos "
    "apellido primerapellido apellidopaterno apellido1 sobrenome apelido ultimonome",
    "second_surname": "segundoapellido apellidomaterno apellido2",
    "section": "section groups group class period gruppen gruppe klasse abschnitt groupes groupe "
    "classe grupos grupo seccion clase turma secao "
    "sections sectionname sectionnumber sectionno sectionid coursesection classsection labsection "
    "classes periods classperiod groupname klassen abschnitte secciones clases turmas secoes",
}
AMBIGUOUS_NAME_HEADINGS = {"name", "nom", "nombre", "nombres", "nome"}
"""These denote a full name, unless a given-name or surname column is also present."""
ColumnsByRole = dict[str, list[int]]
_LABEL_PREFIX = (
    r"(?:q|question|part|problem|frage|aufgabe|pregunta|pergunta|quest[aã]o|exercice|item|no|#)?"
    r"[._#]? ?(\d{1,3})"
)
_NOT_FORM_METADATA = r"(?!.*\[(score|feedback)\]$)"
_LABEL = re.compile(rf"{_LABEL_PREFIX} ?[.(]? ?([a-z]{{1,2}})(?![^\W\d_]){_NOT_FORM_METADATA}")
_NUMBER_LABEL = re.compile(rf"{_LABEL_PREFIX}(?:[.,]0+|[.):])?$")
_NUMBERED_QUESTION = re.compile(rf"{_LABEL_PREFIX}(?:[.):] ?(?!\d)|[.):]? ){_NOT_FORM_METADATA}")
_ROUNDED_ID = re.compile(r"\d[.,]\d+E\+?\d\d", re.IGNORECASE)


def parse_part_label(heading: str, labels: Collection[str] = ()) -> str:
    """Return the part label in `heading`, such as "1b" for "1(b) Find the slope", or "".

    A plain number, as in "Q3" or "3. A sample of…", is a label only if the exam's `labels` have
    plain numbers.
    """
    text = " ".join(heading.lower().split())
    if match := _NUMBER_LABEL.match(text):
        return str(int(match[1])) if any(label.isdigit() for label in labels) else ""
    match = _LABEL.match(text)
    label = f"{int(match[1])}{match[2]}" if match else ""
    if label not in labels and (match := _NUMBERED_QUESTION.match(text)):
        # "3 b" is a part that the exam lacks, but "3. A sample of…" is question 3.
        is_question = str(int(match[1])) in labels and not _LABEL.fullmatch(text.rstrip(".)"))
        return str(int(match[1])) if is_question else label
    return label


def find_columns_by_role(
    headings: Sequence[str], custom_headings: Mapping[str, str] | None = None
) -> ColumnsByRole:
    """Return the column indices for each role. `custom_headings` overrides some roles."""
    cells, overrides = (
        list(map(normalize_text, headings)),
        {role: normalize_text(heading) for role, heading in (custom_headings or {}).items()},
    )
    candidates = {
        role: [overrides[role]]
        if role in overrides
        else [heading for heading in names.split() if heading not in overrides.values()]
        for role, names in HEADINGS_BY_ROLE.items()
    }
    columns = {
        role: [cells.index(heading) for heading in names if heading in cells]
        for role, names in candidates.items()
    }
    if "name" in overrides:
        return columns | {"first_name": [], "last_name": []}
    ambiguous_columns = [
        column for column in columns["name"] if cells[column] in AMBIGUOUS_NAME_HEADINGS
    ]
    if ambiguous_columns and bool(columns["first_name"]) != bool(columns["last_name"]):
        columns["last_name" if columns["first_name"] else "first_name"] = ambiguous_columns[:1]
        columns["name"] = [ambiguous_columns[0]]
    return columns


def extract_student_name(get_cell: Callable[[int], str], columns: ColumnsByRole) -> tuple[str, str]:
    """Return the given names and surname of the row that `get_cell` reads."""
    first, last, second_surname, full_name = (
        next(filter(None, (" ".join(get_cell(column).split()) for column in columns[role])), "")
        for role in ("first_name", "last_name", "second_surname", "name")
    )
    if first and last:
        # "Name" may hold the whole name after all, with one half repeated beside it.
        name_pairs = ((first, last), (last, first))
        full_name = next(
            (
                name
                for name, component in name_pairs
                if name == full_name and _has_name_component(name, component)
            ),
            "",
        )
    return split_full_name(full_name) if full_name else (first, f"{last} {second_surname}".strip())


def _has_name_component(name: str, component: str) -> bool:
    return name.startswith((f"{component} ", f"{component},")) or name.endswith(f" {component}")


def split_full_name(name: str) -> tuple[str, str]:
    """Return the given names and surname from "Last, First" or "First Last"."""
    name = re.sub(r"^(\d{1,4}[.)]|[-•*]) +", "", name)
    last, comma, first = name.partition(",")
    if comma and not re.fullmatch(r" ?([JS]r\.?|II+|IV)", first):
        return first.strip(), last.strip()
    first, space, last = last.rpartition(" ")
    return first, name[len(first + space) :]


def parse_student_id(cell: str) -> str:
    """Return the normalized id in `cell`. Raises ProbgenError if it is in E notation."""
    text = " ".join(strip_text_guard(cell).lstrip("#").split())
    if _ROUNDED_ID.fullmatch(text):
        raise ProbgenError(
            'a spreadsheet has rounded the id to "{text}", and its digits are lost. Use the '
            "export as it came, or format the column as text and enter the ids again.",
            ErrorCode.INVALID_VALUE,
            text=text,
        )
    return text
