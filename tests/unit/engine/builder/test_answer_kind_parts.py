"""Tests of select-all, short-text and matching parts, and of `show` and `solution`."""

import pytest

from probgen.errors import ProbgenError
from tests.support.helpers import extract_text, generate_instances, write_file
from tests.support.problem_files import generate_file_instances

PAIRS = [["Mean", "Centre"], ["Median", "Centre"], ["IQR", "Spread"], ["Skewness", "Shape"]]


def build_options(right_count, wrong_count):
    return [{"text": f"Yes {index}", "right": True} for index in range(right_count)] + [
        {"text": f"No {index}", "why": "It is wrong."} for index in range(wrong_count)
    ]


def generate_parts(versions=1, **keys):
    problem = {"type": "question", "parts": {"own": {"prompt": "Which?", **keys}}}
    return [instance["parts"][0] for instance in generate_instances(problem, versions)]


def list_selected_options(part):
    return [extract_text(part["task"]["options"][ord(key) - ord("A")]) for key in part["answer"]]


def test_select_all_answer_has_the_correct_letters_in_order():
    parts = generate_parts(6, options=build_options(2, 3), multiple=True)
    for part in parts:
        assert (part["kind"], part.get("right")) == ("multiple", None)
        assert list(part["answer"]) == sorted(part["answer"])
        assert sorted(list_selected_options(part)) == ["Yes 0", "Yes 1"]
        assert len(part["mistakes"]) == 3
    assert len({part["answer"] for part in parts}) > 1


def test_select_all_with_conditions_always_has_a_right_and_a_wrong_option():
    options = [{"text": f"Over {limit}", "right": f"k > {limit}"} for limit in (2, 4, 6)]
    part = {"id": "own", "prompt": "Which?", "options": options, "multiple": True}
    for problem in generate_file_instances(
        12, text="It is {{k}}.", givens={"k": {"range": [1, 8]}}, part=[part]
    ):
        k = int(problem["givens"]["k"])
        assert 2 < k <= 6
        assert sorted(list_selected_options(problem["parts"][0])) == [
            f"Over {limit}" for limit in (2, 4) if k > limit
        ]


@pytest.mark.parametrize(("multiple", "right_counts"), [(False, {1}), (True, {1, 2, 3})])
def test_show_samples_right_and_wrong_options(multiple, right_counts):
    options = [*build_options(3, 4), {"text": "None of the above"}]
    parts = generate_parts(20, options=options, show=5, multiple=multiple)
    assert {len(part["answer"]) for part in parts} == right_counts
    shown = set()
    for part in parts:
        texts = list(map(extract_text, part["task"]["options"]))
        assert (len(texts), texts[-1]) == (5, "None of the above")
        assert [text for text in texts if text.startswith("Yes")] == list_selected_options(part)
        shown.update(texts)
    assert len(shown) == len(options)


@pytest.mark.parametrize("keys", [{}, {"shuffle": False}, {"show": 3}])
def test_matching_answer_pairs_each_premise_with_its_option(keys):
    for part in generate_parts(4, pairs=PAIRS, distractors=["Size"], **keys):
        premises = list(map(extract_text, part["task"]["premises"]))
        assert (part["kind"], len(premises)) == ("matching", keys.get("show", 4))
        assert list_selected_options(part) == [dict(PAIRS)[premise] for premise in premises]
        assert sorted(map(extract_text, part["task"]["options"])) == sorted(
            {*list_selected_options(part), "Size"}
        )


def test_short_text_spellings_are_literal_and_include_a_short_model_answer():
    (part,) = generate_parts(accept=["a*b*c", "Q_2"], answer="The median.", case_sensitive=True)
    assert (part["kind"], part["task"].get("room", 0)) == ("text", 0)
    assert part["spellings"] == ["The median", "a*b*c", "Q_2"]
    assert (part["answer"], part["is_case_sensitive"]) == ("The median", True)


def test_short_text_selects_spellings_by_condition():
    accept = {"k < 0": ["below {{k}}", "negative"], "k >= 0": "positive"}
    part = {"id": "sign", "prompt": "Sign?", "accept": accept}
    for problem in generate_file_instances(
        6, text="It is {{k}}.", givens={"k": {"range": [-3, 3]}}, part=[part]
    ):
        k = int(problem["givens"]["k"])
        expected = [f"below {k}", "negative"] if k < 0 else ["positive"]
        assert problem["parts"][0]["spellings"] == expected


def test_part_solution_is_in_the_working_and_not_in_the_task():
    (part,) = generate_parts(answer=2.5, solution="Halve *five*.")
    assert "Halve five." in extract_text(part["solution"]["working"])
    assert "Halve" not in extract_text(part["task"])


def test_python_problem_adds_each_kind():
    write_file(
        "kinds.py",
        "from probgen.authoring import Option, Options, problem_type\n"
        "@problem_type('Kinds')\n"
        "def kinds(q, options: Options, library):\n"
        "    'Every kind.'\n"
        "    q.choice('a', 'Which?', [Option('x', True), Option('y')], multiple=True)\n"
        "    q.short_text('b', 'Name it.', ['mode'])\n"
        "    q.matching('c', 'Match.', [('p', 'u'), ('q', 'v')])\n",
    )
    (problem,) = generate_instances("kinds.py")
    assert [part["kind"] for part in problem["parts"]] == ["multiple", "text", "matching"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"options": build_options(2, 1)}, "are both right.*multiple = true"),
        ({"options": build_options(2, 0), "multiple": True}, "every option.*Add a wrong option"),
        ({"options": build_options(1, 12)}, "13 options, and the limit is 12.*set show"),
        ({"options": build_options(1, 2), "show": 4}, "show is 4, but.*has 3 options"),
        ({"options": build_options(3, 2), "show": 4}, "needs 1 right and 3 wrong"),
        ({"options": [*build_options(1, 2), {"text": "Both A and B"}], "show": 3}, "refers to"),
        ({"answer": "So.", "multiple": True}, "multiple, which needs options"),
        ({"pairs": PAIRS[:1]}, "at least two pairs"),
        ({"pairs": [*PAIRS, ["IQR", "Size"]]}, 'premise "IQR" twice'),
        ({"pairs": PAIRS, "distractors": ["Shape"]}, 'distractor "Shape"'),
        ({"pairs": PAIRS[:2]}, "same option in every pair"),
        ({"accept": [" "]}, "accept cannot hold"),
        ({"accept": ["$\\mu$"]}, "without TeX maths"),
        ({"accept": ["mode"], "places": 2}, "short text, so places would have no effect"),
    ],
)
def test_invalid_part_raises_error_that_names_the_cause(keys, message):
    with pytest.raises(ProbgenError, match=message):
        generate_parts(**keys)
