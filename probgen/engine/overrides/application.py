"""Application of an instructor's opening and part edits to a built question."""

from collections.abc import Mapping
from contextlib import nullcontext

from msgspec.structs import fields, replace

from probgen.engine.builder.custom_parts.construction import add_custom_part, apply_common_keys
from probgen.engine.builder.part_drafts import PartDraft
from probgen.engine.builder.part_spec import AnswerKind, PartSpec
from probgen.engine.builder.question import Question
from probgen.engine.builder.stated_settings import (
    validate_decimal_places,
    validate_levels,
    validate_literal_givens,
    validate_tails,
)
from probgen.engine.content.markdown_syntax import PLACEHOLDER
from probgen.engine.overrides.deferred_opening import insert_opening, select_retained_sentences
from probgen.engine.overrides.rewording_validation import (
    MODEL_ANSWER,
    RewordingValidator,
    VariationError,
    VariationProbe,
)
from probgen.engine.overrides.snapshots import take_question_snapshot
from probgen.errors import (
    ErrorCode,
    ErrorLocation,
    ListMessage,
    Message,
    OptionName,
    PartId,
    PerInterfaceMessage,
    ProbgenError,
    ScenarioId,
    build_unknown_name_error,
    build_unknown_name_message,
    format_list,
    prefix_part_errors,
    prepend_error_location,
    set_error_part_key,
)

COMMON_KEYS = ("prompt", "points", "after", "solution")
EDITABLE_KEYS = {
    "number": (*COMMON_KEYS, "room", "places", "tolerance"),
    "text": (*COMMON_KEYS, "room", "answer", "marking"),
    **dict.fromkeys(("choice", "multiple", "matching", "short text"), (*COMMON_KEYS, "room")),
}
"""By kind, the keys that apply to a part that the problem already has."""
KIND_NAMES = {
    "number": "a number",
    "text": "a written part",
    "choice": "a choice",
    "multiple": "a select-all part",
    "matching": "a matching part",
    "short text": "a short-text part",
}


def apply_overrides(
    q: Question, opening: str, edits: Mapping[str, PartSpec], probe: VariationProbe | None
) -> None:
    """Apply the instructor's `opening` and part `edits` to `q`.

    If `probe` is given, raise `ProbgenError` unless the text is valid for every version.
    """
    edits = {name: _drop_unchanged_prompt(q, name, spec) for name, spec in edits.items()}
    validator = None
    custom_texts = [opening, *(text for spec in edits.values() for text in spec.markdown_sources)]
    _warn_about_unset_scenario(q, custom_texts)
    if probe and any(custom_texts) and (q.parts.available or q.evaluator.givens):
        snapshot = take_question_snapshot(q, edits, has_custom_opening=bool(opening))
        validator = RewordingValidator(q, snapshot, probe)
    replaced_quantities = {}
    for name, spec in edits.items():
        with prefix_part_errors(name), q.text.suspend_glossary():
            if name in q.parts.available:
                replaced_quantities[name] = _edit_part(q, name, spec, validator)
            else:
                _add_part(q, name, spec, probe)
                if validator:
                    validator.literal_validator.validate_custom_part(name, spec)
                if validator and not q.settings.is_solution_public:
                    validator.validate_verdicts(spec)
    if q.opening.is_deferred:
        with prepend_error_location(ErrorLocation(key="opening")) if opening else nullcontext():
            _apply_opening(q, opening, validator)
    for name, quantities in replaced_quantities.items():
        if missing := sorted(
            quantity_name
            for quantity_name in quantities
            if not q.printed.statement_counts[quantity_name]
            and _is_required_in_prompt(q, quantity_name)
        ):
            placeholders = format_list(f"{{{{{missing_name}}}}}" for missing_name in missing)
            raise ProbgenError(
                "its prompt must give {placeholders}, which the work needs. Put that in it.",
                ErrorCode.MISSING_VALUE,
                location=ErrorLocation(part=name, key="prompt"),
                placeholders=placeholders,
            )
    _validate_no_series_answer_leaks(q)
    _validate_hidden_givens(q)


def _validate_hidden_givens(q: Question) -> None:
    for name in q.authorship.hidden_givens:
        if q.printed.statement_counts[name] > 0:
            raise ProbgenError(
                "{name} is hidden, but the sheet would show it. Remove it from the text, table or "
                "attached file, or do not hide it.",
                ErrorCode.CONFLICT,
                name=name,
            )


