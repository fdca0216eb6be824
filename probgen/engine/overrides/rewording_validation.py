"""Validation that an instructor's prompts, answers and opening are valid in every version."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Protocol

from probgen.engine.builder.part_spec import PartSpec
from probgen.engine.builder.question import Question
from probgen.engine.overrides.literal_validation import LiteralValidator
from probgen.engine.overrides.snapshots import (
    QuestionSnapshot,
    TextSnapshot,
    find_varying_phrases,
    find_varying_quantities,
    take_text_snapshot,
)
from probgen.engine.overrides.stated_verdicts import find_implied_verdicts, find_stated_verdicts
from probgen.errors import (
    ErrorCode,
    Message,
    OptionName,
    PerInterfaceMessage,
    ProbgenError,
    format_list,
)

MODEL_ANSWER = "model_answer"
"""The placeholder for a written part's built-in answer."""
MAX_QUOTE_LENGTH = 60
MIN_PHRASE_LENGTH = 4
Snapshots = Sequence[QuestionSnapshot]


class VariationProbe(Protocol):
    """An interface for generating a problem in other versions and with other options."""

    def get_snapshots(self) -> Snapshots:
        """Return snapshots of the overridden built-in text in the first lettered versions."""

    def find_fixing_option(self, is_fixed: Callable[[Snapshots], bool], name: str) -> str:
        """Return an unset option that makes `is_fixed` true, or "". `name` is tried first."""

    def explain_missing_part(self, part_id: str) -> Message | None:
        """Return a message that names the option which controls the part `part_id`, or None."""


class VariationError(ProbgenError):
    """An error for an instructor's text that omits a value or phrase that varies by version."""


class RewordingValidator:
    """A validator that checks an instructor's text against the variation among versions.

    The probed versions expose most variation before any sheet is issued. The current version is
    included in each comparison, to detect variation that the probed versions lack.
    """

    def __init__(self, q: Question, snapshot: QuestionSnapshot, probe: VariationProbe) -> None:
        self.q, self.probe = q, probe
        probed = probe.get_snapshots()
        self.snapshots = [*probed, snapshot]
        # Typed numbers are matched with fixed versions, so that a late student causes no refusal.
        is_previewed = (q.identity.purpose, q.identity.version) == ("exam", ("A",))
        self.literal_validator = LiteralValidator(
            q, [snapshot, *probed] if is_previewed else probed
        )

    def validate_prompt(self, part_id: str, prompt: str) -> None:
        """Raise `VariationError` if `prompt` omits a varying placeholder of the built-in prompt."""
        custom_snapshot = take_text_snapshot(self.q, prompt)

        def select_prompts(snapshots: Snapshots) -> list[TextSnapshot]:
            return [
                snapshot.prompts[part_id] for snapshot in snapshots if part_id in snapshot.prompts
            ]

        if _has_varying_source(select_prompts(self.snapshots)):
            first, second, *_ = dict.fromkeys(
                snapshot.source for snapshot in select_prompts(self.snapshots)
            )
            raise VariationError(
                "its question differs among versions ({first} and {second}) and no placeholder "
                "holds the difference, so it cannot be reworded. Remove prompt, or add a part of "
                "your own.",
                ErrorCode.INVALID_VALUE,
                first=_quote_text(first),
                second=_quote_text(second),
            )
        self._require_placeholders(
            "its prompt",
            select_prompts,
            lambda texts: _find_omitted_placeholders(texts, custom_snapshot, with_quantities=True),
        )

    def validate_prompt_numbers(self, part_id: str, prompt: str) -> None:
        """Raise `ProbgenError` if `prompt` has a literal for a quantity that varies by version."""
        texts = [
            snapshot.prompts[part_id] for snapshot in self.snapshots if part_id in snapshot.prompts
        ]
        self.literal_validator.validate_text("its prompt", prompt, _get_invariant_text(texts))

    def validate_answer(self, part_id: str, answer: str) -> None:
        """Raise `VariationError` if the built-in answer varies by version and `answer` does not."""
        custom_snapshot = take_text_snapshot(self.q, answer)

        def select_answers(snapshots: Snapshots) -> list[TextSnapshot]:
            return [
                snapshot.answers[part_id] for snapshot in snapshots if part_id in snapshot.answers
            ]

        def is_fixed(snapshots: Snapshots) -> bool:
            texts = select_answers(snapshots)
            return not _has_varying_source(texts) and not _find_omitted_placeholders(
                texts, custom_snapshot
            )

        if MODEL_ANSWER not in custom_snapshot.phrases and not is_fixed(self.snapshots):
            option = self.probe.find_fixing_option(is_fixed, "outcome")
            fix = PerInterfaceMessage(
                "Put {placeholder} in it for each version's built-in answer, or give a table of "
                "answers by condition.",
                "Put {placeholder} in it for each version's built-in answer.",
                placeholder=_format_placeholder(MODEL_ANSWER),
            )
            raise VariationError(
                "the right answer differs among versions, but your answer does not. {fix}{option}",
                ErrorCode.INVALID_VALUE,
                fix=fix,
                option=_suggest_option(option),
            )
        self.literal_validator.validate_text(
            "its answer", answer, _get_invariant_text(select_answers(self.snapshots))
        )

    def validate_verdicts(self, spec: PartSpec) -> None:
        """Raise `VariationError` if `spec` states a test verdict that is wrong in any version."""
        actual = {snapshot.is_rejected for snapshot in self.snapshots} - {None}
        answers = [option.text for option in spec.options if option.right is True]
        if isinstance(spec.answer, str):
            answers.append(spec.answer)
        answers += spec.spellings.get("", ())
        texts = (spec.prompt, *spec.marking, spec.solutions.get("", ""))
        stated = {text: find_stated_verdicts(text) for text in texts}
        stated |= {answer: find_implied_verdicts(spec.prompt, answer) for answer in answers}
        for text, verdicts in stated.items():
            if len(verdicts) != 1 or actual <= verdicts:
                continue
            outcome = "significant" if True in verdicts else "not-significant"
            fix = "Or word it so that it holds for either verdict."
            if text in answers and spec.options:
                fix = 'Or give each option a condition, such as right = "p < alpha".'
            elif text in answers or text == spec.solution:
                key = (
                    "answer" if text == spec.answer else "accept" if text in answers else "solution"
                )
                fix = f'Or write {key} = {{ "p < alpha" = "…", "p >= alpha" = "…" }}.'
            raise VariationError(
                "{text} gives a verdict that is wrong in some or all versions. With generated "
                'data, set outcome = "{outcome}". {fix}',
                ErrorCode.INVALID_VALUE,
                text=_quote_text(text),
                outcome=outcome,
                fix=fix,
            )

    def validate_opening(self, opening: str, kept_indexes: Collection[int]) -> None:
        """Raise `VariationError` if `opening` omits varying content of the text that it replaces.

        `kept_indexes` identifies the built-in sentences that are printed after `opening`.
        """
        custom_snapshot = take_text_snapshot(self.q, opening)
        if (
            len({snapshot.scenario_text for snapshot in self.snapshots}) > 1
            and "story" not in custom_snapshot.phrases
        ):
            raise VariationError(
                "the story differs among versions, and the answers depend on it. Put "
                "{placeholder} in your opening.",
                ErrorCode.INVALID_VALUE,
                placeholder=_format_placeholder("story"),
            )
        fixed_texts = []
        for index in range(len(self.snapshots[-1].sentences)):

            def select_sentences(snapshots: Snapshots, index: int = index) -> list[TextSnapshot]:
                return [
                    snapshot.sentences[index]
                    for snapshot in snapshots
                    if snapshot.sentences[index:]
                ]

            def find_omitted_placeholders(
                texts: list[TextSnapshot], index: int = index
            ) -> list[str]:
                omitted = _find_omitted_placeholders(texts, custom_snapshot)
                if index not in kept_indexes:
                    return omitted
                return [name for name in omitted if _has_copied_phrase(opening, name, texts)]

            self._require_placeholders("it", select_sentences, find_omitted_placeholders)
            fixed_texts.append(_get_invariant_text(select_sentences(self.snapshots)))
        self.literal_validator.validate_opening(opening, " ".join(fixed_texts))

    def _require_placeholders(
        self,
        subject: str,
        select_texts: Callable[[Snapshots], list[TextSnapshot]],
        find_omitted: Callable[[list[TextSnapshot]], list[str]],
    ) -> None:
        texts = select_texts(self.snapshots)
        if not (omitted := find_omitted(texts)):
            return
        option = self.probe.find_fixing_option(
            lambda snapshots: omitted[0] not in find_omitted(select_texts(snapshots)), omitted[0]
        )
        spellings = {
            placeholder.partition("|")[0]: placeholder for placeholder in texts[0].renderings
        }
        placeholders = [_format_placeholder(spellings.get(name, name)) for name in omitted]
        values = dict.fromkeys(
            text.renderings[omitted[0]] for text in texts if omitted[0] in text.phrases
        )
        examples = f" ({' or '.join(map(_quote_text, [*values][:2]))})" if len(values) > 1 else ""
        raise VariationError(
            "{subject} must give {placeholders}, which differs among versions{examples}. Put that "
            "in it.{option}",
            ErrorCode.INVALID_VALUE,
            subject=subject,
            placeholders=format_list(placeholders),
            examples=examples,
            option=_suggest_option(option),
        )


