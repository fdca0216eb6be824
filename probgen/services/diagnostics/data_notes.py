"""Build notes on how each data file was read, and on options that the data override."""

from collections.abc import Iterator

from probgen.errors import ListMessage, Message, OptionName, ProblemId
from probgen.inputs.exam.loader import Exam, ProblemEntry
from probgen.topics.common.base.option_protocols import HasNullValue
from probgen.topics.common.base.options import DataFileOptions, get_data_file

SAMPLING_OPTIONS = ("n", "numbers", "direction", "strength", "rational", "outcome", "groups")
"""The options that control only how data are generated."""


def list_data_notes(exam: Exam) -> list[str | Message]:
    """Return the distinct notes on the exam's data files and overridden options."""
    notes: list[str | Message] = []
    for entry in exam.entries:
        options = entry.options
        if isinstance(options, DataFileOptions) and options.data:
            notes += [
                f"{options.data}: {note}" for note in exam.library.load_dataset(options).notes
            ]
        notes += [
            Message('Problem "{problem}": {note}', problem=ProblemId(entry.config.id), note=note)
            for note in describe_ignored_options(entry)
        ]
    return list({str(note): note for note in notes}.values())


def is_null_value_missing(entry: ProblemEntry) -> bool:
    """Return whether `entry` accepts the option `null` and no problem of its series sets it."""
    return isinstance(entry.options, HasNullValue) and not any(
        isinstance(member.options, HasNullValue) and member.options.null is not None
        for member in entry.config.series
    )


def describe_ignored_options(entry: ProblemEntry) -> Iterator[str | Message]:
    """Yield notes on the options of `entry` that are ignored because it uses a data file."""
    config = entry.config
    if not get_data_file(config.series[0].options):
        return
    if names := [name for name in SAMPLING_OPTIONS if name in config.explicit_options]:
        yield Message(
            "Your data are used as they are, so these options have no effect: {options}.",
            options=ListMessage(map(OptionName, names)),
        )
    if "n" in config.explicit_options:
        yield Message(
            "To give each student some of the file's rows, set {option}.",
            option=OptionName("sample"),
        )
    if "alternative" in config.explicit_options and is_null_value_missing(entry):
        yield "There is no test until null is set, so alternative has no effect."
