"""Tests of the layout and pagination of question lists, without typesetting."""

from itertools import combinations

import pytest
from msgspec.structs import replace
from numpy.random import RandomState
from support import printed_questions as samples

from probgen.errors import ProbgenError
from probgen.inputs.banks.images import BankImages
from probgen.inputs.exam.bank.parts import build_part
from probgen.model.document import Picture
from probgen.model.record import ExamMetadata, Problem, Version
from probgen.writers.pdf.layout import SheetLayoutEngine
from probgen.writers.pdf.renderer import count_answer_boxes
from probgen.writers.questions.key_entries import build_key_entries
from probgen.writers.questions.sheet_items import (
    BUBBLE_SIZE,
    BoxItem,
    BubbleItem,
    LabelItem,
    TextItem,
)

METADATA = ExamMetadata(title="Quiz", barcodes=True)


def make_version(questions, seed=None, large_print=False):
    rng = None if seed is None else RandomState(seed)
    parts = [build_part(f"q{index}", question, 1, rng) for index, question in enumerate(questions)]
    if rng:
        parts = [parts[index] for index in rng.permutation(len(parts))]
    problem = Problem(
        id="bank",
        type="bank",
        scenario=None,
        number=1,
        title="Questions",
        values={},
        steps=(),
        parts=tuple(replace(part, label=str(number)) for number, part in enumerate(parts, 1)),
        intro=(),
        key_intro=(),
        givens={},
        printed={},
        formulas=(),
        is_question_list=True,
    )
    return Version(id="A", name=None, large_print=large_print, problems=(problem,))


def list_blocks(version, metadata=METADATA):
    sheet = SheetLayoutEngine(metadata).lay_out_sheet(version)
    return [block for page in sheet.pages for block in page]


def select_items(block, item_class):
    return [item for item in block.items if isinstance(item, item_class)]


@pytest.fixture(scope="module")
def questions():
    return samples.list_questions_of_each_kind() + samples.list_untidy_questions(BankImages())


def test_25_questions_fill_three_pages_in_any_order():
    engine, questions = SheetLayoutEngine(METADATA), samples.list_plain_questions(25)
    assert {engine.count_pages(make_version(questions, seed)) for seed in range(10)} == {3}


def test_options_are_in_four_columns_two_columns_or_a_list():
    _, *blocks = list_blocks(make_version(samples.list_plain_questions(3)))
    column_counts = [len({item.left for item in select_items(b, BubbleItem)}) for b in blocks]
    assert column_counts == [4, 2, 1]


def test_heading_states_equal_points_once():
    version = make_version(samples.list_plain_questions(2))
    heading, question, _ = list_blocks(version)
    assert (heading.title, heading.points) == ("1–2. Questions", "2 points, 1 each")
    assert "[1]" not in str(question.items)
    (problem,) = version.problems
    problem = replace(problem, parts=(problem.parts[0], replace(problem.parts[1], points=3)))
    heading, question, _ = list_blocks(replace(version, problems=(problem,)))
    assert heading.points == "4 points"
    assert "[1]" in str(question.items)


@pytest.mark.parametrize(("is_compact", "large_print"), [(0, 0), (1, 0), (0, 1)])
def test_items_stay_in_their_block_and_do_not_overlap(questions, is_compact, large_print):
    version = make_version(questions, 1, bool(large_print))
    sheet = SheetLayoutEngine(replace(METADATA, compact=bool(is_compact))).lay_out_sheet(version)
    box_count = 0
    for page in sheet.pages:
        assert sum(block.height for block in page) * sheet.scale < 245.4
        for block in page:
            bubbles, boxes = select_items(block, BubbleItem), select_items(block, BoxItem)
            box_count += len(bubbles) + len(boxes)
            sized_items = select_items(block, TextItem) + [b for b in boxes if b.style != "none"]
            rectangles = [(i.left, i.top, i.left + i.width, i.top + i.height) for i in sized_items]
            rectangles += [
                (i.left, i.top, i.left + BUBBLE_SIZE, i.top + BUBBLE_SIZE) for i in bubbles
            ]
            for _, _, right, bottom in rectangles:
                assert right <= sheet.width + 0.1
                assert bottom <= block.height + 0.1
            for a, b in combinations(rectangles, 2):
                assert min(a[2] - b[0], b[2] - a[0], a[3] - b[1], b[3] - a[1]) < 0.11
    assert box_count == sum(count_answer_boxes(version))


def test_each_question_is_one_block_with_its_pictures(questions):
    _, *blocks = list_blocks(make_version(questions, 2))
    assert len(blocks) == len(questions)


def test_matching_table_taller_than_a_page_repeats_its_options(questions):
    question = next(q for q in questions if len(getattr(q.answer, "pairs", ())) == 12)
    blocks = list_blocks(make_version([question], large_print=True))
    table_blocks = [block for block in blocks if select_items(block, BubbleItem)]
    assert len(table_blocks) > 1
    for block in table_blocks:
        assert [item.text for item in select_items(block, LabelItem)].count("L") == 2


def test_credit_rule_is_stated_once_and_select_all_bubbles_are_square():
    blocks = list_blocks(make_version(samples.list_questions_of_each_kind()))
    assert str(blocks).count("Selecting everything earns nothing") == 1
    shapes = [{item.is_square for item in select_items(block, BubbleItem)} for block in blocks]
    assert shapes[1:6] == [{False}, {False}, {True}, {True}, {False}]


def test_compact_sheet_does_not_depend_on_earlier_sheets():
    metadata = replace(METADATA, compact=True)
    version, engine = make_version(samples.list_plain_questions(30), 3), SheetLayoutEngine(metadata)
    engine.lay_out_sheet(make_version(samples.list_plain_questions(3)))
    assert engine.lay_out_sheet(version) == SheetLayoutEngine(metadata).lay_out_sheet(version)


def test_page_limit_error_estimates_questions_to_drop():
    version = make_version(samples.list_plain_questions(25))
    with pytest.raises(ProbgenError, match=r'drop about \d questions of "bank"'):
        list_blocks(version, replace(METADATA, most_pages=2))


@pytest.mark.parametrize("template_name", ["typst/sheet.typ", "latex/sheet.tex"])
def test_sheet_template_without_question_macros_is_refused(template_name):
    metadata = replace(METADATA, design={template_name: b"<% block body %><% endblock %>"})
    with pytest.raises(ProbgenError, match=f"{template_name}.*cannot print a question bank"):
        list_blocks(make_version(samples.list_plain_questions(1)), metadata)


def test_key_keeps_only_the_picture_of_the_correct_option(questions):
    question = next(q for q in questions if "Which is skewed?" in str(q.stem))
    (entry,) = build_key_entries(make_version([question], 4).problems[0])
    pictures = [block.name for block in entry.stem if isinstance(block, Picture)]
    assert pictures == [question.answer.options[0].exhibit[0].name]
