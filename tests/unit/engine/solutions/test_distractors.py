"""Tests of distractor generation against strategies that guess from related option pairs."""

from itertools import combinations

import pytest
from support.helpers import generate_instances, get_parts_by_id

from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.random_streams import create_rng
from probgen.engine.solutions.distractors import generate_number_options

INSTANCE_COUNT = 300


def compute_guess_rates(choices, are_related):
    """Return the success rates of guessing the lower and the upper value of a related pair.

    Each item of `choices` is (sorted values, correct index). If no pair is related, the guess is
    uniformly random.
    """
    win_counts = [0, 0]
    for values, right_index in choices:
        pairs = [(i, j) for i, j in combinations(range(4), 2) if are_related(values[i], values[j])]
        for end in (0, 1):
            guesses = [pair[end] for pair in pairs] or range(4)
            win_counts[end] += guesses.count(right_index) / len(guesses)
    return [count / len(choices) for count in win_counts]


@pytest.mark.parametrize(
    ("answer", "mistake", "decimal_places", "are_related"),
    [
        ("385", "384", 0, lambda low, high: high - low == 1),
        ("4.37", "4.12", 2, lambda low, high: abs(high - low - 0.25) < 0.001),
        ("0.184", "0.092", 3, lambda low, high: abs(high - 2 * low) < 0.0016),
        ("0.813", "0.187", 3, lambda low, high: abs(high + low - 1) < 0.0001),
        ("3.46", "11.97", 2, lambda low, high: abs(high**0.5 - low) < 0.01),
    ],
    ids=["consecutive", "near miss", "double", "complement", "square"],
)
def test_distractors_limit_related_pair_guess_rate(answer, mistake, decimal_places, are_related):
    value, choices, offered_count = Real.of(answer), [], 0
    for index in range(INSTANCE_COUNT):
        options, right_index = generate_number_options(
            create_rng(str(index)),
            value,
            decimal_places,
            (value, value),
            [(Real.of(mistake), "why")],
        )
        choices.append(([float(text) for text, _ in options], right_index))
        offered_count += (mistake, "why") in options
    assert max(compute_guess_rates(choices, are_related)) < 0.42
    assert offered_count > 0.4 * INSTANCE_COUNT


def test_sample_size_options_limit_consecutive_pair_guess_rate():
    parts = [
        get_parts_by_id(p)["n"]
        for p in generate_instances({"type": "sample-size", "multiple_choice": True}, 80)
    ]
    choices = [([float(text) for text in part["option_values"]], part["right"]) for part in parts]
    assert max(compute_guess_rates(choices, lambda low, high: high - low == 1)) < 0.36
