"""Stable ids of a bank's questions, which do not depend on their order or their right answers."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence

from msgspec.json import encode

from probgen.engine.content.interpolation import to_plain_text
from probgen.inputs.banks.questions import (
    BankEntry,
    BankQuestion,
    ChoiceAnswer,
    MatchingAnswer,
)
from probgen.model.document import Paragraph

ID_WORD_COUNT, ID_HASH_LENGTH = 4, 8
MAX_EXCERPT_LENGTH = 50


def list_question_ids(entries: Sequence[BankEntry]) -> list[str]:
    """Return the id of each entry: its first words and a hash, or "" for a rejected one.

    The hash covers the stem, and also the options where several questions have that stem.
    Questions that print alike have the same id.
    """
    stems = [encode(entry.stem) if isinstance(entry, BankQuestion) else b"" for entry in entries]
    stem_counts, ids = Counter(stems), []
    for entry, stem in zip(entries, stems, strict=True):
        if not isinstance(entry, BankQuestion):
            ids.append("")
            continue
        content = stem if stem_counts[stem] == 1 else stem + _encode_options(entry)
        words = re.findall("[a-z0-9]+", get_stem_text(entry)[:MAX_EXCERPT_LENGTH].lower())
        ids.append("_".join([*words[:ID_WORD_COUNT], compute_id_hash(content)]))
    return ids


def compute_id_hash(content: bytes) -> str:
    """Return the suffix of an id. It starts with a letter, so an id is never a number."""
    return "q" + hashlib.sha256(content).hexdigest()[:ID_HASH_LENGTH]


def _encode_options(question: BankQuestion) -> bytes:
    answer = question.answer
    if isinstance(answer, ChoiceAnswer):
        items = [encode((option.text, option.exhibit)) for option in answer.options]
    elif isinstance(answer, MatchingAnswer):
        items = [encode(premise) for premise, _ in answer.pairs]
    else:
        items = [type(answer).__name__.encode()]
    return b"".join(sorted(items))


def get_stem_text(question: BankQuestion) -> str:
    """Return the paragraphs of the stem as plain text."""
    paragraphs = (block for block in question.stem if isinstance(block, Paragraph))
    return " ".join(to_plain_text(paragraph.text) for paragraph in paragraphs)


def format_excerpt(question: BankQuestion) -> str:
    """Return the title of `question`, or else the start of its stem."""
    text = question.title or get_stem_text(question)
    return text if len(text) <= MAX_EXCERPT_LENGTH else text[:MAX_EXCERPT_LENGTH].rstrip() + "…"
