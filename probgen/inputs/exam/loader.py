"""Loading and validation of an exam file and the files that it references."""

import datetime
import secrets
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from msgspec import Struct
from msgspec.structs import asdict, fields, replace

from probgen.engine.builder.problem_type import VERDICT, Options, ProblemType
from probgen.engine.content import tex_validation
from probgen.engine.content.interpolation import apply_glossary
from probgen.engine.generation.effort import PartEffort, estimate_shared_efforts
from probgen.engine.generation.generator import generate_series
from probgen.engine.generation.problem_config import ProblemConfig, build_configs_with_series
from probgen.engine.generation.solved_problem import SolvedProblem
from probgen.errors import (
    ErrorCode,
    ErrorLocation,
    MessageFormatter,
    OptionName,
    PerInterfaceMessage,
    ProbgenError,
    format_count,
    make_location,
    prepend_error_location,
)
from probgen.inputs.exam import content_library
from probgen.inputs.exam.bank.options import BANK_TYPE, BankOptions
from probgen.inputs.exam.config_probe import ConfigProbe
from probgen.inputs.exam.image_store import ImageStore
from probgen.inputs.exam.series import find_series_root_id
from probgen.inputs.exam.settings import CONVENTIONS, ExamSettings, to_list
from probgen.inputs.exam.template_assets import read_template_assets
from probgen.inputs.toml_file import (
    SourceLocation,
    build_bank_hint,
    convert_table,
    get_struct_fields,
    normalize_key,
    read_toml,
    resolve_name,
)
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.notation import Notation
from probgen.topics.common.base.options import DataFileOptions
from probgen.topics.common.base.row_allocation import AllocationHistory, StreamNames
from probgen.topics.common.base.scenario import Scenario
from probgen.topics.common.types.custom_question import CUSTOM_QUESTION_TYPE
from probgen.topics.registry import TYPE_IDS, get_built_in_type

if TYPE_CHECKING:
    from probgen.inputs.exam.bank.exam_banks import ExamBanks

GENERIC_TYPES = {
    problem_type.id: problem_type for problem_type in (CUSTOM_QUESTION_TYPE, BANK_TYPE)
}
"""The types that ask an instructor's questions, and so belong to no topic."""
MAX_PROBLEMS = 100
PROBLEM_KEYS = ("problem", "problems")
PROBLEM_HEADER_PATTERN = r"^\s*\[\[\s*problems?\s*\]\]"


class ProblemEntry(Struct, frozen=True):
    """One parsed [[problem]] table: its type, options, config and source location."""

    problem_type: ProblemType
    options: Options
    config: ProblemConfig
    location: SourceLocation

    @property
    def error_location(self) -> ErrorLocation:
        """The file, line and id of the problem, as the location of an error."""
        return make_location(self.location, problem=self.config.id)

    @property
    def is_bank(self) -> bool:
        """Whether the problem draws its questions from a bank."""
        return isinstance(self.options, BankOptions)

    def __str__(self) -> str:
        return MessageFormatter().format_location(self.error_location)

    def replace_config(self, **changes: Any) -> "ProblemEntry":
        """Return a copy whose config has the field values `changes`."""
        return replace(self, config=replace(self.config, **changes))

    def rebind_options(self, options: Options, seed: str, library: Library) -> "ProblemEntry":
        """Return a copy that generates its problem from `options`, `seed` and `library`."""
        new_config = create_problem_config(self.problem_type, options, seed, library)
        entry = self.replace_config(seed=seed, build=new_config.build, options=new_config.options)
        return replace(entry, options=options)


def relink_entries(entries: Sequence[ProblemEntry]) -> list[ProblemEntry]:
    """Return `entries` with their series links rebuilt, as required after a config changes."""
    configs = build_configs_with_series([entry.config for entry in entries])
    return [replace(entry, config=config) for entry, config in zip(entries, configs, strict=True)]


