"""Tests of the measuring and wrapping of a question's text and blocks."""

import json

import pytest
import typst
from support.printed_questions import LONG_OPTIONS, STEMS, make_table

from probgen.model.document import Listing, Math, Styled
from probgen.writers.markup.text_metrics import LINE, compute_fit_scale
from probgen.writers.questions.block_fitting import MIN_SCALE, fit_blocks
from probgen.writers.questions.line_breaking import (
    ZERO_WIDTH_SPACE,
    measure_text_height,
    measure_text_width,
    prepare_text,
    wrap_text,
)


def test_measured_width_is_slightly_above_typst_width(tmp_path):
    texts = [*STEMS, *LONG_OPTIONS, *(chr(code) * 20 for code in range(33, 127))]
    widths = ",".join(f"measure({json.dumps(text)}).width.mm()" for text in texts)
    source = tmp_path / "widths.typ"
    source.write_text(
        '#set text(10.5pt, font: "New Computer Modern", kerning: false, ligatures: false)\n'
        f"#context metadata(({widths}))"
    )
    (typst_widths,) = json.loads(typst.query(str(source), "metadata", field="value"))
    for text, typst_width in zip(texts, typst_widths, strict=True):
        assert 0.999 <= measure_text_width((text,)) / typst_width < 1.35, text


@pytest.mark.parametrize("word", ["ACGT" * 60, "平均値は" * 40, "_" * 120])
def test_long_word_wraps_within_width_without_losing_characters(word):
    lines = wrap_text(prepare_text(("See ", Styled(word, "bold"))), 80)
    assert max(map(measure_text_width, lines)) <= 80
    pieces = (span.text for line in lines for span in line if isinstance(span, Styled))
    assert "".join(pieces).replace(ZERO_WIDTH_SPACE, "") == word


def test_prepare_text_converts_only_isolated_accented_letters():
    text = prepare_text(("x\u0304 and p\u0302, ro\u0302le",))
    assert text == (Math(r"\bar{x}"), " and ", Math(r"\hat{p}"), ", ro\u0302le")


def test_matrix_is_taller_than_one_line_and_as_wide_as_one_row():
    matrix = (Math(r"\begin{pmatrix}1&2\\3&4\\5&6\end{pmatrix}"),)
    assert measure_text_height(matrix, 100) >= 3 * LINE
    assert measure_text_width(matrix) < 25


def test_table_with_many_columns_is_split_and_repeats_row_labels():
    days = [str(day) for day in range(40)]
    tables = fit_blocks((make_table(["Day", *days], ["Sales", *["1,204"] * 40]),), 168)
    assert [cell for table in tables for (cell,) in table.header[1:]] == days
    assert {table.rows[0][0] for table in tables} == {("Sales",)}
    assert min(compute_fit_scale(table, 168) for table in tables) >= MIN_SCALE


def test_table_with_sentences_wraps_its_cells():
    (table,) = fit_blocks((make_table(["A", "B"], STEMS[1:]),), 168)
    assert compute_fit_scale(table, 168) >= MIN_SCALE
    assert "".join(span for row in table.rows for span in row[1]) == STEMS[2]


def test_listing_wraps_long_lines():
    (listing,) = fit_blocks((Listing(("x" * 300, "", "y")),), 168)
    assert compute_fit_scale(listing, 168) >= MIN_SCALE
    assert "".join(listing.lines) == "x" * 300 + "y"
