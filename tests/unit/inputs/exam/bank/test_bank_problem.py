"""Tests of drawing, shuffling and numbering the questions of a bank."""

from collections import Counter

import pytest
from support.helpers import (
    build_and_join_notes,
    build_versions,
    capture_cli_error,
    read_record_json,
    write_exam,
    write_file,
)

import probgen
from probgen import ProbgenError

OPTIONS = "=right {0} ~near {0} ~far {0} ~odd {0}"


def write_bank(count=12, categories=("One",), extra="", options=OPTIONS):
    """Write a GIFT file with `count` questions in each category, and return its problem table."""
    sections = [
        f"$CATEGORY: {category}\n\n"
        + "".join(
            f"::{category} {index}:: Ask {category} {index}. {{{options.format(index)}}}\n\n"
            for index in range(count)
        )
        for category in categories
    ]
    write_file("bank.gift", "".join(sections) + extra)
    return {"type": "bank", "file": "bank.gift"}


def list_parts(version, index=0):
    return version["problems"][index]["parts"]


def list_prompts(version, index=0):
    return [part["task"]["prompt"][0] for part in list_parts(version, index)]


def list_options(part):
    return [option[0] for option in part["task"]["options"]]


def build_single_question(text, **options):
    write_file("bank.gift", text)
    versions = build_versions({"type": "bank", "file": "bank.gift", **options}, versions=16)
    return [list_parts(version)[0] for version in versions]


def test_class_gets_same_questions_in_different_orders_with_correct_keys():
    versions = build_versions({**write_bank(), "count": 8}, "least-squares", versions=6)
    assert len({frozenset(list_prompts(version)) for version in versions}) == 1
    assert len({tuple(list_prompts(version)) for version in versions}) == 6
    parts = [part for version in versions for part in list_parts(version)]
    assert {part["answer"] for part in parts} == set("ABCD")
    for part in parts:
        assert list_options(part)["ABCD".index(part["answer"])].startswith("right")
        words = [["right", "near", "far", "odd"][index] for index in part["option_order"]]
        assert [text.split()[0] for text in list_options(part)] == words
    assert [part["label"] for part in list_parts(versions[0])] == list("12345678")
    assert list_parts(versions[0], 1)[0]["label"] == "9a"


def test_same_false_draws_each_category_in_proportion():
    problem = write_bank(8, ("One", "Two", "Three"))
    problem |= {"count": 6, "same": False, "categories": ["one", "Three"]}
    versions = build_versions(problem, versions=5)
    assert len({frozenset(list_prompts(version)) for version in versions}) > 1
    for version in versions:
        assert Counter(text.split()[1] for text in list_prompts(version)) == {"One": 3, "Three": 3}


def test_questions_option_selects_by_number_title_and_id():
    question_id = list_parts(build_versions({**write_bank(), "questions": [7]})[0])[0]["id"]
    problem = {**write_bank(), "questions": [3, "one 0", question_id], "shuffle_questions": False}
    assert list_prompts(build_versions(problem)[0]) == ["Ask One 2.", "Ask One 0.", "Ask One 6."]


def test_overlapping_problems_never_repeat_a_question():
    problem = write_bank(4, ("One", "Two"))
    sections = {**problem, "count": 4, "same": False}, {**problem, "categories": "Two"}
    for version in build_versions(*sections, versions=4):
        assert len({*list_prompts(version, 0), *list_prompts(version, 1)}) == 8


def test_exam_shuffle_moves_no_problem_past_bank():
    problems = write_bank(3), "binomial", "one-mean"
    versions = build_versions(*problems, versions=8, shuffle=True)
    orders = {tuple(problem["id"] for problem in version["problems"]) for version in versions}
    assert orders == {("bank", "binomial", "one-mean"), ("bank", "one-mean", "binomial")}


def test_corrected_key_keeps_sheet_codes():
    before = build_versions(write_bank(), versions=3)
    after = build_versions(write_bank(options="~right {0} =near {0} ~far {0} ~odd {0}"), versions=3)
    assert [version["code"] for version in before] == [version["code"] for version in after]
    assert list_parts(before[0])[0]["answer"] != list_parts(after[0])[0]["answer"]


@pytest.mark.parametrize(
    "question",
    [
        "Pick. {~red ~blue =Both A and B ~green}",
        "Pick. {=red#Option B is a trap. ~blue ~green}",
        "Pick. {~red =blue ~green ####The answer is B.}",
        "Pick the plot. {~A =B ~C}",
        "The mean is a centre. {T}",
    ],
)
def test_options_keep_order_when_text_depends_on_it(question):
    parts = build_single_question(question)
    assert all(part["option_order"] == sorted(part["option_order"]) for part in parts)


def test_none_of_the_above_stays_last():
    parts = build_single_question("Pick. {=red ~blue ~green ~None of the above}")
    assert {list_options(part)[-1] for part in parts} == {"None of the above"}
    assert {part["answer"] for part in parts} == set("ABC")


