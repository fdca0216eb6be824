"""Tests of adding, browsing, choosing from and replacing a bank through the editor service."""

import base64
import tomllib
from io import BytesIO
from pathlib import Path

import pytest
from PIL import Image

from probgen.errors import ProbgenError
from probgen.services.editor.banks.listing import PAGE_SIZE, BankQuery
from probgen.services.editor.edit_session import EditRequest
from probgen.services.editor.service import EditorService

BANK = """$CATEGORY: Centre

Which measure resists an outleir? {=The median ~The mean}

Which measure uses every value? {=The mean ~The median}

$CATEGORY: Spread

Which has the units of the data? {=The SD ~The variance}

Which is never negative? {~The mean ~The SD}
"""


def encode_png():
    buffer = BytesIO()
    Image.new("RGB", (40, 20), "teal").save(buffer, "PNG")
    return buffer.getvalue()


class BankExam:
    """An exam that was started from a dropped bank."""

    def __init__(self, text):
        self.service = EditorService(Path())
        self.name = self.service.repository.create_bank_exam(self.upload_bank("bank.gift", text))

    @property
    def problems(self):
        return tomllib.loads(Path(self.name).read_text())["problem"]

    def upload_bank(self, name, text):
        return self.service.repository.store_upload(name, text.encode())

    def apply_edit(self, *arguments):
        path = self.service.repository.get_exam_path(self.name)
        return self.service.editor.apply_edit(path, "tab", EditRequest(*arguments))

    def drop_bank(self, name, text):
        return self.apply_edit("add-bank", None, [], self.upload_bank(name, text))

    def get_page(self, **query):
        return self.service.get_bank_page(self.name, "bank", BankQuery(**query))


def test_listing_shows_categories_answers_and_rejections():
    exam = BankExam(BANK)
    page = exam.get_page(search="VARIANCE")
    assert page.categories == [("Centre", "Centre", 0, 2), ("Spread", "Spread", 0, 1)]
    assert [answer.credit for answer in page.questions[0].answers] == [1, 0]
    assert (page.match_count, exam.get_page(category="Centre").match_count) == (1, 2)
    (rejection,) = exam.get_page(show="rejected").rejections
    assert rejection.position == "line 11" and "no right answer" in rejection.reason


def test_large_bank_is_paged_and_gets_usual_count():
    exam = BankExam("\n\n".join(f"Is {number} prime? {{=Yes ~No}}" for number in range(90)))
    assert exam.problems[0]["count"] == 25
    assert len(exam.get_page().questions) == PAGE_SIZE
    assert len(exam.get_page(page=99).questions) == 90 % PAGE_SIZE


def test_listing_escapes_text_and_preview_has_pictures():
    source = f"data\\:image/png;base64,{base64.b64encode(encode_png()).decode()}"
    exam = BankExam(f'[html]Is &lt;i&gt; a tag?<img src\\="{source}" onload\\="f()">{{=Yes ~No}}')
    html = exam.get_page().questions[0].html
    assert "&lt;i&gt;" in html and 'src="data:image/png' in html and "onload" not in html
    assert exam.service.render_preview(exam.name, 0, ["sheet"]).error is None


def test_corrected_copy_replaces_bank_and_keeps_reworded_choice():
    exam = BankExam(BANK)
    ids = exam.get_page().matching_ids
    exam.apply_edit("choose", "bank", ["questions", ids[0], ids[2]], True)
    result = exam.drop_bank("bank (1).gift", BANK.replace("outleir", "outlier"))
    new_ids = exam.get_page().matching_ids
    assert new_ids[0] != ids[0] and "now uses" in result.notice
    assert [problem["questions"] for problem in exam.problems] == [[new_ids[0], ids[2]]]
    assert Path("bank.gift").read_text() == BANK


def test_corrected_copy_asks_question_that_was_rejected():
    exam = BankExam(BANK)
    assert exam.problems[0]["count"] == 3
    exam.drop_bank("bank.gift", BANK.replace("~The SD}", "=The SD}"))
    assert exam.problems == [{"type": "bank", "file": "bank-2.gift"}]


def test_unrelated_bank_with_same_name_is_added():
    exam = BankExam(BANK)
    exam.drop_bank("bank.gift", "Is a census a sample? {=No ~Yes}")
    assert [problem["file"] for problem in exam.problems] == ["bank.gift", "bank-2.gift"]


def test_store_picture_uses_safe_name_and_rejects_other_content():
    exam = BankExam(BANK)
    store_picture = exam.service.repository.store_picture
    assert store_picture(exam.name, "../My plot (1).jpg", encode_png()) == "pictures/My-plot-1.png"
    with pytest.raises(ProbgenError, match="not a picture"):
        store_picture(exam.name, "plot.png", b"<svg/>")


def test_picture_that_arrives_later_makes_its_question_usable():
    exam = BankExam(f'{BANK}\n[html]Is it skewed?<img src\\="img/plot.png">{{=Yes ~No}}')
    assert exam.get_page(search="skewed").match_count == 0
    exam.service.repository.store_upload("img/plot.png", encode_png(), ".")
    assert exam.get_page(search="skewed").match_count == 1


def test_count_covers_the_usable_questions_of_the_chosen_categories():
    exam = BankExam(BANK)
    for keys, is_chosen, expected_count in (
        (["categories", "Spread"], True, 1),
        (["categories", "Centre"], True, 3),
        (["categories", "Spread"], False, None),
        (["all"], False, 3),
    ):
        exam.apply_edit("choose", "bank", keys, is_chosen)
        assert exam.problems[0].get("count") == expected_count


def test_banks_are_not_offered_as_class_lists():
    exam = BankExam(BANK)
    exam.upload_bank("old.txt", "Is 3 odd?\nA. Yes\nB. No\nANSWER: A\n")
    exam.upload_bank("class.csv", "Name,ID\nAda Lee,1\nBo Chan,2\n")
    roster_field = exam.service.build_editor_state(exam.name, "tab", None).settings["class"][0]
    assert [choice.value for choice in roster_field.choices] == ["class.csv"]
