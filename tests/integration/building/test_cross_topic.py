"""Tests of wording, starter exams and exports across all topics."""

import re
import zipfile
from itertools import pairwise

import pytest
from scipy import stats
from support.helpers import (
    generate_instances,
    get_parts_by_id,
    init_seeded_exam,
    read_page_texts,
    read_record_json,
    write_exam,
    write_file,
)

import probgen
from probgen.cli import main
from probgen.services.init import FINAL_DESCRIPTIONS
from probgen.topics.registry import TOPIC_BY_TYPE_ID, TOPICS


def test_p_value_bracket_cites_existing_table_row():
    problem = {"type": "one-mean", "n": 50, "alternative": "less", "ask": ["p_range"]}
    key = str(generate_instances(problem)[0]["parts"][0]["solution"])
    assert "40 df" in key and f"{stats.t.isf(0.01, 40):.3f}" in key


@pytest.mark.parametrize(
    ("scenario", "is_experiment"), [("wood-glue-joints", True), ("lizard-habitats", False)]
)
def test_conditions_rubric_depends_on_design_and_method(scenario, is_experiment):
    problem = {"type": "two-means", "scenario": scenario, "variances": "pooled"}
    part = get_parts_by_id(generate_instances(problem)[0])["conditions"]
    assert ("independence" in str(part["solution"]["marking"])) != is_experiment
    assert "Equal spread" in part["answer"]


@pytest.mark.parametrize(
    "choice",
    [
        *({"course": course, "final": True} for course in FINAL_DESCRIPTIONS),
        *({"topic": topic} for topic in TOPICS),
        {"topic": "binomial", "course": "ap"},
    ],
    ids=lambda choice: "-".join(map(str, choice.values())),
)
def test_starter_meets_time_page_and_shared_answer_limits(choice, capsys):
    assert (
        main(["build", str(init_seeded_exam(**choice)), "--versions", "1", "--out", "paper"]) == 0
    )
    minutes = int(re.search(r"about (\d+) minutes", capsys.readouterr().out)[1])
    limits = (120, 10) if "final" in choice else (50, 4)
    assert minutes <= limits[0] and len(read_page_texts("paper/students/A.pdf")) <= limits[1]
    probgen.build("exam.toml", out="out", versions=30, formats=["json"])
    versions = [
        [
            part
            for problem in version["problems"]
            for part in problem["parts"]
            if part["kind"] != "text"
        ]
        for version in read_record_json("out")["versions"]
    ]
    pairs = [pair for a, b in pairwise(versions) for pair in zip(a, b, strict=True)]
    copied = sum(
        answer_part["points"]
        for other, answer_part in pairs
        if other["answer"] == answer_part["answer"]
    )
    assert copied <= 0.2 * sum(answer_part["points"] for _, answer_part in pairs)


def test_every_type_is_graded_and_exported_to_word():
    exam = write_exam(*TOPIC_BY_TYPE_ID, versions=1, formula_sheet=True, tables=True)
    probgen.build(exam, out="out", formats=["docx"])
    parts = [
        part
        for problem in read_record_json("out")["versions"][0]["problems"]
        for part in problem["parts"]
    ]
    answers = [str(p["points"]) if p["kind"] == "text" else p["answer"] for p in parts]
    write_file("typed.csv", f"id,{','.join(p['label'] for p in parts)}\nA,{','.join(answers)}\n")
    (student_result,) = probgen.grade("out", "typed.csv").scripts
    assert student_result.total == student_result.possible
    with zipfile.ZipFile("out/teacher/keys/A.docx") as key:
        # pandoc leaves maths that it cannot read as TeX.
        assert not re.search(r"\\[a-z]{3}", key.read("word/document.xml").decode())
