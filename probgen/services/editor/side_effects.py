"""Detection of the settings that an edit removed as a side effect."""

from collections.abc import Iterator, Sequence

from probgen.inputs.exam.content_library import get_display_name
from probgen.inputs.toml_file import normalize_key
from probgen.services.editor.toml_document import KeyPath, TomlDocument, flatten_table


def list_removed_settings(
    before: TomlDocument,
    after: TomlDocument,
    edited_problem: int | None,
    edited_keys: Sequence[str],
) -> list[str]:
    """Return a label for each key of `before` that `after` lacks, except under `edited_keys`."""
    edited_path = tuple(map(normalize_key, edited_keys))
    labels = []
    for old_index, new_index in _iter_table_index_pairs(before, after):
        for keys in flatten_table(before.get_table(old_index)):
            path = tuple(map(normalize_key, keys))
            is_edited = old_index == edited_problem and path[: len(edited_path)] == edited_path
            # `ask` is removed only when it equals its default, which loses nothing.
            if (edited_path and is_edited) or path == ("ask",):
                continue
            if after.get_value(new_index, *keys) is None:
                labels.append(_format_setting_label(new_index, path))
    return labels


def _iter_table_index_pairs(
    before: TomlDocument, after: TomlDocument
) -> Iterator[tuple[int | None, int | None]]:
    """Yield each retained problem's (index in `before`, index in `after`).

    The first pair, (None, None), denotes the top-level table.
    """
    yield None, None
    is_reordered = set(before.problem_names) == set(after.problem_names)
    for index, name in enumerate(before.problem_names):
        if len(before.problem_names) == len(after.problem_names) and not is_reordered:
            yield index, index  # a renamed problem keeps its index
        elif name in after.problem_names:
            yield index, after.problem_names.index(name)


def _format_setting_label(problem_index: int | None, path: KeyPath) -> str:
    names = [get_display_name(key, "options", "parts") for key in path if key != "parts"]
    if problem_index is not None:
        names.insert(0, f"Problem {problem_index + 1}")
    return " › ".join(names)
