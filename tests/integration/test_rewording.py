"""Tests of prompt, model answer and opening overrides across the versions of an exam."""

import pytest
from scipy import stats
from support.helpers import (
    capture_cli_error,
    extract_text,
    generate_instances,
    get_correct_option,
    get_parts_by_id,
    read_record_json,
    write_exam,
    write_file,
)

import probgen
from probgen.inputs.exam import content_library
from probgen.services.editor.forms.problem import build_problem_form
from probgen.services.editor.toml_document import TomlDocument

LINE = {"type": "least-squares", "scenario": "bookstore-staff"}
BATTERIES = {"type": "normal", "scenario": "flashlight-batteries"}
INTERVAL = {"type": "one-mean", "task": "interval"}
NOT_SIGNIFICANT = {"type": "one-mean", "outcome": "not-significant"}
TWO_SIDED = {"type": "one-mean", "alternative": "two-sided"}
YES_OR_NO = [{"text": "Yes", "right": True}, {"text": "No"}]
AVERAGE_PROMPT = "We need a range for the average at {{at}}. Which interval gives it?"
VARYING_PYTHON_PROBLEM = """
from probgen.authoring import Options, problem_type

@problem_type("Multiples")
def multiples(q, options: Options, library):
    word, factor = q.varied("word", [("Double", 2), ("Triple", 3)])[0]
    q.given(a=int(q.rng.randint(10, 99)))
    q.formulas(f"b = {factor} * a")
    q.number("b", word + " {{a}}.")
"""


def copy_with_part_override(problem, part, **keys):
    table = {"type": problem} if isinstance(problem, str) else problem
    return table | {"parts": {part: keys}}


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        (
            copy_with_part_override(
                "sample-size", "halved_margin", prompt="And if the margin were halved?"
            ),
            "must give {{margin_change}}, which differs among versions",
        ),
        (
            copy_with_part_override("normal", "percentile", prompt="Find the {{rank}} quantile."),
            "{{value_to",
        ),
        (
            copy_with_part_override("normal", "z", prompt="Find the z-score of 72."),
            "must give {{value|x.amount}}",
        ),
        (copy_with_part_override("intervals", "which", prompt=AVERAGE_PROMPT), "Or set need,"),
        (
            copy_with_part_override(LINE, "prediction", prompt="Predict for ten staff."),
            "Or set at,",
        ),
        (
            copy_with_part_override("sample-size", "z_star", prompt="Find z at 95% confidence."),
            "set confidence",
        ),
        (
            copy_with_part_override("slope-test", "t_critical", prompt="Find it at the 1% level."),
            "for alpha",
        ),
        (
            copy_with_part_override(LINE, "slope", prompt="Find b to three decimal places."),
            "Set places to 3",
        ),
        (
            copy_with_part_override("slope-test", "conclusion", answer="Reject: p = {{p}}."),
            "Or set outcome,",
        ),
        (copy_with_part_override(LINE, "slope", marking=["Shows work"]), "marking has no effect"),
        (
            copy_with_part_override(LINE, "slope", mistakes={"2": "guessed"}),
            "mistakes has no effect",
        ),
        (copy_with_part_override(LINE, "equation", places=3), "places has no effect"),
        (copy_with_part_override("intervals", "which", shuffle=False), "shuffle has no effect"),
        (LINE | {"opening": "We chose 20 small branches."}, "Write {{n}}"),
        (LINE | {"type": "slope-test", "opening": "We chose 200 {{cases}}."}, "not the same in"),
        (
            BATTERIES | {"opening": "The mean is 4321, with an SD of 7."},
            "Write {{mu}} in place of 4321",
        ),
        (
            copy_with_part_override("one-mean", "conclusion", prompt="Say why we fail to reject."),
            '"not-signif',
        ),
        (
            copy_with_part_override("one-mean", "conclusion", marking=["Notes that p > 0.05"]),
            "gives a verdict",
        ),
        (
            copy_with_part_override(
                "slope-test", "conclusion", prompt="Say why it is significant."
            ),
            "a verdict",
        ),
        (
            copy_with_part_override(NOT_SIGNIFICANT, "conclusion", marking=["Rejects H0"]),
            '= "significant"',
        ),
        (
            copy_with_part_override(
                NOT_SIGNIFICANT, "own", prompt="Do you reject?", options=YES_OR_NO
            ),
            "verdict",
        ),
        (
            copy_with_part_override(TWO_SIDED, "p", prompt="Find the one-sided p-value."),
            "key's is two-sided",
        ),
        (copy_with_part_override("one-mean", "df", prompt="With n = 77, find df."), "Write {{n}}"),
        (
            copy_with_part_override("one-mean", "p", prompt="Find p for $t = -7.77$."),
            "reads as the answer t",
        ),
        (
            copy_with_part_override("one-mean", "t", prompt="Find t to the nearest tenth."),
            "places to 1",
        ),
        (
            copy_with_part_override("one-mean", "conclusion", marking=["Rejects H0"]),
            "gives a verdict",
        ),
        (
            copy_with_part_override("one-mean", "own", prompt="Do you reject?", options=YES_OR_NO),
            "gives a verdict",
        ),
        (
            copy_with_part_override("one-mean", "own", prompt="So?", answer="Reject it."),
            "gives a verdict",
        ),
        (
            copy_with_part_override(LINE, "own", prompt="Double b, to 4 d.p.", formula="2 * slope"),
            "places to 4",
        ),
        (
            copy_with_part_override(
                INTERVAL, "own", prompt="Width at 90% confidence?", formula="2 * margin"
            ),
            "0.95",
        ),
        (LINE | {"type": "slope-test", "opening": "Use α = 0.01."}, "the key uses for alpha"),
    ],
)
def test_build_rejects_override_that_contradicts_answer_key(capsys, problem, expected):
    assert expected in capture_cli_error(capsys, "build", write_exam(problem))


