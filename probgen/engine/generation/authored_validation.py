"""Validation of an instructor's problem on many instances, to find errors that occur rarely."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence

from probgen.engine.builder.part_drafts import PartDraft
from probgen.engine.builder.plot_readability import validate_plot_readability
from probgen.engine.builder.quantities import ConstraintError, UnintendedDrawError
from probgen.engine.builder.question import Question
from probgen.engine.builder.visibility import (
    NUMBER_PATTERN,
    find_missing_inputs,
    find_shown_names,
    find_solvable_names,
    list_sheet_plots,
    list_sheet_texts,
)
from probgen.engine.generation.generator import build_series_questions
from probgen.engine.generation.problem_config import ProblemConfig, list_draw_stream_names
from probgen.engine.generation.solved_problem import SolvedProblem
from probgen.engine.generation.tolerance_checks import describe_tolerance_conflicts
from probgen.engine.numeric.exact import Column, UndefinedValueError, Value
from probgen.engine.numeric.random_streams import create_rng
from probgen.errors import (
    ErrorCode,
    Message,
    PartId,
    ProbgenError,
    ProblemId,
    format_list,
    prepend_error_location,
)

SAMPLE_SIZE = 24
CONDITIONAL_SAMPLE_SIZE = 400
"""For conditional answers. An error in 1% of instances is found with probability 0.98."""
DATA_SAMPLE_SIZE = 100
"""The size for conditional answers in a problem that generates data, which is slower."""
MAX_ATTEMPTS_PER_INSTANCE = 5
MIN_REPORTED_FRACTION = 0.1
"""The fraction of instances rejected for a wide range or a collision that triggers a note."""


def validate_authored_series(
    series: Sequence[ProblemConfig], first_instances: Sequence[Question]
) -> list[str | Message]:
    """Validate the instructor-authored content of `series`, and return any warnings.

    Raise `ProbgenError` if an answer is not determined by the printed question.
    `first_instances` has an accepted question for each config. The result is independent of the
    roster, so adding a student cannot make an exam fail.
    """
    series_root = first_instances[0]
    if not any(
        q.authorship.is_authored or q.authorship.part_ids or _has_tolerance(q)
        for q in first_instances
    ):
        return []
    instances, discarded = _sample_series(series, _choose_sample_size(first_instances))
    instances = [list(first_instances), *instances]
    notes: list[str | Message] = [
        f"{count} of {len(instances) - 1 + discarded.total()} trial draws were discarded, so not "
        f"every value of its ranges is used: {cause}. If that is intended, state it as a condition."
        for cause, count in discarded.most_common(3)
    ]
    for index, config in enumerate(series):
        questions = [instance[index] for instance in instances]
        if _has_tolerance(questions[0]):
            notes += describe_tolerance_conflicts(questions[:SAMPLE_SIZE])
        if index:
            with prepend_error_location(
                Message('in "{problem}", which shares its data', problem=ProblemId(config.id))
            ):
                notes += _validate_visibility(questions[:SAMPLE_SIZE], series_root)
        else:
            notes += _validate_visibility(questions[:SAMPLE_SIZE], series_root)
            _validate_determinism(questions)
    if series_root.authorship.is_authored and not series_root.metadata.topic:
        notes += _describe_frequent_rejections(
            [instance[0] for instance in instances[1 : SAMPLE_SIZE + 1]]
        )
    return notes


def _has_tolerance(q: Question) -> bool:
    return any(part.tolerance for part in q.parts.drafts)


def _choose_sample_size(questions: Sequence[Question]) -> int:
    if questions[0].data_policy.is_fixed:
        return 0
    if not any(q.authorship.has_conditions for q in questions):
        return SAMPLE_SIZE
    has_data = any(
        q.metadata.topic or not q.authorship.is_authored or _get_given_column_names(q)
        for q in questions
    )
    return DATA_SAMPLE_SIZE if has_data else CONDITIONAL_SAMPLE_SIZE


def _sample_series(
    series: Sequence[ProblemConfig], size: int
) -> tuple[list[list[Question]], Counter[str]]:
    """Return up to `size` instances, and the counts of unintended rejections by cause."""
    instances: list[list[Question]] = []
    discarded: Counter[str] = Counter()
    rngs = [
        create_rng(config.seed, "validation", config.id, *list_draw_stream_names(config.draw))
        for config in series
    ]
    for attempt in range(max(size * MAX_ATTEMPTS_PER_INSTANCE, CONDITIONAL_SAMPLE_SIZE)):
        if len(instances) == size:
            break
        questions: list[Question] = []
        try:
            build_series_questions(series, rngs, "exam", (f"trial {attempt}",), questions)
        except (UndefinedValueError, UnintendedDrawError) as error:
            if questions[-1].authorship.is_authored and not questions[-1].metadata.topic:
                discarded[str(error)] += 1
        except ConstraintError:
            continue
        else:
            instances.append(questions)
    return instances, discarded


def _to_hashable(value: Value | None) -> Hashable:
    return tuple(value) if isinstance(value, Column) else value


def _list_answer_inputs(q: Question, part: PartDraft) -> Iterable[str]:
    """Return the quantities that determine the answer, excluding option explanations."""
    direct_inputs = q.parts.answer_inputs.get(part.id, ())
    return direct_inputs if part.task.options else [*part.target_names, *direct_inputs]


def _is_determined_by_wording(name: str, questions: Sequence[Question]) -> bool:
    """Return whether the sheet's non-numeric text, such as "heads", determines given `name`."""
    values = defaultdict[str, set[Hashable]](set)
    for q in questions:
        wording = NUMBER_PATTERN.sub("", " ".join(sorted(list_sheet_texts(q))))
        values[wording].add(_to_hashable(q.evaluator.givens.get(name)))
    return 1 < len(values) <= len(questions) / 2 and all(
        len(given_values) == 1 for given_values in values.values()
    )


