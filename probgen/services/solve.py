"""The `probgen solve` command, which analyses a data file and writes a worked solution."""

import logging
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any, get_args

from msgspec import Struct
from msgspec.structs import replace

from probgen.engine.builder.question import Question
from probgen.engine.builder.question_state import VersionIdentity
from probgen.engine.content.interpolation import to_plain_text
from probgen.engine.generation.freeze import build_quantity, freeze_problem
from probgen.engine.generation.generator import generate_problem
from probgen.engine.generation.problem_config import ProblemConfig
from probgen.engine.generation.solved_problem import SolvedProblem
from probgen.engine.numeric.exact import Real, UndefinedValueError
from probgen.engine.numeric.number_parser import parse_unambiguous_number
from probgen.engine.numeric.random_streams import create_rng
from probgen.errors import ErrorCode, ProbgenError, format_list
from probgen.inputs.exam import content_library
from probgen.inputs.exam.loader import create_problem_config
from probgen.inputs.toml_file import SourceLocation, convert_table, get_struct_fields, resolve_name
from probgen.inputs.user_data.reader import detect_file_layout
from probgen.model.document import Paragraph, Section
from probgen.model.record import ExamMetadata, Problem, Quantity
from probgen.topics.common.base.datasets import (
    CaseDataset,
    ColumnAssignment,
    DataLayout,
    DataRequest,
)
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.options import DataOptions
from probgen.topics.common.base.topic import AnalysisMethod
from probgen.topics.common.context.dataset_context import SOLVE_PURPOSE
from probgen.topics.registry import TOPICS, get_built_in_type

logger = logging.getLogger(__name__)


class SolveResult(Struct, frozen=True):
    """The result of `probgen.solve`: the computed quantities and how the data were read."""

    values: dict[str, Quantity]
    """A quantity that is undefined for these data is absent, and a note says why."""
    columns: dict[str, list[str | None]]
    x: str
    y: str
    """The heading of the response, of the second of a pair, or of the group column."""
    left_out: tuple[int, ...]
    notes: list[str]
    pdf: str | None
    layout: DataLayout = "line"
    column_uses: tuple[ColumnAssignment, ...] = ()
    """The role of each column of the file that is not empty."""

    def exact(self) -> dict[str, Any]:
        """Return the values that have a closed form.

        Returns:
            The sympy expressions, by quantity name.
        """
        from probgen.engine.formulas.symbolic import parse_closed_form

        return {name: parse_closed_form(v.exact) for name, v in self.values.items() if v.exact}


@dataclass(frozen=True)
class _SolutionReportSpec:
    """The title of a worked solution, and a callback that builds its sections."""

    title: str
    build_sections: Callable[[], list[Section]]


