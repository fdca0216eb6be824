"""Benchmark of scan recognition accuracy and speed: python benchmarks/scans.py DIGITS.png

DIGITS.png has a row for each digit, in cells of 28 pixels, dark on white. The recognizer was
tuned on the first half of each row, and this benchmark uses the second.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from functools import partial
from pathlib import Path

from PIL import Image, ImageOps
from run import EXAM_PATH, PROBGEN_COMMAND, measure_command

import probgen
from probgen.grading.gradebook import open_gradebook
from probgen.model.scans import BLANK

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from support import corrections, scan_simulation

CELL_PIXELS = 28
CORRECTED_FRACTION = 0.8
UNCORRECTED_KINDS = ("clean choice", "right number", "one digit wrong")
CONDITIONS = {
    "300 dpi": lambda page, seed: scan_simulation.simulate_scan(page, seed, 300),
    "200 dpi, upside down": lambda page, seed: scan_simulation.simulate_scan(
        page, seed, turn=180, skew=-3
    ),
    "150 dpi, shrunk": lambda page, seed: scan_simulation.simulate_scan(
        page, seed, 150, shrink=0.94
    ),
    "black and white": lambda page, seed: scan_simulation.simulate_scan(
        page, seed, 300, is_bilevel=True
    ),
    "photo": scan_simulation.simulate_photo,
    "pale print": scan_simulation.simulate_scan,
    "pale scan": lambda page, seed: scan_simulation.simulate_scan(
        corrections.fade_page(page), seed
    ),
    "streak": lambda page, seed: scan_simulation.simulate_scan(
        corrections.add_streak(page, seed % page.width, seed % 150), seed
    ),
    "show-through": lambda page, seed: scan_simulation.simulate_scan(
        corrections.add_show_through(page, page), seed
    ),
}


def create_digit_renderer(path: Path, half_index: int):
    """Return a function that samples digit images from one half of the image at `path`."""
    image = ImageOps.invert(Image.open(path).convert("L"))
    sample_count = image.width // CELL_PIXELS // 2

    def render_digit(character, rng):
        x = (half_index * sample_count + rng.randrange(sample_count)) * CELL_PIXELS
        y = int(character) * CELL_PIXELS
        glyph = image.crop((x, y, x + CELL_PIXELS, y + CELL_PIXELS)).resize(
            (112, 112), Image.BICUBIC
        )
        return glyph.crop(glyph.point(lambda intensity: intensity > 40 and 255).getbbox())

    return render_digit


def corrupt_one_digit(part, rng):
    """Return the answer of `part` with one digit changed, outside the accepted range."""
    low, high = map(float, part["accept"])
    while True:
        text = part["answer"]
        index = rng.choice([i for i, character in enumerate(text) if character.isdigit()])
        text = text[:index] + rng.choice("0123456789") + text[index + 1 :]
        if not low - 1e-9 <= float(text) <= high + 1e-9 and (
            len(text.partition(".")[2]) == part["task"]["places"]
            or not float(part["bounds"][0]) <= float(text) <= float(part["bounds"][1])
        ):
            return text


def fill_answer_sheet(sheet, wrong_fraction, corrected_fraction):
    """Write a simulated answer to each part, and return (answer kind, text) by part label."""
    rng, expected = sheet.rng, {}
    for label, part in sheet.parts.items():
        if part["kind"] == "choice":
            kind, text, write = "clean choice", rng.choice("AB"), corrections.fill_bubble
            styles = corrections.CHOICE_CORRECTIONS
        elif part["kind"] == "number":
            kind = "right number"
            text = part["answer"]
            write = scan_simulation.SimulatedSheet.write_number
            styles = dict(corrections.NUMBER_CORRECTIONS)
            # The dark characters alone must equal the key, so a missed light one is credited.
            if text.startswith("-"):
                del styles["light minus"]
            if "." in text:
                del styles["light decimal point"]
        else:
            continue
        if rng.random() < corrected_fraction:
            kind, write = rng.choice(list(styles.items()))
        elif kind == "right number" and rng.random() < wrong_fraction:
            kind, text = "one digit wrong", corrupt_one_digit(part, rng)
        if write(sheet, label, text) is not False:
            expected[label] = kind, text
    return expected


def generate_scans(args, file, versions):
    """Write simulated scans of `versions` to `file`.

    Return the expected answers, each student's scan condition, and each page's student id.
    """
    expected = {}
    conditions = {}
    sources = {}
    render_digit = create_digit_renderer(args.digits, 0 if args.tuning else 1)

    def generate_pages():
        for index, version in versions:
            student = version["id"]
            condition = conditions[student] = list(CONDITIONS)[index % len(CONDITIONS)]
            sheet = scan_simulation.SimulatedSheet(
                f"class/students/{student}.pdf", version, args.seed, render_digit
            )
            if condition == "pale print":
                sheet.pages = [corrections.fade_page(page) for page in sheet.pages]
            # Corrections use separate sheets, since one may send an adjacent part to review.
            is_corrected = index // len(CONDITIONS) % 2
            answers = fill_answer_sheet(
                sheet, args.wrong, CORRECTED_FRACTION if is_corrected else 0
            )
            for label, (kind, text) in answers.items():
                if not (is_corrected and kind in UNCORRECTED_KINDS):
                    expected[student, label] = kind, text
            for page in sheet.pages:
                sources[f"{file}, page {len(sources) + 1}"] = student
                yield CONDITIONS[condition](page, sheet.rng.getrandbits(32))

    scan_simulation.write_scan_pdf(file, generate_pages())
    return expected, conditions, sources


def main() -> None:
    """Build an exam, simulate its scans, grade them, and print the speed and accuracy."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("digits", type=lambda name: Path(name).resolve())
    parser.add_argument("--students", type=int, default=180)
    parser.add_argument("--wrong", type=float, default=0.55, help="the share of wrong numbers")
    parser.add_argument("--tuning", action="store_true", help="use the first half of the digits")
    parser.add_argument("--seed", default=str(random.random()), help="of the exam and the writing")
    parser.add_argument("--choices", type=int, default=6, help="the number of concept items")
    args, expected, conditions = parser.parse_args(), {}, {}
    with tempfile.TemporaryDirectory() as temp_directory, chdir(temp_directory):
        Path("class.csv").write_text(
            "Name,ID\n" + "".join(f"Student {n},s{n}\n" for n in range(args.students))
        )
        exam = (
            Path(EXAM_PATH).read_text()
            + '\n[[problem]]\ntype = "concepts"\nkinds = ["choice", "true-false"]\n'
            + f"count = {args.choices}\n"
        )
        Path("exam.toml").write_text(exam)
        build = [*PROBGEN_COMMAND, "build", "exam.toml", "--out", "class", "--roster", "class.csv"]
        subprocess.run([*build, "--seed", args.seed], check=True, capture_output=True)
        versions = json.loads(Path("class/teacher/record.json").read_bytes())["versions"]
        sources, files = {}, [f"scans-{half}.pdf" for half in range(2)]
        # In other processes, or this one's memory would be counted as the grading's.
        with ProcessPoolExecutor() as pool:
            halves = [list(enumerate(versions))[half::2] for half in range(2)]
            for results in pool.map(partial(generate_scans, args), files, halves):
                for merged, result in zip((expected, conditions, sources), results, strict=True):
                    merged |= result
        start = os.times()
        seconds, megabytes = measure_command(
            [*PROBGEN_COMMAND, "grade", "class", *files, "--out", "out"]
        )
        print(f"{len(sources)} pages, {len(sources) / seconds:.1f} a second, {megabytes:.0f} MB")
        end = os.times()
        cpu_seconds = end.children_user + end.children_system
        cpu_seconds -= start.children_user + start.children_system
        print(f"{cpu_seconds / len(sources):.3f} CPU seconds a page, with seed {args.seed}")
        print_accuracy_report(probgen.grade("class", out="out"), expected, conditions, sources)


