"""Validation that an instructor's text has no literal for a value that varies by version."""

from collections.abc import Collection, Iterable, Sequence

from probgen.engine.builder.literal_numbers import (
    NumberLiteral,
    QuantitySamples,
    is_sample_size,
    match_quantity,
    parse_literal_numbers,
)
from probgen.engine.builder.part_spec import AnswerKind, PartSpec
from probgen.engine.builder.question import Question
from probgen.engine.content.markdown_syntax import PLACEHOLDER
from probgen.engine.formulas.parser import parse_formula
from probgen.engine.overrides.snapshots import QuestionSnapshot, take_text_snapshot
from probgen.errors import ErrorCode, Message, PartId, ProbgenError

KEY_SUBJECTS = ("its answer", "its marking", "its solution")
"""The texts that only the key prints, which may therefore quote an answer."""
FIXABLE_QUANTITIES = {"at", "confidence"}
"""The quantities that an option of the same name makes equal in every version."""


class LiteralValidator:
    """A validator that compares number literals with the values in sampled versions."""

    def __init__(self, q: Question, samples: Sequence[QuestionSnapshot]) -> None:
        first = samples[0]
        self.q, self.scenario_text = q, first.scenario_text
        self.asked_names = {part.id for part in q.parts.drafts if part.kind == "number"}
        if q.series.preceding:
            self.asked_names.update(q.series.preceding.asked_values)
        self.varying: dict[str, QuantitySamples] = {}
        self.constants: dict[str, float] = {}
        for name, value in first.values.items():
            values = [sample.values[name] for sample in samples if name in sample.values]
            if len(set(values)) > 1:
                self.varying[name] = QuantitySamples(
                    values, q.symbols.get(name, name), _find_units(first, name)
                )
            elif name != "k":
                self.constants[name] = value

    def validate_text(self, subject: str, source: str, built_in_source: str = "") -> None:
        """Raise `ProbgenError` if `source` has a literal for a quantity that varies by version.

        Literals that also occur in `built_in_source` are allowed.
        """
        stated = take_text_snapshot(self.q, source).quantities
        self._validate_numbers(subject, source, self.varying.keys() - stated, built_in_source)

    def validate_opening(self, source: str, built_in_source: str) -> None:
        """Raise if the opening `source` has a wrong sample size or varying literal."""
        cases = self.q.words.get("cases")
        has_one_size = "{{n}}" in self.scenario_text and "n1" not in self.q.evaluator.givens
        if (
            isinstance(cases, str)
            and has_one_size
            and "n" not in take_text_snapshot(self.q, source).quantities
        ):
            size, allowed = self.constants.get("n"), _list_magnitudes([self.scenario_text])
            counts = [
                number for number in parse_literal_numbers(source) if is_sample_size(number, cases)
            ]
            counts = [number for number in counts if number.magnitude not in {*allowed, 1}]
            if counts and all(number.magnitude != size for number in counts):
                actual = "not the same in every version" if size is None else f"{size:g}"
                raise ProbgenError(
                    "it has the number {count}, but the sample size is {actual}. Write "
                    "{{{{n}}}} for the sample size, or set n.",
                    ErrorCode.INVALID_VALUE,
                    count=counts[0].text,
                    actual=actual,
                )
        self.validate_text("it", source, f"{self.scenario_text} {built_in_source}")

    def validate_custom_part(self, name: str, spec: PartSpec) -> None:
        """Validate an instructor's added part. Literals that its formulas use are allowed."""
        conditions = spec.conditions
        formulas = [source for source in (spec.formula, spec.expression) if source]
        inputs = {
            input_name for formula in formulas for input_name in parse_formula(formula).inputs
        }
        allowed_source = " ".join([*formulas, *conditions])
        self._validate_numbers("its prompt", spec.prompt, inputs, allowed_source)
        for answer in (*spec.answer_sources, *spec.marking):
            self._validate_numbers("its answer", answer, (), f"{allowed_source} {spec.prompt}")
        for solution in spec.solutions.values():
            self._validate_numbers("its solution", solution, (), f"{allowed_source} {spec.prompt}")
        texts = [*spec.answer_sources, *spec.sheet_sources[1:]]
        if (
            conditions
            or formulas
            or not spec.has_custom_answer
            or any(map(PLACEHOLDER.search, texts))
        ):
            return
        self.q.parts.fixed_ids.add(name)
        if self.varying and spec.kind is not AnswerKind.WRITTEN:
            self.q.metadata.notes.append(
                Message(
                    'your part "{part}" has the same answer in every version, whatever its '
                    "numbers.",
                    part=PartId(name),
                )
            )

    def _validate_numbers(
        self, subject: str, source: str, likely_names: Collection[str], allowed_source: str
    ) -> None:
        allowed = _list_magnitudes([allowed_source])
        matches = [
            (number, name)
            for number in parse_literal_numbers(source)
            if number.magnitude not in allowed
            and not any(map(number.matches_value, self.constants.values()))
            and (name := match_quantity(number, self.varying, likely_names))
        ]
        if matches:
            advice = " ".join(
                dict.fromkeys(
                    self._describe_fix(*match, is_on_sheet=subject not in KEY_SUBJECTS)
                    for match in matches
                )
            )
            raise ProbgenError(
                "{subject} has a number that should differ among versions. {advice}",
                ErrorCode.INVALID_VALUE,
                subject=subject,
                advice=advice,
            )

    def _describe_fix(self, number: NumberLiteral, name: str, *, is_on_sheet: bool) -> str:
        value = self.varying[name].values[0]
        is_proportion = number.unit == "%" and 0 <= value <= 1 and "percent" in self.q.words
        literal = f"{{{{{number.magnitude:.{number.decimal_places}f}}}}}"
        escape = f"If you mean the same number on every sheet, write {literal} for {number.text}."
        if is_on_sheet and name in self.asked_names:
            return f"{number.text} reads as the answer {name}: refer to that in words. {escape}"
        placeholder = f"{name}|percent" if is_proportion else name
        typed = f"{number.text}%" if is_proportion else number.text
        example = f"{100 * value:.4g}%" if is_proportion else f"{value:.4g}"
        option = f" Or set {name} for the problem." if name in FIXABLE_QUANTITIES else ""
        return (
            f"Write {{{{{placeholder}}}}} in place of {typed}; it is {example} in version "
            f"A.{option} {escape}"
        )


def _list_magnitudes(sources: Iterable[str]) -> set[float]:
    return {number.magnitude for source in sources for number in parse_literal_numbers(source)}


def _find_units(snapshot: QuestionSnapshot, name: str) -> set[str]:
    """Return the units that the built-in text prints after the quantity `name`."""
    texts = (*snapshot.sentences, *snapshot.prompts.values(), *snapshot.answers.values())
    return {
        number.unit
        for text in texts
        for placeholder, rendering in text.renderings.items()
        if placeholder.partition("|")[0] == name
        for number in parse_literal_numbers(rendering)
    } - {""}
