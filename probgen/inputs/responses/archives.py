"""Extraction of a zip archive of submissions, as exported by an LMS."""

import os
import time
import zlib
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from probgen.errors import ErrorCode, ProbgenError
from probgen.inputs.files import MEGABYTE, read_prefix

MAX_MEGABYTES = 2000


def extract_archive(path: Path, target_directory: Path, max_file_count: int) -> None:
    """Extract the zip at `path` into `target_directory`, preserving modification times.

    Raises ProbgenError if it is unreadable or empty, or exceeds `max_file_count` or MAX_MEGABYTES.
    """
    read_prefix(path, 0)
    try:
        with ZipFile(path) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            total_size = sum(member.file_size for member in members)
            if not 0 < len(members) <= max_file_count or total_size > MAX_MEGABYTES * MEGABYTE:
                raise ProbgenError(
                    "it must hold from 1 to {max_file_count} files, of {max_megabytes} MB in all. "
                    "Unpack it, and add the files in batches.",
                    ErrorCode.LIMIT_EXCEEDED,
                    location=path,
                    max_file_count=max_file_count,
                    max_megabytes=MAX_MEGABYTES,
                )
            for member in members:
                # The modification time decides between two copies of a grades file.
                modified_time = time.mktime((*member.date_time, 0, 0, -1))
                os.utime(archive.extract(member, target_directory), (modified_time, modified_time))
    except (BadZipFile, EOFError, OSError, RuntimeError, ValueError, zlib.error):
        raise ProbgenError(
            "it is damaged or locked, or cannot be unpacked here. Download it again, or unpack it "
            "and add the folder.",
            ErrorCode.INVALID_FILE,
            location=path,
        ) from None
