"""The docx format, which writes sheets and keys as Word documents."""

from probgen.writers.format import OutputFormat

FORMAT = OutputFormat(
    "docx", "Word files", "sheets", f"{__name__}.documents:WordWriter", noun="Word file"
)
