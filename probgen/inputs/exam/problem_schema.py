"""The schema of a problem file, and detection of keys that would have no effect."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import astuple

from probgen.engine.builder.part_spec import BoundedNumber, DecimalPlaces, PartSpec
from probgen.engine.builder.problem_type import Options
from probgen.engine.formulas.parser import list_condition_inputs, parse_formula
from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.rounding import is_exactly_representable
from probgen.errors import (
    ErrorCode,
    ListMessage,
    Message,
    OptionName,
    PerInterfaceMessage,
    ProbgenError,
    format_list,
)
from probgen.inputs.toml_file import SourceLocation, get_struct_fields, iter_strings, normalize_key

MAX_STEP_IN_SDS = 4
MAX_ROW_COUNT = 500
GENERATED_SAMPLE_KEYS = ("n", "numbers", "strength")
NAMED_SECTIONS = ("givens", "formulas", "words", "cases", "symbols")
"""The tables whose keys are the instructor's own names."""
Parameter = BoundedNumber | str
"""A number, or a formula of other givens."""
_GIVEN_SOURCE_KEYS = (
    "range",
    "normal",
    "skewed",
    "binomial",
    "choose",
    "values",
    "formula",
    "when",
)


class GivenSpec(Struct, frozen=True, kw_only=True):
    """An entry of [givens]: a fixed column, a formula, or the distribution of a random value."""

    range: Annotated[
        tuple[Parameter, Parameter] | None, Meta(description="The least and the greatest value.")
    ] = None
    normal: Annotated[
        tuple[Parameter, Annotated[float, Meta(ge=0, le=1e12)] | str] | None,
        Meta(description="The mean and the standard deviation."),
    ] = None
    skewed: Annotated[
        tuple[Parameter, Annotated[float, Meta(ge=0, le=1e12)] | str] | None,
        Meta(description="The mean and the standard deviation of a right-skewed distribution."),
    ] = None
    binomial: Annotated[
        tuple[Parameter, Parameter] | None,
        Meta(description="The number of trials, and the chance of success."),
    ] = None
    choose: Annotated[
        Annotated[list[Parameter], Meta(min_length=1)] | None,
        Meta(description="The values to choose among."),
    ] = None
    values: Annotated[
        Annotated[list[BoundedNumber], Meta(min_length=1, max_length=MAX_ROW_COUNT)] | None,
        Meta(description="A fixed column."),
    ] = None
    formula: Annotated[str, Meta(description="Computes it from other givens.")] = ""
    when: Annotated[dict[str, str], Meta(description="A formula for each condition.")] = {}
    step: Annotated[
        Annotated[float, Meta(ge=1e-9, le=1e9)] | None,
        Meta(description="The spacing of its values. A drawn value has 1 by default."),
    ] = None
    count: Annotated[
        Annotated[int, Meta(ge=1, le=MAX_ROW_COUNT)] | str | None,
        Meta(description="Makes a column of this many draws."),
    ] = None
    same: Annotated[bool, Meta(description="Every student gets the same value.")] = False
    hidden: Annotated[bool, Meta(description="A helper that the sheet never prints.")] = False

    def __post_init__(self) -> None:
        if sum(bool(getattr(self, key)) for key in _GIVEN_SOURCE_KEYS) != 1:
            *others, last = _GIVEN_SOURCE_KEYS
            raise ValueError(f"a given needs exactly one of {', '.join(others)} and {last}")
        step = self.step or 1
        if self.values and (self.count or self.same or step != 1):
            raise ValueError("values is a fixed column, so it takes no count, same or step")
        if (self.formula or self.when) and (self.count or self.same):
            raise ValueError("a computed given follows its inputs, so it takes no count or same")
        if self.binomial and step != 1:
            raise ValueError("binomial gives whole numbers, so it takes no step")
        match self.range:
            case (float() | int() as low, float() | int() as high):
                if not 0 <= (high - low) / step < 2**62:
                    raise ValueError("range must run from low to high")
                if 0 < round(high - low, 9) < step:
                    raise ValueError(
                        f"range is narrower than its step of {step:g}, so every draw would be "
                        f"{low:g}. Set a smaller step"
                    )
        match self.normal or self.skewed:
            case (_, float() | int() as sd) if 0 < sd * MAX_STEP_IN_SDS < step:
                raise ValueError(
                    f"a step of {step:g} would round away the standard deviation of {sd:g}. Set a "
                    "smaller step"
                )

    @property
    def is_random(self) -> bool:
        """Whether this given is sampled from more than one possible value."""
        if moments := self.normal or self.skewed:
            return moments[1] != 0
        return bool(self.binomial) or len({*(self.range or self.choose or ())}) > 1

    @property
    def parameters(self) -> Sequence[Parameter]:
        """The parameters of its distribution, or the values that it chooses among."""
        return self.range or self.normal or self.skewed or self.binomial or self.choose or ()

    @property
    def inputs(self) -> list[str]:
        """The names of the quantities that its formulas and conditions use."""
        sources = (*self.parameters, self.count, self.formula or None, *self.when.values())
        formulas = (parse_formula(source) for source in sources if isinstance(source, str))
        names = [name for formula in formulas for name in formula.inputs]
        return list(dict.fromkeys([*names, *list_condition_inputs(self.when)]))


