"""Tests of assigning answers to assistants, and of importing the files that they save."""

import shutil
import zipfile
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.assistants import build_saved_grade, get_share_cards, read_share, write_saved_grades
from support.graded_class import build_and_grade_quiz
from support.grading import (
    grade_responses,
    read_csv_rows,
    read_grades,
    write_csv_rows,
    write_edited_review_csv,
)
from support.helpers import read_record_json

import probgen
from probgen.cli import main
from probgen.cli_output import format_grade_result
from probgen.model.rubrics import AwardFullPoints, DeleteRubricItem, EditRubricItem, SetPartPoints
from probgen.services.assistants.redaction import IdentityRedactor
from probgen.services.grading_session import GradingSession
from probgen.services.grading_session.part_changes import PartChangeRequest, apply_part_change

MONDAY = datetime(2020, 3, 2, tzinfo=UTC)


@pytest.fixture
def versions():
    return build_and_grade_quiz()


def assign_shares(*names, **options):
    files = probgen.assign("out", names, **options).files
    return {name: read_share(path) for name, path in files.items()}


def save_marks(name, share, marks, day=0, **options):
    """Write a saved file with `marks` for 1c, by student id, decided `day` days after MONDAY."""
    cards, decided_at = get_share_cards(share), MONDAY + timedelta(day)
    grades = [
        build_saved_grade(cards[student, "1c"], points, decided_at=decided_at, **options)
        for student, points in marks.items()
    ]
    return write_saved_grades(name, share, grades)


def read_written_marks():
    return [row["1c"] for row in read_grades().values()]


def test_assign_limits_share_to_section_and_keeps_split_stable(versions):
    shares = assign_shares("Ann", sections="2")
    assert list(get_share_cards(shares["Ann"])) == [("0073", "1c")]
    page = Path("out-marks/assistants/Ann.html").read_text("utf-8")
    assert "Al Wu" not in page and read_record_json("out")["seed"] not in page

    shares = assign_shares("Bo", "Cy", parts="1C", split=True)
    students = {name: {student for student, _ in get_share_cards(shares[name])} for name in shares}
    assert students == {"Ann": {"0073"}, "Bo": {"0071", "0073"}, "Cy": {"0072"}}
    assert assign_shares("cy", "BO", parts="1c", split=True) == shares

    grade_responses(save_marks("bo.json", shares["Bo"], {"0071": 1}))
    assert [student for student, _ in get_share_cards(assign_shares("Bo", remove=True)["Cy"])] == [
        "0072",
        "0073",
    ]
    assert read_written_marks() == ["1", "", ""]
    assert not Path("out-marks/assistants/Bo.html").exists()


def test_hidden_names_leave_no_identity_in_file(versions):
    answer = "I, Jose (0071), and al wu will say </script><!-- 10071.5"
    grade_responses(write_csv_rows("late.csv", {"id": "0071", "1c": answer}))
    share = assign_shares("Ann", hide_names=True)["Ann"]
    cards = get_share_cards(share)
    assert [student for student, _ in cards] == ["Student 1", "Student 2", "Student 3"]
    assert "I, [hidden] ([hidden]), and [hidden] will say </script><!-- 10071.5" in {
        card["answer"] for card in cards.values()
    }
    for version in versions.values():
        for identifier in (version["name"], repr(version["id"]), version["code"]):
            assert identifier not in str(share)


def test_assign_lists_redacted_answers(versions):
    grade_responses(write_csv_rows("late.csv", {"id": "0072", "1c": "Al Wu says so."}))
    notes = probgen.assign("out", "Ann", hide_names=True).notes
    assert any(note.endswith("their comments: 1c of Al Wu.") for note in notes)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The mean will be 1.7 SDs lower", None),
        ("Mean is 3. This will mean less. Will it?", None),
        ("Will Mean says so.", "[hidden] says so."),
        ("It is lower.\nwill mean", "It is lower.\n[hidden]"),
        ("Will, give the units.", "[hidden], give the units."),
    ],
)
def test_name_made_of_ordinary_words_is_hidden_only_as_a_name(text, expected):
    result = SimpleNamespace(
        name="Will Mean", id="1", marks=(), roster_version=None, version=SimpleNamespace(code="")
    )
    assert IdentityRedactor([result]).redact_text(text, result) == (expected or text)


def test_student_numbers_are_stable_when_share_grows(versions):
    card = get_share_cards(assign_shares("Ann", sections="2", hide_names=True)["Ann"])
    cards = get_share_cards(assign_shares("Ann")["Ann"])
    assert len(cards) == 3
    assert cards["Student 1", "1c"] == card["Student 1", "1c"]


