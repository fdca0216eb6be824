"""Formatting of quantities for print, with a record of those that the sheet shows."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from probgen.engine.builder.quantities import QuantityRegistry
from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.rounding import Numeral, format_column
from probgen.engine.solutions.worked_steps import MAX_GIVEN_DECIMAL_PLACES
from probgen.errors import ErrorCode, ProbgenError

MAX_ATTACHED_ROWS = 5000


class PlotSummary(NamedTuple):
    """The description of what a plot shows of a quantity that it does not show in full."""

    description: str
    fix: str
    functions: frozenset[str] = frozenset()
    """The formula functions whose result can be read from the plot."""
    allows_estimates: bool = True
    """Whether other statistics can be estimated, for a choice or a number with a tolerance."""
    is_strict: bool = False
    """Whether every unreadable value is an error. It is False for plots of earlier releases."""
    is_lenient: bool = False
    """Whether no unreadable value is an error, because the plot has a mark for every row."""
    resolution: float = 0
    """The width of the interval within which a cell can be located, or 0 if there is none."""


class PrintedValueTracker:
    """A formatter of a question's quantities that records which quantities are printed."""

    def __init__(self, quantities: QuantityRegistry) -> None:
        self._quantities = quantities
        self.statement_counts: Counter[str] = Counter()
        """The number of times that the sheet states each quantity."""
        self.revealed_names: set[str] = set()
        """The quantities that the sheet shows in some other way than as printed values."""
        self.stated_words: set[str] = set()
        """The words of a problem file's cases that the sheet prints."""
        self.word_input_names: set[str] = set()
        """The quantities whose conditions select a word that the sheet prints."""
        self.plotted_names: set[str] = set()
        """The quantities that the plots of a problem file show."""
        self.plot_summaries: dict[str, PlotSummary] = {}
        """The members of `plotted_names` that a plot only summarizes."""
        self.fully_plotted_names: set[str] = set()
        """The members of `plotted_names` whose values a plot shows."""
        self.alt_statement_counts: Counter[str] = Counter()
        """The part of `statement_counts` that is in alt texts, which are not printed."""
        self.bounded_names: set[str] = set()
        """The probabilities that are rounded to 0, and so are printed as an upper bound."""
        self.columns: dict[str, tuple[str, ...]] = {}
        """The cells of each column that is printed or attached."""
        self.attachment: tuple[str, ...] = ()
        """The headers of the student's data file."""
        self._upper_bounds: dict[str, list[Real]] = {}
        self._referenced_names: set[str] | None = None
        self._key_names: list[str] | None = None

    @contextmanager
    def enter_key_context(self) -> Iterator[list[str]]:
        """Treat text in the block as key-only, and yield a list of its computed quantities."""
        previous_names, self._key_names = self._key_names, []
        try:
            yield self._key_names
        finally:
            self._key_names = previous_names

    @contextmanager
    def track_references(self) -> Iterator[set[str]]:
        """Yield a set that collects the quantities referenced by text rendered in the block."""
        previous_names, self._referenced_names = self._referenced_names, set()
        try:
            yield self._referenced_names
        finally:
            self._referenced_names = previous_names

    @contextmanager
    def enter_alt_context(self) -> Iterator[None]:
        """Treat text in the block as the alt text of a figure."""
        previous_counts, previous_words = self.statement_counts.copy(), self.stated_words.copy()
        yield
        self.alt_statement_counts += self.statement_counts - previous_counts
        self.stated_words = previous_words

    def emit_numeral(self, name: str, decimal_places: int | None = None) -> Numeral:
        """Return `name` rounded for printing, and record that the current text states it.

        If that text is on the sheet, the accepted ranges allow work from the rounded value.
        """
        self.record_statement(name)
        quantities = self._quantities
        value = quantities.evaluator.get_scalar(name)
        if name in quantities.evaluator.givens:
            return quantities.numerals.get(name) or Numeral.from_value_trimmed(
                value, MAX_GIVEN_DECIMAL_PLACES
            )
        if decimal_places is None:
            decimal_places = quantities.get_decimal_places(name)
            numeral = Numeral.from_value_trimmed(value, decimal_places)
        else:
            numeral = Numeral.from_value(value, decimal_places)
        if self._key_names is None:
            quantities.printed_decimal_places[name] = min(
                decimal_places, quantities.printed_decimal_places.get(name, decimal_places)
            )
        else:
            self._key_names.append(name)
        return numeral

    def record_statement(self, name: str) -> None:
        """Record that the current text states the quantity or fact `name`."""
        if self._referenced_names is not None:
            self._referenced_names.add(name)
        if self._key_names is None:
            self.statement_counts[name] += 1

    def record_word(self, name: str, input_names: Iterable[str]) -> None:
        """Record that the current text has the word `name`, which `input_names` select."""
        if self._key_names is None:
            self.stated_words.add(name)
            self.word_input_names.update(input_names)
        else:
            self._key_names += input_names

    def record_upper_bound(self, name: str, bound: Real) -> None:
        """Record that the current text states the positive quantity `name` as "< `bound`"."""
        if self._key_names is None:
            self._upper_bounds.setdefault(name, []).append(bound)

    def get_upper_bound(self, name: str) -> Real | None:
        """Return the bound of `name` if the sheet states only that, or else None."""
        bounds = self._upper_bounds.get(name, [])
        return min(bounds) if 0 < len(bounds) == self.statement_counts[name] else None

    def format_quantity(self, name: str, decimal_places: int | None = None) -> str:
        """Return the result of `emit_numeral` as ASCII text."""
        return str(self.emit_numeral(name, decimal_places))

    def format_cells(self, name: str) -> tuple[str, ...]:
        """Return the formatted cells of the column `name`, and store them in `columns`."""
        self.record_statement(name)
        self.columns[name] = format_column(
            self._quantities.get_column(name), MAX_GIVEN_DECIMAL_PLACES
        )
        return self.columns[name]

    def attach_columns(self, /, **headings: str) -> None:
        """Attach columns as the student's data file. `headings` maps each name to its header."""
        if len(self._quantities.get_column(next(iter(headings)))) > MAX_ATTACHED_ROWS:
            raise ProbgenError(
                "a student's file may have {max_attached_rows} rows. Give each a sample.",
                ErrorCode.LIMIT_EXCEEDED,
                max_attached_rows=MAX_ATTACHED_ROWS,
            )
        self.columns = {name: self.format_cells(name) for name in headings} | self.columns
        self.attachment = tuple(headings.values())
