"""Trial generation of a problem with other versions and options, for diagnostics."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from msgspec import inspect
from msgspec.structs import asdict, fields, replace

from probgen.engine.builder.problem_type import Options
from probgen.engine.builder.question import Question
from probgen.engine.generation.generator import generate_problem
from probgen.engine.generation.problem_config import ProblemConfig
from probgen.engine.overrides.rewording_validation import Snapshots
from probgen.engine.overrides.snapshots import take_question_snapshot
from probgen.errors import (
    ListMessage,
    Message,
    OptionName,
    PartId,
    PerInterfaceMessage,
    ProbgenError,
    ProblemId,
)
from probgen.inputs.toml_file import get_type_info, list_union_members

PROBED_VERSIONS = "ABCDEFGH"
TRIAL_NUMBER = 0.5
"""A trial value that is valid as both a mean and a proportion."""


class ConfigProbe:
    """A diagnostic that regenerates a problem to find varying values and missing parts."""

    def __init__(
        self, config: ProblemConfig, create_config: Callable[[Options], ProblemConfig]
    ) -> None:
        """Store `config`, and `create_config`, which rebuilds it from other options."""
        self._config, self._create_config = config, create_config

    @cached_property
    def _snapshots(self) -> Snapshots:
        return _take_snapshots(self._config)

    def get_snapshots(self) -> Snapshots:
        """Return the cached snapshot of each of PROBED_VERSIONS."""
        return self._snapshots

    def find_fixing_option(self, is_fixed: Callable[[Snapshots], bool], name: str) -> str:
        """Return an option that makes `is_fixed` true when it is set, or "" if none does.

        The option called `name` is tried first.
        """
        options, values = self._config.options, self._snapshots[0].values
        candidates: dict[str, Any] = dict(self._iter_unset_option_values())
        is_option = name in options.__struct_fields__
        if name in values and is_option and name not in self._config.explicit_options:
            number = values[name]
            candidates[name] = int(number) if number.is_integer() else number
        for option in sorted(candidates, key=name.__ne__):
            with suppress(ProbgenError):
                if is_fixed(
                    _take_snapshots(self._apply_option_changes({option: candidates[option]}))
                ):
                    return option
        return ""

    def explain_missing_part(self, part_id: str) -> Message | None:
        """Return a message that names the option that removes `part_id`, or None."""
        config, part = self._config, PartId(part_id)
        values, defaults = asdict(config.options), asdict(type(config.options)())
        type_options = _get_type_option_annotations(config.options)
        for option, annotation in type_options.items():
            is_unset_number = values[option] is None and _is_float_annotation(annotation)
            if is_unset_number and _is_part_offered(
                self._apply_option_changes({option: TRIAL_NUMBER}), part_id
            ):
                return Message(
                    'the part "{part}" needs the option {option}. Set it, or do not ask that.',
                    part=part,
                    option=OptionName(option),
                )
        if values.get("items", ()) is None and _is_part_offered(
            self._apply_option_changes({"items": [part_id.replace("_", "-")]}), part_id
        ):
            return Message(
                'the item "{part}" is not drawn here. List it in {option}, or do not change it.',
                part=part,
                option=OptionName("items"),
            )
        resets = {name: defaults[name] for name in type_options if name in config.explicit_options}
        for option, default in resets.items():
            changed = self._apply_option_changes({option: default}, unset_options=[option])
            if _is_part_offered(changed, part_id):
                return Message(
                    '{setting} removes the part "{part}". Change that, or do not ask it.',
                    setting=_describe_setting(option, values[option]),
                    part=part,
                )
        for option, value in self._iter_unset_option_values(with_defaults=True):
            if _is_part_offered(self._apply_option_changes({option: value}), part_id):
                return Message(
                    'the part "{part}" needs {setting}. Set that, or do not ask it.',
                    part=part,
                    setting=_describe_setting(option, value),
                )
        if resets and _is_part_offered(
            self._apply_option_changes(resets, unset_options=resets), part_id
        ):
            return Message(
                'the part "{part}" is not offered with these options: {options}. Change them, or '
                "do not ask it.",
                part=part,
                options=ListMessage(map(OptionName, resets)),
            )
        if config.series_root_id and _is_part_offered(
            replace(config, series_root_id="", series=()), part_id
        ):
            return Message(
                'the part "{part}" is not offered in a problem that follows "{series_root}". Set '
                "follows = false, or do not ask it.",
                part=part,
                series_root=ProblemId(config.series_root_id),
            )
        return None

    def _iter_unset_option_values(
        self, *, with_defaults: bool = False
    ) -> Iterator[tuple[str, Any]]:
        """Yield an (option, value) pair for each alternative value of each unset option.

        Options whose default is not None are included only if `with_defaults` is true.
        """
        options = self._config.options
        if with_defaults:
            yield from options.more_parts_with
        current_values = asdict(options)
        for option, annotation in _get_type_option_annotations(options).items():
            current = current_values[option]
            if option not in self._config.explicit_options and (with_defaults or current is None):
                values = _iter_enumerated_values(annotation)
                yield from ((option, value) for value in values if value != current)

    def _apply_option_changes(
        self, changes: Mapping[str, Any], unset_options: Collection[str] = ()
    ) -> ProblemConfig:
        config = self._config
        changed = self._create_config(replace(config.options, **changes))
        explicit_options = {*config.explicit_options, *changes}.difference(unset_options)
        return replace(
            config, build=changed.build, options=changed.options, explicit_options=explicit_options
        )


class _QuestionBuiltError(Exception):
    """Raised to stop generation as soon as the problem type has built the question."""

    def __init__(self, question: Question) -> None:
        self.question = question


def build_base_question(config: ProblemConfig, version: str) -> Question:
    """Return the question of `version`, before overrides and accepted ranges are applied."""

    def build_and_abort(q: Question) -> None:
        config.build(q)
        raise _QuestionBuiltError(q)

    try:
        return generate_problem(replace(config, build=build_and_abort), "exam", version).question
    except _QuestionBuiltError as error:
        return error.question


def _take_snapshots(config: ProblemConfig) -> Snapshots:
    edits, has_custom_opening = config.options.parts, bool(config.options.opening)
    return [
        take_question_snapshot(
            build_base_question(config, version), edits, has_custom_opening=has_custom_opening
        )
        for version in PROBED_VERSIONS
    ]


def _is_part_offered(config: ProblemConfig, part_id: str) -> bool:
    """Return whether the problem offers `part_id`."""
    with suppress(ProbgenError):
        return part_id in build_base_question(config, PROBED_VERSIONS[0]).parts.available
    return False


def _get_type_option_annotations(options: Options) -> dict[str, Any]:
    """Return the annotations of the options that a type adds to the common ones."""
    common = Options.__struct_fields__
    return {field.name: field.type for field in fields(options) if field.name not in common}


def _iter_enumerated_values(annotation: Any) -> Iterator[Any]:
    for branch in list_union_members(get_type_info(annotation)):
        if isinstance(branch, inspect.LiteralType):
            yield from branch.values
        elif isinstance(branch, inspect.BoolType):
            yield from (True, False)


def _is_float_annotation(annotation: Any) -> bool:
    return any(
        isinstance(type_info, inspect.FloatType)
        for type_info in list_union_members(get_type_info(annotation))
    )


def _describe_setting(option: str, value: object) -> Message:
    return PerInterfaceMessage(
        "{option} = {value}",
        "{option} set to {value}",
        option=OptionName(option),
        value=json.dumps(value, ensure_ascii=False),
    )
