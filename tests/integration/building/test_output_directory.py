"""Tests of atomic updates to the output directory, and of the preservation of user files."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.helpers import (
    capture_cli_error,
    read_directory_files,
    read_page_texts,
    read_record_json,
    run_cli_subprocess,
    write_exam,
    write_file,
)

import probgen
from probgen.cli import main
from probgen.writers.files.output_directory import open_output_directory

REBUILD = ["build", "exam.toml", "--out", "out", "--seed", "another"]


@pytest.fixture
def earlier():
    probgen.build(write_exam("anova-table", versions=3), out="out")
    return read_directory_files("out")


def patch_path_method_to_raise(monkeypatch, method, number, error):
    original, calls = getattr(Path, method), []

    def call_or_raise(path, *arguments):
        calls.append(path)
        if len(calls) == number:
            raise error
        return original(path, *arguments)

    monkeypatch.setattr(Path, method, call_or_raise)


def test_rebuild_archives_earlier_record_and_removes_stale_sheets(earlier, capsys):
    build = read_record_json("out")["exam"]["build"]
    assert (
        main(["build", str(write_exam("anova-table", versions=2, redraw=["B"])), "--out", "out"])
        == 0
    )
    assert "so print them again: B." in capsys.readouterr().out
    assert sorted(path.name for path in Path("out/students").iterdir()) == ["A.pdf", "B.pdf"]
    assert (
        Path(f"out/teacher/records/{build}.json").read_bytes() == earlier["out/teacher/record.json"]
    )
    assert read_record_json("out")["exam"]["build"] != build


def test_build_of_other_format_archives_pdfs_only_when_stale(earlier):
    assert probgen.build("exam.toml", out="out", formats=["json"]).archived_record is None
    assert read_directory_files("out") == earlier
    probgen.build("exam.toml", out="out", formats=["json"], seed="another")
    subdirectories = {path.parts[2] for path in Path("out").rglob("*.pdf")}
    assert subdirectories == {"set-aside"}


def test_build_never_deletes_user_files(earlier):
    write_file("out/students/notes.txt", "mine")
    write_file("out/students/D.pdf", "in the way")
    write_file("out/teacher/latex/keys.tex", "edited")
    result = probgen.build("exam.toml", out="out", versions=4)
    assert Path("out/students/notes.txt").read_text() == "mine"
    assert sorted(path.read_text() for path in result.backup_paths) == ["edited", "in the way"]
    assert read_page_texts("out/students/D.pdf")


@pytest.mark.parametrize("number", [1, 4, 7])
def test_build_preserves_output_when_disk_is_full(earlier, capsys, monkeypatch, number):
    patch_path_method_to_raise(
        monkeypatch, "write_bytes", number, OSError(errno.ENOSPC, "No space left on device")
    )
    assert "Free some space" in capture_cli_error(capsys, *REBUILD)
    assert read_directory_files("out") == earlier


@pytest.mark.parametrize("number", [1, 2, 8, 15, 27])
def test_build_preserves_output_when_file_is_locked(earlier, capsys, monkeypatch, number):
    patch_path_method_to_raise(
        monkeypatch, "rename", number, PermissionError(errno.EACCES, "In use", "A.pdf")
    )
    assert "A.pdf: it cannot be written (In use). Close it" in capture_cli_error(capsys, *REBUILD)
    assert read_directory_files("out") == earlier


@pytest.mark.parametrize("method", ["write_bytes", "rename"])
def test_build_preserves_output_when_interrupted(earlier, monkeypatch, method):
    patch_path_method_to_raise(monkeypatch, method, 5, KeyboardInterrupt())
    assert main(REBUILD) == 130
    assert read_directory_files("out") == earlier


@pytest.mark.parametrize(("method", "number"), [("write_bytes", 3), ("rename", 5), ("rename", 20)])
def test_killed_build_loses_no_files(earlier, method, number):
    source_code = f"""
import os, pathlib, probgen.cli
original, calls = pathlib.Path.{method}, []
def call_or_exit(*arguments):
    calls.append(1)
    return os._exit(9) if len(calls) == {number} else original(*arguments)
pathlib.Path.{method} = call_or_exit
probgen.cli.main({REBUILD})
"""
    assert subprocess.run([sys.executable, "-c", source_code], check=False).returncode == 9
    assert earlier["out/teacher/record.json"] in read_directory_files("out").values()
    if method == "rename":
        # A kill during the final moves is undone when the folder is next opened.
        with open_output_directory(Path("out")):
            pass
    assert read_directory_files("out") == earlier


@pytest.mark.skipif(os.name != "posix", reason="file-size limits are POSIX")
def test_build_preserves_output_when_file_size_limit_is_exceeded(earlier):
    import resource

    result = run_cli_subprocess(
        *REBUILD, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000,) * 2)
    )
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert read_directory_files("out") == earlier


def test_concurrent_builds_cannot_share_directory(earlier, capsys):
    with open_output_directory(Path("out")):
        assert "another build is writing" in capture_cli_error(capsys, *REBUILD)
        assert "another build is writing" in run_cli_subprocess(*REBUILD).stderr
    assert read_directory_files("out") == earlier
