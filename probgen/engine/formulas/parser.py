"""The formula parser. It compiles an allowlist of syntax to closures, and never calls `eval`."""

import ast
import keyword
import operator
import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from probgen.engine.formulas.functions import (
    FUNCTIONS,
    DistributionFunction,
    FormulaFunction,
    restrict_to_scalars,
    vectorize_function,
)
from probgen.engine.formulas.syntax_advice import build_syntax_error, build_unknown_function_error
from probgen.engine.numeric import special_functions
from probgen.engine.numeric.exact import MAX_BITS, Column, Real, UndefinedValueError, Value
from probgen.errors import ErrorCode, ProbgenError

MAX_LENGTH = 400
MAX_DEPTH = 40
MAX_INFERRED_DECIMAL_PLACES = 8
Values = Mapping[str, Value]
Rounder = Callable[[Value], Value] | None
CompiledExpression = Callable[[Values, Rounder], Any]


def _add_values(left: Any, right: Any) -> Any:
    return right + left if isinstance(right, Column) else left + right


def _multiply_values(left: Any, right: Any) -> Any:
    return right * left if isinstance(right, Column) else left * right


def _raise_to_power(base: Value, exponent: Value) -> Value:
    if exponent == 2:
        return base**2
    return vectorize_function(
        lambda value: restrict_to_scalars(special_functions.compute_power)(value, exponent)
    )(base)


OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: _add_values,
    ast.Sub: lambda left, right: _add_values(left, -right),
    ast.Mult: _multiply_values,
    ast.Div: lambda left, right: _multiply_values(left, right.compute_reciprocal()),
    ast.Pow: _raise_to_power,
}
COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}


class Formula(Struct, frozen=True, eq=False):
    """A parsed formula or condition, with its inputs and its compiled form."""

    source: str
    tree: ast.expr
    inputs: tuple[str, ...]
    functions: frozenset[FormulaFunction]
    compiled: CompiledExpression
    is_nested: bool = False
    """Whether it has intermediate results, which a student might round."""
    lookups: tuple[tuple[DistributionFunction, list[CompiledExpression]], ...] = ()
    """Each call of a distribution function, with its compiled arguments."""
    table_variants: tuple["Formula", ...] = ()
    """Variants of the formula that read distribution values from printed tables."""

    def evaluate(self, values: Values, rounder: Rounder = None) -> Value:
        """Return the result for `values`. `rounder` rounds each intermediate result."""
        result: Value = self.compiled(values, rounder)
        if result.count_bits() > MAX_BITS:
            raise UndefinedValueError("its value has too many digits")
        return result

    def is_satisfied(self, values: Values) -> bool:
        """Return whether this condition is true for `values`."""
        return bool(self.compiled(values, None))


@lru_cache(maxsize=4096)
def parse_formula(source: str, *, is_condition: bool = False) -> Formula:
    """Parse arithmetic or, if `is_condition`, comparisons joined by `and`, `or` and `not`.

    Raise `ProbgenError` if `source` is invalid or longer than `MAX_LENGTH`.
    """
    if len(source) > MAX_LENGTH:
        raise ProbgenError(
            "a formula may have {max_length} characters. Split it into steps.",
            ErrorCode.LIMIT_EXCEEDED,
            max_length=MAX_LENGTH,
        )
    text = " ".join(source.translate(str.maketrans("−×÷", "-*/")).replace("^", "**").split())
    try:
        if not re.fullmatch(r"[\w .,+*/()<>=!-]+", text, re.ASCII):
            raise SyntaxError
        tree = _parse_tree(text)
        compiler = _FormulaCompiler(text)
        compiled = (
            compiler.compile_condition(tree, 0)
            if is_condition
            else compiler.compile_arithmetic(tree, 0)
        )
    except (SyntaxError, RecursionError, MemoryError):
        raise build_syntax_error(source, text, is_condition=is_condition) from None
    inputs, functions = tuple(compiler.inputs), frozenset(compiler.functions)
    formula = Formula(
        text, tree, inputs, functions, compiled, compiler.is_nested, (*compiler.lookups,)
    )
    variant_count = (
        0
        if is_condition
        else max((len(function.table_variants) for function in functions), default=0)
    )
    compiled_variants = (
        _FormulaCompiler(text, table_variant_index=variant_index).compile_arithmetic(tree, 0)
        for variant_index in range(variant_count)
    )
    return replace(
        formula,
        table_variants=tuple(replace(formula, compiled=variant) for variant in compiled_variants),
    )


def _parse_tree(text: str) -> ast.expr:
    """Parse the ASCII `text`, in which a Python keyword such as `lambda` may be a name."""

    def mask_keyword(match: re.Match[str]) -> str:
        word, before, after = match[0], text[: match.start()], text[match.end() :]
        is_infix = word in ("and", "or") and re.search(r"[\w.)] ?$", before)
        is_operator = (is_infix or word == "not") and re.match(r" ?[\w.(-]", after)
        return "_" * len(word) if keyword.iskeyword(word) and not is_operator else word

    masked_text = re.sub(r"\b[A-Za-z]+\b", mask_keyword, text)
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(masked_text, mode="eval").body
    for node in ast.walk(tree) if masked_text != text else ():
        if isinstance(node, ast.Name):
            node.id = text[node.col_offset : node.end_col_offset]
    return tree


