"""Detection of options without effect, by regenerating with other values (design rule 9).

Types do not declare which options apply, so a new type or option needs no change here.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import product
from typing import Any

import msgspec
from msgspec import inspect
from msgspec.structs import asdict, replace

from probgen.engine.builder.problem_type import Options
from probgen.engine.builder.quantities import ConstraintError
from probgen.engine.builder.question import Question
from probgen.engine.content import tex_validation
from probgen.engine.generation.generator import MAX_ATTEMPTS, build_series_questions
from probgen.engine.generation.problem_config import ProblemConfig, list_draw_stream_names
from probgen.engine.numeric.exact import Column, UndefinedValueError
from probgen.engine.numeric.random_streams import create_rng
from probgen.errors import ProbgenError
from probgen.inputs.exam.loader import Exam, ProblemEntry
from probgen.inputs.exam.series import INHERITED_FILE_OPTIONS, INHERITED_SAMPLE_OPTIONS
from probgen.inputs.exam.settings import CONVENTIONS, ExamSettings
from probgen.inputs.toml_file import (
    get_struct_fields,
    get_type_info,
    list_union_members,
    resolve_name,
)
from probgen.services.diagnostics.data_notes import SAMPLING_OPTIONS, is_null_value_missing
from probgen.topics.common.base.notation import Notation
from probgen.topics.common.base.options import get_data_file
from probgen.topics.common.types.concepts import ConceptsOptions

OPTION_VERSIONS = "ABCDEF"
SETTING_VERSIONS = "AB"
"""The versions to compare. There are fewer, since a setting affects every problem."""
MAX_ALTERNATIVES = 3
VALIDATED_ELSEWHERE = {
    *get_struct_fields(Options),
    *INHERITED_FILE_OPTIONS,
    "direction",
    "scenario",
    "success",
}


def _summarize_question(q: Question) -> list[object]:
    """Return the values of `q` that determine its sheet, key and accepted ranges."""
    steps = q.evaluator.list_steps(name for part in q.parts.drafts for name in part.target_names)
    names = [name for step in steps for name in (step.name, *step.formula.inputs)]
    values = [
        tuple(value) if isinstance(value, Column) else value
        for value in map(q.evaluator.__getitem__, names)
    ]
    symbols = [q.symbols.get(name) for name in names]
    return [
        q.opening.blocks,
        q.opening.key_blocks,
        q.printed.columns,
        q.parts.drafts,
        steps,
        values,
        symbols,
        q.quantities.printed_decimal_places,
    ]


def _summarize_series(series: Sequence[ProblemConfig], version: str) -> object:
    """Return a summary of the first valid instance, or None if the series is invalid."""
    series = [replace(config, probe=None) for config in series]
    rngs = [
        create_rng(config.seed, "exam", version, config.id, *list_draw_stream_names(config.draw))
        for config in series
    ]
    for _ in range(MAX_ATTEMPTS):
        questions: list[Question] = []
        try:
            build_series_questions(series, rngs, "exam", (version,), questions)
            return list(map(_summarize_question, questions))
        except ProbgenError:
            break
        except (ConstraintError, UndefinedValueError):
            if not questions[0].data_policy.can_redraw:
                break
    return None


def _replace_series_member(
    config: ProblemConfig, series: Sequence[ProblemConfig]
) -> list[ProblemConfig]:
    """Return `series` with `config` in place of the member that has the same id."""
    return [config if member.id == config.id else member for member in series]


def _get_field_default(field: msgspec.structs.FieldInfo) -> Any:
    return field.default_factory() if field.default is msgspec.NODEFAULT else field.default


def _list_alternative_values(field: msgspec.structs.FieldInfo, value: Any) -> list[Any]:
    """Return up to `MAX_ALTERNATIVES` valid values of `field` that differ from `value`."""
    candidates: list[Any] = []
    for type_info in list_union_members(get_type_info(field.type)):
        if isinstance(type_info, inspect.LiteralType):
            candidates += type_info.values
        elif isinstance(type_info, inspect.BoolType):
            candidates += [True, False]
        elif isinstance(type_info, inspect.IntType) and isinstance(value, int):
            candidates += [value + 1, value - 1]
        elif isinstance(type_info, inspect.FloatType) and isinstance(value, int | float):
            candidates += [value + 1, round(value * 0.9, 3), round(value * 1.1, 3)]
    if not candidates or (field.default is not None and isinstance(value, int | float)):
        candidates.insert(0, _get_field_default(field))
    alternatives = []
    for candidate in candidates:
        with suppress(msgspec.ValidationError):
            if candidate != value and candidate not in alternatives:
                alternatives.append(msgspec.convert(candidate, field.type))
    return alternatives[:MAX_ALTERNATIVES]


def has_random_concept_items(entry: ProblemEntry) -> bool:
    """Return whether `entry` selects its concept items at random."""
    return isinstance(entry.options, ConceptsOptions) and not entry.options.items


class UnusedOptionDetector:
    """A detector of unused options, which compares an exam with single-value variants."""

    def __init__(self, exam: Exam) -> None:
        self.exam = exam
        self._entries = {entry.config.id: entry for entry in exam.entries}
        self._summarize_original = cache(self._summarize_version)

    def _summarize_version(self, root_id: str, version: str) -> object:
        return _summarize_series(self._entries[root_id].config.series, version)

    def _are_variants_unchanged(
        self, variants: Iterable[Sequence[ProblemConfig]], versions: str
    ) -> bool:
        """Return whether all valid `variants` equal the original. False if none is valid."""
        has_valid_variant = False
        for version, series in product(versions, variants):
            if (summary := _summarize_series(series, version)) is None:
                continue
            if summary != self._summarize_original(series[0].id, version):
                return False
            has_valid_variant = True
        return has_valid_variant

    def find_unused_options(self, entry: ProblemEntry) -> Iterator[str]:
        """Yield the options that `entry` sets and on which its series does not depend."""
        exam, config = self.exam, entry.config
        # A follow-up problem may only repeat the data options of its series root.
        skipped = VALIDATED_ELSEWHERE.union(
            INHERITED_SAMPLE_OPTIONS if config.series_root_id else ()
        )
        if has_random_concept_items(entry):
            # A filter that excludes no item of this instance still applies to the others.
            return
        if get_data_file(config.series[0].options):
            # `data_notes` reports these.
            skipped |= {*SAMPLING_OPTIONS}
            if is_null_value_missing(entry):
                skipped.add("alternative")
        for name, field in get_struct_fields(type(entry.options)).items():
            if name not in config.explicit_options or name in skipped:
                continue
            variants = []
            for value in _list_alternative_values(field, asdict(entry.options)[name]):
                with suppress(ValueError):  # the type rejects the combination
                    options = replace(entry.options, **{name: value})
                    changed = entry.rebind_options(options, exam.seed, exam.library).config
                    variants.append(_replace_series_member(changed, config.series))
            if self._are_variants_unchanged(
                variants, OPTION_VERSIONS
            ) and self._is_option_removable(entry, field):
                yield name

    def _is_option_removable(self, entry: ProblemEntry, field: msgspec.structs.FieldInfo) -> bool:
        """Return whether every problem of the exam is the same when `entry` omits `field`."""
        try:
            options = replace(entry.options, **{field.name: _get_field_default(field)})
        except ValueError:  # the type rejects the combination
            return False
        changed = replace(entry, options=options).replace_config(
            explicit_options={*entry.config.explicit_options} - {field.name}
        )
        entries = tuple(changed if other is entry else other for other in self.exam.entries)
        changed_exam = replace(self.exam, entries=entries).rebuild_context()
        configs = [changed_entry.config for changed_entry in changed_exam.entries]
        return all(
            _summarize_series(series_root.series, version)
            == self._summarize_original(series_root.id, version)
            for version, series_root in product(SETTING_VERSIONS, configs)
            if not series_root.series_root_id
        )

    def is_independent_of_draw_option(self, entry: ProblemEntry) -> bool:
        """Return whether `entry` is unchanged by another value of its `draw` option."""
        config = entry.config
        series = _replace_series_member(replace(config, draw=config.draw + 1), config.series)
        return self._are_variants_unchanged([series], OPTION_VERSIONS)

    def find_unused_notation_settings(self) -> Iterator[str]:
        """Yield the settings that override the notation and on which no problem depends."""
        settings, notation = self.exam.settings, self.exam.library.notation
        for name in ("software", *CONVENTIONS):
            if (value := asdict(settings)[name]) is None:
                continue
            if name == "software" and any(map(has_random_concept_items, self.exam.entries)):
                continue  # It filters the items of every instance.
            replace_notation = partial(replace, notation)
            alternatives = [
                replace_notation(software=other)
                if name == "software"
                else replace_notation(conventions=notation.conventions | {name: other})
                for other in _list_alternative_values(get_struct_fields(ExamSettings)[name], value)
            ]
            if self._is_independent_of_notations(alternatives):
                yield name
        for name in settings.symbols:
            symbol = {
                resolve_name("symbol", name, notation.symbols): tex_validation.to_tex_symbol(
                    "Q_{99}"
                )
            }
            if self._is_independent_of_notations(
                [replace(notation, symbols=notation.symbols | symbol)]
            ):
                yield f"symbols.{name}"

    def _is_independent_of_notations(self, notations: Iterable[Notation]) -> bool:
        exam, variants = self.exam, []
        for notation in notations:
            library = replace(exam.library, notation=notation)
            configs = {
                problem_id: entry.rebind_options(entry.options, exam.seed, library).config
                for problem_id, entry in self._entries.items()
            }
            series_roots = (config for config in configs.values() if not config.series_root_id)
            variants += [
                [configs[member.id] for member in series_root.series]
                for series_root in series_roots
            ]
        return self._are_variants_unchanged(variants, SETTING_VERSIONS)
