"""The documents and files of a QTI package, and the identification of other packages."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress

from probgen.errors import ErrorCode, ProbgenError, prepend_error_location
from probgen.inputs.banks.archive import Archive
from probgen.inputs.banks.xml_tree import (
    XmlSyntaxError,
    XmlTree,
    count_elements,
    decode_xml,
    get_root_name,
    parse_xml,
    validate_element_count,
)

ROOT_NAME = "questestinterop"
SHARED_TEXT_TAGS = ("presentation_material", "rubric")
REFERENCE_TAGS = ("selection_ordering", "itemref", "bankentry_item")
LOCATED_TAGS = ("item", *SHARED_TEXT_TAGS, *REFERENCE_TAGS)
"""The elements whose lines are reported."""
_QTI_2 = "QTI 2.1, or another version after 1.2"
_OTHER_FORMATS = {
    "assessmentItem": _QTI_2,
    "assessmentTest": _QTI_2,
    "qti-assessment-item": _QTI_2,
    "moodle_backup": "a Moodle course backup",
    "POOL": "a Blackboard export",
    "quiz": "Moodle XML inside a zip archive, which must be unpacked first",
}


def _build_format_error(description: str) -> ProbgenError:
    return ProbgenError(
        "it is {description}. The XML banks that can be read are Moodle XML, and QTI 1.2 as "
        "Canvas exports it.",
        ErrorCode.INVALID_FILE,
        description=description,
    )


def validate_document(content: bytes) -> None:
    """Raise ProbgenError, which names the format, unless `content` is standard QTI 1.2."""
    root_name = get_root_name(content)
    if root_name != ROOT_NAME:
        unknown = f"an XML document with the root element <{root_name[:40]}>"
        raise _build_format_error(_OTHER_FORMATS.get(root_name, unknown))
    if b"<bbmd_" in content:
        raise _build_format_error(_OTHER_FORMATS["POOL"])
    if b"<d2l_2p0:" in content:
        raise _build_format_error("a Brightspace export")


class QtiPackage:
    """A zip archive of QTI documents. The constructor raises ProbgenError if it has none."""

    def __init__(self, content: bytes) -> None:
        self._archive = Archive(content)
        self._element_count = 0
        self._root_names = {
            name: get_root_name(self._archive.read(name))
            for name in self._archive.names
            if name.lower().endswith((".xml", ".qti", ".dat"))
        }
        manifests = (name for name in self._root_names if name.endswith("imsmanifest.xml"))
        self._root_directory = posixpath.dirname(next(manifests, ""))
        if ROOT_NAME not in self._root_names.values():
            formats = filter(None, map(_OTHER_FORMATS.get, self._root_names.values()))
            raise _build_format_error(next(formats, "a zip archive with no QTI 1.2 quiz or bank"))

    def iter_documents(self) -> Iterator[tuple[str, XmlTree | XmlSyntaxError]]:
        """Yield the name and the tree or error of each QTI document, in the archive's order."""
        for name, root_name in self._root_names.items():
            if root_name == ROOT_NAME:
                validate_document(self._archive.read(name))
                try:
                    yield name, self._parse_member(name)
                except XmlSyntaxError as error:
                    yield name, error

    def _parse_member(self, name: str) -> XmlTree:
        with prepend_error_location(name):
            text = decode_xml(self._archive.read(name))
            self._element_count += count_elements(text)
            validate_element_count(self._element_count)
            return parse_xml(text, LOCATED_TAGS)

    def read_instructions(self, quiz_id: str) -> str:
        """Return the HTML that Canvas shows before the questions of the quiz `quiz_id`."""
        name = posixpath.join(self._root_directory, quiz_id, "assessment_meta.xml")
        if name in self._archive.names:
            with suppress(XmlSyntaxError):
                return self._parse_member(name).root.findtext("description", "")
        return ""

    def read_file(self, document_name: str, name: str) -> bytes:
        """Return the member that the document `document_name` refers to as `name`."""
        root = self._root_directory
        directories = (
            posixpath.join(root, "web_resources"),
            root,
            posixpath.dirname(document_name),
        )
        for directory in directories:
            for spelling in (name, name.replace("+", " ")):
                path = posixpath.normpath(posixpath.join(directory, spelling))
                if path in self._archive.names:
                    return self._archive.read(path)
        raise ProbgenError(
            'its picture "{name}" is not in the zip archive.',
            ErrorCode.MISSING_FILE,
            name=name[-80:],
        )
