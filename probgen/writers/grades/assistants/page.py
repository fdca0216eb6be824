"""Inlines the grading screen's modules and styles, and an assistant's data, into one page."""

import posixpath
import re
from functools import cache
from html import escape
from importlib.resources import files

from msgspec.json import encode

from probgen.model.assistants import PAGE_MARKER
from probgen.writers.markup.html import encode_data_uri
from probgen.writers.markup.mathml import encode_math_font_uri

ENTRY_MODULE = "grading/assistant/main.js"
STYLESHEETS = (
    "base.css",
    "grading/screen.css",
    "grading/groups/groups.css",
    "grading/assistant/assistant.css",
)
CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' data:; style-src 'unsafe-inline'; "
    "img-src data:; font-src data:"
)
"""It allows no network request."""
_IMPORT_PATTERN = re.compile(r'^((?:import|export|\}) [^\n"]*from |import )"(\.[^"]+)";', re.M)
_FONT_URL_PATTERN = re.compile(r"url\([./]*maths\.woff2\)")


def _read_static_file(name: str) -> str:
    return (files("probgen") / "web" / "static" / name).read_text("utf-8")


def _collect_modules(name: str, uris: dict[str, str]) -> None:
    """Add the data URI of the module `name`, and of all that it imports, to `uris`.

    A data URI has no base for relative imports, so they become names in the import map.
    """

    def rewrite_import(match: re.Match[str]) -> str:
        imported_name = posixpath.normpath(posixpath.join(posixpath.dirname(name), match[2]))
        _collect_modules(imported_name, uris)
        return f'{match[1]}"{imported_name}";'

    if name not in uris:
        uris[name] = ""
        source = _IMPORT_PATTERN.sub(rewrite_import, _read_static_file(name))
        uris[name] = encode_data_uri(source.encode(), "text/javascript;charset=utf-8")


def _encode_script_json(value: object) -> str:
    """Return `value` as JSON that cannot end its script element."""
    return encode(value).decode().replace("<", "\\u003c")


@cache
def _render_assets() -> str:
    uris: dict[str, str] = {}
    _collect_modules(ENTRY_MODULE, uris)
    styles = "\n".join(map(_read_static_file, STYLESHEETS))
    return (
        f"<style>{_FONT_URL_PATTERN.sub(f'url({encode_math_font_uri()})', styles)}</style>\n"
        f'<script type="importmap">{_encode_script_json({"imports": uris})}</script>\n'
        f'<script type="module">import "{ENTRY_MODULE}";</script>'
    )


def render_assistant_page(title: str, share: object) -> bytes:
    """Return the page that runs the grading screen over the data in `share`."""
    return f"""<!doctype html>
<html lang="en" {PAGE_MARKER}>
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{CONTENT_SECURITY_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(title)}</title>
<link rel="icon" href="data:,">
{_render_assets()}
<script id="share" type="application/json">{_encode_script_json(share)}</script>
</head>
<body>
<p id="startup-note">To mark, save this file to a computer, and open it in an up-to-date browser.
A preview in a mail program cannot run it. If it still shows this, the file is incomplete.</p>
</body>
</html>
""".encode()
