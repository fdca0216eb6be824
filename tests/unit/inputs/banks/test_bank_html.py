"""Tests of the conversion of a bank's HTML to document nodes."""

from base64 import b64encode

import pytest
from support.lms_banks import make_image

from probgen.errors import ProbgenError
from probgen.inputs.banks.html.blocks import split_leading_text
from probgen.inputs.banks.html.converter import _MIN_TEMPLATE_USE_COUNT, convert_html
from probgen.inputs.banks.images import BankImages
from probgen.inputs.exam.images import DEFAULT_ALT
from probgen.model.document import Bullets, Equation, Listing, Math, Paragraph, Styled, Table


def convert_fragment(source, notes=None):
    return convert_html(source, BankImages(), [] if notes is None else notes)


def make_paragraphs(*lines):
    return tuple(Paragraph((line,)) for line in lines)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("<p>a&nbsp;\n b &amp;lt;</p>", ["a b &lt;"]),
        ("Is <u>not </u><b>so</b>", ["Is ", Styled("not", "italic"), " ", Styled("so", "bold")]),
        ("<code>df$x + df$y</code>", [Styled("df$x + df$y", "code")]),
        ("p < 0.05, a<b and c>d, P(X<x)", ["p < 0.05, a<b and c>d, P(X<x)"]),
        ("&lt;script&gt;", ["<script>"]),
        ("$5 and $8", ["$5 and $8"]),
        (r"\(a<b\) or \(c <b>+</b> d\)", [Math("a<b"), " or ", Math("c + d")]),
        (r"If $$\mu$$ is", ["If ", Math(r"\mu"), " is"]),
        ("H<sub>0</sub>: 10<sup>-3</sup>", [Math("H_{0}"), ": ", Math("10^{-3}")]),
        ("<i>s</i><sub>p</sub><sup>2</sup>", [Math("s_{p}^{2}")]),
        ("SS<sub>error</sub>", [Math(r"\mathrm{SS}_{\mathrm{error}}")]),
        ("cm<sup>2</sup>, 1<sup>st</sup>", ["cm², 1st"]),
        ('<span style="text-decoration: overline">x</span>', [Math(r"\bar{x}")]),
        ('<font face="Symbol">m</font> = 5', ["μ = 5"]),
        ('<img src="/x" data-equation-content="x&lt;y">', [Math("x<y")]),
        ('<img src="/equation_images/%255Cmu?scale=1">', [Math(r"\mu")]),
        ('<a href="https://a.test">Data</a>', ["Data (", Styled("https://a.test", "link"), ")"]),
        ('<a href="javascript:run()">Data</a>', ["Data"]),
        ('<td bgcolor="navy"><font color="white">Seen</font>', ["Seen"]),
    ],
)
def test_convert_html_keeps_inline_meaning(source, expected):
    assert convert_fragment(source) == (Paragraph(tuple(expected)),)


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<mover><mi>x</mi><mo>¯</mo></mover><mo>=</mo><mn>5</mn>", r"\bar{x}=5"),
        ("<mfrac><mi>s</mi><msqrt><mi>n</mi></msqrt></mfrac>", r"\frac{s}{\sqrt{n}}"),
        ("<msubsup><mi>s</mi><mn>1</mn><mn>2</mn></msubsup>", "s_{1}^{2}"),
        ("<mroot><mi>x</mi><mn>3</mn></mroot>", r"\sqrt[3]{x}"),
        (
            '<mfenced><mfrac linethickness="0"><mn>5</mn><mn>2</mn></mfrac></mfenced>',
            r"\left(\begin{matrix}5 \\ 2\end{matrix}\right)",
        ),
        ("<semantics><mi>x</mi><annotation>Hidden</annotation></semantics>", "x"),
    ],
)
def test_convert_html_converts_mathml(markup, expected):
    assert convert_fragment(f"<math>{markup}</math>") == (Paragraph((Math(expected),)),)


def test_convert_html_keeps_block_structure():
    source = (
        r'<p>a<br>b</p>\[x^2\]<ol type="I" start="2"><li>c<ul><li>d<li>e</ul><li>f</ol>'
        "<pre>x   y\n<b>1</b>   2</pre></body></html>g"
    )
    assert convert_fragment(source) == (
        *make_paragraphs("a", "b"),
        Equation("x^2"),
        *make_paragraphs("II. c"),
        Bullets((("d",), ("e",)), is_nested=True),
        *make_paragraphs("III. f"),
        Listing(("x   y", "1   2")),
        *make_paragraphs("g"),
    )