def test_prompt_override_with_placeholder_matches_key_in_every_version():
    problem = copy_with_part_override(
        "sample-size", "halved_margin", prompt="The margin is {{margin_change}}."
    )
    parts = [
        get_parts_by_id(instance)["halved_margin"] for instance in generate_instances(problem, 8)
    ]
    assert {(extract_text(part["task"]["prompt"]), get_correct_option(part)) for part in parts} == {
        ("The margin is halved.", "4 times as large"),
        ("The margin is cut to a third.", "9 times as large"),
        ("The margin is doubled.", "A quarter as large"),
        ("The margin is tripled.", "A ninth as large"),
    }


def test_prompt_override_for_pinned_option_applies_to_exam_but_not_practice():
    problem = copy_with_part_override(
        {"type": "intervals", "need": "mean"}, "which", prompt=AVERAGE_PROMPT
    )
    probgen.build(write_exam(problem, versions=4, practice=True), out="out", formats=["html"])
    for version in read_record_json("out")["versions"]:
        part = get_parts_by_id(version["problems"][0])["which"]
        assert extract_text(part["task"]["prompt"]).startswith("We need a range for the average")
        assert get_correct_option(part) == "A confidence interval for the mean"
    # There the need varies, so the teacher's prompt would contradict half of the solutions.
    practice = read_record_json("out", "practice-record.json")["versions"]
    assert practice and "We need a range" not in extract_text(practice)


def test_build_rejects_prompt_that_hard_codes_given(capsys):
    problem = {"type": "slope-test", "numbers": "realistic"}
    sxx = generate_instances(problem)[0]["givens"]["sxx"]
    exam = write_exam(copy_with_part_override(problem, "t", prompt=f"With Sxx = {sxx}, find t."))
    assert "Write {{sxx}}" in capture_cli_error(capsys, "build", exam)


def test_build_rejects_custom_answer_that_hard_codes_given(capsys):
    size = int(generate_instances("one-mean")[0]["givens"]["n"])
    exam = write_exam(
        copy_with_part_override("one-mean", "own", prompt="How many cases?", answer=size)
    )
    assert "Write {{n}}" in capture_cli_error(capsys, "build", exam)


def test_number_in_braces_is_printed_on_every_sheet():
    problem = copy_with_part_override(
        "one-mean", "df", prompt="Unlike the n = {{77}} in class, find df here."
    )
    prompts = {
        extract_text(get_parts_by_id(instance)["df"]["task"]["prompt"])
        for instance in generate_instances(problem, 3)
    }
    assert prompts == {"Unlike the n = 77 in class, find df here."}


def test_build_warns_of_constant_answer_and_scenario_dependent_prompt():
    scenario = generate_instances("least-squares")[0]["scenario"]
    case = content_library.load_scenarios()[scenario].case
    problem = copy_with_part_override(
        "least-squares", "why", prompt=f"Is each {case} one row?", options=YES_OR_NO
    )
    notes = " ".join(probgen.build(write_exam(problem), out="out", formats=["json"]).notes)
    assert f'Set scenario = "{scenario}"' in notes and '"why" has the same answer' in notes


def test_build_rejects_override_of_prompt_whose_template_varies(capsys):
    write_file("multiples.py", VARYING_PYTHON_PROBLEM)
    exam = write_exam(copy_with_part_override("multiples.py", "b", prompt="Double {{a}}, please."))
    assert "cannot be reworded" in capture_cli_error(capsys, "build", exam)


