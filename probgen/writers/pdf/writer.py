"""Writes the output files of `--format pdf`, with the Typst or LaTeX engine."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.json import encode
from msgspec.structs import replace
from pypdfium2 import PdfDocument

from probgen.errors import format_count
from probgen.model.output_paths import OutputPaths
from probgen.model.record import ExamMetadata, Version
from probgen.writers.files.csv_writer import encode_csv
from probgen.writers.files.filenames import make_file_stem
from probgen.writers.files.output_directory import OutputDirectory
from probgen.writers.format import RenderedVersionWriter
from probgen.writers.markup.labels import HANDOUT_TITLE
from probgen.writers.markup.latex import END_DOCUMENT, LATEXMKRC, LatexEngine
from probgen.writers.markup.templating import write_assets
from probgen.writers.markup.typst import TypstEngine
from probgen.writers.pdf import merge
from probgen.writers.pdf.answer_boxes import extract_boxes_from_pages
from probgen.writers.pdf.answer_table import AnswerTable
from probgen.writers.pdf.cache import PartBoxes, get_pdf_path
from probgen.writers.pdf.renderer import RenderedVersion, count_answer_boxes

PER_STUDENT_KINDS = ("sheet", "key")
MERGED_PDF_STEMS = {"sheet": "sheets", "key": "keys", "marking": "marking"}
MAX_EAGER_MERGE_COUNT = 100
"""A merged PDF is held in memory, so later versions are merged one kind at a time."""
ReportContexts = dict[str, list[dict[str, Any]]]
"""The template context of each chunk of a report, by file stem."""


class PdfWriter(RenderedVersionWriter[RenderedVersion]):
    """A writer of per-version PDFs, merged PDFs, LaTeX sources and the answer table."""

    def __init__(
        self, output_directory: OutputDirectory, metadata: ExamMetadata, worker_count: int
    ) -> None:
        self.output_directory, self.metadata = output_directory, metadata
        self.latex = LatexEngine(metadata.design)
        self.typst = (
            TypstEngine(output_directory.scratch_directory, metadata.design)
            if metadata.engine == "builtin"
            else None
        )
        self.source_directory = output_directory.scratch_directory / "source"
        self.source_directory.mkdir()
        write_assets(
            metadata.design, lambda name: output_directory.stage_file(f"{OutputPaths.LATEX}/{name}")
        )
        write_assets(metadata.design, self.source_directory.joinpath)
        self.answer_table = AnswerTable()
        self.version_ids: list[str] = []
        self.page_counts: list[int] = []
        self.box_counts: dict[str, list[int]] = {}
        self.boxes: dict[str, PartBoxes] = {}
        self.boxes_by_hash: dict[str, PartBoxes] = {}
        self.version_ids_by_section: dict[str, list[str]] = {}
        self.pool = ThreadPoolExecutor(worker_count)
        self.merged_pdfs = {
            kind: merge.MergedPdf(metadata.two_sided and kind in PER_STUDENT_KINDS)
            for kind in MERGED_PDF_STEMS
        }
        self.tex_paths = {
            kind: output_directory.stage_file(f"{OutputPaths.LATEX}/{MERGED_PDF_STEMS[kind]}.tex")
            for kind in PER_STUDENT_KINDS
        }
        if not self.typst:
            self.tex_paths["marking"] = self.source_directory / "marking.tex"
        self.tex_files = {
            kind: path.open("w", encoding="utf-8", newline="\n")
            for kind, path in self.tex_paths.items()
        }

    def add_rendered_version(self, version: Version, rendered: RenderedVersion) -> None:
        """Stage the `rendered` documents of `version`, and append them to the merged files."""
        for kind, source in rendered.tex_sources.items():
            self.tex_files[kind].write(source)
        for kind, pdf in rendered.pdfs.items():
            self._stage_pdf(kind, version.id).write_bytes(pdf)
            self.boxes_by_hash[rendered.pdf_hashes[kind]] = (
                rendered.boxes if kind == "sheet" else []
            )
            if len(self.version_ids) < MAX_EAGER_MERGE_COUNT:
                self.merged_pdfs[kind].append_pdf(pdf)
        self.latex.needs_unicode |= rendered.needs_unicode
        self.boxes[version.id], self.box_counts[version.id] = (
            rendered.boxes,
            count_answer_boxes(version),
        )
        self.version_ids.append(version.id)
        self.page_counts.append(rendered.page_count)
        self.version_ids_by_section.setdefault(
            "-".join(rendered.section.lower().split()), []
        ).append(version.id)
        self.answer_table.add_version(version, self.metadata.copy_with_sheet_code(version).build)

    def _stage_pdf(self, kind: str, version_id: str) -> Path:
        return self.output_directory.stage_file(get_pdf_path(kind, version_id))

    def _stage_instructor_file(self, filename: str) -> Path:
        return self.output_directory.stage_file(OutputPaths.get_teacher_file_name(filename))

    def finish_build(self, build_code: str) -> list[str]:
        """Write the merged PDFs and reports, and return a note on paper usage."""
        for file in self.tex_files.values():
            file.write(END_DOCUMENT)
            file.close()
        if self.latex.needs_unicode:
            self.output_directory.stage_file(f"{OutputPaths.LATEX}/latexmkrc").write_text(
                LATEXMKRC, "ascii"
            )
        exam = replace(self.metadata, build=build_code)
        reports: ReportContexts = {
            "answers": [
                {"exam": exam, "subtitle": "Answers", "sections": sections}
                for sections in self.answer_table.iter_report_chunks()
            ]
        }
        if exam.has_handout:
            sections = exam.appendix
            reports["handout"] = [{"exam": exam, "subtitle": HANDOUT_TITLE, "sections": sections}]
        if self.typst:
            self._write_merged_pdfs_with_typst(self.typst, reports)
        else:
            self._write_merged_pdfs_with_latex(reports)
        if len(self.version_ids_by_section.keys() - {""}) > 1:
            for name, version_ids in self.version_ids_by_section.items():
                self._merge_sheets(
                    f"{OutputPaths.SECTIONS}/{make_file_stem(name or 'no-section')}.pdf",
                    version_ids,
                )
        self._stage_instructor_file("answers.csv").write_bytes(
            encode_csv(self.answer_table.iter_csv_rows())
        )
        return [self._format_paper_usage_note()]

    def _format_paper_usage_note(self) -> str:
        min_page_count, max_pages_text = (
            min(self.page_counts),
            format_count(max(self.page_counts), "page"),
        )
        pages_text = (
            max_pages_text
            if min_page_count == max(self.page_counts)
            else f"{min_page_count} to {max_pages_text}"
        )
        side_count = 2 if self.metadata.two_sided else 1
        leaf_count = sum(-(-page_count // side_count) for page_count in self.page_counts)
        total_text = "1 leaf" if leaf_count == 1 else f"{leaf_count} leaves"
        sides_text = "on both sides" if self.metadata.two_sided else "on one side"
        return f"Paper: {pages_text} a student, and {total_text} in all, {sides_text}."

    def _merge_sheets(self, name: str, version_ids: list[str]) -> None:
        merged_pdf = merge.MergedPdf(self.metadata.two_sided)
        for version_id in version_ids:
            merged_pdf.append_pdf(self._stage_pdf("sheet", version_id).read_bytes())
        merged_pdf.save_pdf(self.output_directory.stage_file(name))

    def _write_merged_pdfs_with_typst(self, typst: TypstEngine, reports: ReportContexts) -> None:
        self.output_directory.stage_file(OutputPaths.PDF_CACHE_INDEX).write_bytes(
            encode(self.boxes_by_hash)
        )
        render_report = partial(typst.render_source, "report")
        # The answer table's chunks are merged, and merging discards tags.
        chunk_jobs = [
            self.pool.submit(
                typst.compile_pdf, render_report(**context), strict=False, tagged=False
            )
            for context in reports["answers"]
        ]
        for kind, merged_pdf in self.merged_pdfs.items():
            for version_id in self.version_ids[MAX_EAGER_MERGE_COUNT:]:
                merged_pdf.append_pdf(self._stage_pdf(kind, version_id).read_bytes())
            merged_pdf.save_pdf(self._stage_instructor_file(f"{MERGED_PDF_STEMS[kind]}.pdf"))
        for handout in reports.get("handout", ()):
            self._stage_instructor_file("handout.pdf").write_bytes(
                typst.compile_pdf(render_report(**handout))
            )
        merged_answers = merge.MergedPdf()
        for job in chunk_jobs:
            merged_answers.append_pdf(job.result())
        merged_answers.save_pdf(self._stage_instructor_file("answers.pdf"))

    def _write_merged_pdfs_with_latex(self, reports: ReportContexts) -> None:
        paths = {kind: self.tex_paths[kind] for kind in MERGED_PDF_STEMS}
        for name, contexts in reports.items():
            sources = (
                self.latex.render_source("report", opening=not index, **context)
                for index, context in enumerate(contexts)
            )
            paths[name] = self.source_directory / f"{name}.tex"
            paths[name].write_text("".join(sources) + END_DOCUMENT, "utf-8")
        scratch_directory = self.output_directory.scratch_directory
        jobs = {
            kind: self.pool.submit(self.latex.compile_pdf, path, scratch_directory)
            for kind, path in paths.items()
        }
        for kind, job in jobs.items():
            merged_path, page_counts = job.result()
            if kind in PER_STUDENT_KINDS:
                self._split_merged_pdf(kind, merged_path, page_counts)
            merged_path.rename(
                self._stage_instructor_file(f"{MERGED_PDF_STEMS.get(kind, kind)}.pdf")
            )

    def _split_merged_pdf(self, kind: str, merged_path: Path, page_counts: list[int]) -> None:
        page_ranges = merge.iter_page_ranges(page_counts, self.metadata.two_sided)
        with PdfDocument(merged_path) as document:
            for version_id, page_indices in zip(self.version_ids, page_ranges, strict=True):
                self._stage_pdf(kind, version_id).write_bytes(
                    merge.extract_pages(document, page_indices)
                )
                if kind == "sheet":
                    self.boxes[version_id] = extract_boxes_from_pages(
                        document, page_indices, self.box_counts[version_id]
                    )

    def close(self) -> None:
        """Cancel pending jobs, kill running TeX processes and close the source files."""
        self.pool.shutdown(wait=False, cancel_futures=True)
        self.latex.kill_processes()
        self.pool.shutdown()
        for file in self.tex_files.values():
            file.close()
