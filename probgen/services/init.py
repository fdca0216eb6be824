"""The `probgen init` command, which writes a starter exam file."""

import os
import tomllib
from collections import Counter
from pathlib import Path

from probgen.errors import ErrorCode, PerInterfaceMessage, ProbgenError, prepend_error_location
from probgen.inputs.exam.content_library import CONTENT_DIRECTORY
from probgen.inputs.exam.loader import generate_seed
from probgen.inputs.toml_file import resolve_name
from probgen.topics.registry import TOPIC_BY_TYPE_ID, TOPICS, get_built_in_type

USUAL_QUESTION_COUNT = 25
MAX_WHOLE_BANK_SIZE = 50
"""A starter exam asks every question of a bank up to this size."""
COURSE_DESCRIPTIONS = {
    "business": "The line, sums of squares, a test and intervals.",
    "psychology": "Correlation, the ANOVA table and SPSS output, in APA style.",
    "econometrics": "The model, the slope’s distribution and multiple regression.",
    "ap": "Scatterplots, the line from r, and output. No inference.",
    "descriptive": "Fitting and reading a line, with Excel. No inference.",
}
FINAL_DESCRIPTIONS = {
    "business": "Summaries, probability, means, proportions, tables and the line.",
    "psychology": "z-scores, t tests, ANOVA, χ² and correlation, in APA style.",
    "econometrics": "Random variables, sampling, tests, power and regression output.",
    "ap": "Plots, design, probability, inference and the line.",
    "descriptive": "Summaries, plots, tables, design and the line. No inference.",
}
SINGLE_TYPE_QUIZ_TEMPLATE = """formula_sheet = true
tables = true
handout = true  # one copy of the formulas and tables serves the class all term

[[problem]]
type = "{}"

[[problem]]
type = "concepts"
count = 3
"""


def _read_starter(name: str) -> str:
    return (CONTENT_DIRECTORY / "starters" / f"{name}.toml").read_text("utf-8")


def render_starter_header(title: str) -> str:
    """Return the text of an exam file with a new random seed and no problems."""
    return _read_starter("header").replace("SEED", generate_seed()).replace("TITLE", title)


def render_starter_exam(
    course: str | None = None, topic: str | None = None, *, final: bool = False
) -> str:
    """Return the text of a starter exam file. The parameters are those of `init`."""
    course = course and resolve_name("course", course, COURSE_DESCRIPTIONS)
    if topic and final:
        raise ProbgenError(
            "a final covers every topic. Leave out --topic or --final.", ErrorCode.CONFLICT
        )
    if final:
        return render_starter_header("Final Exam") + _read_starter(f"finals/{course or 'business'}")
    if not topic:
        return render_starter_header("Simple Linear Regression") + _read_starter(
            course or "default"
        )
    topic = resolve_name("topic or type", topic, [*TOPICS, *TOPIC_BY_TYPE_ID])
    notation = tomllib.loads(_read_starter(course or "default"))["notation"]
    if topic in TOPICS:
        title, body = TOPICS[topic].title, _read_starter(f"quizzes/{topic}")
    else:
        title, body = get_built_in_type(topic).title, SINGLE_TYPE_QUIZ_TEMPLATE.format(topic)
    return f'{render_starter_header(f"Quiz: {title}")}notation = "{notation}"\n{body}'


def _render_bank_exam(bank_path: Path, exam_directory: Path) -> str:
    """Return the text of an exam that draws from `bank_path`, and lists its categories."""
    import tomlkit

    from probgen.inputs.banks.reader import read_bank
    from probgen.inputs.exam.bank.options import BankOptions
    from probgen.inputs.exam.bank.selection import format_category, select_candidates

    def format_toml_string(text: str) -> str:
        return tomlkit.string(text).as_string()

    entries = read_bank(bank_path).entries
    with prepend_error_location(bank_path):
        selection = select_candidates(entries, BankOptions(file=bank_path.name, count=1))
    usable_count = len(selection.candidates)
    file_name = Path(os.path.relpath(bank_path, exam_directory)).as_posix()
    lines = ["[[problem]]", 'type = "bank"', f"file = {format_toml_string(file_name)}"]
    # Without a count, a build refuses a file that has an unusable question.
    prefix = "" if usable_count > MAX_WHOLE_BANK_SIZE else "# "
    lines.append(f"{prefix}count = {min(usable_count, USUAL_QUESTION_COUNT)}  # of {usable_count}")
    sizes = Counter(format_category(candidate.question) for candidate in selection.candidates)
    if sizes.keys() != {""}:
        categories = (
            f"#   {format_toml_string(name)},  # {size}" for name, size in sizes.items() if name
        )
        lines += ["# categories = [", *categories, "# ]"]
    lines += ["", "# Computed problems may follow:", "# [[problem]]", '# type = "one-mean"', ""]
    return render_starter_header("Exam") + "\n".join(lines)


def init(
    path: str | Path = "exam.toml",
    *,
    course: str | None = None,
    topic: str | None = None,
    final: bool = False,
    bank: str | Path | None = None,
) -> Path:
    """Write a commented starter exam file with a new random seed.

    The exam is on regression, unless `topic`, `final` or `bank` is given.

    Args:
        path: The path of the file to create.
        course: "business", "psychology", "econometrics", "ap" or "descriptive".
        topic: The id of a topic or problem type, to write a quiz on it.
        final: Whether to write a cumulative final exam.
        bank: The path of a question bank, to write an exam that draws from it.

    Returns:
        The path of the new file.

    Raises:
        ProbgenError: The file exists or cannot be written, `course` or `topic` is unknown,
            `bank` is unreadable, or the arguments conflict.
    """
    path = Path(path)
    if bank and (course or topic or final):
        raise ProbgenError(
            "--bank takes no --course, --topic or --final. Add other problems to the exam file.",
            ErrorCode.CONFLICT,
        )
    text = (
        _render_bank_exam(Path(bank), path.parent)
        if bank
        else render_starter_exam(course, topic, final=final)
    )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        hint = PerInterfaceMessage(
            "Name another, as in: probgen init quiz-2.toml", "Choose another name."
        )
        raise ProbgenError(
            "it already exists. {hint}", ErrorCode.CONFLICT, location=path, hint=hint
        ) from None
    except OSError as error:
        raise ProbgenError(
            "it cannot be written ({strerror}).",
            ErrorCode.IO_FAILURE,
            location=path,
            strerror=error.strerror,
        ) from None
    return path