def test_model_answer_override_matches_verdict_of_each_version():
    answers = {"p < alpha": "Reject.", "p >= alpha": "Retain."}
    by_condition = generate_instances(
        copy_with_part_override("slope-test", "conclusion", answer=answers), 4
    )
    quoted = generate_instances(
        copy_with_part_override("slope-test", "conclusion", answer="Note: {{model_answer}}"), 4
    )
    verdicts = []
    for first, second in zip(by_condition, quoted, strict=True):
        t, df = (float(first["values"][name]["value"]) for name in ("t", "df"))
        verdicts.append(2 * stats.t.sf(abs(t), df) < 0.05)
        assert get_parts_by_id(first)["conclusion"]["answer"] == (
            "Reject." if verdicts[-1] else "Retain."
        )
        answer = get_parts_by_id(second)["conclusion"]["answer"]
        assert answer.startswith("Note: ") and ("we reject" in answer) == verdicts[-1]
    assert set(verdicts) == {True, False}


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        ({"type": "two-means"}, "Do the data give convincing evidence"),
        ({"type": "one-mean"}, "Do the data give convincing evidence"),
        ({"type": "slope-test"}, "significance level whether"),
        ({"type": "summary-statistics"}, "quartiles"),
        ({"type": "read-a-plot"}, "includes its left end"),
    ],
)
def test_opening_override_preserves_sentences_required_by_key(problem, expected):
    scenario = generate_instances(problem)[0]["scenario"]
    opening = "A study was done. Use the 5% significance level."
    (reworded,) = generate_instances(problem | {"scenario": scenario, "opening": opening})
    assert extract_text(reworded["intro"]).startswith(opening) and expected in extract_text(
        reworded["intro"]
    )


def test_build_accepts_opening_with_numbers_unrelated_to_givens():
    opening = "A chain founded in 1998 has 175 stores. We chose {{n}}, and test at the 5% level."
    (problem,) = generate_instances(LINE | {"type": "slope-test", "opening": opening})
    assert "1998 has 175 stores" in extract_text(problem["intro"])


def test_opening_override_requires_placeholder_for_varying_scenario_text(capsys):
    problem = {
        "type": "study-design",
        "scenario": generate_instances("study-design")[0]["scenario"],
    }
    exam = write_exam(problem | {"opening": "A survey was taken."})
    assert "Put {{story}} in your opening" in capture_cli_error(capsys, "build", exam)
    for reworded, usual in zip(
        generate_instances(problem | {"opening": "Read this. {{story}}"}, 3),
        generate_instances(problem, 3),
        strict=True,
    ):
        assert (
            extract_text(reworded["intro"]).strip()
            == f"Read this. {extract_text(usual['intro']).strip()}"
        )


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        ({"type": "one-mean", "task": "test", "ask": ["low"]}, 'task = "test" removes the part'),
        ({"type": "one-mean", "ask": ["z"]}, 'the part "z" needs sigma = true'),
        (
            {"type": "read-output", "predictors": 2, "parts": {"r": {"points": 2}}},
            'predictors = 2 removes the part "r"',
        ),
        ({"type": "one-mean", "data": "x.csv", "ask": ["t"]}, "needs the option null"),
        (
            {
                "type": "concepts",
                "topics": ["probability"],
                "parts": {"one_distant_store": {"points": 2}},
            },
            'the item "one_distant_store" is not drawn here',
        ),
        ({"type": "one-mean", "ask": ["lwo"]}, 'there is no part "lwo". Did you mean "low"?'),
    ],
)
def test_missing_part_error_names_the_option_that_removed_it(capsys, problem, expected):
    write_file("x.csv", "Wait\n4\n7\n5\n9\n6\n")
    assert expected in capture_cli_error(capsys, "build", write_exam(problem))


@pytest.mark.parametrize(
    "problem",
    [
        {"type": "choose-the-procedure"},
        {"type": "one-mean", "task": "both", "ask": ["parameter", "hypotheses", "high"]},
        {"type": "sums-of-squares"},
    ],
)
def test_editor_default_prompts_generate_identical_problems(problem):
    path = write_exam(problem, notation="econometrics")
    form = build_problem_form(TomlDocument(path, path.read_text("utf-8")), 0)
    edits = {part.id: {"prompt": part.fields[0].default} for part in form.parts if part.is_asked}
    assert edits
    expected = generate_instances(problem, 3, notation="econometrics")
    assert generate_instances(problem | {"parts": edits}, 3, notation="econometrics") == expected


def test_build_accepts_references_and_hypothetical_verdicts():
    parts = {
        "t": {"prompt": "Use formula 9.2 on page 25 to find t."},
        "conclusion": {"marking": ["Rejects H0 if p < 0.05, and not otherwise"]},
        "level": {"prompt": "Would the decision change at the 1% level?", "answer": "Compare."},
        "rule": {"prompt": "When do we reject H0?", "answer": "We reject for a small p-value."},
    }
    (problem,) = generate_instances({"type": "one-mean", "parts": parts})
    assert parts.keys() <= {part["id"] for part in problem["parts"]}
