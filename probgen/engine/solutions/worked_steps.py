"""Formatting of a key's worked steps, with enough digits to reproduce each printed result."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from probgen.engine.formulas import printing
from probgen.engine.formulas.graph import Evaluator, Step
from probgen.engine.formulas.parser import Formula
from probgen.engine.formulas.printed_expression import (
    Precedence,
    PrintedExpression,
    format_number,
    format_symbol,
)
from probgen.engine.numeric.exact import Column, Real, UndefinedValueError, Value
from probgen.engine.numeric.rounding import (
    Numeral,
    compute_decimal_places,
    find_exact_decimal_places,
    format_column,
    format_fixed,
    format_trimmed,
    is_exactly_representable,
    round_value,
)
from probgen.engine.solutions.accepted_ranges import MAX_MANUAL_ROW_COUNT
from probgen.model.document import Block, Equation, Math, Table, Text, to_unicode_minus
from probgen.model.record import WorkedStep

MAX_GIVEN_DECIMAL_PLACES = 60
EXTRA_PLACES_BEFORE_EXACT_FORM = 4
"""The decimal places that may be added to an input before its exact form is used."""
MAX_EXTRA_DECIMAL_PLACES = 40
INITIAL_DIGIT_COUNTS = (5, 4, 3)
"""Significant digits to try in order. Each line needs more than the next, so long solutions
start from fewer.
"""
MAX_READABLE_DECIMAL_PLACES = 6
EXCERPT_ROW_COUNT = 8
MAX_SIMPLIFIED_ROOT_TERM = 30
APPROXIMATELY = r"\approx"


class SymbolResolver:
    """A callable that returns the printed symbol of a quantity.

    A step with no symbol is printed as its formula, such as Σx, or as its one-letter name.
    """

    def __init__(self, evaluator: Evaluator, symbols: Mapping[str, str]) -> None:
        self.evaluator = evaluator
        self.symbols = symbols

    def __call__(self, name: str) -> PrintedExpression:
        if name in self.symbols:
            return format_symbol(self.symbols[name])
        if name in self.evaluator.graph.steps and len(name) > 1:
            return self.format_step_formula(self.evaluator.graph.steps[name])
        return format_symbol(format_default_symbol(name))

    def format_step_formula(self, step: Step) -> PrintedExpression:
        """Return the formula of `step` in symbols."""
        if step.written:
            return PrintedExpression(step.written, step.written, Precedence.SUM)
        return _format_with_symbols(step.formula, tuple(map(self, step.formula.inputs)))


@lru_cache(maxsize=1024)
def _format_with_symbols(
    formula: Formula, symbols: tuple[PrintedExpression, ...]
) -> PrintedExpression:
    symbols_by_name = dict(zip(formula.inputs, symbols, strict=True))
    return printing.format_formula(formula, symbols_by_name.__getitem__)


def format_default_symbol(name: str) -> str:
    """Return TeX for a quantity that has no symbol: its letter, or its name as text."""
    return name if len(name) == 1 else rf"\text{{{name.replace('_', ' ')}}}"


class WorkedSolutionBuilder:
    """A builder of a key's equations and tables.

    It chooses the decimal places of all steps together, since results are inputs to later steps.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        steps: Sequence[Step],
        answer_decimal_places: Mapping[str, int],
        symbols: SymbolResolver,
        numerals: Mapping[str, Numeral],
        row_names: Sequence[str] = (),
        has_fractions: bool = False,
    ) -> None:
        self.row_names, self.has_fractions = row_names, has_fractions
        self.values = evaluator.compute_values(step.name for step in steps)
        self.printed_decimal_places = evaluator.printed_decimal_places
        self.symbols = symbols
        self.answer_decimal_places = answer_decimal_places
        self.numerals = numerals
        self.decimal_places: dict[str, int] = {}
        self.exact_lines: set[str] = set()
        self.worked_steps: list[WorkedStep] = []
        attempts = []
        for significant_digits in INITIAL_DIGIT_COUNTS:
            excess = self._assign_decimal_places(steps, significant_digits)
            attempts.append((excess, self.decimal_places, self.exact_lines))
            if not excess:
                break
        _, self.decimal_places, self.exact_lines = min(attempts, key=lambda attempt: attempt[0])
        self.exact_inputs = {
            name
            for step in steps
            if step.name in self.exact_lines and isinstance(self.values[step.name], Real)
            for name in self._list_rounded_inputs(step)
        }

    def _assign_decimal_places(self, steps: Sequence[Step], significant_digits: int) -> int:
        """Add decimal places until every step is reproducible. Return the excess decimal places."""
        self.decimal_places = {
            step.name: self._choose_initial_decimal_places(step.name, significant_digits)
            for step in steps
        }
        initial_places, self.exact_lines, is_stable = dict(self.decimal_places), set(), False
        while not is_stable:
            outcomes = [self._adjust_input_decimal_places(step) for step in reversed(steps)]
            is_stable = all(outcomes)
        return sum(
            max(
                self.decimal_places[name]
                - max(initial_places[name] + 2, MAX_READABLE_DECIMAL_PLACES),
                0,
            )
            for name in initial_places
        )

    def _get_truncated_value(self, name: str) -> Value:
        value = self.values[name]
        if isinstance(value, Column) and self._is_long_column(name):
            return value.select_rows(range(EXCERPT_ROW_COUNT))
        return value

    def _is_long_column(self, name: str) -> bool:
        value = self.values[name]
        return isinstance(value, Column) and len(value) > MAX_MANUAL_ROW_COUNT

    def _choose_initial_decimal_places(self, name: str, significant_digits: int) -> int:
        value = self._get_truncated_value(name)
        if isinstance(value, Column):
            decimal_places = compute_decimal_places(abs(value).max(), 3, 2)
            return (
                decimal_places + 2
                if is_exactly_representable(value, decimal_places + 2)
                else decimal_places
            )
        decimal_places = max(
            min(compute_decimal_places(value, significant_digits, 2), 4),
            compute_decimal_places(value, 3),
        )
        if is_exactly_representable(value, max(decimal_places, 4)):
            return max(decimal_places, 4)
        return self._avoid_double_rounding(
            name, max(decimal_places, self.answer_decimal_places.get(name, 0))
        )

    def _avoid_double_rounding(self, name: str, decimal_places: int) -> int:
        """Return `decimal_places`, increased until the shown value rounds to the answer.

        For example, 1.17496 must not be shown as 1.1750 when the answer is 1.17.
        """
        value, answer_places = self.values[name], self.answer_decimal_places.get(name)
        if answer_places is not None and isinstance(value, Real):
            while format_fixed(round_value(value, decimal_places), answer_places) != format_fixed(
                value, answer_places
            ):
                decimal_places += 1
        return decimal_places

    def _get_displayed_value(self, name: str, decimal_places: Mapping[str, int]) -> Value:
        value = self._get_truncated_value(name)
        return round_value(value, decimal_places[name]) if name in decimal_places else value

    def _list_rounded_inputs(self, step: Step) -> list[str]:
        return [
            name
            for name in step.formula.inputs
            if name in self.decimal_places
            and not is_exactly_representable(
                self._get_truncated_value(name), self.decimal_places[name]
            )
        ]

    def _is_substituted(self, step: Step) -> bool:
        functions = step.formula.functions
        has_long_column = bool(functions) and any(map(self._is_long_column, step.formula.inputs))
        return step.name not in self.printed_decimal_places and all(
            function.is_substitution_shown(has_long_column) for function in functions
        )

    def _is_reproducible(self, step: Step, decimal_places: Mapping[str, int]) -> bool:
        inputs = {
            name: self._get_displayed_value(name, decimal_places) for name in step.formula.inputs
        }
        try:
            result = round_value(step.formula.evaluate(inputs), self.decimal_places[step.name])
        except UndefinedValueError:
            return False
        shown = self._get_displayed_value(step.name, self.decimal_places)
        if isinstance(result, Column) and isinstance(shown, Column):
            return list(result) == list(shown)
        return result == shown

    def _adjust_input_decimal_places(self, step: Step) -> bool:
        """Add decimal places to the inputs until `step` is reproducible.

        Return True if `decimal_places` needed no adjustment.
        """
        if step.name in self.exact_lines or not self._is_substituted(step):
            return True
        rounded_inputs = self._list_rounded_inputs(step)
        if not rounded_inputs or self._is_reproducible(step, self.decimal_places):
            return True
        is_column = isinstance(self.values[step.name], Column)
        has_exact_form = not is_column and all(
            self._has_short_closed_form(name) for name in rounded_inputs
        )
        max_extra_places = (
            EXTRA_PLACES_BEFORE_EXACT_FORM if has_exact_form else MAX_EXTRA_DECIMAL_PLACES
        )
        if has_exact_form and all(self._is_printable_as_fraction(name) for name in rounded_inputs):
            max_extra_places = min(
                max_extra_places,
                max(
                    MAX_READABLE_DECIMAL_PLACES
                    - min(self.decimal_places[name] for name in rounded_inputs),
                    0,
                ),
            )
        for extra_places in range(1, 1 + max_extra_places):
            for names in (
                *([name] for name in rounded_inputs if len(rounded_inputs) > 1),
                rounded_inputs,
            ):
                increased_places = {
                    name: self._avoid_double_rounding(
                        name, self.decimal_places[name] + extra_places
                    )
                    for name in names
                }
                if self._is_reproducible(step, self.decimal_places | increased_places):
                    self.decimal_places |= increased_places
                    return False
        # More digits never reproduce a result that is a rounding tie, so use exact forms.
        self.exact_lines.add(step.name)
        if is_column:
            # Table cells cannot show fractions, so the inputs get two more decimal places.
            self.decimal_places |= {
                input_name: max(self.decimal_places[input_name], self.decimal_places[step.name] + 2)
                for input_name in rounded_inputs
            }
        return not is_column

    def _has_short_closed_form(self, name: str) -> bool:
        value = self._get_truncated_value(name)
        return value.closed and value.count_bits() < 40

    def _is_printable_as_fraction(self, name: str) -> bool:
        value = self.values[name]
        return isinstance(value, Real) and value.is_rational and value.count_bits() <= 17

    def _format_scalar(self, name: str) -> str:
        value = self.values[name]
        assert isinstance(value, Real)
        if name in self.numerals and name not in self.decimal_places:
            return str(self.numerals[name])
        return format_trimmed(value, self.decimal_places.get(name, MAX_GIVEN_DECIMAL_PLACES))

    def _format_cells(self, name: str) -> tuple[str, ...]:
        column = self._get_truncated_value(name)
        assert isinstance(column, Column)
        return format_column(column, self.decimal_places.get(name, MAX_GIVEN_DECIMAL_PLACES))

    def _format_substitution(self, step: Step) -> PrintedExpression:
        exact_input_names = self._list_rounded_inputs(step) if step.name in self.exact_lines else []

        def format_name(name: str) -> PrintedExpression | list[PrintedExpression]:
            value = self.values[name]
            if isinstance(value, Column):
                if name in exact_input_names:
                    return [printing.format_exact_value(cell) for cell in value]
                return [format_number(cell) for cell in self._format_cells(name)]
            if name in exact_input_names:
                return printing.format_exact_value(value)
            return format_number(self._format_scalar(name))

        shown = {
            name: self.values[name]
            if name in exact_input_names
            else self._get_displayed_value(name, self.decimal_places)
            for name in step.formula.inputs
            if step.formula.functions
        }
        return printing.format_formula(step.formula, format_name, shown)

    def build_equation(self, step: Step, *, with_formula: bool = True) -> Equation:
        """Return the equation for the scalar `step`, and append it to `worked_steps`."""
        value, shown = self.values[step.name], self._format_scalar(step.name)
        assert isinstance(value, Real)
        has_exact_inputs = step.name in self.exact_lines or not self._list_rounded_inputs(step)
        is_result_exact = is_exactly_representable(value, self.decimal_places[step.name])
        substitution = self._format_substitution(step) if self._is_substituted(step) else None
        is_formula_hidden = (
            step.name in self.printed_decimal_places or not with_formula or step.written == ""
        )
        right_sides = (
            [] if is_formula_hidden else [("=", self.symbols.format_step_formula(step).tex)]
        )
        if substitution:
            right_sides.append(("=" if has_exact_inputs else APPROXIMATELY, substitution.tex))
        has_integer_inputs = substitution and has_exact_inputs and "." not in substitution.plain
        is_fraction_requested = (
            self.has_fractions and has_exact_inputs and self._is_printable_as_fraction(step.name)
        )
        if not is_result_exact and (
            is_fraction_requested or (has_integer_inputs and _is_simple_fraction(value))
        ):
            right_sides.append(("=", printing.format_exact_value(value).tex))
        elif has_integer_inputs and (root := _format_simplified_root(value)):
            right_sides.append(("=", root))
        is_rounding = step.formula.source.startswith(("ceil(", "floor(", "round("))
        is_equality = is_result_exact and (has_exact_inputs or is_rounding or not substitution)
        right_sides.append(("=" if is_equality else APPROXIMATELY, format_number(shown).tex))

        tex = previous = self.symbols(step.name).tex
        for relation, right_side in right_sides:
            if _normalize_tex(right_side) != _normalize_tex(previous):
                tex += f" {relation} {right_side}"
            previous = right_side
        if (
            step.name in self.exact_inputs
            and (form := printing.format_exact_value(value).tex) not in tex
        ):
            tex += rf" \quad \left(\text{{exactly }} {form}\right)"
        is_arithmetic = all(function.is_arithmetic for function in step.formula.functions)
        plain = substitution.plain if substitution and is_arithmetic else None
        self.worked_steps.append(WorkedStep(name=step.name, substituted=plain, shown=shown))
        return Equation(tex)

    def format_intermediate_results(self, steps: Iterable[Step]) -> tuple[Math, ...]:
        """Return `symbol = value` for each scalar step that the sheet does not print."""
        names = (step.name for step in steps if isinstance(self.values[step.name], Real))
        return tuple(
            Math(f"{self.symbols(name).tex} = {format_number(self._format_scalar(name)).tex}")
            for name in names
            if name not in self.printed_decimal_places
        )

    def _build_table(self, steps: Sequence[Step]) -> Table:
        inputs = [name for step in steps for name in step.formula.inputs]
        names = {name: None for name in self.values if name in inputs}
        names |= {step.name: None for step in steps}
        columns = [name for name in names if isinstance(self.values[name], Column)]
        header = tuple((Math(self._format_column_header(name, steps)),) for name in columns)
        rows: list[tuple[Text, ...]] = [
            tuple((to_unicode_minus(cell),) for cell in row)
            for row in zip(*map(self._format_cells, columns), strict=True)
        ]
        if self._is_long_column(columns[0]):
            rows.append(((Math(r"\vdots"),),) * len(columns))
        if len(self.row_names) == len(rows):
            labelled_rows = (
                ((name,), *row) for name, row in zip(self.row_names, rows, strict=True)
            )
            return Table("l" + "r" * len(columns), (("Cell",), *header), tuple(labelled_rows))
        return Table("r" * len(columns), header, tuple(rows))

    def _format_column_header(self, name: str, steps: Sequence[Step]) -> str:
        tex = self.symbols(name).tex
        formula = next(
            (self.symbols.format_step_formula(step).tex for step in steps if step.name == name), tex
        )
        return tex if formula == tex else f"{tex} = {formula}"

    def _is_printed_exactly(self, name: str) -> bool:
        return name in self.printed_decimal_places and is_exactly_representable(
            self.values[name], self.printed_decimal_places[name]
        )

    def build_blocks(self, steps: Sequence[Step]) -> list[Block]:
        """Return equations for the scalar `steps` and tables for columns, in dependency order."""
        steps = [step for step in steps if not self._is_printed_exactly(step.name)]
        columns = [step for step in steps if isinstance(self.values[step.name], Column)]
        if not columns:
            return [self.build_equation(step) for step in steps]
        last_column_index = steps.index(columns[-1])
        dependent_names = {step.name for step in columns}
        steps_before, steps_after = [], []
        for index, step in enumerate(steps):
            if step not in columns and (
                index > last_column_index or dependent_names.intersection(step.formula.inputs)
            ):
                dependent_names.add(step.name)
                steps_after.append(step)
            elif step not in columns:
                steps_before.append(step)
            elif any(later_step.name in step.formula.inputs for later_step in steps_after):
                # This column needs a total of the earlier ones, so it starts a second table.
                return self.build_blocks(steps[:index]) + self.build_blocks(steps[index:])
        return [
            *map(self.build_equation, steps_before),
            self._build_table(columns),
            *map(self.build_equation, steps_after),
        ]


def _is_simple_fraction(value: Real) -> bool:
    return (
        value.is_rational
        and value.count_bits() <= 10
        and find_exact_decimal_places(value, 12) is None
    )


def _format_simplified_root(value: Real) -> str:
    """Return `value` as TeX in the form 3√2/4, or "" if it is not such a root.

    No term may exceed `MAX_SIMPLIFIED_ROOT_TERM`.
    """
    if not value.closed or value.radicand is None or value.count_bits() > 10:
        return ""
    numerator, radicand, denominator = value.simplify_root()
    if max(abs(numerator), radicand, denominator) > MAX_SIMPLIFIED_ROOT_TERM:
        return ""
    root = rf"{'' if abs(numerator) == 1 else abs(numerator)}\sqrt{{{radicand}}}"
    unsigned_tex = root if denominator == 1 else rf"\frac{{{root}}}{{{denominator}}}"
    return f"-{unsigned_tex}" if numerator < 0 else unsigned_tex


def _normalize_tex(tex: str) -> str:
    """Return a canonical form of `tex`, so that equivalent sides are not printed twice."""
    tex = tex.replace("^{2}", "^2")
    return rf"\frac{{-{tex[7:]}" if tex.startswith(r"-\frac{") else tex