def _validate_visibility(questions: Sequence[Question], series_root: Question) -> list[Message]:
    """Raise `ProbgenError` if an answer depends on a varying given that is not shown.

    Return at most one warning, about a constant data column that is not shown or a value that
    cannot be read from its plot.
    """
    first = questions[0]
    varying = first.authorship.random_givens | {
        name
        for name in first.evaluator.givens
        if len({_to_hashable(q.evaluator.givens.get(name)) for q in questions}) > 1
    }
    # Only a problem file declares what its plots show.
    has_opaque_plots = False
    if first.series.preceding is None and not first.authorship.is_problem_file:
        distinct_plot_count = len({tuple(list_sheet_plots(q)) for q in questions})
        has_opaque_plots = distinct_plot_count > (0 if first.data_policy.is_fixed else 1)
    if has_opaque_plots or (first.series.preceding and not series_root.authorship.is_problem_file):
        return []
    notes: list[Message] = []
    for q in questions:
        known = find_shown_names(q) | series_root.printed.plotted_names
        parts = _list_authored_parts(q)
        if q.series.preceding:
            # A built-in problem shows what it adds, and assumes the series root shows the data.
            parts = q.parts.drafts
            known |= {
                *q.series.preceding.computed_values,
                *q.evaluator.givens.keys() - series_root.evaluator.givens.keys(),
            }
            known |= q.evaluator.givens.keys() - _get_given_column_names(q)
        else:
            built_in = (
                name for part in q.parts.drafts if part not in parts for name in part.target_names
            )
            known |= {
                name
                for step in q.evaluator.list_steps(built_in)
                for name in (step.name, *step.formula.inputs)
            }
        stated_names = _find_fully_shown_names(q, varying) if q.printed.plot_summaries else known
        for part in parts:
            hidden = find_missing_inputs(q, _list_answer_inputs(q, part), known)
            if hidden & varying:
                hidden -= find_solvable_names(q, known, varying - known)
            names = sorted(
                name for name in hidden & varying if not _is_determined_by_wording(name, questions)
            )
            if names:
                raise ProbgenError(_describe_hidden_inputs(q, part, names), ErrorCode.INVALID_VALUE)
            if warning := validate_plot_readability(q, part, stated_names):
                notes.append(warning)
            if q is first and (columns := sorted(hidden & _get_given_column_names(q) - varying)):
                notes.append(
                    Message(
                        'the sheet does not show the data {columns}, which part "{part}" needs. '
                        "Print them, unless students get them in another way.",
                        columns=format_list(columns),
                        part=PartId(part.id),
                    )
                )
    return notes[:1]