def _warn_about_unset_scenario(q: Question, custom_texts: list[str]) -> None:
    """Add a note if `custom_texts` mention a scenario that only the seed selects."""
    if (
        not q.metadata.scenario
        or q.series.preceding
        or "scenario" in q.settings.explicit_options
        or not any(custom_texts)
    ):
        return
    variables = (q.words.get(axis) for axis in "xy")
    words = [
        q.words.get("case"),
        *(variable.get("name") for variable in variables if isinstance(variable, dict)),
    ]
    text = PLACEHOLDER.sub("", " ".join(custom_texts)).lower()
    if any(isinstance(word, str) and word.split()[-1].lower() in text for word in words):
        fix = PerInterfaceMessage(
            'Set scenario = "{scenario}"',
            'Choose the scenario "{scenario}"',
            scenario=ScenarioId(q.metadata.scenario),
        )
        q.metadata.notes.append(
            Message(
                "your words name the story that this seed picked. {fix}, so that a new seed "
                "keeps it.",
                fix=fix,
            )
        )


def _apply_opening(q: Question, source: str, validator: RewordingValidator | None) -> None:
    saved_statement_counts = q.printed.statement_counts.copy()
    with q.text.suspend_glossary():
        custom_blocks = list(q.text.render_blocks([source])) if source else []
    validate_levels(q, source)
    validate_tails(q, source)
    kept_sentences = select_retained_sentences(q, source, custom_blocks)
    try:
        if validator and source:
            validator.validate_opening(source, kept_sentences.keys())
    except VariationError:
        if not q.settings.is_solution_public:
            raise
        q.printed.statement_counts = saved_statement_counts
        _apply_opening(q, "{{story}}" if "story" in q.words else "", None)
        return
    insert_opening(q, custom_blocks, kept_sentences.values())


def _drop_unchanged_prompt(q: Question, name: str, spec: PartSpec) -> PartSpec:
    if name in q.parts.available and spec.prompt == q.parts.available[name].prompt:
        return replace(spec, prompt="")
    return spec


def _is_required_in_prompt(q: Question, name: str) -> bool:
    return name != "k" and not (
        name == "n" and (q.data_policy.is_fixed or name in q.settings.explicit_options)
    )


def _edit_part(
    q: Question, name: str, spec: PartSpec, validator: RewordingValidator | None
) -> frozenset[str]:
    """Apply `spec` to a built-in part, and return the quantities of its built-in prompt."""
    part = next(draft for draft in q.parts.drafts if draft.id == name)
    stated_names = part.stated_names
    _require_editable_keys(part, spec)
    if spec.places is not None:
        part.task = replace(part.task, places=spec.places)
    if part.kind == "text":
        q.words[MODEL_ANSWER] = part.solution.answer
    try:
        if validator and spec.prompt:
            with set_error_part_key("prompt"):
                validator.validate_prompt(name, spec.prompt)
        if validator and spec.answer and isinstance(spec.answer, str):
            validator.validate_answer(name, spec.answer)
        if validator:
            validator.validate_verdicts(spec)
            for rubric_item in spec.marking:
                validator.literal_validator.validate_text(
                    "its marking", rubric_item, part.answer_source
                )
            for solution in filter(None, spec.solutions.values()):
                validator.literal_validator.validate_text(
                    "its solution", solution, part.answer_source
                )
    except VariationError:
        if not q.settings.is_solution_public:
            raise
        # Where solutions are shown the verdict is not fixed, so only the built-in text is valid.
        spec = replace(spec, prompt="", answer="", marking=[], solution="")
    if spec.prompt:
        with set_error_part_key("prompt"):
            _replace_prompt(q, part, spec.prompt)
            if validator:
                validator.validate_prompt_numbers(name, spec.prompt)
    if spec.answer or spec.marking:
        q.draft_builder.set_model_answer(part, _select_answer(q, spec), spec.marking)
    apply_common_keys(q, part, spec)
    if spec.points is not None:
        part.points, part.has_explicit_points = spec.normalized_points, True
    _move_part(q, part, spec.after)
    return stated_names


