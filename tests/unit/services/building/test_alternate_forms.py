"""Tests of the `sittings` setting, which assigns alternate forms to class sections."""

import pytest
from support.helpers import build_versions, capture_cli_error, write_exam, write_file

import probgen


@pytest.mark.parametrize("heading", ["Sections", "Section name", "Section No.", "Klassen"])
def test_build_gives_each_section_a_different_scenario(heading):
    write_file("class.csv", f"Name,ID,{heading}\nAl Wu,1,A\nBo Ek,2,B\n")
    first, second = build_versions("summary-line", roster="class.csv", sittings=True)
    assert first["problems"][0]["scenario"] != second["problems"][0]["scenario"]


@pytest.mark.parametrize("sittings", [True, [["A"], ["B"]]])
def test_build_rejects_sittings_option_without_section_column(capsys, sittings):
    write_file("class.csv", "Name,ID,Slot\nAl Wu,1,A\nBo Ek,2,B\n")
    exam = write_exam("summary-line", roster="class.csv", sittings=sittings)
    assert 'roster_columns = { section = "..." }' in capture_cli_error(capsys, "build", exam)


@pytest.mark.parametrize(
    ("second_section", "sittings", "expected_note"),
    [
        ("A", True, "sittings has no effect, because all students are in one sitting."),
        ("", True, "Without a section, these get the first sitting: Bo Ek."),
        ("B", [["A"], ["B", "C"]], "sittings names sections that the roster lacks: C."),
    ],
)
def test_build_notes_roster_and_form_mismatch(second_section, sittings, expected_note):
    write_file("class.csv", f"Name,ID,Section\nAl Wu,1,A\nBo Ek,2,{second_section}\n")
    exam = write_exam("summary-line", roster="class.csv", sittings=sittings)
    assert expected_note in probgen.build(exam, out="out", formats=["json"]).notes
