"""The response conditions of a QTI item, reduced to what each response earns and displays."""

from xml.etree.ElementTree import Element

from msgspec import Struct

from probgen.errors import ErrorCode, ProbgenError
from probgen.inputs.banks.weighted_answers import parse_number

_OPERATORS = ("conditionvar", "and", "or")


class Condition(Struct, frozen=True):
    """A <respcondition>."""

    tests: list[Element]
    """The comparisons that are not negated, such as <varequal>."""
    has_negation: bool
    has_alternatives: bool
    weight: float
    """The fraction of the item's maximum score that it sets or adds."""
    is_additive: bool
    feedback_ids: list[str]


def get_value(test: Element) -> str:
    """Return the text that the comparison `test` compares a response with."""
    return " ".join((test.text or "").split())


def _collect_tests(parent: Element, tests: list[Element], tags: set[str]) -> None:
    """Add to `tests` each comparison in `parent` that is not negated, and to `tags` each tag."""
    for child in parent:
        tags.add(child.tag)
        if child.tag in _OPERATORS:
            _collect_tests(child, tests, tags)
        elif child.tag.startswith("var"):
            tests.append(child)


def _read_score(condition: Element) -> tuple[float, bool]:
    """Return the score that `condition` assigns, and whether it is added to the total."""
    if (assignment := condition.find("setvar")) is None:
        return 0.0, False
    score = float(parse_number(assignment.text or "0", "score"))
    action = assignment.get("action", "Set").lower()
    if action not in ("set", "add", "subtract"):
        raise ProbgenError(
            'its scoring action "{action}" is not supported.',
            ErrorCode.INVALID_VALUE,
            action=action[:40],
        )
    return -score if action == "subtract" else score, action != "set"


def read_conditions(item: Element) -> list[Condition]:
    """Return the conditions of `item`, in order."""
    elements = list(item.iter("respcondition"))
    scores = [_read_score(element) for element in elements]
    # Exporters disagree on the scale, so the best response defines full credit.
    max_score = max((score for score, _ in scores if score > 0), default=1.0)
    conditions = []
    for element, (score, is_additive) in zip(elements, scores, strict=True):
        tests: list[Element] = []
        tags: set[str] = set()
        _collect_tests(element, tests, tags)
        conditions.append(
            Condition(
                tests,
                has_negation="not" in tags,
                has_alternatives="or" in tags,
                weight=score / max_score,
                is_additive=is_additive,
                feedback_ids=[
                    link.get("linkrefid", "") for link in element.findall("displayfeedback")
                ],
            )
        )
    return conditions
