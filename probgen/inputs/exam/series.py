"""Resolution of the earlier problem whose scenario and data a problem shares."""

from collections.abc import Sequence

from msgspec.structs import asdict, replace

from probgen.engine.generation.generator import generate_problem
from probgen.engine.generation.problem_config import ProblemConfig, build_configs_with_series
from probgen.engine.generation.shared_answers import list_revealed_parts
from probgen.errors import ErrorCode, ListMessage, OptionName, ProbgenError, ProblemId
from probgen.inputs.toml_file import resolve_name
from probgen.topics.common.base.datasets import CaseDataset
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.option_protocols import HasStandInOption, HasSuccessCategory
from probgen.topics.common.base.options import DataFileOptions, get_data_file, get_scenario_kinds
from probgen.topics.common.types.custom_question import CUSTOM_QUESTION_TYPE

INHERITED_SAMPLE_OPTIONS = ("scenario", "direction", "n", "numbers", "strength", "rational", "pool")
INHERITED_FILE_OPTIONS = ("data", "x", "y", "by", "frequency", "ignore", "sample")


def find_series_root_id(
    config: ProblemConfig, earlier_configs: Sequence[ProblemConfig], library: Library
) -> str:
    """Return the id of the first problem in the series that `config` follows, or ""."""
    options, by_id = (
        config.options,
        {earlier_config.id: earlier_config for earlier_config in earlier_configs},
    )
    if options.follows is None:
        can_follow = options.can_follow and not options.pool
        candidates = (
            candidate
            for candidate in earlier_configs
            if can_follow
            and not candidate.options.pool
            and _has_same_data(config, candidate, library)
            and _can_share_data(config)
            and _can_share_data(candidate)
            and _has_common_scenario_kind(config, candidate)
            and _has_same_success_category(config, candidate, library)
            and not _is_separate_data_required(config, by_id[candidate.series_id])
        )
        followed = next(candidates, None)
    elif options.follows:
        if options.follows is True and not earlier_configs:
            raise ProbgenError(
                "{option} needs an earlier problem, and this one is the first. Remove {option}, or "
                "move this problem below the one that it follows.",
                ErrorCode.CONFLICT,
                option=OptionName("follows"),
            )
        name = earlier_configs[-1].id if options.follows is True else str(options.follows)
        followed = by_id[resolve_name("earlier problem", name, by_id)]
        _validate_follower(config, by_id[followed.series_id], library)
    else:
        followed = None
    if not followed and isinstance(options, HasStandInOption) and options.stand_in:
        raise ProbgenError(
            "{option} needs an earlier problem to follow. Name one, or leave it out.",
            ErrorCode.MISSING_VALUE,
            option=OptionName("stand_in"),
        )
    return followed.series_id if followed else ""


def _is_separate_data_required(follower: ProblemConfig, series_root: ProblemConfig) -> bool:
    """Return whether `follower` must be generated independently of `series_root`.

    That is the case if `follower` needs raw data that `series_root` omits, and neither problem
    reveals an answer of the other. Only regression problems record the answers that they print,
    so the result is False for other types.
    """
    if not isinstance(follower.options, DataFileOptions) or follower.options.layout != "line":
        return False
    try:
        first = generate_problem(series_root).question
        if "x" in first.evaluator.givens:
            return False
        second = generate_problem(follower).question
    except ProbgenError:
        return False  # the build reports it, with its location
    shared_parts = [*list_revealed_parts(first, second), *list_revealed_parts(second, first)]
    if shared_parts or "x" not in second.evaluator.givens:
        return False
    try:
        generate_problem(
            build_configs_with_series(
                [series_root, replace(follower, series_root_id=series_root.id)]
            )[0]
        )
    except ProbgenError:
        return True
    return False


def _can_share_data(config: ProblemConfig) -> bool:
    return not isinstance(config.options, DataFileOptions) or config.options.can_share_data


def _has_same_data(first: ProblemConfig, second: ProblemConfig, library: Library) -> bool:
    def get_data_key(config: ProblemConfig) -> object:
        options = config.options
        if not isinstance(options, DataFileOptions) or not options.data:
            return config.id
        return (
            options.sample,
            options.scenario,
            options.data_requirements[0],
            library.load_dataset(options).cases,
        )

    return bool(get_data_file(first.options)) and get_data_key(first) == get_data_key(second)


def _has_common_scenario_kind(first: ProblemConfig, second: ProblemConfig) -> bool:
    kinds = [set(get_scenario_kinds(type(config.options))) for config in (first, second)]
    return not all(kinds) or not kinds[0].isdisjoint(kinds[1])


def _has_same_success_category(
    follower: ProblemConfig, series_root: ProblemConfig, library: Library
) -> bool:
    """Return whether the `success` option of `follower` is unset or matches `series_root`."""
    options, root_options = follower.options, series_root.options
    if not isinstance(options, HasSuccessCategory) or options.success is None:
        return True
    if not isinstance(root_options, DataFileOptions) or not root_options.data:
        return False
    if not isinstance(root_options, HasSuccessCategory):
        return False
    dataset = library.load_dataset(root_options)
    assert isinstance(dataset, CaseDataset)
    return options.find_success_index(dataset) == root_options.find_success_index(dataset)


def _validate_follower(config: ProblemConfig, series_root: ProblemConfig, library: Library) -> None:
    if config.type == CUSTOM_QUESTION_TYPE.id:
        raise ProbgenError(
            'a question has no data. Make its parts those of "{series_root_id}".',
            ErrorCode.CONFLICT,
            series_root_id=ProblemId(series_root.id),
        )
    if not config.options.can_follow:
        raise ProbgenError(
            "{type} needs data of its own, so it cannot follow another problem.",
            ErrorCode.CONFLICT,
            type=config.type,
        )
    if series_root.options.pool:
        raise ProbgenError(
            "not every student gets a problem from a pool. Follow another.", ErrorCode.CONFLICT
        )
    keys = (
        INHERITED_SAMPLE_OPTIONS
        if _has_same_data(config, series_root, library)
        else INHERITED_SAMPLE_OPTIONS + INHERITED_FILE_OPTIONS
    )
    values, root_values = asdict(config.options), asdict(series_root.options)
    conflicting_keys = [
        key
        for key in keys
        if key in config.explicit_options and values[key] != root_values.get(key)
    ]
    if not _has_same_success_category(config, series_root, library):
        conflicting_keys.append("success")
    if conflicting_keys:
        raise ProbgenError(
            '"{series_root_id}" settles {conflicting_keys} for both. Set that there.',
            ErrorCode.CONFLICT,
            series_root_id=ProblemId(series_root.id),
            conflicting_keys=ListMessage(map(OptionName, conflicting_keys)),
        )
