"""Generation of an immutable exam version for each recipient."""

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby

from probgen.engine.generation.freeze import freeze_problem
from probgen.engine.generation.generator import generate_series
from probgen.engine.generation.solved_problem import SolvedProblem
from probgen.engine.numeric.random_streams import sort_by_hash
from probgen.errors import prepend_error_location
from probgen.inputs.exam.loader import Exam, ProblemEntry
from probgen.model.codes import SheetCodeGenerator
from probgen.model.document import DATA_FILENAME_TOKEN
from probgen.model.record import ExamMetadata, Problem, Purpose, Version
from probgen.services.building.problem_cache import ProblemCache
from probgen.services.building.recipients import Recipient
from probgen.writers.files.data_files import replace_data_filename
from probgen.writers.files.filenames import make_data_filename


def select_entries(exam: Exam, recipient: Recipient) -> list[ProblemEntry]:
    """Return the problem entries for `recipient`, after pool selection and shuffling."""
    by_id = {entry.config.id: entry for entry in exam.entries}
    excluded_ids: set[str] = set()
    for pool, size in exam.settings.pools.items():
        members = [name for name, entry in by_id.items() if entry.options.pool == pool]
        excluded_ids.update(sort_by_hash(members, exam.seed, "order", recipient.id)[size:])
    entries = [entry for name, entry in by_id.items() if name not in excluded_ids]
    if exam.settings.shuffle:
        shuffled_ids = sort_by_hash(by_id, exam.seed, "shuffle", recipient.id)
        # The problems of a series stay adjacent, and no problem moves past a bank.
        runs = [list(run) for _, run in groupby(entries, lambda entry: entry.is_bank and id(entry))]
        entries = [
            entry
            for run in runs
            for entry in sorted(
                run,
                key=lambda entry: shuffled_ids.index(entry.config.series_id),
            )
        ]
    return entries


def generate_problems(
    entries: Sequence[ProblemEntry], purpose: Purpose, *stream_names: str
) -> dict[str, SolvedProblem]:
    """Generate and solve every series in `entries`, and return the problems by id."""
    solved_problems: dict[str, SolvedProblem] = {}
    for entry in (entry for entry in entries if not entry.config.series_root_id):
        with prepend_error_location(entry):
            solved_problems |= generate_series(entry.config, purpose, *stream_names)
    return solved_problems


def freeze_problems(
    entries: Sequence[ProblemEntry], solved_problems: Mapping[str, SolvedProblem]
) -> list[Problem]:
    """Convert `solved_problems` to immutable problems, numbered in the order of `entries`."""
    numbers, problems, next_number = {}, [], 1
    for entry in entries:
        numbers[entry.config.id] = next_number
        next_number += len(solved_problems[entry.config.id].question.parts.question_list) or 1
    for entry in entries:
        config = entry.config
        with prepend_error_location(entry):
            problems.append(
                freeze_problem(
                    config,
                    solved_problems[config.id],
                    numbers[config.id],
                    numbers.get(config.series_root_id, 0),
                )
            )
    return problems


def create_version(recipient: Recipient, problems: Sequence[Problem]) -> Version:
    """Return a version with `problems` for `recipient`, without a sheet code."""
    return Version(
        id=recipient.id,
        name=recipient.name,
        student=recipient.student,
        large_print=recipient.large_print,
        problems=tuple(
            replace_data_filename(
                problem, DATA_FILENAME_TOKEN, make_data_filename(recipient.id, problem)
            )
            if problem.attachment
            else problem
            for problem in problems
        ),
    )


def create_version_generator(
    list_entries: Callable[[Recipient], Sequence[ProblemEntry]],
    metadata: ExamMetadata,
    recipients: Sequence[Recipient],
    purpose: Purpose,
    cache: ProblemCache | None = None,
    sample_problems: Sequence[Problem] = (),
) -> Callable[[int], Version]:
    """Return a function that takes a recipient index and generates that recipient's version.

    `sample_problems` are the problems of version A, if they have already been generated.
    """
    code_generator, is_bank = SheetCodeGenerator(metadata), purpose not in ("exam", "practice")

    def generate_version(index: int) -> Version:
        recipient = recipients[index]
        if cache and (cached_problems := cache.read_problems(recipient.id)):
            version = code_generator.copy_version_with_codes(
                create_version(recipient, cached_problems)
            )
            if cache.is_valid_version(version):
                return version
        entries = list_entries(recipient)
        is_version_a = purpose == "exam" and recipient == Recipient("A")
        can_reuse_samples = is_version_a and [problem.id for problem in sample_problems] == [
            entry.config.id for entry in entries
        ]
        problems = (
            sample_problems
            if can_reuse_samples
            else freeze_problems(
                entries, generate_problems(entries, purpose, *recipient.stream_names)
            )
        )
        return code_generator.copy_version_with_codes(
            create_version(recipient, problems), is_question_bank=is_bank
        )

    return generate_version
