"""The builtin engine, which renders Typst markup and compiles it with the typst package."""

import json
import os
import re
import threading
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal
from xml.etree import ElementTree

import typst

from probgen.errors import ErrorCode, ProbgenError, make_location
from probgen.model.document import Math, Span, Styled, Text
from probgen.writers.markup import fonts
from probgen.writers.markup.maths.formula_cache import cache_by_structure
from probgen.writers.markup.maths.typst_maths import to_typst_math
from probgen.writers.markup.speech import to_spoken_text
from probgen.writers.markup.templating import Markup, TemplateRenderer, write_assets
from probgen.writers.markup.typst_packages import require_installed_packages

_HEADING_POSITIONS_QUERY = """query(heading).map(element => {
  let position = element.location().position()
  (element.body.at("text", default: ""), position.page, position.y.pt())
})"""
_STYLE_FUNCTIONS = {"bold": "strong", "italic": "emph", "code": "raw"}
_NON_LATIN_RUN_PATTERN = re.compile(r"[\u0530-\u1cff\u2e80-\ud7ff]+")
_DIAGNOSTIC_LINE_PATTERN = re.compile(r"^ *\d+ │[ ╭]*(.*)", re.MULTILINE)
_CONTROL_CHARACTER_PATTERN = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def _quote_string(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


@lru_cache(maxsize=8192)
def render_string(text: str) -> Markup:
    """Return `text` as a Typst string literal, with control characters replaced by spaces."""
    return Markup(_quote_string(_CONTROL_CHARACTER_PATTERN.sub(" ", text)))


@cache_by_structure
def _render_equation_arguments(tex: str) -> str:
    return f"{render_string(to_spoken_text(tex))}, ${to_typst_math(tex)}$"


def render_equation(tex: str, function_name: str = "m") -> Markup:
    """Return a call of the Typst function with the alternative text and maths of `tex`."""
    return Markup(f"#{function_name}({_render_equation_arguments(tex)});")


def render_span(span: Span) -> str:
    """Return the Typst markup of one inline `span`."""
    if isinstance(span, Math):
        return render_equation(
            span.tex, "unbroken" if 4 < len(span.tex) < 36 and " " in span.tex else "m"
        )
    if isinstance(span, Styled):
        if span.style == "link":
            return f"#link({render_string(span.text)}, raw({render_string(span.text)}));"
        return f"#{_STYLE_FUNCTIONS[span.style]}({render_string(span.text)});"
    return f"#{render_string(span)};"


def render_content(text: Text) -> Markup:
    """Return `text` as an argument of a Typst function."""
    if len(text) == 1 and isinstance(text[0], str):
        return render_string(text[0])
    return Markup(f"[{''.join(map(render_span, text))}]")


def render_table_row(row: tuple[Text, ...]) -> Markup:
    """Return the cells of `row` as comma-terminated Typst arguments."""
    return Markup(",".join(map(render_content, row)) + ",")


@lru_cache(maxsize=512)
def render_coordinate_array(pairs: tuple[tuple[int, int], ...]) -> Markup:
    """Return the coordinate `pairs` as a Typst array."""
    return Markup("(" + "".join(f"({x},{y})," for x, y in pairs) + ")")


def render_barcode_path(runs: Iterable[tuple[int, int, int]]) -> Markup:
    """Return the barcode `runs` as SVG path data."""
    return Markup("".join(f"M{x} {y}h{length}v1h-{length}z" for x, y, length in runs))


@cache
def _load_bundled_fonts() -> typst.Fonts:
    return typst.Fonts(include_system_fonts=False)


def _render_font_rules(word: str) -> str:
    """Return Typst show rules that apply an installed font to `word`.

    Typst's bundled font covers some scripts, such as Devanagari, but shapes them incorrectly.
    """
    families = ((run, fonts.find_font_family(run)) for run in fonts.split_by_font(word))
    return "".join(
        f"#show {render_string(run)}: set text(font: {render_string(family)})\n"
        for run, family in families
        if family
    )


def wrap_in_eval(source: str) -> str:
    """Wrap `source` in `#eval`, which removes its source positions.

    Typst can then reuse the layout of content that is unchanged from the previous version, which
    halves the compilation time.
    """
    return f'#eval({_quote_string(source)}, mode: "markup")'


class TypstEngine:
    """Renders and compiles Typst templates. Its methods are thread-safe and run in parallel."""

    def __init__(self, scratch_directory: Path, design: Mapping[str, bytes] | None = None) -> None:
        self.root_directory, self.design = scratch_directory / "typst", design or {}
        require_installed_packages(self.design)
        self.root_directory.mkdir(exist_ok=True)
        write_assets(self.design, self.root_directory.joinpath)
        self.templates = TemplateRenderer(
            render_span,
            self.design,
            string=render_string,
            content=render_content,
            cells=render_table_row,
            equation=render_equation,
            points=render_coordinate_array,
            outline=render_barcode_path,
        )
        self._compilers: dict[tuple[int, bool], typst.Compiler] = {}

    def render_source(self, template_name: str, **context: Any) -> str:
        """Return the Typst source that the template renders from `context`."""
        return self.templates.render_template(f"typst/{template_name}.typ", **context)

    def compile_pdf(self, source: str, *, strict: bool = True, tagged: bool = True) -> bytes:
        """Compile `source` to PDF. `strict` enforces PDF/UA-1, which rejects missing glyphs."""
        pdf: bytes = self._compile_source(
            source,
            format="pdf",
            timestamp=0,
            pdf_standards=["ua-1"] if strict else [],
            pdf_tags=tagged,
        )
        return pdf

    def compile_images(
        self, source: str, image_format: Literal["png", "svg"], ppi: int = 144
    ) -> list[bytes]:
        """Compile `source` to one image per page."""
        pages = self._compile_source(source, format=image_format, ppi=ppi)
        return pages if isinstance(pages, list) else [pages]

    def compile_preview(self, source: str) -> tuple[list[bytes], dict[str, float]]:
        """Return the pages as SVG, and each heading's offset from the start, in pages."""
        # Typst can run a query only on a file.
        source_path = self.root_directory / f"preview-{os.getpid()}-{threading.get_ident()}.typ"
        try:
            pages = self._compile_source(source, source_path, format="svg")
            heading_positions = json.loads(
                self._get_compiler(source).eval(_HEADING_POSITIONS_QUERY)
            )
        finally:
            source_path.unlink(missing_ok=True)
        pages = pages if isinstance(pages, list) else [pages]
        page_height = float(
            ElementTree.fromstring(pages[0].partition(b">")[0] + b"/>").attrib["viewBox"].split()[3]
        )
        return pages, {
            title: page - 1 + top / page_height for title, page, top in heading_positions
        }

    def _get_compiler(self, source: str) -> typst.Compiler:
        # Searching the system's fonts takes time, and most exams need none of them.
        needs_system_fonts = bool(fonts.NON_LATIN_PATTERN.search(source))
        if (key := (threading.get_ident(), needs_system_fonts)) not in self._compilers:
            available_fonts = (
                fonts.load_installed_fonts() if needs_system_fonts else _load_bundled_fonts()
            )
            self._compilers[key] = typst.Compiler(
                root=self.root_directory, font_paths=available_fonts
            )
        return self._compilers[key]

    def _compile_source(self, source: str, source_path: Path | None = None, **options: Any) -> Any:
        compiler = self._get_compiler(source)
        source = (
            "".join(map(_render_font_rules, sorted(set(_NON_LATIN_RUN_PATTERN.findall(source)))))
            + source
        )
        try:
            # Custom templates keep their source positions, so an error can quote the line.
            source = source if self.templates.custom_template_names else wrap_in_eval(source)
            if source_path:
                source_path.write_bytes(source.encode())
                return compiler.compile(input=source_path, **options)
            return compiler.compile(input=source.encode(), **options)
        except typst.TypstError as error:
            if missing_glyph_match := re.search(
                r'the text `?"(.+?)"`? could not be displayed', error.diagnostic
            ):
                raise fonts.make_missing_font_error(missing_glyph_match[1]) from None
            raise self._translate_error(error) from None

    def _translate_error(self, error: typst.TypstError) -> ProbgenError:
        """Return `error` as a ProbgenError, located at the custom template line that it quotes."""
        cause = error.message.replace(f"{self.root_directory.resolve()}{os.sep}", "")[:200]
        quoted_line = "".join(_DIAGNOSTIC_LINE_PATTERN.findall(error.diagnostic)[:1]).strip()
        locations = [
            make_location(name, line=line_number)
            for name in self.templates.custom_template_names
            for line_number, line in enumerate(self.design[name].splitlines(), 1)
            if quoted_line and quoted_line.encode() in line
        ]
        return ProbgenError(
            "{cause}. Correct the template.{excerpt}",
            ErrorCode.INVALID_SYNTAX,
            location=locations[0] if len(locations) == 1 else "Typst could not set the page",
            cause=cause,
            excerpt=f"\n{quoted_line[:160]}".rstrip(),
        )
