"""Placeholders for a problem file's words and cases."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TypeVar

from probgen.engine.builder.question import Question
from probgen.engine.builder.question_state import CaseRow
from probgen.engine.formulas.parser import list_condition_inputs
from probgen.engine.numeric.exact import Column, Real
from probgen.engine.numeric.rounding import Numeral, find_exact_decimal_places
from probgen.errors import ErrorCode, ProbgenError
from probgen.inputs.exam.problem_schema import CasesSpec, WordsSpec
from probgen.model.document import Text

Item = TypeVar("Item")
MAX_PADDED_DECIMAL_PLACES = 2


def _select_item(q: Question, name: str, items: Sequence[Item], *, is_shared: bool) -> Item:
    permute = q.identity.shuffle_for_all_versions if is_shared else q.varied
    return items[permute(name, range(len(items)))[0]]


class WordRegistrar:
    """A registrar of the words and cases of one version."""

    def __init__(self, q: Question) -> None:
        self.q = q
        self._active_names: set[str] = set()

    def add_words(self, name: str, spec: WordsSpec) -> None:
        """Add the placeholder `name`, which is selected at random or by condition."""
        if spec.when:
            self.q.words[name] = partial(self._render_word, name, spec.when)
        else:
            self.q.words[name] = _select_item(self.q, name, spec.choose or (), is_shared=spec.same)

    def add_case(self, name: str, spec: CasesSpec) -> None:
        """Select one row of `spec`, and add its texts as words and its numbers as givens."""
        q, row = self.q, _select_item(self.q, name, spec.choose, is_shared=spec.same)
        q.authorship.case_tables.append(spec.choose)
        for key, value in row.items():
            if isinstance(value, str):
                q.words[key] = partial(self._render_word, key, {"": value})
            else:
                q.given(**{key: _pad_number(value, spec.choose, key)})
                if len({other[key] for other in spec.choose}) > 1:
                    q.authorship.random_givens.add(key)

    def _render_word(self, name: str, sources: Mapping[str, str]) -> Text:
        """Render the first of the Markdown `sources` whose condition is true."""
        q = self.q
        if name in self._active_names:
            raise ProbgenError(
                "the word {name} contains itself. Remove that placeholder.",
                ErrorCode.CONFLICT,
                name=name,
            )
        source = q.draft_builder.select_by_condition(sources, f"the word {name}")
        q.printed.record_word(name, list_condition_inputs(sources))
        self._active_names.add(name)
        try:
            return q.text.render_inline(source)
        finally:
            self._active_names.remove(name)


def _pad_number(value: float, rows: Sequence[CaseRow], key: str) -> Numeral | float:
    """Return `value` padded to the decimals of the column `key`, if it has at most two."""
    column = Column.of(row[key] for row in rows)
    decimal_places = find_exact_decimal_places(column, MAX_PADDED_DECIMAL_PLACES)
    return value if decimal_places is None else Numeral(Real.of(value), decimal_places)
