"""Builds a quiz, its groups and its settings in the dialect of QTI 1.2 that Canvas imports."""

from xml.etree.ElementTree import Element

from probgen.model.record import Part, Points
from probgen.writers.lms.xml import add_child, encode_element

PLACEHOLDER_TAG = "slot"


def _split_at_placeholder(element: Element) -> tuple[bytes, bytes]:
    """Return the XML of `element` before and after its single placeholder."""
    before, _, after = encode_element(element).partition(encode_element(Element(PLACEHOLDER_TAG)))
    return before, after


def encode_quiz_wrapper(quiz_id: str, title: str) -> tuple[bytes, bytes]:
    """Return the XML that precedes and follows a quiz's question groups."""
    root = Element("questestinterop", xmlns="http://www.imsglobal.org/xsd/ims_qtiasiv1p2")
    assessment = add_child(root, "assessment", ident=quiz_id, title=title)
    add_child(add_child(assessment, "section", ident="root_section"), PLACEHOLDER_TAG)
    return _split_at_placeholder(root)


def encode_group_wrapper(group_id: str, part: Part) -> tuple[bytes, bytes]:
    """Return the XML that precedes and follows the items of the group for `part`."""
    group = Element("section", ident=group_id, title=part.label)
    selection = add_child(add_child(group, "selection_ordering"), "selection")
    add_child(selection, "selection_number", 1)
    add_child(add_child(selection, "selection_extension"), "points_per_item", part.points)
    add_child(group, PLACEHOLDER_TAG)
    return _split_at_placeholder(group)


def build_quiz_settings(
    quiz_id: str, title: str, description: str, points: Points, *, shuffles_options: bool
) -> Element:
    """Return the settings element of an unpublished, single-attempt quiz."""
    quiz = Element("quiz", identifier=quiz_id, xmlns="http://canvas.instructure.com/xsd/cccv1p0")
    values = {
        "title": title,
        "description": description,
        "shuffle_answers": "true" if shuffles_options else "false",
        "quiz_type": "assignment",
        "points_possible": points,
        "allowed_attempts": 1,
        # General feedback, which is the solution, shows on submission unless results are hidden.
        "hide_results": "always",
        "show_correct_answers": "false",
        "available": "false",
    }
    for tag, value in values.items():
        add_child(quiz, tag, value)
    return quiz