def test_matching_key_follows_shuffle():
    expected = {"mean": "centre", "IQR": "spread", "r": "association", "median": "centre"}
    pairs = " ".join(f"={premise} -> {option}" for premise, option in expected.items())
    parts = build_single_question(f"Match. {{{pairs}}}")
    assert len({part["answer"] for part in parts}) > 3
    for part in parts:
        rows = zip(part["task"]["premises"], part["answer"], strict=True)
        options = list_options(part)
        assert {premise: options["ABC".index(letter)] for (premise,), letter in rows} == expected


def test_select_all_key_follows_shuffle():
    for part in build_single_question("Pick. {~%50%mean ~%50%median ~%-100%range ~%-100%IQR}"):
        assert part["kind"] == "multiple"
        options = list_options(part)
        assert {options["ABCD".index(letter)] for letter in part["answer"]} == {"mean", "median"}
        assert list(part["answer"]) == sorted(part["answer"])


def test_numerical_question_keeps_range_and_partial_credit():
    part = build_single_question("How many? {#=2.5:0.1 =%50%2.5:0.5}")[0]
    assert (part["answer"], part["bounds"]) == ("2.5", ["2.4", "2.6"])
    assert [(item["bounds"], item["credit"]) for item in part["mistakes"]] == [
        (["2.0", "3.0"], 0.5)
    ]


@pytest.mark.parametrize(
    ("mode", "expected"), [("matching", [("matching", 4)] * 2), ("short-text", [("text", 1)] * 8)]
)
def test_flashcards_become_tables_or_short_text(mode, expected):
    write_file("cards.txt", "".join(f"term{index}\tmeaning {index}\n" for index in range(8)))
    (version,) = build_versions({"type": "bank", "file": "cards.txt", "flashcards": mode})
    assert [(part["kind"], part["points"]) for part in list_parts(version)] == expected


@pytest.mark.parametrize(
    "extra",
    [
        "Pick. {~red ~blue}",
        "In the previous question, which is least? {=red ~blue}",
        "Twice. {=red ~blue}\n\nTwice. {~red =blue}",
    ],
)
def test_unusable_question_is_refused_or_named(extra):
    problem = write_bank(3, extra=extra)
    with pytest.raises(ProbgenError, match=r"(?s)count = 3.*line 9"):
        build_versions(problem)
    assert "line 9" in build_and_join_notes({**problem, "count": 3})


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"count": 13}, "only 12 questions"),
        ({"categories": "Onne"}, 'Did you mean "One"'),
        ({"questions": [13]}, "no question 13"),
        ({"points": 1}, "points_each"),
        ({"points": 24, "points_each": 3}, "not 12 times"),
        ({"ask": ["a"]}, "does not take ask"),
        ({"file": ""}, "needs a file"),
    ],
)
def test_invalid_option_names_cause(options, expected):
    with pytest.raises(ProbgenError, match=expected):
        build_versions(write_bank() | options)


def test_points_total_is_shared_equally():
    (version,) = build_versions({**write_bank(), "points": 3})
    assert {part["points"] for part in list_parts(version)} == {0.25}


def test_sittings_make_up_and_practice_share_no_question():
    write_file("class.csv", "name,section\nAda,1\nBo,2\n")
    exam = write_exam(
        {**write_bank(), "count": 3}, roster="class.csv", sittings=True, practice=True
    )
    probgen.build(exam, out="out", formats=["html"])
    first, second = map(list_prompts, read_record_json("out")["versions"])
    practice = list_prompts(read_record_json("out", "practice-record.json")["versions"][0])
    probgen.build(exam, out="late", formats=["json"], make_up=1)
    make_up = list_prompts(read_record_json("late")["versions"][0])
    assert len({*first, *second, *practice, *make_up}) == 12


@pytest.mark.parametrize(("practice", "expected"), [(True, "share some"), (False, "1 of this")])
def test_make_up_names_reused_questions(practice, expected):
    problem = {**write_bank(11), "count": 4}
    assert expected in build_and_join_notes(problem, practice=practice, make_up=1)


def test_practice_omits_bank_whose_questions_are_all_on_sheets():
    notes = build_and_join_notes(write_bank(), "binomial", practice=True, formats=["html"])
    assert "Practice pages leave out what would have the sheets' own answers: bank" in notes


def test_bank_given_as_toml_suggests_bank_type(capsys):
    write_bank()
    assert 'type = "bank"' in capture_cli_error(capsys, "build", "bank.gift")
    assert 'file = "bank.gift"' in capture_cli_error(capsys, "build", write_exam("bank.gift"))


def test_init_writes_exam_that_draws_from_bank():
    write_bank(30, ("One", 'Two "B"'))
    exam = probgen.init("exams/exam.toml", bank="bank.gift")
    probgen.build(exam, out="out", formats=["json"])
    assert len(list_parts(read_record_json("out")["versions"][0])) == 25
    assert probgen.check(exam, seeds=3).passed
