"""Finds saved files that one student may have submitted under two names."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations, takewhile

from probgen.grading.matching.attempts import AttributedSubmission, normalize_answer
from probgen.grading.matching.sheet_index import Examinee, IssuedSheet
from probgen.model.name_matching import compute_name_key


def find_renamed_submitters(
    submissions: Iterable[AttributedSubmission],
) -> Iterator[tuple[AttributedSubmission, AttributedSubmission]]:
    """Yield (earlier file, later file) for two unlisted names that may be one student."""
    by_sheet = defaultdict[IssuedSheet, dict[Examinee, AttributedSubmission]](dict)
    for attributed in sorted(submissions, key=_get_save_time):
        is_saved_file = not (attributed.submission.row or attributed.submission.assigned_pages)
        if is_saved_file and not attributed.attribution.submitter.roster_version:
            by_sheet[attributed.attribution.sheets[0]][attributed.attribution.submitter] = (
                attributed
            )
    for latest_files in by_sheet.values():
        for first, second in combinations(sorted(latest_files.values(), key=_get_save_time), 2):
            if _has_former_name(first, second):
                yield second, first
            elif _has_former_name(second, first) or (
                _is_typo(first.attribution.submitter.id, second.attribution.submitter.id)
                and _has_similar_answers(first, second)
            ):
                yield first, second


def _get_save_time(attributed: AttributedSubmission) -> float:
    return attributed.batch.file_times.get(attributed.submission.full_path, 0)


def _has_former_name(attributed: AttributedSubmission, other: AttributedSubmission) -> bool:
    return any(
        compute_name_key(name) == compute_name_key(other.attribution.submitter.id)
        for name in attributed.submission.former_names
    )


def _is_typo(name: str, other: str) -> bool:
    """Return whether the names differ by one character edit or one adjacent transposition."""
    if abs(len(name) - len(other)) > 1:
        return False
    texts = [name.casefold(), other.casefold()]
    for _ in ("prefix", "suffix"):
        common_length = sum(1 for _ in takewhile(bool, map(str.__eq__, *texts)))
        texts = [text[common_length:][::-1] for text in texts]
    first, second = texts
    if first.isdigit() and second.isdigit():  # consecutive ids are different students
        return False
    return max(len(first), len(second)) <= 1 or (len(first) == 2 and first == second[::-1])


def _has_similar_answers(attributed: AttributedSubmission, other: AttributedSubmission) -> bool:
    """Return whether at least half of the parts that both files answer have equal answers."""
    other_answers = other.submission.answers
    matches = [
        normalize_answer(text) == normalize_answer(other_answers[label])
        for label, text in attributed.submission.answers.items()
        if text and other_answers.get(label)
    ]
    return sum(matches) * 2 >= len(matches)