class Exam(Struct, frozen=True):
    """A loaded exam file: its settings, seed, library, problem entries and assets."""

    location: SourceLocation
    settings: ExamSettings
    seed: str
    library: Library
    entries: tuple[ProblemEntry, ...]
    assets: dict[str, bytes]
    banks: "ExamBanks | None" = None

    @property
    def directory(self) -> Path:
        """The directory that contains the exam file."""
        return self.location.path.parent

    def copy_with_recipients(
        self,
        recipients: Sequence[StreamNames],
        histories: Mapping[str, AllocationHistory] | None = None,
    ) -> "Exam":
        """Return a copy that allocates data file rows among `recipients`, given `histories`."""
        return self.rebuild_context(recipients=recipients, allocation_histories=histories or {})

    def rebuild_context(self, seed: str = "", **context_changes: Any) -> "Exam":
        """Return a copy with a new ExamContext that has `seed` and `context_changes`."""
        seed = seed or self.seed
        reset_fields: dict[str, Any] = {"problems": [], "_allocators": {}, "seed": seed}
        exam_context = replace(self.library.exam_context, **reset_fields | context_changes)
        library = replace(self.library, exam_context=exam_context)
        entries = relink_entries(
            [entry.rebind_options(entry.options, seed, library) for entry in self.entries]
        )
        exam_context.problems += [(entry.options, entry.config) for entry in entries]
        return replace(self, seed=seed, library=library, entries=tuple(entries))

    def create_practice_entry(self, entry: ProblemEntry) -> ProblemEntry:
        """Return `entry` for a practice page, with its outcome-revealing options reset."""
        outcome_defaults = {
            field.name: field.default
            for field in fields(entry.options)
            if VERDICT in get_args(field.type)
        }
        options, explicit_options = (
            replace(entry.options, **outcome_defaults),
            {*entry.config.explicit_options} - {*outcome_defaults},
        )
        ask = (
            None
            if entry.config.requested_parts is None
            else [*entry.config.requested_parts, *options.parts]
        )
        rebound = entry.rebind_options(options, self.seed, self.library)
        return rebound.replace_config(
            requested_parts=ask, explicit_options=explicit_options, is_solution_public=True
        )


def generate_seed() -> str:
    """Return a cryptographically random seed of 20 hexadecimal digits."""
    return secrets.token_hex(10)


def read_exam(path: Path, seed: str | None = None) -> Exam:
    """Load the exam file at `path`. If given, `seed` overrides the file's seed."""
    return parse_exam(*read_toml(path), seed)


def parse_exam(table: dict[str, Any], location: SourceLocation, seed: str | None = None) -> Exam:
    """Return the validated exam for a parsed TOML `table`. `seed` overrides its seed."""
    settings = parse_settings(table, location)
    seed = str(settings.seed) if seed is None else seed
    if not seed.strip():
        suggestion = PerInterfaceMessage(
            'Add this line at the top:\nseed = "{seed}"',
            "Under More settings, give it one, such as {seed}",
            seed=generate_seed(),
        )
        raise ProbgenError(
            "there is no seed, so the keys could not be made again. {suggestion}",
            ErrorCode.MISSING_VALUE,
            location=location,
            suggestion=suggestion,
        )
    image_store = ImageStore()
    library = create_library(settings, location, image_store)
    entries: dict[str, ProblemEntry] = {}
    for index, problem in enumerate(_get_problem_tables(table, location)):
        entry = _parse_entry(
            problem,
            location.find_pattern(PROBLEM_HEADER_PATTERN, index),
            seed,
            library,
            image_store,
        )
        is_generic = entry.problem_type is GENERIC_TYPES.get(entry.config.type)
        if is_generic and not entry.options.id and entry.config.id in entries:
            # The id of these types seeds only the order of options and questions.
            entry = entry.replace_config(id=f"{entry.config.id}-{index + 1}")
        with prepend_error_location(entry):
            earlier_configs = [earlier_entry.config for earlier_entry in entries.values()]
            entry = entry.replace_config(
                series_root_id=find_series_root_id(entry.config, earlier_configs, library)
            )
            if isinstance(entry.options, DataFileOptions) and not entry.config.series_root_id:
                entry.options.validate_data_options()
        if entries.setdefault(entry.config.id.lower(), entry) is not entry:
            with prepend_error_location(entry):
                raise ProbgenError(
                    'another problem has this id. Give this one its own, such as "{type}-{index}".',
                    ErrorCode.CONFLICT,
                    type=entry.config.type,
                    index=index + 1,
                )
    _validate_pools(settings, list(entries.values()), location)
    with prepend_error_location(location):
        assets = read_template_assets(location.path.parent, settings)
    exam = Exam(
        location, settings, seed, library, tuple(entries.values()), assets | image_store.files
    )
    if any(entry.is_bank for entry in exam.entries):
        exam = _bind_banks(exam)
    return attach_part_efforts(
        _attach_probes(exam.rebuild_context(has_formulas=settings.formula_sheet))
    )


def _bind_banks(exam: Exam) -> Exam:
    """Return `exam` with each bank problem bound to the questions in its file."""
    from probgen.inputs.exam.bank.exam_banks import ExamBanks

    settings, entries = exam.settings, []
    banks = ExamBanks(exam.directory, exam.seed, settings.encoding, has_practice=settings.practice)
    for entry in exam.entries:
        if isinstance(entry.options, BankOptions):
            with prepend_error_location(entry):
                problem_type = banks.bind_problem_type(
                    entry.config.id, entry.options, entry.config.explicit_options
                )
            entry = replace(entry, problem_type=problem_type).replace_config(
                title=entry.options.title or problem_type.title
            )
        entries.append(entry)
    return replace(exam, entries=tuple(entries), banks=banks)


