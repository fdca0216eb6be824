"""Folds the gradebook's log of part changes into the rules that are in force for each part."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from probgen.model.record import Points
from probgen.model.rubrics import (
    KEY_ITEM_PREFIX,
    AcceptedAnswer,
    AddRubricItem,
    AwardFullPoints,
    DeleteCredits,
    DeleteRubricItem,
    DropPart,
    EditRubricItem,
    MarkingSnapshot,
    PartChangeEntry,
    PartKey,
    RevertChange,
    SetPartPoints,
)


class ItemRule(Struct, frozen=True):
    """The instructor's settings for one rubric item. None leaves a field as the key has it."""

    text: str | None = None
    share: float | None = None
    """The signed fraction of the part's maximum."""
    is_deduction: bool = False
    is_deleted: bool = False


class PartRules(Struct, frozen=True, kw_only=True):
    """The rubric edits and class-wide actions on one part."""

    log: tuple[PartChangeEntry, ...] = ()
    """Every entry, including those that were undone or reverted."""
    active_entries: tuple[PartChangeEntry, ...] = ()
    items: dict[str, ItemRule] = {}
    """The added and edited items by id. Added items are in the order of their creation."""
    max_points: Points | None = None
    is_dropped: bool = False
    is_full_credit: bool = False
    accepted_entries: tuple[PartChangeEntry, ...] = ()
    marking_snapshot: MarkingSnapshot | None = None

    @property
    def is_grading_suspended(self) -> bool:
        """Whether a class-wide action determines the points of every answer."""
        return self.is_dropped or self.is_full_credit

    def list_max_points(self) -> list[float]:
        """Return every maximum that has been set, whether or not it is in force."""
        changes = (entry.change for entry in self.log)
        return [change.points for change in changes if isinstance(change, SetPartPoints)]

    def find_max_points_at(self, batch_number: int) -> Points | None:
        """Return the maximum that was in force when the batch was added, or None if none was."""
        entries = [
            replace(entry, undone_batch=None)
            for entry in self.log
            if entry.batch < batch_number
            and (entry.undone_batch is None or entry.undone_batch >= batch_number)
        ]
        return build_part_rules(entries).max_points


NO_RULES = PartRules()
ClassRules = Mapping[PartKey, PartRules]


def format_added_item_id(entry: PartChangeEntry) -> str:
    """Return the id of the item that `entry` added."""
    return f"item{entry.id}"


def build_class_rules(
    entries: Iterable[PartChangeEntry], snapshots: Iterable[MarkingSnapshot]
) -> dict[PartKey, PartRules]:
    """Return the rules of each part that has an entry or a snapshot."""
    logs = defaultdict[PartKey, list[PartChangeEntry]](list)
    for entry in entries:
        logs[entry.part_key].append(entry)
    snapshots_by_part = {snapshot.part_key: snapshot for snapshot in snapshots}
    return {
        key: build_part_rules(logs[key], snapshots_by_part.get(key))
        for key in (*logs, *snapshots_by_part)
    }


def build_part_rules(
    log: Sequence[PartChangeEntry], marking_snapshot: MarkingSnapshot | None = None
) -> PartRules:
    """Return the rules that result from one part's `log`, which is ordered oldest first."""
    entries = [entry for entry in log if entry.undone_batch is None]
    reverted_ids = {
        entry.change.change_id for entry in entries if isinstance(entry.change, RevertChange)
    }
    active_entries = tuple(
        entry
        for entry in entries
        if entry.id not in reverted_ids and not isinstance(entry.change, RevertChange)
    )
    changes = [entry.change for entry in active_entries]
    maxima = [change.points for change in changes if isinstance(change, SetPartPoints)]
    return PartRules(
        log=tuple(log),
        active_entries=active_entries,
        items=_fold_item_rules(log, {entry.id for entry in active_entries}),
        max_points=maxima[-1] if maxima else None,
        is_dropped=DropPart() in changes,
        is_full_credit=AwardFullPoints() in changes,
        accepted_entries=tuple(
            entry for entry in active_entries if isinstance(entry.change, AcceptedAnswer)
        ),
        marking_snapshot=marking_snapshot,
    )


def _fold_item_rules(log: Sequence[PartChangeEntry], active_ids: set[int]) -> dict[str, ItemRule]:
    items: dict[str, ItemRule] = {}
    for entry in log:
        change = entry.change
        if isinstance(change, AddRubricItem):
            # An item whose addition was undone counts as deleted, since a grade may have it.
            items[format_added_item_id(entry)] = ItemRule(
                change.text,
                change.points / entry.max_points,
                is_deduction=change.points < 0,
                is_deleted=entry.id not in active_ids,
            )
        elif entry.id in active_ids and isinstance(change, EditRubricItem | DeleteRubricItem):
            item = items.get(change.item_id, ItemRule())
            items[change.item_id] = _apply_item_change(item, change, entry.max_points)
        elif entry.id in active_ids and isinstance(change, DeleteCredits):
            for item_id in change.item_ids:
                items[item_id] = replace(items.get(item_id, ItemRule()), is_deleted=True)
    return items


def _apply_item_change(
    item: ItemRule, change: EditRubricItem | DeleteRubricItem, max_points: float
) -> ItemRule:
    if isinstance(change, DeleteRubricItem):
        return replace(item, is_deleted=True)
    if change.text is not None:
        item = replace(item, text=change.text)
    if change.points is not None:
        # A deduction that is reduced to 0 must not turn its answers' full points into 0.
        is_deduction = change.points < 0 if change.points else item.is_deduction
        item = replace(item, share=change.points / max_points, is_deduction=is_deduction)
    return item


def is_key_item(item_id: str) -> bool:
    """Return whether `item_id` is the id of one of the key's marking points."""
    return item_id.startswith(KEY_ITEM_PREFIX)
