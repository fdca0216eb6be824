"""Rejection sampling of a problem, with its series, until every constraint is satisfied."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import nullcontext

from numpy.random import RandomState

from probgen.engine.builder.quantities import ConstraintError
from probgen.engine.builder.question import Question
from probgen.engine.builder.question_state import QuestionSettings, VersionIdentity
from probgen.engine.builder.series_context import SeriesContext, SeriesState
from probgen.engine.generation.printed_precision import require_sufficient_precision
from probgen.engine.generation.problem_config import ProblemConfig, list_draw_stream_names
from probgen.engine.generation.solved_problem import SolvedProblem
from probgen.engine.numeric.exact import UndefinedValueError
from probgen.engine.numeric.random_streams import create_rng
from probgen.engine.overrides.application import apply_overrides
from probgen.errors import (
    ErrorCode,
    Message,
    PartId,
    ProbgenError,
    ProblemId,
    build_unknown_name_error,
    prepend_error_location,
)

MAX_ATTEMPTS = 400
MAX_COLLISION_ATTEMPTS = 25
"""A mistake that is inside the accepted range in this many attempts is dropped."""
MAX_WIDE_RANGE_ATTEMPTS = 10


def generate_problem(config: ProblemConfig, purpose: str = "exam", *version: str) -> SolvedProblem:
    """Return an instance of `config` that satisfies its constraints.

    `purpose` and `version` seed the random stream.
    """
    return generate_series(config, purpose, *version)[config.id]


def generate_series(
    config: ProblemConfig, purpose: str = "exam", *version: str
) -> dict[str, SolvedProblem]:
    """Return an instance of each problem in the series of `config`, by id.

    If every attempt has a wide range or an accepted mistake, return the best attempt. Raise
    `ProbgenError` if none of `MAX_ATTEMPTS` attempts satisfies the constraints.
    """
    series = [config if member.id == config.id else member for member in config.series] or [config]
    rngs = [
        create_rng(member.seed, purpose, *version, member.id, *list_draw_stream_names(member.draw))
        for member in series
    ]
    violation_counts: Counter[str] = Counter()
    explanations: dict[str, tuple[object, str]] = {}
    wide_attempt_count = collision_attempt_count = 0
    best: list[SolvedProblem] = []
    for _ in range(MAX_ATTEMPTS):
        questions: list[Question] = []
        try:
            build_series_questions(series, rngs, purpose, version or ("A",), questions)
            narrow_ranges = wide_attempt_count >= MAX_WIDE_RANGE_ATTEMPTS
            attempt = [SolvedProblem(q, narrow_ranges=narrow_ranges) for q in questions]
        except (ConstraintError, UndefinedValueError) as error:
            if not questions[0].data_policy.can_redraw:
                raise ProbgenError(
                    "{error}. {fix}",
                    ErrorCode.UNSATISFIABLE,
                    error=error,
                    fix=getattr(error, "fix", "") or "Leave out the part, or use other data.",
                ) from None
            violation_counts[str(error)] += 1
            fix = _suggest_fix(error, series[len(questions) - 1], questions[-1])
            explanations[str(error)] = getattr(error, "constraint", str(error)), fix
            continue
        if (
            not any(problem.collisions or problem.wide_range_names for problem in attempt)
            or not questions[0].data_policy.can_redraw
        ):
            best = attempt
            break
        best = min(best or attempt, attempt, key=_compute_attempt_penalty)
        if _has_wide_range(attempt):
            wide_attempt_count += 1
        else:
            collision_attempt_count += 1
        if collision_attempt_count == MAX_COLLISION_ATTEMPTS:
            break
    if not best:
        constraint, fix = explanations[violation_counts.most_common(1)[0][0]]
        raise ProbgenError(
            "none of {max_attempts} draws met this condition: {constraint}. {fix}",
            ErrorCode.UNSATISFIABLE,
            max_attempts=MAX_ATTEMPTS,
            constraint=constraint,
            fix=fix,
        )
    return {member.id: solved for member, solved in zip(series, best, strict=True)}


def _suggest_fix(error: Exception, config: ProblemConfig, q: Question) -> str:
    """Return the advice for `error`, naming only settings that the problem has."""
    if isinstance(error, ConstraintError) and error.fix:
        return error.fix
    if q.authorship.is_authored and not q.metadata.topic:
        return "Change that, or the ranges of the givens."
    if q.authorship.is_problem_file:
        return "Change that, or the problem's sample."
    if q.authorship.part_ids and isinstance(error, UndefinedValueError):
        return "Change that formula."
    names = {"n": "n", "scenario": "the scenario"}
    settings = ", ".join(
        label
        for key, label in names.items()
        if hasattr(config.options, key) and key not in config.options.unlisted_options
    )
    if not settings:
        return "Change the problem's options."
    return f"Change {settings} or another of the problem's options."


def _has_wide_range(problems: list[SolvedProblem]) -> bool:
    return any(solved.wide_range_names for solved in problems)


def _compute_attempt_penalty(problems: list[SolvedProblem]) -> tuple[float, int]:
    return max(solved.max_relative_width for solved in problems), sum(
        len(solved.collisions) for solved in problems
    )


def build_series_questions(
    series: Sequence[ProblemConfig],
    rngs: Sequence[RandomState],
    purpose: str,
    version: tuple[str, ...],
    questions: list[Question],
) -> None:
    """Append one instance of each config in `series` to `questions`, without solving it."""
    for index, (config, rng) in enumerate(zip(series, rngs, strict=True)):
        options = config.options
        edits = {
            part_id: spec
            for part_id, spec in options.parts.items()
            if not config.is_solution_public
            or config.requested_parts is None
            or part_id in config.requested_parts
        }
        stream_names = (config.id, *list_draw_stream_names(config.draw))
        settings = QuestionSettings(
            requested_parts=config.requested_parts,
            edited_parts=edits.keys(),
            explicit_options=config.explicit_options,
            is_solution_public=config.is_solution_public,
            custom_opening=options.opening,
            pictures=config.pictures,
        )
        series_state = SeriesState(
            preceding=_build_series_context(questions[-1]) if questions else None,
            follow_up_options=[follow_up.options for follow_up in series[index + 1 :]],
        )
        identity = VersionIdentity(rng, config.seed, stream_names, purpose, version)
        q = Question(identity, settings, series_state)
        questions.append(q)
        with (
            prepend_error_location(
                Message('in "{problem}", which shares its data', problem=ProblemId(config.id))
            )
            if index
            else nullcontext()
        ):
            config.build(q)
            apply_overrides(q, options.opening, edits, config.probe)
            _validate_requested_parts(config, q)
            require_sufficient_precision(q)


def _build_series_context(q: Question) -> SeriesContext:
    """Return the context for the problem that follows `q`."""
    opening_sentences = q.opening.draft.sentences if q.opening.draft else ()
    stated_facts = [*+q.printed.statement_counts, *q.printed.revealed_names, *opening_sentences]
    context = q.series.preceding or SeriesContext(q.series.scenario_context, q.evaluator)
    return context.copy_with_problem(q.evaluator, q.parts.drafts, stated_facts)


def _validate_requested_parts(config: ProblemConfig, question: Question) -> None:
    available_parts, asked_ids = (
        question.parts.available,
        [part.id for part in question.parts.drafts],
    )
    multiple_choice_ids = [] if isinstance(config.multiple_choice, bool) else config.multiple_choice
    ids_with_points = config.points if isinstance(config.points, Mapping) else ()
    requested_ids = () if config.skips_unknown_parts else config.requested_parts or ()
    for name in (*requested_ids, *ids_with_points, *multiple_choice_ids):
        if name not in available_parts:
            if config.probe and (explanation := config.probe.explain_missing_part(name)):
                raise ProbgenError(explanation, ErrorCode.CONFLICT)
            raise build_unknown_name_error("part", name, available_parts)
        if name not in asked_ids:
            raise ProbgenError(
                'the part "{part}" is not asked. Ask it, or do not name it.',
                ErrorCode.INVALID_VALUE,
                part=PartId(name),
            )
        if name in multiple_choice_ids and available_parts[name].kind != "number":
            raise ProbgenError(
                'the part "{part}" is not a number, so it cannot be made multiple choice.',
                ErrorCode.INVALID_VALUE,
                part=PartId(name),
            )
    if not asked_ids and not question.parts.question_list:
        raise ProbgenError("no part is asked. Ask at least one.", ErrorCode.MISSING_VALUE)
    for name in question.quantities.printed_decimal_places:
        if name in asked_ids and available_parts[name].kind == "number":
            raise ProbgenError(
                "the sheet would print {name}, which it also asks for.",
                ErrorCode.CONFLICT,
                name=name,
            )
