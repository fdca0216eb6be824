"""Tests of the QTI 1.2 reader."""

from decimal import Decimal

import pytest
from support.lms_banks import (
    make_choices,
    make_condition,
    make_image,
    make_item,
    make_quiz,
    make_zip,
)

from probgen.errors import ProbgenError
from probgen.inputs.banks import archive
from probgen.inputs.banks.images import BankImages
from probgen.inputs.banks.qti.reader import read_qti
from probgen.inputs.banks.questions import (
    BankOption,
    ChoiceAnswer,
    EssayAnswer,
    MatchingAnswer,
    NumberAnswer,
    NumberRange,
    ShortTextAnswer,
    Spelling,
)
from probgen.model.document import Paragraph, Picture

FIELD = '<response_str ident="r"><render_fib/></response_str>'
A, B, C = (f'<varequal respident="r">{value}</varequal>' for value in "abc")
BOUNDS = "<vargte>1</vargte><varlte>4</varlte>"


def read_package(members, notes=None):
    return read_qti(make_zip(members), BankImages(), [] if notes is None else notes)


def read_items(*items):
    return read_package({"quiz/quiz.xml": make_quiz("".join(items))})


@pytest.mark.parametrize(
    ("kind", "responses", "conditions", "expected"),
    [
        (
            "multiple_choice",
            make_choices("ab"),
            make_condition(A, score=0, feedback_id="a_fb") + make_condition(B),
            ChoiceAnswer((BankOption(("a",), 0, ("No",)), BankOption(("b",), 1))),
        ),
        (
            "true_false",
            make_choices("ab"),
            make_condition(A),
            ChoiceAnswer((BankOption(("a",), 1), BankOption(("b",))), can_shuffle=False),
        ),
        (
            "multiple_answers",
            make_choices("abc"),
            make_condition(f"<and>{A}<not>{B}</not>{C}</and>"),
            ChoiceAnswer((BankOption(("a",), 1), BankOption(("b",)), BankOption(("c",), 1)), True),
        ),
        (
            "short_answer",
            FIELD,
            make_condition(A + B),
            ShortTextAnswer((Spelling("a"), Spelling("b"))),
        ),
        (
            "fill_in_multiple_blanks",
            make_choices("ab", premise="word"),
            make_condition(A),
            ShortTextAnswer((Spelling("a"), Spelling("b"))),
        ),
        (
            "numerical",
            FIELD,
            make_condition(f"<or><varequal>2</varequal><and>{BOUNDS}</and></or>")
            + make_condition(BOUNDS),
            NumberAnswer(tuple(NumberRange(Decimal(value), 1, 4) for value in ("2", "2.5"))),
        ),
        (
            "matching",
            make_choices("abc", "r", "one") + make_choices("abc", "s", "two"),
            make_condition(B, 50, "Add") + make_condition(A.replace('"r"', '"s"'), 50, "Add"),
            MatchingAnswer(((("one",), ("b",)), (("two",), ("a",))), (("c",),)),
        ),
        ("essay", FIELD, "", EssayAnswer()),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_read_qti_reads_each_kind(kind, responses, conditions, expected):
    (question,) = read_items(make_item(kind, responses, conditions, feedback={"a_fb": "No"}))
    assert question.answer == expected


def test_read_qti_replaces_name_of_blank():
    responses = make_choices("ab", premise="median")
    (question,) = read_items(
        make_item("multiple_dropdowns", responses, make_condition(A), "The [median] is robust.")
    )
    assert question.stem == (Paragraph(("The _____ is robust.",)),)


def test_read_qti_takes_category_and_points_from_group():
    selection = "<selection_extension><points_per_item>3</points_per_item></selection_extension>"
    item = make_item("essay", feedback={"general_fb": "So"}, points_possible="2.0")
    ungrouped, grouped = read_items(
        item,
        f'<section title="Spread"><selection_ordering><selection>{selection}</selection>'
        f"</selection_ordering>{item}</section>",
    )
    assert (ungrouped.category, ungrouped.points) == (("Week 1",), 2)
    assert (grouped.category, grouped.points) == (("Week 1", "Spread"), 3)
    assert grouped.position == "quiz/quiz.xml, line 3"
    assert grouped.feedback == (Paragraph(("So",)),)


def test_read_qti_puts_stimulus_in_stem():
    (question,) = read_items(
        make_item("text_only", stem="Data"),
        make_item("essay", parent_stimulus_item_ident="text_only"),
    )
    assert question.stem == (Paragraph(("Data",)), Paragraph(("Which?",)))


def test_read_qti_reads_course_export_once_with_pictures():
    item = make_item("essay", stem='<img src="%24IMS-CC-FILEBASE%24/My%20files/a.png?download=1">')
    notes = []
    members = {
        "quiz/assessment_qti.xml": make_quiz(make_item("essay")),
        "quiz/assessment_meta.xml": "<quiz><description>Use the data.</description></quiz>",
        "non_cc_assessments/quiz.xml.qti": make_quiz(item),
        "web_resources/My files/a.png": make_image(),
    }
    (question,) = read_package(members, notes)
    assert isinstance(question.stem[0], Picture)
    assert notes == ['The instructions of the quiz "Week 1" are omitted.']


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        (make_item("calculated", FIELD), "formula question"),
        (make_item("multiple_dropdowns", make_choices("ab") * 2), "2 blanks"),
        (make_item("multiple_choice", make_choices("ab"), make_condition(C)), "exactly one option"),
        (make_item("numerical", FIELD, make_condition("<vargte>1</vargte>")), "scoring rule"),
        (make_item("essay", stem='<img src="../a.png">'), "not in the zip archive"),
        ('\n<itemref linkrefid="elsewhere"/>', "not in this export"),
    ],
    ids=lambda value: value[:30],
)
def test_read_qti_rejects_only_the_bad_item(item, cause):
    rejected, question = read_items(item, make_item("essay"))
    assert rejected.position == "quiz/quiz.xml, line 2"
    assert cause in rejected.reason
    assert question.answer == EssayAnswer()


def test_read_qti_rejects_only_the_malformed_member():
    members = {"a.xml": make_quiz("&"), "b.xml": make_quiz(make_item("essay"))}
    rejected, question = read_package(members)
    assert (rejected.position, question.answer) == ("a.xml", EssayAnswer())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (make_zip({"a.xml": "<assessmentItem/>"}), "QTI 2.1"),
        (make_zip({"res1.dat": make_quiz("<bbmd_asitype/>")}), "Blackboard"),
        (make_zip({"a.txt": ""}), "no QTI 1.2 quiz"),
        (make_zip({"a.xml": make_quiz("")})[:-30], "damaged"),
        (b"<html/>", "root element <html>"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_read_qti_names_other_formats(content, cause):
    with pytest.raises(ProbgenError, match=cause):
        read_qti(content, BankImages(), [])


def test_read_qti_refuses_oversized_member(monkeypatch):
    monkeypatch.setattr(archive, "MAX_MEMBER_MEGABYTES", 1)
    with pytest.raises(ProbgenError, match="up to 1 MB"):
        read_package({"a.xml": " " * 1_000_001})