def _attach_probes(exam: Exam) -> Exam:
    """Return `exam` with a ConfigProbe for each problem. Alternate forms reuse the probes."""

    def create_probe(entry: ProblemEntry) -> ConfigProbe:
        return ConfigProbe(
            entry.config,
            lambda options: create_problem_config(
                entry.problem_type, options, exam.seed, exam.library
            ),
        )

    entries = [entry.replace_config(probe=create_probe(entry)) for entry in exam.entries]
    return replace(exam, entries=tuple(relink_entries(entries)))


def attach_part_efforts(exam: Exam) -> Exam:
    """Return `exam` with each part's points and answer space derived from versions A and B."""
    configs = {entry.config.id: entry.config for entry in exam.entries}

    @cache
    def generate_reference_versions(root_id: str) -> list[dict[str, SolvedProblem]]:
        return [generate_series(configs[root_id], "exam", name) for name in "AB"]

    def compute_part_efforts(config: ProblemConfig) -> Mapping[str, PartEffort]:
        return estimate_shared_efforts(
            series_problems[config.id]
            for series_problems in generate_reference_versions(config.series_id)
        )

    entries = [
        entry.replace_config(get_part_efforts=cache(partial(compute_part_efforts, entry.config)))
        for entry in exam.entries
    ]
    return replace(exam, entries=tuple(relink_entries(entries)))


def parse_settings(table: dict[str, Any], location: SourceLocation) -> ExamSettings:
    """Return the validated settings from the top-level keys of `table`."""
    setting_values = {
        key: value.isoformat() if isinstance(value, datetime.date) else value
        for key, value in table.items()
        if normalize_key(key) not in PROBLEM_KEYS
    }
    return convert_table(setting_values, ExamSettings, location)


def _get_problem_tables(table: dict[str, Any], location: SourceLocation) -> list[Any]:
    problem_lists = [value for key, value in table.items() if normalize_key(key) in PROBLEM_KEYS]
    if len(problem_lists) != 1 or not isinstance(problem_lists[0], list) or not problem_lists[0]:
        cli_message = (
            "an exam needs problems, each under [[problem]], spelt alike and in double "
            'brackets. For example:\n[[problem]]\ntype = "least-squares"'
        )
        raise ProbgenError(
            PerInterfaceMessage(cli_message, "an exam needs problems. Add one."),
            ErrorCode.MISSING_VALUE,
            location=location,
        )
    if len(problem_lists[0]) > MAX_PROBLEMS:
        raise ProbgenError(
            "an exam may have {max_problems} problems. Split it in two.",
            ErrorCode.LIMIT_EXCEEDED,
            location=location,
            max_problems=MAX_PROBLEMS,
        )
    return problem_lists[0]


def create_library(
    settings: ExamSettings, location: SourceLocation, image_store: ImageStore
) -> Library:
    """Return the built-in library, extended with the content and notation in `settings`."""
    exam_directory = location.path.parent
    custom_scenarios = content_library.load_custom_scenarios(
        exam_directory / name for name in to_list(settings.scenarios)
    )
    custom_items, pictures = content_library.load_custom_concept_items(
        (exam_directory / name for name in to_list(settings.concepts)), image_store
    )
    notation = _resolve_notation(settings, location)

    def load_merged_scenarios(scenario_class: type[Scenario]) -> dict[str, Scenario]:
        merged = {
            **content_library.load_scenarios(scenario_class, notation.glossary_pairs),
            **custom_scenarios,
        }
        return {
            name: scenario
            for name, scenario in merged.items()
            if isinstance(scenario, scenario_class)
        }

    return replace(
        content_library.create_default_library(exam_directory, settings.encoding),
        notation=notation,
        load_scenarios=cache(load_merged_scenarios),
        load_concept_items=lambda topics: {
            **content_library.load_concept_items(topics),
            **custom_items,
        },
        pictures=pictures,
    )


def _resolve_notation(settings: ExamSettings, location: SourceLocation) -> Notation:
    with prepend_error_location(location.find_key("notation")):
        notation = content_library.load_notations()[
            resolve_name("notation", settings.notation, content_library.load_notations())
        ]
    symbols = dict(notation.symbols)
    for name, symbol in settings.symbols.items():
        with prepend_error_location(location.find_key("symbols").find_key(name)):
            symbols[resolve_name("symbol", name, symbols)] = tex_validation.to_tex_symbol(symbol)
    return replace(
        notation,
        symbols=symbols,
        conventions=notation.conventions
        | {
            name: value for name, value in asdict(settings).items() if name in CONVENTIONS and value
        },
        software=settings.software or notation.software,
    )


