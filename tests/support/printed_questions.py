"""Bank questions of every kind, plain and untidy, for tests of the printed formats."""

from decimal import Decimal
from io import BytesIO
from unittest.mock import patch

from PIL import Image, ImageDraw

import probgen
from probgen.inputs.banks import questions as bank
from probgen.inputs.banks.images import BankImages
from probgen.inputs.banks.reader import Bank
from probgen.model.document import Bullets, Equation, Listing, Math, Paragraph, Styled, Table

SHORT_OPTIONS = ("Mean", "Median", "Mode", "Range")
MEDIUM_OPTIONS = (
    "A stratified random sample",
    "A cluster sample",
    "A voluntary response sample",
    "None of the above",
)
LONG_OPTIONS = (
    "If the null hypothesis were true, a result at least this extreme would occur in about 3% of "
    "all samples of this size from this population.",
    "There is a 3% chance that the null hypothesis is true.",
    "There is a 97% chance that the alternative hypothesis is true.",
    "The effect is too small to matter in practice.",
)
STEMS = (
    "Which summary is least affected by one very large value?",
    "A college divides its students by year, and then selects 50 at random from each year. Which "
    "kind of sample is this?",
    "A test of whether a new bus timetable shortens the mean wait gives a p-value of 0.03. Which "
    "statement interprets it correctly?",
)


def to_text(text):
    return text if isinstance(text, tuple) else (text,)


def make_question(stem, answer, *exhibit, **fields):
    blocks = (Paragraph(to_text(stem)),) if stem else ()
    return bank.BankQuestion(position="line 1", stem=(*blocks, *exhibit), answer=answer, **fields)


def make_choice(options, correct_indexes=(0,)):
    return bank.ChoiceAnswer(
        tuple(
            bank.BankOption(to_text(option), float(index in correct_indexes))
            for index, option in enumerate(options)
        ),
        is_multiple=len(correct_indexes) > 1,
    )


def make_matching(pairs, distractors=()):
    return bank.MatchingAnswer(
        tuple((to_text(premise), to_text(option)) for premise, option in pairs),
        tuple(map(to_text, distractors)),
    )


def make_table(*rows):
    header, *body = (tuple((cell,) for cell in row) for row in rows)
    return Table("l" * len(header), header, tuple(body), style="grid")


def draw_picture(images, width, height, bar_count):
    image = Image.new("RGB", (width, height), "white")
    draw, bar_width = ImageDraw.Draw(image), width // bar_count
    for index in range(bar_count):
        top = height * index // bar_count
        draw.rectangle((index * bar_width, top, (index + 1) * bar_width, height), "grey", "black")
    image.save(buffer := BytesIO(), "PNG")
    return images.add_image(buffer.getvalue(), "A histogram.")


def list_plain_questions(count):
    option_sets = SHORT_OPTIONS, MEDIUM_OPTIONS, LONG_OPTIONS
    return [
        make_question(f"{STEMS[index % 3]} (Set {index}.)", make_choice(option_sets[index % 3]))
        for index in range(count)
    ]


def list_questions_of_each_kind():
    options = (
        bank.BankOption(("The median",), 1, ("It depends only on the middle of the data.",)),
        bank.BankOption(("The trimmed mean",), 0.5, ("It resists only a few outliers.",)),
        bank.BankOption(("The mean",), 0, ("One large value pulls it up.",)),
    )
    spellings = bank.Spelling("median"), bank.Spelling("Q2"), bank.Spelling("middle", 0.5)
    ranges = (bank.NumberRange(Decimal("-1.25"), Decimal("-1.3"), Decimal("-1.2")),)
    pairs = ("Median", "Centre"), ("IQR", "Spread"), ("Mean", "Centre")
    feedback = (Paragraph(("A resistant summary ignores how far out the tails reach.",)),)
    return [
        make_question("Which is most resistant?", bank.ChoiceAnswer(options), feedback=feedback),
        make_question("A variance can be negative.", make_choice(("True", "False"), (1,))),
        make_question("Which measure the centre?", make_choice(SHORT_OPTIONS, (0, 1, 2))),
        make_question("Which use chance?", make_choice(MEDIUM_OPTIONS[:3], (0, 1))),
        make_question("What does each summary measure?", make_matching(pairs, ["Shape"])),
        make_question("The 50th percentile is also the _____.", bank.ShortTextAnswer(spellings)),
        make_question("Find z for 45, with mean 50 and SD 4.", bank.NumberAnswer(ranges)),
        make_question("Explain why a trial is blinded.", bank.EssayAnswer(feedback)),
    ]


def list_untidy_questions(images):
    fractions = [(Math(rf"\frac{{\sigma^2}}{{\sqrt{{n+{k}}}}}"),) for k in range(4)]
    pictured_options = tuple(
        bank.BankOption((), float(count == 3), exhibit=(draw_picture(images, 480, 360, count),))
        for count in range(3, 7)
    )
    pairs = [(f"{STEMS[k % 3]} ({k})", f"Term number {k}") for k in range(12)]
    numbers = make_table(["Day", *map(str, range(31))], ["Sales", *["1,204"] * 31])
    sentences = make_table(
        ["Study", "Design", "Finding"], ["One", *STEMS[1:]], ["Two", *LONG_OPTIONS[:2]]
    )
    code = Listing(("> summary(fit)", "lm(sales ~ " + " + ".join(["price"] * 24) + ")"))
    return [
        make_question(("What is ", Math(r"SE(\bar{x})"), "?"), make_choice(fractions)),
        make_question(
            "See https://example.org/" + "data/" * 30 + " & 100% of #1_a ~ {b} $5 <c> \\d.",
            make_choice(("W" * 90, "ACGT" * 40, "", "x")),
        ),
        make_question("Which is skewed?", bank.ChoiceAnswer(pictured_options)),
        make_question("", make_choice(SHORT_OPTIONS), draw_picture(images, 900, 400, 9)),
        make_question("Match each case.", make_matching(pairs)),
        make_question("The daily sales were:", make_choice(SHORT_OPTIONS * 3), numbers),
        make_question("Compare the studies.", make_choice(LONG_OPTIONS, (1, 2)), sentences),
        make_question(
            (Styled("READ THE OUTPUT, " * 9, "bold"), Styled("summary(fit)", "code")),
            make_choice(("I only", "II only", "I and II", "Neither", "Both")),
            code,
            Equation(r"t = \frac{b_1 - 0}{SE(b_1)}"),
            Bullets((("I. The slope is positive.",), (f"II. {LONG_OPTIONS[0]}",))),
            Paragraph(("Which statements hold?",)),
        ),
    ]


def build_bank_exam(directory, questions, settings="", problems="", images=None, **options):
    """Build an exam whose bank has `questions`, and return its output directory."""
    directory.mkdir(exist_ok=True)
    (directory / "bank.txt").write_text(str(questions), "utf-8")
    (directory / "exam.toml").write_text(
        f'title = "Quiz"\nseed = "printed questions"\n{settings}\n'
        f'[[problem]]\ntype = "bank"\nfile = "bank.txt"\n{problems}',
        "utf-8",
    )
    content = Bank(tuple(questions), "list", (), images or BankImages())
    with patch("probgen.inputs.banks.cache.read_bank", return_value=content):
        probgen.build(directory / "exam.toml", out=directory / "out", **options)
    return directory / "out"