class FormulaSpec(Struct, frozen=True, kw_only=True):
    """An entry of [formulas], with its rounding, known mistakes and alternatives."""

    formula: str = ""
    when: Annotated[dict[str, str], Meta(description="A formula for each condition.")] = {}
    places: Annotated[
        DecimalPlaces | None, Meta(description="Its decimals: 2, or those of its round().")
    ] = None
    mistakes: dict[str, str] = {}
    also: list[str] = []
    methods: list[str] = []
    show_working: Annotated[bool, Meta(description="The key prints its worked line.")] = True

    def __post_init__(self) -> None:
        if bool(self.formula) == bool(self.when):
            raise ValueError("a formula needs exactly one of formula and when")


class ProblemFilePartSpec(PartSpec, frozen=True, kw_only=True):
    """A [[part]] table of a problem file."""

    id: Annotated[str, Meta(pattern=r"^\w+$", description="of letters, digits and _")]
    prompt: str
    plot: Annotated[str, Meta(description="The id of a plot to print under the prompt.")] = ""
    key_plot: Annotated[str, Meta(description="The id of a plot for the key alone.")] = ""


class WordsSpec(Struct, frozen=True, kw_only=True):
    """An entry of [words]: the alternative texts of one placeholder."""

    choose: Annotated[
        Annotated[list[str | dict[str, str]], Meta(min_length=1)] | None,
        Meta(description="The texts to choose among."),
    ] = None
    when: Annotated[dict[str, str], Meta(description="A text for each condition.")] = {}
    same: Annotated[bool, Meta(description="Every student gets the same text.")] = False

    def __post_init__(self) -> None:
        if bool(self.choose) == bool(self.when):
            raise ValueError("a word needs exactly one of choose and when")
        if self.when and self.same:
            raise ValueError("a word with when follows its conditions, so it takes no same")


class CasesSpec(Struct, frozen=True, kw_only=True):
    """An entry of [cases]: rows of words and numbers, of which each version gets one."""

    choose: Annotated[
        list[dict[str, str | BoundedNumber]],
        Meta(min_length=1, max_length=MAX_ROW_COUNT, description="The rows to choose among."),
    ]
    same: Annotated[bool, Meta(description="Every student gets the same row.")] = False

    def __post_init__(self) -> None:
        first = self.choose[0]
        for number, row in enumerate(self.choose, 1):
            if different := sorted(row.keys() ^ first.keys()):
                raise ValueError(
                    f"rows 1 and {number} differ in having {different[0]}. Give every row the "
                    "same names"
                )
            for name, value in row.items():
                if isinstance(value, str) != isinstance(first[name], str):
                    raise ValueError(
                        f"{name} is text in one of rows 1 and {number}, and a number in the "
                        "other. Make it the same kind in every row"
                    )


class ProblemFile(Struct, frozen=True, kw_only=True):
    """The top-level keys of a TOML problem file."""

    title: Annotated[str, Meta(max_length=80)]
    text: str = ""
    solution: Annotated[
        str, Meta(description="An explanation that only the key prints, after the last part.")
    ] = ""
    table: dict[str, str] = {}
    categories: list[str] = []
    attach: Annotated[
        dict[str, str], Meta(description="The heading of each column of the student's data file.")
    ] = {}
    conditions: list[str] = []
    givens: dict[str, Any] = {}
    formulas: dict[str, Any] = {}
    symbols: dict[str, str] = {}
    words: dict[str, Any] = {}
    cases: dict[str, Any] = {}
    plot: tuple[dict[str, Any], ...] = ()
    sample: dict[str, Any] | None = None
    part: tuple[ProblemFilePartSpec, ...]


