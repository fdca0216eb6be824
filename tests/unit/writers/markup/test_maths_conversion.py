"""Tests of the conversion of TeX to Typst, MathML, Word and screen reader text."""

import re
from xml.etree.ElementTree import fromstring

import pypdfium2
import pytest
import typst

from probgen.engine.content.tex_validation import normalize_tex, validate_tex
from probgen.writers.markup.mathml import to_mathml
from probgen.writers.markup.maths.typst_maths import to_typst_math
from probgen.writers.markup.maths.word_maths import to_word_tex
from probgen.writers.markup.speech import to_spoken_text
from tests.support.tex_samples import FORMULAS, SYMBOL_LINES


def test_tex_converters_preserve_symbols_in_typst_and_spoken_text():
    assert to_typst_math(r"\frac{F(1,2)}{3}").count(",") == 1
    assert "divides" not in to_typst_math(r"E(Y \mid X)")
    assert '".007"' in to_typst_math("p = .007")
    assert "#text[sum for A]" in to_typst_math(r"\text{sum for A}")
    assert to_spoken_text(r"b_1 = \frac{S_{xy}}{2} \approx \sqrt{\bar{x}^2}") == (
        "b sub 1 equals the fraction S sub x y, over 2, is about the square root of x bar squared"
    )


def test_typst_compiles_every_sample_and_prints_its_symbols():
    formulas = [*map(normalize_tex, FORMULAS), *SYMBOL_LINES]
    source = "\n\n".join(f"${to_typst_math(tex)}$" for tex in formulas)
    with pypdfium2.PdfDocument(typst.compile(source.encode())) as pdf:
        text = "".join(page.get_textpage().get_text_range() for page in pdf)
    assert all(character in text for character in "∫ℓ∏∈⊂⇒∀")
    assert "QQ" not in text


@pytest.mark.parametrize("tex", [*FORMULAS, *SYMBOL_LINES])
def test_mathml_and_spoken_text_leave_no_command_or_marker(tex):
    tex = normalize_tex(tex)
    validate_tex(tex)
    mathml_text = "".join(fromstring(f"<p>{to_mathml(tex)}</p>").itertext())
    assert not re.search(r"\\|QQ|9876540", mathml_text + to_spoken_text(tex))


def test_pandoc_reads_every_sample_as_an_equation():
    pypandoc = pytest.importorskip("pypandoc")
    formulas = [to_word_tex(normalize_tex(tex)) for tex in (*FORMULAS, *SYMBOL_LINES)]
    source = "".join(f'<p><script type="math/tex">{tex}</script></p>' for tex in formulas)
    converted = pypandoc.convert_text(source, "html", "html", extra_args=["--mathml"])
    assert converted.count("<math") == len(formulas)


@pytest.mark.parametrize(
    ("tex", "expected"),
    [
        (r"\int_0^1 x\,dx", "the integral from 0 to 1 of x d x"),
        (r"\lim_{n\to\infty} a", "the limit as n to infinity of a"),
        (r"\frac12", "1 over 2"),
        (r"\begin{pmatrix}1&2\\3&4\end{pmatrix}", "the 2 by 2 matrix, row 1: 1, 2; row 2: 3, 4"),
        (r"\begin{cases}1&x>0\\0\end{cases}", "one of these cases: 1, x is greater than 0; 0"),
    ],
)
def test_spoken_text_describes_structure(tex, expected):
    assert to_spoken_text(tex) == expected


def test_unbraced_argument_takes_one_digit():
    assert to_mathml(r"\frac 1 23") == to_mathml(r"\frac{1}{2}3")
