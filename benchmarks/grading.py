"""Benchmark of grading 300 students, on POSIX: python benchmarks/grading.py [--baseline PYTHON]

PYTHON is the interpreter of another installation of probgen. Its runs alternate with ours.
"""

import argparse
import json
import os
import random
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
from typing import NamedTuple

from run import prepare_grading

OUTPUT_DIRECTORY, GRADEBOOK = "class", "class-marks"
ALL, BASELINE, ONE_MORE = "Grading all 300", "  by the baseline", "One more script"
SESSION_TARGETS = {
    "Opening the screen": 1.0,
    "A change of rubric": 0.2,
    "Undo of that change": 0.2,
    "Undo of a grade": 0.2,
}


class Timing(NamedTuple):
    """The wall time and the CPU time of one run, in seconds."""

    wall: float
    cpu: float


def measure_grading(python: str, responses: str, initial_gradebook: str = "") -> Timing:
    """Time a process that adds `responses` to a new gradebook or a copy of `initial_gradebook`."""
    shutil.rmtree(GRADEBOOK, ignore_errors=True)
    if initial_gradebook:
        shutil.copytree(initial_gradebook, GRADEBOOK)
    command = [python, "-m", "probgen", "grade", OUTPUT_DIRECTORY, responses]
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return Timing(time.perf_counter() - start, usage.ru_utime + usage.ru_stime)


def measure_session() -> dict[str, Timing]:
    """Time the service calls of the grading screen in this process, after the server's imports."""
    import gc

    from probgen.model.rubrics import EditRubricItem
    from probgen.services.grading_session import GradeInput, GradingSession
    from probgen.services.grading_session.part_changes import PartChangeRequest, apply_part_change

    gc.set_threshold(200_000, 20, 100)  # as in `probgen.cli.main`
    session, timings = GradingSession(Path(OUTPUT_DIRECTORY)), []

    def find_written_part() -> tuple[str, str]:
        grades = next(iter(session.student_results.values())).marks
        return next((grade.problem, grade.part.id) for grade in grades if grade.rubric)

    def measure_action(action: Callable[[], object]) -> None:
        wall, cpu = time.perf_counter(), time.process_time()
        action()
        session.get_overview()
        session.list_answer_views(*find_written_part())
        timings.append(Timing(time.perf_counter() - wall, time.process_time() - cpu))

    measure_action(lambda: None)
    part_key = find_written_part()
    entries = [
        GradeInput(card.student, card.label, card.target_hash, rubric_item_ids=("key1",))
        for card in session.list_answer_views(*part_key)
    ]
    session.submit_grades(entries[1:])
    session.submit_grades(entries[:1])
    request = PartChangeRequest(*part_key, EditRubricItem("key1", points=0.125))
    measure_action(lambda: apply_part_change(session, request))
    measure_action(session.undo_last_action)
    measure_action(session.undo_last_action)
    return dict(zip(SESSION_TARGETS, timings, strict=True))


def read_grade_files() -> list[bytes]:
    """Return the contents of the gradebook's marks.csv and to-mark.csv."""
    return [Path(GRADEBOOK, name).read_bytes() for name in ("marks.csv", "to-mark.csv")]


def run_trials(baseline: str | None, trial_count: int) -> dict[str, list[Timing]]:
    """Return the timings of each row, and exit if two ways of grading give different grades."""
    if not Path("responses.csv").exists():
        random.seed(0)
        prepare_grading()
    header, *rows, last_row = Path("responses.csv").read_text().splitlines(keepends=True)
    Path("299.csv").write_text("".join([header, *rows]))
    Path("late.csv").write_text(header + last_row)
    # The untimed first runs compile the bytecode of both installations.
    os.environ |= {"PYTHONPYCACHEPREFIX": str(Path("pyc").resolve()), "PYTHONDONTWRITEBYTECODE": ""}
    if baseline:
        measure_grading(baseline, "late.csv")
    measure_grading(sys.executable, "299.csv")
    shutil.rmtree("299", ignore_errors=True)
    Path(GRADEBOOK).rename("299")
    runs = {
        **({BASELINE: (baseline, "responses.csv")} if baseline else {}),
        ALL: (sys.executable, "responses.csv"),
        ONE_MORE: (sys.executable, "late.csv", "299"),
    }
    timings, expected_files = defaultdict(list), None
    for _ in range(trial_count):
        for name, arguments in runs.items():
            timings[name].append(measure_grading(*arguments))
            expected_files = expected_files or read_grade_files()
            if read_grade_files() != expected_files:
                sys.exit(f"{name}: marks.csv or to-mark.csv differs from the first run's")
        output = subprocess.check_output([sys.executable, __file__, "--session"])
        for name, seconds in json.loads(output).items():
            timings[name].append(Timing(*seconds))
    return timings


def print_report(timings: dict[str, list[Timing]]) -> None:
    """Print the median of each row, and of each ratio within a trial, beside its target."""

    def print_row(name: str, values: list[Timing], unit: str, target: str = "") -> None:
        wall, cpu = map(statistics.median, zip(*values, strict=True))
        print(f"{name:<40}{wall:7.2f} {unit}{cpu:7.2f} {unit}  {target}")

    print(f"{'':<40}{'wall':>7}  {'CPU':>7}    target")
    for name in filter(timings.__contains__, (ALL, BASELINE, ONE_MORE, *SESSION_TARGETS)):
        print_row(name, timings[name], "s", str(SESSION_TARGETS.get(name, "")))
    for name, numerator, denominator, target in (
        ("All 300, over the baseline's 300", ALL, BASELINE, "0.5"),
        ("One more, over the baseline's 300", ONE_MORE, BASELINE, "0.33"),
        ("One more, over our 300", ONE_MORE, ALL, "0.33"),
    ):
        if denominator in timings:
            pairs = zip(timings[numerator], timings[denominator], strict=True)
            ratios = [Timing(ours.wall / other.wall, ours.cpu / other.cpu) for ours, other in pairs]
            print_row(name, ratios, " ", target)


def main() -> None:
    """Run the trials in a temporary directory, or in `--directory`, and print the report."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", metavar="PYTHON", type=os.path.abspath)
    parser.add_argument("--trials", type=int, default=5)
    parser.add_argument("--directory", type=Path, help="keeps the built class for the next run")
    parser.add_argument("--session", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.session:
        print(json.dumps(measure_session()))
        return
    with tempfile.TemporaryDirectory() as temp_directory:
        directory = args.directory or Path(temp_directory)
        directory.mkdir(parents=True, exist_ok=True)
        with chdir(directory):
            print_report(run_trials(args.baseline, args.trials))


if __name__ == "__main__":
    main()
