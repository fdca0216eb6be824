"""Tests of a sample of the random exams that `python tests/sweep.py` builds."""

import pytest
import sweep


@pytest.mark.parametrize("seed", range(20))
def test_build_of_random_exam_succeeds_or_names_cause_of_error(seed):
    refusal, problems = sweep.run_case(seed)
    assert not refusal or sweep.is_cause_named(refusal, problems), (refusal, problems)


def test_is_cause_named_rejects_message_without_any_key():
    problems = [{"type": "one-mean", "id": "p0", "n": 6}]
    assert not sweep.is_cause_named("none of 400 draws met this constraint.", problems)
    assert sweep.is_cause_named("n is too small.", problems)
