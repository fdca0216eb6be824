"""Detection of a stem that depends on another question, or on content that precedes it."""

import re

from probgen.inputs.banks.questions import BankQuestion, MatchingAnswer
from probgen.model.document import Paragraph
from probgen.model.plain_text import to_plain_text

MIN_DATA_NUMBER_COUNT = 3
"""A stem with this many numbers may hold the data that it refers to."""
_QUESTION = r"(?:question|problem|exercise)s?"
_LEAD_IN = (
    r"(?:in|from|see|for|of|to|with|use|using|repeat|redo|recall|consider|continu\w+|based on)"
)
_QUESTION_REFERENCE = re.compile(
    rf"""\b(?:(?:previous|preceding|above)\ {_QUESTION}|{_QUESTION}\ above
      |your\ (?:(?:previous|last|earlier)\ (?:answer|result)s?
        |(?:answer|result)s?\ (?:above|(?:to|from|in)\ part))
      |(?:answers?|results?|you\ (?:just\ )?(?:found|calculated|computed))\ (?:from\ )?
        (?:above|earlier|previously)(?=[,.?:]|\ (?:to|and)\b)
      |^same\ as\ (?:above|before|(?:the\ )?(?:previous|last))
      |(?:(?<=^\()|(?<=^\[))(?:continued|continuation|cont(?=[.'’]))|^continued(?=[.:,])
      |^continuing(?=,|\ (?:with|from|the)\b)
      |(?:(?:result|answer|data|information)s?\ (?:of|from|to|in)|refer\ to)
        \ Q\d+(?!\ (?:and|to)\ Q3)
      |(?P<weak>(?:{_LEAD_IN}\ |^)
        (?:(?:the\ )?(?:last|prior|next|following(?=\ (?:two|three|four|\d)))
            \ (?:(?:two|three|four|\d)\ )?{_QUESTION}
          |{_QUESTION}\ (?:\#|no\.\ ?|number\ )?\d+)
        |(?:in|from|see|to|using|repeat|based\ on)\ \#\ ?\d+)
    )\b(?!\ (?:(?:of|on|in)\ (?:an?|the|her|his)\ (?:\w+\ )?(?:survey|questionnaire|quiz|exam|test)
      |correct|right|wrong|incorrect))""",
    re.IGNORECASE | re.VERBOSE,
)
_OWN_QUESTIONS = re.compile(
    r"\b(?:an?|each) (?:[\w-]+ ){0,3}(?:survey|questionnaire|quiz|exam|test)\b"
    r".{0,200}\b(?:question|items\b)|\b\w+-question\b|\bguess"
    rf"|\b(?!(?:{_LEAD_IN}|{_QUESTION}|on|and)\b)[a-z]+ #\d",
    re.IGNORECASE,
)
"""Text that introduces questions as the subject of the stem."""
_MATERIAL = (
    r"(?:data(?: ?set)?|study|experiment|survey|sample|scenario|situation|setting|information"
    r"|example|passage|distribution|table|output|graph|\w*plot|histogram|chart|interval|model|test)"
)
_PHRASE_END = r"(?=[,.?:;)]|$| (?:is|are|was|were|to|what|which|how|find|shows?|has|have|as)\b)"
_EARLIER_MATERIAL = re.compile(
    rf"\b(?:{_MATERIAL} (?:(?:described|given|shown|mentioned) )?above{_PHRASE_END}"
    rf"|the (?:above|preceding|aforementioned) {_MATERIAL}\b"
    r"|(?:described|given|shown|mentioned|discussed) (?:earlier|previously|before(?=[,.?]))"
    r"|the previous (?:example|scenario|part|data)\b)",
    re.IGNORECASE,
)
_SAME_MATERIAL = re.compile(
    rf"\b{_LEAD_IN} (?:the|this|that|these) same {_MATERIAL}{_PHRASE_END}", re.IGNORECASE
)
_COMPARISON = re.compile(
    r"\b(?:than|wider|narrower|larger|smaller|compar\w+|always|(?:in|de)creas\w+|two|both"
    r"|different)\b",
    re.IGNORECASE,
)
"""With one of these words, "the same data" relates two cases within the stem."""
_DEMONSTRATIVE = re.compile(
    rf"(?:[a-z-]+ ){{0,8}}?(?<!which )(?<!one )(?<!each )"
    rf"(?P<phrase>(?:{_LEAD_IN}|about|describes?) (?:this|these) "
    rf"(?P<noun>{_MATERIAL})){_PHRASE_END}",
    re.IGNORECASE,
)
_UNINTRODUCED_SUBJECT = re.compile(
    rf"^(?:based on|using|from|for|with|given) (?:that {_MATERIAL}|those [a-z]+)(?=,)"
    r"|^now,? (?:suppose|assume)\b|^(?:suppose|assume) (?:now|instead)\b"
    r"|^(?:suppose|assume|what if|if)\b[^.?]*\binstead\b(?! of)",
    re.IGNORECASE,
)
_FINAL_DEMONSTRATIVE = re.compile(
    r"(?!.*\b(?:which|one|each) of these)(?:what|find|compute|calculate|how)\b[^,:]*? "
    r"(?P<phrase>(?:for|of|in) these (?P<noun>[a-z]+s))[.?]$",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"[.?!:]\s+(?=\S)")


def _find_question_reference(text: str) -> str:
    for match in _QUESTION_REFERENCE.finditer(text):
        if not (match["weak"] and _OWN_QUESTIONS.search(text, 0, match.start())):
            return match[0]
    return ""


def _find_material_reference(text: str, is_whole_stem: bool) -> str:
    """Return the words in the first paragraph `text` that have no antecedent in the stem."""
    sentence, *later_sentences = _SENTENCE_END.split(text, maxsplit=1)
    if match := _EARLIER_MATERIAL.search(sentence):
        return match[0]
    if not is_whole_stem:
        return ""
    if match := _UNINTRODUCED_SUBJECT.match(sentence):
        return match[0]
    if (match := _SAME_MATERIAL.search(sentence)) and not _COMPARISON.search(text):
        return match[0]
    match = _DEMONSTRATIVE.match(sentence) or _FINAL_DEMONSTRATIVE.match(sentence)
    if not match or later_sentences or sentence.lower().count(match["noun"].lower()) > 1:
        return ""
    has_data = len(re.findall(r"\d+(?:\.\d+)?", text)) >= MIN_DATA_NUMBER_COUNT
    # A statement such as "In this distribution, the mean is 0" asks for the name of one.
    is_definition = "?" not in text and match["noun"].lower() not in ("data", "study", "sample")
    return "" if has_data or is_definition else match["phrase"]


def find_external_reference(question: BankQuestion) -> str:
    """Return the words of the stem that refer to content outside `question`, or ""."""
    texts = [to_plain_text(block.text) for block in question.stem if isinstance(block, Paragraph)]
    if words := _find_question_reference(" ".join(texts)):
        return words
    if not texts or not isinstance(question.stem[0], Paragraph):
        return ""
    is_whole_stem = len(question.stem) == 1 and not isinstance(question.answer, MatchingAnswer)
    return _find_material_reference(texts[0], is_whole_stem)
