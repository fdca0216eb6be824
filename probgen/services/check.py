"""The `probgen check` command, which generates and validates many versions of each problem."""

import hashlib
import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Literal

import msgspec

from probgen.engine.formulas.graph import Step
from probgen.engine.formulas.parser import Formula, parse_formula
from probgen.engine.generation import invariants
from probgen.engine.generation.freeze import freeze_problem
from probgen.engine.generation.generator import generate_problem
from probgen.engine.generation.solved_problem import SolvedProblem
from probgen.engine.generation.symbolic_checks import (
    Agreement,
    compare_formulas,
    find_symbolic_mismatches,
    is_provably_equivalent,
)
from probgen.engine.numeric.exact import Real
from probgen.engine.solutions.accepted_ranges import is_formula_usable
from probgen.engine.solutions.mistakes import iter_formula_diagnostics
from probgen.errors import ErrorCode, Message, ProbgenError, build_problem_note
from probgen.inputs.exam.loader import Exam, ProblemEntry, read_exam
from probgen.inputs.exam.settings import MAX_VERSIONS
from probgen.services.building.exam_metadata import build_exam_metadata, generate_sample_problems
from probgen.services.building.recipients import (
    Recipient,
    copy_exam_with_recipients,
    create_lettered_recipients,
)
from probgen.services.diagnostics.data_notes import list_data_notes
from probgen.services.diagnostics.unused_settings import describe_unused_keys
from probgen.services.parallel.pool import map_in_parallel, resolve_cpu_count
from probgen.services.progress import ProgressCallback
from probgen.topics.registry import TOPICS

logger = logging.getLogger(__name__)

CHUNK_SIZE = 25
MIN_TRIALS_FOR_WORKERS = 400
SYMPY_VERSION_COUNT = 50
"""The number of versions that sympy verifies. It is much slower than generation."""
_SYMPY_RECIPIENTS = frozenset(create_lettered_recipients(SYMPY_VERSION_COUNT))
CONSTANT_SAMPLE_SIZE = 12
"""A given that has the same value in this many instances is treated as a constant."""
MAX_INITIAL_FAILURES = 3
"""The rest of a chunk is skipped for a problem that fails this many initial trials."""


@dataclass(frozen=True)
class CheckFailure:
    """A validation failure of one problem in one version."""

    version: str
    """The version id, which with the exam's seed identifies the instance."""
    cause: str


@dataclass
class ProblemCheckReport:
    """The check results of one problem. The field names are keys of `check --json`."""

    id: str
    draws: int = 0
    repeats: int = 0
    failures: list[CheckFailure] = field(default_factory=list)
    inseparable: dict[str, list[str]] = field(default_factory=dict)
    """Version ids, by mistake that stayed inside an accepted range after all retries."""
    loose: dict[str, list[str]] = field(default_factory=dict)
    """Version ids, by part whose accepted range stayed over 5% of the answer."""
    uneven: dict[str, dict[str, int]] = field(default_factory=dict)
    spreads: dict[str, str] = field(default_factory=dict)
    derived: int = 0
    """The number of instances that sympy verified."""
    others: dict[str, Literal["proved", "equal", "near"]] = field(default_factory=dict)
    """By alternative formula: proved equal, equal in every instance, or nearly equal."""


@dataclass(frozen=True)
class CheckReport:
    """The result of `probgen.check`, with a report for each problem."""

    seed: str
    problems: list[ProblemCheckReport]
    notes: list[str] = field(default_factory=list)
    """The notes that a build would report, such as keys that have no effect."""

    @property
    def passed(self) -> bool:
        """Whether no problem has a failure."""
        return not any(problem.failures for problem in self.problems)


@dataclass(frozen=True)
class _TrialResult:
    """The result of generating and validating one problem for one version."""

    version_id: str
    errors: Sequence[str]
    inseparable_mistakes: Sequence[str] = ()
    sheet_hash: bytes = b""
    difficulty_metrics: dict[str, str] = field(default_factory=dict)
    answers: dict[str, str] = field(default_factory=dict)
    wide_range_parts: Sequence[str] = ()
    formula_errors: dict[str, str] = field(default_factory=dict)
    """By user-defined mistake or alternative formula, its evaluation error, or ""."""
    agreements: dict[str, Agreement] = field(default_factory=dict)


def check(
    exam: str | Path,
    *,
    seeds: int = 1000,
    workers: int | None = None,
    progress: ProgressCallback | None = None,
) -> CheckReport:
    """Generate and validate every problem for the exam's first `seeds` lettered versions.

    Args:
        exam: The path of the exam file.
        seeds: The number of versions to generate.
        workers: The number of processes to use. The default is one for each core, up to 8.
        progress: A callback that receives the completed and total version counts.

    Returns:
        A report whose `passed` is true if no problem failed in any version.

    Raises:
        ProbgenError: `seeds` is out of range, or the exam file is invalid.
    """
    report, notes = run_check(Path(exam), seeds, workers, progress)
    report.notes.extend(map(str, notes))
    return report


