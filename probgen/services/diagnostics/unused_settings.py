"""Notes on each key of an exam file that has no effect (design rule 9)."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from importlib.resources import files
from itertools import product
from pathlib import PurePosixPath
from typing import Protocol, runtime_checkable

from msgspec.structs import asdict

from probgen.engine.builder.question import Question
from probgen.engine.generation.generator import generate_problem
from probgen.errors import Message, OptionName, ProbgenError, build_problem_note, format_list
from probgen.inputs.exam import content_library
from probgen.inputs.exam.loader import Exam, ProblemEntry, relink_entries
from probgen.inputs.exam.settings import ExamSettings, to_list
from probgen.inputs.toml_file import read_toml
from probgen.model.document import Table
from probgen.model.output_paths import OutputPaths
from probgen.model.record import PREAMBLE_NAME, ExamMetadata
from probgen.services.building.exam_metadata import SampleProblem
from probgen.services.building.recipients import Recipient
from probgen.services.diagnostics.unused_options import (
    UnusedOptionDetector,
    has_random_concept_items,
)
from probgen.services.diagnostics.unused_scenario_fields import describe_unused_scenario_fields
from probgen.topics.common.base.options import ScenarioOptions, get_data_file
from probgen.topics.common.base.scenario import Scenario
from probgen.topics.common.types.concepts import ConceptsOptions
from probgen.topics.registry import TYPE_IDS
from probgen.writers.registry import FORMATS, list_formats_of_kind

BANK_FORMATS = frozenset(list_formats_of_kind("bank"))
ROSTER_SETTINGS = ("roster_columns", "leave_out", "spares", "sort", "sittings")
UnusedKey = tuple[str, str]
"""A key, and the reason why it has no effect."""


@runtime_checkable
class _HasTaskOption(Protocol):
    """Protocol for options whose `task` selects a hypothesis test or a confidence interval."""

    @property
    def task(self) -> str | None: ...


def describe_unused_keys(
    exam: Exam,
    recipients: Sequence[Recipient],
    samples: Mapping[str, SampleProblem],
    metadata: ExamMetadata,
    formats: Collection[str] = tuple(FORMATS),
    *,
    has_stored_bank: bool = False,
) -> list[str | Message]:
    """Return a note for each setting or option that the exam sets and that has no effect.

    `has_stored_bank` is true if the output directory has an LMS file that `lms_only` retains.
    """
    paths = [exam.directory / name for name in to_list(exam.settings.scenarios)]
    scenarios = content_library.load_custom_scenarios(paths)
    detector = UnusedOptionDetector(exam)
    findings = [
        *_find_unused_roster_settings(exam, recipients),
        *_find_unused_page_settings(exam, samples, metadata, formats),
        *_find_unused_templates(metadata),
        *_find_unused_content_files(
            exam, scenarios, _generate_sample_questions(exam, samples, formats)
        ),
        *((key, "no problem depends on it") for key in detector.find_unused_notation_settings()),
    ]
    if exam.settings.lms_only and not has_stored_bank and BANK_FORMATS.isdisjoint(formats):
        findings.append(("lms_only", "this build writes no LMS file"))
    notes: list[str | Message] = list(map(_describe_unused_key, findings))
    notes += describe_unused_scenario_fields(
        scenarios, repr([entry.options for entry in exam.entries])
    )
    for entry in (entry for entry in exam.entries if not entry.is_bank):
        findings = _find_unused_options(entry, samples[entry.config.id], detector)
        notes += [
            build_problem_note(entry.config.id, _describe_unused_key(finding))
            for finding in findings
        ]
        notes += _describe_inapplicable_test_options(entry, dict(findings))
    return notes


def _describe_unused_key(finding: UnusedKey) -> Message:
    key, reason = finding
    return Message(
        "{key} has no effect, because {reason}.",
        key=OptionName(key) if key.isidentifier() else key,
        reason=reason,
    )


def _describe_inapplicable_test_options(
    entry: ProblemEntry, reported_keys: Collection[str]
) -> Iterator[Message]:
    """Yield a note for each hypothesis test option that is set with `task = "interval"`."""
    config, options = entry.config, entry.options
    is_interval = isinstance(options, _HasTaskOption) and options.task == "interval"
    if is_interval and not get_data_file(config.series[0].options):
        for key in ("alternative", "outcome"):
            if key in config.explicit_options and key not in reported_keys:
                note = Message(
                    '{task} = "interval" asks for no test and a two-sided interval, so {key} can '
                    "only change which story or numbers are drawn.",
                    task=OptionName("task"),
                    key=OptionName(key),
                )
                yield build_problem_note(config.id, note)


def _generate_sample_questions(
    exam: Exam, samples: Mapping[str, SampleProblem], formats: Collection[str]
) -> list[Question]:
    """Return an instance of each problem for the sheets, the practice pages and the banks."""
    settings = exam.settings
    questions = [sample.solved.question for sample in samples.values()]
    purposes: list[str] = list(BANK_FORMATS.intersection(formats))
    if settings.practice:
        purposes.append("practice")
    if settings.scenarios or settings.concepts:
        for purpose, entry in product(
            purposes, relink_entries(list(map(exam.create_practice_entry, exam.entries)))
        ):
            with suppress(ProbgenError):  # a build in that format reports it
                questions.append(generate_problem(entry.config, purpose).question)
    return questions


def _find_unused_options(
    entry: ProblemEntry, sample: SampleProblem, detector: UnusedOptionDetector
) -> list[UnusedKey]:
    options, q, findings = entry.options, sample.solved.question, []
    for key in detector.find_unused_options(entry):
        reason = "nothing that this problem prints or asks depends on it"
        if isinstance(options, ConceptsOptions) and options.items:
            reason = "items names the items to ask"
        elif not q.data_policy.can_redraw:
            reason = "nothing that this problem prints or asks of your data depends on it"
        findings.append((key, reason))
    # A scenario also applies to follow-up problems, and filters concept items by design.
    has_other_use = len(entry.config.series) > 1 or has_random_concept_items(entry)
    is_scenario_set = isinstance(options, ScenarioOptions) and options.scenario
    if is_scenario_set and not q.metadata.scenario and not has_other_use:
        findings.append(("scenario", "no part tells a story"))
    if options.multiple_choice is True and all(part.kind != "number" for part in q.parts.drafts):
        findings.append(("multiple_choice", "no part asks for a number"))
    if options.draw > 1 and detector.is_independent_of_draw_option(entry):
        findings.append(("draw", "nothing in this problem is random"))
    return findings


def _find_unused_roster_settings(
    exam: Exam, recipients: Sequence[Recipient]
) -> Iterator[UnusedKey]:
    settings, defaults = exam.settings, ExamSettings()
    if any(recipient.student for recipient in recipients):
        if settings.roster and settings.versions != defaults.versions:
            yield "versions", "the roster gives each student a sheet. For extra sheets, set spares"
        if settings.sort == "section" and not any(recipient.section for recipient in recipients):
            yield 'sort = "section"', "the roster gives no sections"
    elif not settings.roster:
        values, default_values = asdict(settings), asdict(defaults)
        for key in ROSTER_SETTINGS:
            if values[key] != default_values[key]:
                yield key, "there is no roster"
        may_read_data = any(
            get_data_file(entry.options) or not entry.problem_type.is_self_contained
            for entry in exam.entries
        )
        if settings.encoding and not may_read_data and not exam.banks:
            yield "encoding", "there is no roster or data file"


def _find_unused_page_settings(
    exam: Exam,
    samples: Mapping[str, SampleProblem],
    metadata: ExamMetadata,
    formats: Collection[str],
) -> Iterator[UnusedKey]:
    settings = exam.settings
    first_blocks = (section.blocks[0] for section in metadata.appendix)
    are_formulas = [
        isinstance(block, Table) and block.style == "formulas" for block in first_blocks
    ]
    if settings.formula_sheet and not any(are_formulas):
        yield "formula_sheet", "no problem has a formula to list"
    if settings.tables and all(are_formulas):
        yield "tables", "no problem looks up a value in a table"
    if settings.handout and not metadata.appendix:
        yield "handout", "there is no formula sheet or table to print"
    if settings.shuffle and sum(not entry.config.series_root_id for entry in exam.entries) == 1:
        yield "shuffle", "there is only one problem, or one series of problems"
    if settings.practice and not any(FORMATS[name].practice_writer_path for name in formats):
        yield "practice", "this build does not write html"
    parts = (part for sample in samples.values() for part in sample.problem.parts)
    if settings.mistake_credit and all(part.kind == "text" for part in parts):
        yield "mistake_credit", "every part is written"


def _find_unused_templates(metadata: ExamMetadata) -> Iterator[UnusedKey]:
    design = metadata.design
    templates = {name: source for name, source in design.items() if "/" in name}
    languages = {PurePosixPath(name).parts[0] for name in templates}
    for name in templates:
        language, stem = PurePosixPath(name).parts[0], PurePosixPath(name).stem
        if language == "typst" and metadata.engine == "latex" and "latex" not in languages:
            yield f"The template {name}", "the engine is latex"
        elif language == "latex" and metadata.engine == "builtin" and "typst" not in languages:
            key = "preamble" if name == PREAMBLE_NAME else f"The template {name}"
            yield key, f"the engine is builtin. Only the sources in {OutputPaths.LATEX} use it"
        elif name != PREAMBLE_NAME and not files("probgen.templates").joinpath(name).is_file():
            other_sources = (source for other, source in templates.items() if other != name)
            if not any(stem.encode() in source for source in other_sources):
                yield f"The template {name}", "no built-in one has its name, and none includes it"


def _find_unused_content_files(
    exam: Exam, scenarios: Mapping[str, Scenario], questions: Sequence[Question]
) -> Iterator[UnusedKey]:
    pools = {"", "any", *TYPE_IDS, *(entry.config.type for entry in exam.entries)}
    for name, scenario in scenarios.items():
        if scenario.default_for not in pools:
            yield f'default_for in "{name}"', f'there is no problem type "{scenario.default_for}"'
    if exam.settings.scenarios and not any(q.metadata.scenario in scenarios for q in questions):
        yield "scenarios", f"no problem's scenario is one of these: {format_list(scenarios, 5)}"
    item_files = [read_toml(exam.directory / name)[0] for name in to_list(exam.settings.concepts)]
    item_ids = [item_id for tables in item_files for item_id in tables]
    if item_files and not any(
        item_id in item_ids for q in questions for item_id in q.metadata.concept_items
    ):
        yield "concepts", f"no problem's items include one of these: {format_list(item_ids, 5)}"