def print_accuracy_report(result, expected, conditions, sources) -> None:
    """Print the fraction of answers graded automatically, by kind and scan condition."""
    with open_gradebook(result.gradebook_directory) as gradebook:
        owners = {page.id: sources[page.source] for page in gradebook.pages}
    misassigned_count = sum(
        owners[assigned.page_id] != student.id
        for student in result.scripts
        for assigned in student.assigned_pages
    )
    print(
        f"{len(result.queries)} pages to place by hand, {misassigned_count} with the wrong student"
    )
    total, automatic, reasons = Counter(), Counter(), Counter()
    for student in result.scripts:
        for grade in student.marks:
            if (student.id, grade.part.label) not in expected:
                continue
            (kind, text), condition = expected[student.id, grade.part.label], conditions[student.id]
            # A choice that waits only for an earlier number has itself been read.
            is_automatic = grade.points is not None or (
                grade.part.kind == "choice" and "follow" in grade.comment
            )
            if kind in UNCORRECTED_KINDS:
                rows = [(kind, "all"), (kind, condition)]
            else:
                # Thresholding removes light pencil before the scan is read.
                rows = [(kind, condition if condition == "black and white" else "grey")]
                is_automatic |= kind != "number erased" and grade.answer == BLANK[0]
            for row in rows:
                total[row] += 1
                automatic[row] += is_automatic
            if kind == "clean choice":
                total["misread choice", "all"] += 1
                automatic["misread choice", "all"] += is_automatic and grade.answer != text
            reasons[grade.comment] += not is_automatic and kind in ("clean choice", "right number")
    for row in sorted(total):
        counts = f"{automatic[row]:6} of {total[row]:5} need no person"
        print(f"{', '.join(row):50}{counts} {automatic[row] / total[row]:7.1%}")
    for reason, count in (+reasons).most_common():
        print(f"{count:6} {reason}")


if __name__ == "__main__":
    main()
