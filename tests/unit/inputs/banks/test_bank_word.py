"""Tests of banks in Word documents, which are built here from WordprocessingML fragments."""

from io import BytesIO
from zipfile import ZipFile

import pytest
from PIL import Image
from support.bank_summaries import summarize_bank

from probgen.errors import ProbgenError
from probgen.inputs.banks.reader import read_bank
from probgen.inputs.banks.word.package import M, R, W
from probgen.model.document import Styled

NAMESPACES = f'xmlns:w="{W[1:-1]}" xmlns:m="{M[1:-1]}" xmlns:r="{R[1:-1]}"'
NUMBERING = (
    '<w:abstractNum w:abstractNumId="0">'
    '<w:lvl w:ilvl="0"><w:start w:val="1"/><w:lvlText w:val="%1."/></w:lvl>'
    '<w:lvl w:ilvl="1"><w:numFmt w:val="lowerLetter"/><w:lvlText w:val="%2)"/></w:lvl>'
    '</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    '<w:num w:numId="2"><w:abstractNumId w:val="0"/>'
    '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride></w:num>'
)
STYLES = (
    '<w:style w:styleId="H"><w:name w:val="heading 1"/></w:style>'
    '<w:style w:styleId="Strong"><w:rPr><w:b/></w:rPr></w:style>'
)
BOLD = "<w:b/>"


def build_run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def build_paragraph(*items, properties=""):
    content = "".join(item if item.startswith("<") else build_run(item) for item in items)
    return f"<w:p><w:pPr>{properties}</w:pPr>{content}</w:p>"


def build_list_item(level, *items, list_id=1, properties=""):
    numbering = f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{list_id}"/></w:numPr>'
    return build_paragraph(*items, properties=numbering + properties)


def build_question(stem, *options, list_id=1):
    items = [(0, stem), *((1, option) for option in options)]
    return "".join(build_list_item(level, item, list_id=list_id) for level, item in items)


def build_table(*rows):
    cells = ("".join(f"<w:tc>{build_paragraph(cell)}</w:tc>" for cell in row) for row in rows)
    return "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in cells) + "</w:tbl>"


def read_document(directory, *blocks):
    image = BytesIO()
    Image.new("RGB", (200, 100), "red").save(image, "PNG")
    targets = {"styles": "styles.xml", "numbering": "numbering.xml", "image": "media/1.png"}
    relationships = "".join(
        f'<Relationship Id="{name}" Type="{R[1:-1]}/{name}" Target="{target}"/>'
        for name, target in targets.items()
    )
    body = f"<w:body>{''.join(blocks)}</w:body>"
    with ZipFile(directory / "bank.docx", "w") as archive:
        archive.writestr("word/document.xml", f"<w:document {NAMESPACES}>{body}</w:document>")
        archive.writestr(
            "word/numbering.xml", f"<w:numbering {NAMESPACES}>{NUMBERING}</w:numbering>"
        )
        archive.writestr("word/styles.xml", f"<w:styles {NAMESPACES}>{STYLES}</w:styles>")
        archive.writestr(
            "word/_rels/document.xml.rels", f"<Relationships>{relationships}</Relationships>"
        )
        archive.writestr("word/media/1.png", image.getvalue())
    return read_bank(directory / "bank.docx")


def test_automatic_numbers_match_the_key_across_restarts(tmp_path):
    bank = read_document(
        tmp_path,
        build_paragraph("Centre", properties='<w:pStyle w:val="H"/>'),
        build_question("One?", "x", "y"),
        build_list_item(
            0, f"<w:del>{build_run('Gone?')}</w:del>", properties="<w:rPr><w:del/></w:rPr>"
        ),
        build_question(f"<w:ins>{build_run('Two?')}</w:ins>", "x", "y"),
        build_paragraph("Spread", properties='<w:pStyle w:val="H"/>'),
        build_question("Three?", "x", "y", list_id=2),
        build_paragraph("Answer key"),
        build_table(["Question", "Answer"], ["1", "B"], ["2", "A"], ["1", "B"]),
    )
    assert summarize_bank(bank) == ["One? [x | *y]", "Two? [*x | y]", "Three? [x | *y]"]
    assert [entry.category for entry in bank.entries] == [("Centre",), ("Centre",), ("Spread",)]
    assert bank.notes == ("The document has tracked changes, which were read as if accepted.",)


@pytest.mark.parametrize(
    "mark",
    [
        BOLD,
        '<w:rStyle w:val="Strong"/>',
        '<w:highlight w:val="yellow"/>',
        '<w:u w:val="single"/>',
        '<w:color w:val="FF0000"/>',
    ],
)
def test_consistent_formatting_marks_answers_and_is_not_printed(tmp_path, mark):
    bank = read_document(
        tmp_path,
        build_question(
            build_run("Is it ") + build_run("not", BOLD) + build_run(" so?"),
            "x",
            build_run("y", mark),
        ),
        build_question(build_run("Two?", BOLD), build_run("x", mark), "y"),
    )
    assert summarize_bank(bank) == ["Is it not so? [x | *y]", "Two? [*x | y]"]
    assert Styled("not", "bold") in bank.entries[0].stem[0].text
    assert [option.text for option in bank.entries[0].answer.options] == [("x",), ("y",)]
    assert "2 questions were read from" in bank.notes[0]


