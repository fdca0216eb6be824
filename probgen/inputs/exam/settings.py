"""The schema of an exam file's top-level keys."""

from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta, Struct, defstruct

from probgen.model.record import Engine
from probgen.topics.common.base.notation import Software
from probgen.topics.registry import TOPICS

MAX_VERSIONS = 10_000
ShortText = Annotated[str, Meta(max_length=200)]
FileNames = str | list[str]


class CommonExamSettings(Struct, frozen=True, kw_only=True):
    """The exam settings that do not depend on a topic. ExamSettings adds the conventions."""

    title: Annotated[ShortText, Meta(description="The heading of every sheet.")] = "Statistics"
    course: Annotated[ShortText, Meta(description="Printed under the title.")] = ""
    date: Annotated[ShortText, Meta(description="Printed under the title.")] = ""
    instructions: Annotated[
        str, Meta(max_length=3000, description="Plain text, printed before the problems.")
    ] = ""
    seed: Annotated[
        ShortText | int, Meta(description="Makes the same numbers again. Keep it secret.")
    ] = ""

    versions: Annotated[
        int, Meta(ge=1, le=MAX_VERSIONS, description="How many, when there is no roster.")
    ] = 1
    roster: Annotated[str | None, Meta(description="A class list, for one named sheet each.")] = (
        None
    )
    roster_columns: Annotated[
        dict[str, str], Meta(description="The roster's headings, by role.")
    ] = {}
    leave_out: Annotated[
        list[str], Meta(description="People on the roster who get no sheet, by name or id.")
    ] = []
    spares: Annotated[
        int, Meta(ge=0, le=1000, description="Unnamed sheets to add to a roster.")
    ] = 0
    sort: Annotated[
        Literal["roster", "surname", "section"], Meta(description="The order of the stack.")
    ] = "roster"
    sittings: Annotated[
        bool | list[list[str | int]],
        Meta(description="Give each section, or each list of sections, its own stories and items."),
    ] = False
    redraw: Annotated[list[str], Meta(description="Students or versions to give new numbers.")] = []
    encoding: Annotated[str | None, Meta(description="Of the roster and data files.")] = None

    notation: Annotated[str, Meta(description="Symbols, terms and the route to the slope.")] = (
        "business"
    )
    software: Annotated[Software | None, Meta(description="Overrides the notation's output.")] = (
        None
    )
    symbols: Annotated[dict[str, str], Meta(description="Symbols of your own, by quantity.")] = {}

    paper: Annotated[Literal["letter", "a4"], Meta(description="The paper size.")] = "letter"
    layout: Annotated[
        Literal["exam", "compact"], Meta(description="Compact is answered on other paper.")
    ] = "exam"
    pages: Annotated[
        Annotated[int, Meta(ge=1, le=100)] | None,
        Meta(description="The most pages that a sheet may have."),
    ] = None
    large_print: Annotated[
        bool | list[str], Meta(description="Set all sheets, or those listed, in 18 point.")
    ] = False
    two_sided: Annotated[bool, Meta(description="Start each student on a new leaf.")] = True
    cover: Annotated[bool, Meta(description="Add a cover page with a table of points.")] = False
    formula_sheet: Annotated[bool, Meta(description="Add the formulas that the exam uses.")] = False
    tables: Annotated[bool, Meta(description="Add the t, F, χ² and z tables it needs.")] = False
    barcodes: Annotated[
        bool, Meta(description="A QR code and corner marks on each page, to mark from scans.")
    ] = True
    handout: Annotated[
        bool, Meta(description="Print the formulas and tables once, and not on every sheet.")
    ] = False
    shuffle: Annotated[bool, Meta(description="Vary the order of the problems.")] = False
    pools: Annotated[
        dict[str, Annotated[int, Meta(ge=1)]],
        Meta(description="How many problems each student gets from each pool."),
    ] = {}
    practice: Annotated[bool, Meta(description="With html, also write self-checking pages.")] = (
        False
    )
    lms_only: Annotated[
        bool, Meta(description="Nobody sits the sheets, so an LMS file may hold their answers.")
    ] = False
    mistake_credit: Annotated[
        float, Meta(ge=0, le=1, description="The share of its points that a known mistake earns.")
    ] = 0

    engine: Annotated[Engine | None, Meta(description="What typesets the PDFs.")] = None
    scenarios: Annotated[FileNames, Meta(description="Files of your own scenarios.")] = []
    concepts: Annotated[FileNames, Meta(description="Files of your own concept items.")] = []
    templates: Annotated[str | None, Meta(description="A folder of your own templates.")] = None
    preamble: Annotated[str | None, Meta(description="A file of LaTeX for the preamble.")] = None
    logo: Annotated[str | None, Meta(description="A PNG or JPEG to print above the title.")] = None


CONVENTIONS = {
    name: annotation for topic in TOPICS.values() for name, annotation in topic.conventions.items()
}
if TYPE_CHECKING:
    ExamSettings = CommonExamSettings
else:
    _convention_fields = [(name, annotation, None) for name, annotation in CONVENTIONS.items()]
    ExamSettings = defstruct(
        "ExamSettings", _convention_fields, bases=(CommonExamSettings,), kw_only=True
    )


def to_list(files: FileNames) -> list[str]:
    """Return `files` as a list, wrapping a single file name."""
    return [files] if isinstance(files, str) else files
