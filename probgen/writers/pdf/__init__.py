"""The PDF format, which typesets sheets and keys with Typst or LaTeX."""

from probgen.model.output_paths import OutputPaths
from probgen.writers.format import OutputFormat, OutputSpec

FORMAT = OutputFormat(
    "pdf",
    "PDFs",
    "sheets",
    f"{__name__}.writer:PdfWriter",
    (
        OutputSpec(
            f"{OutputPaths.TEACHER}/sheets.pdf",
            "the whole class, ready for the copier",
            "Sheets to print",
        ),
        OutputSpec(OutputPaths.SECTIONS, "a stack for each section", "A stack for each section"),
        OutputSpec(
            f"{OutputPaths.TEACHER}/handout.pdf", "the formulas and tables, to copy once", "Handout"
        ),
        OutputSpec(
            f"{OutputPaths.TEACHER}/marking.pdf", "a page a student, to mark from", "Marking keys"
        ),
        OutputSpec(f"{OutputPaths.TEACHER}/keys.pdf", "every worked key", "Keys to print"),
        OutputSpec(
            f"{OutputPaths.TEACHER}/answers.pdf",
            "final answers only; also as answers.csv",
            "Final answers",
        ),
        OutputSpec(f"{OutputPaths.TEACHER}/answers.csv"),
        OutputSpec(OutputPaths.LATEX, "the sheets and keys as LaTeX", "LaTeX sources"),
    ),
    noun="PDF",
    renderer_path=f"{__name__}.renderer:PdfRenderer",
)
