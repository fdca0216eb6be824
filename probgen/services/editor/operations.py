"""Edit operations on an exam file, with the dependent changes that keep it consistent."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import count
from typing import Any

import tomlkit

from probgen.errors import ErrorCode, ProbgenError
from probgen.inputs.exam.loader import PROBLEM_KEYS
from probgen.inputs.exam.series import INHERITED_FILE_OPTIONS, INHERITED_SAMPLE_OPTIONS
from probgen.inputs.toml_file import get_struct_fields, normalize_key
from probgen.services.editor.available_parts import (
    PART_KEYS,
    AvailableParts,
    find_available_parts,
    list_asked_part_ids,
    normalize_part_ids,
)
from probgen.services.editor.forms.custom_parts import NEW_PARTS, generate_part_id, is_blank_part
from probgen.services.editor.problem_schema import (
    derive_type_id,
    get_problem_id,
    get_problem_type,
    validate_field_value,
)
from probgen.services.editor.toml_document import TomlDocument
from probgen.topics.common.types.custom_question import CUSTOM_QUESTION_TYPE

KEYS_WITHOUT_DEPENDENTS = ("title", "course", "date", "instructions", *PART_KEYS)


def update_setting(
    document: TomlDocument, problem_index: int | None, keys: Sequence[str], value: Any
) -> TomlDocument:
    """Return `document` with `value` at `keys`, and with dependent settings updated."""
    key = normalize_key(keys[0])
    if key == "pool" and value:
        pools = (
            document.get_value(index, "pool")
            for index in range(len(document.problems))
            if index != problem_index
        )
        value = next(
            (pool for pool in pools if pool and normalize_key(str(pool)) == normalize_key(value)),
            value,
        )
    updated = document.replace_value(problem_index, keys, value)
    if problem_index is not None:
        if key == "id":
            if normalize_key(get_problem_id(updated, problem_index)) in map(
                normalize_key, _list_other_problem_ids(document, problem_index)
            ):
                raise ProbgenError(
                    "another problem has that name. Give this one its own.", ErrorCode.CONFLICT
                )
            for follower_index in _find_follower_indexes(document, problem_index):
                updated = updated.replace_value(
                    follower_index, ["follows"], get_problem_id(updated, problem_index)
                )
        elif key == "follows":
            obsolete_keys = (
                (*INHERITED_SAMPLE_OPTIONS, *INHERITED_FILE_OPTIONS) if value else ("stand_in",)
            )
            updated = _remove_keys(updated, problem_index, obsolete_keys)
        elif key == "data" and value is None:
            updated = _remove_keys(updated, problem_index, INHERITED_FILE_OPTIONS)
        elif key == "parts" and len(keys) > 2:
            updated = _keep_part_asked(updated, problem_index, keys[1])
    return (
        updated
        if key in KEYS_WITHOUT_DEPENDENTS
        else _update_dependent_settings(document, updated, problem_index)
    )


def _keep_part_asked(document: TomlDocument, problem_index: int, part: str) -> TomlDocument:
    """Return `document` with `part` still asked, after its emptied table was removed."""
    if normalize_key(part) in normalize_part_ids(document.get_value(problem_index, "parts")):
        return document
    available = find_available_parts(document, problem_index)
    if available and normalize_key(part) in available.ids:
        return set_part_asked(document, problem_index, normalize_key(part), is_asked=True)
    return document.replace_value(problem_index, ["parts", part, "prompt"], "")


def increment_draw_option(document: TomlDocument, problem_index: int) -> TomlDocument:
    """Return `document` with a problem's `draw` option incremented, which reseeds it."""
    draw_number = document.get_value(problem_index, "draw")
    return update_setting(
        document, problem_index, ["draw"], (draw_number if isinstance(draw_number, int) else 1) + 1
    )


def add_problem(document: TomlDocument, type_name: str) -> TomlDocument:
    """Return `document` with a new problem appended, whose type is an id or a file name."""
    type_id = derive_type_id(type_name)
    used_ids = {
        normalize_key(get_problem_id(document, index)) for index in range(len(document.problems))
    }
    table = {"type": type_name}
    if normalize_key(type_id) in used_ids:
        table["id"] = _generate_unique_name(f"{type_id}-", used_ids)
    table_name = next(
        (key for key in document.table if normalize_key(key) in PROBLEM_KEYS), "problem"
    )
    updated = document.insert_problem(
        len(document.problems), f"[[{table_name}]]\n{tomlkit.dumps(table)}"
    )
    if type_name == CUSTOM_QUESTION_TYPE.id:
        updated = add_custom_part(updated, len(document.problems), "written")
    return _update_dependent_settings(document, updated)


