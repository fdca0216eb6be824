"""Renders LaTeX source, and compiles it with the user's TeX installation."""

import logging
import math
import os
import re
import shutil
import subprocess
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from pylatex import Command, NoEscape
from pylatex.utils import escape_latex

from probgen.errors import ErrorCode, ProbgenError
from probgen.model.document import Math, Point, Span, Styled, Text
from probgen.model.record import PREAMBLE_NAME
from probgen.writers.files.filenames import make_file_stem
from probgen.writers.markup import fonts
from probgen.writers.markup.templating import Markup, TemplateRenderer

logger = logging.getLogger(__name__)

END_DOCUMENT = "\\end{document}\n"
_STYLE_COMMANDS = {"bold": "textbf", "italic": "emph", "code": "texttt"}
_MATH_SYMBOLS = {
    "−": "-", "≈": r"\approx", "≤": r"\le", "≥": r"\ge", "≠": r"\ne", "√": r"\surd",
    "α": r"\alpha", "β": r"\beta", "ε": r"\varepsilon", "μ": r"\mu", "ρ": r"\rho",
    "σ": r"\sigma", "χ": r"\chi", "Σ": r"\Sigma", "Δ": r"\Delta",
}  # fmt: skip
# Characters that pylatex does not escape, but that TeX rejects or maps to another glyph.
_GLYPH_ESCAPES = str.maketrans(
    {
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\textquotedbl{}",
        "'": r"\textquotesingle{}",
        "`": r"\textasciigrave{}",
        "\u202f": r"\,",
        "\u2009": r"\,",
        "\u200b": r"\hfil\penalty0\hfilneg{}",
    }
    | {sign: rf"\ensuremath{{{tex}}}" for sign, tex in _MATH_SYMBOLS.items()}
)
# A translation table is faster than pylatex, which escapes one character at a time.
_ESCAPES = {code: str(escape_latex(chr(code))) for code in range(256)} | _GLYPH_ESCAPES
_CONTROL_CHARACTER_PATTERN = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
# The characters of pdflatex's T1 encoding, excluding the Latin letters that have no glyph.
_PDFLATEX_CHARACTERS = (
    r"\x00-\u0125\u0128-\u0137\u0139-\u013e\u0141-\u0148\u014a-\u0165\u0168-\u017e\u0218-\u021b"
    "–—‘’‚“”„†‡•…‰‹›€™"
) + "".join(chr(code) for code in _GLYPH_ESCAPES if code > 127)
_VIETNAMESE_CHARACTERS = r"\u01a0\u01a1\u01af\u01b0\u1ea0-\u1ef9"
_NON_PDFLATEX_PATTERN = re.compile(f"[^{_PDFLATEX_CHARACTERS}]")
_NON_LATIN_CHARACTER = f"[^{_PDFLATEX_CHARACTERS}{_VIETNAMESE_CHARACTERS}]"
_NON_LATIN_RUN_PATTERN = re.compile(f"({_NON_LATIN_CHARACTER}+(?: +{_NON_LATIN_CHARACTER}+)*)")
UNICODE_PROGRAMS = ("xelatex", "lualatex")
LATEXMKRC = "# These sources need a Unicode engine.\n$pdflatex = 'xelatex %O %S';\n"
DASH_LENGTH, DASH_GAP = 14, 9
_FAST_PDFLATEX_PREAMBLE = (
    r"\pdfmapfile{lm.map}\pdfmapfile{+latxfont.map}\pdfmapfile{+symbols.map}\pdfcompresslevel=3 "
)
"""Loads only the font maps in use: reading all takes as long as typesetting 20 pages.
It also lowers the compression level, whose default is slower and saves only 10% of the size.
"""


def _escape_latex_text(text: str) -> str:
    return text.translate(_ESCAPES).replace(",,", ",{},")


