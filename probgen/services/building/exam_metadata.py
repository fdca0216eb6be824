"""The data shared by all versions, computed from one sample instance of each problem."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from msgspec.structs import replace

from probgen.engine.generation.authored_validation import validate_authored_series
from probgen.engine.generation.generator import generate_problem
from probgen.engine.generation.solved_problem import SolvedProblem
from probgen.errors import (
    ErrorCode,
    ListMessage,
    Message,
    ProbgenError,
    ProblemId,
    ScenarioId,
    prepend_error_location,
)
from probgen.inputs.exam.loader import Exam
from probgen.model.document import Paragraph, Section, Styled
from probgen.model.record import Engine, ExamMetadata, Problem
from probgen.services.building.answer_leaks import require_no_revealed_answers
from probgen.services.building.page_count import compute_max_page_count, find_measured_root_ids
from probgen.services.building.recipients import Recipient, create_lettered_recipients
from probgen.services.building.versions import (
    freeze_problems,
    generate_problems,
)
from probgen.topics.common.appendix.formula_sheet import build_formula_sheet
from probgen.topics.common.appendix.statistical_tables import build_statistical_tables
from probgen.topics.registry import TOPICS

TABLE_SAMPLE_COUNT = 24
ROUNDING_RULE = (
    " Keep at least 4 decimals, and 4 significant digits, in your working. Round a final answer to "
    "the decimal places (d.p.) that its part gives."
)


class SampleProblem(NamedTuple):
    """A problem as generated for version A, in its solved and its frozen form."""

    solved: SolvedProblem
    problem: Problem


def generate_sample_problems(exam: Exam) -> dict[str, SampleProblem]:
    """Generate version A of each problem, and validate the problems against each other.

    Version A is used so that the shared metadata do not depend on the roster.
    """
    entries = exam.copy_with_recipients(()).entries
    solved_problems = generate_problems(entries, "exam", "A")
    samples = {
        problem.id: SampleProblem(solved_problems[problem.id], problem)
        for problem in freeze_problems(entries, solved_problems)
    }
    for entry in (entry for entry in entries if not entry.config.series_root_id):
        series = entry.config.series
        questions = [solved_problems[config.id].question for config in series]
        with prepend_error_location(entry):
            questions[0].metadata.notes += validate_authored_series(series, questions)
    require_no_revealed_answers(exam, {name: sample.solved for name, sample in samples.items()})
    for pool in exam.settings.pools:
        members = [
            samples[entry.config.id].problem for entry in exam.entries if entry.options.pool == pool
        ]
        if len({problem.points for problem in members}) > 1:
            points_summary = ListMessage(
                Message(
                    "{problem} {points:g}", problem=ProblemId(problem.id), points=problem.points
                )
                for problem in members
            )
            with prepend_error_location(exam.location.find_key("pools")):
                raise ProbgenError(
                    'the problems of the pool "{pool}" differ in points ({points_summary}), so '
                    "totals would too. Give each the same points.",
                    ErrorCode.CONFLICT,
                    pool=pool,
                    points_summary=points_summary,
                )
    return samples


def describe_repeated_scenarios(samples: dict[str, SampleProblem]) -> Iterator[Message]:
    """Yield a note for each pair of independent problems with the same scenario."""
    for first, second in combinations((sample.problem for sample in samples.values()), 2):
        if first.scenario and first.scenario == second.scenario and not second.follows:
            yield Message(
                '"{first}" and "{second}" both tell the story "{scenario}".',
                first=ProblemId(first.id),
                second=ProblemId(second.id),
                scenario=ScenarioId(first.scenario),
            )


def build_exam_metadata(
    exam: Exam,
    recipients: Sequence[Recipient],
    samples: dict[str, SampleProblem],
    engine: Engine | None = None,
) -> ExamMetadata:
    """Return the title, instructions, appendix and page settings of all versions."""
    settings, problems = exam.settings, [sample.problem for sample in samples.values()]
    texts = filter(None, map(str.strip, settings.instructions.splitlines()))
    instructions = [Paragraph((text,)) for text in texts]
    if any(
        part.task.places and part.kind == "number" for problem in problems for part in problem.parts
    ):
        instructions.append(Paragraph((Styled("Rounding.", "bold"), ROUNDING_RULE)))
    sections: list[Section] = []
    if settings.formula_sheet:
        built_in_problems = [
            samples[entry.config.id].solved
            for entry in exam.entries
            if not entry.problem_type.is_custom
        ]
        custom_problems = [
            sample.solved for sample in samples.values() if sample.solved not in built_in_problems
        ]
        sections += build_formula_sheet(TOPICS, built_in_problems, custom_problems)
    if settings.tables:
        sections += build_statistical_tables(
            [
                *(sample.solved for sample in samples.values()),
                *_generate_samples_for_statistical_tables(exam),
            ]
        )
    has_custom_latex = any(name.startswith("latex/") for name in exam.assets)
    context = exam.library.exam_context
    bank_pictures = (
        exam.banks.encode_pictures(context.form_index, context.sitting_count) if exam.banks else {}
    )
    metadata = ExamMetadata(
        title=settings.title.strip() or "Exam",
        course=settings.course,
        date=settings.date,
        instructions=tuple(instructions),
        paper=settings.paper,
        compact=settings.layout == "compact",
        two_sided=settings.two_sided,
        cover=settings.cover,
        point=exam.library.notation.point,
        appendix=tuple(sections),
        has_handout=settings.handout and bool(sections),
        barcodes=settings.barcodes,
        most_pages=settings.pages or 0,
        engine=engine or settings.engine or ("latex" if has_custom_latex else "builtin"),
        design=exam.assets | bank_pictures,
        mistake_credit=float(settings.mistake_credit),
    )
    problems_by_id = {problem.id: problem for problem in problems}
    has_variable_order = bool(
        settings.shuffle or settings.pools or find_measured_root_ids(exam, problems_by_id)
    )
    if has_variable_order or settings.pages:
        with prepend_error_location(exam.location.find_key("pages")):
            max_page_count = compute_max_page_count(exam, recipients, problems_by_id, metadata)
        metadata = replace(metadata, pages=max_page_count if has_variable_order else 0)
    return metadata


def _generate_samples_for_statistical_tables(exam: Exam) -> Iterator[SolvedProblem]:
    """Yield more instances of the problems whose statistical tables vary by version.

    A problem's significance level, group count or trial count may be random.
    """
    entries = exam.copy_with_recipients(()).entries
    for entry in (
        entry
        for entry in entries
        if entry.problem_type.is_custom or entry.options.varies_its_tables
    ):
        with prepend_error_location(entry):
            yield from (
                generate_problem(entry.config, "exam", recipient.id)
                for recipient in create_lettered_recipients(TABLE_SAMPLE_COUNT)
            )
