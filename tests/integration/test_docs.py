"""Tests of the manual's examples, links, generated pages and skill references."""

import re
import runpy
import shlex

import pytest
from support.helpers import REPOSITORY_DIRECTORY, write_file
from support.variations import get_catalogue

from probgen.cli import main

PAGES = [REPOSITORY_DIRECTORY / "README.md", *sorted((REPOSITORY_DIRECTORY / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w+)(?: title=\"(.+?)\")?\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if FENCE.search(p.read_text("utf-8"))], ids=lambda p: p.name
)
def test_documentation_examples_run(page):
    ran = 0
    for language, name, code in FENCE.findall(page.read_text("utf-8")):
        if language == "python":
            runpy.run_path(str(write_file("example.py", code)))
            ran += 1
        elif language == "sh":
            lines = (shlex.split(line, comments=True) for line in code.splitlines())
            for program, *arguments in filter(None, lines):
                assert program == "make" or main(arguments) == 0
                ran += 1
        elif name:
            write_file(name, code)
        else:
            name, _, text = code.partition("\n")
            write_file(name.removeprefix("# "), text)
    assert ran


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_documentation_links_resolve(page):
    text = re.sub(r"`!?\[.*?`", "", page.read_text("utf-8"))
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)", text):
        target = page.parent / (name or page.name)
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_reference_pages_match_generator_output():
    for name, text in runpy.run_path(str(REPOSITORY_DIRECTORY / "docs/generate.py"))[
        "render_reference_pages"
    ]().items():
        assert (REPOSITORY_DIRECTORY / "docs" / name).read_text("utf-8") == text, "run make docs"


def test_every_skill_references_existing_parts_or_items():
    parts = {entry.id: {part.id for part in entry.parts} for entry in get_catalogue().types}
    items = {entry.id for entry in get_catalogue().concepts}
    lines = (REPOSITORY_DIRECTORY / "docs/skills.md").read_text("utf-8").splitlines()
    rows = [
        line.strip("|").split("|")[1:] for line in lines if line.startswith("| ") and "`" in line
    ]
    assert len(rows) == 77 + 11 + 21
    for *problems, concepts in rows:
        assert set(re.findall("`(.*?)`", concepts)) <= items
        for type_id, names in re.findall(r"([a-z-]+): ([^;]*)", "".join(problems)):
            assert set(re.findall("`(.*?)`", names)) <= parts[type_id]