def test_summary_names_retracted_and_uncounted_marks(versions):
    share = assign_shares("Ann")["Ann"]
    row, cards = share["parts"][0]["row"], get_share_cards(share)

    def apply_change(change):
        request = PartChangeRequest(row["problem"], row["part"], change)
        apply_part_change(GradingSession(Path("out")), request)

    grade_responses(save_marks("a.json", share, {"0071": 1}))
    notes = grade_responses(save_marks("b.json", share, {"0071": None}, day=1)).notes
    assert "b.json: 1 retracted mark from Ann." in notes

    apply_change(DeleteRubricItem("key1"))
    ticked = build_saved_grade(cards["0072", "1c"], items=["key1"])
    notes = grade_responses(write_saved_grades("c.json", share, [ticked])).notes
    assert any(note.endswith("wait again: 1c of 0072.") for note in notes)

    apply_change(AwardFullPoints())
    notes = grade_responses(save_marks("d.json", share, {"0073": 1})).notes
    assert "d.json: 1 uncounted mark from Ann." in notes
    assert any(note.endswith("do not count: 1c of 0073.") for note in notes)
    assert probgen.assign("out").progress[0].withdrawn_count == 3


def test_rescaling_note_does_not_attribute_assistants_grades_to_instructor(versions):
    share = assign_shares("Ann")["Ann"]
    row = share["parts"][0]["row"]
    grade_responses(save_marks("ann.json", share, {"0071": 1}))
    request = PartChangeRequest(row["problem"], row["part"], SetPartPoints(6))
    apply_part_change(GradingSession(Path("out")), request)
    assert any("the marks given by hand were rescaled" in note for note in grade_responses().notes)


def test_progress_is_out_of_the_answers_in_the_file(versions):
    grade_responses(marks=write_edited_review_csv("mine.csv", {("0071", "1c"): "2"}))
    expected = "Ann has marked 0 of 3 answers. Someone else has marked 1 of the rest."
    assert expected in probgen.assign("out", "Ann").notes


def test_assign_names_invalid_arguments(versions):
    for names, options, message in [
        (["Ann"], {"parts": "9z"}, 'no part "9z".*1a, 1b, 1c'),
        (["Ann"], {"sections": "7"}, 'section "7". Give one of: 1, 2'),
        (["Ann", "ann"], {"split": True}, "two or more"),
        (["Zed"], {"remove": True}, "nothing is assigned to Zed"),
        ([" "], {}, "no assistant is named"),
        ([], {"parts": "1c"}, "need an assistant's name"),
    ]:
        with pytest.raises(probgen.ProbgenError, match=message):
            probgen.assign("out", names, **options)


def test_import_order_and_repeats_do_not_change_result(versions, capsys):
    shares = assign_shares("Ann", "Bo")
    cards = get_share_cards(shares["Ann"])
    kept = build_saved_grade(cards["0071", "1c"], 2, decided_at=MONDAY)
    old = write_saved_grades(
        "old.json",
        shares["Ann"],
        [kept, build_saved_grade(cards["0072", "1c"], 1, decided_at=MONDAY)],
    )
    new = write_saved_grades(
        "new.json", shares["Ann"], [kept, build_saved_grade(cards["0072", "1c"], 3)]
    )
    other = save_marks("bo.json", shares["Bo"], {"0071": 1, "0072": 3})
    shutil.copytree("out-marks", "reversed")
    for path in (old, other, new):
        result = grade_responses(path)
    for path in (new, other, old):
        grade_responses(marks=path, out="reversed")

    def read_rows(directory):
        return [row | {"ref": ""} for row in read_csv_rows(f"{directory}/to-mark.csv")]

    reason = "graders disagree: Ann gave 2 (new.json), and Bo gave 1 (bo.json)"
    assert read_rows("out-marks") == read_rows("reversed")
    assert read_rows("out-marks")[0]["why it is here"] == reason
    assert f"1c of José Muñoz waits for you, since {reason}." in format_grade_result(result)
    assert read_written_marks() == ["", "3", ""]

    exported = Path("out-marks/to-mark.csv").read_bytes()
    with zipfile.ZipFile("mail.zip", "w") as archive:
        archive.write(new, "renamed.dat")
        archive.write(old, "inner/old (1).json")
    result = grade_responses("mail.zip")
    assert "renamed.dat: nothing new from Ann." in result.notes and not result.rejections
    assert Path("out-marks/to-mark.csv").read_bytes() == exported

    assert main(["assign", "out"]) == 0
    summary = capsys.readouterr().out
    assert "Ann has marked 2 of 3 answers." in summary
    assert "Mean on 1c, out of 3: Ann 2.5 (2 answers), Bo 2 (2 answers)." in summary


