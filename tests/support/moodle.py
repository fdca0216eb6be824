"""Helpers that build a Moodle bank, and simulate Moodle's Responses report."""

import csv
from pathlib import Path

from support.build_cache import build_with_cache
from support.helpers import (
    extract_text,
    read_record_json,
    write_exam,
)


def build_moodle_bank():
    """Build a Moodle bank of two problems into `out`, and return each version's problems."""
    line = {"type": "least-squares", "ask": ["slope", "intercept", "slope_meaning"]}
    test = {"type": "one-mean", "ask": ["t", "decision"]}
    build_with_cache(write_exam(line, test, versions=3), "out", ["moodle"])
    return [
        version["problems"] for version in read_record_json("out", "moodle-record.json")["versions"]
    ]


def format_cloze_response(problem, word="part", **typed):
    """Return the question and response cells of a cloze question in Moodle 4.5's format.

    Each gap has the correct answer, unless `typed` overrides it by part id.
    """

    def get_correct_response(part):
        if part["kind"] == "number":
            return part["answer"]
        spans = part["task"]["options"][part["right"]]
        return "".join(s if isinstance(s, str) else rf"\({s['tex']}\)" for s in spans)

    parts = [part for part in problem["parts"] if part["kind"] != "text"]
    gaps = (
        f"{word} {n}: {typed.get(p['id'], get_correct_response(p))}" for n, p in enumerate(parts, 1)
    )
    return [f"Question code {problem['code']}\n\n{extract_text(problem['intro'])}", "; ".join(gaps)]


def format_essay_response(problem, text):
    """Return the question and response cells of an essay question."""
    return [f"Question code {problem['code']} 1c\n\nInterpret the slope.", text]


def write_moodle_report(*rows, column_prefixes=("Question", "Response"), name="report.csv"):
    """Write a Moodle Responses report to the file `name`, and return `name`.

    Each row is a student's first name followed by the question and response cells.
    """
    slots = [f"{word} {n + 1}" for n in range((len(rows[0]) - 1) // 2) for word in column_prefixes]
    with Path(name).open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file).writerows(
            [
                ["Last name", "First name", "Email address", "Status", "Grade/10.00", *slots],
                *(
                    ["Lee", student, f"{student}@example.org", "Finished", "-", *row_cells]
                    for student, *row_cells in rows
                ),
            ]
        )
    return name
