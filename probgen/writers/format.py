"""Output format metadata. This module imports no writer, so that `--help` starts quickly."""

from __future__ import annotations

from collections.abc import Sequence
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, TypeVar, runtime_checkable

if TYPE_CHECKING:
    from probgen.errors import Message
    from probgen.model.record import Box, ExamMetadata, Version
    from probgen.writers.files.output_directory import OutputDirectory


Rendered_contra = TypeVar("Rendered_contra", contravariant=True)


class _Writer(Protocol):
    """The methods that every writer has."""

    def finish_build(self, build_code: str) -> Sequence[str | Message]:
        """Write the remaining files for `build_code`, and return notes for the instructor."""

    def close(self) -> None:
        """Release the writer's files, threads and processes."""


class VersionWriter(_Writer, Protocol):
    """The protocol of a writer that receives a build's versions one at a time."""

    def add_version(self, version: Version) -> None:
        """Write or buffer the output for `version`."""


@runtime_checkable
class RenderedVersionWriter(_Writer, Protocol[Rendered_contra]):
    """The protocol of the writer of a format that has a `renderer_path`."""

    def add_rendered_version(self, version: Version, rendered: Rendered_contra) -> None:
        """Write or buffer `rendered`, which is the renderer's output for `version`."""


Writer = VersionWriter | RenderedVersionWriter[Any]


@runtime_checkable
class AnswerBoxProvider(Protocol):
    """The protocol of a writer that reports the positions of the answer boxes."""

    boxes: dict[str, list[tuple[Box, ...]]]
    """Each part's answer boxes, by version id. Complete after `finish_build`."""


class OutputSpec(NamedTuple):
    """A class-wide output file or directory that a format writes."""

    path_prefix: str
    description: str = ""
    """The text that the build summary shows."""
    download_label: str = ""
    """The label of the download button in the browser."""


class OutputFormat(NamedTuple):
    """The metadata of an output format, with the import paths of its classes."""

    name: str
    title: str
    """The text that follows "Build" on the format's button."""
    kind: Literal["sheets", "record", "bank"]
    """Sheets are written to students/<version>.<name>. A bank shows solutions, so its
    versions are generated separately.
    """
    writer_path: str = ""
    """"module:Class", called with the output directory, metadata and worker count."""
    outputs: tuple[OutputSpec, ...] = ()
    practice_writer_path: str = ""
    noun: str = "file"
    """The noun for one sheet in this format, such as "web page"."""
    renderer_path: str = ""
    """"module:Class" of the slow per-version rendering, which any process can run."""

    def create_writer(
        self,
        output_directory: OutputDirectory,
        metadata: ExamMetadata,
        worker_count: int,
        *,
        is_practice: bool,
    ) -> Writer:
        """Import and return the format's writer, or its practice writer if `is_practice`."""
        writer: Writer = resolve_name(
            self.practice_writer_path if is_practice else self.writer_path
        )(output_directory, metadata, worker_count)
        return writer
