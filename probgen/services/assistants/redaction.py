"""Removes what identifies students from the text of an assistant's file."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator

from msgspec.structs import replace

from probgen.model.grading import PartGrade, StudentResult
from probgen.model.plain_text import to_plain_text

PLACEHOLDER = "[hidden]"
MIN_ID_LENGTH, MIN_NAME_WORD_LENGTH = 4, 2
"""A shorter id, such as "12" or "B", is more likely a part of the answer."""
COMMON_WORDS = frozenset(
    re.findall(
        r"\w+",
        """an april art august bar bell best bias bill black box brown case chance chi close cox day
        do early fair few fisher free good grant gray green guy he high hill hope house king large
        law lee less line little long love low ma major man many mark marks max may mean means min
        mode more much new no normal north null page park pearson per plot power price range rate
        ray read rich right rose sample sharp short small so south strong student sum test than the
        to true van way weeks west white will wise wood young""",
    )
)
"""Names that are also words of an answer. The exam's own vocabulary is added to them."""
_SIGNATURE_PREFIX_PATTERN = re.compile(r"(?:^|[\n.!?:(–—-]|\b(?:by|I am|I'm|name is))\s*$")
_SIGNATURE_SUFFIX_PATTERN = re.compile(r"[ .]*(?:$|[\n,)])")
_SIGNATURE_CONTEXT_LENGTH = 12


def _strip_accents(text: str) -> str:
    characters = unicodedata.normalize("NFD", text)
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", characters))


def _compile_pattern(terms: Iterable[str], flags: int = 0) -> re.Pattern[str]:
    """Return a pattern that matches `terms`, with or without accents, as whole words."""
    spellings = {spelling for term in terms for spelling in (term, _strip_accents(term))}
    alternatives = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True))) or "(?!)"
    return re.compile(rf"(?<!\w)(?<!\d[.,])(?:{alternatives})(?!\w|[.,]\d)", flags)


def _split_name(name: str) -> list[str]:
    return [word for word in re.findall(r"\w+", name) if len(word) >= MIN_NAME_WORD_LENGTH]


def _list_identifiers(result: StudentResult) -> list[str]:
    student = result.roster_version.student if result.roster_version else None
    identifiers = (result.id, result.version.code, *(student.ids if student else ()))
    return [identifier for identifier in identifiers if len(identifier) >= MIN_ID_LENGTH]


def _iter_exam_words(student_results: Iterable[StudentResult]) -> Iterator[str]:
    """Yield the lower-case words of the prompts and the model answers."""
    texts = {
        to_plain_text(text)
        for result in student_results
        for grade in result.marks
        for text in (grade.part.task.prompt, grade.part.solution.answer)
    }
    return (word for text in texts for word in re.findall(r"\w+", text) if word.islower())


def _is_signature(match: re.Match[str]) -> bool:
    """Return whether `match` stands apart from any sentence, as a signature or a salutation."""
    start = match.start()
    return bool(
        _SIGNATURE_PREFIX_PATTERN.search(
            match.string, max(start - _SIGNATURE_CONTEXT_LENGTH, 0), start
        )
        and _SIGNATURE_SUFFIX_PATTERN.match(match.string, match.end())
    )


class IdentityRedactor:
    """Replaces every student's full name, and the ids and each name of a text's own student.

    A name that consists of ordinary words is replaced only as a capitalized full name, or as a
    signature.
    """

    def __init__(self, student_results: Collection[StudentResult]) -> None:
        full_names = (
            name
            for result in student_results
            if len(words := _split_name(result.name)) > 1
            for name in (result.name, " ".join(words), " ".join(reversed(words)))
        )
        self._full_name_pattern = _compile_pattern(full_names, re.IGNORECASE)
        self._ordinary_words = COMMON_WORDS.union(_iter_exam_words(student_results))

    def _replace_name(self, match: re.Match[str]) -> str:
        words = _split_name(match[0])
        is_name = (
            not self._ordinary_words.issuperset(word.lower() for word in words)
            or (len(words) > 1 and all(word[0].isupper() for word in words))
            or _is_signature(match)
        )
        return PLACEHOLDER if is_name else match[0]

    def redact_text(self, text: str, result: StudentResult) -> str:
        """Return `text`, which is by or about the student of `result`, with placeholders."""
        if not text:
            return text
        # A single name must be capitalized, since it may be a word that is not in the vocabulary.
        names = (
            form
            for word in _split_name(result.name)
            for form in (word[0].upper() + word[1:], word.capitalize(), word.upper())
        )
        text = _compile_pattern(_list_identifiers(result), re.IGNORECASE).sub(PLACEHOLDER, text)
        for pattern in (self._full_name_pattern, _compile_pattern(names)):
            text = pattern.sub(self._replace_name, text)
        return text

    def redact_grade(self, grade: PartGrade, result: StudentResult) -> PartGrade:
        """Return `grade` with placeholders in its answer and its comments."""
        return replace(
            grade,
            answer=self.redact_text(grade.answer, result),
            comment=self.redact_text(grade.comment, result),
            remark=self.redact_text(grade.remark, result),
        )
