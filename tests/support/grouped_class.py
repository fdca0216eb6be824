"""A class whose typed answers are alike relative to each student's own key."""

import re

import probgen
from support.grading import write_saved_answers
from support.helpers import read_record_json, write_exam, write_file

OUTPUT_DIRECTORY = "output/exam"
PROBLEMS = (
    {"type": "least-squares", "ask": ["slope", "intercept", "equation", "slope_meaning"]},
    {"type": "slope-test", "ask": ["conclusion"]},
)
NAMES = ("Ann Lee", "Bo Chen", "José Ñúñez", "Di O'Neil", "Ed Park", "Flo Berg")
WRONG_SLOPE = "987.5"


def build_class(student_count, formats=("json",)):
    """Build an exam for `student_count` students, whose ids start at 1, and return its versions."""
    names = [*NAMES, *(f"Extra Student{number}" for number in range(student_count))]
    rows = (f"{name},{number}\n" for number, name in enumerate(names[:student_count], 1))
    write_file("class.csv", "Name,ID\n" + "".join(rows))
    probgen.build(write_exam(*PROBLEMS, roster="class.csv"), formats=formats)
    return read_record_json(OUTPUT_DIRECTORY)["versions"]


def create_answers(version):
    """Return a student's answers by label. Every third student has a wrong slope in 1d."""
    slope, intercept, *_ = (part["answer"] for part in version["problems"][0]["parts"])
    stated_slope = slope.lstrip("-") if int(version["id"]) % 3 else WRONG_SLOPE
    return {
        "1a": slope,
        "1b": intercept,
        "1c": re.sub(r"\+ -", "- ", f"y = {intercept} + {slope}x"),
        "1d": f"It changes by {stated_slope} for each extra unit.",
        "2a": "We reject H0.",
    }


def grade_typed_class(student_count):
    """Build the exam, grade a saved file from each student, and return the versions."""
    versions = build_class(student_count)
    for version in versions:
        write_saved_answers(f"answers/{version['id']}.json", version, create_answers(version))
    probgen.grade(OUTPUT_DIRECTORY, "answers")
    return versions
