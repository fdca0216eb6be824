"""Renders one version's documents. It writes no output files, so any process can run it."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from probgen.answer_kinds.registry import find_option_kind
from probgen.errors import prepend_error_location
from probgen.model.record import ExamMetadata, Part, Version
from probgen.writers.markup.latex import LatexEngine
from probgen.writers.markup.typst import TypstEngine
from probgen.writers.pdf.answer_boxes import extract_boxes_from_pdf
from probgen.writers.pdf.barcodes import build_registration_marks
from probgen.writers.pdf.cache import PartBoxes, PdfCache, compute_pdf_hash, get_pdf_path
from probgen.writers.pdf.grading_key import build_grading_key
from probgen.writers.pdf.layout import SheetLayoutEngine


class RenderedVersion(NamedTuple):
    """The LaTeX sources, PDFs and answer boxes of one version."""

    page_count: int
    section: str
    tex_sources: dict[str, str]
    """The LaTeX source by document kind, which is also the key of `pdfs`."""
    needs_unicode: bool
    pdfs: dict[str, bytes]
    """Empty for the latex engine, which compiles the whole class in one run."""
    pdf_hashes: dict[str, str]
    boxes: PartBoxes


def count_answer_boxes(version: Version) -> list[int]:
    """Return the number of answer boxes of each part of `version`."""
    return [_count_part_boxes(part) for problem in version.problems for part in problem.parts]


def _count_part_boxes(part: Part) -> int:
    kind = find_option_kind(part)
    return kind.count_rows(part.task) * len(part.task.options) if kind else 1


def _add_error_context(version: Version) -> AbstractContextManager[None]:
    return (
        prepend_error_location(f"the sheet of {version.name} ({version.id})")
        if version.name
        else nullcontext()
    )


class PdfRenderer:
    """A callable that renders the sheet, key and grading key of a version."""

    def __init__(
        self,
        output_directory: Path,
        scratch_directory: Path,
        metadata: ExamMetadata,
        reference_versions: Iterable[Version],
        cpu_count: int,
    ) -> None:
        """Measure `reference_versions`, which fix the block heights for the whole class.

        `cpu_count` is the number of CPUs that are available to this process alone.
        """
        process_directory = scratch_directory / f"renderer-{os.getpid()}"
        process_directory.mkdir(exist_ok=True)
        self.latex, self.layout_engine = LatexEngine(metadata.design), SheetLayoutEngine(metadata)
        self.typst = (
            TypstEngine(process_directory, metadata.design)
            if metadata.engine == "builtin"
            else None
        )
        self.cache = PdfCache(output_directory)
        self.pool = ThreadPoolExecutor(cpu_count) if cpu_count > 1 else None
        for version in reference_versions:
            self.layout_engine.lay_out_sheet(version)

    def __call__(self, version: Version, *, is_first: bool) -> RenderedVersion:
        sheet, metadata = (
            self.layout_engine.lay_out_sheet(version),
            self.layout_engine.metadata.copy_with_sheet_code(version),
        )
        registration_marks = build_registration_marks(metadata, len(sheet.pages))
        contexts: dict[str, dict[str, Any]] = {
            "key": {"exam": metadata, "version": version},
            "sheet": {"exam": metadata, "version": sheet, "marks": registration_marks},
            "marking": {
                "exam": replace(metadata, two_sided=False),
                "version": build_grading_key(metadata, version),
            },
        }
        with _add_error_context(version):
            pending_results = {
                kind: self._start_compilation(self.typst, kind, context, version)
                for kind, context in contexts.items()
                if self.typst
            }
        tex_sources = {
            kind: self.latex.render_source(kind, opening=is_first, **context)
            for kind, context in contexts.items()
            if not (kind == "marking" and self.typst)
        }
        pdfs, pdf_hashes, boxes = {}, {}, {}
        with _add_error_context(version):
            for kind, get_result in pending_results.items():
                pdfs[kind], pdf_hashes[kind], boxes[kind] = get_result()
            if not self.typst:
                for source in tex_sources.values():
                    self.latex.require_program_and_fonts(source)
        page_count, needs_unicode = len(sheet.pages), self.latex.needs_unicode
        return RenderedVersion(
            page_count,
            sheet.section,
            tex_sources,
            needs_unicode,
            pdfs,
            pdf_hashes,
            boxes.get("sheet", []),
        )

    def _start_compilation(
        self, typst: TypstEngine, kind: str, context: dict[str, Any], version: Version
    ) -> Callable[[], tuple[bytes, str, PartBoxes]]:
        """Start compiling in the thread pool, if any; return a function to get the result."""
        if cached := self.cache.find_pdf(get_pdf_path(kind, version.id), context):
            return lambda: cached
        # A grading key is output only in a merged PDF, and merging discards tags.
        is_tagged = kind != "marking"
        compile_pdf = partial(
            typst.compile_pdf,
            typst.render_source(kind, **context),
            strict=is_tagged,
            tagged=is_tagged,
        )
        get_pdf = self.pool.submit(compile_pdf).result if self.pool else compile_pdf

        def get_result() -> tuple[bytes, str, PartBoxes]:
            pdf = get_pdf()
            boxes = (
                extract_boxes_from_pdf(pdf, count_answer_boxes(version)) if kind == "sheet" else []
            )
            return pdf, compute_pdf_hash(context, pdf), boxes

        return get_result