def solve(
    data: str | Path,
    *,
    layout: str | None = None,
    x: str | None = None,
    y: str | None = None,
    by: str | None = None,
    frequency: str | None = None,
    ignore: str | Sequence[str] = (),
    at: str | float | None = None,
    null: str | float | None = None,
    alternative: str | None = None,
    variances: str | None = None,
    success: str | None = None,
    confidence: float = 0.95,
    notation: str = "business",
    encoding: str | None = None,
    out: str | Path | None = None,
    pdf: bool = True,
) -> SolveResult:
    """Analyse a data file, and optionally write the worked solution as a PDF.

    Args:
        data: The path of a CSV, TSV or xlsx file.
        layout: "line", "sample", "pairs", "groups", "categories" or "table". By default it
            is inferred from the columns.
        x: The column to analyse: the predictor, or the first of a pair.
        y: The response column, or the second of a pair.
        by: The group column, or "columns" if each column is a group.
        frequency: The column with the number of cases in each row.
        ignore: The columns to exclude.
        at: The value of x at which to predict.
        null: The null value for a test of one mean or proportion.
        alternative: "two-sided", "less" or "greater".
        variances: "welch", "pooled" or "smaller".
        success: The category that a proportion counts.
        confidence: The confidence level, from 0.5 to 0.9999.
        notation: The id of the notation.
        encoding: The file's text encoding. By default it is detected.
        out: The directory for analysis.pdf. The default is `output/<data stem>-analysis`.
        pdf: Whether to write analysis.pdf.

    Returns:
        The computed quantities, notes on the data, and the path of the PDF.

    Raises:
        ProbgenError: The file cannot be read, or an argument does not apply to its data.
    """
    if not 0.5 <= confidence <= 0.9999:
        raise ProbgenError(
            "--confidence cannot be {confidence:g}. Give a share, such as 0.95.",
            ErrorCode.INVALID_VALUE,
            confidence=confidence,
        )
    notations = content_library.load_notations()
    library = replace(
        content_library.create_default_library(encoding=encoding),
        notation=notations[resolve_name("notation", notation, notations)],
    )
    raw_arguments = {"x": x, "y": y, "by": by, "at": at, "null": null, "alternative": alternative}
    raw_arguments |= {"variances": variances, "success": success, "frequency": frequency}
    ignored = [ignore] if isinstance(ignore, str) else list(ignore)
    arguments: dict[str, Any] = {
        name: value for name, value in raw_arguments.items() if value is not None
    }
    if ignored:
        arguments["ignore"] = ignored
    resolved_layout: Any = layout and resolve_name("kind of data", layout, get_args(DataLayout))
    if not resolved_layout:
        logger.info("Reading %s to infer its layout", data)
        request = DataRequest(None, x, y, by, frequency, tuple(ignored))
        resolved_layout = (
            "line"
            if {"y", "at"} & {*arguments}
            else detect_file_layout(Path(data), request, encoding)
        )
    logger.info("Analysing %s in the layout %s", data, resolved_layout)
    analyse = _analyse_regression if resolved_layout == "line" else _analyse_with_problem_types
    try:
        analysis, report = analyse(resolved_layout, str(data), arguments, confidence, library)
    except ProbgenError as error:
        if layout or resolved_layout != "line" or arguments:
            raise
        raise error.wrap_message(
            "{message} For pairs, groups or counts, say which with --as."
        ) from None
    if pdf:
        output_directory = Path(out or Path("output", f"{Path(data).stem}-analysis"))
        logger.info("Writing the analysis to %s", output_directory)
        return replace(analysis, pdf=str(_write_pdf(report, Path(data).name, output_directory)))
    return analysis


def _reject_unsupported_arguments(
    arguments: Iterable[str], supported: Iterable[str], layout: DataLayout
) -> None:
    if unsupported := sorted({*arguments} - {*supported}):
        raise ProbgenError(
            '{unsupported} cannot be used on these data, which were read as "{layout}". Leave it '
            "out, or say what they are with --as.",
            ErrorCode.INVALID_VALUE,
            unsupported=format_list(f"--{name}" for name in unsupported),
            layout=layout,
        )


def _evaluate_quantities(q: Question, names: Iterable[str]) -> dict[str, Quantity]:
    values = {}
    for name in names:
        with suppress(UndefinedValueError):
            values[name] = build_quantity(q.evaluator, name)
    return values


def _build_data_section(problem: Problem, notes: Iterable[str]) -> Section:
    return Section("The data", (*problem.intro, *(Paragraph((note,)) for note in notes)))


def _analyse_regression(
    layout: DataLayout, data: str, arguments: dict[str, Any], confidence: float, library: Library
) -> tuple[SolveResult, _SolutionReportSpec]:
    _reject_unsupported_arguments(arguments, ("x", "y", "frequency", "ignore", "at"), layout)
    at = (
        Real.of(parse_unambiguous_number(str(arguments["at"]), "--at"))
        if "at" in arguments
        else None
    )
    q = Question(VersionIdentity(create_rng(SOLVE_PURPOSE), "", (SOLVE_PURPOSE,)))
    analyse = next(topic.analyze_data for topic in TOPICS.values() if topic.analyze_data)
    options = DataOptions(data=data, **{k: v for k, v in arguments.items() if k != "at"})
    solution = analyse(q, options, library, at, Real.of(confidence))

    def build_sections() -> list[Section]:
        solution.write_solution()
        config = ProblemConfig(id="solve", type="solve", title="", seed="", build=lambda _: None)
        problem = freeze_problem(config, SolvedProblem(q), 1, with_inputs=False)
        return [_build_data_section(problem, solution.notes)] + [
            Section(
                to_plain_text(p.task.prompt), (*p.solution.working, Paragraph(p.solution.answer))
            )
            for p in problem.parts
        ]

    dataset, values = solution.dataset, _evaluate_quantities(q, solution.quantities)
    x, y = dataset.source_headings
    result = SolveResult(
        values,
        solution.columns,
        x,
        y,
        dataset.skipped_rows,
        solution.notes,
        None,
        layout,
        dataset.column_assignments,
    )
    return result, _SolutionReportSpec(solution.title, build_sections)


