"""Conversion of Word equations (OMML) to TeX, in one pandoc run for the whole document."""

import json
import re
import subprocess
from collections.abc import Iterator, Sequence
from html import escape
from io import BytesIO
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from probgen.errors import ErrorCode, ProbgenError, build_missing_extra_error
from probgen.inputs.banks.plain_text import normalize_tex
from probgen.inputs.banks.word.package import M, R, W

TIMEOUT_SECONDS = 60
_RELATIONSHIPS = (
    '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
    f'<Relationship Id="r" Type="{R[1:-1]}/officeDocument" Target="word/document.xml"/>'
    "</Relationships>"
)
_OMITTED_TAGS = {f"{W}rPr", f"{W}del", f"{W}moveFrom", f"{M}ctrlPr"}
_TEX_REPLACEMENTS = (
    (r"\\(?:overline|overset\{(?:¯|\\?―|‾)\})\{(\w|\\[a-z]+)\}", r"\\bar{\1}"),
    (r"\\widehat\{(\w|\\[a-z]+)\}", r"\\hat{\1}"),
    (r"\\widetilde\{(\w|\\[a-z]+)\}", r"\\tilde{\1}"),
    (r"\\lbrack\b", "["),
    (r"\\rbrack\b", "]"),
    (r"\\middle\b", ""),
    (r"(?<!\\)(?:\\ )+$", ""),
    (r"(?<!\\)\\ ", r"\\;"),
)


def _iter_markup(element: Element) -> Iterator[str]:
    """Yield the XML of the OMML in `element`, without formatting or tracked deletions."""
    for child in element:
        if child.tag in _OMITTED_TAGS:
            continue
        name = "t" if child.tag == f"{W}t" else child.tag.removeprefix(M)
        if name.startswith("{"):
            yield from _iter_markup(child)
            continue
        value = child.get(f"{M}val")
        if name == "sty":
            # Italic is the default, and bold can mark the right answer.
            if value not in ("p", "b"):
                continue
            value = "p"
        yield f"<m:{name}>" if value is None else f'<m:{name} m:val="{escape(value)}">'
        yield from (escape(child.text or ""),) if name == "t" else _iter_markup(child)
        yield f"</m:{name}>"


def _run_pandoc(equations: Sequence[str]) -> list[str | None]:
    """Return the TeX of each OMML string in `equations`, or None where pandoc gives none."""
    try:
        import pypandoc
    except ImportError:
        raise build_missing_extra_error("Word equations", "docx") from None
    runs = "".join(f"<m:oMath>{markup}</m:oMath><w:r><w:t>;</w:t></w:r>" for markup in equations)
    with ZipFile(document := BytesIO(), "w") as archive:
        archive.writestr("_rels/.rels", _RELATIONSHIPS)
        archive.writestr(
            "word/document.xml",
            f'<w:document xmlns:w="{W[1:-1]}" xmlns:m="{M[1:-1]}"><w:body><w:p>{runs}</w:p>'
            "</w:body></w:document>",
        )
    try:
        output = subprocess.run(
            [pypandoc.get_pandoc_path(), "--from=docx", "--to=json"],
            input=document.getvalue(),
            capture_output=True,
            check=True,
            timeout=TIMEOUT_SECONDS,
        ).stdout
    except (OSError, subprocess.SubprocessError):
        raise ProbgenError(
            "pandoc could not convert its equations. Save it again in Word, or split it.",
            ErrorCode.INVALID_FILE,
        ) from None
    results: list[str | None] = [None] * (len(equations) + 1)
    index = 0
    for inline in json.loads(output)["blocks"][0]["c"]:
        if inline["t"] == "Math":
            results[index] = inline["c"][1]
        elif inline["t"] == "Str":
            index += inline["c"].count(";")
    return results[:-1]


def _normalize_result(tex: str | None) -> str | ProbgenError:
    if tex is None:
        return ProbgenError("it has an equation that cannot be converted. Type it again")
    for pattern, replacement in _TEX_REPLACEMENTS:
        tex = re.sub(pattern, replacement, tex)
    try:
        return normalize_tex(tex)
    except ProbgenError as error:
        return error


def convert_equations(body: Element) -> dict[Element, str | ProbgenError]:
    """Return the validated TeX of each non-empty equation in `body`, or why it is unusable."""
    markups = {element: "".join(_iter_markup(element)) for element in body.iter(f"{M}oMath")}
    distinct = [markup for markup in dict.fromkeys(markups.values()) if "<m:t>" in markup]
    if not distinct:
        return {}
    results = dict(zip(distinct, map(_normalize_result, _run_pandoc(distinct)), strict=True))
    return {element: results[markup] for element, markup in markups.items() if markup in results}
