"""Benchmark of a build through the CLI, the Python API and HTTP, each with a new seed."""

import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

from run import PROBGEN_COMMAND

import probgen

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from support.browser import serve_in_subprocess

EXAMS = {
    "quiz, 5 versions": ({"topic": "probability"}, 5),
    "final, 120 versions": ({"course": "psychology", "final": True}, 120),
}
_exam_counter = count()


def create_exam(init_arguments: dict[str, object], version_count: int) -> Path:
    """Write a starter exam with a new seed and `version_count` versions, and return its path."""
    path = probgen.init(f"exam-{next(_exam_counter)}.toml", **init_arguments)
    text = re.sub(r"(?m)^versions = \d+", f"versions = {version_count}", path.read_text("utf-8"))
    path.write_text(text, "utf-8")
    return path


def build_over_http(url: str, exam_path: Path) -> None:
    """Build `exam_path` by a request to the server at `url`."""
    headers = {"Origin": f"http://{urlsplit(url).netloc}", "Content-Type": "application/json"}
    payload = json.dumps({"formats": ["pdf"]}).encode()
    urlopen(Request(f"{url}build?file={exam_path.name}", payload, headers)).close()


def benchmark_interfaces(url: str) -> None:
    """Print the build time of each exam through each interface."""
    builders: dict[str, Callable[[Path], object]] = {
        "command": lambda exam: subprocess.check_output([*PROBGEN_COMMAND, "build", exam]),
        "Python": probgen.build,
        "page": lambda exam: build_over_http(url, exam),
    }
    for build in builders.values():
        build(create_exam({}, 1))  # Warm up, so that imports are not timed.
    for title, (init_arguments, version_count) in EXAMS.items():
        for name, build in builders.items():
            exam, start = create_exam(init_arguments, version_count), time.perf_counter()
            build(exam)
            print(f"{title:<21}{name:<8}{time.perf_counter() - start:6.1f} s", flush=True)


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as temp_directory,
        chdir(temp_directory),
        serve_in_subprocess(".") as server_url,
    ):
        benchmark_interfaces(server_url)
