"""Formats notes on rubrics and class-wide actions that no longer match the exam."""

from collections import defaultdict
from collections.abc import Iterator

from probgen.errors import format_list
from probgen.grading.rubrics.marking_points import get_key_marking, select_marking
from probgen.grading.rubrics.part_rules import PartRules
from probgen.grading.submission_resolver import SubmissionResolver
from probgen.model.rubrics import PartKey, SetPartPoints


def describe_outdated_rules(resolver: SubmissionResolver) -> Iterator[str]:
    """Yield notes on parts whose marking points or points changed, or that no script has."""
    if not resolver.class_rules:
        return
    printed_maxima, rearranged_keys = defaultdict[PartKey, set[float]](set), set()
    for resolved in resolver.by_examinee.values():
        for problem, part in resolved.sheet.parts.values():
            key = PartKey(problem.id, part.id)
            printed_maxima[key].add(part.points)
            snapshot = resolver.get_part_rules(key).marking_snapshot
            if snapshot and select_marking(problem, part, snapshot) != get_key_marking(part):
                rearranged_keys.add(key)
    if rearranged_keys:
        yield (
            f"The exam now lists other marking points for {_format_keys(rearranged_keys)}. The "
            "rubric was already in use, so it is kept. Edit it in the browser's Mark view."
        )
    for key, maxima in printed_maxima.items():
        yield from _describe_ignored_points(key, maxima, resolver.get_part_rules(key))
    changed_keys = {key for key, rules in resolver.class_rules.items() if rules.active_entries}
    if missing_keys := changed_keys - printed_maxima.keys():
        yield (
            f"No script has {_format_keys(missing_keys)} any more, so your changes to its rubric "
            "or for the whole class do not apply. If it was renamed or reworded, make them again."
        )


def _describe_ignored_points(
    key: PartKey, printed_maxima: set[float], rules: PartRules
) -> Iterator[str]:
    """Yield a note if the exam file's points changed after `rules.max_points` was set."""
    if rules.max_points is None:
        return
    first_entry = next(entry for entry in rules.log if isinstance(entry.change, SetPartPoints))
    if printed_maxima.isdisjoint((first_entry.max_points, rules.max_points)):
        yield (
            f"The exam file now has {max(printed_maxima):g} for the points of "
            f"{_format_keys({key})}, but the {rules.max_points:g} that you set on screen holds. "
            "To use the file's points, undo that change under Whole class."
        )


def _format_keys(keys: set[PartKey]) -> str:
    return format_list(f"{key.part_id} of {key.problem_id}" for key in sorted(keys))
