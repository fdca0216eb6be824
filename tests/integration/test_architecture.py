"""Tests of extension points, sentence construction in the source, and library behaviour."""

import ast
import json
import os
import re
import shutil
from pathlib import Path

import pypdfium2
import pytest
import tylax
from jinja2 import Environment
from support.helpers import REPOSITORY_DIRECTORY, run_cli_subprocess, write_exam, write_file

import probgen
from probgen.inputs.record import read_record
from probgen.writers.markup import templating
from probgen.writers.markup.maths import typst_maths
from probgen.writers.markup.typst import TypstEngine
from probgen.writers.pdf.barcodes import build_registration_marks
from probgen.writers.pdf.layout import SheetLayoutEngine

NEW_FILES = {
    "topics/coins/topic.py": """
from typing import Annotated, Literal
from msgspec import Meta
from probgen.topics.common.base.scenario import Scenario
from probgen.topics.common.base.topic import Topic

class Tosses(Scenario, frozen=True, kw_only=True):
    chance: float

Rule = Annotated[Literal["wald", "plus-four"] | None, Meta(description="Which interval.")]
TOPIC = Topic(__package__, ["coin-test"], Tosses, ["chance"], {"coin_rule": Rule})
""",
    "topics/coins/types/coin_test.py": """
from probgen.engine.builder.problem_type import problem_type
from probgen.topics.common.inference.parts import ask_conclusion, ask_decision
from probgen.topics.common.base.options import ScenarioOptions
from probgen.topics.common.context.scenario_context import ScenarioContext
from probgen.topics.coins.topic import Tosses

@problem_type("Coins")
def coin_test(q, options: ScenarioOptions, library):
    context = ScenarioContext(q, options, library, Tosses)
    q.given(n=100, heads=int(q.rng.randint(65, 70)), fair=context.scenario.chance, alpha=0.05)
    q.formulas("z = (heads - n * fair) / sqrt(n * fair * (1 - fair))", "p = 2 * z_tail(abs(z))")
    context.tell("There were {{heads}} heads.", library.notation.conventions["coin_rule"])
    q.number("z", "Find $z$.")
    ask_decision(q, "p < alpha", "")
    ask_conclusion(q, "the {{case}} is biased", "z")
""",
    "topics/coins/content/scenarios/all.toml": """
[old-penny]
story = "A penny was spun {{n}} times."
case = "penny"
cases = "pennies"
design = "experiment"
chance = 0.5
default_for = "coin-test"
""",
    "topics/coins/content/concepts/all.toml": """
[no-memory]
topic = "chance"
kind = "true-false"
question = "A coin remembers."
answer = "false"
""",
    "topics/coins/content/notations.toml": '[business.conventions]\ncoin_rule = "wald"',
    "writers/plain/__init__.py": """
from probgen.writers.format import OutputFormat, OutputSpec

IDS = OutputSpec("teacher/ids.txt", "the ids")
FORMAT = OutputFormat("txt", "Text", "sheets", f"{__name__}:TextWriter", (IDS,))

class TextWriter:
    def __init__(self, output_directory, metadata, worker_count):
        self.output_directory = output_directory
    def add_version(self, version):
        path = self.output_directory.stage_file(f"students/{version.id}.txt")
        path.write_text(version.problems[0].title)
    def finish_build(self, build_code):
        self.output_directory.stage_file("teacher/ids.txt").write_text(build_code)
        return []
    def close(self):
        pass
""",
}


def test_new_topic_and_format_each_need_one_registry_line():
    package = Path(shutil.copytree(REPOSITORY_DIRECTORY / "probgen", "probgen"))
    shutil.copytree(REPOSITORY_DIRECTORY / "templates", package / "templates")
    for name, text in NEW_FILES.items():
        write_file(package / name, text)
    for directory in ("topics/coins", "topics/coins/types"):
        write_file(package / directory / "__init__.py", "")
    for directory, name in (("topics", "coins"), ("writers", "plain")):
        path = package / directory / "registry.py"
        write_file(
            path, re.sub(r"(?m)^(\w*PACKAGES) = (.*)", rf'\1 = (*\2, "{name}")', path.read_text())
        )

    def run_command(*arguments):
        result = run_cli_subprocess(*arguments, env=os.environ | {"PYTHONPATH": "."})
        assert result.returncode == 0, result.stderr
        return result.stdout

    concepts = {"type": "concepts", "topics": ["chance"], "count": 1}
    exam = write_exam(
        "coin-test", "slope-test", concepts, coin_rule="plus-four", formula_sheet=True, tables=True
    )
    assert "the ids" in run_command(
        "build", exam, "--out", "out", "--format", "txt", "--format", "html"
    )
    page = Path("out/students/A.html").read_text("utf-8")
    assert Path("out/students/A.txt").read_text() == "Coins"
    assert all(
        expected_text in page
        for expected_text in ("penny", "plus-four", "A coin remembers", "normal curve")
    )
    listed = json.loads(run_command("list", "--json"))
    assert {"coin-test", "old-penny"} <= {e["id"] for e in listed["types"] + listed["scenarios"]}
    assert "txt" in run_command("build", "--help")
    assert "Every draw passed" in run_command("check", exam, "--seeds", "3")


