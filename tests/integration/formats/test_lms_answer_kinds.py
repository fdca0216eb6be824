"""Tests of every answer kind and of bank questions in Moodle and Canvas files and reports."""

import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.grading import read_csv_rows
from support.helpers import read_record_json, write_exam, write_file
from support.mixed_exam import write_mixed_exam
from support.moodle import write_moodle_report

import probgen
from probgen.errors import ProbgenError


class LmsBuild:
    """The notes and the parsed files of a build for Moodle and Canvas."""

    def __init__(self, exam_path):
        self.directory = Path("out").resolve()
        result = probgen.build(exam_path, out=self.directory, formats=["moodle", "canvas"])
        self.notes = "\n".join(result.notes)
        self.moodle_text = (self.directory / "teacher/moodle.xml").read_text("utf-8")
        self.categories = {}
        for question in ElementTree.fromstring(self.moodle_text):
            if path := question.findtext("category/text"):
                questions = self.categories.setdefault(path.split("/", 3)[3], [])
            else:
                questions.append(question)
        with zipfile.ZipFile(self.directory / "teacher/canvas.zip") as archive:
            quiz, settings = (
                ElementTree.fromstring(re.sub(rb' xmlns="[^"]*"', b"", archive.read(name)))
                for name in archive.namelist()
                if re.fullmatch(r"q\w+/\w+\.xml", name)
            )
        self.groups = {
            group.get("title"): group.findall("item") for group in quiz.findall("*/section/section")
        }
        self.is_canvas_shuffled = settings.findtext("shuffle_answers") == "true"

    def get_bank_question(self, number):
        (question,) = self.categories[f"1 bank/{number} question (1 mark)"]
        return question


@pytest.fixture(scope="module")
def mixed_build(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("mixed"))
        return LmsBuild(write_mixed_exam(versions=2))


def get_fractions(question):
    return {answer.findtext("text"): answer.get("fraction") for answer in question.iter("answer")}


def list_canvas_key(item):
    """Return the texts that earn credit in a Canvas item, with option ids resolved."""
    options = {
        label.get("ident"): label.findtext("*/mattext") for label in item.iter("response_label")
    }
    rules = [rule for rule in item.iter("respcondition") if rule.find("setvar") is not None]
    values = [
        value.text
        for rule in rules
        for value in rule.findall("conditionvar/varequal") + rule.findall("*/and/varequal")
    ]
    return [options.get(value) or value for value in values]


def test_moodle_has_each_bank_question_once_as_its_own_type(mixed_build):
    types = [mixed_build.get_bank_question(number).get("type") for number in range(1, 9)]
    assert types == [
        *("multichoice", "multichoice", "shortanswer", "matching", "numerical"),
        *("multichoice", "multichoice", "essay"),
    ]
    shuffles = [mixed_build.get_bank_question(n).findtext("shuffleanswers") for n in (1, 2, 6, 7)]
    assert shuffles == ["1", "1", "0", "0"]
    assert "Centre is location." in mixed_build.get_bank_question(1).findtext(
        "generalfeedback/text"
    )


def test_moodle_credits_are_importable_and_follow_the_rules(mixed_build):
    choice, select_all, text, _, number = map(mixed_build.get_bank_question, range(1, 6))
    expected = {"Median": "100", "Midrange": "33.33333", "Range": "0", "Variance": "0"}
    assert get_fractions(choice) == expected
    assert "so these have the nearest: question 1." in mixed_build.notes
    assert select_all.findtext("single") == "false"
    assert sorted(get_fractions(select_all).values()) == ["-33.33333"] * 3 + ["50"] * 2
    expected = {r"t\*": "100", "Student’s t": "100", "Student's t": "100", "t": "50"}
    assert get_fractions(text) == expected
    assert get_fractions(number) == {"2.5": "100", "2": "50"}
    assert [tolerance.text for tolerance in number.iter("tolerance")] == ["0.1", "0"]


def test_moodle_matching_has_distractors_and_lists_maths_outside_its_menus(mixed_build):
    def get_pairs(question):
        rows = question.iter("subquestion")
        return {row.findtext("text"): row.findtext("answer/text") for row in rows}

    assert get_pairs(mixed_build.get_bank_question(4)) == {
        "Histogram": "One number &lt;5 &amp; more",
        "Dot plot": "One number &lt;5 &amp; more",
        "Scatterplot": "Two numbers; paired",
        "": "A category",
    }
    for question in mixed_build.categories["9c summary symbols (1 mark)"]:
        letter = get_pairs(question)["Mean"]
        assert rf"({letter}) \(\bar{{x}}\)" in question.findtext("questiontext/text")
    # Moodle's parser would drop this space if the tags were written as entities.
    assert "<em>Standard</em> <strong>deviation</strong>" in mixed_build.moodle_text


def test_moodle_cloze_has_select_all_and_escaped_short_text_gaps(mixed_build):
    first, _second = mixed_build.categories["9 summary (3 marks)"]
    text = first.findtext("questiontext/text")
    assert "{2:MULTIRESPONSE:" in text and text.count("%-33.33333%<span>") == 3
    assert "=<span>Mean</span>#<span>It uses every value.</span>" in text
    escaped = "a&#92;*b&#92;&#125; &#92;&#35;1 &#126; &#92; &#38;"
    assert f"{{1:SHORTANSWER:=right-skewed~={escaped}~%0%____" in text