def _get_invariant_text(texts: Sequence[TextSnapshot]) -> str:
    """Return the source of `texts[0]`, joined with the renderings common to all `texts`."""
    first = texts[0]
    shared = [
        rendering
        for placeholder, rendering in first.renderings.items()
        if all(text.renderings.get(placeholder) == rendering for text in texts)
    ]
    return " ".join([first.source, *shared])


def _has_varying_source(texts: Iterable[TextSnapshot]) -> bool:
    return len({text.source for text in texts}) > 1


def _find_omitted_placeholders(
    texts: Sequence[TextSnapshot], custom_snapshot: TextSnapshot, *, with_quantities: bool = False
) -> list[str]:
    """Return the placeholders that vary among `texts` and that `custom_snapshot` lacks."""
    omitted = [name for name in find_varying_phrases(texts) if name not in custom_snapshot.phrases]
    if with_quantities:
        # A quantity inside an omitted phrase comes back with that phrase.
        nested = {
            quantity_name
            for text in texts
            for name in omitted
            for quantity_name in text.nested.get(name, ())
        }
        stated = {*custom_snapshot.quantities, *nested}
        omitted += [name for name in find_varying_quantities(texts) if name not in stated]
    return omitted


def _has_copied_phrase(source: str, placeholder: str, texts: Iterable[TextSnapshot]) -> bool:
    phrases = (text.renderings[placeholder] for text in texts if placeholder in text.phrases)
    return any(len(phrase) >= MIN_PHRASE_LENGTH and phrase in source for phrase in phrases)


def _suggest_option(option: str) -> Message:
    if not option:
        return Message("")
    return Message(
        " Or set {option}, which makes it the same for everyone.", option=OptionName(option)
    )


def _format_placeholder(placeholder: str) -> str:
    return f"{{{{{placeholder}}}}}"


def _quote_text(text: str) -> str:
    return f"“{text if len(text) <= MAX_QUOTE_LENGTH else text[:MAX_QUOTE_LENGTH] + '…'}”"
