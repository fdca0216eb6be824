"""The page count that makes all sheets of an exam equally long."""

from collections.abc import Mapping, Sequence

from probgen.inputs.exam.loader import Exam
from probgen.model.record import ExamMetadata, Problem
from probgen.services.building.recipients import Recipient
from probgen.services.building.versions import (
    create_version,
    freeze_problems,
    generate_problems,
    select_entries,
)
from probgen.writers.markup.student_view import uses_question_layout
from probgen.writers.pdf.layout import SheetLayoutEngine


def compute_max_page_count(
    exam: Exam,
    recipients: Sequence[Recipient],
    samples: Mapping[str, Problem],
    metadata: ExamMetadata,
) -> int:
    """Return the page count of the longest sheet. `samples` has version A's problems, by id."""
    layout = SheetLayoutEngine(metadata)
    problems = dict(samples)
    measured_root_ids = find_measured_root_ids(exam, samples)
    page_counts: dict[object, int] = {}
    for recipient in recipients:
        entries = select_entries(exam, recipient)
        order = tuple(entry.config.id for entry in entries)
        key = recipient.id if measured_root_ids else order
        if key in page_counts:
            continue
        # The first recipient's problems fix the heights of the other problems, as in a PDF build.
        generated_entries = [
            entry
            for entry in entries
            if (measured_root_ids and not page_counts)
            or entry.config.series_id in measured_root_ids
        ]
        solved_problems = generate_problems(generated_entries, "exam", *recipient.stream_names)
        for problem in freeze_problems(generated_entries, solved_problems):
            problems[problem.id] = problem
        version = create_version(Recipient("A"), [problems[name] for name in order])
        page_counts[key] = layout.count_pages(version)
    return max(page_counts.values())


def find_measured_root_ids(exam: Exam, samples: Mapping[str, Problem]) -> set[str]:
    """Return the ids of the series roots whose printed height is measured for each recipient."""
    return {
        entry.config.series_id
        for entry in exam.entries
        for part in samples[entry.config.id].parts
        if uses_question_layout(samples[entry.config.id], part)
    }
