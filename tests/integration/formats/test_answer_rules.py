"""Tests of the printed instructions for entering and correcting answers."""

import docx
import pypdfium2
import pytest
from support.helpers import ENGINES, read_page_texts, strip_whitespace, write_exam

import probgen

NUMBER_AND_CHOICE = {"type": "slope-test", "ask": ["t", "decision"]}
RULES = "Fill one bubble. Cross out to cancel. Only the box counts."
POINTS_PER_MM = 72 / 25.4


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("settings", [{}, {"paper": "a4"}, {"large_print": True}], ids=str)
def test_pdf_prints_rules_in_bottom_margin(engine, settings):
    """Check that the instructions are in the bottom margin.

    Text in the margin does not move the answer boxes of sheets that are already printed.
    """
    probgen.build(write_exam(NUMBER_AND_CHOICE, engine=engine, **settings), out="out")
    first_page = strip_whitespace(read_page_texts("out/students/A.pdf")[0])
    # In large print the choice is on the second page.
    expected = RULES.removeprefix("Fill one bubble. ") if "large_print" in settings else RULES
    assert strip_whitespace(expected) in first_page
    with pypdfium2.PdfDocument("out/students/A.pdf") as document:
        text_page = document[0].get_textpage()
        index, _ = text_page.search("Cross out").get_next()
        _, bottom, _, top = text_page.get_charbox(index)
    assert 14 < bottom / POINTS_PER_MM < top / POINTS_PER_MM < 19.5


def test_compact_sheet_omits_rule_about_boxes():
    probgen.build(write_exam(NUMBER_AND_CHOICE, layout="compact"), out="out")
    text = strip_whitespace(read_page_texts("out/students/A.pdf")[0])
    assert (
        strip_whitespace("Fill one bubble.") in text
        and strip_whitespace("Only the box") not in text
    )


def test_word_sheet_has_rules_for_letters_and_answer_lines():
    probgen.build(write_exam(NUMBER_AND_CHOICE), out="out", formats=["docx"])
    paragraphs = [paragraph.text for paragraph in docx.Document("out/students/A.docx").paragraphs]
    assert "Circle one letter. Cross out to cancel. Only the answer line counts." in paragraphs
