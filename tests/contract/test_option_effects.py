"""Tests of design rule 9: every key changes the output, raises an error or produces a note."""

import re
from pathlib import Path

import pytest
import tomlkit
from msgspec import inspect
from PIL import Image
from support.helpers import read_record_json, write_exam, write_file

import probgen
from probgen.engine.builder.part_spec import PartSpec
from probgen.engine.builder.problem_type import Options
from probgen.errors import ProbgenError
from probgen.inputs.exam.problem_schema import FormulaSpec, GivenSpec, ProblemFile
from probgen.inputs.exam.settings import ExamSettings
from probgen.inputs.toml_file import get_struct_fields, get_type_info, list_union_members
from probgen.topics.common.base.concept_item import ANSWER_KEYS
from probgen.topics.registry import TYPE_IDS, get_built_in_type

DATA_FILES = {
    "line": "a,b\n" + "".join(f"{n + 10},{3 * n + n * n % 7 + 20}\n" for n in range(12)),
    "pairs": "a,b\n" + "".join(f"{n + 10},{n + n * n % 7 + 9}\n" for n in range(12)),
    "sample": "a\n" + "".join(f"{n * n % 17 + 20}\n" for n in range(14)),
    "groups": "a,g\n" + "".join(f"{n * n % 17 + 20},{'PQ'[n % 2]}\n" for n in range(16)),
    "categories": "a\n" + "yes\n" * 34 + "no\n" * 26,
    "table": "a,g\n" + "yes,P\n" * 30 + "no,P\n" * 15 + "yes,Q\n" * 18 + "no,Q\n" * 27,
}
RESULT_FIELDS = ("title", "intro", "key_intro", "data", "parts", "formulas")
"""Fields of a recorded problem. Givens are excluded, since one may be unused."""
FREE_FORM_VALUES = {
    "scenario": ["no-such-scenario"],
    "data": ["missing.csv"],
    **{key: ["missing"] for key in ("x", "y", "by", "frequency", "success")},
    "ignore": [["missing"]],
    "sample": [5],
    "at": [15, 16],
    "null": [0.4, 0.3],
    "null_slope": [1, 2],
    "sigma": [4, 5],
    "alpha": [0.01],
    "confidence": [0.9, 0.99],
    "shares": [[0.3, 0.7]],
    "items": [["no-such-item"]],
}


def build_output_and_notes(*problems, formats=("json",), **settings):
    """Build an exam and return (recorded output, joined notes), or None on ProbgenError."""
    try:
        result = probgen.build(write_exam(*problems, **settings), out="out", formats=formats)
    except ProbgenError:
        return None
    record = read_record_json("out")
    for version in record["versions"]:
        del version["code"]
        version["problems"] = [
            {key: problem.get(key) for key in RESULT_FIELDS} for problem in version["problems"]
        ]
    return (record["exam"] | {"build": None}, record["versions"]), " ".join(result.notes)


def list_test_values(key, field):
    """Return non-default values with which to test the option `key`, whose type is in `field`."""
    kind = list_union_members(get_type_info(field.type))[0]
    if isinstance(kind, inspect.BoolType):
        values = [True, False]
    elif isinstance(kind, inspect.LiteralType):
        values = list(kind.values)
    elif key in FREE_FORM_VALUES:
        return FREE_FORM_VALUES[key]
    elif isinstance(kind, inspect.ListType):
        return [list(list_union_members(kind.item_type)[0].values[:2])]
    else:
        start = kind.ge if field.default is None else field.default
        values = [value for value in (start + 2, start + 1, start - 1) if value <= kind.le]
    return [value for value in values if value != field.default][: 1 + (field.default is None)]


def build_problem_contexts(type_id):
    """Return problem lists by context name. The last problem of each list has `type_id`."""
    options, problem = get_built_in_type(type_id).options(), {"type": type_id}
    contexts = {"alone": [problem]}
    issued, _ = build_output_and_notes(problem)
    first_part = issued[1][0]["problems"][0]["parts"][0]["id"]
    if type_id == "concepts":
        contexts["items"] = [problem | {"items": list_concept_ids()}]
    else:
        contexts["ask"] = [problem | {"ask": [first_part]}]
    if hasattr(options, "data"):
        layout = options.layout
        contexts["data"] = [
            problem | {"data": str(write_file(f"{layout}.csv", DATA_FILES[layout]))}
        ]
    if options.can_follow:
        root_type_id = (
            type_id if hasattr(options, "scenario_kinds") and options.scenario_kinds else None
        )
        first = {"type": root_type_id or "least-squares", "id": "first"}
        if root_type_id:
            first["ask"] = [first_part]
        contexts["follows"] = [first, problem | {"follows": "first"}]
    return contexts


def list_concept_ids():
    return [item.id for item in probgen.catalogue("residual").concepts[:2]]