def remove_problem(document: TomlDocument, problem_index: int) -> TomlDocument:
    """Return `document` without the problem at `problem_index`.

    If that problem is a series root, its first follower inherits its data options.
    """
    updated = _make_follows_explicit(document)
    followers, followed_id = (
        list(_find_follower_indexes(updated, problem_index)),
        updated.get_value(problem_index, "follows"),
    )
    if followers and not followed_id:
        successor, *followers = followers
        followed_id = get_problem_id(updated, successor)
        updated = _remove_keys(updated, successor, ("follows", "stand_in"))
        fields = (
            get_struct_fields(definition.options)
            if (definition := get_problem_type(updated, successor))
            else {}
        )
        for key in (
            key
            for key in (*INHERITED_SAMPLE_OPTIONS, *INHERITED_FILE_OPTIONS, "at")
            if key in fields
        ):
            if (
                updated.get_value(successor, key) is None
                and (value := updated.get_value(problem_index, key)) is not None
            ):
                with suppress(ProbgenError):
                    validate_field_value(updated, successor, [key], value)
                    updated = updated.replace_value(successor, [key], value)
    for follower in followers:
        updated = updated.replace_value(follower, ["follows"], followed_id)
    return _update_dependent_settings(document, updated.delete_problem(problem_index))


def move_problem(document: TomlDocument, problem_index: int, offset: int) -> TomlDocument:
    """Return `document` with the problem at `problem_index` moved by `offset`, by a swap."""
    order, other_index = list(range(len(document.problems))), problem_index + offset
    if other_index not in order:
        return document
    updated = _make_follows_explicit(document)
    first, second = sorted((problem_index, other_index))
    if second in _find_follower_indexes(updated, first):
        raise ProbgenError(
            "problem {second} goes on from problem {first}, so it stays after it.",
            ErrorCode.CONFLICT,
            second=second + 1,
            first=first + 1,
        )
    order[first], order[second] = second, first
    return _update_dependent_settings(document, updated.reorder_problems(order))


def set_part_asked(
    document: TomlDocument, problem_index: int, part: str, *, is_asked: bool
) -> TomlDocument:
    """Return `document` with `part` added to or removed from a problem's asked parts."""
    available = find_available_parts(document, problem_index)
    if is_asked and part in list_asked_part_ids(document, problem_index, available):
        return document
    if not is_asked:
        document = remove_part_references(document, problem_index, [part])
    listed_ids = normalize_part_ids(document.get_value(problem_index, "ask"))
    if not available or (part not in available.ids and part not in listed_ids):
        return document
    ask = document.get_value(problem_index, "ask")
    ask = [
        part_id
        for part_id in (ask if isinstance(ask, list) else available.default_ids)
        if normalize_key(str(part_id)) != part
    ]
    if is_asked:
        ask.append(part)
    return _set_asked_parts(document, problem_index, ask, available)


def set_part_multiple_choice(
    document: TomlDocument, problem_index: int, part: str, *, is_choice: bool
) -> TomlDocument:
    """Return `document` with `part` added to or removed from `multiple_choice`."""
    choice_ids = document.get_value(problem_index, "multiple_choice")
    if choice_ids is True:
        available = find_available_parts(document, problem_index)
        parts_by_id = available.question.parts.available if available else {}
        asked_ids = list_asked_part_ids(document, problem_index, available)
        choice_ids = [
            part_id
            for part_id in asked_ids
            if part_id in parts_by_id and parts_by_id[part_id].kind == "number"
        ]
    if not isinstance(choice_ids, list | dict):
        choice_ids = []
    new_ids = [part_id for part_id in choice_ids if normalize_key(str(part_id)) != part]
    if is_choice:
        new_ids.append(part)
    return document.replace_value(problem_index, ["multiple_choice"], new_ids or None)


def add_custom_part(document: TomlDocument, problem_index: int, kind: str) -> TomlDocument:
    """Return `document` with a new user-defined part of `kind`, with blank text.

    It replaces the written part that a `question` starts with, if that is still blank.
    """
    parts = document.get_value(problem_index, "parts")
    is_question = document.get_value(problem_index, "type") == CUSTOM_QUESTION_TYPE.id
    if (
        is_question
        and kind != "written"
        and isinstance(parts, dict)
        and len(parts) == 1
        and is_blank_part(next(iter(parts.values())), "written")
    ):
        document = remove_part_references(document, problem_index, normalize_part_ids(parts))
    name = generate_part_id(normalize_part_ids(document.get_value(problem_index, "parts")))
    for key, value in NEW_PARTS[kind].items():
        document = document.replace_value(problem_index, ["parts", name, key], value)
    return document


def _generate_unique_name(prefix: str, used_names: Iterable[str]) -> str:
    return next(name for n in count(2) if normalize_key(name := f"{prefix}{n}") not in used_names)


def _list_other_problem_ids(document: TomlDocument, problem_index: int) -> list[str]:
    return [
        get_problem_id(document, index)
        for index in range(len(document.problems))
        if index != problem_index
    ]


