"""The Moodle format, which writes a question bank as Moodle XML."""

from probgen.model.output_paths import OutputPaths
from probgen.writers.format import OutputFormat, OutputSpec

BANK_PATH = OutputPaths.get_teacher_file_name("moodle.xml")
OVERFLOW_DIRECTORY = OutputPaths.get_teacher_file_name("moodle-more/")
FORMAT = OutputFormat(
    "moodle",
    "for Moodle",
    "bank",
    f"{__name__}.writer:MoodleWriter",
    (
        OutputSpec(BANK_PATH, "a question bank for Moodle", "Moodle bank"),
        OutputSpec(OVERFLOW_DIRECTORY, "the rest of that bank", "Rest of the Moodle bank"),
    ),
)