def _render_in_fallback_font(text: str) -> str:
    """Wrap `text` in a command for an installed font that covers it, or else Noto Serif."""
    family = fonts.find_font_family(text) or "Noto Serif"
    is_right_to_left = any(
        unicodedata.bidirectional(character) in ("R", "AL") for character in text
    )
    command = "leftwardtext" if is_right_to_left else "foreigntext"
    return str(Command(command, [NoEscape(family), NoEscape(_escape_latex_text(text))]).dumps())


@lru_cache(maxsize=8192)
def render_span(span: Span) -> str:
    """Return the LaTeX source of one inline `span`."""
    if isinstance(span, Math):
        # Braces keep a short formula on one line.
        return f"${{{span.tex}}}$" if len(span.tex) < 36 else f"${span.tex}$"
    if isinstance(span, Styled):
        if span.style == "link":
            # The stretchable glue lets a line end short of the margin, at a separator of the URL.
            segments = map(render_span, re.split(r"(?<=[/?&=._-])(?!/)", span.text))
            return r"\texttt{" + r"\hfil\penalty0\hfilneg{}".join(segments) + "}"
        return str(Command(_STYLE_COMMANDS[span.style], NoEscape(render_span(span.text))).dumps())
    runs = enumerate(_NON_LATIN_RUN_PATTERN.split(_CONTROL_CHARACTER_PATTERN.sub(" ", span)))
    return "".join(
        "".join(map(_render_in_fallback_font, fonts.split_by_font(run)))
        if index % 2
        else _escape_latex_text(run)
        for index, run in runs
    )


def render_table_row(row: tuple[Text, ...]) -> Markup:
    """Return the LaTeX source of one table row."""
    joined = " & ".join("".join(map(render_span, cell)) for cell in row)
    return Markup(rf"\tall {joined}\tabularnewline")


def render_column_spec(alignment: str, width: float) -> Markup:
    """Return a column specification of `width` mm; a faster equivalent of array's `w` type."""
    left_glue = "" if alignment == "l" else r"\hss"
    right_glue = "" if alignment == "r" else r"\hss"
    return Markup(rf">{{\hbox to{width:g}mm\bgroup{left_glue}}}c<{{{right_glue}\egroup}}")


def format_barcode_runs(runs: Iterable[tuple[int, int, int]]) -> Markup:
    """Return the barcode `runs` as space-separated "x,y,length" triples."""
    return Markup(" ".join([f"{x},{y},{length}" for x, y, length in runs]))


@lru_cache(maxsize=512)
def render_polyline(points: tuple[Point, ...], style: str) -> Markup:
    """Return a polyline as rotated TeX rules, which avoids loading a slow drawing package."""
    commands, path_length = [], 0.0
    for (x, y), (to_x, to_y) in pairwise(points):
        length, angle = math.hypot(to_x - x, to_y - y), math.atan2(to_y - y, to_x - x)
        runs = [(0.0, length)]
        if style == "dashed":
            period = DASH_LENGTH + DASH_GAP
            starts = (k * period - path_length % period for k in range(int(length / period) + 2))
            runs = [(max(start, 0), min(start + DASH_LENGTH, length)) for start in starts]
        for start, end in (run for run in runs if run[1] > run[0]):
            position = f"{x + start * math.cos(angle):.1f}", f"{y + start * math.sin(angle):.1f}"
            commands.append(
                rf"\seg{{{position[0]}}}{{{position[1]}}}"
                rf"{{{math.degrees(angle):.2f}}}{{{end - start:.1f}}}"
            )
        path_length += length
    return Markup("".join(commands))


