"""Access to the XML parts and relationships of a .docx file."""

import posixpath
from xml.etree.ElementTree import Element, ParseError, fromstring

from probgen.errors import ErrorCode, ProbgenError
from probgen.inputs.banks.archive import Archive
from probgen.inputs.banks.xml_tree import count_elements, decode_xml, validate_element_count

_SCHEMAS = "http://schemas.openxmlformats.org"
W = f"{{{_SCHEMAS}/wordprocessingml/2006/main}}"
M = f"{{{_SCHEMAS}/officeDocument/2006/math}}"
R = f"{{{_SCHEMAS}/officeDocument/2006/relationships}}"
VALUE = f"{W}val"
_STRICT_NAMESPACES = {
    "http://purl.oclc.org/ooxml/wordprocessingml/main": W[1:-1],
    "http://purl.oclc.org/ooxml/officeDocument/math": M[1:-1],
    "http://purl.oclc.org/ooxml/officeDocument/relationships": R[1:-1],
}


def get_value(parent: Element | None, name: str) -> str | None:
    """Return the `w:val` of the child `name` of `parent`, or None if it has no such child."""
    child = None if parent is None else parent.find(W + name)
    return None if child is None else child.get(VALUE, "")


def parse_integer(text: str | None, default: int = 0) -> int:
    """Return the non-negative integer in `text`, or `default` if there is none."""
    return int(text) if text and text.isdecimal() and len(text) < 12 else default


def build_corrupt_error() -> ProbgenError:
    """Return the error for a document whose XML is unreadable."""
    return ProbgenError(
        "the Word document is damaged. Open it in Word, and save it again as .docx.",
        ErrorCode.INVALID_FILE,
    )


class WordPackage:
    """The parts of a document. Every method raises ProbgenError if its part is corrupt."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._names_by_id, self._names_by_type = self._read_relationships("")
        main_name = self._names_by_type.get("officeDocument", "word/document.xml")
        self._names_by_id, self._names_by_type = self._read_relationships(main_name)
        body = self._parse_part(main_name).find(f"{W}body")
        if body is None:
            raise build_corrupt_error()
        self.body = body

    def _parse_part(self, name: str) -> Element:
        """Return the root of the part `name`, which is an empty element if there is none."""
        if name not in self._archive.names:
            return Element("")
        text = decode_xml(self._archive.read(name))
        validate_element_count(count_elements(text))
        if "<!DOCTYPE" in text:
            raise build_corrupt_error()
        for strict, transitional in _STRICT_NAMESPACES.items():
            text = text.replace(strict, transitional)
        try:
            return fromstring(text)
        except ParseError:
            raise build_corrupt_error() from None

    def _read_relationships(self, source_name: str) -> tuple[dict[str, str], dict[str, str]]:
        directory, base_name = posixpath.split(source_name)
        names_by_id, names_by_type = {}, {}
        for relationship in self._parse_part(posixpath.join(directory, f"_rels/{base_name}.rels")):
            target = posixpath.join(directory, relationship.get("Target", ""))
            name = posixpath.normpath(target).lstrip("/")
            names_by_id[relationship.get("Id", "")] = name
            names_by_type[relationship.get("Type", "").rpartition("/")[2]] = name
        return names_by_id, names_by_type

    def parse_related_part(self, relationship_type: str) -> Element:
        """Return the root of the "styles" or "numbering" part, which may be empty."""
        return self._parse_part(self._names_by_type.get(relationship_type, ""))

    def read_media(self, relationship_id: str) -> bytes | None:
        """Return the file that `relationship_id` names, or None if it is not embedded."""
        name = self._names_by_id.get(relationship_id, "")
        return self._archive.read(name) if name in self._archive.names else None
