"""Chooses the number of columns in which a question's options are printed."""

from collections.abc import Sequence

from probgen.model.document import Text
from probgen.writers.questions.line_breaking import measure_text_width

COLUMN_GUTTER = 3.5
_COLUMN_COUNTS = {3: (4, 3, 2), 5: (5, 3, 2), 6: (3, 2), 9: (3, 2), 12: (4, 3, 2)}
"""The column counts to try for an option count, if they are not 4 and 2."""


def select_column_count(options: Sequence[Text], width: float, indent: float) -> int:
    """Return the most columns of `width` in which each option fits one line after `indent`.

    The result does not depend on the order of `options`.
    """
    column_width = max(map(measure_text_width, options)) + indent + COLUMN_GUTTER
    counts = _COLUMN_COUNTS.get(len(options), (4, 2))
    return next((count for count in counts if count * column_width <= width), 1)