def find_concatenated_sentences(source):
    def is_prose(node):
        if isinstance(node, ast.IfExp):
            return is_prose(node.body) or is_prose(node.orelse)
        texts = (n.value for n in ast.walk(node) if isinstance(n, ast.Constant))
        is_text = isinstance(node, ast.Constant | ast.JoinedStr)
        return is_text and any(
            isinstance(t, str) and re.search(r"[a-z]{2} | [a-z]{2}|^[a-z]{3,}$", t) for t in texts
        )

    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.BinOp(left, ast.Mult() | ast.Add(), right) if is_prose(left) or is_prose(
                right
            ):
                yield node.lineno
            case ast.BinOp(_, ast.Mult(), ast.Call(ast.Name("bool")) | ast.UnaryOp(ast.Not())):
                yield node.lineno
            case ast.Call(ast.Attribute(_, "replace"), [old, _]) if is_prose(old):
                yield node.lineno
            case ast.FormattedValue(ast.IfExp() as choice) if is_prose(choice.body):
                yield node.lineno


def test_source_concatenates_no_sentence_fragments():
    fragments = ["'not ' * flag", "claim.replace('true slope', x)", "text * bool(x)"]
    fragments = "\n".join([*fragments, """f"{'was' if a else 'was not'} so" """])
    assert len([*find_concatenated_sentences(fragments)]) == 4
    paths = [
        path
        for directory in ("topics",)
        for path in (REPOSITORY_DIRECTORY / "probgen" / directory).rglob("*.py")
    ]
    assert not [
        (p.name, line) for p in paths for line in find_concatenated_sentences(p.read_text("utf-8"))
    ]


EDGE_CASE_FORMULAS = [
    *(r"\frac{F(1,2)}{3}", r"\sqrt{a; b}", "p = .007", r"{\textstyle\sum} x"),
    *(r"H_0\colon b", r"E(Y \mid X)", r"\overline{x}"),
]


@pytest.mark.parametrize(
    "workaround", typst_maths.WORKAROUNDS, ids=lambda workaround: workaround[0].pattern
)
def test_tylax_requires_each_workaround(workaround):
    other_workarounds = [
        other_workaround
        for other_workaround in typst_maths.WORKAROUNDS
        if other_workaround is not workaround
    ]
    assert any(
        typst_maths.to_typst_math(tex) != typst_maths.to_typst_math(tex, other_workarounds)
        for tex in EDGE_CASE_FORMULAS
    )


def test_tylax_wraps_comma_in_printable_braces():
    assert tylax.latex_to_typst(r"\sqrt{a,b}").replace(" ", "") == "sqrt({a,b})"


def test_typst_renders_same_pages_from_string_and_file():
    probgen.build(write_exam("least-squares", "read-output"), out="out", formats=["json"])
    record = read_record(Path("out/teacher/record.json"))
    sheet, typst = (
        SheetLayoutEngine(record.exam).lay_out_sheet(next(record.iter_versions())),
        TypstEngine(Path()),
    )
    source = typst.render_source(
        "sheet", exam=record.exam, version=sheet, marks=build_registration_marks(record.exam, 3)
    )
    string_pdf = typst.compile_pdf(source)
    typst.templates.custom_template_names = ["as with a teacher's template"]
    page_images = [
        [bytes(page.render().buffer) for page in pypdfium2.PdfDocument(pdf)]
        for pdf in (string_pdf, typst.compile_pdf(source))
    ]
    assert page_images[0] == page_images[1]


def test_jinja_joins_macros_and_blocks_through_concat_hook():
    source = (
        b"<% macro m(t) %>[<<t>>]<% endmacro %><% set s %>(<<m(x)>>)<% endset %>"
        b"<% block b %>{<<x>>}<% endblock %><<s>><<self.b()>><<'#'>>"
    )
    templates = templating.TemplateRenderer(lambda text: text.replace("#", "\\#"), {"a/b": source})
    assert templates.render_template("a/b", x="#") == "{\\#}([\\#]){\\#}\\#"
    assert "concat" in vars(Environment)