def has_effect_in_some_version(key, field, earlier_problems, problem):
    """Return whether two values of the option `key` give different output, or only one builds."""
    values = getattr(list_union_members(get_type_info(field.type))[0], "values", ())
    results = [
        build_output_and_notes(*earlier_problems, problem | {key: v}, versions=6) for v in values
    ]
    issued = [result[0] for result in results if result]
    return len(issued) == 1 or any(version != issued[0] for version in issued)


def find_ignored_options(type_id, *, every_context=False):
    """Yield (key, context name, is_reported) for each option that does not change the output.

    Unless `every_context`, each option is tested in one context, assigned round-robin.
    """
    fields = get_struct_fields(get_built_in_type(type_id).options)
    keys = [key for key in fields if key not in get_struct_fields(Options)]
    outcomes = {
        name: (context_problems, build_output_and_notes(*context_problems))
        for name, context_problems in build_problem_contexts(type_id).items()
    }
    usable = [(name, *outcome) for name, outcome in outcomes.items() if outcome[1]]
    for index, key in enumerate(keys, TYPE_IDS.index(type_id)):
        values = list_test_values(key, fields[key])
        for name, (*earlier, problem), base in (
            usable if every_context else [usable[index % len(usable)]]
        ):
            results = [build_output_and_notes(*earlier, problem | {key: value}) for value in values]
            if not results or None in results:
                continue
            if all(issued == base[0] for issued, _ in results):
                is_reported = all(re.search(rf"\b{key}\b", notes) for _, notes in results)
                if is_reported or not has_effect_in_some_version(
                    key, fields[key], earlier, problem
                ):
                    yield key, name, is_reported
            elif len(results) == 1:
                assert f"{key} has no effect" not in results[0][1], (key, name)


@pytest.mark.parametrize("type_id", TYPE_IDS)
def test_each_type_option_changes_output_or_is_reported_in_notes(type_id):
    assert not [
        ignored_option for ignored_option in find_ignored_options(type_id) if not ignored_option[2]
    ]


@pytest.mark.parametrize(
    ("problem", "expected_note"),
    [
        (
            {"type": "least-squares", "data": "line.csv", "n": 12},
            "have no effect: n",
        ),
        ({"type": "slope-test", "ask": ["se_slope"], "confidence": 0.9}, "confidence has no"),
        ({"type": "concepts", "items": ["own"], "topics": ["line"]}, "topics has no effect"),
        ({"type": "concepts", "items": ["own"], "scenario": "frozen-yogurt"}, "scenario has no"),
        ({"type": "concepts", "multiple_choice": True}, "multiple_choice has no effect"),
        (
            {"type": "question", "draw": 2, "parts": {"a": {"prompt": "A?", "answer": 1}}},
            "draw has",
        ),
    ],
)
def test_build_and_check_report_option_without_effect(problem, expected_note):
    write_file("line.csv", DATA_FILES["line"])
    write_file(
        "items.toml", '[own]\ntopic = "line"\nkind = "short"\nquestion = "Why?"\nanswer = "So."'
    )
    assert expected_note in build_output_and_notes(problem, concepts="items.toml")[1]
    assert expected_note in " ".join(probgen.check("exam.toml", seeds=1).notes)


def test_build_rejects_concept_count_that_contradicts_items():
    exam = write_exam({"type": "concepts", "items": list_concept_ids(), "count": 6})
    with pytest.raises(ProbgenError, match="count is 6, but items lists 2"):
        probgen.build(exam, out="out", formats=["json"])


def test_build_reports_no_unused_key_in_starter_exam():
    probgen.init("exam.toml")
    assert "no effect" not in " ".join(probgen.build("exam.toml", formats=["json"]).notes)


FIXED_QUESTION = {"type": "question", "parts": {"why": {"prompt": "Why?", "answer": "Because."}}}
SETTING_VALUES = {
    **dict.fromkeys(("title", "course", "date", "instructions"), "Other"),
    "versions": 2,
    "spares": 1,
    "pages": 3,
    "mistake_credit": 0.5,
    "encoding": "utf-16",
    "roster": "class.csv",
    "roster_columns": {"id": "Code"},
    "leave_out": ["Al Wu"],
    "redraw": ["Z"],
    "pools": {"extra": 1},
    "notation": "a-level",
    "symbols": {"slope": "m"},
    "scenarios": "empty.toml",
    "concepts": "empty.toml",
    "templates": "mine",
    "preamble": "macros.tex",
    "logo": "crest.png",
    "engine": "latex",
}
SETTINGS_OUTSIDE_RECORD = {"seed", "lms_only"}
"""Every test covers `seed`, and test_lms.py covers the other setting."""


