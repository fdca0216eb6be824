"""Alternative interpretations of a data file, and the options that select each of them."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from probgen.errors import Message, PerInterfaceMessage
from probgen.inputs.user_data.columns import OPTION_LABELS, DataColumn
from probgen.topics.common.base.datasets import DataLayout, DataRequest


class LayoutInterpretation(Struct, frozen=True):
    """A layout, and the columns that must be named to read a file in that layout."""

    description: str
    layout: DataLayout
    x: DataColumn | None = None
    y: DataColumn | None = None
    by: DataColumn | str | None = None
    frequency: DataColumn | None = None
    ignore: DataColumn | None = None

    def _get_options(self) -> dict[str, str]:
        """Return the heading for each option that is set."""
        options = {
            "x": self.x,
            "y": self.y,
            "by": self.by,
            "frequency": self.frequency,
            "ignore": self.ignore,
        }
        return {
            name: column if isinstance(column, str) else column.heading
            for name, column in options.items()
            if column
        }

    def extend_request(self, request: DataRequest) -> DataRequest | None:
        """Return `request` with these options, or None if the layout rejects its `y` or `by`."""
        if (request.y and self.layout not in ("line", "pairs")) or (
            request.by and self.layout not in ("groups", "table")
        ):
            return None
        headings = self._get_options()
        ignored = (*request.ignore, headings.pop("ignore")) if self.ignore else request.ignore
        return replace(request, layout=self.layout, ignore=ignored, **headings)

    def build_advice(self) -> Message:
        """Return a message with the options that select this interpretation."""
        options = self._get_options().items()
        return PerInterfaceMessage(
            "For {description}, use --as {layout}{flags}.",
            "For {description}, choose a problem type for such data{fields}.",
            description=self.description,
            layout=self.layout,
            flags="".join(f' --{name} "{heading}"' for name, heading in options),
            fields="".join(
                f', and "{heading}" as {OPTION_LABELS[name]}' for name, heading in options
            ),
        )


class AmbiguousLayoutError(Exception):
    """Raised when a file needs options that the request lacks.

    The reader converts it to a ProbgenError that lists the interpretations that succeed.
    """

    def __init__(
        self, cause: str, interpretations: Sequence[LayoutInterpretation], file_advice: str = ""
    ) -> None:
        """Store the arguments. `file_advice` is a suggested edit, which is printed first."""
        super().__init__(cause)
        self.cause, self.interpretations, self.file_advice = cause, interpretations, file_advice
