"""Short hash codes that identify a sheet, an LMS question or a build."""

import hashlib

from msgspec.json import encode
from msgspec.structs import fields, replace

from probgen.model.record import BANK_PICTURE_PREFIX, ExamMetadata, Problem, Version

# No vowels and a leading letter, so a code is not a word, a number or a spreadsheet date.
CODE_LETTERS = "BCDFGHJKMNPQRSTVWXZ"
CODE_ALPHABET = CODE_LETTERS + "23456789"
UNHASHED_METADATA_FIELDS = ("engine", "build", "pages", "mistake_credit")
"""The encoded names of the fields that are not printed.

`pages` only adds blank pages, and depends on other versions.
"""


def compute_hash_code(*content: object, length: int = 7) -> str:
    """Return a code of `length` characters from the SHA-256 hash of `content` as JSON."""
    first, *rest = hashlib.sha256(encode(content)).digest()[:length]
    return CODE_LETTERS[first % len(CODE_LETTERS)] + "".join(
        CODE_ALPHABET[byte % len(CODE_ALPHABET)] for byte in rest
    )


def normalize_code(text: str) -> str:
    """Return a typed code in upper case, without spaces or punctuation."""
    return "".join(filter(str.isalnum, text)).upper()


def _get_visible_content(problem: Problem) -> object:
    """Return the fields of `problem` that a student can see."""
    parts = [(part.label, part.kind, part.points, part.task) for part in problem.parts]
    content = problem.number, problem.title, problem.intro, problem.attachment, problem.data, parts
    return (*content, problem.follows) if problem.follows else content


class SheetCodeGenerator:
    """A generator of codes that depend only on the content visible to the student.

    A code therefore reveals no answer, and does not change when the key is corrected.
    """

    def __init__(self, metadata: ExamMetadata) -> None:
        # Encoded names are hashed, so that renaming an attribute changes no printed code.
        printed_fields = {
            field.encode_name: value
            for field in fields(metadata)
            if field.encode_name not in UNHASHED_METADATA_FIELDS
            and (value := getattr(metadata, field.name)) != field.default
        }
        # A bank's pictures are hashed where a sheet prints them, since their names are hashes.
        printed_fields["design"] = {
            name: content
            for name, content in printed_fields["design"].items()
            if not name.startswith(BANK_PICTURE_PREFIX)
        }
        self.metadata_hash = compute_hash_code(encode(printed_fields, order="sorted"), length=20)

    def compute_sheet_code(self, version: Version) -> str:
        """Return the code that is printed on each page of `version`."""
        section = version.student.section if version.student else ""
        recipient = version.id, version.name, section, version.large_print
        return compute_hash_code(
            self.metadata_hash, recipient, list(map(_get_visible_content, version.problems))
        )

    def copy_version_with_codes(
        self, version: Version, *, is_question_bank: bool = False
    ) -> Version:
        """Return a copy of `version` with its sheet code set.

        If `is_question_bank`, each problem also gets a code, as an LMS serves it separately.
        """
        problems = tuple(
            replace(
                problem,
                code=compute_hash_code(
                    self.metadata_hash, version.id, _get_visible_content(problem)
                ),
            )
            if is_question_bank
            else problem
            for problem in version.problems
        )
        return replace(version, code=self.compute_sheet_code(version), problems=problems)
