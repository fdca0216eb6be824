"""The `find-the-error` problem type, which injects a mistake into a worked solution."""

from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta, defstruct

from probgen.engine.builder.part_drafts import Option
from probgen.engine.builder.problem_type import ProblemType
from probgen.engine.builder.question import Question
from probgen.engine.formulas.graph import Evaluator, Mistake, Step
from probgen.engine.formulas.parser import parse_formula
from probgen.engine.numeric.exact import Column
from probgen.engine.numeric.random_streams import pick
from probgen.engine.numeric.rounding import format_fixed
from probgen.engine.solutions.worked_steps import SymbolResolver, WorkedSolutionBuilder
from probgen.errors import ErrorCode, ProbgenError
from probgen.model.document import Equation, Math
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.options import DataOptions, PredictionPoint, VariedSize
from probgen.topics.common.base.topic import Topic
from probgen.topics.common.inference.procedure import EstimateOptions

SUMMARY = "A worked solution with one known mistake in it, to find and to mend."
TASK_DESCRIPTION = (
    "What the flawed solution works out: a prediction, the slope's t, or another test's p-value."
)
MAX_CANDIDATE_LINES = 8
"""The maximum number of lines offered as options. Earlier lines are shown as correct."""


class FindTheErrorOptions(DataOptions, frozen=True, kw_only=True):
    """Options of the `find-the-error` problem type."""

    can_follow: ClassVar[bool] = False

    n: VariedSize = 12
    at: PredictionPoint = None


def create_find_error_type(topics: Sequence[Topic]) -> ProblemType:
    """Return the `find-the-error` type, whose tasks are the `solutions` of `topics`."""
    topics_by_task = {task: topic for topic in topics for task in topic.solutions}
    task: Any = Literal[tuple(topics_by_task)]
    field = "task", Annotated[task, Meta(description=TASK_DESCRIPTION)], next(iter(topics_by_task))
    options_class: Any = defstruct(
        "FindTheErrorOptions", [field], bases=(FindTheErrorOptions,), kw_only=True
    )

    def build_problem(q: Question, options: Any, library: Library) -> None:
        topic, q.metadata.facts["task"] = topics_by_task[options.task], options.task
        if import_path := topic.solutions[options.task]:
            target, target_description = resolve_name(import_path)(q, options, library)
        else:
            target, target_description = _set_up_p_value_task(
                topic.load_problem_type(options.task), q, options, library
            )
        _ask_error_parts(q, target, target_description)

    return ProblemType("find-the-error", "Find the error", SUMMARY, options_class, build_problem)


def _set_up_p_value_task(
    problem_type: ProblemType, q: Question, options: FindTheErrorOptions, library: Library
) -> tuple[str, str]:
    """Build `problem_type` without parts, and return the target's name and description."""
    if options.data or options.at is not None:
        raise ProbgenError(
            "your own data, and where to predict, go with the tasks line and test.",
            ErrorCode.CONFLICT,
        )
    option_values: dict[str, Any] = {
        "type": options.type,
        "id": options.id,
        "scenario": options.scenario,
        "direction": options.direction,
        "numbers": options.numbers,
        "opening": options.opening,
        "given": "summary",
    }
    if "n" in q.settings.explicit_options:
        option_values["n"] = options.n
    if issubclass(problem_type.options, EstimateOptions):
        option_values["task"] = "test"
    with q.parts.suppress_parts():
        problem_type.build(q, problem_type.options(**option_values), library)
    q.show("A student found the $p$-value like this.")
    return "p", "the $p$-value"


def _ask_error_parts(q: Question, target: str, target_description: str) -> None:
    all_steps = q.evaluator.list_steps([target])
    given_line_count = max(len(all_steps) - MAX_CANDIDATE_LINES, 0)
    steps = all_steps[given_line_count:]
    line_index, mistake = pick(
        q.rng, _list_computable_mistakes(q, all_steps[:given_line_count], steps)
    )
    flawed_step = Step(f"{steps[line_index].name} = {mistake.formula}")
    flawed = Evaluator(q.evaluator.graph.copy_with_steps(flawed_step), q.evaluator.givens, {})
    flawed_steps = [flawed.graph.steps[step.name] for step in all_steps]
    working = WorkedSolutionBuilder(
        flawed, flawed_steps, {}, SymbolResolver(flawed, q.symbols), q.quantities.numerals
    )
    error_size = abs(flawed.get_scalar(target) - q[target])
    q.require(
        error_size > abs(q[target]) / 25
        and (target != "p" or (error_size > 0.003 and 0.0005 < flawed.get_scalar("p") < 1)),
        "the mistake must change the result clearly",
    )
    q.printed.revealed_names.update(step.name for step in all_steps)
    # Show numbers only; otherwise a formula sheet would reveal the mistake.
    for number, step in enumerate(flawed_steps, 1 - given_line_count):
        label = f"Line {number}:" if number > 0 else "Given:"
        q.show(
            Equation(
                rf"\text{{{label}}} \quad {working.build_equation(step, with_formula=False).tex}"
            )
        )
    q.words["why"] = q.text.format_mistake_explanation(mistake)
    options = [
        Option(
            f"Line {index + 1}",
            index == line_index,
            "The student {{why}}." if index == line_index else "",
        )
        for index in range(len(steps))
    ]
    q.choice("line", "In which line is the mistake?", options, shuffle=False)
    symbols = SymbolResolver(q.evaluator, q.symbols)
    q.words["right"] = Math(
        WorkedSolutionBuilder(q.evaluator, all_steps, {}, symbols, q.quantities.numerals)
        .build_equation(steps[line_index])
        .tex
    )
    q.written(
        "explain",
        "Say what the student did wrong, and what they should have done. No arithmetic is needed.",
        f"The student {{{{why}}}}. Line {line_index + 1} should read: {{{{right}}}}.",
        ["Names the mistake", "Says what belongs in that line, in words, symbols or numbers"],
    )
    last_step = steps[-1]
    uncorrected_mistake = Mistake(format_fixed(flawed.get_scalar(target), 8), "left the mistake in")
    is_p = target == "p"
    # The key already propagates a non-fading mistake to the answer and reports it there.
    is_noted = is_p and not mistake.fades and line_index < len(steps) - 1
    formula = f"corrected = {last_step.formula.source}"
    decimal_places = last_step.places if is_p else 2
    mistakes = [] if is_noted else [uncorrected_mistake]
    q.formulas(
        Step(
            formula,
            *mistakes,
            also=last_step.also,
            places=decimal_places,
        )
    )
    q.symbols["corrected"] = q.symbols[target]
    q.number("corrected", f"Work out {target_description} correctly.", points=2 if is_p else None)


def _list_computable_mistakes(
    q: Question, given_steps: list[Step], steps: list[Step]
) -> list[tuple[int, Mistake]]:
    """Return the (line index, mistake) pairs computable from the givens and earlier lines."""
    givens = {name for name, value in q.evaluator.givens.items() if not isinstance(value, Column)}
    givens.update(step.name for step in given_steps)
    return [
        (index, mistake)
        for index, step in enumerate(steps)
        for mistake in step.mistakes
        if givens.union(earlier_step.name for earlier_step in steps[:index])
        >= set(parse_formula(mistake.formula).inputs)
        and q.quantities.is_satisfied(mistake.when or True)
    ]
