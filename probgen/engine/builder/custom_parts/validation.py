"""Validation of the parts of a `PartSpec` that do not depend on a version's values."""

from collections import Counter

from msgspec.structs import asdict

from probgen.engine.builder.part_spec import (
    ANSWER_KEYS,
    ANSWER_KIND_LABELS,
    MAX_POOL_SIZE,
    AnswerKind,
    PartSpec,
)
from probgen.engine.formulas.parser import parse_formula
from probgen.errors import (
    ErrorCode,
    ListMessage,
    OptionName,
    PartId,
    PerInterfaceMessage,
    ProbgenError,
    set_error_part_key,
)

_DEFAULT_VALUES = asdict(PartSpec())
_REQUIRED_COMPANIONS = {
    "multiple": "options",
    "distractors": "pairs",
    "case_sensitive": "accept",
}
"""For a key that modifies one kind of answer, the key that defines that kind."""


def validate_part_spec(name: str, spec: PartSpec) -> None:
    """Raise `ProbgenError` if `spec` cannot define the new part `name`."""
    if not spec.prompt.strip():
        raise ProbgenError(
            'the part "{part}" needs a prompt. Add one.', ErrorCode.MISSING_VALUE, part=PartId(name)
        )
    _require_applicable_keys(name, spec)
    if spec.formula:
        with set_error_part_key("formula"):
            parse_formula(spec.formula)
    if spec.kind is AnswerKind.CHOICE:
        _validate_options(name, spec)
    elif spec.kind is AnswerKind.EXPRESSION and not isinstance(spec.answer, str):
        raise ProbgenError(
            "beside an expression, answer is one text. Write it so.", ErrorCode.INVALID_VALUE
        )


def _require_applicable_keys(name: str, spec: PartSpec) -> None:
    other_keys = {key for keys in ANSWER_KEYS.values() for key in keys} - {*ANSWER_KEYS[spec.kind]}
    values = asdict(spec)
    unused = sorted(key for key in other_keys if values[key] != _DEFAULT_VALUES[key])
    for key, companion in _REQUIRED_COMPANIONS.items():
        if key in unused and companion not in unused:
            raise ProbgenError(
                'the part "{part}" has {key}, which needs {companion}. Add that, or remove {key}.',
                ErrorCode.MISSING_VALUE,
                part=PartId(name),
                key=OptionName(key),
                companion=OptionName(companion),
            )
    if unused:
        raise ProbgenError(
            'the part "{part}" is {kind}, so {unused} would have no effect. Remove that, or make '
            "a part of its own for it.",
            ErrorCode.CONFLICT,
            part=PartId(name),
            kind=ANSWER_KIND_LABELS[spec.kind],
            unused=ListMessage(map(OptionName, unused)),
        )


def _validate_options(name: str, spec: PartSpec) -> None:
    if len(spec.options) > MAX_POOL_SIZE:
        raise ProbgenError(
            'the part "{part}" has over {max_count} options. Remove some.',
            ErrorCode.LIMIT_EXCEEDED,
            part=PartId(name),
            max_count=MAX_POOL_SIZE,
        )
    if not any(option.right for option in spec.options):
        fix = PerInterfaceMessage("Add right = true to one.", "Mark one as right.")
        raise ProbgenError(
            'no option of "{part}" is right. {fix}',
            ErrorCode.MISSING_VALUE,
            part=PartId(name),
            fix=fix,
        )
    if spec.multiple and all(option.right is True for option in spec.options):
        raise ProbgenError(
            'every option of "{part}" is right, and selecting all of them must earn nothing. Add '
            "a wrong option.",
            ErrorCode.MISSING_VALUE,
            part=PartId(name),
        )
    for text, count in Counter(option.text.strip() for option in spec.options).items():
        if not text:
            raise ProbgenError(
                'the part "{part}" has an empty option. Fill it in, or remove it.',
                ErrorCode.MISSING_VALUE,
                part=PartId(name),
            )
        if count > 1:
            raise ProbgenError(
                'the part "{part}" has the option "{text}" twice. Change one.',
                ErrorCode.CONFLICT,
                part=PartId(name),
                text=text,
            )
