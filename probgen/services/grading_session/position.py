"""Stores the answer that the grading screen shows, so that a restart returns to it."""

import threading
from contextlib import suppress
from pathlib import Path

import msgspec

from probgen.model.output_paths import OutputPaths

POSITION_FILE_NAME = "position.json"


class ScreenPosition(msgspec.Struct, frozen=True):
    """The part, student and filter that the grading screen shows."""

    problem: str
    part: str
    student: str
    view: str
    page_issue_count: int
    """The number of open review items and missing-page notes, for detecting new ones."""


class PositionUpdate(msgspec.Struct, frozen=True):
    """A new position, or None if no answer is shown."""

    position: ScreenPosition | None
    time: float
    """The browser's timestamp, which orders concurrent requests."""


class PositionStore:
    """Keeps the position in a file of its own, so that navigation never locks the gradebook."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._latest_times: dict[Path, float] = {}

    def load_position(self, gradebook_directory: Path) -> ScreenPosition | None:
        """Return the stored position, or None if its file is missing or invalid."""
        with self._lock, suppress(OSError, msgspec.DecodeError):
            body = _get_position_path(gradebook_directory).read_bytes()
            position: ScreenPosition | None = msgspec.json.decode(body, type=ScreenPosition | None)
            return position
        return None

    def save_position(self, gradebook_directory: Path, update: PositionUpdate) -> None:
        """Store `update.position`, unless a later update is already stored."""
        with self._lock:
            if update.time >= self._latest_times.get(gradebook_directory, 0):
                self._latest_times[gradebook_directory] = update.time
                path = _get_position_path(gradebook_directory)
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(msgspec.json.encode(update.position))


def _get_position_path(gradebook_directory: Path) -> Path:
    return gradebook_directory / OutputPaths.PRIVATE / POSITION_FILE_NAME
