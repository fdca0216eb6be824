"""Tests of answer leaks through student-visible material, copying and guessing strategies."""

import re
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest
from support.grading import list_version_parts
from support.helpers import (
    CORE_REGRESSION_TYPES,
    build_versions,
    build_with_one_practice_version,
    capture_cli_error,
    extract_sheet_text,
    extract_text,
    generate_instances,
    get_correct_option,
    get_parts_by_id,
    read_record_json,
    write_exam,
    write_file,
)

import probgen
from probgen.cli import main
from probgen.inputs.exam import content_library

COURSES = [None, "business", "psychology", "econometrics", "ap", "descriptive"]
TEN_ROWS = "x,y\n1,3\n2,4\n3,8\n4,7\n5,12\n6,11\n7,17\n8,15\n9,22\n10,20\n"


def write_starter_exam(course, settings=""):
    arguments = ["init", "exam.toml"]
    if course:
        arguments += ["--course", course]
    assert main(arguments) == 0
    text = re.sub(r'(?m)^seed = ".*?"', 'seed = "neighbours"', Path("exam.toml").read_text("utf-8"))
    return write_file("exam.toml", f"{settings}\n{text}")


def read_versions(name):
    return read_record_json("out", name)["versions"]


@pytest.mark.parametrize("course", COURSES)
def test_copying_neighbour_earns_at_most_20_percent_of_automatic_points(course):
    probgen.build(write_starter_exam(course), out="out", versions=40, formats=["json"])
    versions = read_record_json("out")["versions"]
    labels = [part["label"] for part in list_version_parts(versions[0]) if part["kind"] != "text"]
    rows = [["id", *labels]]
    for neighbour, version in pairwise(versions):
        answers = {part["label"]: part["answer"] for part in list_version_parts(neighbour)}
        rows.append([version["id"], *map(answers.get, labels)])
    write_file("copied.csv", "\n".join(map(",".join, rows)))
    # A teacher who overrules every hold is the worst case.
    probgen.grade("out", "copied.csv", out="marks")
    replies = (
        f"{other_version['id']},sheet,{other_version['code']}" for other_version in versions[1:]
    )
    write_file("replies.csv", "id,part,mark\n" + "\n".join(replies))
    scripts = probgen.grade("out", marks="replies.csv", out="marks").scripts
    marks = [
        mark
        for student_result in scripts
        for mark in student_result.marks
        if mark.part.kind != "text"
    ]
    share = sum(mark.points or 0 for mark in marks) / sum(mark.part.points for mark in marks)
    assert 0 < share <= 0.2


@pytest.mark.parametrize("course", COURSES)
def test_practice_and_bank_share_no_scenario_or_written_answer_with_exam(course):
    probgen.build(
        write_starter_exam(course, "practice = true"), out="out", formats=["html", "moodle"]
    )
    exam, practice, moodle = map(
        read_versions, ("record.json", "practice-record.json", "moodle-record.json")
    )
    scenario_sets = [
        {p["scenario"] for v in version_list for p in v["problems"]}
        for version_list in (exam, practice, moodle)
    ]
    assert not scenario_sets[0] & (scenario_sets[1] | scenario_sets[2])
    secret, shown = (
        {
            part["answer"]
            for version in version_list
            for part in list_version_parts(version)
            if part["kind"] == "text"
        }
        for version_list in (exam, practice + moodle)
    )
    assert shown and not secret & shown


@pytest.mark.parametrize("course", COURSES)
def test_sheet_does_not_print_hypotheses_that_it_asks_for(course):
    probgen.build(write_starter_exam(course), out="out", versions=1, formats=["json"])
    (version,) = read_record_json("out")["versions"]
    sheet = "".join(map(extract_sheet_text, version["problems"]))
    assert r"H_0\colon" not in sheet and "H_0:" not in sheet


def test_exam_samples_are_distinct_and_disjoint_from_practice_and_bank():
    write_file("data.csv", TEN_ROWS)
    problem = {"type": "least-squares", "data": "data.csv", "sample": 8}
    exam = write_exam(problem, versions=30, practice=True)
    probgen.build(exam, out="out", formats=["html", "moodle"])
    exam, practice, moodle = (
        {str(version["problems"][0]["data"]) for version in read_versions(name)}
        for name in ("record.json", "practice-record.json", "moodle-record.json")
    )
    assert len(exam) == 30
    assert practice and moodle and not exam & (practice | moodle)


def test_rebuild_with_new_roster_preserves_samples_and_avoids_practice_samples():
    write_file("data.csv", TEN_ROWS)
    problem = {"type": "least-squares", "data": "data.csv", "sample": 8}
    exam = write_exam(problem, roster="class.csv", practice=True)

    def build_exam(ids, *formats):
        write_file(
            "class.csv",
            "id,name\n" + "\n".join(f"{student_id},Student {student_id}" for student_id in ids),
        )
        return probgen.build(exam, out="out", formats=formats)

    def read_samples(name):
        return {str(version["problems"][0]["data"]) for version in read_versions(name)}

    build_exam(range(100, 125), "html", "moodle")
    solved = read_samples("practice-record.json") | read_samples("moodle-record.json")
    result = build_exam([900, *range(124, 102, -1), 901], "html")
    assert (result.changed_ids, set(result.new_ids)) == ((), {"900", "901"})
    assert not read_samples("record.json") & (solved | read_samples("practice-record.json"))


