"""A different statistics problem sheet for every student, and a worked key for each."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from probgen.errors import ProbgenError

if TYPE_CHECKING:
    from probgen.services.assign import assign
    from probgen.services.build import build
    from probgen.services.catalogue import catalogue
    from probgen.services.check import check
    from probgen.services.exact_values import exact_values
    from probgen.services.grade import grade
    from probgen.services.init import init
    from probgen.services.reprint import reprint
    from probgen.services.solve import solve
    from probgen.web.serve import serve

__version__ = "0.1.0"
__all__ = [
    "ProbgenError",
    "assign",
    "build",
    "catalogue",
    "check",
    "exact_values",
    "grade",
    "init",
    "reprint",
    "serve",
    "solve",
]


def __getattr__(name: str) -> Any:
    # Each command is imported on first use, so that `probgen --help` does not load NumPy.
    if name not in __all__:
        raise AttributeError(f"module 'probgen' has no attribute {name!r}")
    package = "web" if name == "serve" else "services"
    return getattr(import_module(f"probgen.{package}.{name}"), name)
