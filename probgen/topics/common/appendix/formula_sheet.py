"""Construction of the formula sheet from the formulas that an exam's problems use."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest

from probgen.engine.formulas.graph import Step
from probgen.engine.generation.solved_problem import SolvedProblem
from probgen.engine.solutions.worked_steps import SymbolResolver, format_default_symbol
from probgen.model.document import Math, Section, Table, Text
from probgen.topics.common.base.topic import Topic

MAX_WIDTH_BY_COLUMN_COUNT = {4: 24, 3: 36}
"""The maximum formula width in characters, by the number of table columns."""


def build_formula_sheet(
    topics: Mapping[str, Topic],
    built_in_problems: Sequence[SolvedProblem],
    custom_problems: Sequence[SolvedProblem],
) -> list[Section]:
    """Return a list with the formula sheet's section, or an empty list if it has no formulas.

    `custom_problems` are instances of an instructor's types, which may also use a topic's formulas.
    """
    problems, lines = [*built_in_problems, *custom_problems], list[str]()
    for name, topic in topics.items():
        if topic.list_formulas:
            lines += topic.list_formulas(
                [problem for problem in problems if problem.question.metadata.topic == name]
            )
    hides_df = any(
        name.startswith("df") for problem in problems for name in problem.answer_decimal_places
    )
    for problem in problems:
        problem_topic = topics.get(problem.question.metadata.topic)
        if not (problem_topic and problem_topic.list_formulas):
            lines += _format_formulas(problem, problem.required_steps, hides_df)
        elif problem in custom_problems:
            shared = {step.name for step in problem_topic.steps}
            lines += _format_formulas(
                problem,
                (step for step in problem.required_steps if step.name not in shared),
                hides_df,
            )
    cells: list[Text] = [(Math(rf"\displaystyle {tex}"),) for tex in dict.fromkeys(lines)]
    if not cells:
        return []
    max_width = max(map(_estimate_width, lines))
    column_count = next(
        (
            count
            for count, width_limit in MAX_WIDTH_BY_COLUMN_COUNT.items()
            if max_width <= width_limit
        ),
        2,
    )
    row_count = -(-len(cells) // column_count)
    rows = tuple(
        zip_longest(
            *(cells[index * row_count : (index + 1) * row_count] for index in range(column_count)),
            fillvalue=(),
        )
    )
    return [Section("Formulas", (Table("l" * column_count, (), rows, "formulas", is_dense=True),))]


def _estimate_width(tex: str) -> int:
    """Return the width of `tex` in characters, overestimated since fractions are stacked."""
    operator_count = len(re.findall(r"[=+-]|\\c[au]p", tex))
    return operator_count + len(
        re.sub(r"\\(?:text|mathrm|textstyle|frac|left|right)|[{}_^ ]|(?<=\\)[a-zA-Z,]+", "", tex)
    )


def _format_formulas(
    problem: SolvedProblem, steps: Iterable[Step], hides_df: bool
) -> Iterator[str]:
    """Yield the TeX of each step, skipping table lookups and inlined steps with no symbol."""
    symbols = problem.question.symbols
    for step in steps:
        is_named = (
            step.name in symbols
            or len(step.name) == 1
            or step.name in problem.answer_decimal_places
        )
        # One problem's df formula could answer or mislead in another. Welch's is always listed.
        is_hidden = hides_df and step.name.startswith("df") and not step.places
        if (
            is_named
            # The sheet is shared, and the branch of a conditional formula differs among versions.
            and step.name not in problem.question.authorship.branch_inputs
            and not is_hidden
            and step.formula.inputs
            and not step.formula.lookups
            and step.written != ""
        ):
            right_side = (
                SymbolResolver(problem.question.evaluator, symbols).format_step_formula(step).tex
            )
            yield f"{symbols.get(step.name) or format_default_symbol(step.name)} = {right_side}"
