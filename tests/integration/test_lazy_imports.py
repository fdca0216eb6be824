"""Tests of lazy loading of dependencies, problem types and scenarios."""

import re
import subprocess
import sys

from support.helpers import (
    init_seeded_exam,
)


def test_cli_build_and_pdf_writer_modules_defer_slow_imports():
    source_code = "import sys, {}; print(*sys.modules)"
    for module, forbidden in {
        "probgen.writers.pdf.writer": ("sympy",),
        "probgen.services.build": ("sympy", "loky"),
        "probgen.services.grade": ("sympy", "loky", "pypdfium2"),
        "probgen.cli": ("sympy", "numpy", "typst", "msgspec"),
    }.items():
        loaded = subprocess.check_output(
            [sys.executable, "-c", source_code.format(module)], text=True
        )
        assert not [name for name in loaded.split() if name.startswith(forbidden)], module


LIST_LOADED_FILES = """
import sys, probgen
sys.addaudithook(lambda event, arguments: event == "open" and print(arguments[0]))
probgen.build(sys.argv[1], formats=["json"])
"""


def test_regression_exam_loads_no_other_topic_types_or_scenarios():
    output = subprocess.check_output(
        [sys.executable, "-c", LIST_LOADED_FILES, init_seeded_exam()], text=True
    ).replace("\\", "/")
    assert set(re.findall(r"topics/(\w+)/types/", output)) == {"common", "regression"}
    assert set(re.findall(r"(\w+)/content/scenarios/", output)) == {"regression"}
