"""The context that binds a question to a scenario and a notation."""

import re
from collections.abc import Callable
from typing import Any, Generic

from probgen.engine.builder.question import Question
from probgen.errors import ErrorCode, ProbgenError
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.options import ScenarioOptions, get_data_file
from probgen.topics.common.base.variables import format_percent
from probgen.topics.common.context.scenario_selection import ScenarioT, select_scenario


class ScenarioContext(Generic[ScenarioT]):
    """A question's scenario, options and notation, and its series root's context."""

    def __init__(
        self,
        q: Question,
        options: ScenarioOptions,
        library: Library,
        scenario: type[ScenarioT] | ScenarioT,
        is_suitable: Callable[[ScenarioT], bool] = bool,
    ) -> None:
        """Select or inherit the scenario, and apply its placeholders and the notation to `q`.

        `scenario` is a scenario instance, or the class from which to select a scenario.
        `is_suitable` filters the substitute scenarios for alternate forms and practice pages.
        """
        self.q, self.options = q, options
        self.notation, self.exam_context = library.notation, library.exam_context
        self.scenario: ScenarioT
        self.series_root: Any = q.series.preceding.scenario_context if q.series.preceding else None
        """The context of the series root, or None if this problem follows no other problem."""
        q.series.scenario_context = self
        if q.series.preceding:
            if not isinstance(self.series_root, ScenarioContext):
                raise ProbgenError(
                    "the problem that it follows has no story. Follow another.", ErrorCode.CONFLICT
                )
            q.metadata.scenario, self.scenario = (
                self.series_root.q.metadata.scenario,
                self.series_root.scenario,
            )
        elif isinstance(scenario, type):
            q.metadata.scenario, self.scenario = select_scenario(
                q, options, library, scenario, is_suitable
            )
        else:
            self.scenario = scenario
        if "direction" in q.settings.explicit_options and not q.series.preceding:
            self._report_unused_direction()
        self.scenario_text = self.scenario.story
        q.symbols |= self.notation.symbols
        q.text.glossary = self.notation.glossary_pairs
        capitals = (letter for letter in "xyn" if q.symbols.get(letter) == letter.upper())
        q.text.mistake_glossary = tuple((letter, letter.upper()) for letter in capitals)
        q.words |= self.scenario.get_placeholders() | {
            "term": self.notation.terms,
            "percent": format_percent,
        }
        q.words["story"] = lambda: (
            q.opening.render_paragraph(self.scenario_text, self.scenario.symbol_definitions).text
        )

    def _report_unused_direction(self) -> None:
        """Add a note if the option `direction` affects no trend in this problem's series."""
        q = self.q
        if get_data_file(self.options):
            q.metadata.notes.append(
                "direction is not used, since your data have their own. Remove it."
            )
        elif all(
            "direction" in options.unlisted_options
            for options in (self.options, *q.series.follow_up_options)
        ):
            q.metadata.notes.append(
                "this problem has no trend, so direction only limits the choice of scenario. "
                "Set scenario instead."
            )

    def tell(self, *more: str) -> None:
        """Write the problem's opening: the scenario text, followed by `more`.

        Args:
            *more: Sentences of Markdown to append.

        Raises:
            ProbgenError: If the option `opening` is set without a scenario or data to match it.
        """
        options = self.options
        has_scenario = options.scenario or get_data_file(options) or self.series_root
        if options.opening and not (
            has_scenario or re.search(r"\{\{\s*(story|[xy]\.)", options.opening)
        ):
            raise ProbgenError(
                "with your own opening, the parts would still name another story's variables. Set "
                "the scenario that you tell, which may be your own, or give your own data.",
                ErrorCode.CONFLICT,
            )
        self.q.opening.set_paragraph(self.scenario_text, self.scenario.symbol_definitions, *more)
