"""An exam with every answer kind, both in a question bank and in a randomized problem."""

from support.helpers import write_exam, write_file

BANK_TEXT = r"""
::centre:: Which is a measure of centre? {=Median#It splits the data in half. ~%35%Midrange#It is rarely used. ~Range ~Variance ####Centre is location.}

::resistant:: Which are resistant to outliers? {~%50%Median; the middle#Only ranks matter. ~%50%IQR ~%-100%Mean#It uses every value. ~%-100%Median; the mean ~%-100%\(\bar\{x\} < s\)}

::star:: Name the critical value of a t interval. {=t\* =Student’s t =%50%t#Add the star.}

::pairs:: Match each plot with its data. {=Histogram -> One number <5 & more =Scatterplot -> Two numbers; paired =Dot plot -> One number <5 & more = -> A category}

::half:: What is the median of 1, 2, 3 and 4? {#=2.5:0.1 =%50%2:0#That is the lower middle value.}

::skewed:: The mean is resistant to outliers. {F}

::sign:: What is the sign of a variance? {=+ ~- ~None of the above}

::essay:: Why do we randomize? {}
"""  # noqa: E501
RANDOMIZED_PROBLEM = {
    "type": "question",
    "id": "summary",
    "title": "Summaries",
    "opening": "A sample has a long right tail.",
    "parts": {
        "larger": {
            "prompt": "Which grow with the tail?",
            "options": [
                {"text": "Mean", "right": True, "why": "It uses every value."},
                {"text": "Range; or span", "right": True},
                {"text": "Mode"},
                {"text": "Minimum", "why": "It is at the other end."},
                {"text": "$Q_1$"},
            ],
            "multiple": True,
        },
        "shape": {"prompt": "Name the shape.", "accept": ["right-skewed", "a*b} #1 ~ \\ &"]},
        "symbols": {
            "prompt": "Match each statistic with its symbol.",
            "pairs": [["Mean", "$\\bar{x}$"], ["*Standard* **deviation**", "$s$"]],
            "distractors": ["$\\mu$"],
        },
    },
}


def write_mixed_exam(bank_options=(), **settings):
    """Write an exam of the eight bank questions and the problem, and return its path."""
    write_file("bank.gift", BANK_TEXT)
    bank = {"type": "bank", "file": "bank.gift", **dict(bank_options)}
    return write_exam(bank, RANDOMIZED_PROBLEM, **settings)