def parse_generated_formula(source: str) -> Formula:
    """Parse arithmetic that probgen generated, with no length limit and deeper nesting."""
    tree, compiler = ast.parse(source, mode="eval").body, _FormulaCompiler(source, MAX_DEPTH * 4)
    compiled = compiler.compile_arithmetic(tree, 0)
    return Formula(source, tree, (*compiler.inputs,), frozenset(compiler.functions), compiled)


def evaluate_node(node: ast.expr, values: Values) -> Real:
    """Return the value of `node`, a subexpression of a parsed formula."""
    value: Real = _FormulaCompiler("").compile_arithmetic(node, 0)(values, None)
    return value


class _FormulaCompiler:
    """A compiler from allowed syntax nodes to closures. Other nodes raise `SyntaxError`."""

    def __init__(
        self, text: str, max_depth: int = MAX_DEPTH, table_variant_index: int | None = None
    ) -> None:
        self.text, self.table_variant_index = text, table_variant_index
        self.is_nested = False
        self.lookups: list[tuple[DistributionFunction, list[CompiledExpression]]] = []
        self.max_depth = max_depth
        self.inputs: dict[str, None] = {}
        self.functions: set[FormulaFunction] = set()

    def compile_condition(self, node: ast.expr, depth: int) -> CompiledExpression:
        match node:
            case ast.BoolOp(op, operands):
                conditions = [self.compile_condition(operand, depth + 1) for operand in operands]
                combine = all if isinstance(op, ast.And) else any
                return lambda values, _: combine(
                    condition(values, None) for condition in conditions
                )
            case ast.UnaryOp(ast.Not(), operand):
                negated = self.compile_condition(operand, depth + 1)
                return lambda values, _: not negated(values, None)
            case ast.Compare(first, ops, rest) if all(type(op) in COMPARISONS for op in ops):
                sides = [self.compile_arithmetic(side, depth + 1) for side in (first, *rest)]
                comparators = [restrict_to_scalars(COMPARISONS[type(op)]) for op in ops]
                return lambda values, _: all(
                    comparator(sides[index](values, None), sides[index + 1](values, None))
                    for index, comparator in enumerate(comparators)
                )
        raise SyntaxError

    def compile_arithmetic(self, node: ast.expr, depth: int) -> CompiledExpression:
        if depth > self.max_depth:
            raise ProbgenError(
                "a formula may nest {max_depth} deep. Split it into steps.",
                ErrorCode.LIMIT_EXCEEDED,
                max_depth=MAX_DEPTH,
            )
        match node:
            case ast.Name(name):
                self.inputs[name] = None
                return lambda values, _: values[name]
            case ast.Constant():
                # Replace the parsed float with its source text, for exact values and printing.
                if self.text:
                    node.value = self.text[node.col_offset : node.end_col_offset]
                if not re.fullmatch(r"\d+\.?\d*|\.\d+", str(node.value)):
                    raise SyntaxError
                number = Real.of(str(node.value))
                return lambda values, _: number
            case ast.UnaryOp(ast.USub(), operand):
                return self._compile_call(operator.neg, [operand], depth)
            case ast.BinOp(left, op, right) if type(op) in OPERATORS:
                return self._compile_call(OPERATORS[type(op)], [left, right], depth)
            case ast.Call(ast.Name(name), arguments, []):
                if name not in FUNCTIONS:
                    raise build_unknown_function_error(name)
                function = FUNCTIONS[name]
                function.validate_arguments(arguments)
                self.functions.add(function)
                if isinstance(function, DistributionFunction):
                    values = [self.compile_arithmetic(node, depth + 1) for node in arguments]
                    self.lookups.append((function, values))
                apply, variants = function.apply, function.table_variants
                if variants and self.table_variant_index is not None:
                    apply = variants[self.table_variant_index % len(variants)]
                return self._compile_call(apply, arguments, depth)
        raise SyntaxError

    def _compile_call(
        self, apply: Callable[..., Any], nodes: list[ast.expr], depth: int
    ) -> CompiledExpression:
        # The argument of an outermost round() is the result, not an intermediate value.
        is_final_rounding = not depth and apply is FUNCTIONS["round"].apply
        operand_depth = 0 if is_final_rounding else depth + 1
        operands = [self.compile_arithmetic(node, operand_depth) for node in nodes]
        self.is_nested |= depth > 0

        if len(operands) == 2:
            # Fast path for the most common case, which avoids building a list.
            left, right = operands

            def evaluate_binary(values: Values, rounder: Rounder) -> Any:
                result = apply(left(values, rounder), right(values, rounder))
                return rounder(result) if rounder and depth else result

            return evaluate_binary

        def evaluate_variadic(values: Values, rounder: Rounder) -> Any:
            result = apply(*[operand(values, rounder) for operand in operands])
            return rounder(result) if rounder and depth else result

        return evaluate_variadic


def infer_decimal_places(source: str) -> int:
    """Return the default decimal places of a formula: those of an outermost round(), or else 2."""
    match parse_formula(source).tree:
        case ast.Call(ast.Name("round"), [_] | [_, ast.UnaryOp()]):
            return 0
        case ast.Call(ast.Name("round"), [_, ast.Constant(digits)]) if str(digits).isdecimal():
            return min(int(str(digits)), MAX_INFERRED_DECIMAL_PLACES)
    return 2


def list_condition_inputs(conditions: Iterable[str]) -> list[str]:
    """Return the names of the quantities that `conditions` use. Empty strings are skipped."""
    formulas = (parse_formula(source, is_condition=True) for source in conditions if source)
    return [name for formula in formulas for name in formula.inputs]
