"""The `probgen assign` command, which shares the grading among assistants."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from probgen.errors import ErrorCode, ProbgenError
from probgen.grading.gradebook import Gradebook, open_gradebook
from probgen.inputs.responses.assistant_files import is_assistant_page
from probgen.model.gradebook_paths import GradebookPaths
from probgen.services.assistants.assignments import (
    AssignmentRequest,
    add_assignment,
    remove_assistants,
    resolve_part_selector,
)
from probgen.services.assistants.progress import (
    AssistantProgress,
    PartMeans,
    compute_current_shares,
    compute_grader_means,
    compute_progress,
    describe_progress,
    describe_redacted_answers,
    describe_withheld_answers,
)
from probgen.services.assistants.share_file import build_share_file, format_share_file_name
from probgen.services.grading.exam_checks import require_same_exam
from probgen.services.grading.gradebook_directory import select_gradebook_directory
from probgen.services.grading.records import load_sheet_index
from probgen.services.grading_session import GradingSession
from probgen.services.grading_session.state import GradingState
from probgen.writers.files.filenames import make_file_stem


@dataclass(frozen=True)
class AssignResult:
    """The result of `probgen.assign`, which describes every assignment of the gradebook."""

    files: dict[str, Path]
    """Each assistant's HTML file, by name. An assistant with an empty share has none."""
    progress: tuple[AssistantProgress, ...]
    means: tuple[PartMeans, ...]
    notes: tuple[str, ...]
    """The progress and the means as sentences, and the answers that no file can hold."""


def assign(
    record: str | Path,
    assistants: Iterable[str] | str = (),
    *,
    parts: Iterable[str | int] | str | int = (),
    sections: Iterable[str | int] | str | int = (),
    split: bool = False,
    hide_names: bool = False,
    remove: bool = False,
    out: str | Path | None = None,
) -> AssignResult:
    """Add an assignment to the gradebook, and write the file of every assistant.

    Args:
        record: The path of a record, or of a build's output directory.
        assistants: The assistants' names. With none, only the files are written again.
        parts: Part labels, problem numbers or ids, or "<problem id>:<part id>". The default is all.
        sections: The roster's sections. The default is the whole class.
        split: Whether to divide the answers evenly. Otherwise each assistant gets all of them.
        hide_names: Whether the files omit students' names, ids and sheet codes.
        remove: Whether to remove every assignment of `assistants` instead. Their grades stay.
        out: The gradebook directory. The default is `<output directory>-marks`.

    Returns:
        The written files, each assistant's progress, and each grader's means.

    Raises:
        ProbgenError: Nothing has been graded yet, or an argument is invalid.
    """
    names, selectors, section_names = map(_to_texts, (assistants, parts, sections))
    if (selectors or section_names or split or hide_names) and (remove or not names):
        raise ProbgenError(
            "--part, --section, --split and --hide-names need an assistant's name, and cannot go "
            "with --remove.",
            ErrorCode.INVALID_VALUE,
        )
    record = Path(record)
    directory = Path(out) if out else select_gradebook_directory(record, False, [])
    sheet_index, output_hashes = load_sheet_index(record, directory)
    if not (directory / GradebookPaths.DATABASE).exists():
        raise ProbgenError(
            "there is no mark book here yet. Add scans or answers with probgen grade first.",
            ErrorCode.MISSING_FILE,
            location=directory,
        )
    with open_gradebook(directory) as gradebook:
        require_same_exam(gradebook, sheet_index, output_hashes)
        state = GradingState.from_gradebook(sheet_index, gradebook)
        results = state.student_results.values()
        if remove:
            remove_assistants(gradebook, names)
        elif names:
            part_keys = (key for text in selectors for key in resolve_part_selector(text, results))
            request = AssignmentRequest(
                assistants=names,
                parts=tuple(part_keys),
                sections=section_names,
                is_split=split,
                hides_names=hide_names,
            )
            add_assignment(gradebook, state, request)
        shares = compute_current_shares(gradebook, state.resolver, state.student_results)
        session = GradingSession(record)
        pages = {
            name: build_share_file(session, gradebook, state, name)
            for name, answers in shares.answers.items()
            if answers
        }
        progress = compute_progress(gradebook, state.resolver, state.student_results, shares)
        gradebook.commit()
    means = compute_grader_means(results)
    notes = (
        *(
            f"No answer in the share of {name} needs marking, so there is no file."
            for name in shares.answers
            if name not in pages
        ),
        *describe_withheld_answers(shares),
        *describe_redacted_answers(shares, results),
        *describe_progress(progress, means),
    )
    return AssignResult(_write_pages(gradebook, pages), tuple(progress), tuple(means), notes)


def _to_texts(value: Iterable[str | int] | str | int) -> tuple[str, ...]:
    return (str(value),) if isinstance(value, str | int) else tuple(map(str, value))


def _write_pages(gradebook: Gradebook, pages: dict[str, bytes]) -> dict[str, Path]:
    """Write each assistant's page atomically, delete outdated ones, and return the paths."""
    directory, paths = gradebook.directory / GradebookPaths.ASSISTANTS, {}
    used_names = set()
    try:
        for name, page in pages.items():
            file_name = format_share_file_name(name)
            if file_name.casefold() in used_names:
                file_name = f"{make_file_stem(f'{name} ')}.html"
            used_names.add(file_name.casefold())
            directory.mkdir(exist_ok=True)
            temp_path = directory / f".{file_name}.draft"
            temp_path.write_bytes(page)
            paths[name] = temp_path.replace(directory / file_name)
        for path in directory.glob("*.html"):
            if not any(map(path.samefile, paths.values())) and is_assistant_page(path):
                path.unlink()
    except OSError as error:
        raise ProbgenError(
            "a file cannot be written ({cause}). Free some space, or close it, and try again.",
            ErrorCode.IO_FAILURE,
            location=directory,
            cause=error.strerror,
        ) from None
    return paths
