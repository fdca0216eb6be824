"""One-line summaries of a bank's entries, so that a test can state a whole result."""

from pathlib import Path

from probgen.engine.content.interpolation import to_plain_text
from probgen.inputs.banks.questions import (
    BankAnswer,
    BankEntry,
    ChoiceAnswer,
    EssayAnswer,
    FlashcardAnswer,
    MatchingAnswer,
    NumberAnswer,
    RejectedQuestion,
    ShortTextAnswer,
)
from probgen.inputs.banks.reader import Bank, read_bank
from probgen.model.document import Blocks, Paragraph


def read_text_bank(directory: Path, text: str, name: str = "bank.txt") -> Bank:
    """Save `text` as `name` in `directory`, and return it as a bank."""
    (directory / name).write_bytes(text.encode())
    return read_bank(directory / name)


def summarize_blocks(blocks: Blocks) -> str:
    """Return the paragraphs of `blocks`, with the class name of each other block."""
    return " ¶ ".join(
        to_plain_text(block.text) if isinstance(block, Paragraph) else f"<{type(block).__name__}>"
        for block in blocks
    )


def summarize_answer(answer: BankAnswer) -> str:
    """Return `answer` as text, with * before each correct option."""
    match answer:
        case ChoiceAnswer(options, is_multiple):
            return "all: " * is_multiple + " | ".join(
                "*" * (option.credit == 1)
                + to_plain_text(option.text)
                + summarize_blocks(option.exhibit)
                for option in options
            )
        case MatchingAnswer(pairs, distractors):
            items = [" -> ".join(map(to_plain_text, pair)) for pair in pairs]
            return " | ".join([*items, *map(to_plain_text, distractors)])
        case ShortTextAnswer(spellings):
            return "text: " + " | ".join(spelling.text for spelling in spellings)
        case NumberAnswer(ranges):
            return "number: " + " | ".join(f"{item.low}..{item.high}" for item in ranges)
        case EssayAnswer(model_answer):
            return f"essay: {summarize_blocks(model_answer)}"
        case FlashcardAnswer(term):
            return f"term: {to_plain_text(term)}"


def summarize_entry(entry: BankEntry) -> str:
    """Return "stem [answer]", or "position: reason" for a rejected question."""
    if isinstance(entry, RejectedQuestion):
        return f"{entry.position}: {entry.reason}"
    return f"{summarize_blocks(entry.stem)} [{summarize_answer(entry.answer)}]"


def summarize_bank(bank: Bank) -> list[str]:
    """Return the summary of each entry of `bank`."""
    return list(map(summarize_entry, bank.entries))