def test_practice_omits_custom_parts_with_constant_answers():
    write_file(
        "own.toml",
        """title = "Spread"
text = "The mean is 70, the SD is 7, and a score is {{score}}."
givens = { score = { range = [71, 990] } }
formulas = { cv = "7 / 70", z = "(score - 70) / 7" }
part = [
  { id = "cv", prompt = "Find the CV." },
  { id = "z", prompt = "Find z." },
  { id = "why", prompt = "Why use z?", answer = "To compare." },
]
""",
    )
    build_with_one_practice_version(
        write_exam("own.toml", practice=True), out="out", formats=["html"]
    )
    assert [
        part["id"] for part in list_version_parts(read_versions("practice-record.json")[0])
    ] == ["z"]


def test_build_omits_practice_page_without_problems():
    write_file("data.csv", TEN_ROWS)
    exam = write_exam({"type": "least-squares", "data": "data.csv"}, practice=True)
    result = probgen.build(exam, out="out", formats=["html"])
    assert not Path("out/practice").exists()
    assert any("Practice pages leave out" in note for note in result.notes)


def read_bank_part_ids():
    return {part["id"] for part in list_version_parts(read_versions("moodle-record.json")[0])}


def test_bank_includes_all_parts_only_without_sheets_or_with_lms_only():
    exam = write_exam({"type": "intervals", "points": {"prediction": 7}})
    probgen.build(exam, out="out", formats=["moodle"])
    assert "wider" in read_bank_part_ids()
    notes = probgen.build(exam, out="out", formats=["html"]).notes
    assert not Path("out/teacher/moodle.xml").exists()
    assert any("answer these sheets" in note for note in notes)
    notes = probgen.build(exam, out="out", formats=["moodle"]).notes
    assert "wider" not in read_bank_part_ids() and any("intervals wider" in note for note in notes)
    assert (
        get_parts_by_id(read_versions("moodle-record.json")[0]["problems"][0])["prediction"][
            "points"
        ]
        == 7
    )
    probgen.build(exam, out="out", formats=["html"])
    assert Path("out/teacher/moodle.xml").exists()
    probgen.build(write_exam("intervals", lms_only=True), out="out", formats=["html", "moodle"])
    assert "wider" in read_bank_part_ids()


def test_build_rejects_bank_that_reveals_all_sheet_answers(capsys):
    write_file("data.csv", TEN_ROWS)
    exam = write_exam({"type": "least-squares", "data": "data.csv"})
    probgen.build(exam, out="out", formats=["html", "moodle"])
    assert not Path("out/teacher/moodle.xml").exists()
    assert "lms_only" in capture_cli_error(
        capsys, "build", exam, "--out", "out", "--format", "moodle"
    )


def test_bank_omits_parts_with_constant_verdict_or_number():
    exam = write_exam("correlation", "anova-table")
    probgen.build(exam, out="out", formats=["json", "moodle"])
    assert read_bank_part_ids() & {"cause", "df_regression", "df_residual"} == {"df_residual"}


def test_pinned_verdict_varies_in_practice_and_bank():
    exam = write_exam({"type": "slope-test", "outcome": "significant"}, versions=4, practice=True)
    probgen.build(exam, out="out", formats=["html", "moodle"])
    counts = [
        len(
            {
                get_correct_option(get_parts_by_id(v["problems"][0])["decision"])
                for v in read_versions(name)
            }
        )
        for name in ("record.json", "practice-record.json", "moodle-record.json")
    ]
    assert counts == [1, 2, 2]


def test_build_warns_when_too_few_concept_items_are_leak_free():
    exam = write_exam(*CORE_REGRESSION_TYPES, {"type": "concepts", "count": 50}, formula_sheet=True)
    notes = probgen.build(exam, out="out", versions=1, formats=["json"]).notes
    assert any("give no other answer away" in note for note in notes)


def test_build_rejects_answer_leak_between_problems_with_same_data(capsys):
    write_file("data.csv", TEN_ROWS)
    write_file("copy.csv", TEN_ROWS)
    first = {"type": "least-squares", "data": "data.csv"}
    second = {"type": "sums-of-squares", "data": "copy.csv", "follows": False}
    error_message = capture_cli_error(capsys, "build", write_exam(first, second))
    assert 'would print answers to "least-squares"' in error_message and "slope" in error_message
    assert build_versions({**first, "ask": ["x_mean", "sxx"]}, second)
    assert build_versions(first, {**second, "sample": 6})
    swapped = {"type": "summary-line", "data": "data.csv", "x": "y", "y": "x"}
    exam = write_exam({"type": "correlation", "data": "data.csv"}, swapped)
    assert 'would print answers to "correlation" (r)' in capture_cli_error(capsys, "build", exam)


