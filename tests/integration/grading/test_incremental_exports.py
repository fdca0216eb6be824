"""Tests that an export rewrites exactly the changed views, and equals one without any cache."""

import shutil
from contextlib import chdir, closing
from pathlib import Path

import pytest
from msgspec.structs import replace
from PIL import Image
from support.grading import write_csv_rows
from support.grouped_class import OUTPUT_DIRECTORY, PROBLEMS, grade_typed_class
from support.helpers import write_exam, write_file

import probgen
from probgen.grading.matching.sheet_matcher import SheetMatcher
from probgen.grading.scoring.follow_through import FollowThroughEvaluator
from probgen.model.gradebook_paths import GradebookPaths
from probgen.model.output_paths import OutputPaths
from probgen.model.rubrics import DropPart, EditRubricItem, SetPartPoints
from probgen.model.scans import AssignedPage
from probgen.services.grading import cache_file, feedback_export
from probgen.services.grading_session import GradeInput, GradingSession
from probgen.services.grading_session.part_changes import PartChangeRequest, apply_part_change
from probgen.services.parallel.pool import TaskWorker
from probgen.writers.files.output_directory import open_output_directory
from probgen.writers.grades import view_cache
from probgen.writers.grades.annotated_scans import write_annotated_scans
from probgen.writers.grades.feedback_pages import FeedbackRenderer
from probgen.writers.grades.view_cache import EncodedResult, ViewCache
from probgen.writers.markup.typst import TypstEngine

GRADEBOOK = Path(f"{OUTPUT_DIRECTORY}-marks")
EVERYONE = {"1", "2", "3"}


@pytest.fixture(scope="module")
def graded_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("class")
    with chdir(directory):
        grade_typed_class(3)
    return directory


@pytest.fixture(autouse=True)
def session(graded_directory, tmp_path):
    shutil.copytree(graded_directory, tmp_path, dirs_exist_ok=True)
    return GradingSession(Path(OUTPUT_DIRECTORY))


def record_calls(monkeypatch, owner, name):
    calls, method = [], getattr(owner, name)

    def call_method(self, *arguments):
        calls.append(arguments)
        return method(self, *arguments)

    monkeypatch.setattr(owner, name, call_method)
    return calls


def stat_pages():
    paths = (GRADEBOOK / GradebookPaths.FEEDBACK).iterdir()
    return {path.stem: (path.stat().st_ino, path.stat().st_mtime_ns) for path in paths}


def read_exports(result):
    directory = result.gradebook_directory
    return [(path.relative_to(directory), path.read_bytes()) for path in result.files]


def export_and_compare(responses=None):
    """Export, compare with an export from the database alone, and return the rewritten ids."""
    previous_stats = stat_pages()
    result = probgen.grade(OUTPUT_DIRECTORY, responses)
    shutil.rmtree("uncached", ignore_errors=True)
    Path("uncached").mkdir()
    shutil.copy(GRADEBOOK / GradebookPaths.DATABASE, "uncached")
    shutil.copytree(GRADEBOOK / "records", "uncached/records")
    assert read_exports(result) == read_exports(probgen.grade(OUTPUT_DIRECTORY, out="uncached"))
    return {name for name, stat in stat_pages().items() if previous_stats.get(name) != stat}


def get_part_key(session, label):
    session.get_overview()
    result = next(iter(session.student_results.values()))
    return next(
        (grade.problem, grade.part.id) for grade in result.marks if grade.part.label == label
    )


def change_part(session, label, change):
    apply_part_change(session, PartChangeRequest(*get_part_key(session, label), change))


def test_only_the_page_with_a_new_answer_is_rendered(monkeypatch):
    calls = record_calls(monkeypatch, FeedbackRenderer, "render_page")
    probgen.grade(OUTPUT_DIRECTORY)
    assert not calls
    assert export_and_compare(write_csv_rows("fix.csv", {"id": "2", "1a": "77"})) == {"2"}
    assert sorted(result.id for (result,) in calls) == ["1", "2", "2", "3"]  # 3 without a cache


def test_decision_rubric_edit_and_undo_rewrite_the_pages_that_show_them(session):
    card = session.list_answer_views(*get_part_key(session, "1d"))[0]
    session.submit_grades([GradeInput("1", "1d", card.target_hash, rubric_item_ids=("key1",))])
    assert export_and_compare() == {"1"}
    # The page of a pending answer does not show the rubric.
    change_part(session, "1d", EditRubricItem("key1", text="Names the direction"))
    assert export_and_compare() == {"1"}
    session.undo_last_action()
    assert export_and_compare() == {"1"}


@pytest.mark.parametrize("change", [SetPartPoints(7), DropPart()])
def test_class_wide_action_rewrites_every_page(session, change):
    change_part(session, "1a", change)
    assert export_and_compare() == EVERYONE


def test_missing_and_edited_pages_are_rewritten_and_the_edit_is_backed_up():
    (GRADEBOOK / "feedback/1.html").unlink()
    write_file(GRADEBOOK / "feedback/2.html", "edited")
    assert export_and_compare() == {"1", "2"}
    backups = GRADEBOOK.glob(f"{OutputPaths.SET_ASIDE}/*/feedback/2.html")
    assert [path.read_text() for path in backups] == ["edited"]


