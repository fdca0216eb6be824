"""Exports the feedback pages that have changed, with a worker process if there are many."""

from collections import deque
from concurrent.futures import Future
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from probgen.model.grading import StudentResult
from probgen.services.parallel.pool import QUEUE_DEPTH, TaskWorker, resolve_cpu_count
from probgen.writers.grades.feedback_pages import FeedbackRenderer, get_feedback_page_name
from probgen.writers.grades.view_cache import EncodedResult, ViewCache

MIN_PAGES_FOR_WORKER = 100
"""Fewer pages are rendered in about the time that a worker takes to start."""
MIN_SAMPLE_SIZE = 5
"""The number of results from which the number of outdated pages is first estimated."""
PAGES_PER_TASK = 6


class _OutdatedPage(NamedTuple):
    """A feedback page that must be rendered."""

    name: str
    input_hash: str
    result: StudentResult
    encoded: EncodedResult
    scratch_path: Path
    """Where a worker writes it. A pipe would compete with autograding for the GIL."""


class FeedbackExporter:
    """An exporter that takes results as they are computed, so that rendering overlaps grading."""

    def __init__(self, views: ViewCache, design: dict[str, bytes]) -> None:
        self.views, self._design = views, design
        self._result_count = 0
        self._queue = deque[_OutdatedPage]()
        self._tasks: list[tuple[list[_OutdatedPage], Future[None]]] = []
        self._worker: TaskWorker | None = None

    @cached_property
    def _renderer(self) -> FeedbackRenderer:
        return FeedbackRenderer(self._design)

    def prepare_worker(self, page_count: int) -> None:
        """Start the worker process, if an estimated `page_count` outdated pages justify it."""
        if not self._worker and page_count >= MIN_PAGES_FOR_WORKER and resolve_cpu_count(None) > 1:
            self._worker = TaskWorker(partial(FeedbackRenderer, self._design))

    def add_result(self, result: StudentResult, class_size: int) -> None:
        """Queue the page of `result`, one of `class_size` results, unless it is current."""
        self._result_count += 1
        name, encoded = get_feedback_page_name(result), EncodedResult.from_result(result)
        design_hash = self.views.compute_design_hash(self._design)
        input_hash = self.views.compute_input_hash(encoded, design_hash)
        if self.views.retain_if_current(name, input_hash):
            return
        path = self.views.output_directory.scratch_directory / f"{self._result_count}.html"
        self._queue.append(_OutdatedPage(name, input_hash, result, encoded, path))
        if len(self._queue) >= MIN_SAMPLE_SIZE:
            self.prepare_worker(len(self._queue) * class_size // self._result_count)
        self._dispatch_tasks(PAGES_PER_TASK)

    def _dispatch_tasks(self, min_queue_length: int) -> None:
        while self._worker and len(self._queue) >= min_queue_length and self._worker.has_room():
            pages = [self._queue.popleft() for _ in range(PAGES_PER_TASK)]
            jobs = [(page.encoded, page.scratch_path) for page in pages]
            self._tasks.append((pages, self._worker.submit_task(jobs)))

    def stage_pages(self) -> None:
        """Stage every outdated page. A page that the worker has not written is rendered here."""
        while self._queue:
            self._render_page(self._queue.pop())
            # The last pages stay in this process, which would otherwise be idle.
            self._dispatch_tasks((QUEUE_DEPTH + 1) * PAGES_PER_TASK)
        for pages, future in self._tasks:
            is_written = self._worker and self._worker.wait_for_task(future)
            for page in pages:
                if is_written:
                    content = page.scratch_path.read_bytes()
                    self.views.write_view(page.name, page.input_hash, content)
                else:
                    self._render_page(page)

    def _render_page(self, page: _OutdatedPage) -> None:
        self.views.write_view(page.name, page.input_hash, self._renderer.render_page(page.result))

    def close(self) -> None:
        """Stop the worker process, if one was started."""
        if self._worker:
            self._worker.shut_down()