def resolve_problem_type(
    name: str, location: SourceLocation, image_store: ImageStore
) -> ProblemType:
    """Return the built-in type `name`, or load it if `name` is a .toml or .py file."""
    read: Callable[[Path, ImageStore], ProblemType]
    if name.lower().endswith(".toml"):
        from probgen.inputs.exam.problem_file import read_problem_file as read
    elif name.lower().endswith(".py"):
        from probgen.inputs.exam.problem_module import read_problem_module as read
    elif Path(name).suffix[1:].isalpha():
        raise ProbgenError(
            "a problem file ends in .toml or .py. {hint}",
            ErrorCode.INVALID_VALUE,
            location=location,
            hint=build_bank_hint(name),
        )
    else:
        with prepend_error_location(location):
            type_id = resolve_name("problem type", name, (*TYPE_IDS, *GENERIC_TYPES))
        return GENERIC_TYPES.get(type_id) or get_built_in_type(type_id)
    return read(location.path.parent / name, image_store)


def _parse_entry(
    table: Any, location: SourceLocation, seed: str, library: Library, image_store: ImageStore
) -> ProblemEntry:
    keys = (
        {normalize_key(key): value for key, value in table.items()}
        if isinstance(table, dict)
        else {}
    )
    if not isinstance(keys.get("type"), str):
        with prepend_error_location(location):
            raise ProbgenError(
                'this problem needs a type, such as "least-squares".', ErrorCode.MISSING_VALUE
            )
    problem_type = resolve_problem_type(keys["type"], location.find_key("type"), image_store)
    for key in (
        keys.keys()
        & get_struct_fields(ExamSettings).keys() - get_struct_fields(problem_type.options).keys()
    ):
        with prepend_error_location(location.find_key(key)):
            raise ProbgenError(
                "{key} belongs to the whole exam. Move it above the first problem.",
                ErrorCode.INVALID_VALUE,
                key=OptionName(key),
            )
    options = convert_table(table, problem_type.options, location)
    with prepend_error_location(location):
        pictures = {
            **library.pictures,
            **problem_type.pictures,
            **image_store.load_referenced_images(table, location.path.parent),
        }
    config = create_problem_config(problem_type, options, seed, library, keys.keys())
    return ProblemEntry(problem_type, options, config, location).replace_config(pictures=pictures)


def create_problem_config(
    problem_type: ProblemType,
    options: Options,
    seed: str,
    library: Library,
    explicit_options: Collection[str] = (),
) -> ProblemConfig:
    """Return the config for `problem_type`. `explicit_options` names the keys that are set."""
    options = replace(options, type=problem_type.id, id=options.id or problem_type.id)
    ask, points, multiple_choice = options.ask, options.points, options.multiple_choice
    return ProblemConfig(
        id=options.id,
        type=problem_type.id,
        title=options.title or apply_glossary(problem_type.title, library.notation.glossary_pairs),
        seed=seed,
        build=lambda question: problem_type.build(question, options, library),
        requested_parts=ask and [normalize_key(part) for part in ask],
        points={normalize_key(part_id): part_points for part_id, part_points in points.items()}
        if isinstance(points, dict)
        else points,
        multiple_choice=multiple_choice
        if isinstance(multiple_choice, bool)
        else [normalize_key(part) for part in multiple_choice],
        draw=options.draw,
        explicit_options=frozenset(explicit_options),
        options=options,
    )


def _validate_pools(
    settings: ExamSettings, entries: list[ProblemEntry], location: SourceLocation
) -> None:
    for entry in entries:
        if entry.options.pool and entry.options.pool not in settings.pools:
            with prepend_error_location(entry):
                location_hint = PerInterfaceMessage(
                    'at the top of the file: pools = {{ "{pool}" = 1 }}',
                    "under Order and pools",
                    pool=entry.options.pool,
                )
                raise ProbgenError(
                    "its pool has no size. Say how many problems a student gets from it, "
                    "{location_hint}.",
                    ErrorCode.MISSING_VALUE,
                    location_hint=location_hint,
                )
    for name, size in settings.pools.items():
        if (member_count := sum(entry.options.pool == name for entry in entries)) < size:
            with prepend_error_location(location.find_key("pools")):
                raise ProbgenError(
                    'the pool "{name}" gives {size}, but has {problem_count}. Put more problems '
                    "in it, or lower the number.",
                    ErrorCode.CONFLICT,
                    name=name,
                    size=size,
                    problem_count=format_count(member_count, "problem"),
                )