def run_check(
    exam: Path, seeds: int, workers: int | None, progress: ProgressCallback | None
) -> tuple[CheckReport, list[str | Message]]:
    """Return the report of `check`, and separately its notes, not yet formatted."""
    if not 1 <= seeds <= MAX_VERSIONS:
        raise ProbgenError(
            "--seeds cannot be {seeds}. Choose from 1 to {max_versions}.",
            ErrorCode.LIMIT_EXCEEDED,
            seeds=seeds,
            max_versions=MAX_VERSIONS,
        )
    loaded_exam, recipients = _load_exam(exam, seeds), create_lettered_recipients(seeds)
    chunks = [recipients[start : start + CHUNK_SIZE] for start in range(0, seeds, CHUNK_SIZE)]
    worker_count = (
        resolve_cpu_count(workers) - 1
        if seeds * len(loaded_exam.entries) > MIN_TRIALS_FOR_WORKERS
        else 0
    )
    logger.info("Generating %d versions of %d problems", seeds, len(loaded_exam.entries))
    create_task = partial(_create_chunk_task, exam, chunks)
    results = map_in_parallel(
        lambda index: _run_trials(loaded_exam, chunks[index]),
        create_task,
        len(chunks),
        worker_count,
    )
    trials: list[list[_TrialResult]] = [[] for _ in loaded_exam.entries]
    for chunk_count, result in enumerate(results, 1):
        for problem_trials, chunk_trials in zip(trials, result, strict=True):
            problem_trials += chunk_trials
        if progress:
            progress(min(chunk_count * CHUNK_SIZE, seeds), seeds)
    logger.info("Comparing alternative formulas")
    reports = [
        _build_problem_report(entry, problem_trials)
        for entry, problem_trials in zip(loaded_exam.entries, trials, strict=True)
    ]
    report = CheckReport(loaded_exam.seed, reports)
    notes: list[str | Message] = []
    if report.passed:
        logger.info("Searching for settings and options that have no effect")
        samples = generate_sample_problems(loaded_exam)  # This also validates the exam as a whole.
        for name, sample in samples.items():
            notes.extend(
                build_problem_note(name, note) for note in sample.solved.question.metadata.notes
            )
        notes.extend(list_data_notes(loaded_exam))
        metadata = build_exam_metadata(loaded_exam, recipients[:1], samples)
        notes.extend(describe_unused_keys(loaded_exam, recipients, samples, metadata))
    return report, notes


def _load_exam(path: Path, version_count: int) -> Exam:
    return copy_exam_with_recipients(read_exam(path), create_lettered_recipients(version_count))


def _create_chunk_task(
    path: Path, chunks: list[list[Recipient]]
) -> Callable[[int], list[list[_TrialResult]]]:
    exam = _load_exam(path, sum(map(len, chunks)))
    return lambda index: _run_trials(exam, chunks[index])


def _run_trials(exam: Exam, recipients: list[Recipient]) -> list[list[_TrialResult]]:
    results = []
    for entry in exam.entries:
        trials = [_run_trial(entry, recipient) for recipient in recipients[:MAX_INITIAL_FAILURES]]
        if any(trial.sheet_hash for trial in trials):
            trials += [
                _run_trial(entry, recipient) for recipient in recipients[MAX_INITIAL_FAILURES:]
            ]
        results.append(trials)
    return results


def _run_trial(entry: ProblemEntry, recipient: Recipient) -> _TrialResult:
    try:
        solved = generate_problem(entry.config, "exam", *recipient.stream_names)
        problem = freeze_problem(entry.config, solved, 1)
    except ProbgenError as error:
        return _TrialResult(recipient.id, [str(error)])
    sheet = msgspec.json.encode(
        [problem.intro, problem.data, [part.task for part in problem.parts]]
    )
    is_computed = not entry.is_bank
    evaluator, uses_sympy = solved.question.evaluator, recipient in _SYMPY_RECIPIENTS
    custom_steps = _list_custom_steps(solved) if entry.problem_type.is_custom else []
    errors = list(invariants.find_invariant_violations(problem)) if is_computed else []
    if uses_sympy:
        errors += find_symbolic_mismatches(evaluator, problem.values)
    return _TrialResult(
        recipient.id,
        errors,
        solved.collisions,
        hashlib.sha256(sheet).digest(),
        invariants.extract_difficulty_properties(problem) if is_computed else {},
        {part.id: part.answer for part in problem.parts if part.kind != "text" and is_computed},
        solved.wide_range_names if solved.question.data_policy.can_redraw else (),
        {
            label: reason
            for step in custom_steps
            for label, reason in iter_formula_diagnostics(evaluator, step)
        },
        {
            label: compare_formulas(evaluator, step, alternative)
            for label, step, alternative in _iter_alternative_formulas(
                solved, solved.required_steps if uses_sympy else custom_steps
            )
        },
    )


