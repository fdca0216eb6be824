"""Sheet codes for records that earlier releases wrote without them."""

from probgen.model.codes import SheetCodeGenerator
from probgen.model.record import ExamMetadata, Version


class SheetCodeResolver:
    """A resolver of sheet codes, which computes a code for a version stored without one.

    The printed pages of such a version show the build code, so the computed code is not stored.
    """

    def __init__(self, metadata: ExamMetadata) -> None:
        self._code_generator = SheetCodeGenerator(metadata)

    def resolve_code(self, version: Version) -> str:
        """Return the stored code of `version`, or else compute it from the content."""
        return version.code or self._code_generator.compute_sheet_code(version)
