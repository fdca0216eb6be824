"""The steps and parts shared by the two χ² tests, given the expected counts."""

from collections.abc import Sequence
from functools import cache
from math import ceil, floor

from probgen.engine.builder.part_drafts import Option
from probgen.engine.formulas.graph import Mistake, Step
from probgen.engine.numeric.random_streams import shuffle_items
from probgen.engine.numeric.rounding import Numeral
from probgen.topics.common.inference.procedure import InferenceProcedure
from probgen.topics.common.inference.procedure_parts import (
    ProcedurePartBuilder,
    SampleSizeConditionSpec,
)
from probgen.topics.common.sampling.count_tables import MIN_EXPECTED_COUNT, format_count_list

CONDITION_RUBRIC_ITEM = "Expected counts, and not observed ones, compared with 5"
ESTIMATE = r"a $\chi^2$ statistic"
DIVIDED_BY_OBSERVED = "divided by the observed count"
MAX_LISTED_COUNTS = 12
MIN_DISTRACTOR_COUNT = 3
SYMBOLS = {
    "observed": "O",
    "expected": "E",
    "cell_observed": "O",
    "cell_expected": "E",
    "contribution": r"\text{contribution}",
    "others": r"\text{the others}",
}
STATISTIC_FROM_OTHER_CELLS = Step(
    "chi2 = others + contribution", methods=["sum(terms)"], written=""
)
OTHER_CELLS_TEXT = r"All the cells except “{{cell}}” together contribute {{others}} to $\chi^2$."
# Keyed by (the counts are few enough to list, all counts are large enough).
LARGE_COUNTS_ANSWERS = {
    (True, True): "Large counts: the expected numbers of {{cases}} are {{expected_counts}}, "
    "each at least 5.",
    (True, False): "Large counts: the expected numbers of {{cases}} are {{expected_counts}}, "
    "which do not all reach 5, so the results need caution.",
    (False, True): "Large counts: the smallest expected number of {{cases}} is "
    "{{least_expected}}, so all are at least 5.",
    (False, False): "Large counts: the smallest expected number of {{cases}} is "
    "{{least_expected}}, which is under 5, so the results need caution.",
}
LARGEST_CELL_EXPLANATION = (
    "It adds {{largest.terms}}, with a count of {{largest.observed}} where {{largest.expected}} "
    "is expected."
)


@cache
def build_statistic_steps(*, is_corrected: bool) -> tuple[Step, ...]:
    """Return the steps for χ² and one cell's contribution, with any Yates correction."""

    def format_squared_difference(prefix: str) -> str:
        difference = f"{prefix}observed - {prefix}expected"
        return f"(abs({difference}) - 0.5) ** 2" if is_corrected else f"({difference}) ** 2"

    def list_correction_mistakes(prefix: str) -> list[Mistake]:
        uncorrected = f"({prefix}observed - {prefix}expected) ** 2 / {prefix}expected"
        return [Mistake(uncorrected, "left out the correction")] if is_corrected else []

    return (
        Step(
            f"terms = {format_squared_difference('')} / expected",
            Mistake(
                f"{format_squared_difference('')} / observed",
                DIVIDED_BY_OBSERVED,
                "min(observed) > 0",
            ),
            *list_correction_mistakes(""),
        ),
        Step("chi2 = sum(terms)"),
        Step(
            f"contribution = {format_squared_difference('cell_')} / cell_expected",
            Mistake(
                f"{format_squared_difference('cell_')} / cell_observed",
                DIVIDED_BY_OBSERVED,
                "cell_observed > 0",
            ),
            Mistake(
                "abs(cell_observed - cell_expected) / cell_expected",
                "did not square the difference",
                "abs(cell_observed - cell_expected) > 2",
            ),
            *list_correction_mistakes("cell_"),
            places=3,
            written="",
        ),
    )


