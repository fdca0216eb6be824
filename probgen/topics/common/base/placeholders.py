"""Named placeholders for text that varies among versions, or that an answer depends on."""

from probgen.engine.builder.question import Question
from probgen.model.document import Text


def define_sentence_placeholder(q: Question, name: str, source: str) -> str:
    """Bind the Markdown `source` to the placeholder `name`, and return the placeholder.

    The sentence is recorded as a stated fact, so it is also printed after a custom opening.
    """

    def render_sentence() -> Text:
        if not source:
            return ()
        q.printed.record_statement(source)
        return q.text.render_inline(source)

    q.words[name] = render_sentence
    return f"{{{{{name}}}}}"
