"""Tests of banks in spreadsheets, and of flashcards."""

from datetime import date

import pytest
from openpyxl import Workbook
from support.bank_summaries import read_text_bank, summarize_bank, summarize_blocks

from probgen.inputs.banks.reader import read_bank

EXPECTED = ["Resistant? [mean | *median | range]", "Spread? [*IQR | mode]"]
CARDS = ["the middle value [term: median]", "largest minus smallest [term: range]"]


@pytest.mark.parametrize(
    "text",
    [
        "Question,A,B,C,Answer\nResistant?,mean,median,range,B\nSpread?,IQR,mode,,a",
        "Quiz 3;;\n\nQuestion #;Question Text;Option 1;Option 2;Option 3;Correct Answer(s)\n"
        "1;Resistant?;mean;median;range;2\n2;Spread?;IQR;mode;;1\n3;;;;;",
        "Key\tStem\tChoice A\tChoice B\tChoice C\nmedian\tResistant?\tmean\tmedian\trange\n"
        "iqr\tSpread?\tIQR\tmode",
        "question,answer 1,answer 2,answer 3\nResistant?,mean,*median,range\nSpread?,IQR*,mode",
        'Question,Options,Answer\nResistant?,"A) mean\nB) median\nC) range",B\nSpread?,IQR; mode,A',
        "Resistant?,mean,median,range,B\nSpread?,IQR,mode,,A",
        "1,Resistant?,median,mean,median,range\n2,Spread?,IQR,IQR,mode",
        "Resistant?\tmean\t*median\trange\nSpread?\t*IQR\tmode",
    ],
)
@pytest.mark.parametrize("name", ["bank.csv", "bank.txt"])
def test_table_reads_layout(tmp_path, text, name):
    bank = read_text_bank(tmp_path, text, name)
    assert (bank.format_name, summarize_bank(bank)) == ("spreadsheet", EXPECTED)


def test_correct_column_does_not_fix_the_answer_position(tmp_path):
    rows = "".join(f"Q{number}?,yes,no,maybe,None of the above\n" for number in range(12))
    bank = read_text_bank(tmp_path, f"Question,Correct,Wrong 1,Wrong 2,Wrong 3\n{rows}", "b.csv")
    assert {line.partition(" ")[2].count("*yes") for line in summarize_bank(bank)} == {1}
    assert len({line.partition(" ")[2] for line in summarize_bank(bank)}) > 2
    assert all(line.endswith("None of the above]") for line in summarize_bank(bank))


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("How many?,2,3,4,2", "could be the number of one option or the text"),
        ("Grade?,B,A,C,A", "could be the letter"),
        ("How many?,10,20,30,3", "not the text of an option"),
        ("Which?,x,,z,B", "option that is empty"),
        ("Which?,x,y,z,", "no right answer"),
        ("Which, then?,x,y,z,A", "more cells than the header"),
        ("Which?,#NAME?,y,z,y", "#NAME?"),
        (",x,y,z,x", "no question text"),
    ],
)
def test_table_rejects_only_the_faulty_row(tmp_path, row, reason):
    text = (
        f"Question,A,B,C,Answer\nResistant?,mean,median,range,median\n{row}\nSpread?,IQR,mode,,IQR"
    )
    first, rejection, last = summarize_bank(read_text_bank(tmp_path, text, "bank.csv"))
    assert [first, last] == EXPECTED
    assert rejection.startswith("row 3: ")
    assert reason in rejection


def test_table_rejects_numbers_that_count_from_zero(tmp_path):
    bank = read_text_bank(tmp_path, "Question,A,B,Answer\nOne?,x,y,0\nTwo?,x,y,1", "bank.csv")
    assert [line[:5] for line in summarize_bank(bank)] == ["row 2", "row 3"]


def test_workbook_reads_tabs_types_and_fields(tmp_path):
    workbook = Workbook()
    workbook.active.title = "Read me"
    workbook.active.append(["Fill in the next tab."])
    sheet = workbook.create_sheet("Week 1")
    for row in (
        ["Type", "Question", "A", "B", "C", "Answer", "Topic", "Points", "Feedback", "Author"],
        ["MR", "Pick.", 1.5, 2.5, 3.5, "A, C", "Centre/Mean", 2, "See notes.", "Kim"],
        ["TF", "It is so.", None, None, None, False],
        [None, "Find z.", None, None, None, 1.96],
        ["Short answer", "Name it.", None, None, None, "mean; average"],
        ["Matching", "Match.", "s = SD", "n = size"],
        ["MC", "Half?", date(2026, 1, 2), "1/3", None, "A", "Centre/Mean"],
    ):
        sheet.append(row)
    workbook.save(tmp_path / "bank.xlsx")
    bank = read_bank(tmp_path / "bank.xlsx")
    assert summarize_bank(bank)[:5] == [
        "Pick. [all: *1.5 | 2.5 | *3.5]",
        "It is so. [True | *False]",
        "Find z. [number: 1.955..1.965]",
        "Name it. [text: mean | average]",
        "Match. [s -> SD | n -> size]",
    ]
    assert summarize_bank(bank)[5].startswith('tab "Week 1", row 7: the spreadsheet has turned')
    first = bank.entries[0]
    assert (first.category, first.points) == (("Week 1", "Centre", "Mean"), 2)
    assert summarize_blocks(first.feedback) == "See notes."
    assert '"Read me"' in bank.notes[0]
    assert '"Author"' in bank.notes[1]


@pytest.mark.parametrize(
    "text",
    [
        "median\tthe middle value\nrange\tlargest minus\nsmallest\n",
        "median - the middle value\n\nrange - largest minus smallest",
        "median,the middle value\nrange,largest minus smallest",
        "median\tthe middle value;range\tlargest minus smallest;",
        "Definition,Term\nthe middle value,median\nlargest minus smallest,range",
        '#separator:Semicolon\nmedian;"the middle value"\nrange;largest minus smallest',
        "#separator:tab\n#html:true\n#guid column:1\n#tags column:4\n"
        '"#x"\tmedian\tthe&nbsp;middle value\t\ny\t<div>range</div>\tlargest minus smallest\t',
    ],
)
def test_flashcards_read_export(tmp_path, text):
    bank = read_text_bank(tmp_path, text)
    assert bank.format_name == "flashcards"
    assert [line.replace("\xa0", " ") for line in summarize_bank(bank)] == CARDS


def test_quizlet_quotes_are_text(tmp_path):
    bank = read_text_bank(
        tmp_path, 'mode\t"most common, or "peak\nrange\tmax, less min, say\nMean\n'
    )
    assert summarize_bank(bank) == [
        '"most common, or "peak [term: mode]',
        "max, less min, say [term: range]",
        "line 3: it has only one side. Give a term and its definition",
    ]


def test_anki_reads_decks_prompts_and_cloze(tmp_path):
    bank = read_text_bank(
        tmp_path,
        '#separator:tab\n#html:true\n#deck column:1\nStats::Centre\t"What is\n[$]\\mu[/$]?"\tmean\n'
        "Stats\tThe {{c1::mode::hint}} is a peak.\t\nStats\tWhich?\t[sound:a.mp3]\n",
    )
    assert summarize_bank(bank) == [
        "What is $\\mu$? [term: mean]",
        "The _____ is a peak. [term: mode]",
        "line 7: it has a sound, which cannot be printed",
    ]
    assert bank.entries[0].category == ("Stats", "Centre")
