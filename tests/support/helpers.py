"""Helpers that write exam files, run commands, and read records and PDFs."""

import json
import re
import shutil
import subprocess
import sys
from functools import lru_cache
from pathlib import Path
from unittest.mock import patch

import pypdfium2
import pytest
import tomlkit

import probgen
from probgen.cli import main

REPOSITORY_DIRECTORY = Path(__file__).parents[2]
CORE_REGRESSION_TYPES = [
    "least-squares",
    "summary-line",
    "sums-of-squares",
    "slope-test",
    "anova-table",
]
MARKUP = r"""<b>&amp; \input{x} #let $x$ %_^~ {1:SA:=a} "q" `t` *s* @r [a]"""
NON_TEXT_KEYS = {"is", "style", "align", "anchor", "conditions", "builds_on", "after", "expression"}


def skip_unless_installed(program):
    """Return a pytest marker that skips the test if `program` is not on the PATH."""
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


ENGINES = ["builtin", pytest.param("latex", marks=skip_unless_installed("pdflatex"))]


def write_exam(*problems, name="exam.toml", **settings):
    """Write an exam file from type ids or problem tables, and return its path."""
    tables = [{"type": problem} if isinstance(problem, str) else problem for problem in problems]
    text = tomlkit.dumps({"seed": "the tests' seed", **settings, "problem": tables})
    return write_file(name, text)


def write_file(name, text, encoding="utf-8"):
    """Write `text` to the file `name`, creating its directory, and return its path."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def read_record_json(output_directory, name="record.json"):
    """Return the parsed record file `name` of a build."""
    return json.loads(Path(output_directory, "teacher", name).read_bytes())


def build_versions(*problems, **settings):
    """Build an exam as JSON, and return the versions in its record."""
    probgen.build(write_exam(*problems, **settings), out="json", formats=["json"])
    return read_record_json("json")["versions"]


def build_with_one_practice_version(exam_path, **options):
    """Build `exam_path` with only practice version A, for a test that reads no other."""
    # A worker process would not have the patch.
    with patch("probgen.services.building.planning.PRACTICE_VERSIONS", ["A"]):
        return probgen.build(exam_path, workers=1, **options)


def generate_instances(problem, versions=1, **settings):
    """Build an exam of one problem, and return that problem from each version."""
    return [
        version["problems"][0] for version in build_versions(problem, versions=versions, **settings)
    ]


def get_parts_by_id(problem):
    """Return the parts of a recorded problem by part id."""
    return {part["id"]: part for part in problem["parts"]}


def get_correct_option(part):
    """Return the text of the correct option of a choice part."""
    return extract_text(part["task"]["options"][ord(part["answer"]) - ord("A")])


def find_option_letter(part, prefix):
    """Return the letter of the first option whose text starts with `prefix`."""
    options = map(extract_text, part["task"]["options"])
    return next(chr(ord("A") + i) for i, option in enumerate(options) if option.startswith(prefix))


def read_page_texts(path):
    """Return the text of each page of a PDF."""
    return list(_extract_page_texts(Path(path).read_bytes()))


@lru_cache(maxsize=8)
def _extract_page_texts(pdf_bytes):
    with pypdfium2.PdfDocument(pdf_bytes) as pdf:
        return [page.get_textpage().get_text_range() for page in pdf]


def strip_whitespace(text):
    """Return `text` without any whitespace, and with ASCII minus signs."""
    return "".join(text.split()).replace("−", "-")


def read_pdf_text(path):
    """Return the text of a PDF without any whitespace."""
    return strip_whitespace("".join(read_page_texts(path)))


def read_directory_files(directory):
    """Return the bytes of each file under `directory` by path, except those in `.probgen`."""
    paths = (path for path in Path(directory).rglob("*") if path.is_file())
    return {path.as_posix(): path.read_bytes() for path in paths if ".probgen" not in path.parts}


def capture_cli_error(capsys, *arguments):
    """Run a command, assert exit status 2 and a single error message, and return stderr."""
    capsys.readouterr()
    assert main([str(argument) for argument in arguments]) == 2
    captured = capsys.readouterr()
    assert captured.out == ""
    assert captured.err.count("probgen: ") == 1
    return captured.err


def run_cli_subprocess(*arguments, **options):
    """Run `python -m probgen` with `arguments`, and return the completed process."""
    command = [sys.executable, "-m", "probgen", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **options)


def find_nodes(value, kind):
    """Yield every document node of type `kind` in a fragment of a record."""
    if isinstance(value, dict) and value.get("is") == kind:
        yield value
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from find_nodes(child, kind)


def extract_text(value):
    """Return the text and maths in a fragment of a record, one paragraph or cell per line."""
    if isinstance(value, dict):
        children = [value[key] for key in value if key not in NON_TEXT_KEYS]
        return f"${value['tex']}$" if "tex" in value else "\n".join(map(extract_text, children))
    if isinstance(value, list):
        is_text = all(
            isinstance(item, str)
            or (isinstance(item, dict) and item.get("is") in ("math", "styled"))
            for item in value
        )
        return ("" if is_text else "\n").join(map(extract_text, value))
    return value if isinstance(value, str) else ""


def build_and_join_notes(*problems, make_up=0, formats=("json",), **settings):
    """Build an exam into `out`, and return its notes as one string."""
    exam = write_exam(*problems, **settings)
    return " ".join(probgen.build(exam, out="out", formats=formats, make_up=make_up).notes)


def extract_sheet_text(*problems):
    """Return the text that the student's sheet prints for `problems`."""
    return extract_text(
        [[problem["intro"], [part["task"] for part in problem["parts"]]] for problem in problems]
    )


def init_seeded_exam(**init_options):
    """Write a starter exam with a fixed seed, and return its path."""
    text = probgen.init("exam.toml", **init_options).read_text("utf-8")
    return write_file("exam.toml", re.sub(r'(?m)^seed = ".*"', 'seed = "term"', text))


def is_accepted(part, value):
    """Return whether `value` is in the accepted range of `part`."""
    low, high = map(float, part["accept"])
    return low <= round(value, part["task"].get("places", 0)) <= high


def write_data_csv(text):
    """Write `text` to data.csv with each `|` replaced by a newline, and return the path."""
    return write_file("data.csv", text.replace("|", "\n") + "\n")
