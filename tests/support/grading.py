"""Helpers that build an exam, write response files and read the grading output."""

import csv
import json
from pathlib import Path

import probgen
from support.build_cache import build_with_cache
from support.helpers import read_record_json, write_exam, write_file

ROSTER_CSV = "Name,ID,Section\nJosé Muñoz,0071,1\nAl Wu,0072,1\nBo Li,0073,2\n"


def build_versions_by_id(*problems, formats=("json",), roster=None, **settings):
    """Build an exam into `out`, and return its versions by id."""
    if roster:
        settings["roster"] = str(write_file("class.csv", roster))
    build_with_cache(write_exam(*problems, **settings), "out", formats)
    return {version["id"]: version for version in read_record_json("out")["versions"]}


def list_version_parts(version):
    """Return the parts of all problems of `version`."""
    return [part for problem in version["problems"] for part in problem["parts"]]


def get_correct_answers(version, written_text=None):
    """Return the correct answers of `version` by part label.

    The value for a written part is `written_text` if given, else the part's maximum points.
    """
    return {
        part["label"]: (written_text or str(part["points"]))
        if part["kind"] == "text"
        else part["answer"]
        for part in list_version_parts(version)
    }


def get_max_points(version):
    """Return the sum of the points of all parts of `version`."""
    return sum(part["points"] for part in list_version_parts(version))


def write_csv_rows(name, *rows):
    """Write the dicts `rows` to the CSV file `name`, and return its path."""
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
        writer.writeheader()
        writer.writerows(rows)
    return Path(name)


def write_saved_answers(name, version, answers, student=""):
    """Write a saved-answers JSON file in the homework page's format, and return its path."""
    content = {"code": version["code"], "version": version["id"], "name": student}
    return write_file(name, json.dumps({**content, "answers": answers}))


def read_csv_rows(path):
    """Return the rows of a CSV file as dicts."""
    with Path(path).open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def grade_responses(*responses, **options):
    """Grade `responses` against the build in `out`, and return the result."""
    return probgen.grade("out", responses, **options)


def read_grades():
    """Return the rows of marks.csv by student id."""
    return {row["id"]: row for row in read_csv_rows("out-marks/marks.csv")}


def read_totals():
    """Return the total points in marks.csv by student id."""
    return {student: float(row["total"]) for student, row in read_grades().items()}


def read_pending_items():
    """Return the student id and part of each row of to-mark.csv that has no grade."""
    return [
        (row["id"], row["part"])
        for row in read_csv_rows("out-marks/to-mark.csv")
        if not row["mark"]
    ]


def write_edited_review_csv(name, entries, column="mark"):
    """Write a copy of to-mark.csv to the file `name`, and return its path.

    `entries` maps (student id, part) to the new value of that row's `column`.
    """
    table = read_csv_rows("out-marks/to-mark.csv")
    assert entries.keys() <= {(row["id"], row["part"]) for row in table}
    return write_csv_rows(
        name, *({**r, column: entries.get((r["id"], r["part"]), r[column])} for r in table)
    )


def read_feedback(student):
    """Return the HTML of the feedback page of `student`."""
    return Path(f"out-marks/feedback/{student}.html").read_text("utf-8")


def read_exported_totals():
    """Return the last column of gradebook-import.csv."""
    return [list(row.values())[-1] for row in read_csv_rows("out-marks/gradebook-import.csv")]
