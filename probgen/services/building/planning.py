"""The planning stages of a build, which resolve its arguments and input files into a plan."""

import logging
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from probgen.errors import (
    ErrorCode,
    ListMessage,
    Message,
    OptionName,
    PerInterfaceMessage,
    ProbgenError,
    build_problem_note,
)
from probgen.inputs.exam.dependencies import compute_source_hash
from probgen.inputs.exam.loader import Exam, ProblemEntry, read_exam
from probgen.inputs.exam.seeds import is_guessable
from probgen.model.codes import compute_hash_code
from probgen.model.record import PRACTICE_VERSIONS, Engine, ExamMetadata, Purpose
from probgen.services.building.alternate_forms import AlternateForms
from probgen.services.building.answer_leaks import (
    PublicProblemSelection,
    select_all_problems,
    select_non_leaking_problems,
)
from probgen.services.building.exam_metadata import (
    SampleProblem,
    build_exam_metadata,
    describe_repeated_scenarios,
    generate_sample_problems,
)
from probgen.services.building.pipeline import (
    BuildPlan,
    VersionSet,
    find_representative_indexes,
)
from probgen.services.building.problem_cache import ProblemCache, compute_cache_key
from probgen.services.building.recipients import (
    Recipient,
    copy_exam_with_recipients,
    create_lettered_recipients,
    resolve_recipients,
)
from probgen.services.building.versions import create_version_generator, select_entries
from probgen.services.diagnostics.data_notes import list_data_notes
from probgen.services.diagnostics.unused_settings import describe_unused_keys
from probgen.topics.common.base.row_allocation import AllocationHistory
from probgen.writers.registry import FORMATS, list_formats_of_kind

logger = logging.getLogger(__name__)

BANK_FORMATS = list_formats_of_kind("bank")
ALLOCATION_HISTORY_KEY, UNFILTERED_BANKS_KEY = "samples", "whole banks"
INPUT_HASHES_KEY = "made from"
"""The manifest key for each format's seed hash and exam file hash at build time."""
LMS_ONLY_HINT = PerInterfaceMessage(
    "If nobody sits the sheets, set {option} = true.",
    "If nobody sits the sheets, tick {option}.",
    option=OptionName("lms_only"),
)


@dataclass(frozen=True)
class BuildRequest:
    """The arguments and stored state of a build, from which a worker recreates its plan."""

    exam_path: Path
    version_count: int | None
    roster_path: str | Path | None
    seed: str | None
    engine: Engine | None
    formats: tuple[str, ...]
    make_up_number: int
    output_directory: Path
    has_record: bool
    manifest_data: dict[str, Any]

    @property
    def has_sheets(self) -> bool:
        """Whether any requested format is not a question bank."""
        return not set(self.formats).issubset(BANK_FORMATS)

    def create_plan(self) -> BuildPlan:
        """Read the input files, and return the plan for this request."""
        return prepare_build(self).plan


class PreparedBuild(NamedTuple):
    """A build plan, with the manifest data and the notes that were computed with it."""

    plan: BuildPlan
    manifest_data: dict[str, Any]
    withdrawn_banks: list[str]
    notes: list[str | Message]
    describe_unused_keys: Callable[[], list[str | Message]]
    """A callback that regenerates problems, so only the parent process calls it."""


class _ResolvedExam(NamedTuple):
    """The exam form to build, with its recipients, sample problems, metadata and notes."""

    exam: Exam
    recipients: list[Recipient]
    alternate_forms: AlternateForms
    samples: dict[str, SampleProblem]
    metadata: ExamMetadata
    notes: list[str | Message]


class _OutputSelection(NamedTuple):
    """The purposes of a build, and the problems selected for practice pages and banks."""

    purposes: list[Purpose]
    public_problems: dict[Purpose, PublicProblemSelection]
    must_hide_answers: bool
    """Whether question banks must omit whatever answers the sheets."""


def prepare_build(request: BuildRequest) -> PreparedBuild:
    """Read the exam and the roster, and resolve `request` into a build plan."""
    logger.info("Reading %s", request.exam_path)
    source_hash = compute_source_hash(request.exam_path)
    source_exam = read_exam(request.exam_path, request.seed)
    resolved = _resolve_exam(request, source_exam)
    exam, metadata = resolved.exam, resolved.metadata
    outputs = _select_outputs(request, exam)
    cache_key = _compute_problem_cache_key(request, resolved, source_hash)
    plan = BuildPlan(
        metadata=metadata,
        seed=exam.seed,
        version_sets=_create_version_sets(request, resolved, outputs, cache_key),
        problem_count=len(exam.entries),
        input_hash=compute_hash_code(source_hash, metadata, resolved.recipients, length=20),
        cache_key=cache_key,
    )
    unfiltered_banks, withdrawn_banks = _partition_leaking_banks(request, outputs)
    allocation_histories = exam.library.exam_context.compute_allocation_histories(plan.version_sets)
    manifest_data = {
        ALLOCATION_HISTORY_KEY: msgspec.to_builtins(allocation_histories),
        UNFILTERED_BANKS_KEY: unfiltered_banks,
        INPUT_HASHES_KEY: _merge_input_hashes(request, outputs, source_exam.seed, source_hash),
    }
    return PreparedBuild(
        plan,
        manifest_data,
        withdrawn_banks,
        [*resolved.notes, *_describe_output_limitations(exam, outputs)],
        partial(_describe_keys_unused_in_all_forms, request, resolved),
    )


