"""Rendering of choice, select-all and matching parts to a `PartDraft`."""

from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace
from numpy.random import RandomState

from probgen.engine.builder.draft_builder import CommonPartArguments, PartDraftBuilder
from probgen.engine.builder.option_order import (
    OptionReferenceKind,
    classify_reference,
    has_fixed_order,
    is_letter_list,
    shuffle_options,
    sort_by_reference_kind,
)
from probgen.engine.builder.part_drafts import Option, PartDraft
from probgen.engine.builder.quantities import ConstraintError, UnintendedDrawError
from probgen.engine.builder.selection.option_sampling import sample_option_indexes
from probgen.engine.formulas.parser import list_condition_inputs
from probgen.engine.numeric.random_streams import shuffle_items
from probgen.errors import (
    ErrorCode,
    Message,
    OptionName,
    PartId,
    PerInterfaceMessage,
    ProbgenError,
)
from probgen.model.document import Text
from probgen.model.plain_text import to_plain_text
from probgen.model.record import MAX_OPTION_COUNT, Solution


class OptionLayout(Struct, frozen=True):
    """The arguments that select and order a part's options. `Question.choice` describes them."""

    shuffle: bool | None
    show: int | None


class OptionPartBuilder:
    """A builder of the parts whose answer is one or more option letters."""

    def __init__(self, builder: PartDraftBuilder, rng: RandomState) -> None:
        self._builder = builder
        self._rng = rng

    def add_choice_part(
        self,
        arguments: CommonPartArguments,
        options: Sequence[Option],
        layout: OptionLayout,
        *,
        is_multiple: bool,
    ) -> None:
        """Add a multiple-choice or select-all part, if it is requested."""
        builder, authorship = self._builder, self._builder.authorship
        if not builder.register_part(arguments, "multiple" if is_multiple else "choice"):
            return
        is_toml_part = arguments.id in authorship.part_ids
        is_authored = authorship.is_authored or is_toml_part
        is_shuffled = _resolve_shuffle(options, layout.shuffle, is_authored)
        _validate_shown_count(arguments.id, "options", len(options), layout.show)
        # A part in Python may compute `right` itself, which is equivalent to a condition.
        if is_authored and (_list_conditions(options) or not is_toml_part):
            authorship.has_conditions = True
        if layout.show is not None:
            options = self._sample_options(arguments.id, options, layout.show, is_multiple)
        if is_shuffled:
            options = shuffle_options(self._rng, options)
        correct_indexes = self._find_correct_indexes(options)
        texts = self._render_distinct(arguments.id, "options", [option.text for option in options])
        if is_multiple:
            _require_mixed_options(arguments.id, len(correct_indexes), len(options))
        elif len(correct_indexes) != 1:
            if not is_authored:
                raise ConstraintError(f'part "{arguments.id}" needs exactly one right option')
            self._report_ambiguous_choice(arguments.id, options, correct_indexes)
            correct_indexes = [0]
        draft = builder.create_draft(arguments, "multiple" if is_multiple else "choice")
        draft.task = replace(draft.task, options=texts)
        draft.correct_option_indexes, draft.is_shuffled = correct_indexes, is_shuffled
        self._set_choice_solution(draft, options)
        builder.parts.drafts.append(draft)

    def add_matching_part(
        self,
        arguments: CommonPartArguments,
        pairs: Sequence[tuple[str, str]],
        distractors: Sequence[str],
        layout: OptionLayout,
    ) -> None:
        """Add a matching part, if it is requested."""
        builder, part_id = self._builder, arguments.id
        if not builder.register_part(arguments, "matching"):
            return
        pairs = [(premise.strip(), option.strip()) for premise, option in pairs]
        distractors = [distractor.strip() for distractor in distractors]
        _validate_shown_count(part_id, "pairs", len(pairs), layout.show)
        _validate_pairs(part_id, pairs, distractors, layout.show)
        if layout.show is not None:
            indexes = shuffle_items(self._rng, range(len(pairs)))[: layout.show]
            pairs = [pairs[index] for index in sorted(indexes)]
        sources = list(dict.fromkeys([*(option for _, option in pairs), *distractors]))
        if len(sources) < 2:
            raise UnintendedDrawError(
                Message('the shown pairs of part "{part}" have one option', part=PartId(part_id)),
                "Add distractors, or raise show.",
            )
        is_shuffled = layout.shuffle is not False
        if is_shuffled:
            pairs, sources = shuffle_items(self._rng, pairs), shuffle_items(self._rng, sources)
        else:
            sources.sort(key=str.casefold)  # the order of `pairs` would reveal the answer
        sources = [option.text for option in sort_by_reference_kind([*map(Option, sources)])]
        draft = builder.create_draft(arguments, "matching")
        draft.task = replace(
            draft.task,
            premises=self._render_distinct(part_id, "premises", [premise for premise, _ in pairs]),
            options=self._render_distinct(part_id, "options", sources),
        )
        draft.correct_option_indexes = [sources.index(option) for _, option in pairs]
        draft.is_shuffled = is_shuffled
        builder.parts.drafts.append(draft)

    def _find_correct_indexes(self, options: Sequence[Option]) -> list[int]:
        is_satisfied = self._builder.quantities.is_satisfied
        return [index for index, option in enumerate(options) if is_satisfied(option.right)]

    def _sample_options(
        self, part_id: str, options: Sequence[Option], count: int, is_multiple: bool
    ) -> list[Option]:
        """Return `count` of `options`, in their original order."""
        correct_indexes = self._find_correct_indexes(options)
        wrong_indexes = [index for index in range(len(options)) if index not in correct_indexes]
        group_indexes = _find_group_references(options)
        indexes = sample_option_indexes(
            self._rng, correct_indexes, wrong_indexes, count, group_indexes, is_multiple=is_multiple
        )
        if indexes is not None:
            return [options[index] for index in indexes]
        needed = "a right and a wrong one" if is_multiple else f"1 right and {count - 1} wrong"
        if group_indexes:
            needed += f', including "{options[group_indexes[0]].text}"'
        cause = Message(
            'part "{part}" has {correct_count} right and {wrong_count} wrong options, and showing '
            "{count} needs {needed}",
            part=PartId(part_id),
            correct_count=len(correct_indexes),
            wrong_count=len(wrong_indexes),
            count=count,
            needed=needed,
        )
        fix = "Change show, or which options are right."
        if _list_conditions(options) or part_id not in self._builder.authorship.part_ids:
            raise UnintendedDrawError(cause, fix)
        raise ProbgenError("{cause}. {fix}", ErrorCode.CONFLICT, cause=cause, fix=fix)

    def _render_distinct(self, part_id: str, noun: str, sources: Sequence[str]) -> tuple[Text, ...]:
        """Return the rendered `sources`. Raise `UnintendedDrawError` if two are equal."""
        texts = tuple(map(self._builder.text.render_inline, sources))
        if len(set(texts)) < len(texts):
            ((duplicate, _),) = Counter(texts).most_common(1)
            first, second, *_ = sorted(
                source for source, text in zip(sources, texts, strict=True) if text == duplicate
            )
            fix = f'"{first}" and "{second}" print the same text. Change one.'
            if first == second:
                fix = f'"{to_plain_text(duplicate)}" is there twice. Change one.'
            raise UnintendedDrawError(
                Message('part "{part}" needs distinct {noun}', part=PartId(part_id), noun=noun), fix
            )
        return texts

    def _set_choice_solution(self, draft: PartDraft, options: Sequence[Option]) -> None:
        builder = self._builder
        draft.answer_conditions = list(filter(None, _list_conditions(options)))
        inputs = list_condition_inputs(draft.answer_conditions)
        builder.parts.answer_inputs[draft.id] = inputs
        conditions = tuple(
            tuple(
                condition
                for condition in (option.right, option.also)
                if condition and isinstance(condition, str)
            )
            for option in options
        )
        with builder.printed.enter_key_context() as key_names:
            notes = tuple(builder.text.render_inline(option.why) for option in options)
        draft.solution = Solution(notes=notes, conditions=conditions if inputs else ())
        draft.target_names = [*key_names, *inputs]

    def _report_ambiguous_choice(
        self, part_id: str, options: Sequence[Option], correct_indexes: Sequence[int]
    ) -> None:
        conditions = _list_conditions(options)
        fix: str | Message = "Make exactly one option right for every draw."
        if not correct_indexes:
            cause = Message('no option of part "{part}" is right', part=PartId(part_id))
        else:
            quoted = sorted(f'"{options[index].text}"' for index in correct_indexes)
            cause = Message(
                'the options {options} of part "{part}" are both right',
                options=" and ".join(quoted[:2]),
                part=PartId(part_id),
            )
            is_toml_part = part_id in self._builder.authorship.part_ids
            setting = "set multiple = true" if is_toml_part else "pass multiple=True"
            fix = PerInterfaceMessage(
                "Make exactly one option right{scope}, or {setting} to ask for all that apply.",
                "Make exactly one option right{scope}, or ask for all that apply.",
                scope=" for every draw" if conditions or not is_toml_part else "",
                setting=setting,
            )
        self._builder.report_condition_error(cause, conditions, fix)


