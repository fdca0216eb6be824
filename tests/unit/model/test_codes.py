"""Tests of the metadata hash that sheet codes are computed from."""

import msgspec

from probgen.model.codes import SheetCodeGenerator
from probgen.model.record import ExamMetadata


class RenamedMetadata(msgspec.Struct):
    heading: str = msgspec.field(name="title")
    max_page_count: int = msgspec.field(default=0, name="most_pages")
    build_code: str = msgspec.field(default="", name="build")
    assets: dict[str, bytes] = msgspec.field(default_factory=dict, name="design")


def test_metadata_hash_is_unchanged_by_renamed_attributes():
    original = SheetCodeGenerator(ExamMetadata(title="Quiz", most_pages=2, build="BCDFGH"))
    renamed = SheetCodeGenerator(RenamedMetadata("Quiz", 2, "BCDFGH"))
    assert renamed.metadata_hash == original.metadata_hash
    assert SheetCodeGenerator(RenamedMetadata("Quiz", 3)).metadata_hash != original.metadata_hash