def _resolve_exam(request: BuildRequest, source_exam: Exam) -> _ResolvedExam:
    """Resolve the recipients and the form, and derive the metadata from sample problems."""
    roster_path = Path(request.roster_path) if request.roster_path else None
    recipients, roster_notes = resolve_recipients(source_exam, request.version_count, roster_path)
    logger.info("Sampling %d problems for %d recipients", len(source_exam.entries), len(recipients))
    alternate_forms = _create_alternate_forms(request, source_exam, recipients)
    exam = alternate_forms.first_form
    if request.make_up_number:
        exam = alternate_forms.create_make_up_form(request.make_up_number)
    samples = generate_sample_problems(exam)
    notes: list[str | Message] = [
        *roster_notes,
        *_describe_guessable_seed(source_exam),
        *alternate_forms.iter_notes(),
        *describe_repeated_scenarios(samples),
        *(
            build_problem_note(problem_id, note)
            for problem_id, sample in samples.items()
            for note in sample.solved.question.metadata.notes
        ),
        *list_data_notes(exam),
    ]
    metadata = build_exam_metadata(exam, recipients, samples, request.engine)
    if request.make_up_number:
        metadata = msgspec.structs.replace(metadata, title=f"{metadata.title} (make-up)")
    return _ResolvedExam(exam, recipients, alternate_forms, samples, metadata, notes)


def _create_alternate_forms(
    request: BuildRequest, source_exam: Exam, recipients: list[Recipient]
) -> AlternateForms:
    allocation_history = msgspec.convert(
        request.manifest_data.get(ALLOCATION_HISTORY_KEY, {}), dict[str, AllocationHistory]
    )
    exam = copy_exam_with_recipients(source_exam, recipients, allocation_history)
    if request.make_up_number and exam.settings.sittings and exam.settings.roster:
        # A make-up exam must differ from the forms of the exam file's whole roster.
        recipients, _ = resolve_recipients(exam)
    return AlternateForms(exam, recipients)


def _select_outputs(request: BuildRequest, exam: Exam) -> _OutputSelection:
    """Select the purposes of the build. Raise ProbgenError if there is none."""
    must_hide_answers = not exam.settings.lms_only and (request.has_sheets or request.has_record)
    public_problems = _select_public_problems(exam, request.formats, must_hide_answers)
    purposes: list[Purpose] = ["exam"] if request.has_sheets else []
    purposes += [purpose for purpose, selection in public_problems.items() if selection.entries]
    if not purposes:
        raise ProbgenError(
            "it has this exam's sheets, and every question of a bank would show their answers. "
            "{hint}",
            ErrorCode.CONFLICT,
            location=request.output_directory,
            hint=LMS_ONLY_HINT,
        )
    return _OutputSelection(purposes, public_problems, must_hide_answers)


def _select_public_problems(
    exam: Exam, formats: Collection[str], must_hide_answers: bool
) -> dict[Purpose, PublicProblemSelection]:
    """Return the problems to include in the practice pages and in each bank, by purpose."""
    public_problems: dict[Purpose, PublicProblemSelection] = {}
    if exam.settings.practice and any(FORMATS[name].practice_writer_path for name in formats):
        public_problems["practice"] = select_non_leaking_problems(exam, "practice")
    select_problems = select_non_leaking_problems if must_hide_answers else select_all_problems
    return public_problems | {
        bank: select_problems(exam, bank) for bank in BANK_FORMATS if bank in formats
    }


def _compute_problem_cache_key(
    request: BuildRequest, resolved: _ResolvedExam, source_hash: str
) -> str:
    """Return the key under which the sheets' problems are cached, or "" if they cannot be."""
    if not request.has_sheets:
        return ""
    regenerated_streams = [
        recipient.stream_names for recipient in resolved.recipients if recipient.regeneration_count
    ]
    section_groups = [sorted(sections) for sections, _ in resolved.alternate_forms.other_forms]
    cache_key = compute_cache_key(
        resolved.exam, request.make_up_number, regenerated_streams, section_groups
    )
    is_modified_since_read = compute_source_hash(request.exam_path) != source_hash
    return "" if is_modified_since_read else cache_key


