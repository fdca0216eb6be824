"""Renders figures as PNG files, for an LMS that does not display SVG."""

from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from probgen.model.document import Figure
from probgen.writers.markup.typst import TypstEngine

PPI = 160
MAX_PENDING_JOBS = 16


class FigureRasterizer:
    """Renders figures in threads, and passes them to `store_file` in submission order."""

    def __init__(
        self, scratch_directory: Path, worker_count: int, store_file: Callable[[str, bytes], None]
    ) -> None:
        self.typst, self.pool, self.store_file = (
            TypstEngine(scratch_directory),
            ThreadPoolExecutor(worker_count),
            store_file,
        )
        self.pending_jobs: deque[tuple[list[str], Future[list[bytes]]]] = deque()

    def submit_figures(self, figures: Mapping[str, Figure]) -> None:
        """Queue `figures`, keyed by file name, and wait while too many jobs are pending."""
        if figures:
            source = self.typst.render_source("figures", figures=list(figures.values()))
            job = self.pool.submit(self.typst.compile_images, source, "png", PPI)
            self.pending_jobs.append((list(figures), job))
        self.collect_results(MAX_PENDING_JOBS)

    def collect_results(self, max_pending_count: int = 0) -> None:
        """Store the oldest jobs' images until at most `max_pending_count` jobs remain."""
        while len(self.pending_jobs) > max_pending_count:
            names, job = self.pending_jobs.popleft()
            for name, image in zip(names, job.result(), strict=True):
                self.store_file(name, image)

    def close(self) -> None:
        """Cancel pending jobs and stop the thread pool."""
        self.pool.shutdown(cancel_futures=True)