def _require_mixed_options(part_id: str, correct_count: int, option_count: int) -> None:
    if correct_count in (0, option_count):
        raise UnintendedDrawError(
            Message('part "{part}" needs a right option and a wrong one', part=PartId(part_id)),
            "All of its options were right. Add a wrong one."
            if correct_count
            else "None of its options was right. Add a right one.",
        )


def _find_group_references(options: Sequence[Option]) -> list[int]:
    """Return the indexes of options such as "None of these", which `show` must not omit."""
    kinds = [classify_reference(option.text) for option in options]
    if OptionReferenceKind.BY_LETTER in kinds:
        raise ProbgenError(
            '{show} would change the meaning of the option "{option_text}", which refers to '
            "others. Remove {show}, or write that option in full.",
            ErrorCode.CONFLICT,
            show=OptionName("show"),
            option_text=options[kinds.index(OptionReferenceKind.BY_LETTER)].text,
        )
    return [index for index, kind in enumerate(kinds) if kind is not OptionReferenceKind.ABSENT]


def _validate_shown_count(part_id: str, key: str, item_count: int, show: int | None) -> None:
    parameters = {"part": PartId(part_id), "key": OptionName(key), "show": OptionName("show")}
    if item_count < 2:
        raise ProbgenError(
            'the part "{part}" needs at least two {key}. Add another.',
            ErrorCode.MISSING_VALUE,
            **parameters,
        )
    if show is not None and not 2 <= show <= item_count:
        raise ProbgenError(
            '{show} is {shown_count}, but the part "{part}" has {item_count} {key}. Make it 2 to '
            "{item_count}.",
            ErrorCode.INVALID_VALUE,
            shown_count=show,
            item_count=item_count,
            **parameters,
        )
    if (show or item_count) > MAX_OPTION_COUNT:
        raise ProbgenError(
            'the part "{part}" would print {count} {key}, and the limit is {max_count}. Remove '
            "some, or set {show} to print a sample of them.",
            ErrorCode.LIMIT_EXCEEDED,
            count=show or item_count,
            max_count=MAX_OPTION_COUNT,
            **parameters,
        )