def test_corrected_key_regrades_the_page():
    assert export_and_compare(write_csv_rows("fix.csv", {"id": "2", "1a": "77"})) == {"2"}
    problem = PROBLEMS[0] | {"parts": {"slope": {"tolerance": 1000}}}
    probgen.build(write_exam(problem, PROBLEMS[1], roster="class.csv"), formats=["json"])
    assert "2" in export_and_compare()


def test_new_template_rewrites_every_page():
    write_file("design/html/feedback.html", "<<script.id>> has <<script.total>>")
    exam_path = write_exam(*PROBLEMS, roster="class.csv", templates="design")
    probgen.build(exam_path, formats=["json"])
    assert export_and_compare() == EVERYONE


def test_new_installation_rewrites_the_pages_that_it_renders_differently(monkeypatch):
    render_page = FeedbackRenderer.render_page
    monkeypatch.setattr(view_cache, "compute_installation_hash", lambda: "upgraded")
    monkeypatch.setattr(
        FeedbackRenderer,
        "render_page",
        lambda self, result: render_page(self, result) + (b"!" if result.id == "3" else b""),
    )
    assert export_and_compare() == {"3"}


def test_range_cache_is_reused_unless_it_is_damaged_or_from_another_installation(monkeypatch):
    calls = record_calls(monkeypatch, FollowThroughEvaluator, "_compute_range")
    answers = write_csv_rows("fix.csv", {"id": "2", "1a": "77", "1b": "-1234"})
    expected = probgen.grade(OUTPUT_DIRECTORY, answers).scripts

    def count_computed_ranges():
        calls.clear()
        assert probgen.grade(OUTPUT_DIRECTORY).scripts == expected
        return len(calls)

    assert count_computed_ranges() == 0
    cache_path = GRADEBOOK / cache_file.CACHE_NAME
    cache_path.write_bytes(cache_path.read_bytes().replace(b"null", b'["0","1"]'))
    assert count_computed_ranges() == 1
    monkeypatch.setattr(cache_file, "compute_installation_hash", lambda: "upgraded")
    assert count_computed_ranges() == 1


def test_sheets_are_searched_again_only_for_changed_answers_or_records(monkeypatch):
    calls = record_calls(monkeypatch, SheetMatcher, "_search_sheets")
    probgen.grade(OUTPUT_DIRECTORY, write_csv_rows("fix.csv", {"id": "2", "1a": "77"}))
    assert {sheet.version.id for sheet, _ in calls} == {"2"}
    probgen.build(write_exam(*PROBLEMS, roster="class.csv", title="Retitled"), formats=["json"])
    probgen.grade(OUTPUT_DIRECTORY)
    assert {sheet.version.id for sheet, _ in calls} == EVERYONE


def test_returned_pdf_is_rewritten_only_for_a_new_grade_or_page_image(monkeypatch):
    calls = record_calls(monkeypatch, TypstEngine, "_get_compiler")
    result = probgen.grade(OUTPUT_DIRECTORY).scripts[0]
    result = replace(result, marks=result.marks[:2], assigned_pages=(AssignedPage("P", 1, False),))
    image_path = Path("book", GradebookPaths.get_page_image_name("P"))
    image_path.parent.mkdir(parents=True)
    Image.new("L", (85, 110), "white").save(image_path)

    def is_rewritten(result):
        with open_output_directory(Path("book")) as directory:
            write_annotated_scans(ViewCache(directory), [result])
            is_staged = directory.has_staged_file(GradebookPaths.RETURNED)
            assert directory.commit_files(lambda _: "replace") == [Path("book/returned/1.pdf")]
        return is_staged

    calls.clear()
    assert [is_rewritten(result), is_rewritten(result)] == [True, False]
    assert len(calls) == 1
    Image.new("L", (110, 85), "white").save(image_path)
    assert is_rewritten(result)
    assert not is_rewritten(replace(result, key="not printed"))
    assert is_rewritten(replace(result, marks=(replace(result.marks[0], remark="Good"),)))


@pytest.mark.parametrize("is_worker_failing", [False, True])
def test_worker_and_parent_render_the_same_pages(monkeypatch, is_worker_failing):
    results = probgen.grade(OUTPUT_DIRECTORY).scripts
    assert [EncodedResult.from_result(result).decode_result() for result in results] == [*results]
    results = [replace(results[index % 3], id=str(index)) for index in range(20)]
    expected = list(map(FeedbackRenderer({}).render_page, results))
    submit_task = TaskWorker.submit_task

    def submit_and_wait(self, jobs):
        future = submit_task(self, None if is_worker_failing else jobs)
        future.exception()
        return future

    monkeypatch.setattr(TaskWorker, "submit_task", submit_and_wait)
    monkeypatch.setattr(TaskWorker, "has_room", lambda _: True)
    monkeypatch.setattr(feedback_export, "resolve_cpu_count", lambda _: 2)
    calls = record_calls(monkeypatch, FeedbackRenderer, "render_page")
    with (
        open_output_directory(Path("book")) as directory,
        closing(feedback_export.FeedbackExporter(ViewCache(directory), {})) as exporter,
    ):
        for result in results:
            exporter.add_result(result, class_size=300)
        exporter.stage_pages()
        directory.commit_files()
    assert [Path(f"book/feedback/{result.id}.html").read_bytes() for result in results] == expected
    assert len(calls) == (20 if is_worker_failing else 20 % feedback_export.PAGES_PER_TASK)