@pytest.mark.parametrize("has_roster", [False, True])
def test_each_exam_setting_changes_output_or_is_reported_in_notes(has_roster):
    write_file("class.csv", "Name,Code\nBo Wu,1\nAl Ek,2\n")
    (
        write_file("empty.toml", ""),
        write_file("macros.tex", "%"),
        write_file("mine/html/page.html", ""),
    )
    Image.new("RGB", (4, 4)).save("crest.png")
    context = {"roster": "class.csv"} if has_roster else {}
    base, ignored = build_output_and_notes(FIXED_QUESTION, **context), []
    for key, field in get_struct_fields(ExamSettings).items():
        if key not in {*SETTINGS_OUTSIDE_RECORD, *context}:
            value = SETTING_VALUES.get(key) or list_test_values(key, field)[0]
            outcome = build_output_and_notes(FIXED_QUESTION, **context | {key: value})
            if outcome and outcome[0] == base[0] and key not in outcome[1]:
                ignored.append(key)
    assert not ignored


@pytest.mark.parametrize(
    ("type_id", "settings"),
    [
        ("least-squares", {"slope_from": "sums", "symbols": {"slope": "m"}, "formula_sheet": True}),
        ("read-output", {"software": "r"}),
        ("two-means", {"variances": "pooled", "tables": True, "handout": True}),
        ("summary-statistics", {"quartiles": "excel"}),
    ],
)
def test_build_does_not_report_used_setting_as_unused(type_id, settings):
    assert "no effect" not in build_output_and_notes(type_id, **settings)[1]


def test_build_reports_misnamed_template_as_unused():
    write_file("mine/typst/pgae.typ", "")
    assert (
        "typst/pgae.typ has no effect"
        in build_output_and_notes(FIXED_QUESTION, templates="mine")[1]
    )


OPTIONS = [{"text": text, "right": text == "Yes"} for text in ("Yes", "No", "Maybe", "Never")]
PART_KINDS = {
    "choice": {"options": OPTIONS},
    "expression": {"expression": "side * x"},
    "written": {"answer": "Because."},
    "fixed number": {"answer": 2.5},
    "formula": {"formula": "side / 7"},
    "named quantity": {},
    "short text": {"accept": ["mode"]},
    "matching": {"pairs": [["Hot", "Cold"], ["Wet", "Dry"], ["Big", "Small"]]},
}
PART_VALUES = {
    "prompt": "Other?",
    "points": 7,
    "room": 9,
    "after": "missing",
    "formula": "side * 9",
    "places": 5,
    "mistakes": {"side + 99": "added"},
    "options": OPTIONS[:2],
    "shuffle": False,
    "answer": "Other.",
    "marking": ["Says why"],
    "expression": "side + x",
    "variables": ["t"],
    "multiple": True,
    "show": 2,
    "accept": ["other"],
    "case_sensitive": True,
    "pairs": [["Up", "Down"], ["In", "Out"]],
    "distractors": ["Over"],
    "solution": "It follows.",
    "tolerance": "7%",
}
PROBLEM_FILE = {
    "title": "Own",
    "text": "The side is {{side}}, and the data are {{data}}.",
    "givens": {"side": {"range": [11, 90]}, "data": [3, 8, 4]},
    "formulas": {"third": {"formula": "side / 3"}},
    "part": [{"id": "third", "prompt": "Find a third."}],
}


def build_from_problem_file(keys):
    return build_output_and_notes(
        str(write_file("own.toml", tomlkit.dumps(PROBLEM_FILE | keys))), versions=2
    )


def list_ignored_keys(values, build):
    """Return the keys for which `build({key: value})` is accepted and equals `build({})`."""
    base = build({})
    assert base
    return [key for key, value in values.items() if build({key: value}) == base]


@pytest.mark.parametrize("source", ["problem file", "exam file"])
@pytest.mark.parametrize("kind", PART_KINDS)
def test_each_custom_part_key_changes_output_or_raises_error(kind, source):
    def build_with_keys(keys):
        part_id = "own" if PART_KINDS[kind] else "third"
        part = {"prompt": "Well?"} | PART_KINDS[kind] | keys
        if source == "problem file":
            return build_from_problem_file({"part": [{"id": part_id, **part}]})
        other_part = {"id": "other", "prompt": "Why?", "answer": "So."}
        write_file("own.toml", tomlkit.dumps(PROBLEM_FILE | {"part": [other_part]}))
        return build_output_and_notes({"type": "own.toml", "parts": {part_id: part}}, versions=2)

    assert PART_VALUES.keys() == get_struct_fields(PartSpec).keys()
    assert not list_ignored_keys(PART_VALUES, build_with_keys)


@pytest.mark.parametrize("part_id", ["t", "decision", "conclusion"])
def test_each_built_in_part_key_changes_output_or_raises_error(part_id):
    def build_with_keys(keys):
        return build_output_and_notes(
            {"type": "slope-test", "ask": [part_id], "parts": {part_id: keys}}
        )

    assert not list_ignored_keys(PART_VALUES, build_with_keys)


