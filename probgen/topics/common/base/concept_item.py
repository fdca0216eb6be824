"""The schema of concept items: conceptual questions that need no calculation."""

import re
from collections.abc import Collection
from typing import Literal

from msgspec import Struct, json
from msgspec.structs import asdict

from probgen.topics.common.base.notation import Software
from probgen.topics.common.base.options import Design

_SCENARIO_PLACEHOLDER = re.compile(rb"\{\{\s*(?!sym\.|term\.)")
ConceptItemKind = Literal["choice", "true-false", "matching", "short"]

ANSWER_KEYS = {
    "choice": ("answer", "why", "wrong"),
    "true-false": ("answer", "why"),
    "matching": ("pairs", "spare"),
    "short": ("answer", "marking"),
}
"""The TOML keys that define an item's options and answer, by item kind."""


class ConceptDistractor(Struct, frozen=True, kw_only=True):
    """An incorrect option of a multiple-choice item, with its explanation."""

    text: str
    why: str


class MatchingPair(Struct, frozen=True, kw_only=True):
    """A prompt of a matching item, with its correct match."""

    text: str
    match: str
    why: str = ""


class ConceptItem(Struct, frozen=True, kw_only=True):
    """A multiple-choice, true-false, matching or short-answer item, as defined in TOML."""

    topic: str
    kind: ConceptItemKind
    question: str
    idea: str = ""
    answer: str = ""
    why: str = ""
    wrong: tuple[ConceptDistractor, ...] = ()
    pairs: tuple[MatchingPair, ...] = ()
    spare: tuple[str, ...] = ()
    marking: tuple[str, ...] = ()
    inference: bool = False
    design: Design | None = None
    notations: tuple[str, ...] = ()
    """The notations that the item is restricted to. Empty means all."""
    software: tuple[Software, ...] = ()
    in_formulas: bool = False
    """Whether a formula sheet would reveal the answer."""
    overlaps: tuple[str, ...] = ()
    """The ids of other problems' parts that would reveal, or be revealed by, this item."""
    verbatim: bool = True
    """If False, the notation's glossary replaces terms, such as "slope" by "gradient"."""

    def is_applicable(self, notation: str, software_names: Collection[str]) -> bool:
        """Return whether the item applies to `notation` and any of `software_names`."""
        is_notation_allowed = notation in (self.notations or [notation])
        return is_notation_allowed and (
            not self.software or any(name in software_names for name in self.software)
        )

    @property
    def uses_scenario(self) -> bool:
        """Whether the item requires a design or contains a scenario placeholder."""
        return bool(self.design or _SCENARIO_PLACEHOLDER.search(json.encode(self)))

    def __post_init__(self) -> None:
        is_complete, requirement = {
            "choice": (self.answer and self.wrong, "answer and wrong"),
            "true-false": (self.answer in ("true", "false"), 'answer = "true" or "false"'),
            "matching": (len(self.pairs) > 1, "two or more pairs"),
            "short": (self.answer, "an answer"),
        }[self.kind]
        if not is_complete:
            raise ValueError(f'an item of kind "{self.kind}" needs {requirement}')
        other_keys = {key for keys in ANSWER_KEYS.values() for key in keys}
        values = asdict(self)
        for key in sorted(other_keys.difference(ANSWER_KEYS[self.kind])):
            if values[key]:
                raise ValueError(f'an item of kind "{self.kind}" does not use {key}. Remove it')
        texts = [self.answer.strip(), *(option.text.strip() for option in self.wrong)]
        if len(set(texts)) < len(texts):
            raise ValueError("two options of the item are the same. Change one")
