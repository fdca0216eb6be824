"""Tests of the groups of like answers, and of the note on an equation."""

from contextlib import chdir
from pathlib import Path

import pytest
from msgspec.structs import replace
from support.grouped_class import OUTPUT_DIRECTORY, grade_typed_class

from probgen.grading.grouping.answer_groups import compute_answer_group
from probgen.grading.grouping.equation_notes import describe_equation_follow_through
from probgen.grading.grouping.number_masks import mask_numbers, normalize_answer_text
from probgen.services.grading_session import GradingSession

SCANNED = {"page": "PAGE", "is_unchecked": True}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("class")):
        grade_typed_class(6)
        session = GradingSession(Path(OUTPUT_DIRECTORY))
        session.get_overview()
        return list(session.student_results.values())


def get_grade(result, label):
    return next(grade for grade in result.marks if grade.part.label == label)


def replace_answer(result, label, answer, **fields):
    """Return `result` with a pending `answer` at `label`, and that part's grade."""
    old_grade = get_grade(result, label)
    grade = replace(old_grade, answer=answer, verdict="pending", points=None, **fields)
    marks = tuple(grade if other is old_grade else other for other in result.marks)
    return replace(result, marks=marks), grade


def compute_group(result, label, answer, **fields):
    return compute_answer_group(*replace_answer(result, label, answer, **fields))


def get_slope(result):
    return float(get_grade(result, "1a").part.answer)


def test_text_group_separates_own_number_from_other_numbers(results):
    def collect_keys(get_number):
        return {
            compute_group(result, "1d", f"It rises by {get_number(result)}.").key
            for result in results
        }

    own_keys = collect_keys(get_slope)
    assert len(own_keys) == 1
    assert len({get_slope(result) for result in results}) > 1
    assert own_keys.isdisjoint(collect_keys(lambda result: -get_slope(result)))
    assert own_keys.isdisjoint(collect_keys(lambda result: get_grade(result, "1b").part.answer))


@pytest.mark.parametrize("text", ["It rises by {}", "{} more", "by {}0", "{}/1", "about {} or so"])
def test_equal_text_that_is_right_for_one_student_is_not_grouped_with_others(results, text):
    answer = text.format(get_slope(results[0]))
    keys = {
        compute_group(result, "1d", answer).key
        for result in results
        if get_slope(result) != get_slope(results[0])
    }
    assert compute_group(results[0], "1d", answer).key not in keys


def test_text_group_ignores_case_spaces_and_decimal_comma(results):
    slope = f"{get_slope(results[0]):.2f}"
    first = compute_group(results[0], "1d", f"For one more, it rises by {slope}.")
    second = compute_group(results[0], "1d", f"for 1 more ,it  RISES by {slope.replace('.', ',')}")
    assert first.key == second.key


def test_equal_text_is_split_by_the_verdict_of_the_key(results):
    pairs = {
        ("do not reject" in grade.part.answer, compute_answer_group(result, grade).key)
        for result in results
        for grade in [get_grade(result, "2a")]
    }
    assert len(pairs) == len(dict(pairs)) == len({key for _, key in pairs}) == 2


def test_mask_distinguishes_number_that_matches_two_key_numbers():
    text = normalize_answer_text("For 1 hour, it rises by 1")
    assert mask_numbers(text, [1, 1], {}) != mask_numbers(text, [1, 2], {})
    assert mask_numbers(text, [1, 1], {}) != mask_numbers(text, [1, 1.2], {})


def test_bound_on_a_number_is_split_by_whether_it_holds(results):
    lowest, *_, highest = sorted(results, key=get_slope)
    answer = f"< {(get_slope(lowest) + get_slope(highest)) / 2 + 0.0123:.4f}"
    assert compute_group(lowest, "1a", answer).key != compute_group(highest, "1a", answer).key


@pytest.mark.parametrize(
    ("ratio", "title"),
    [
        (1, "Same as the key"),
        (-1, "The key with the opposite sign"),
        (100, "100 times the key"),
        (17, "About 17 times the key"),
    ],
)
def test_scanned_numbers_are_grouped_by_ratio_to_own_key(results, ratio, title):
    groups = {
        compute_group(result, "1a", f"{get_slope(result) * ratio:.2f}", **SCANNED)
        for result in results
    }
    assert [group.title for group in groups] == [f"As read: {title}"]


def test_scanned_numbers_are_grouped_by_known_mistake(results):
    groups = {
        compute_group(result, "1b", mistake.answer, **SCANNED)
        for result in results
        for mistake in get_grade(result, "1b").part.mistakes
        if mistake.why == "added instead of subtracting"
    }
    assert [group.title for group in groups] == [
        "As read: Known mistake: added instead of subtracting"
    ]


def test_number_after_an_earlier_error_has_its_own_group(results):
    after_error, _ = replace_answer(results[0], "1a", "77")
    answer = get_grade(results[0], "1b").part.mistakes[0].answer
    group = compute_group(after_error, "1b", answer, **SCANNED)
    assert "may follow from an earlier answer" in group.title
    assert group.key != compute_group(results[0], "1b", answer, **SCANNED).key


def test_blank_readings_share_a_group_that_excludes_typed_blanks(results):
    (key,) = {compute_group(result, "1a", "-", **SCANNED).key for result in results}
    assert key not in ("", compute_group(results[0], "1a", "").key)


def test_graded_unread_and_corrected_answers_have_no_group(results):
    result = results[0]
    assert not compute_answer_group(result, get_grade(result, "1a")).key
    assert not compute_group(result, "1d", "(scan PAGE)", **SCANNED).key
    assert not compute_group(result, "1a", "1?", **SCANNED).key
    assert not compute_group(result, "1a", "12", needs_typed_reading=True, **SCANNED).key


@pytest.mark.parametrize(
    ("answer", "fields", "expected"),
    [
        ("y = {} - 7.5x", {}, "It follows from the student's own 1a: {} − 7.5x."),
        ("y = {} + 7.5x", {}, "It does not follow from the student's own 1a, which would give"),
        (
            "(scan PAGE)",
            SCANNED,
            "It follows from the student's own 1a if it is equal to {} − 7.5x",
        ),
    ],
)
def test_equation_note_uses_own_coefficients(results, answer, fields, expected):
    result, _ = replace_answer(results[0], "1a", "-7.5")
    intercept = get_grade(result, "1b").answer
    note = describe_equation_follow_through(
        *replace_answer(result, "1c", answer.format(intercept), **fields)
    )
    assert note.startswith(expected.format(f"{float(intercept):g}".replace("-", "−")))


def test_equation_has_no_note_after_right_coefficients(results):
    assert not describe_equation_follow_through(*replace_answer(results[0], "1c", "y = 3x"))