def test_each_problem_file_key_changes_output_or_is_reported_in_notes():
    values = {
        "title": "Other",
        "text": "It is {{side}}.",
        "solution": "Divide.",
        "attach": {"data": "Data"},
        "cases": {"spare": [{"word": "a", "number": 1}]},
        "table": {"data": "Data"},
        "categories": ["A", "B", "C"],
        "conditions": ["side == 12"],
        "givens": PROBLEM_FILE["givens"] | {"spare": 1},
        "formulas": PROBLEM_FILE["formulas"] | {"spare": "side"},
        "symbols": {"side": "s"},
        "words": {"spare": ["a", "b"]},
        "plot": [{"kind": "dotplot", "x": "data"}],
        "sample": {"points": 3},
        "part": [{"id": "third", "prompt": "Other?"}],
    }
    assert values.keys() == get_struct_fields(ProblemFile).keys()
    assert not list_ignored_keys(values, build_from_problem_file)


def test_each_formula_key_changes_build_result():
    values = {"formula": "side / 9", "places": 4, "mistakes": {"side": "did not divide"}}
    values |= {"also": ["2 * side / 6"], "methods": ["0.33 * side"], "when": {"side > 0": "side"}}
    values |= {"show_working": False}
    assert values.keys() == get_struct_fields(FormulaSpec).keys()
    assert not list_ignored_keys(
        values,
        lambda keys: build_from_problem_file(
            {"formulas": {"third": {"formula": "side / 3"} | keys}}
        ),
    )


@pytest.mark.parametrize(
    "given", [{"range": [1, 90]}, {"normal": [50, 9]}, {"choose": [1, 2, 3, 4]}, {"values": [1, 2]}]
)
def test_each_key_of_given_changes_output_or_raises_error(given):
    def build_with_keys(keys):
        return build_from_problem_file({"givens": PROBLEM_FILE["givens"] | {"data": given | keys}})

    values = {"range": [100, 190], "normal": [9, 2], "choose": [7, 8], "values": [5]}
    values |= {"step": 0.1, "count": 3, "same": True, "hidden": True}
    values |= {"binomial": [9, 0.5], "formula": "side", "when": {"side > 0": "1"}}
    values |= {"skewed": [9, 2]}
    assert values.keys() == get_struct_fields(GivenSpec).keys()
    assert not list_ignored_keys(values, build_with_keys)


@pytest.mark.parametrize("given", [{"range": [0.1, 0.9]}, {"normal": [0.5, 0.05]}])
def test_build_rejects_given_whose_step_allows_no_variation(given):
    with pytest.raises(ProbgenError, match="Set a smaller step"):
        keys = PROBLEM_FILE | {"givens": PROBLEM_FILE["givens"] | {"side": given}}
        probgen.build(
            write_exam(str(write_file("own.toml", tomlkit.dumps(keys)))), formats=["json"]
        )


PAIRS = [{"text": "One", "match": "1"}, {"text": "Two", "match": "2"}]
CONCEPT_KINDS = {
    "choice": {"answer": "Yes", "wrong": [{"text": "No", "why": "It is."}]},
    "true-false": {"answer": "true"},
    "matching": {"pairs": PAIRS},
    "short": {"answer": "Because."},
}


@pytest.mark.parametrize("kind", ANSWER_KEYS)
def test_each_concept_item_key_changes_output_or_raises_error(kind):
    def build_with_keys(keys):
        item = {"topic": "line", "kind": kind, "question": "Well?"} | CONCEPT_KINDS[kind] | keys
        write_file("items.toml", tomlkit.dumps({"own": item}))
        return build_output_and_notes({"type": "concepts", "items": ["own"]}, concepts="items.toml")

    values = {"answer": "false", "why": "So.", "wrong": [{"text": "Never", "why": "No."}]}
    values |= {"pairs": [*PAIRS, {"text": "Six", "match": "6"}], "spare": ["9"], "marking": ["A"]}
    assert not list_ignored_keys(values | {"notations": ["no-such-notation"]}, build_with_keys)


def test_build_reports_unknown_default_for_and_rejects_duplicate_scenario_id():
    source = (Path(__file__).parents[2] / "examples/own/scenarios.toml").read_text()
    write_file("first.toml", f'{source}default_for = "least-sqares"\n')
    notes = build_output_and_notes(FIXED_QUESTION, scenarios="first.toml")[1]
    assert 'there is no problem type "least-sqares"' in notes and "scenarios has no effect" in notes
    write_file("second.toml", source)
    with pytest.raises(ProbgenError, match=r'first\.toml also has the id "kite-line"'):
        probgen.build(write_exam(FIXED_QUESTION, scenarios=["first.toml", "second.toml"]))
