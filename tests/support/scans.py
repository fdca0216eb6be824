"""Helpers that build a printed exam, simulate its scans and read their grades."""

import numpy as np
from PIL import Image

from support.build_cache import build_with_cache
from support.grading import (
    grade_responses,
    read_csv_rows,
    write_csv_rows,
)
from support.helpers import (
    read_record_json,
    write_exam,
    write_file,
)
from support.scan_simulation import (
    SimulatedSheet,
    simulate_scan,
    write_scan_pdf,
)

CANVAS = "Student,ID,SIS User ID,SIS Login ID,Section\nAnn Lee,71,s71,ann,1\nAl Wu,72,s72,al,1\n"
LINE = {"type": "least-squares", "ask": ["slope", "intercept", "slope_meaning"]}
TEST = {"type": "slope-test", "ask": ["t", "p_range", "decision"], "given": "data"}
NUMBERS_AND_CHOICES = ["1a", "1b", "2a", "2b", "2c"]


def build_printed_exam(*problems, output_directory="out", **settings):
    """Build `problems` as PDFs, and return the versions by id.

    The default exam has two problems, on separate pages.
    """
    if "versions" not in settings:
        settings["roster"] = str(write_file("class.csv", CANVAS))
    build_with_cache(write_exam(*problems or (LINE, TEST), **settings), output_directory)
    return {version["id"]: version for version in read_record_json(output_directory)["versions"]}


def create_simulated_sheet(version, seed=0, output_directory="out"):
    """Return a blank simulated sheet of `version`, with handwriting from `seed`."""
    return SimulatedSheet(f"{output_directory}/students/{version['id']}.pdf", version, seed)


def write_simulated_scan_pdf(name, *pages, **scan_options):
    """Write a PDF of simulated scans of `pages`, and return its path."""
    return write_scan_pdf(
        name, [simulate_scan(page, seed, **scan_options) for seed, page in enumerate(pages)]
    )


def get_verdicts(result, student):
    """Return the verdicts of `student` by part label."""
    student_result = next(candidate for candidate in result.scripts if candidate.id == student)
    return {part_grade.part.label: part_grade.verdict for part_grade in student_result.marks}


def is_fully_recognized(result, student):
    """Return whether every number and choice part of `student` has the verdict "right"."""
    return {get_verdicts(result, student)[label] for label in NUMBERS_AND_CHOICES} == {"right"}


def resolve_page_review_items(resolutions):
    """Grade with `resolutions` for the page review items, and return the result.

    `resolutions` maps a page's scan source, such as "a.pdf, page 2", to the text to enter.
    """
    table = read_csv_rows("out-marks/to-mark.csv")
    for source, resolution in resolutions.items():
        (row,) = (
            r for r in table if r["part"] == "page" and r["question"].startswith(f"{source}:")
        )
        row["mark"] = resolution
    return grade_responses(marks=write_csv_rows("replies.csv", *table))


def compute_mistaken_answers(version):
    """Return a recorded slope mistake, and the intercept computed from that wrong slope."""
    problem = version["problems"][0]
    mistake, means = problem["parts"][0]["mistakes"][0], problem["values"]
    x_mean, y_mean = (float(means[name]["value"]) for name in ("x_mean", "y_mean"))
    return mistake, f"{y_mean - float(mistake['answer']) * x_mean:.2f}"


def erase_qr_code(page):
    """Erase the QR code from the image `page` in place, and return `page`."""
    page.paste(255, (2150, 3050, 2550, 3300))
    return page


def count_quarter_turns(path, page):
    """Return the counterclockwise quarter turns that best match `page` to the image at `path`."""
    stored, original = (
        np.asarray(image.resize((64, 64), Image.BOX), float) for image in (Image.open(path), page)
    )
    likeness = [np.corrcoef(stored.ravel(), np.rot90(original, n).ravel())[0, 1] for n in range(4)]
    return int(np.argmax(likeness))
