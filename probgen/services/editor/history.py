"""Undo and redo for one browser tab, preserving concurrent external changes."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from probgen.errors import ErrorCode, ProbgenError
from probgen.services.editor.toml_document import TomlDocument, flatten_table

MAX_UNDO_STEPS = 200
FieldPath = tuple[int | None, tuple[str, ...]]
"""A problem's index, or None for the top level, and the keys of a field in it."""


@dataclass(frozen=True)
class EditStep:
    """One undoable change, as the documents before and after it."""

    before: TomlDocument
    after: TomlDocument
    group_id: str = ""
    """The id shared by the edits of one continuous period of typing in a field."""
    field_path: FieldPath | None = None
    """The field that the step set, if it set one."""
    origin: TomlDocument | None = None
    """The file before the consecutive steps that set `field_path`."""
    is_row_edit: bool = False
    """Whether the step added, removed or moved a row of a problem file."""
    exam_steps: Sequence["EditStep"] = ()
    """The changes that a row edit made to the exams that use the problem file."""


@dataclass
class EditHistory:
    """The undo and redo stacks of one exam file in one browser tab."""

    undo_stack: list[EditStep] = field(default_factory=list)
    redo_stack: list[EditStep] = field(default_factory=list)

    def resume_group(
        self, group_id: str, current: TomlDocument, *, can_rebase: bool = True
    ) -> EditStep | None:
        """Return the last step, rebased on any external change, if it has `group_id`.

        Return None if the step has another group id or cannot be rebased.
        """
        if not (group_id and self.undo_stack and self.undo_stack[-1].group_id == group_id):
            return None
        last_step = self.undo_stack[-1]
        if can_rebase and last_step.after != current:
            with suppress(ProbgenError):
                before = _replay_changes(last_step.after, last_step.before, current)
                last_step = self.undo_stack[-1] = EditStep(
                    before, current, group_id, last_step.field_path, before
                )
        return last_step if last_step.after == current else None

    def find_document_before_field_edits(
        self, field_path: FieldPath, current: TomlDocument
    ) -> TomlDocument | None:
        """Return the document before the latest consecutive edits of `field_path`, or None."""
        last_step = self.undo_stack[-1] if self.undo_stack else None
        return (
            last_step.origin
            if last_step and (last_step.field_path, last_step.after) == (field_path, current)
            else None
        )

    def push_step(self, step: EditStep, replaced_step: EditStep | None) -> None:
        """Remove `replaced_step`, and push `step` if it changes the document."""
        self.undo_stack = [
            existing for existing in self.undo_stack if existing is not replaced_step
        ][-MAX_UNDO_STEPS:]
        if step.before != step.after:
            self.undo_stack.append(step)
            self.redo_stack.clear()

    def revert_step(
        self,
        current: TomlDocument,
        save_result: Callable[[TomlDocument, EditStep], Sequence[EditStep]],
        *,
        is_redo: bool,
    ) -> None:
        """Undo or redo the latest step.

        `save_result` takes the resulting document and that step, and returns the new `exam_steps`.
        A conflicting step raises ProbgenError and is discarded, so that earlier steps can still
        be reverted.
        """
        source_stack, target_stack = (
            (self.redo_stack, self.undo_stack) if is_redo else (self.undo_stack, self.redo_stack)
        )
        if not source_stack:
            return
        step = source_stack.pop()
        result = _replay_changes(step.after, step.before, current)
        try:
            exam_steps = save_result(result, step)
        except ProbgenError:
            source_stack.append(step)
            raise
        target_stack.append(
            EditStep(current, result, is_row_edit=step.is_row_edit, exam_steps=exam_steps)
        )


def _require_equal(expected: Any, actual: Any) -> None:
    if expected != actual:
        raise ProbgenError(
            "that has been changed elsewhere since, so it was left as it is.", ErrorCode.CONFLICT
        )


def _replay_changes(old: TomlDocument, new: TomlDocument, current: TomlDocument) -> TomlDocument:
    """Return `current` with the changes from `old` to `new` applied."""
    if current == old:
        return new
    current = _replay_value_changes(old.get_table(None), new.get_table(None), current, None)
    for name, values in zip(old.problem_names, old.problems, strict=True):
        target = new.problems[new.problem_names.index(name)] if name in new.problem_names else None
        if target == values:
            continue
        _require_equal(name in current.problem_names, True)
        current_index = current.problem_names.index(name)
        if target is None:
            _require_equal(
                old.split_problem_blocks()[1][old.problem_names.index(name)],
                current.split_problem_blocks()[1][current_index],
            )
            current = current.delete_problem(current_index)
        else:
            current = _replay_value_changes(values, target, current, current_index)

    common_names = (
        [n for n in a.problem_names if n in b.problem_names] for a, b in ((old, new), (new, old))
    )
    swaps = {
        old_name: new_name
        for old_name, new_name in zip(*common_names, strict=True)
        if old_name != new_name
    }
    _require_equal(list(swaps), [name for name in current.problem_names if name in swaps])
    current = current.reorder_problems(
        [current.problem_names.index(swaps.get(name, name)) for name in current.problem_names]
    )

    for index, (name, text) in enumerate(
        zip(new.problem_names, new.split_problem_blocks()[1], strict=True)
    ):
        if name not in old.problem_names:
            _require_equal(name in current.problem_names, False)
            preceding = [
                current.problem_names.index(other)
                for other in new.problem_names[:index]
                if other in current.problem_names
            ]
            current = current.insert_problem(preceding[-1] + 1 if preceding else 0, text)
    return current


def _replay_value_changes(
    old: Any, new: Any, current: TomlDocument, problem_index: int | None
) -> TomlDocument:
    before, after = flatten_table(old), flatten_table(new)
    for keys in [*(keys for keys in before if keys not in after), *after]:
        if before.get(keys) != after.get(keys):
            _require_equal(before.get(keys), current.get_value(problem_index, *keys))
            current = current.replace_value(problem_index, keys, after.get(keys))
    return current
