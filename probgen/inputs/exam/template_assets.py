"""Loading of custom templates, preamble and logo, which the record stores for reprints."""

from collections.abc import Mapping
from pathlib import Path

from probgen.errors import ErrorCode, OptionName, ProbgenError, prepend_error_location
from probgen.inputs.exam.images import normalize_logo, validate_image_header
from probgen.inputs.exam.settings import ExamSettings
from probgen.inputs.files import MEGABYTE, decode_text, read_bytes
from probgen.model.record import PREAMBLE_NAME

MAX_MEGABYTES = 5
MAX_FILES = 50
TEMPLATE_SUFFIXES = {"typst": ".typ", "latex": ".tex", "html": ".html"}
LOGO_NAMES_BY_SIGNATURE = {b"\x89PNG": "logo.png", b"\xff\xd8\xff": "logo.jpg"}
ASSET_SUFFIXES = {".png", ".jpg", ".jpeg", ".pdf", ".svg", ".sty"}


def read_template_assets(exam_directory: Path, settings: ExamSettings) -> dict[str, bytes]:
    """Return the contents of the templates, preamble and logo, by template-visible name."""
    files: dict[str, bytes] = {}
    if settings.templates is not None:
        files |= _read_template_directory(exam_directory / settings.templates)
    if settings.preamble:
        if not settings.preamble.lower().endswith(".tex"):
            raise ProbgenError(
                "{option} names a file of LaTeX, whose name ends in .tex.",
                ErrorCode.INVALID_VALUE,
                option=OptionName("preamble"),
            )
        files[PREAMBLE_NAME] = _read_as_utf8(exam_directory / settings.preamble)
    if settings.logo:
        logo_content = read_bytes(exam_directory / settings.logo, MAX_MEGABYTES)
        name = next(
            (
                name
                for signature, name in LOGO_NAMES_BY_SIGNATURE.items()
                if logo_content.startswith(signature)
            ),
            None,
        )
        if not name:
            raise ProbgenError(
                "a logo must be a PNG or JPEG picture.",
                ErrorCode.INVALID_FILE,
                location=exam_directory / settings.logo,
            )
        with prepend_error_location(exam_directory / settings.logo):
            files[name] = normalize_logo(logo_content)
    if sum(map(len, files.values())) > MAX_MEGABYTES * MEGABYTE:
        raise ProbgenError(
            "templates and pictures may total {max_megabytes} MB. Use smaller ones.",
            ErrorCode.LIMIT_EXCEEDED,
            max_megabytes=MAX_MEGABYTES,
        )
    return files


def _read_as_utf8(path: Path) -> bytes:
    return decode_text(path, read_bytes(path, 1)).encode()


def _read_template_directory(template_directory: Path) -> dict[str, bytes]:
    template_paths = [
        path
        for name, suffix in TEMPLATE_SUFFIXES.items()
        for path in sorted(template_directory.glob(f"{name}/*{suffix}"))
    ]
    if not template_paths:
        raise ProbgenError(
            "it holds no template. Put one in it as typst/page.typ, latex/page.tex or "
            "html/page.html.",
            ErrorCode.MISSING_FILE,
            location=template_directory,
        )
    asset_paths = sorted(
        path for path in template_directory.iterdir() if path.suffix.lower() in ASSET_SUFFIXES
    )
    if len(template_paths + asset_paths) > MAX_FILES:
        raise ProbgenError(
            "it has over {max_files} files. Give templates their own folder.",
            ErrorCode.LIMIT_EXCEEDED,
            location=template_directory,
            max_files=MAX_FILES,
        )
    files = {
        path.relative_to(template_directory).as_posix(): _read_as_utf8(path)
        for path in template_paths
    }
    files |= {path.name: read_bytes(path, MAX_MEGABYTES) for path in asset_paths}
    with prepend_error_location(template_directory):
        validate_asset_images(files)
    return files


def validate_asset_images(assets: Mapping[str, bytes]) -> None:
    """Raise if a PNG or JPEG in `assets` exceeds the pixel limit. Only headers are read."""
    for name, content in assets.items():
        if content.startswith(tuple(LOGO_NAMES_BY_SIGNATURE)):
            with prepend_error_location(name):
                validate_image_header(content)
