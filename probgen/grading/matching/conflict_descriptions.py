"""Describes a student's conflicting submissions, so that the instructor can distinguish them."""

import time
from collections.abc import Sequence
from itertools import takewhile
from pathlib import PurePath

from probgen.errors import format_list
from probgen.grading.matching.attempts import AnswerSet, normalize_answer
from probgen.model.record import compute_label_sort_key

MAX_DIFFERENCES = 6
MAX_EXCERPT_LENGTH = 40
EXCERPT_CONTEXT = 15


def describe_origin(answer_set: AnswerSet, answer_sets: Sequence[AnswerSet]) -> str:
    """Return the file name and time of `answer_set`, with the directory if names collide."""
    batch, submission = answer_set.attributed.batch, answer_set.attributed.submission
    name = submission.source_description
    same_name_submissions = [
        other.attributed.submission
        for other in answer_sets
        if other.attributed.submission.source_description == name
    ]
    directories = {
        PurePath(same_name_submission.directory).name
        for same_name_submission in same_name_submissions
    }
    if len(directories) > 1 and not submission.assigned_pages:
        name = f"{PurePath(submission.directory).name}/{name}"
    if submission.timestamp:
        return f"{name}, sent {submission.timestamp}"
    if saved_time := batch.file_times.get(submission.full_path):
        return f"{name}, saved {time.strftime('%Y-%m-%d %H:%M:%S', time.localtime(saved_time))}"
    return f"{name}, from grading {batch.number}"


def describe_differences(answer_set: AnswerSet, answer_sets: Sequence[AnswerSet]) -> str:
    """Return the answers of `answer_set` on which `answer_sets` disagree."""
    differences = []
    for label in sorted(answer_set.cells, key=compute_label_sort_key):
        texts = {
            normalize_answer(other.cells[label].text)
            for other in answer_sets
            if label in other.cells
        }
        if len(texts) > 1:
            text = " ".join(answer_set.cells[label].text.split())
            excerpt = _get_excerpt(text, texts - {normalize_answer(text), ""})
            differences.append(f'{label} "{excerpt}"' if text else f"{label} empty")
    return format_list(differences, MAX_DIFFERENCES)


def _get_excerpt(text: str, others: set[str]) -> str:
    """Return `text`, truncated to the region around its first difference from `others`."""
    if len(text) <= MAX_EXCERPT_LENGTH:
        return text
    columns = zip(text, *others, strict=False)
    common_length = sum(1 for _ in takewhile(lambda column: len(set(column)) == 1, columns))
    start = max(common_length - EXCERPT_CONTEXT, 0) if others else 0
    end = start + MAX_EXCERPT_LENGTH
    return ("…" if start else "") + text[start:end] + ("…" if end < len(text) else "")
