"""The reader of QTI 1.2 quizzes and banks, whose titles and groups become categories."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple
from xml.etree.ElementTree import Element

from probgen.errors import ProbgenError
from probgen.inputs.banks.html.parser import strip_tags
from probgen.inputs.banks.html.pictures import FileReader
from probgen.inputs.banks.images import BankImages
from probgen.inputs.banks.qti.items import STIMULUS_FIELD, ItemReader, read_metadata
from probgen.inputs.banks.qti.package import (
    LOCATED_TAGS,
    REFERENCE_TAGS,
    SHARED_TEXT_TAGS,
    QtiPackage,
    validate_document,
)
from probgen.inputs.banks.questions import BankEntry
from probgen.inputs.banks.rejection import reject_question
from probgen.inputs.banks.validation import validate_question_count
from probgen.inputs.banks.xml_tree import XmlTree, decode_xml, parse_xml

_CONTAINERS = ("assessment", "objectbank", "section")


class _Document(NamedTuple):
    """A QTI document. Its name is empty unless it is a member of a zip archive."""

    name: str
    tree: XmlTree
    read_file: FileReader

    def get_position(self, element: Element) -> str:
        """Return the member and the line on which `element` starts."""
        line = f"line {self.tree.lines[element]}"
        return f"{self.name}, {line}" if self.name else line


def _get_title(container: Element) -> str:
    title = container.get("title") or read_metadata(container.find("qtimetadata")).get("bank_title")
    return "" if container.get("ident") == "root_section" else " ".join((title or "").split())


def _remove_reduced_copies(documents: list[_Document]) -> list[_Document]:
    """Return `documents` without the Common Cartridge copy that a course export has of a quiz."""
    complete_ids = {
        quiz.get("ident")
        for document in documents
        if "non_cc_assessments/" in document.name
        for quiz in document.tree.root.findall("assessment")
        if len(quiz.findall("section/*"))
    }
    return [
        document
        for document in documents
        if "non_cc_assessments/" in document.name
        or not any(quiz.get("ident") in complete_ids for quiz in document.tree.root)
    ]


class _Reader:
    """The reader of the `documents` of one file, which may refer to each other's banks."""

    def __init__(self, documents: list[_Document], images: BankImages, notes: list[str]) -> None:
        self.images, self.notes = images, notes
        roots = [document.tree.root for document in documents]
        self.items = {item.get("ident", ""): item for root in roots for item in root.iter("item")}
        self.bank_ids = {bank.get("ident") for root in roots for bank in root.iter("objectbank")}
        self.stimulus_ids = {
            field.findtext("fieldentry", "").strip()
            for root in roots
            for field in root.iter("qtimetadatafield")
            if field.findtext("fieldlabel") == STIMULUS_FIELD
        } - {""}

    def iter_entries(
        self, document: _Document, parent: Element, category: tuple[str, ...] = ()
    ) -> Iterator[BankEntry]:
        """Yield the entries inside `parent`, whose category is `category`."""
        points = parent.findtext("selection_ordering//points_per_item", "").strip()
        for element in parent:
            if element.tag in _CONTAINERS:
                title = _get_title(element)
                yield from self.iter_entries(
                    document, element, (*category, title) if title else category
                )
            elif element.tag == "item":
                if element.get("ident") not in self.stimulus_ids:
                    yield self._read_item(document, element, category, points)
            elif element.tag in SHARED_TEXT_TAGS:
                self.notes.append(
                    f"The shared text at {document.get_position(element)} is omitted."
                )
            elif element.tag in REFERENCE_TAGS and not self._is_resolved(element):
                reason = "it draws from a question bank that is not in this export"
                title = category[-1] if category else "a group of questions"
                yield reject_question(document.get_position(element), title, reason, category)

    def _is_resolved(self, element: Element) -> bool:
        """Return whether the file has every bank and item that `element` refers to."""
        references = [(bank.text or "").strip() for bank in element.iter("sourcebank_ref")]
        references += (element.get(name, "") for name in ("linkrefid", "item_ref"))
        if element.find("selection/selection_number") is not None:
            note = (
                "A quiz's groups become categories, and the exam sets how many questions to draw."
            )
            if note not in self.notes:
                self.notes.append(note)
        return all(name in self.items or name in self.bank_ids for name in references if name)

    def _read_item(
        self, document: _Document, item: Element, category: tuple[str, ...], points: str
    ) -> BankEntry:
        position = document.get_position(item)
        try:
            reader = ItemReader(item, self.images, document.read_file)
            return reader.read_question(position, category, points, self.items)
        except ProbgenError as error:
            # Canvas titles every question "Question" by default.
            title = item.get("title", "").strip().removesuffix("Question")
            excerpt = title or strip_tags(item.findtext(".//mattext", ""))
            return reject_question(position, excerpt, error, category)


def _load_package(content: bytes, notes: list[str]) -> tuple[list[_Document], list[BankEntry]]:
    """Return the documents of the zip archive `content`, and an entry for each malformed one."""
    package = QtiPackage(content)
    documents: list[_Document] = []
    errors: dict[str, ProbgenError] = {}
    for name, tree in package.iter_documents():
        if isinstance(tree, ProbgenError):
            errors[name] = tree
        else:
            documents.append(_Document(name, tree, partial(package.read_file, name)))
    if not documents:
        raise next(iter(errors.values()))
    documents = _remove_reduced_copies(documents)
    for document in documents:
        for quiz in document.tree.root.findall("assessment"):
            instructions = package.read_instructions(quiz.get("ident", ""))
            if strip_tags(instructions).strip() or "<img" in instructions:
                notes.append(f'The instructions of the quiz "{_get_title(quiz)}" are omitted.')
    return documents, [
        reject_question(name, "a whole quiz or bank", error.copy_with_locations())
        for name, error in errors.items()
    ]


def read_qti(content: bytes, images: BankImages, notes: list[str]) -> list[BankEntry]:
    """Return the questions in a zip archive or an XML document.

    Raises ProbgenError if `content` is unreadable or is not QTI 1.2.
    """
    entries: list[BankEntry] = []
    if content.startswith(b"PK"):
        documents, entries = _load_package(content, notes)
    else:
        validate_document(content)
        documents = [_Document("", parse_xml(decode_xml(content), LOCATED_TAGS), images.read_file)]
    validate_question_count(
        sum(1 for document in documents for _ in document.tree.root.iter("item"))
    )
    reader = _Reader(documents, images, notes)
    for document in documents:
        entries += reader.iter_entries(document, document.tree.root)
    return entries