class LatexEngine:
    """Renders LaTeX templates and runs TeX on the result."""

    def __init__(self, design: Mapping[str, bytes]) -> None:
        preamble = Markup(design.get(PREAMBLE_NAME, b"").decode(errors="replace"))
        self.templates = TemplateRenderer(
            render_span,
            design,
            rules=render_polyline,
            cells=render_table_row,
            column=render_column_spec,
            triples=format_barcode_runs,
            stem=make_file_stem,
            own_preamble=preamble,
        )
        self.needs_unicode = bool(re.search(r"\{(fontspec|unicode-math)\}", preamble))
        self._has_default_templates = not (preamble or self.templates.custom_template_names)
        self._processes: list[subprocess.Popen[bytes]] = []

    def render_source(self, template_name: str, **context: Any) -> str:
        """Return one document's LaTeX source; `opening=True` prepends the preamble."""
        source = self.templates.render_template(f"latex/{template_name}.tex", **context)
        self.needs_unicode = self.needs_unicode or bool(_NON_PDFLATEX_PATTERN.search(source))
        return source

    def find_tex_program(self) -> str:
        """Return an installed TeX program that supports all the source rendered so far."""
        program_names = UNICODE_PROGRAMS if self.needs_unicode else ("pdflatex",)
        if program := next(filter(shutil.which, program_names), None):
            return program
        reason = " for letters that pdflatex cannot set" if self.needs_unicode else ""
        raise ProbgenError(
            "the latex engine needs {program_names}{reason}, and there is none on the PATH. "
            "Install it, with TeX Live or MiKTeX, or use the builtin engine, which needs nothing.",
            ErrorCode.MISSING_DEPENDENCY,
            program_names=" or ".join(program_names),
            reason=reason,
        )

    def require_program_and_fonts(self, source: str) -> None:
        """Raise ProbgenError unless the TeX program and fonts for `source` exist."""
        self.find_tex_program()
        if not self.needs_unicode:
            return
        runs = _NON_LATIN_RUN_PATTERN.findall(source)
        for text in (text for run in runs for text in fonts.split_by_font(run)):
            if not fonts.find_font_family(text):
                raise fonts.make_missing_font_error(text)

    def compile_pdf(self, source_path: Path, scratch_directory: Path) -> tuple[Path, list[int]]:
        """Run TeX once, and return the PDF's path and the page count of each document."""
        program = self.find_tex_program()
        command = [program, "-no-shell-escape", "-halt-on-error", "-interaction=batchmode"]
        build_directory = shutil.copytree(source_path.parent, scratch_directory / source_path.stem)
        if program == "pdflatex" and self._has_default_templates:
            (build_directory / source_path.name).write_bytes(
                _FAST_PDFLATEX_PREAMBLE.encode() + source_path.read_bytes()
            )
        logger.info("Running %s %s", " ".join(command), source_path.name)
        process = subprocess.Popen(
            [*command, source_path.name],
            cwd=build_directory,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "SOURCE_DATE_EPOCH": "0", "max_print_line": "1000"},
        )
        self._processes.append(process)
        exit_code = process.wait()
        logger.info("%s exited with status %d for %s", program, exit_code, source_path.name)
        pdf_path = build_directory / f"{source_path.stem}.pdf"
        log_path = pdf_path.with_suffix(".log")
        log = log_path.read_text("utf-8", "replace") if log_path.exists() else ""
        if exit_code or not pdf_path.exists():
            error_match = re.search(r"^! (.*)(?s:.*?^(l\.\d+[^\n]*))?", log, re.MULTILINE)
            message = (
                " ".join(filter(None, error_match.groups()))
                if error_match
                else f"it ended with code {exit_code}"
            )
            raise ProbgenError(
                "{program} stopped in {filename}: {message}\nCorrect your template or "
                "preamble, install the TeX package that it names, or use the builtin engine.",
                ErrorCode.INVALID_VALUE,
                program=program,
                filename=source_path.name,
                message=message,
            )
        return pdf_path, [
            int(count) for count in re.findall(r"^probgen pages (\d+)", log, re.MULTILINE)
        ]

    def kill_processes(self) -> None:
        """Kill every TeX process that this engine started."""
        for process in self._processes:
            process.kill()
