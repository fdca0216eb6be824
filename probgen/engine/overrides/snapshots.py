"""Snapshots of a version's placeholder values, for detecting variation among versions."""

import re
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct

from probgen.engine.builder.literal_numbers import parse_literal_numbers
from probgen.engine.builder.part_spec import PartSpec
from probgen.engine.builder.question import Question
from probgen.engine.content.markdown_syntax import PLACEHOLDER
from probgen.engine.numeric.exact import Real, Value
from probgen.model.document import Math
from probgen.model.plain_text import to_plain_text

_NUMERALS = re.compile(r"[\d.,+−=≈-]|\\approx|\{,\}|\babout\b|s\b|\s")
"""Digits, and the signs and plural endings that change with them."""


class TextSnapshot(Struct, frozen=True):
    """One Markdown source, and the values of its placeholders in one version."""

    source: str
    quantities: dict[str, tuple[Real, ...]]
    phrases: dict[str, str]
    """The words of each placeholder that is not a quantity, without the quantities in them."""
    renderings: dict[str, str]
    """The text that each placeholder printed."""
    nested: dict[str, list[str]]
    """The quantities in each phrase."""


class QuestionSnapshot(Struct, frozen=True):
    """The built-in text that an instructor's text replaces in one version."""

    prompts: dict[str, TextSnapshot]
    answers: dict[str, TextSnapshot]
    scenario_text: str
    sentences: list[TextSnapshot]
    """The opening's sentences after the scenario text. Empty unless the opening is replaced."""
    values: dict[str, float]
    """The scalar values that the sheet or the key prints."""
    is_rejected: bool | None
    """Whether the null hypothesis is rejected, or None if the problem has no test."""


def take_text_snapshot(q: Question, source: str, *, ignore_maths: bool = False) -> TextSnapshot:
    """Return a snapshot of the placeholders in `source`, without recording them as printed."""
    snapshot = TextSnapshot(source, {}, {}, {}, {})
    for placeholder in dict.fromkeys(PLACEHOLDER.findall(source)):
        spans, names = q.text.evaluate_placeholder(placeholder)
        quantities = {
            name: _to_tuple(q.evaluator[name])
            for name in sorted(names)
            if q.evaluator.can_compute(name)
        }
        snapshot.quantities.update(quantities)
        snapshot.renderings[placeholder] = to_plain_text(spans)
        if placeholder.partition("|")[0].removeprefix("=") in quantities:
            continue
        signature = to_plain_text(
            tuple(span for span in spans if not (ignore_maths and isinstance(span, Math)))
        )
        if quantities:
            signature = _NUMERALS.sub("", signature)
        snapshot.phrases[placeholder], snapshot.nested[placeholder] = signature, list(quantities)
    return snapshot


def take_question_snapshot(
    q: Question, edits: Mapping[str, PartSpec], *, has_custom_opening: bool
) -> QuestionSnapshot:
    """Return a snapshot of the built-in text that `edits` and a custom opening replace."""
    parts = [(part, edits[part.id]) for part in q.parts.drafts if part.id in edits]
    opening_draft = q.opening.draft if has_custom_opening else None
    sentences = (
        [take_text_snapshot(q, sentence) for sentence in opening_draft.sentences]
        if opening_draft
        else []
    )
    return QuestionSnapshot(
        prompts={
            part.id: take_text_snapshot(q, q.parts.available[part.id].prompt)
            for part, spec in parts
            if spec.prompt
        },
        answers={
            part.id: take_text_snapshot(q, part.answer_source, ignore_maths=True)
            for part, spec in parts
            if spec.answer and part.kind == "text"
        },
        scenario_text=opening_draft.scenario_text if opening_draft else "",
        sentences=sentences,
        values=_collect_values(q, sentences) | _collect_phrase_values(q, sentences),
        is_rejected=q["p"] < q["alpha"]
        if all(map(q.evaluator.can_compute, ("alpha", "p")))
        else None,
    )


def _collect_values(q: Question, sentences: Iterable[TextSnapshot]) -> dict[str, float]:
    results = [name for part in q.parts.drafts for name in part.target_names]
    names = [
        *("n", *+q.printed.statement_counts),
        *(name for sentence in sentences for name in sentence.quantities),
        *results,
        *(name for step in q.evaluator.list_steps(results) for name in step.formula.inputs),
        *(
            (*q.series.preceding.stated_values, *q.series.preceding.asked_values)
            if q.series.preceding
            else ()
        ),
        *("alpha", "confidence"),
    ]
    values = {
        name: q.evaluator[name] for name in dict.fromkeys(names) if q.evaluator.can_compute(name)
    }
    return {name: float(value) for name, value in values.items() if isinstance(value, Real)}


def _collect_phrase_values(q: Question, sentences: Iterable[TextSnapshot]) -> dict[str, float]:
    """Return the last literal number of each placeholder that references no scalar quantity."""
    return {
        placeholder: number.magnitude
        for sentence in sentences
        for placeholder, names in sentence.nested.items()
        if not any(isinstance(q.evaluator[name], Real) for name in names)
        for number in parse_literal_numbers(sentence.renderings[placeholder])
    }


def find_varying_quantities(snapshots: Sequence[TextSnapshot]) -> list[str]:
    """Return the quantities whose values differ among `snapshots`."""
    names = _merge_keys(snapshot.quantities for snapshot in snapshots)
    return [
        name for name in names if len({snapshot.quantities.get(name) for snapshot in snapshots}) > 1
    ]


def find_varying_phrases(snapshots: Sequence[TextSnapshot]) -> list[str]:
    """Return the placeholders whose words differ among `snapshots`."""
    return [
        name
        for name in _merge_keys(snapshot.phrases for snapshot in snapshots)
        if len({snapshot.phrases.get(name) for snapshot in snapshots}) > 1
    ]


def _to_tuple(value: Value) -> tuple[Real, ...]:
    return (value,) if isinstance(value, Real) else tuple(value)


def _merge_keys(mappings: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(key for mapping in mappings for key in mapping))
