"""Tests of answer variation: at most 10% of a class may share a computed answer.

An instance depends only on the student id, so distinct answers need a wide, near-uniform
distribution. A large class measures that distribution: to pass reliably, no answer may have a
probability above about 4%. Each topic lists its exemptions in `SHARED_ANSWERS` in its
`tests/cases.py`, as `{type id: {part id: reason}}`.
"""

from collections import Counter, defaultdict

import pytest
from support.helpers import write_exam
from support.variations import (
    get_catalogue,
    import_cases,
    list_numeric_types,
    list_option_variations,
)

from probgen.engine.generation.generator import generate_problem
from probgen.engine.numeric.rounding import format_fixed
from probgen.inputs.exam.loader import read_exam

CLASS_SIZE = 150
MAX_SHARED_COUNT = CLASS_SIZE // 10
TYPES = [entry.id for entry in get_catalogue().types]


def count_answers(problem, seed):
    """Return a Counter of answers per numeric part id, for a roster of CLASS_SIZE students.

    Counting stops early once no count can exceed MAX_SHARED_COUNT.
    """
    (entry,) = read_exam(write_exam(problem, seed=seed)).entries
    counts = defaultdict(Counter)
    for index in range(CLASS_SIZE):
        solved = generate_problem(entry.config, "exam", f"s{1000 + index}")
        for part_id, decimal_places in solved.answer_decimal_places.items():
            counts[part_id][format_fixed(solved.question[part_id], decimal_places)] += 1
        remaining_count = CLASS_SIZE - index - 1
        if remaining_count < MAX_SHARED_COUNT and all(
            max(counter.values()) + remaining_count <= MAX_SHARED_COUNT
            for counter in counts.values()
        ):
            break
    return counts


def find_shared_answers(problem, seed):
    """Return {part id: (most common answer, count)} for counts above MAX_SHARED_COUNT."""
    answer_counts = count_answers(problem, seed)
    modes = {part_id: counts.most_common(1)[0] for part_id, counts in answer_counts.items()}
    return {part_id: mode for part_id, mode in modes.items() if mode[1] > MAX_SHARED_COUNT}


def get_exemptions(type_id):
    return import_cases(type_id).SHARED_ANSWERS.get(type_id, {})


@pytest.mark.parametrize(("seed", "variation_index"), [("one", 0), ("two", 0), ("three", -1)])
@pytest.mark.parametrize("type_id", list_numeric_types())
def test_no_answer_is_shared_by_more_than_a_tenth_of_class(type_id, seed, variation_index):
    """Variation 0 has the default options, and variation -1 asks every part."""
    exemptions = get_exemptions(type_id)
    shared = find_shared_answers(list_option_variations(type_id)[variation_index], seed)
    assert {name: mode for name, mode in shared.items() if name not in exemptions} == {}


@pytest.mark.parametrize("entry", get_catalogue().types, ids=TYPES)
def test_shared_answer_exemption_has_valid_part_id_and_reason(entry):
    exemptions = get_exemptions(entry.id)
    assert exemptions.keys() <= {part.id for part in entry.parts}
    assert all(exemptions.values())


def test_find_shared_answers_reports_constant_answer():
    shared = find_shared_answers({"type": "one-mean", "n": 12, "ask": ["df", "t"]}, "one")
    assert shared == {"df": ("11", CLASS_SIZE)}


@pytest.mark.parametrize("plot", ["boxplots", "dotplot", "stemplot"])
def test_read_a_plot_answer_is_shared_by_at_most_a_quarter_of_class(plot):
    """Check a weaker limit for the answers that are exempt from MAX_SHARED_COUNT."""
    shared = find_shared_answers({"type": "read-a-plot", "plot": plot}, "one")
    assert shared.keys() <= get_exemptions("read-a-plot").keys()
    assert all(count <= CLASS_SIZE // 4 for _, count in shared.values())