def _require_editable_keys(part: PartDraft, spec: PartSpec) -> None:
    kind = "short text" if part.spellings else part.kind
    is_reworded = kind == "text" and spec.kind is AnswerKind.WRITTEN and not spec.formula
    if spec.has_custom_answer and not is_reworded:
        raise ProbgenError(
            "the problem has a part with this id. Give your own part another.", ErrorCode.CONFLICT
        )
    defaults, keys = PartSpec(), EDITABLE_KEYS[kind]
    for key in (field.name for field in fields(spec) if field.name not in keys):
        if getattr(spec, key) != getattr(defaults, key):
            raise ProbgenError(
                "{key} has no effect on this part, which is {kind} of the problem and takes "
                "{keys}. Remove {key}.",
                ErrorCode.CONFLICT,
                key=OptionName(key),
                kind=KIND_NAMES[kind],
                keys=ListMessage(map(OptionName, keys)),
            )


def _replace_prompt(q: Question, part: PartDraft, prompt: str) -> None:
    built_in_block_count = q.text.count_extra_blocks(q.parts.available[part.id].prompt)
    built_in_stated_names = part.stated_names
    q.printed.statement_counts.subtract(built_in_stated_names)
    task, part.stated_names = q.text.build_task(prompt)
    validate_literal_givens(q, prompt, built_in_stated_names - part.stated_names)
    validate_levels(q, prompt)
    validate_tails(q, prompt)
    validate_decimal_places(part, prompt)
    exhibit = task.exhibit + part.task.exhibit[built_in_block_count:]
    part.task = replace(part.task, prompt=task.prompt, exhibit=exhibit)


def _select_answer(q: Question, spec: PartSpec) -> str:
    if not isinstance(spec.answer, dict):
        return str(spec.answer)
    for condition, answer in spec.answer.items():
        if q.quantities.is_satisfied(condition or True):
            return answer
    raise ProbgenError(
        "no condition of its answers holds in some version. Cover every case.",
        ErrorCode.MISSING_VALUE,
    )


def _add_part(q: Question, name: str, spec: PartSpec, probe: VariationProbe | None) -> None:
    if not spec.has_custom_answer and not (spec.prompt and q.evaluator.can_compute(name)):
        if probe and (explanation := probe.explain_missing_part(name)):
            raise ProbgenError(explanation, ErrorCode.INVALID_VALUE)
        if name not in q.evaluator.graph.steps:
            unknown_part = build_unknown_name_message("part", name, q.parts.available)
            raise ProbgenError(
                PerInterfaceMessage(unknown_part, "it has no answer. Give it one, or remove it."),
                ErrorCode.UNKNOWN_NAME,
            )
    add_custom_part(q, name, spec)
    q.parts.drafts[-1].has_explicit_points = spec.points is not None
    _move_part(q, q.parts.drafts[-1], spec.after)


def _move_part(q: Question, part: PartDraft, after: str) -> None:
    if not after:
        return
    reordered_parts = [draft for draft in q.parts.drafts if draft is not part]
    ids = [draft.id for draft in reordered_parts]
    if after not in ids:
        raise build_unknown_name_error("part before it", after, ids)
    reordered_parts.insert(ids.index(after) + 1, part)
    if any(
        old is not new and old.id in q.parts.referenced_ids
        for old, new in zip(q.parts.drafts, reordered_parts, strict=True)
    ):
        raise ProbgenError(
            "a table names the parts by their letters. Put this one after those.",
            ErrorCode.INVALID_VALUE,
        )
    q.parts.drafts = reordered_parts


def _validate_no_series_answer_leaks(q: Question) -> None:
    if not (series_context := q.series.preceding):
        return
    shown = {*(+q.printed.statement_counts), *q.printed.revealed_names}
    if printed := sorted(
        name for name in shown if series_context.has_asked_value(name, q.evaluator)
    ):
        raise ProbgenError(
            "it would print answers to the problem before it ({printed}). Do not ask those there, "
            "or put this one first.",
            ErrorCode.CONFLICT,
            printed=ListMessage(map(PartId, printed)),
        )
    numbers = (part.id for part in q.parts.drafts if part.kind == "number")
    if asked := [name for name in numbers if series_context.has_stated_value(name, q.evaluator)]:
        raise ProbgenError(
            "the problem before it prints {asked}. Do not ask for that.",
            ErrorCode.INVALID_VALUE,
            asked=ListMessage(map(PartId, asked)),
        )