def test_canvas_has_each_kind_as_its_own_type_with_its_key(mixed_build):
    items = [mixed_build.groups[str(number)] for number in range(1, 9)]
    assert [item.findtext(".//fieldentry").removesuffix("_question") for (item,) in items] == [
        *("multiple_choice", "multiple_answers", "short_answer", "matching", "numerical"),
        *("true_false", "multiple_choice", "essay"),
    ]
    keys = [sorted(list_canvas_key(item)) for (item,) in items]
    assert keys[:3] == [
        ["Median"],
        ["IQR", "Median; the middle"],
        ["Student's t", "Student’s t", "t*"],
    ]
    assert keys[5:] == [["False"], ["A. +"], []]
    (matching,) = items[3]
    premises = [row.findtext("material/mattext") for row in matching.iter("response_lid")]
    pairs = dict(zip(premises, list_canvas_key(matching), strict=True))
    assert pairs["Scatterplot"] == "Two numbers; paired"
    assert pairs["Histogram"] == pairs["Dot plot"] == "One number <5 & more"
    assert "It is rarely used." in [
        text.text for text in items[0][0].findall("itemfeedback//mattext")
    ]


def test_summary_names_what_canvas_cannot_express(mixed_build):
    assert not mixed_build.is_canvas_shuffled
    for note in (
        "differs from the sheets’: question 2, summary larger.",
        "partly right answers of these: question 1, question 3, question 5.",
        "may depend on their order: question 7, summary larger.",
        "Canvas marks a near miss",
    ):
        assert note in mixed_build.notes


def test_slots_have_disjoint_candidates_and_a_repeated_slot_is_graded():
    questions = (f"What is {number} + 0? {{={number} ~twenty ~many}}" for number in range(6))
    write_file("bank.gift", "\n\n".join(questions))
    bank = {"type": "bank", "file": "bank.gift", "count": 2, "same": False}
    build = LmsBuild(write_exam(bank, versions=5))
    slots = [build.categories[f"1 bank/{number} question (1 mark)"] for number in (1, 2)]
    keys = [[q.findtext("answer[@fraction='100']/text") for q in slot] for slot in slots]
    assert list(map(len, keys)) == [3, 3] and sorted(keys[0] + keys[1]) == list("012345")
    assert [len(items) for items in build.groups.values()] == [3, 3]
    assert build.is_canvas_shuffled

    cells = []
    for question, response in zip(slots[0], [*keys[0][:2], "many"], strict=True):
        cells += re.sub("<.*?>", " ", question.findtext("questiontext/text")), response
    probgen.grade("out", [write_moodle_report(["al", *cells])], out="marks")
    (row,) = read_csv_rows("marks/marks.csv")
    assert [row[label] for label in ("1", "2", "3", "total")] == ["1", "1", "0", "2"]


def test_moodle_select_all_with_eleven_right_options_sums_to_full_credit():
    options = " ".join(f"~%9.0909%v{index}" for index in range(11))
    write_file("bank.gift", f"Which? {{{options} ~%-100%w}}")
    build = LmsBuild(write_exam({"type": "bank", "file": "bank.gift"}))
    fractions = sorted(map(int, get_fractions(build.get_bank_question(1)).values()))
    assert fractions == [-100, 5, 5, *[10] * 9]
    assert "so these have the nearest: question 1." in build.notes
    assert "selecting everything earns some credit: question 1." in build.notes


def test_report_is_graded_for_every_kind(mixed_build):
    bank, problem = read_record_json(mixed_build.directory, "moodle-record.json")["versions"][0][
        "problems"
    ]
    mean_letter = problem["parts"][2]["answer"][
        problem["parts"][2]["task"]["premises"].index(["Mean"])
    ]
    questions = [f"Question code {bank['code']} {number}      Text" for number in range(1, 9)]
    questions += [f"Question code {problem['code']}{label}" for label in (" 12 cars", " 9c")]
    # By label: the responses of two students, as Moodle 4.5 summarizes them, and their points.
    cases = {
        "1": ("Median", "1", "Midrange", "0.35"),
        "2": ("Median; the middle; IQR", "1", r"\(\bar{x} < s\); Median; the middle", "0.17"),
        "3": ("student's T", "1", "Studnet's t", ""),
        "4": (
            "Scatterplot -> Two numbers; paired; Histogram -> One number &lt;5 &amp; more",
            "0.67",
            "Histogram -> an edited option",
            "",
        ),
        "5": ("2.45", "1", "2", "0.5"),
        "6": ("False", "1", "a", ""),
        "7": ("−", "0", "-", "0"),
        "8": ("To balance groups", "", "-", "0"),
        "9a": (
            "part 1: Mean; Range; or span; part 2: Right-skewed",
            "2",
            "part 1: ; part 2: ",
            "0",
        ),
        "9c": (f"Mean -> {mean_letter}", "0.5", "", ""),
    }
    rows = [
        [
            name,
            *(
                cell
                for q, case in zip(questions, cases.values(), strict=True)
                for cell in (q, case[index])
            ),
        ]
        for name, index in (("al", 0), ("bo", 2))
    ]
    probgen.grade(mixed_build.directory, [write_moodle_report(*rows)], out="marks")
    first, second = read_csv_rows("marks/marks.csv")
    assert {label: (first[label], second[label]) for label in cases} == {
        label: case[1::2] for label, case in cases.items()
    }
    assert first["9b"] == "1"
    assert "You gave no answer" in Path("marks/feedback/bo@example.org.html").read_text("utf-8")


def test_report_of_bank_questions_without_question_text_is_refused(mixed_build):
    report = write_moodle_report(["al", "Median", "IQR"], column_prefixes=("Response",) * 2)
    with pytest.raises(ProbgenError, match="tick “question text”"):
        probgen.grade(mixed_build.directory, [report], out="marks")
