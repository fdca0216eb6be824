"""Tests of the Moodle XML reader."""

from base64 import b64encode
from decimal import Decimal

import pytest
from support.lms_banks import make_image

from probgen.errors import ProbgenError
from probgen.inputs.banks.images import BankImages
from probgen.inputs.banks.moodle.xml import read_moodle_xml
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
from probgen.model.document import Paragraph, Picture, Styled


def make_answer(text, fraction=0, content=""):
    return f'<answer fraction="{fraction}"><text>{text}</text>{content}</answer>'


def make_question(kind, content="", stem="Which?"):
    return (
        f'\n<question type="{kind}"><name><text>Q</text></name>'
        f'<questiontext format="html"><text>{stem}</text></questiontext>{content}</question>'
    )


def read_entries(*questions):
    return read_moodle_xml(f"<quiz>{''.join(questions)}</quiz>".encode(), BankImages(), [])


def test_read_moodle_xml_reads_settings_and_feedback():
    (question,) = read_entries(
        '\n<question type="category"><category><text>$course$/top/A/B</text></category></question>',
        "\n<!-- <question> -->",
        make_question(
            "multichoice",
            "<defaultgrade>2.5000000</defaultgrade><shuffleanswers>0</shuffleanswers>"
            '<generalfeedback format="markdown"><text>**So**</text></generalfeedback>'
            "<correctfeedback><text>Your answer is correct.</text></correctfeedback>"
            "<incorrectfeedback><text>Sort first.</text></incorrectfeedback>"
            "<hint><text>Sort.</text></hint>"
            + make_answer("a", 100, "<feedback><text>Yes</text></feedback>")
            + make_answer("b", -50),
        ),
    )
    assert (question.position, question.category, question.points) == ("line 4", ("A", "B"), 2.5)
    options = (BankOption(("a",), 1, ("Yes",)), BankOption(("b",)))
    assert question.answer == ChoiceAnswer(options, can_shuffle=False)
    assert question.feedback == (
        Paragraph((Styled("So", "bold"),)),
        Paragraph((Styled("If wrong:", "bold"), " ", "Sort first.")),
    )
    assert question.notes == ("its negative weights count as 0", "its hints are not shown")


@pytest.mark.parametrize(
    ("kind", "content", "expected"),
    [
        (
            "multichoice",
            "<single>false</single>" + make_answer("a", 100) + make_answer("b", -100),
            ChoiceAnswer((BankOption(("a",), 1), BankOption(("b",))), is_multiple=True),
        ),
        (
            "truefalse",
            make_answer("false", 100) + make_answer("true"),
            ChoiceAnswer((BankOption(("True",)), BankOption(("False",), 1)), can_shuffle=False),
        ),
        (
            "shortanswer",
            "<usecase>1</usecase>" + make_answer("SD", 100) + make_answer("*"),
            ShortTextAnswer((Spelling("SD"),), is_case_sensitive=True),
        ),
        (
            "numerical",
            make_answer("0.3", 100, "<tolerance>0.1</tolerance>"),
            NumberAnswer((NumberRange(Decimal("0.3"), Decimal("0.2"), Decimal("0.4")),)),
        ),
        (
            "matching",
            "<subquestion><text>a</text><answer><text>x &lt; 1</text></answer></subquestion>"
            "<subquestion><text/><answer><text>y</text></answer></subquestion>",
            MatchingAnswer(((("a",), ("x < 1",)),), (("y",),)),
        ),
        ("essay", "<graderinfo><text>So</text></graderinfo>", EssayAnswer((Paragraph(("So",)),))),
    ],
)
def test_read_moodle_xml_reads_each_kind(kind, content, expected):
    assert read_entries(make_question(kind, content))[0].answer == expected


def test_read_moodle_xml_takes_each_picture_from_its_own_field():
    answers = [
        make_answer(
            '<![CDATA[<img src="@@PLUGINFILE@@/a%20plot.png">]]>',
            100,
            f'<file name="a plot.png" path="/">{b64encode(make_image(size)).decode()}</file>',
        )
        for size in ((200, 100), (100, 200))
    ]
    (question,) = read_entries(make_question("multichoice", "".join(answers)))
    wide, tall = (option.exhibit[0] for option in question.answer.options)
    assert isinstance(wide, Picture)
    assert (wide.width, wide.height) == (tall.height, tall.width)


def test_read_moodle_xml_notes_feedback_that_cannot_be_shown():
    feedback = "<generalfeedback><text>&lt;video&gt;</text></generalfeedback>"
    (question,) = read_entries(make_question("essay", feedback))
    assert question.feedback == ()
    assert "a video" in question.notes[0]


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        (make_question("cloze"), "cloze"),
        (make_question("stack"), '"stack"'),
        (make_question("essay", "<hidden>1</hidden>"), "hidden"),
        (make_question("essay", stem="R & D"), "invalid on line 3"),
        (make_question("essay", stem="<![CDATA[Why?"), "invalid on line 3"),
        (make_question("truefalse", make_answer("true") + make_answer("false")), "exactly one"),
        (make_question("shortanswer", make_answer("*mean*", 100)), "wildcard"),
        (make_question("numerical", make_answer("NaN", 100)), "not a number"),
        (
            make_question(
                "numerical", "<unit><multiplier>100</multiplier><unit_name>cm</unit_name></unit>"
            ),
            "units (cm)",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_read_moodle_xml_rejects_only_the_bad_question(question, cause):
    first, rejected, last = read_entries(make_question("essay"), question, make_question("essay"))
    assert (rejected.position, rejected.excerpt) == ("line 3", "Q")
    assert cause in rejected.reason
    assert (first.answer, last.answer, last.position) == (EssayAnswer(), EssayAnswer(), "line 4")


def test_read_moodle_xml_notes_truncated_file():
    notes = []
    entries = read_moodle_xml(f"<quiz>{make_question('essay')}".encode(), BankImages(), notes)
    assert len(entries) == 1
    assert "may be missing" in notes[0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_read_moodle_xml_reads_reencoded_file(encoding):
    question = make_question("essay", stem="Café?")
    content = f'<?xml version="1.0" encoding="UTF-8"?><quiz>{question}</quiz>'.encode(encoding)
    assert read_moodle_xml(content, BankImages(), [])[0].stem == (Paragraph(("Café?",)),)


@pytest.mark.parametrize(
    "doctype", ['[<!ENTITY a "text">]', '[<!ENTITY a SYSTEM "a.txt">]', 'SYSTEM "quiz.dtd"']
)
def test_read_moodle_xml_refuses_entities(doctype):
    content = f"<!DOCTYPE quiz {doctype}><quiz>{make_question('essay', stem='&a;')}</quiz>"
    with pytest.raises(ProbgenError, match="entities are not expanded"):
        read_moodle_xml(content.encode(), BankImages(), [])


def test_read_moodle_xml_refuses_deep_nesting():
    with pytest.raises(ProbgenError, match="nested"):
        read_entries("<a>" * 200, "</a>" * 200)
