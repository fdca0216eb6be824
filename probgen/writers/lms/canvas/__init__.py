"""The Canvas format, which writes a quiz as a QTI package."""

from probgen.model.output_paths import OutputPaths
from probgen.writers.format import OutputFormat, OutputSpec

PACKAGE_PATH = OutputPaths.get_teacher_file_name("canvas.zip")
FORMAT = OutputFormat(
    "canvas",
    "for Canvas",
    "bank",
    f"{__name__}.writer:CanvasWriter",
    (OutputSpec(PACKAGE_PATH, "a quiz for Canvas", "Canvas quiz"),),
)