def test_convert_html_aligns_spanned_cells():
    source = (
        "<table><caption>Counts</caption><tr><th rowspan=2>Year<th colspan=2>Cycles"
        "<tr><th>Yes<th>No<tr><td>First<td>12<td>30</table>"
    )
    rows = (((), ("Yes",), ("No",)), (("First",), ("12",), ("30",)))
    assert convert_fragment(source) == (
        *make_paragraphs("Counts"),
        Table("ccc", (("Year",), ("Cycles",), ("Cycles",)), rows, "grid"),
    )


@pytest.mark.parametrize(
    "hidden",
    [
        '<span style="DISPLAY: none">B</span>',
        "<span other style=display:none>B</span>",
        '<span style="color: #FFF">B</span>',
        '<span style="font-size:0">B</span>',
        '<span class="sr-only">B</span>',
        '<div style="position:absolute;left:-9999px">B</div>',
        "<div hidden><p>B</p></div>",
        "<details><summary>Answer</summary>B</details>",
        "<script>write('B')</script>",
    ],
)
def test_convert_html_omits_and_notes_hidden_content(hidden):
    notes = []
    assert convert_fragment(hidden) == ()
    assert convert_fragment(f"Which?<!-- B -->{hidden}", notes) == make_paragraphs("Which?")
    assert len(notes) == 1


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ('<img src="https://a.example/plot.png">', "pictures are not fetched"),
        ('<img src="data:image/png;base64,AAAA">', "not a picture that can be read"),
        ("<video></video>", "a video"),
        ('<iframe src="a"></iframe>', "an embedded page"),
        ("<s>not</s>", "struck-out"),
        ("<style>.key {display: none}</style>", "style sheet"),
        ('<a href="@@PLUGINFILE@@/data.csv">Data</a>', '"data.csv"'),
        (r"\(\input{notes}\)", r"\\input"),
        ("<math><maction><mi>x</mi></maction></math>", "<maction>"),
        ("<table><tr><td colspan=99>1<td>2</table>", "limit"),
        ("<div>" * 100 + "x", "nested"),
        ("<br>" * 30_000, "tags"),
    ],
    ids=lambda value: value[:30],
)
def test_convert_html_rejects_content_that_cannot_be_shown(source, cause):
    with pytest.raises(ProbgenError, match=cause):
        convert_fragment(source)


def test_convert_html_sizes_embedded_picture():
    url = f"data:image/png;base64,{b64encode(make_image()).decode()}"
    _, picture, _ = convert_fragment(f'<p>See <img src="{url}" width="96" alt="A plot"> here</p>')
    assert (picture.alt, picture.width, picture.height) == ("A plot", 254, 127)


def test_convert_html_discards_alt_that_repeats_file_name():
    source = '<img src="@@PLUGINFILE@@/skewed%20right.png" alt="skewed_right">'
    read_file = {"skewed right.png": make_image()}.__getitem__
    assert convert_html(source, BankImages(), [], read_file=read_file)[0].alt == DEFAULT_ALT


def test_split_leading_text_separates_lines():
    text, exhibit = split_leading_text(convert_fragment("2<br>3<pre>x</pre>"))
    assert (text, exhibit) == (("2", "; ", "3"), (Listing(("x",)),))


@pytest.mark.parametrize(
    "source",
    [
        '<p dir="ltr">The <b>mean</b> of H<sub>0</sub>&nbsp;&amp;lt;<br></p>\n<p> <i>p</i></p>',
        r"<div><p>\(a <b>+</b> b\)<br><br>c</p>d</div>",
        "<b>a<p>b</b>c</p><i>d",
        '<p>a <span style="font-family: Symbol">m</span></p>',
        '<p>a <span style="color: white">b</span></p>',
        "<p>a <span hidden>b</span></p>",
        "x<sup><sup></sup>2</sup>",
        "a<b and c>d<br>e",
        '<p title="a>b">c<br>d</p>',
    ],
)
def test_template_of_repeated_tags_matches_the_parser(source):
    # A comment has no effect, except that it requires the parser.
    expected_notes = []
    expected = convert_fragment(f"{source}<!---->", expected_notes)
    for _ in range(_MIN_TEMPLATE_USE_COUNT):
        notes = []
        assert convert_fragment(source, notes) == expected
        assert notes == expected_notes
