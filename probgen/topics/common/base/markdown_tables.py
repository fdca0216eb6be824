"""Builders of tables whose cells are Markdown with placeholders."""

from collections.abc import Sequence

from probgen.engine.builder.question import Question
from probgen.model.document import Table


def table(q: Question, align: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> Table:
    """Return a table whose cells are parsed as Markdown with the question's placeholders.

    Args:
        q: The question that resolves the placeholders.
        align: One letter per column: "l", "c" or "r".
        header: The cells of the header row.
        rows: The cells of each body row.

    Returns:
        A table block to pass to `Question.show`.
    """
    return Table(
        align,
        tuple(map(q.text.render_inline, header)),
        tuple(tuple(map(q.text.render_inline, row)) for row in rows),
    )


def build_summary_table(q: Question, names: Sequence[str]) -> Table:
    """Return a table with the symbols of `names` as its header and their values below.

    In a following problem, add `names` to the opening's table instead, and return an empty table.
    """
    if q.series.preceding:
        # In a series, the opening ends with a table of only the values not yet stated.
        q.series.names_to_state += names
        q.text.redundant_blocks.append(Table("", (), ()))
        return Table("", (), ())
    header = [f"{{{{sym.{name}}}}}" for name in names]
    return table(q, "c" * len(names), header, [[f"{{{{{name}}}}}" for name in names]])
