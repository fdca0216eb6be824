"""Builds an exam from a GIFT bank of every kind of question, and simulates its students."""

from support.grading import build_versions_by_id, list_version_parts
from support.helpers import write_file

OTHER_QUESTIONS = """
Which of these measure the centre? {~%50%Mean#It balances. ~%50%Median ~%-50%Range ~%-50%IQR}

Match each summary with what it measures. {=Median -> Centre =IQR -> Spread =Skewness -> Shape}

The 50th percentile is also called what? {=median =%50%middle#Use the technical term.}

What is the z-score of 45, with mean 50 and SD 4? {#=-1.25:0.01 =%50%1.25:0.01#Mind the sign.}

Which is most resistant? {=The median ~%50%The trimmed mean#It resists a few. ~The mean#It moves.}
"""


def write_gift_bank(choice_count=20, other_questions=OTHER_QUESTIONS):
    """Write bank.gift. The right option of choice k is "right k", and the others are "wrong"."""
    choices = (
        f"Which statement about sample {k} holds? "
        f"{{=right {k} ~wrong {k}a ~wrong {k}b ~wrong {k}c}}\n\n"
        for k in range(choice_count)
    )
    return write_file("bank.gift", "".join(choices) + other_questions)


def build_bank_class(student_count, *problems, formats=("json",), **bank_options):
    """Build bank.gift and `problems` for the students s0, s1 and so on, and return the versions."""
    roster = "Name,ID\n" + "".join(f"Student {k},s{k}\n" for k in range(student_count))
    bank = {"type": "bank", "file": "bank.gift", **bank_options}
    return build_versions_by_id(bank, *problems, formats=formats, roster=roster)


def find_question(version, words):
    """Return the part of `version` whose prompt contains `words`."""
    return next(
        part for part in list_version_parts(version) if words in str(part["task"]["prompt"])
    )


def get_option_letters(part, *texts):
    """Return the letters of the options of `part` that have `texts`, in that order."""
    return "".join(chr(ord("A") + part["task"]["options"].index([text])) for text in texts)


def simulate_answers(version, known_fraction, rng):
    """Return the answers of a student who knows `known_fraction` of them, and guesses the rest."""
    answers = {}
    for part in list_version_parts(version):
        letters = "ABCDEFGHIJKL"[: len(part["task"].get("options", ()))]
        if rng.random() < known_fraction:
            answer = part["answer"]
        elif letters:
            answer = "".join(rng.sample(letters, len(part["answer"])))
        elif part["kind"] == "number":
            answer = f"{float(part['answer']) + rng.uniform(1, 9):.2f}"
        else:
            answer = rng.choice(("mode", "average", "middle", "quartile"))
        answers[part["label"]] = answer
    return answers