def test_formula_sheet_reveals_no_flawed_step_or_concept_answer():
    problems = "least-squares", "slope-test", "find-the-error", {"type": "concepts", "count": 30}
    (version,) = build_versions(*problems, versions=1, formula_sheet=True)
    flawed, concepts = version["problems"][2:]
    lines = re.findall(r"Line \d.*", extract_text(flawed["intro"]))
    assert lines and not any(re.search(r"S_\{x.\}.*S_\{x.\}|b_0.*b_1", line) for line in lines)
    bank = content_library.load_concept_items()
    answered = {name.replace("-", "_") for name, item in bank.items() if item.in_formulas}
    assert answered and not answered & get_parts_by_id(concepts).keys()


def parse_numeric_options(part):
    return [float(extract_text(option).replace("−", "-")) for option in part["task"]["options"]]


@pytest.mark.parametrize(
    "type_id", ["least-squares", "correlation", "use-the-line", "slope-test", "unusual-points"]
)
def test_guessing_by_pair_and_majority_sign_is_no_better_than_chance(type_id):
    problem = {"type": type_id, "multiple_choice": True, "direction": "negative"}
    versions, win_counts = generate_instances(problem, 48), Counter()
    for version in versions:
        for part in (p for p in version["parts"] if p["id"] in version["values"]):
            options = parse_numeric_options(part)
            kept = [option for option in options if option and -option in options] or options
            balance = sum(1 if option > 0 else -1 for option in options)
            kept = [option for option in kept if option * balance > 0] or kept
            win_counts[part["id"]] += (options[ord(part["answer"]) - ord("A")] in kept) / len(kept)
    assert win_counts and max(win_counts.values()) <= len(versions) * 0.35


def test_options_are_plausible_and_reveal_no_later_answer():
    for version in generate_instances({"type": "anova-table", "multiple_choice": True}, 12):
        parts, critical = get_parts_by_id(version), float(version["values"]["f_critical"]["value"])
        total = float(version["givens"]["ss_total"])
        assert all(0 < option < total for option in parse_numeric_options(parts["ss_residual"]))
        assert {option > critical for option in parse_numeric_options(parts["f"])} == {True, False}
    for version in generate_instances({"type": "use-the-line", "multiple_choice": True}, 12):
        signs = {
            option > 0 for option in parse_numeric_options(get_parts_by_id(version)["residual"])
        }
        assert signs == {True, False}
    problem = {"type": "least-squares", "multiple_choice": True, "scenario": "coupon-discount"}
    for version in generate_instances(problem, 12):
        assert min(parse_numeric_options(get_parts_by_id(version)["prediction"])) >= 0


def test_absolute_wording_does_not_predict_truth_value():
    absolute = re.compile(r"\b(always|never|must|every|all|only|any|no|cannot|proves?)\b", re.I)
    items = [
        item for item in content_library.load_concept_items().values() if item.kind == "true-false"
    ]
    solved = sum(bool(absolute.search(item.question)) == (item.answer == "false") for item in items)
    assert 0.35 <= solved / len(items) <= 0.65


def test_verdicts_are_balanced_and_can_be_pinned():
    def count_answers(problem, name):
        parts = (get_parts_by_id(version)[name] for version in generate_instances(problem, 24))
        return Counter(
            get_correct_option(p) if p["kind"] == "choice" else p["answer"][:3] for p in parts
        )

    assert set(count_answers({"type": "slope-test"}, "decision").values()) == {12}
    assert count_answers({"type": "summary-line"}, "extrapolation") == {"Yes": 12, "No.": 12}
    assert len(count_answers({"type": "read-output", "predictors": 2}, "which_predictors")) == 3
    assert len(count_answers({"type": "slope-test", "outcome": "significant"}, "decision")) == 1
    assert count_answers({"type": "summary-line", "extrapolates": True}, "extrapolation") == {
        "No.": 24
    }
    assert {
        instance["givens"]["n"]
        for instance in generate_instances({"type": "anova-table", "n": 14}, 8)
    } == {"14"}


@pytest.mark.parametrize(
    "topic", sorted({item.topic for item in content_library.load_concept_items().values()})
)
def test_practice_and_bank_share_no_concept_idea_with_exam(topic):
    exam = write_exam(
        {"type": "concepts", "topics": [topic], "count": 3}, versions=1, practice=True
    )
    build_with_one_practice_version(exam, out="out", formats=["html", "moodle"])
    bank = {
        name.replace("-", "_"): item.idea or name
        for name, item in content_library.load_concept_items().items()
    }
    exam, *others = (
        {
            bank[re.sub(r"_\d$", "", part["id"])]
            for part in list_version_parts(read_versions(name)[0])
        }
        for name in ("record.json", "practice-record.json", "moodle-record.json")
    )
    assert all(other and not other & exam for other in others)