def _list_custom_steps(solved: SolvedProblem) -> list[Step]:
    """Return the required steps of `solved` that its topic does not define.

    The topic's steps are excluded because their mistakes need not apply to a custom problem.
    """
    topic = TOPICS.get(solved.question.metadata.topic)
    if not topic:
        return solved.required_steps
    topic_steps = {(step.name, step.formula, step.mistakes) for step in topic.steps}
    return [
        step
        for step in solved.required_steps
        if (step.name, step.formula, step.mistakes) not in topic_steps
    ]


def _iter_alternative_formulas(
    solved: SolvedProblem, steps: Iterable[Step]
) -> Iterator[tuple[str, Step, Formula]]:
    for step in steps:
        for alternative in (
            parse_formula(source) for source in step.also if source not in step.methods
        ):
            if is_formula_usable(solved.question.evaluator, step.name, alternative):
                yield f"{step.name} = {alternative.source}", step, alternative


def _record_formula_agreements(
    entry: ProblemEntry, trials: list[_TrialResult], report: ProblemCheckReport
) -> None:
    """Record in `report` whether each alternative formula equals its step's formula.

    A user-defined formula that differs is a failure, since it would accept wrong answers.
    """
    version_ids = {recipient.id for recipient in _SYMPY_RECIPIENTS}
    instances = [
        generate_problem(entry.config, "exam", trial.version_id)
        for trial in trials[:CONSTANT_SAMPLE_SIZE]
        if trial.version_id in version_ids
    ]
    if not instances:
        return
    first_evaluator, *other_evaluators = (instance.question.evaluator for instance in instances)
    constants = {
        name
        for name, value in first_evaluator.givens.items()
        if isinstance(value, Real)
        and other_evaluators
        and all(other.givens.get(name) == value for other in other_evaluators)
    }
    custom_steps = _list_custom_steps(instances[0]) if entry.problem_type.is_custom else []
    built_in_formulas = {
        parse_formula(identity.formula) for identity in instances[0].question.quantities.identities
    }
    for label, step, alternative in _iter_alternative_formulas(
        instances[0], instances[0].required_steps
    ):
        version_by_agreement = {
            trial.agreements.get(label, "equal"): trial.version_id for trial in reversed(trials)
        }
        if (
            "different" in version_by_agreement
            and step in custom_steps
            and alternative not in built_in_formulas
        ):
            cause = (
                f'the other formula "{label}" gives another value. Correct it or, if that value is '
                "right too, move it from also to methods"
            )
            report.failures.append(CheckFailure(version_by_agreement["different"], cause))
        elif version_by_agreement.keys() != {"equal"}:
            report.others[label] = "near"
        else:
            report.others[label] = (
                "proved"
                if is_provably_equivalent(first_evaluator, step, alternative, constants)
                else "equal"
            )


def _build_problem_report(entry: ProblemEntry, trials: list[_TrialResult]) -> ProblemCheckReport:
    report = ProblemCheckReport(entry.config.id, len(trials))
    generated = [trial for trial in trials if trial.sheet_hash]
    report.repeats = len(generated) - len({trial.sheet_hash for trial in generated})
    metric_counts, answers = (
        defaultdict[str, Counter[str]](Counter),
        defaultdict[str, list[str]](list),
    )
    for trial in trials:
        report.failures += [CheckFailure(trial.version_id, cause) for cause in trial.errors]
        for mistake in dict.fromkeys(trial.inseparable_mistakes):
            report.inseparable.setdefault(mistake, []).append(trial.version_id)
        for part in trial.wide_range_parts:
            report.loose.setdefault(part, []).append(trial.version_id)
        for metric, value in trial.difficulty_metrics.items():
            metric_counts[metric][value] += 1
        for part, answer in trial.answers.items():
            answers[part].append(answer)
    if generated:
        for label, reason in generated[0].formula_errors.items():
            if all(trial.formula_errors.get(label, reason) for trial in generated):
                cause = f"{label} never has a value: {reason}"
                report.failures.append(CheckFailure(generated[0].version_id, cause))
    if entry.is_bank:
        return report
    report.derived = sum(Recipient(trial.version_id) in _SYMPY_RECIPIENTS for trial in generated)
    _record_formula_agreements(entry, generated, report)
    report.uneven = {
        metric: dict(counts) for metric, counts in metric_counts.items() if len(counts) > 1
    }
    report.spreads = {part: _format_answer_distribution(values) for part, values in answers.items()}
    return report


def _format_answer_distribution(answers: Iterable[str]) -> str:
    counts = Counter(answers)
    if next(iter(counts)).isalpha():
        return ", ".join(f"{letter} {count}" for letter, count in sorted(counts.items()))
    ordered = sorted(counts.elements(), key=Decimal)
    median = ordered[len(ordered) // 2]
    return f"{ordered[0]} to {ordered[-1]}, median {median}, {len(counts)} different"
