"""Benchmark of whole processes, on POSIX: python benchmarks/run.py [--peers DIR] [NAME ...]

DIR contains rexams.R and amc.tex. A peer tool that is not installed is skipped.
"""

import argparse
import compileall
import csv
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path

import probgen
from probgen.topics.registry import TYPE_IDS

Command = list[str]
PROBGEN_COMMAND = [sys.executable, "-m", "probgen"]
EXAM_PATH = str(Path(__file__).with_name("exam.toml").resolve())
BUILD_COMMAND = [*PROBGEN_COMMAND, "build", EXAM_PATH, "--out", "out"]
OUTPUT_KINDS = ("pdf", "latex", "html", "docx", "moodle", "canvas")
LATE_STUDENT_COMMAND = [*BUILD_COMMAND, "--versions", "121"]


def measure_command(command: Command) -> tuple[float, float]:
    """Reset the output directory, run `command`, and return its time (s) and peak memory (MB)."""
    shutil.rmtree("out", ignore_errors=True)
    if command is LATE_STUDENT_COMMAND:
        shutil.copytree("120", "out")
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def get_format_arguments(kind: str) -> Command:
    """Return the command-line arguments that select the output `kind`."""
    return ["--engine", "latex"] if kind == "latex" else ["--format", kind]


def prepare_all_types_build(kind: str) -> Command:
    """Write an exam with every problem type, and return the command that builds it."""
    problems = "".join(f'[[problem]]\ntype = "{name}"\n' for name in TYPE_IDS)
    Path("all.toml").write_text(f'seed = "{random.random()}"\nversions = 30\n{problems}')
    return [*PROBGEN_COMMAND, "build", "all.toml", "--out", "out", *get_format_arguments(kind)]


def prepare_final_build(kind: str) -> Command:
    """Write the business final exam, and return the command that builds it."""
    Path("final.toml").unlink(missing_ok=True)
    probgen.init("final.toml", course="business", final=True)
    return [
        *PROBGEN_COMMAND,
        "build",
        "final.toml",
        "--out",
        "out",
        "--versions",
        "30",
        *get_format_arguments(kind),
    ]


def prepare_bank_build() -> Command:
    """Write a bank of 2,000 questions, and return the command that prints 100 in 30 versions."""
    words = "the sample mean of each random group has a larger standard error than its median"

    def make_sentence(word_count: int) -> str:
        return " ".join(random.choices(words.split(), k=word_count)).capitalize()

    questions = (
        f"{number}. {make_sentence(random.randint(8, 40))}, if $\\bar{{x}} = {number}$?\n"
        + "".join(
            f"{label}. {make_sentence(option_length)} {label[-1] * 2}\n"
            for option_length in [random.randint(1, 10)]
            for label in ("*a", "b", "c", "d")
        )
        for number in range(1, 2001)
    )
    Path("bank.txt").write_text("\n".join(questions))
    problem = '[[problem]]\ntype = "bank"\nfile = "bank.txt"\ncount = 100\n'
    Path("bank.toml").write_text(f'seed = "{random.random()}"\nversions = 30\n{problem}')
    return [*PROBGEN_COMMAND, "build", "bank.toml", "--out", "out"]


def prepare_incremental_build() -> Command:
    """Build 120 versions, and return the command that rebuilds with 121 versions."""
    subprocess.run(
        [*BUILD_COMMAND[:-1], "120", "--versions", "120"], check=True, capture_output=True
    )
    return LATE_STUDENT_COMMAND