def test_instructor_overrules_only_earlier_marks(versions):
    share = assign_shares("Ann")["Ann"]
    grade_responses(
        marks=write_edited_review_csv("mine.csv", {("0071", "1c"): "3", ("0072", "1c"): "3"})
    )
    result = grade_responses(
        save_marks("early.json", share, {"0071": 1}, comment="Too vague"),
        save_marks("late.json", share, {"0072": 1}, day=100_000),
    )
    assert read_written_marks() == ["3", "", ""]
    assert "early.json: your later decision stands" in " ".join(result.notes)
    assert result.scripts[0].marks[2].remark == ""
    assert (
        result.scripts[1]
        .marks[2]
        .comment.endswith("you gave 3 (mine.csv), and Ann gave 1 (late.json)")
    )

    # The choice holds although the assistant's clock is ahead.
    grade_responses(marks=write_edited_review_csv("choice.csv", {("0072", "1c"): "3"}))
    grade_responses("late.json")
    assert read_written_marks() == ["3", "3", ""]


def test_shared_answer_hides_partner_mark_and_comment_survives_new_mark(versions):
    share = assign_shares("Ann", "Bo")["Ann"]
    grade_responses(marks=save_marks("ann.json", share, {"0071": 1}, comment="Give units"))
    shares = assign_shares()
    card = get_share_cards(shares["Bo"])["0071", "1c"]
    assert (card["points"], card["comment"], shares["Bo"]["grades"]) == (None, "", [])
    assert [grade["points"] for grade in shares["Ann"]["grades"]] == [1]

    result = grade_responses(marks=write_edited_review_csv("mine.csv", {("0071", "1c"): "2"}))
    grade = result.scripts[0].marks[2]
    assert (grade.points, grade.grader, grade.remark) == (2, "", "Give units")


def test_mark_taken_back_stays_so_when_older_file_follows(versions):
    share = assign_shares("Ann")["Ann"]
    old = save_marks("old.json", share, {"0071": 1})
    new = save_marks("new.json", share, {"0071": None}, day=1, comment="Unsure")
    for path, expected in ((old, "1"), (new, ""), (old, "")):
        result = grade_responses(path)
        assert read_written_marks()[0] == expected
    assert result.scripts[0].marks[2].remark == "Unsure"


def test_changes_made_while_file_was_out_apply_to_its_marks(versions):
    share = assign_shares("Ann")["Ann"]
    cards, row = get_share_cards(share), share["parts"][0]["row"]
    path = write_saved_grades(
        "ann.json",
        share,
        [
            build_saved_grade(cards["0071", "1c"], items=["key1", "key2"]),
            build_saved_grade(cards["0072", "1c"], 1.5),
        ],
    )
    session = GradingSession(Path("out"))
    for change in (
        EditRubricItem(item_id="key1", points=0.5),
        DeleteRubricItem(item_id="key2"),
        SetPartPoints(points=6),
    ):
        apply_part_change(session, PartChangeRequest(row["problem"], row["part"], change), "")
    grade = grade_responses(path).scripts[0].marks[2]
    assert read_written_marks() == ["1", "3", ""]
    assert (grade.grader, grade.rubric_item_ids) == ("Ann", ("key1",))


def test_unusable_files_and_changed_answers_are_named(versions):
    share = assign_shares("Ann")["Ann"]
    path = save_marks("ann.json", share, {"0071": 2, "0072": 2})
    Path("cut.json").write_bytes(path.read_bytes()[:200])
    Path("edited.json").write_text(path.read_text().replace('"points": 2', '"points": 3'))
    result = grade_responses(
        write_csv_rows("late.csv", {"id": "0071", "1c": "Other words."}),
        path,
        "cut.json",
        "edited.json",
        "out-marks/assistants/Ann.html",
        save_marks("foreign.json", share | {"gradebook_id": "OTHER"}, {"0073": 1}),
    )
    assert read_written_marks() == ["", "2", ""]
    assert any("have changed" in note and note.endswith("1c of 0071.") for note in result.notes)
    cut, edited, page, foreign = result.rejections
    assert cut.startswith("cut.json") and "damaged" in cut
    assert edited.startswith("edited.json") and "damaged" in edited
    assert page.startswith("Ann.html") and "Save my marks" in page
    assert foreign.startswith("foreign.json") and "another exam" in foreign
