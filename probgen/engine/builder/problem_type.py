"""The definition of a problem type: its options class and its builder function."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, ClassVar, get_type_hints

from msgspec import Meta, Struct, field

from probgen.engine.builder.part_spec import PartPoints, PartSpec
from probgen.engine.builder.question import Question
from probgen.model.document import Picture

VERDICT = Meta(extra={"verdict": True})
"""Annotates an option that fixes an answer, and so is ignored where solutions are shown."""


class Options(Struct, frozen=True, kw_only=True):
    """The options common to every [[problem]] table. A type subclasses it to add more."""

    can_follow: ClassVar[bool] = False
    varies_its_tables: ClassVar[bool] = False
    unlisted_options: ClassVar[tuple[str, ...]] = ()
    """Inherited options that do not apply to this type, and so are not listed or offered."""
    more_parts_with: ClassVar[tuple[tuple[str, str | int], ...]] = ()
    """The (option, value) pairs that enable parts which are unavailable by default."""

    type: Annotated[str, Meta(description="The problem type.")] = ""
    id: Annotated[str, Meta(description="A name of its own, needed when a type appears twice.")] = (
        ""
    )
    title: Annotated[str, Meta(max_length=80, description="The heading on the sheet.")] = ""
    ask: Annotated[list[str] | None, Meta(description="The parts to ask.")] = None
    points: Annotated[
        PartPoints | dict[str, PartPoints] | None,
        Meta(description="The problem's total, or a table of points by part."),
    ] = None
    multiple_choice: Annotated[
        bool | list[str],
        Meta(description="Set every number, or the parts listed, as multiple choice."),
    ] = False
    opening: Annotated[
        str, Meta(max_length=5000, description="Your own words in place of the story.")
    ] = ""
    parts: Annotated[
        dict[str, PartSpec],
        Meta(max_length=100, description="Changes to parts, and parts of your own."),
    ] = {}
    follows: Annotated[
        str | bool | None,
        Meta(description="The id of an earlier problem whose story and data it goes on with."),
    ] = None
    pool: Annotated[str, Meta(description="The pool that it is drawn from.")] = ""
    draw: Annotated[int, Meta(ge=1, description="Raise it to give this problem new numbers.")] = 1

    def accepts_scenario(self, scenario: Any, root_options: Any) -> bool:
        """Return whether `scenario` supports every part that these options request.

        `root_options` are the options of the series root, which generates the data.
        """
        return True


BuildFunction = Callable[[Question, Any, Any], None]
"""A function of the question, the problem's options and the exam's content library."""


class ProblemType(Struct, frozen=True):
    """A registered kind of problem, with its options class and its builder function."""

    id: str
    title: str
    summary: str
    options: type[Options]
    build: BuildFunction
    is_custom: bool = False
    """Whether the type is defined in an instructor's file."""
    pictures: Mapping[str, Picture] = field(default_factory=dict)
    is_self_contained: bool = True
    """Whether it reads no file that the exam does not name, and samples no rows by itself."""


def problem_type(title: str) -> Callable[[BuildFunction], ProblemType]:
    """Return a decorator that defines a problem type from a function `(q, options, library)`.

    The function's name gives the type's id, its docstring the summary, and the annotation of
    `options` the options class.

    Args:
        title: The default title of the problem on the sheet.

    Returns:
        A decorator that converts the function to a `ProblemType`.
    """

    def create_problem_type(build: BuildFunction) -> ProblemType:
        options = get_type_hints(build).get("options", Options)
        summary = " ".join((build.__doc__ or title).split())
        return ProblemType(build.__name__.replace("_", "-"), title, summary, options, build)

    return create_problem_type
