"""Fixed text of sheets and keys. Templates read it through `template_namespaces.LABELS`."""

from collections.abc import Collection

ANSWER = "Answer"
CREDIT = "Credit"
WRONG = "Wrong"
WRONG_ANSWERS = "Wrong answers"
NAME = "Name"
ID = "ID"
PAGE = "Page"
LOGO = "Logo"
DOWNLOAD = "Download your data (CSV)"
EXTRA_ROOM = "Extra room for working. Write the label of each part that you continue here."
OWN_PAPER = "Answer on your own paper, label each part, and hand in this sheet with it."
HANDOUT = "The formulas and tables are on a separate handout."
BARCODE = "A code that identifies this page to a scanner."
READ_AS = "Yours"
LIKELY_SLIP = "Likely slip"
RUBRIC_OUTCOMES = {"met": "Met", "missed": "Missed", "deducted": "Deducted"}
MARK_OVERRIDDEN = "Your teacher set this mark by hand, so it may differ from the sum."
NO_USUAL_MISTAKE = "Compare your working with the solution."
HANDOUT_TITLE = "Handout"
CASE_SENSITIVE = "Upper and lower case matter."
_ANSWER_RULES = {
    "pdf": ("Fill one bubble.", "Fill in to select.", "Only the box counts."),
    "docx": (
        "Circle one letter.",
        "Circle letters and tick boxes to select.",
        "Only the answer line counts.",
    ),
}


def format_answer_rules(part_kinds: Collection[str], is_compact: bool, file_format: str) -> str:
    """Return the answering instructions for `part_kinds`, or "" if none apply.

    The kind "selections" stands for any part in which more than one option is selected.
    """
    choice_rule, selections_rule, number_rule = _ANSWER_RULES[file_format]
    sentences = ["Cross out to cancel."]
    if "selections" in part_kinds:
        sentences.insert(0, selections_rule)
    elif "choice" in part_kinds:
        sentences.insert(0, choice_rule)
    if "number" in part_kinds and not is_compact:
        sentences.append(number_rule)
    return " ".join(sentences) if len(sentences) > 1 else ""


def format_credit(credit: float) -> str:
    """Return the verdict on an answer that earns the fraction `credit` of its part's points."""
    return "Also right" if credit >= 1 else f"{credit:.0%} credit"


def format_equal_points(total: str, points_each: float) -> str:
    """Return the points of a question list whose questions are each worth `points_each`."""
    return f"{total}, {points_each:g} each"


def format_continuation_note(problem_number: int) -> str:
    """Return the note that a problem continues from problem `problem_number`."""
    return f"This goes on from problem {problem_number}. Use your own earlier answers."


def format_section_name(name: str) -> str:
    """Return a section name for a page header, adding "Section" to a code such as 02B."""
    return (
        f"Section {name}"
        if name and " " not in name and (len(name) < 3 or name[0].isdigit())
        else name
    )


def format_grading_key_title(name: str) -> str:
    """Return the title of the grading key of version `name`."""
    return f"Marking key {name}"


def format_version_title(name: str) -> str:
    """Return the title of version `name`."""
    return f"Version {name}"


def format_answer_key_title(name: str) -> str:
    """Return the title of the answer key of version `name`."""
    return f"Key to version {name}"


def format_page_count_suffix(page_count: int) -> str:
    """Return the "of N" suffix of a page number."""
    return f"of {page_count}"


def format_continued_heading(problem_number: int) -> str:
    """Return the heading of a problem that continues on a new page."""
    return f"Problem {problem_number}, continued"


def format_rounding_hint(decimal_places: int | None) -> str:
    """Return a rounding hint such as "2 d.p.", or "" if `decimal_places` is 0 or None."""
    return f"{decimal_places} d.p." if decimal_places else ""


def format_key_legend(point_noun: str) -> str:
    """Return the legend that explains the notation of an answer key."""
    return (
        "Under a boxed answer is the range to accept, where honest rounding can change it. Working "
        f"is carried in full, and shown shorter. {point_noun.capitalize()}s are in [brackets]."
    )