def _create_version_sets(
    request: BuildRequest, resolved: _ResolvedExam, outputs: _OutputSelection, cache_key: str
) -> dict[Purpose, VersionSet]:
    """Return the lazily generated versions for each purpose."""

    def list_entries(purpose: Purpose, recipient: Recipient) -> list[ProblemEntry]:
        if purpose in outputs.public_problems:
            return outputs.public_problems[purpose].entries
        if request.make_up_number:
            return select_entries(resolved.exam, recipient)
        return resolved.alternate_forms.list_entries(recipient)

    representative_indexes = []
    if request.has_sheets:
        representative_indexes = find_representative_indexes(
            [(id(entry), recipient.large_print) for entry in list_entries("exam", recipient)]
            for recipient in resolved.recipients
        )
    problem_cache = ProblemCache(request.output_directory, cache_key, request.manifest_data)
    # Without a cache key, version A may depend on the other recipients.
    sample_problems = [sample.problem for sample in resolved.samples.values()] if cache_key else []
    version_sets = {}
    for purpose in outputs.purposes:
        recipients = _list_recipients_for_purpose(purpose, resolved.recipients)
        generate_version = create_version_generator(
            partial(list_entries, purpose),
            resolved.metadata,
            recipients,
            purpose,
            problem_cache if purpose == "exam" else None,
            sample_problems,
        )
        version_sets[purpose] = VersionSet(
            len(recipients), generate_version, representative_indexes
        )
    return version_sets


def _list_recipients_for_purpose(
    purpose: Purpose, exam_recipients: list[Recipient]
) -> list[Recipient]:
    if purpose == "exam":
        return exam_recipients
    if purpose == "practice":
        return [Recipient(name) for name in PRACTICE_VERSIONS]
    return create_lettered_recipients(len(exam_recipients))


def _partition_leaking_banks(
    request: BuildRequest, outputs: _OutputSelection
) -> tuple[list[str], list[str]]:
    """Return the question banks that leak the sheets' answers, as (retained, withdrawn)."""
    stored_banks = [
        bank
        for bank in request.manifest_data.get(UNFILTERED_BANKS_KEY, [])
        if bank not in outputs.purposes
    ]
    if outputs.must_hide_answers:
        return [], stored_banks
    new_banks = [
        bank
        for bank, problems in outputs.public_problems.items()
        if bank in BANK_FORMATS and problems.leaking_names
    ]
    return stored_banks + new_banks, []


def _merge_input_hashes(
    request: BuildRequest, outputs: _OutputSelection, seed: str, source_hash: str
) -> dict[str, Any]:
    """Return each format's stored input hashes, updated for the formats that are written."""
    has_overrides = (request.version_count, request.roster_path, request.seed) != (None, None, None)
    input_hashes = compute_hash_code(seed, length=10), "" if has_overrides else source_hash
    written_formats = [
        name for name in request.formats if name not in BANK_FORMATS or name in outputs.purposes
    ]
    stored_hashes: dict[str, Any] = request.manifest_data.get(INPUT_HASHES_KEY, {})
    return stored_hashes | dict.fromkeys(written_formats, input_hashes)


def _describe_guessable_seed(exam: Exam) -> Iterator[str]:
    settings = exam.settings
    if is_guessable(
        exam.seed, [settings.title, settings.course, settings.date, exam.location.path.stem]
    ):
        yield (
            "A student could guess this seed, and make the keys from it. Before you hand out "
            "sheets, change it to a random one, such as the seed that `probgen init` writes."
        )


def _describe_output_limitations(exam: Exam, outputs: _OutputSelection) -> Iterator[str | Message]:
    """Yield notes on what the practice pages and the LMS files omit."""
    public_problems = outputs.public_problems
    if (practice := public_problems.get("practice")) and practice.leaking_names:
        yield Message(
            "Practice pages leave out what would have the sheets' own answers: {names}.",
            names=ListMessage(practice.leaking_names, 40),
        )
    banks = [bank for bank in BANK_FORMATS if bank in public_problems]
    leaks = {str(name): name for bank in banks for name in public_problems[bank].leaking_names}
    names = ListMessage(leaks.values(), 40)
    if leaks and outputs.must_hide_answers:
        yield Message(
            "The LMS file leaves out what would have the sheets' own answers: {names}. {hint}",
            names=names,
            hint=LMS_ONLY_HINT,
        )
    elif leaks:
        yield Message(
            "Do not also hand out sheets of this exam, because the LMS file shows their answers "
            "to: {names}.",
            names=names,
        )
    if banks and (exam.settings.pools or exam.settings.shuffle):
        yield "An LMS file holds every problem, in order. Set up pools and shuffle in the quiz."


def _describe_keys_unused_in_all_forms(
    request: BuildRequest, resolved: _ResolvedExam
) -> list[str | Message]:
    """Return notes on the exam file's keys that have no effect in any form."""

    def list_notes(exam: Exam, samples: dict[str, SampleProblem]) -> list[str | Message]:
        return list(
            describe_unused_keys(
                exam,
                resolved.recipients,
                samples,
                resolved.metadata,
                request.formats,
                has_stored_bank=bool(request.manifest_data.get(UNFILTERED_BANKS_KEY)),
            )
        )

    common_notes = list_notes(resolved.exam, resolved.samples)
    forms = resolved.alternate_forms
    for exam in (forms.first_form, *(exam for _, exam in forms.other_forms)):
        if common_notes and exam is not resolved.exam:
            other_notes = set(map(str, list_notes(exam, generate_sample_problems(exam))))
            common_notes = [note for note in common_notes if str(note) in other_notes]
    return common_notes