def _find_follower_indexes(document: TomlDocument, problem_index: int) -> Iterator[int]:
    name = normalize_key(get_problem_id(document, problem_index))
    for index in range(problem_index + 1, len(document.problems)):
        if (
            isinstance(follows := document.get_value(index, "follows"), str)
            and normalize_key(follows) == name
        ):
            yield index


def _make_follows_explicit(document: TomlDocument) -> TomlDocument:
    """Return `document` with each `follows = true` replaced by the preceding problem's id."""
    for index in range(1, len(document.problems)):
        if document.get_value(index, "follows") is True:
            document = document.replace_value(
                index, ["follows"], get_problem_id(document, index - 1)
            )
    return document


def _remove_keys(
    document: TomlDocument, problem_index: int | None, keys: Iterable[str]
) -> TomlDocument:
    for key in keys:
        document = document.replace_value(problem_index, [key], None)
    return document


def remove_part_references(
    document: TomlDocument,
    problem_index: int,
    parts: Sequence[str],
    tables: Iterable[str] = ("points", "parts"),
) -> TomlDocument:
    """Return `document` without `parts` in `tables`, in `multiple_choice` and in any `after`."""
    for key in tables:
        for part in set(parts).intersection(
            normalize_part_ids(document.get_value(problem_index, key))
        ):
            document = document.replace_value(problem_index, [key, part], None)
    for name in normalize_part_ids(document.get_value(problem_index, "parts")):
        if document.get_value(problem_index, "parts", name, "after") in parts:
            document = document.replace_value(problem_index, ["parts", name, "after"], None)
    if normalize_part_ids(choice_ids := document.get_value(problem_index, "multiple_choice")):
        other_ids = [part_id for part_id in choice_ids if normalize_key(str(part_id)) not in parts]
        document = document.replace_value(problem_index, ["multiple_choice"], other_ids or None)
    return document


def _set_asked_parts(
    document: TomlDocument, problem_index: int, ask: list[str], available: AvailableParts
) -> TomlDocument:
    is_default = set(normalize_part_ids(ask)) == set(
        available.default_ids
    ) and not document.has_comment(problem_index, "ask")
    return document.replace_value(problem_index, ["ask"], None if is_default else ask)


def _update_dependent_settings(
    before: TomlDocument, after: TomlDocument, edited_index: int | None = None
) -> TomlDocument:
    after = _update_pool_sizes(before, after)
    for index, name in enumerate(after.problem_names):
        old_index = (
            index
            if index == edited_index
            else before.problem_names.index(name)
            if name in before.problem_names
            else None
        )
        if old_index is not None:
            after = _remove_unavailable_part_references(
                before, old_index, after, index, is_edited=index == edited_index
            )
    return after


def _update_pool_sizes(before: TomlDocument, after: TomlDocument) -> TomlDocument:
    old_pools, new_pools = (
        [
            str(name)
            for index in range(len(document.problems))
            if (name := document.get_value(index, "pool"))
        ]
        for document in (before, after)
    )
    for name in dict.fromkeys([*old_pools, *new_pools]):
        size = after.get_value(None, "pools", name)
        if old_pools.count(name) != new_pools.count(name):
            new_size = min(size if isinstance(size, int) else 1, new_pools.count(name))
            after = after.replace_value(None, ["pools", name], new_size or None)
    return after


def _remove_unavailable_part_references(
    before: TomlDocument, old_index: int, after: TomlDocument, index: int, *, is_edited: bool
) -> TomlDocument:
    """Return `after` without references to parts that an edit made unavailable.

    Default parts that the edit made available are appended to an explicit `ask` list.
    """
    referenced_ids = {
        part for key in PART_KEYS for part in normalize_part_ids(after.get_value(index, key))
    }
    if (
        not referenced_ids
        or not (new_parts := find_available_parts(after, index))
        or not new_parts.is_exact
    ):
        return after
    if not is_edited and referenced_ids <= {*new_parts.ids}:
        return after
    if not (old_parts := find_available_parts(before, old_index)) or old_parts.ids == new_parts.ids:
        return after
    removed_ids = [
        part for part in referenced_ids if part in old_parts.ids and part not in new_parts.ids
    ]
    after = remove_part_references(after, index, removed_ids, ["points"])
    for part in removed_ids:  # A user-written prompt or answer is kept.
        if not (
            after.get_value(index, "parts", part, "prompt")
            or after.get_value(index, "parts", part, "answer")
        ):
            after = after.replace_value(index, ["parts", part], None)
    if isinstance(ask := after.get_value(index, "ask"), list):
        kept_ids = [part_id for part_id in ask if normalize_key(str(part_id)) not in removed_ids]
        after = _set_asked_parts(
            after,
            index,
            kept_ids + [p for p in new_parts.default_ids if p not in old_parts.ids],
            new_parts,
        )
    return after
