"""Tests of the guards that prevent telemetry and downloads by dependencies."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import probgen
from probgen.writers.markup.typst_packages import require_installed_packages
from probgen.writers.word.pandoc import PandocConverter

# Exits at the first import of onnxruntime, so that a regression does not load it either.
IMPORT_PROBE = """
import os, sys

def report_setting(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
        os._exit(0)

sys.addaudithook(report_setting)
import probgen.services.grading.scan_import
"""


@pytest.mark.parametrize("inherited", [{}, {"ORT_DISABLE_TELEMETRY": "0"}])
def test_telemetry_is_disabled_before_onnxruntime_loads(inherited):
    environment = {k: v for k, v in os.environ.items() if k != "ORT_DISABLE_TELEMETRY"} | inherited
    result = subprocess.run(
        [sys.executable, "-c", IMPORT_PROBE], env=environment, capture_output=True, text=True
    )
    assert result.stdout.strip() == "1", result.stderr


def test_only_scans_package_imports_onnxruntime_and_nothing_imports_rapidocr():
    """Check the imports of onnxruntime and rapidocr in the probgen source.

    The rapidocr code downloads models, so probgen uses only the model file in the rapidocr wheel.
    """
    package_directory = Path(probgen.__file__).parent
    importers = {
        (words[1].partition(".")[0], path.parent.name)
        for path in package_directory.rglob("*.py")
        for words in map(str.split, path.read_text("utf-8").splitlines())
        if words[:1] in (["import"], ["from"])
        and words[1:]
        and words[1].startswith(("onnxruntime", "rapidocr"))
    }
    assert importers == {("onnxruntime", "scans")}


@pytest.mark.parametrize(
    "tag", ['<img alt="x" src="http://127.0.0.1:9/a.png">', "<IFRAME SRC=//127.0.0.1:9/a>"]
)
def test_convert_to_docx_rejects_remote_resource_before_pandoc_starts(tag, tmp_path):
    with pytest.raises(probgen.ProbgenError, match="downloads nothing"):
        PandocConverter("no-such-program", tmp_path).convert_to_docx(f"<p>{tag}</p>")


@pytest.mark.skipif(sys.platform != "linux", reason="XDG variables apply only to Linux")
def test_require_installed_packages_rejects_missing_typst_package(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    line = b'#import "@preview/crest:0.1.0": motto'
    require_installed_packages({"typst/page.typ": b"// " + line})
    with pytest.raises(probgen.ProbgenError, match=r"typst/page\.typ.*crest:0\.1\.0"):
        require_installed_packages({"typst/page.typ": line})
    (tmp_path / "cache/typst/packages/preview/crest/0.1.0").mkdir(parents=True)
    require_installed_packages({"typst/page.typ": line})