def _find_fully_shown_names(q: Question, varying: set[str]) -> set[str]:
    """Return the quantities that a student has without reading a summary plot."""
    names = find_shown_names(q, with_summaries=False)
    names |= find_solvable_names(q, names, varying - names)
    summarized_names = q.printed.plot_summaries
    return names | {
        name
        for name in summarized_names
        if find_missing_inputs(q, [name], names).isdisjoint(varying | summarized_names.keys())
    }


def _list_authored_parts(q: Question) -> list[PartDraft]:
    authorship = q.authorship
    return [
        part for part in q.parts.drafts if authorship.is_authored or part.id in authorship.part_ids
    ]


def _get_given_column_names(q: Question) -> set[str]:
    return {name for name, value in q.evaluator.givens.items() if isinstance(value, Column)}


def _describe_hidden_inputs(q: Question, part: PartDraft, names: Sequence[str]) -> Message:
    if columns := [name for name in names if name in _get_given_column_names(q)]:
        names = columns  # their length is shown with them
    placeholders = format_list(f"{{{{{name}}}}}" for name in names)
    if hidden := [name for name in names if name in q.authorship.hidden_givens]:
        return Message(
            'the answer to part "{part}" depends on the hidden {names}, which students cannot '
            "see. Compute the answer from values that are printed.",
            part=PartId(part.id),
            names=format_list(hidden),
        )
    if any(q.printed.alt_statement_counts[name] for name in names):
        fix = f"A plot's alt text is not printed. Put {placeholders} in the text"
    elif not columns and any(name in q.authorship.computed_givens for name in names):
        fix = (
            f"Put {placeholders} in the text, or move it from [givens] to [formulas] for students "
            "to work out"
        )
    elif not columns and part.answer_conditions:
        return Message(
            'the answer to part "{part}" depends on {names}, which the sheet does not show and '
            "which can differ among versions. If students are to infer it, write the conditions "
            "on the printed values that they infer it from. If it gives no answer away, print "
            "{placeholders} or a word that determines it.",
            part=PartId(part.id),
            names=format_list(names),
            placeholders=placeholders,
        )
    elif columns and (q.authorship.is_problem_file or q.series.preceding):
        table = ", ".join(f'{name} = "{name}"' for name in names)
        fix = f"Show the data with table = {{ {table} }} or in a plot"
    else:
        fix = f"Put {placeholders} in the text"
    return Message(
        'the answer to part "{part}" depends on {names}, which the sheet does not show and which '
        "can differ among versions. {fix}, or compute the answer from values that are printed.",
        part=PartId(part.id),
        names=format_list(names),
        fix=fix,
    )


def _validate_determinism(questions: Iterable[Question]) -> None:
    """Raise if two instances print the same sheet and have different answers."""
    answers: dict[Hashable, Hashable] = {}
    for q in questions:
        tasks = [
            (
                draft.task.prompt,
                draft.task.exhibit,
                frozenset(draft.task.options),
                frozenset(draft.task.premises),
            )
            for draft in q.parts.drafts
        ]
        sheet = (*q.opening.blocks, *tasks, *q.printed.columns.values())
        for part in _list_authored_parts(q):
            answer: Hashable = (part.solution.answer, part.spellings)
            if part.task.options:
                answer = part.correct_options
            elif part.kind == "number":
                answer = round(float(q[part.id]), part.task.places or 0)
            if answers.setdefault((sheet, part.id), answer) != answer:
                raise ProbgenError(
                    'two versions print the same question, and part "{part}" has different '
                    "answers in them. Print every value or word that its answer depends on.",
                    ErrorCode.CONFLICT,
                    part=PartId(part.id),
                )


def _describe_frequent_rejections(questions: Sequence[Question]) -> Iterator[str]:
    """Yield a note for each cause that rejects `MIN_REPORTED_FRACTION` or more of `questions`.

    A cause that rejects every question is omitted.
    """
    causes: Counter[str] = Counter()
    for q in questions:
        try:
            solved = SolvedProblem(q)
        except UndefinedValueError as error:
            causes[str(error)] += 1
            continue
        causes.update(
            {
                f'a mistake is inside the accepted range ("{collision}")'
                for collision in solved.collisions
            }
        )
        causes.update(
            f'the accepted range of "{name}" is too wide' for name in solved.wide_range_names
        )
    for cause, count in causes.items():
        if MIN_REPORTED_FRACTION * len(questions) <= count < len(questions):
            yield (
                f"{count} of {len(questions)} trial draws were discarded, so not every value of "
                f"its ranges is used: {cause}."
            )
