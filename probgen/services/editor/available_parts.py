"""Discovery of the parts that a problem can ask, even if the rest of the exam is invalid."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from probgen.engine.builder.question import Question
from probgen.engine.generation.generator import generate_problem
from probgen.engine.generation.problem_config import ProblemConfig
from probgen.errors import ProbgenError
from probgen.inputs.exam.config_probe import build_base_question
from probgen.inputs.exam.loader import GENERIC_TYPES, Exam, parse_exam
from probgen.inputs.toml_file import SourceLocation, normalize_key
from probgen.services.editor.toml_document import TomlDocument, get_nested_value

PART_KEYS = ("ask", "points", "multiple_choice", "parts", "opening")
CROSS_PROBLEM_KEYS = ("follows", "stand_in", "pool")
CONTENT_KEYS = ("notation", "scenarios", "concepts", "encoding")


@dataclass(frozen=True)
class AvailableParts:
    """The parts that a problem can ask, as found in one generated instance."""

    question: Question
    """An instance that was generated with the default parts."""
    is_exact: bool
    """False if an error forced generation without the rest of the exam."""

    @property
    def ids(self) -> list[str]:
        """The ids of all available parts."""
        return list(self.question.parts.available)

    @property
    def default_ids(self) -> list[str]:
        """The ids of the parts that are asked by default."""
        return [part.id for part in self.question.parts.drafts]


def find_available_parts(document: TomlDocument, problem_index: int) -> AvailableParts | None:
    """Return a problem's built-in parts, or None if it has none or cannot be generated."""
    problem_table, settings = document.problems[problem_index], document.get_table(None)
    if normalize_key(str(get_nested_value(problem_table, ["type"]))) in GENERIC_TYPES:
        return None
    seed = {"seed": get_nested_value(settings, ["seed"]) or "none"}
    content_settings = seed | {
        k: v for k, v in settings.items() if normalize_key(k) in CONTENT_KEYS
    }
    attempts = [
        (
            settings,
            [
                _omit_keys(table, PART_KEYS) if table is problem_table else table
                for table in document.problems
            ],
        ),
        (content_settings, [_omit_keys(problem_table, PART_KEYS + CROSS_PROBLEM_KEYS)]),
        (seed, [{"type": get_nested_value(problem_table, ["type"])}]),
    ]
    for attempt_index, (top_level, problems) in enumerate(attempts):
        with suppress(ProbgenError):
            exam = parse_exam(top_level | {"problem": problems}, SourceLocation(document.path, ()))
            return AvailableParts(
                generate_problem(
                    _get_config_without_followers(exam, 0 if attempt_index else problem_index)
                ).question,
                not attempt_index,
            )
    return None


def get_built_in_prompts(
    document: TomlDocument, problem_index: int, available: AvailableParts
) -> dict[str, str]:
    """Return each built-in part's printed prompt, by part id.

    A prompt can depend on which other parts are asked.
    """
    question = available.question
    if document.get_value(problem_index, "ask") is not None or document.get_value(
        problem_index, "parts"
    ):
        with suppress(ProbgenError):
            table = document.get_table(None) | {"problem": document.problems}
            exam = parse_exam(table, SourceLocation(document.path, ()))
            question = build_base_question(exam.entries[problem_index].config, "A")
    return {
        part: definition.prompt
        for part, definition in (
            available.question.parts.available | question.parts.available
        ).items()
    }


def _omit_keys(values: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if normalize_key(key) not in keys}


def _get_config_without_followers(exam: Exam, index: int) -> ProblemConfig:
    """Return the config of the problem at `index`, with its series truncated after it.

    Later problems are excluded because this problem's parts could reveal their answers.
    """
    config = exam.entries[index].config
    ids = [member.id for member in config.series]
    series = config.series[: ids.index(config.id) + 1]
    return replace(config, series=series)


def normalize_part_ids(value: Any) -> list[str]:
    """Return the normalized items of a list or keys of a table, or [] for other values."""
    return (
        [normalize_key(str(part_id)) for part_id in value] if isinstance(value, list | dict) else []
    )


def list_asked_part_ids(
    document: TomlDocument, problem_index: int, available: AvailableParts | None
) -> list[str]:
    """Return the ids of the built-in and user-defined parts that a problem asks."""
    ask = document.get_value(problem_index, "ask")
    selected_ids = (
        normalize_part_ids(ask) if ask is not None else available.default_ids if available else []
    )
    return list(
        dict.fromkeys(
            [*selected_ids, *normalize_part_ids(document.get_value(problem_index, "parts"))]
        )
    )