def prepare_grading() -> Command:
    """Write 300 students' responses, and return the command that grades them.

    20% of the numeric answers are known mistakes.
    """
    subprocess.run(
        [*BUILD_COMMAND[:-1], "class", "--versions", "300", "--format", "json"],
        check=True,
        capture_output=True,
    )
    rows = []
    for version in json.loads(Path("class/teacher/record.json").read_bytes())["versions"]:
        row = {"id": version["id"]}
        for part in (part for problem in version["problems"] for part in problem["parts"]):
            is_mistake = part["mistakes"] and random.random() < 0.2
            answer = random.choice(part["mistakes"])["answer"] if is_mistake else part["answer"]
            row[part["label"]] = "1" if part["kind"] == "text" else answer
        rows.append(row)
    with Path("responses.csv").open("w", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    return [*PROBGEN_COMMAND, "grade", "class/teacher/record.json", "responses.csv", "--out", "out"]


def prepare_solve() -> Command:
    """Write a data file of 100,000 rows, and return the command that analyses it."""
    xs = (random.uniform(0, 100) for _ in range(100_000))
    Path("data.csv").write_text(
        "x,y\n" + "".join(f"{x:.2f},{random.gauss(x, 20):.3f}\n" for x in xs)
    )
    return [*PROBGEN_COMMAND, "solve", "data.csv", "--out", "out"]


# Each case has a setup function, a run count and the peer tools' workloads.
CASES: dict[str, tuple[Callable[[], Command], int, list[str]]] = {
    "builtin": (lambda: BUILD_COMMAND, 5, ["rexams pdf 30", "amc"]),
    "latex": (lambda: [*BUILD_COMMAND, "--engine", "latex"], 5, ["rexams pdf 30"]),
    "one": (lambda: [*BUILD_COMMAND, "--versions", "1"], 11, ["rexams pdf 1"]),
    "moodle": (lambda: [*BUILD_COMMAND, "--format", "moodle"], 11, ["rexams moodle 30"]),
    "bank": (prepare_bank_build, 5, []),
    "help": (lambda: [*PROBGEN_COMMAND, "--help"], 5, []),
    "120": (lambda: [*BUILD_COMMAND, "--versions", "120"], 3, []),
    "late": (prepare_incremental_build, 3, []),
    "300": (lambda: [*BUILD_COMMAND, "--versions", "300"], 1, []),
    "3000": (lambda: [*BUILD_COMMAND, "--versions", "3000"], 1, []),
    "check": (lambda: [*PROBGEN_COMMAND, "check", EXAM_PATH], 1, []),
    "grade": (prepare_grading, 3, []),
    "solve": (prepare_solve, 3, []),
    **{
        f"final-{kind}": (lambda kind=kind: prepare_final_build(kind), 3, [])
        for kind in OUTPUT_KINDS
    },
    **{
        f"all-{kind}": (lambda kind=kind: prepare_all_types_build(kind), 1, [])
        for kind in OUTPUT_KINDS
    },
}


def measure_peer_tool(workload: str, peers_directory: Path) -> float | None:
    """Return a peer tool's run time for `workload` in seconds, or None if not installed."""
    if workload == "amc" and shutil.which("auto-multiple-choice"):
        without_plots = re.sub(
            r"\\begin\{tikzpicture\}.*", "", (peers_directory / "amc.tex").read_text()
        )
        Path("amc.tex").write_text(without_plots)
        shutil.rmtree("data", ignore_errors=True)
        Path("data").mkdir()
        options = "--mode s[]k --with pdflatex --prefix ./ --data data --out-sujet s.pdf"
        options += " --out-corrige-indiv k.pdf --out-calage c.xy amc.tex"
        return measure_command(["auto-multiple-choice", "prepare", *options.split()])[0]
    probe = ["Rscript", "-e", "library(exams)"]
    if (
        workload != "amc"
        and shutil.which("Rscript")
        and not subprocess.run(probe, capture_output=True).returncode
    ):
        return measure_command(
            ["Rscript", str(peers_directory / "rexams.R"), *workload.split()[1:], "out"]
        )[0]
    return None


def main() -> None:
    """Run the selected cases, and print their median times and peak memory."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", help=f"from: {', '.join(CASES)}; default: the first five"
    )
    parser.add_argument("--peers", type=lambda text: Path(text).resolve())
    args = parser.parse_args()
    compileall.compile_dir(probgen.__path__[0], quiet=1)  # as pip does when it installs
    with tempfile.TemporaryDirectory() as temp_directory, chdir(temp_directory):
        for name in args.names or list(CASES)[:5]:
            prepare, run_count, peer_workloads = CASES[name]
            command = prepare()
            results, peer_times = [], defaultdict(list)
            # Runs are interleaved, so that drift in machine speed affects both tools.
            for run_index in range(run_count):
                results.append(measure_command(command))
                if not args.peers or run_index % 2:
                    continue
                for workload in peer_workloads:
                    if seconds := measure_peer_tool(workload, args.peers):
                        peer_times[workload].append(seconds)
            times, sizes = zip(*results, strict=True)
            median_time = statistics.median(times)
            line = f"{name:<11}{median_time:7.2f} s {max(sizes):5.0f} MB"
            for workload, seconds in peer_times.items():
                peer_median = statistics.median(seconds)
                ratio = peer_median / median_time
                line += f"   {workload}: {peer_median:.1f} s, {ratio:.1f} times ours"
            print(line, flush=True)


if __name__ == "__main__":
    main()
