"""Measures how simulated scans of a bank's questions are graded, clean and corrected.

The exam has 25 bank questions and two computed problems. Words are drawn letter by letter in the
fonts that are given as arguments, or else in Pillow's default font.
"""

import argparse
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support import corrections, printed_questions
from support.helpers import read_record_json
from support.scan_simulation import (
    MM,
    SimulatedSheet,
    simulate_photo,
    simulate_scan,
    write_scan_pdf,
)

import probgen
from probgen.inputs.banks.questions import ShortTextAnswer, Spelling

PROBLEMS = """
[[problem]]
type = "least-squares"
ask = ["slope", "intercept"]
[[problem]]
type = "slope-test"
ask = ["t", "decision"]
"""
WRONG_WORDS = {
    "median": ("mean", "mode", "medium"),
    "residual": ("residue", "error", "resistant"),
    "unbiased": ("biased", "unbased", "random"),
    "standard error": ("standard score", "standard errors", "sampling error"),
}
SCAN_OPTIONS = ({}, {"dpi": 150, "skew": -2}, {"dpi": 300, "turn": 180}, {"shrink": 0.94}, None)
"""The arguments of `simulate_scan` for each student in turn. None is a photo."""


def list_questions():
    """Return 14 choices, 5 select-all, 2 matching and 4 short-text questions."""
    make_question, make_choice = printed_questions.make_question, printed_questions.make_choice
    option_sets = (
        printed_questions.SHORT_OPTIONS,
        printed_questions.MEDIUM_OPTIONS[:3],
        printed_questions.LONG_OPTIONS,
    )
    short_pairs = ("Median", "Centre"), ("IQR", "Spread"), ("Mean", "Centre"), ("Skew", "Shape")
    long_pairs = zip(printed_questions.STEMS, printed_questions.SHORT_OPTIONS, strict=False)
    return [
        *printed_questions.list_plain_questions(14),
        *(
            make_question(
                f"Which apply in case {index}?", make_choice(option_sets[index % 3], (0, 2))
            )
            for index in range(5)
        ),
        *(
            make_question(f"Match list {index}.", printed_questions.make_matching(pairs, ["Size"]))
            for index, pairs in enumerate((short_pairs, long_pairs))
        ),
        *(
            make_question(
                f"Name the term of definition {index}.", ShortTextAnswer((Spelling(word),))
            )
            for index, word in enumerate(WRONG_WORDS)
        ),
    ]


def answer_options(sheet, label, part, is_corrected):
    """Fill the key's bubbles, correct one of them if `is_corrected`, and return the category."""
    row_length = len(part["task"]["options"]) if part["kind"] == "matching" else 0
    # The corrections address a bubble by letter, so later rows continue the alphabet.
    letters = [chr(ord(letter) + row * row_length) for row, letter in enumerate(part["answer"])]
    styles = {
        name: style
        for name, style in corrections.CHOICE_CORRECTIONS.items()
        if part["kind"] == "choice" or (name.startswith("bubble") and name != "bubble replaced")
    }
    category = "clean"
    if is_corrected:
        category = sheet.rng.choice(list(styles))
        styles[category](sheet, label, letters.pop(sheet.rng.randrange(len(letters))))
    for letter in letters:
        corrections.fill_bubble(sheet, label, letter)
    return category


def answer_words(sheet, label, part, is_corrected, font):
    """Write the key, a wrong word or a cancelled key, and return the category."""
    if not is_corrected:
        is_right = sheet.rng.random() < 0.6
        word = part["answer"] if is_right else sheet.rng.choice(WRONG_WORDS[part["answer"]])
        sheet.write_words(label, word, font)
        return "clean" if is_right else "wrong word"
    start, end, middle = sheet.write_words(label, part["answer"], font)
    category = sheet.rng.choice(["word struck through", "word struck lightly", "start struck"])
    end = start + 5 * MM if category == "start struck" else end
    points = [(x, middle + sheet.rng.uniform(-0.8, 0.8) * MM) for x in (start - MM, end + MM)]
    shade = corrections.sample_grey_level(sheet) if category == "word struck lightly" else None
    corrections.draw_stroke(sheet, sheet.get_answer_box(label)[0], points, shade)
    return category


def fill_sheet(sheet, is_corrected, font):
    """Answer every part of `sheet`, and return each part's (kind, category) by label."""
    categories = {}
    for label, part in sheet.parts.items():
        if part["kind"] == "number":
            sheet.write_number(label, part["answer"])
            categories[label] = "number", "clean"
        elif part["kind"] == "text":
            categories[label] = "short text", answer_words(sheet, label, part, is_corrected, font)
        else:
            categories[label] = part["kind"], answer_options(sheet, label, part, is_corrected)
    return categories


def main():
    """Print the number of answers with each outcome, by kind and category."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fonts", nargs="*", default=[None])
    parser.add_argument("--students", type=int, default=10)
    parser.add_argument("--seed", default="bank")
    parser.add_argument("--out", type=Path, help="keep the files in this new directory")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temp_directory:
        directory = arguments.out or Path(temp_directory)
        directory.mkdir(exist_ok=True)
        rows = (f"Student {index},s{index}\n" for index in range(arguments.students))
        (directory / "class.csv").write_text("Name,ID\n" + "".join(rows), "utf-8")
        output_directory = printed_questions.build_bank_exam(
            directory, list_questions(), 'roster = "class.csv"', PROBLEMS, seed=arguments.seed
        )
        categories, paths = {}, []
        for index, version in enumerate(read_record_json(output_directory)["versions"]):
            sheet = SimulatedSheet(output_directory / f"students/{version['id']}.pdf", version)
            font = arguments.fonts[index // 2 % len(arguments.fonts)]
            categories[version["id"]] = fill_sheet(sheet, index % 2 == 1, font)
            options = SCAN_OPTIONS[index % len(SCAN_OPTIONS)]
            pages = [
                simulate_photo(page, index)
                if options is None
                else simulate_scan(page, index, **options)
                for page in sheet.pages
            ]
            paths.append(write_scan_pdf(directory / f"scan-{index}.pdf", pages))
        outcomes = defaultdict(Counter)
        for result in probgen.grade(output_directory, paths).scripts:
            for grade in result.marks:
                outcome = grade.comment if grade.points is None else grade.verdict.upper()
                outcomes[categories[result.id][grade.part.label]][outcome] += 1
    for (kind, category), counts in sorted(outcomes.items()):
        print(f"{kind}, {category}: {dict(counts.most_common())}")


if __name__ == "__main__":
    main()
