"""The base class of scenarios. Subclasses add their variables."""

from typing import Any, Self

from msgspec import Struct

from probgen.topics.common.base.options import Design, Direction


class Scenario(Struct, frozen=True, kw_only=True):
    """A narrative template for a problem, as defined in a TOML scenario file."""

    story: str
    """The narrative as plain text, with an `{{n}}` placeholder."""
    case: str
    cases: str
    design: Design
    direction: Direction | None = None
    """The direction of the effect that the study investigates."""
    lurking: str = ""
    default_for: str = ""
    subject: str = ""
    """The heading under which the web editor lists the scenario."""

    @property
    def caption(self) -> str:
        """A short description for lists of scenarios."""
        return self.cases

    @property
    def symbol_definitions(self) -> str:
        """A sentence that defines the symbols of the scenario's variables, or an empty string."""
        return ""

    @property
    def difficulty_key(self) -> object:
        """A value that is equal for scenarios whose arithmetic is equally difficult."""
        return None

    def is_in_data_range(self, x: float) -> bool:
        """Return whether the prediction point `x` lies in the central part of the data's range."""
        return True

    def get_variable_names(self) -> dict[str, str]:
        """Return the display names of the scenario's variables."""
        return {}

    def get_placeholders(self) -> dict[str, Any]:
        """Return the values of the scenario's placeholders, by name."""
        return {"case": self.case, "cases": self.cases, "lurking": self.lurking}

    def can_replace(self, other: Self) -> bool:
        """Return whether this scenario can substitute for `other` in the same problem."""
        return True
