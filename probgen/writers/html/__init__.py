"""The HTML format, which writes sheets and practice problems as web pages."""

from probgen.writers.format import OutputFormat

FORMAT = OutputFormat(
    "html",
    "web pages",
    "sheets",
    f"{__name__}.pages:HtmlSheetWriter",
    practice_writer_path=f"{__name__}.pages:HtmlPracticeWriter",
    noun="web page",
)
