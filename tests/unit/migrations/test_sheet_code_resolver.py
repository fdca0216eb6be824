"""Tests of `SheetCodeResolver` for versions with and without a stored sheet code."""

from msgspec.structs import replace

from probgen.migrations.sheet_codes import SheetCodeResolver
from probgen.model.codes import SheetCodeGenerator
from probgen.model.record import ExamMetadata, Version


def test_resolve_code_returns_stored_code_or_computes_missing_code():
    metadata, version = ExamMetadata(title="Quiz"), Version(id="A", name=None, problems=())
    resolver = SheetCodeResolver(metadata)
    assert (
        resolver.resolve_code(version)
        == SheetCodeGenerator(metadata).copy_version_with_codes(version).code
    )
    assert resolver.resolve_code(replace(version, code="BCDFGHJ")) == "BCDFGHJ"
