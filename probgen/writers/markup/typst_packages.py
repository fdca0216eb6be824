"""Checks that imported `@preview` packages are installed, so that Typst downloads nothing."""

import re
from collections.abc import Mapping

from probgen.errors import ErrorCode, ProbgenError

_PACKAGE_IMPORT = re.compile(r'\b(?:import|include)\s*\(?\s*"@preview/([\w-]+):([\d.]+)"')
_COMMENT = re.compile(r"<#.*?#>|/\*.*?\*/|(?<!:)//[^\n]*", re.DOTALL)


def require_installed_packages(design: Mapping[str, bytes]) -> None:
    """Raise if a Typst template in `design` imports a package that would be downloaded."""
    for file_name, content in design.items():
        if not file_name.endswith(".typ"):
            continue
        source = _COMMENT.sub("", content.decode(errors="replace"))
        for name, version in _PACKAGE_IMPORT.findall(source):
            if not _is_package_installed(name, version):
                raise ProbgenError(
                    'the package "@preview/{name}:{version}" is not installed, and probgen '
                    "downloads nothing. Remove the import, or install the package by compiling a "
                    "document that imports it with Typst's own command line.",
                    ErrorCode.MISSING_DEPENDENCY,
                    location=file_name,
                    name=name,
                    version=version,
                )


def _is_package_installed(name: str, version: str) -> bool:
    """Return whether the package is in Typst's data directory or its cache directory."""
    from platformdirs import user_cache_path, user_data_path

    directories = (
        user_data_path("typst", appauthor=False, roaming=True),
        user_cache_path("typst", appauthor=False, opinion=False),
    )
    return any((path / "packages/preview" / name / version).is_dir() for path in directories)
