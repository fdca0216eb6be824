"""ElementTree helpers for building LMS XML."""

import hashlib
from xml.etree.ElementTree import Element, SubElement, tostring

import msgspec

from probgen.writers.markup.html import replace_invalid_xml_characters

XML_DECLARATION = b'<?xml version="1.0" encoding="UTF-8"?>\n'


def add_child(parent: Element, tag: str, text: object = None, **attributes: str) -> Element:
    """Append and return a child of `parent`, replacing characters that XML forbids."""
    element = SubElement(
        parent,
        tag,
        {name: replace_invalid_xml_characters(value) for name, value in attributes.items()},
    )
    element.text = None if text is None else replace_invalid_xml_characters(str(text))
    return element


def compute_identifier(*values: object) -> str:
    """Return a stable, opaque identifier of 20 hexadecimal digits, hashed from `values`."""
    return hashlib.sha256(msgspec.json.encode(values)).hexdigest()[:20]


def encode_element(element: Element) -> bytes:
    """Return `element` as UTF-8 XML without a declaration."""
    return tostring(element, encoding="unicode").encode()
