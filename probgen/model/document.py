"""Format-neutral document nodes that every writer renders. Strings contain no markup."""

from typing import Literal

from msgspec import Struct, field


class Node(
    Struct,
    frozen=True,
    omit_defaults=True,
    gc=False,
    cache_hash=True,
    tag_field="is",
    tag=str.lower,
):
    """The base class of document nodes. The lower-case class name is the JSON tag."""


class Math(Node, frozen=True):
    """Inline TeX maths."""

    tex: str


class Styled(Node, frozen=True):
    """A span of text with one style."""

    text: str
    style: Literal["bold", "italic", "code", "link"]
    """The text of a link is its URL."""


DATA_FILENAME_TOKEN = "‹your-file›.csv"
"""The text of `{{file}}` until a version replaces it with the name of its data file."""
LINK_SCHEMES = ("https://", "http://", "mailto:")
Span = str | Math | Styled
Text = tuple[Span, ...]


class Paragraph(Node, frozen=True):
    """A paragraph of inline spans."""

    text: Text
    is_for_grader: bool = field(default=False, name="is_for_marker")


class Equation(Node, frozen=True):
    """TeX maths that is displayed on a separate line."""

    tex: str


class Bullets(Node, frozen=True):
    """A bulleted list."""

    items: tuple[Text, ...]
    is_nested: bool = False
    """Whether the list is inside a numbered item, and so is indented."""


class Listing(Node, frozen=True):
    """Preformatted monospace lines, such as software output."""

    lines: tuple[str, ...]


class Table(Node, frozen=True):
    """A table with an optional header row and title."""

    align: str
    """One of l, c and r for each column."""
    header: tuple[Text, ...]
    rows: tuple[tuple[Text, ...], ...]
    style: Literal["rules", "grid", "form", "formulas"] = "rules"
    """"form" is a grid with cells large enough for handwriting."""
    title: str = ""
    is_dense: bool = False
    """Whether it is a lookup table, which is set in a small font."""


Point = tuple[int, int]
"""Tenths of a millimetre from a figure's lower left corner."""


class Stroke(Node, frozen=True):
    """A polyline in a figure."""

    points: tuple[Point, ...]
    style: Literal["grid", "axis", "line", "dashed", "bar"]


class Dots(Node, frozen=True):
    """A set of point markers in a figure."""

    points: tuple[Point, ...]
    style: Literal["solid", "small", "ring"] = "solid"


class Label(Node, frozen=True):
    """Text in a figure, centred vertically on `at`.

    A "turned" label is rotated to read upwards, and is centred on both axes.
    """

    at: Point
    text: str
    anchor: Literal["left", "center", "right", "turned"] = "center"


class Patch(Node, frozen=True):
    """A filled rectangle, rendered below all other elements of a figure."""

    at: Point
    size: Point
    shade: Literal["white", "light", "dark"]


class Figure(Node, frozen=True):
    """A vector graphic. Its dimensions are in tenths of a millimetre."""

    width: int
    height: int
    alt: str
    marks: tuple[Stroke | Dots | Label | Patch, ...]


class Picture(Node, frozen=True):
    """An instructor's image, with dimensions in tenths of a millimetre.

    The file content is in `ExamMetadata.design`, under `name`.
    """

    name: str
    alt: str
    width: int
    height: int


class Row(Node, frozen=True):
    """A horizontal group of tables and figures."""

    items: tuple[Table | Figure, ...]


Block = Paragraph | Equation | Bullets | Listing | Table | Figure | Picture | Row
Blocks = tuple[Block, ...]


class Section(Struct, frozen=True):
    """A titled sequence of blocks."""

    title: str
    blocks: Blocks


def to_unicode_minus(number: str) -> str:
    """Return `number` with each hyphen replaced by the minus sign U+2212."""
    return number.replace("-", "−")