def test_formatting_that_contradicts_an_answer_is_not_trusted(tmp_path):
    bank = read_document(
        tmp_path,
        build_question("One?", "*x", build_run("y", BOLD)),
        build_question("Two?", build_run("x", BOLD), "y"),
    )
    assert bank.entries[0].answer.options[1].text == ("y",)
    assert summarize_bank(bank)[1].startswith("paragraph 4: only formatting (bold)")


def test_scripts_symbols_and_equations_become_maths(tmp_path):
    fraction = (
        '<m:oMath><m:f><m:num><m:r><m:rPr><m:sty m:val="bi"/></m:rPr><m:t>σ</m:t></m:r></m:num>'
        '<m:den><m:r><m:rPr><m:sty m:val="bi"/></m:rPr><m:t>n</m:t></m:r></m:den></m:f></m:oMath>'
    )
    stem = (
        build_run("Is H")
        + build_run("0", '<w:vertAlign w:val="subscript"/>')
        + build_run(": ")
        + build_run("m", '<w:rFonts w:ascii="Symbol"/>')
        + '<w:r><w:sym w:font="Symbol" w:char="F0B3"/></w:r>'
        + build_run("5?")
    )
    bank = read_document(
        tmp_path, build_question(stem, "<m:oMath><m:r><m:t>s</m:t></m:r></m:oMath>", fraction)
    )
    assert summarize_bank(bank) == [r"Is $H_{0}$: μ≥5? [$s$ | *$\frac{\sigma}{n}$]"]


def test_tables_hold_options_or_data(tmp_path):
    line_break = "<w:r><w:br/></w:r>"
    bank = read_document(
        tmp_path,
        build_paragraph("1. Use the table below."),
        build_table(["x", "y"], ["1.5", "2"]),
        build_table(["a.", "p", "c.", "r"], ["*b.", "q", "d.", "s"]),
        build_paragraph("2. Two?", line_break, "a. x", line_break, "b. y"),
        build_paragraph(build_run("Answer: B", "<w:vanish/>")),
        build_table(["3", "Three?"], ["", "*a. x"], ["", "b. y"]),
    )
    assert summarize_bank(bank) == [
        "Use the table below. ¶ <Table> [p | *q | r | s]",
        "Two? [x | *y]",
        "Three? [*x | y]",
    ]


@pytest.mark.parametrize(
    ("stem", "expected"),
    [
        ("What is the shape of this distribution?", "<Picture> ¶ What is the shape"),
        ("What is the shape?", "seems to need the picture or table at paragraph 4"),
    ],
)
def test_picture_above_question_is_attached_or_named(tmp_path, stem, expected):
    picture = build_paragraph('<w:r><w:drawing><blip r:embed="image"/></w:drawing></w:r>')
    first, second = (build_question(text, "*x", "y") for text in ("Which?", stem))
    summaries = summarize_bank(read_document(tmp_path, first, picture, second))
    assert summaries[0] == "Which? [*x | y]"
    assert expected in summaries[1]


@pytest.mark.parametrize(
    "rows",
    [
        [("1. mean", "a. middle"), ("2. median", "b. average")],
        [("Column A", "Column B"), ("1. mean", "a. middle"), ("2. median", "b. average")],
        [("___", "1.", "mean", "A.", "middle"), ("___", "2.", "median", "B.", "average")],
    ],
)
def test_table_of_two_lists_is_matching_question(tmp_path, rows):
    question = build_paragraph("3. It is the ____.") + build_paragraph("Answers: 1. b 2. a 3. F")
    bank = read_document(tmp_path, build_paragraph("Match them."), build_table(*rows), question)
    assert summarize_bank(bank)[0] == "Match them. [mean -> average | median -> middle]"
    assert len(bank.entries) == 2


def test_picture_is_cropped_as_in_word(tmp_path):
    drawing = '<w:r><w:drawing><blip r:embed="image"/><srcRect r="50000"/></w:drawing></w:r>'
    bank = read_document(tmp_path, build_question(build_run("Which?") + drawing, "*x", "y"))
    picture = bank.entries[0].stem[1]
    assert Image.open(BytesIO(bank.images.encode_image(picture.name))).size == (100, 100)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("<w:r><w:object/></w:r>", "MathType"),
        ("<w:r><w:drawing><chart/></w:drawing></w:r>", "chart"),
        ('<w:r><w:drawing><blip r:link="outside"/></w:drawing></w:r>', "linked"),
        (build_run("not", "<w:strike/>"), "struck through"),
    ],
)
def test_unreadable_content_rejects_only_its_question(tmp_path, content, reason):
    bank = read_document(
        tmp_path,
        build_question(build_run("One?") + content, "*x", "y"),
        build_question("Two?", "*x", "y"),
    )
    assert reason in bank.entries[0].reason
    assert summarize_bank(bank)[1] == "Two? [*x | y]"


def test_malformed_document_is_refused(tmp_path):
    with pytest.raises(ProbgenError, match="Word document is damaged"):
        read_document(tmp_path, "<w:p>")
