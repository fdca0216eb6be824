"""Tests of TeX validation on malformed and unsupported maths."""

import pytest

from probgen.engine.content import interpolation, tex_validation
from probgen.engine.content.markdown import parse_blocks, parse_inline
from probgen.errors import ProbgenError
from probgen.model.document import Equation, Math, Paragraph


@pytest.mark.parametrize(
    "source",
    [
        r"\input{x}",
        "x^^41",
        "a#b",
        r"\frac{1}",
        "{x",
        "x}",
        "a_1_2",
        r"\left(x",
        r"\text{a$b}",
        "50%",
        "a & b",
        r"a \\ b",
        r"\left x \right)",
        r"{\left( x} \right)",
        r"\begin{document}x\end{document}",
        r"\begin{pmatrix}1\end{bmatrix}",
        r"\begin{array}{c}1&2\end{array}",
        r"\begin{array}{@{\input{x}}}1\end{array}",
        r"\begin{cases}1&2&3\end{cases}",
        r"\operatorname{\input{x}}",
        r'\text{a"b}',
        r"x\limits_1",
        r"\mathbb{1}",
        "{" * 500 + "}" * 500,
    ],
)
def test_validate_tex_raises_for_malformed_or_unsupported_maths(source):
    with pytest.raises(ProbgenError):
        tex_validation.validate_tex(source)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("$x^{{k}}$", "x^{12}"),
        ("$x^{{{k}}}$", "x^{12}"),
        (r"$\frac{{k}}{{k}} + {{k}}$", r"\frac{12}{12} + 12"),
    ],
)
def test_placeholder_as_command_argument_keeps_all_its_digits(source, expected):
    (maths,) = interpolation.render_inline(source, lambda name: ("12",))
    assert maths.tex == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("So:\n$$\nx^2\n$$\nand\n$$y$$", [Paragraph, Equation, Paragraph, Equation]),
        ("So:\n\\[ x^2 \\]", [Paragraph, Equation]),
        ("\\begin{align*}\na &= b\n\\end{align*}", [Equation]),
        ("Rated $, $$ or $$$\n\\[sic\\]", [Paragraph]),
    ],
)
def test_display_maths_needs_no_blank_line_or_dollar_signs(source, expected):
    assert list(map(type, parse_blocks(source))) == expected


@pytest.mark.parametrize("source", [r"So \( x^2 \).", "So $$x^2$$."])
def test_inline_maths_takes_other_delimiters(source):
    assert parse_inline(source) == ("So ", Math("x^2"), ".")
