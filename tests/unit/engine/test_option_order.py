"""Tests of the classification and ordering of options that refer to other options."""

import pytest
import tomlkit
from support.helpers import (
    capture_cli_error,
    extract_text,
    generate_instances,
    get_correct_option,
    write_exam,
    write_file,
)

from probgen.engine.builder.option_order import OptionReferenceKind, classify_reference
from probgen.inputs.exam import content_library

PYTHON_SOURCE = """from probgen.authoring import *
@problem_type("Own")
def own(q, options, library):
    q.choice("pick", "Which?", [Option(text, text == {!r}) for text in {!r}])
"""


def collect_option_orders(source, texts, right_text):
    """Return the distinct option orders in 12 versions of a multiple-choice part.

    `source` selects where the part is defined: "exam", "python" or "concept".
    """
    settings = {}
    if source == "exam":
        options = [{"text": text, "right": text == right_text} for text in texts]
        problem = {"type": "question", "parts": {"pick": {"prompt": "Which?", "options": options}}}
    elif source == "python":
        problem = str(write_file("own.py", PYTHON_SOURCE.format(right_text, texts)))
    else:
        wrong = [{"text": text, "why": "No."} for text in texts if text != right_text]
        item = {"topic": "line", "kind": "choice", "question": "Which?", "wrong": wrong}
        write_file("items.toml", tomlkit.dumps({"pick": item | {"answer": right_text}}))
        problem, settings = {"type": "concepts", "items": ["pick"]}, {"concepts": "items.toml"}
    parts = [instance["parts"][0] for instance in generate_instances(problem, 12, **settings)]
    assert {get_correct_option(part) for part in parts} == {right_text}
    return {tuple(map(extract_text, part["task"]["options"])) for part in parts}


@pytest.mark.parametrize(
    ("expected_reference", "texts"),
    [
        (
            OptionReferenceKind.BY_LETTER,
            ["Both A and B", "both a and b", "(a) and (c) only", "A, B, and C", "Neither A nor B.",
             "B only", "Options 1 and 2", "**Both** A & B", "The first two", "Same as B"],
        ),
        (
            OptionReferenceKind.BY_LETTER,
            ["The first two are both right", "Both 1 and 2", "Both", "Neither.", "Either", "None",
             "All three", "Both are true", "Neither is correct", "Neither one", "They are all true",
             "Both statements are false", "All answers are correct", "None of the options",
             "1 and 3", "(1) and (2) only", "#1 & #2", "1, 2, and 3", "2 only", "Only 2",
             "II and III", "(i) and (ii)", "A+B", "A/C", "A, B", "a) and b)", "A through C",
             "both a and b are plausible", "All except C", "A is true, but B is not", "Not A",
             "The second option", "The first and the third", "Only the first", "The latter",
             "The last 2 are wrong", "The previous two", "The two above", "Same as above",
             "The opposite of the previous answer", "More than one of these", "Everything above",
             "None of the reasons listed", "All of the above reasons", "Both, depending on n",
             "Option two", "It could be either"],
        ),
        (
            OptionReferenceKind.TO_ALL,
            ["All of the above", "ALL THE ABOVE.", "Both of these are true"],
        ),
        (
            OptionReferenceKind.TO_NONE,
            ["None of these", "None of the other answers", "Neither of the above"],
        ),
        (
            OptionReferenceKind.ABSENT,
            ["A and B are independent", "$P(A or B)$", "A larger sample", "Both of these variables",
             "All of the residuals", "Plot B", "All of the values above the mean",
             "Between 1 and 2", "The first quartile", "1.5", "2", "Both variables are skewed"],
        ),
    ],
)  # fmt: skip
def test_classify_reference_returns_expected_kind(expected_reference, texts):
    assert {text: classify_reference(text) for text in texts} == dict.fromkeys(
        texts, expected_reference
    )


def test_classify_reference_returns_absent_for_built_in_concept_options():
    items = [item for item in content_library.load_concept_items().values() if item.kind != "short"]
    texts = [text for item in items for text in (item.answer, *(w.text for w in item.wrong))]
    texts += [text for item in items for text in (*item.spare, *(p.match for p in item.pairs))]
    assert not [text for text in texts if classify_reference(text)]


@pytest.mark.parametrize("source", ["exam", "python", "concept"])
@pytest.mark.parametrize(
    "references", [["Both A and B"], ["The first two are both right"], ["Both", "Neither"]]
)
def test_choice_is_not_shuffled_if_option_refers_to_positions(source, references):
    texts = ["Mean", "Mode", *references]
    assert collect_option_orders(source, texts, references[0]) == {tuple(texts)}


@pytest.mark.parametrize("source", ["exam", "python", "concept"])
def test_shuffle_options_preserves_indexes_of_all_and_none_options(source):
    texts = ["Mean", "Mode", "Median", "All of the above", "None of these"]
    orders = collect_option_orders(source, texts, "All of the above")
    assert {order[3:] for order in orders} == {("All of the above", "None of these")}
    assert len(orders) > 2


def test_shuffle_options_moves_no_option_across_group_reference():
    texts = ["Mean", "Mode", "Both of the above", "Range"]
    assert {order[2:] for order in collect_option_orders("exam", texts, "Range")} == {(*texts[2:],)}


def test_build_rejects_shuffle_if_option_refers_to_letters(capsys):
    options = [{"text": "Mean"}, {"text": "Mode"}, {"text": "Both A and B", "right": True}]
    parts = {"pick": {"prompt": "Which?", "options": options, "shuffle": True}}
    exam = write_exam({"type": "question", "parts": parts})
    assert 'the meaning of the option "Both A and B"' in capture_cli_error(capsys, "build", exam)
