"""The schema of a notation: a course's symbols, terms and conventions."""

from typing import Literal

from msgspec import Struct

from probgen.engine.content.interpolation import Glossary

Software = Literal["excel", "spss", "minitab", "r", "ti-84"]


class Notation(Struct, frozen=True, kw_only=True):
    """The symbols, terms, software and conventions that a course uses."""

    name: str = ""
    summary: str = ""
    software: Software = "excel"
    apa: bool = False
    point: str = "point"
    """The noun for the unit in which parts are scored."""
    terms: dict[str, str] = {}
    symbols: dict[str, str] = {}
    glossary: dict[str, str] = {}
    """The course's replacement for each default term."""
    conventions: dict[str, str] = {}
    """The method that the course teaches, for each choice among a topic's methods."""

    @property
    def glossary_pairs(self) -> Glossary:
        """The glossary as a hashable tuple of (term, replacement) pairs."""
        return tuple(self.glossary.items())