def add_test_steps(procedure: InferenceProcedure, *, is_corrected: bool = False) -> str:
    """Add the steps of the χ² test, and return a sentence for the opening, or "".

    With `given = "summary"`, the sentence states the total contribution of the cells not asked.
    """
    q, context = procedure.q, procedure.context
    context.add_steps(*build_statistic_steps(is_corrected=is_corrected))
    constraint = "the cell that is asked about must add something"
    q.require("abs(cell_observed - cell_expected) > 1.5", constraint)
    if procedure.options.given == "data":
        q.metadata.notes.append(
            'given = "data" has no effect, because the data of this test are a table of counts, '
            "which is the default."
        )
    if is_summary := procedure.given == "summary":
        q.given(others=Numeral.from_value(q["chi2"] - q["contribution"], 3))
        context.add_steps(STATISTIC_FROM_OTHER_CELLS)
    procedure.add_inference_steps()
    q.symbols |= SYMBOLS
    return OTHER_CELLS_TEXT if is_summary else ""


def describe_large_counts_condition(procedure: InferenceProcedure) -> str:
    """Return the model answer for the condition on expected counts."""
    q, expected = procedure.q, procedure.q.quantities.get_column("expected")
    q.words["expected_counts"] = lambda: format_count_list(list(expected))
    q.words["least_expected"] = lambda: format_count_list([expected.min()])
    return LARGE_COUNTS_ANSWERS[
        len(expected) <= MAX_LISTED_COUNTS, expected.min() >= MIN_EXPECTED_COUNT
    ]


def ask_test_parts(parts: ProcedurePartBuilder, *, points: int, has_largest: bool = True) -> None:
    """Add the parts of a χ² test. The χ² part is worth `points` unless a summary is given."""
    q, given = parts.q, parts.procedure.given
    parts.ask_hypotheses()
    q.number("cell_expected", "Find the expected count for “{{cell}}”.")
    parts.ask_conditions(_build_sample_size_check(parts.procedure))
    parts.ask_number("contribution", r"Find the contribution of “{{cell}}” to $\chi^2$.")
    parts.ask_result_parts(points=None if given == "summary" else points)
    _ask_largest_contribution(
        parts.procedure,
        q.solution_style.row_names,
        MIN_DISTRACTOR_COUNT if has_largest else 1,
        default=has_largest and given == "data",
    )
    parts.show_software_output()


def _build_sample_size_check(procedure: InferenceProcedure) -> SampleSizeConditionSpec:
    min_proportion = float(procedure.q.quantities.get_column("expected").min() / procedure.q["n"])
    return SampleSizeConditionSpec(
        "Suppose instead that the study had been of {{other_n}} {{cases}}, in about the same "
        "proportions. Would the conditions be met? The other parts keep to the real study.",
        range(ceil(1.5 / min_proportion), floor(3.5 / min_proportion) + 1),
        range(ceil(7 / min_proportion), ceil(10 / min_proportion)),
        "The smallest expected count, which must reach 5, would be {{fewest}}.",
        min_proportion,
    )


def _ask_largest_contribution(
    procedure: InferenceProcedure, names: Sequence[str], min_distractor_count: int, *, default: bool
) -> None:
    """Add a multiple-choice part that asks which cell contributes the most to χ².

    It has at most four distractors, each contributing less than 90% of the maximum.
    """
    q, terms = procedure.q, procedure.q.quantities.get_column("terms").to_floats()
    largest, *rest = sorted(range(len(terms)), key=lambda cell: -terms[cell])
    distractor_cells = [cell for cell in rest if terms[cell] < 0.9 * terms[largest]]
    is_unambiguous = len(distractor_cells) >= min(min_distractor_count, len(rest))
    q.require(
        is_unambiguous or not q.parts.is_requested("largest", default),
        "one cell must clearly add the most",
    )
    cells = sorted([largest, *shuffle_items(q.rng, distractor_cells)[:4]])
    q.words |= {f"cell{cell}": names[cell] for cell in cells}
    q.words["largest"] = {
        column_name: format_count_list([q.quantities.get_column(column_name)[largest]])
        for column_name in ("observed", "expected", "terms")
    }
    options = [
        Option(
            f"{{{{cell{cell}}}}}",
            cell == largest,
            LARGEST_CELL_EXPLANATION if cell == largest else "",
        )
        for cell in cells
    ]
    prompt = r"Which of these contributes the most to $\chi^2$?"
    q.choice("largest", prompt, options, shuffle=False, default=default and bool(distractor_cells))
