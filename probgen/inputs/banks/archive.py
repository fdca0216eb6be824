"""Reading of a bank's zip archive in memory, with limits on its expansion."""

import zlib
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from probgen.errors import ErrorCode, ProbgenError
from probgen.inputs.files import MEGABYTE

MAX_MEMBER_COUNT = 20_000
MAX_MEMBER_MEGABYTES = 50
MAX_TOTAL_MEGABYTES = 200
_ZIP_ERRORS = (BadZipFile, EOFError, OSError, RuntimeError, ValueError, zlib.error)


def _build_corrupt_error() -> ProbgenError:
    return ProbgenError(
        "the zip archive is damaged, locked or compressed by an unusual method. Export it again.",
        ErrorCode.INVALID_FILE,
    )


class Archive:
    """A zip archive. The constructor raises ProbgenError if it is corrupt or exceeds a limit."""

    def __init__(self, content: bytes) -> None:
        try:
            self._zip = ZipFile(BytesIO(content))
        except _ZIP_ERRORS:
            raise _build_corrupt_error() from None
        members = self._zip.infolist()
        sizes = [member.file_size / MEGABYTE for member in members]
        if (
            len(members) > MAX_MEMBER_COUNT
            or max(sizes, default=0) > MAX_MEMBER_MEGABYTES
            or sum(sizes) > MAX_TOTAL_MEGABYTES
        ):
            raise ProbgenError(
                "a zip archive may hold {member_count:,} files of up to {member_megabytes} MB "
                "each, and {total_megabytes} MB in all. Export fewer questions at once.",
                ErrorCode.LIMIT_EXCEEDED,
                member_count=MAX_MEMBER_COUNT,
                member_megabytes=MAX_MEMBER_MEGABYTES,
                total_megabytes=MAX_TOTAL_MEGABYTES,
            )
        self._members = {
            member.filename.replace("\\", "/"): member
            for member in members
            if not member.is_dir() and not member.filename.startswith("__MACOSX/")
        }
        self.names = self._members.keys()
        self._contents: dict[str, bytes] = {}

    def read(self, name: str) -> bytes:
        """Return the member `name`, which is in `names`. Raises ProbgenError if it is corrupt."""
        if name not in self._contents:
            member = self._members[name]
            # Only these methods, read with a size, bound the expansion of an understated member.
            if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                raise _build_corrupt_error()
            try:
                with self._zip.open(member) as file:
                    self._contents[name] = file.read(member.file_size + 1)
            except _ZIP_ERRORS:
                raise _build_corrupt_error() from None
        return self._contents[name]