def _analyse_with_problem_types(
    layout: DataLayout, data: str, arguments: dict[str, Any], confidence: float, library: Library
) -> tuple[SolveResult, _SolutionReportSpec]:
    """Analyse `data` with each applicable problem type, and return the result and report."""
    if "null" in arguments:
        arguments["null"] = float(parse_unambiguous_number(str(arguments["null"]), "--null"))
    levels = {"confidence": confidence, "alpha": float(1 - Decimal(str(confidence)))}
    candidates = [m for topic in TOPICS.values() for m in topic.analyses if m.layout == layout]

    def build_options(method: AnalysisMethod) -> Any:
        options_class = get_built_in_type(method.type).options
        table = {
            k: v for k, v in (arguments | levels).items() if k in get_struct_fields(options_class)
        }
        return convert_table({"data": data, **table}, options_class, SourceLocation(Path(data), ()))

    records = library.load_dataset(build_options(candidates[0]))
    assert isinstance(records, CaseDataset)
    methods = [method for method in candidates if method.is_applicable(records)]
    _reject_unsupported_arguments(
        arguments,
        (k for m in methods for k in get_struct_fields(get_built_in_type(m.type).options)),
        layout,
    )
    if (
        "alternative" in arguments
        and layout in ("sample", "categories")
        and "null" not in arguments
    ):
        raise ProbgenError(
            "--alternative needs a test. Give the value under test with --null.",
            ErrorCode.MISSING_VALUE,
        )
    problems, values = [], dict[str, Quantity]()
    for method in methods:
        config = create_problem_config(
            get_built_in_type(method.type), build_options(method), SOLVE_PURPOSE, library
        )
        config = replace(config, requested_parts=method.parts, skips_unknown_parts=True)
        solved = generate_problem(config, SOLVE_PURPOSE)
        problems.append(freeze_problem(config, solved, 1, with_inputs=False))
        values = problems[-1].values | values

    def build_sections() -> list[Section]:
        problem_sections = []
        for problem in problems:
            blocks = [*problem.intro]
            for part in problem.parts:
                blocks += part.solution.working
                blocks += [] if part.kind == "number" else [Paragraph(part.solution.answer)]
            problem_sections.append(Section(problem.title, tuple(blocks)))
        return [Section("The data", tuple(Paragraph((note,)) for note in notes)), *problem_sections]

    first, second, *_ = *records.source_headings, ""
    notes = list(records.notes)
    result = SolveResult(
        values,
        {},
        first,
        second,
        records.skipped_rows,
        notes,
        None,
        layout,
        records.column_assignments,
    )
    separator = " and " if layout == "pairs" else " by "
    return result, _SolutionReportSpec(separator.join(records.headings), build_sections)


def _write_pdf(report: _SolutionReportSpec, data_name: str, output_directory: Path) -> Path:
    from probgen.writers.files.output_directory import open_output_directory
    from probgen.writers.markup.typst import TypstEngine

    metadata, sections = ExamMetadata(title=report.title, course=data_name), report.build_sections()
    with open_output_directory(output_directory) as directory:
        typst = TypstEngine(directory.scratch_directory)
        source = typst.render_source(
            "report", exam=metadata, subtitle="Worked analysis", sections=sections
        )
        directory.stage_file("analysis.pdf").write_bytes(typst.compile_pdf(source))
        return directory.commit_files()[0]