def validate_section_keys(table: dict[str, Any], location: SourceLocation) -> None:
    """Raise ProbgenError for a top-level key that TOML has read as a name under a [heading]."""
    top_level_keys = get_struct_fields(ProblemFile).keys() - {"part", "plot", "sample", "cases"}
    for section, entries in table.items():
        if normalize_key(section) not in NAMED_SECTIONS or not isinstance(entries, dict):
            continue
        for name in sorted(entries.keys() & top_level_keys):
            # A number, or a word that the file prints, may have such a name.
            values = entries[name] if isinstance(entries[name], list) else [entries[name]]
            is_text = all(isinstance(value, str) for value in values) or name in ("table", "attach")
            uses = re.compile(
                rf"\{{\{{\s*(=|sym\.)?{name}\b|^{name}$|[-+*/(<>=,] ?{name}\b|\b{name} ?[-+*/)<>=]"
            )
            if is_text and not any(uses.search(text) for _, text in iter_strings(table)):
                raise ProbgenError(
                    "{key} is under [{section}], so it is read as a name. Move it above the first "
                    "[heading].",
                    ErrorCode.INVALID_VALUE,
                    location=location.find_key(section).find_key(name),
                    key=OptionName(name),
                    section=section,
                )


def validate_keys(source: ProblemFile, location: SourceLocation) -> None:
    """Raise ProbgenError for a key of `source` that is misplaced, or a duplicate plot id."""
    if not source.title.strip():
        raise ProbgenError(
            "{key} is empty. Give the problem a title.",
            ErrorCode.MISSING_VALUE,
            location=location.find_key("title"),
            key=OptionName("title"),
        )
    if source.categories and not source.table:
        raise ProbgenError(
            "categories are the column headings of table, which is not set. Add a table, or "
            "remove categories.",
            ErrorCode.INVALID_VALUE,
            location=location.find_key("categories"),
        )
    headings = [heading.strip() for heading in source.attach.values()]
    if not all(headings) or len(set(headings)) < len(headings):
        raise ProbgenError(
            "{key} has an empty or repeated heading. Give each column its own.",
            ErrorCode.INVALID_VALUE,
            location=location.find_key("attach"),
            key=OptionName("attach"),
        )
    if keys := sorted(
        {*map(normalize_key, source.sample or ())} & get_struct_fields(Options).keys()
    ):
        raise ProbgenError(
            "sample does not take {keys}. Set that under the exam's [[problem]].",
            ErrorCode.INVALID_VALUE,
            location=location.find_key("sample"),
            keys=ListMessage(map(OptionName, keys)),
        )
    for index, part in enumerate(source.part):
        if part.after:
            raise ProbgenError(
                "the parts of a problem file are printed in the order of the file. Remove after, "
                "and move the part.",
                ErrorCode.INVALID_VALUE,
                location=location.find_key("part", index),
            )
    for plot_id, count in Counter(str(plot.get("id", "")) for plot in source.plot).items():
        if plot_id and count > 1:
            raise ProbgenError(
                'two plots have the id "{plot_id}". Rename one.',
                ErrorCode.CONFLICT,
                location=location.find_key("plot"),
                plot_id=plot_id,
            )


def _walk_strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _walk_strings(list(value.items()))
    elif isinstance(value, list | tuple | Struct):
        for child in astuple(value) if isinstance(value, Struct) else value:
            yield from _walk_strings(child)


def describe_unused_steps(givens: Mapping[str, GivenSpec], file_name: str) -> Iterator[str]:
    """Yield a note for each given whose `choose` has a number that is no multiple of its `step`."""
    for name, given in givens.items():
        if given.step and any(
            not is_exactly_representable(Real.of(value) / Real.of(given.step), 0)
            for value in given.choose or ()
            if not isinstance(value, str)
        ):
            yield (
                f"the step of {name} in {file_name} does not round the numbers in choose. Remove "
                "step, or write them rounded."
            )


def describe_unused_keys(
    source: ProblemFile, cases: Collection[CasesSpec], location: SourceLocation
) -> Iterator[str | Message]:
    """Yield notes that list the unused words, givens, formulas and sample keys of `source`."""
    texts: list[Any] = [source.text, source.table, source.conditions, source.plot, source.part]
    texts += [source.solution, source.attach]
    entries = [*source.formulas.values(), *source.givens.values(), *source.words.values()]
    rows = [row for spec in cases for row in spec.choose]
    entries += [list(row.values()) for row in rows]
    used = set(re.findall(r"\w+", " ".join(_walk_strings([*texts, *entries]))))
    # With a sample, a given or formula may replace one of the regression's own.
    names = [*source.words, *(name for spec in cases for name in spec.choose[0])]
    if source.sample is None:
        names += [*source.givens, *source.formulas]
    if unused := [name for name in names if name not in used]:
        yield PerInterfaceMessage(
            "nothing in {file_name} uses {names}.",
            "nothing in this question uses {names}.",
            file_name=location.path.name,
            names=format_list(unused),
        )
    sample_keys = {*map(normalize_key, source.sample or ())}
    if "data" in sample_keys and (
        keys := [key for key in GENERATED_SAMPLE_KEYS if key in sample_keys]
    ):
        file_name = location.path.name
        yield f"beside data, the sample in {file_name} makes no use of {format_list(keys)}."
