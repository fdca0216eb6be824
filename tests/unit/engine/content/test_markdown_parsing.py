"""Tests of Markdown parsing into spans and blocks, and of errors for unsupported syntax."""

import pytest

from probgen.engine.content.markdown import parse_blocks, parse_inline
from probgen.errors import ProbgenError
from probgen.model.document import Bullets, Listing, Math, Paragraph, Picture, Styled

URL = "https://example.org/~stat/_unit_2_/a*b*c?x=1&y=%202#top"


@pytest.mark.parametrize(
    ("source", "expected_text"),
    [
        (f"[notes]({URL})", ("notes", " (", Styled(URL, "link"), ")")),
        (f"<{URL}>", (Styled(URL, "link"),)),
        (f"[{URL}]({URL})", (Styled(URL, "link"),)),
        (f"See {URL}.", ("See ", Styled(URL, "link"), ".")),
        ("(https://example.org/a_(b))", ("(", Styled("https://example.org/a_(b)", "link"), ")")),
        ("<jo@example.org>", (Styled("mailto:jo@example.org", "link"),)),
        ("`a<b> ~~c~~ $x$ 2*3`", (Styled("a<b> ~~c~~ $x$ 2*3", "code"),)),
        ("E[X](1-p) and x<y, z>3", ("E[X](1-p) and x<y, z>3",)),
        ("R&D &le; 5", ("R&D ≤ 5",)),
        ("> 5", ("> 5",)),
    ],
)
def test_parse_inline_returns_expected_spans(source, expected_text):
    assert parse_inline(source) == expected_text


@pytest.mark.parametrize(
    ("source", "expected_blocks"),
    [
        ("~~~\n\ttext |a| <br>\n~~~", [Listing(("    text |a| <br>",))]),
        ("## Part $x$", [Paragraph((Styled("Part ", "bold"), Math("x")))]),
        ("Data\n----", [Paragraph((Styled("Data", "bold"),))]),
        ("# of cases", [Paragraph(("# of cases",))]),
        ("p is\n> 0.05", [Paragraph(("p is", " ", "> 0.05"))]),
        ("`p` > 0.05", [Paragraph((Styled("p", "code"), " > 0.05"))]),
        ("______", [Paragraph(("______",))]),
        ("    indented", [Paragraph(("indented",))]),
        ("a\\\nb", [Paragraph(("a",)), Paragraph(("b",))]),
        (
            "3. a\n   - b\n   - c\n4. d",
            [
                Paragraph(("3. ", "a")),
                Bullets((("b",), ("c",)), is_nested=True),
                Paragraph(("4. ", "d")),
            ],
        ),
        (
            "- a\n  ```\n  b\n  ```\n- c",
            [Bullets((("a",),)), Listing(("b",)), Bullets((("c",),))],
        ),
        ('![a](my plot (1).PNG "6 cm")', [Picture("my plot (1).PNG", "a", 600, 0)]),
        (
            "![a](v1.old plot.png)![b](c%20d.png)",
            [Picture("v1.old plot.png", "a", 0, 0), Picture("c d.png", "b", 0, 0)],
        ),
    ],
)
def test_parse_blocks_returns_expected_blocks(source, expected_blocks):
    assert list(parse_blocks(source)) == expected_blocks


@pytest.mark.parametrize(
    ("source", "expected_message"),
    [
        ("> A quotation", "block quotes are not supported"),
        ("a\n\n---\n\nb", "horizontal rule"),
        ("- a\n  - b", "a list is nested"),
        ("1. a\n   1. b", "a list is nested"),
        ("x<sup>2</sup>", 'HTML is not supported in text: "</sup>"'),
        ("a<br>b", "HTML is not supported"),
        ("<!-- the answer is 4 -->", "HTML is not supported"),
        ("~~old~~", "strikethrough"),
        ("a[^1]", "footnotes"),
        ("[a][1]\n\n[1]: https://example.org", "reference links"),
        ("[the data](data.csv)", 'cannot open the link "data.csv"'),
        ("[a](ftp://example.org)", "cannot open the link"),
        ("```\n```", "a code block is empty"),
        (f"```\n{'x' * 121}\n```", "has 1 of up to 121"),
        ('![a](b.png "Figure 1")', 'cannot be "Figure 1"'),
        ("![a](my plot)", "cannot be parsed"),
    ],
)
def test_parse_blocks_raises_for_unsupported_syntax(source, expected_message):
    with pytest.raises(ProbgenError, match=expected_message):
        parse_blocks(source)