def _validate_pairs(
    part_id: str, pairs: Sequence[tuple[str, str]], distractors: Sequence[str], show: int | None
) -> None:
    options = {option for _, option in pairs}
    option_count = min(len(options), show or len(options)) + len(distractors)
    premise_counts = Counter(premise for premise, _ in pairs)
    repeated_premises = [premise for premise, count in premise_counts.items() if count > 1]
    repeated_options = [
        option for option, count in Counter([*options, *distractors]).items() if count > 1
    ]
    if "" in {*premise_counts, *options, *distractors}:
        cause = "has an empty premise or option. Fill it in"
    elif repeated_premises:
        cause = f'has the premise "{repeated_premises[0]}" twice. Change one'
    elif repeated_options:
        cause = f'has the distractor "{min(repeated_options)}" as an option already. Remove it'
    elif option_count < 2:
        cause = "has the same option in every pair. Change one, or add distractors"
    elif option_count > MAX_OPTION_COUNT:
        cause = f"has {option_count} options, and the limit is {MAX_OPTION_COUNT}. Remove some"
    else:
        return
    raise ProbgenError(
        'the part "{part}" {cause}.', ErrorCode.INVALID_VALUE, part=PartId(part_id), cause=cause
    )


def _resolve_shuffle(options: Sequence[Option], shuffle: bool | None, is_authored: bool) -> bool:
    """Return whether to shuffle `options`. A `shuffle` of None selects the default."""
    if shuffle is None:
        return not (is_authored and has_fixed_order(options))
    if shuffle and is_authored:
        for option in options:
            if is_letter_list(option.text):
                raise ProbgenError(
                    'shuffle would change the meaning of the option "{option_text}". Leave '
                    "shuffle out, or write that option in full.",
                    ErrorCode.INVALID_VALUE,
                    option_text=option.text,
                )
    return shuffle


def _list_conditions(options: Iterable[Option]) -> list[str]:
    return [option.right for option in options if isinstance(option.right, str)]
