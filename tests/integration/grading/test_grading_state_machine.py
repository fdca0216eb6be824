"""Tests of random sequences of builds, grading, rubric edits, class-wide actions and imports."""

import shutil
import tempfile
from contextlib import chdir, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from itertools import count
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from support.assistants import build_saved_grade, get_share_cards, read_share, write_saved_grades
from support.gradebook_model import GradebookModel, ModelChange
from support.grading import (
    build_versions_by_id,
    get_correct_answers,
    grade_responses,
    read_csv_rows,
    write_csv_rows,
    write_saved_answers,
)
from support.rubrics import PartDriver

import probgen
from probgen.engine.generation.generator import generate_series
from probgen.grading.gradebook import Gradebook
from probgen.services.grading_session import GradingSession

NAMES = ["José Muñoz", "Al Wu", "Bo Li", "Cy Ng", "Di Oz", "Ed Ek"]
PROBLEMS = {
    "least-squares": ["table", "slope", "intercept", "slope_meaning"],
    "anova-table": ["ss_residual", "f", "decision", "conclusion"],
    "summary-line": ["slope", "intercept", "r_squared"],
}
ASSISTANTS = ["Ann", "Raj"]
ASSISTANT_START_TIME = datetime(2020, 1, 1, tzinfo=UTC)
NEGATED_PART = ("summary-line", "r_squared")
"""The part that the first student answers with the opposite sign."""
PAGE_ACTIONS = [
    "tick_items",
    "edit_rubric",
    "apply_class_action",
    "revert_change",
    "undo_last_action",
]
picks = st.integers(0, 99)
faults = st.none() | st.tuples(
    st.sampled_from(["rename", "write_bytes", "commit"]), st.integers(1, 12)
)


@pytest.fixture(autouse=True)
def _cache_generated_problems(monkeypatch):
    """Generate each version of an exam file once, since the examples repeat the same edits."""
    cached_series = {}

    def generate_cached_series(config, *stream_names):
        key = Path("exam.toml").read_bytes(), config.id, stream_names
        if key not in cached_series:
            cached_series[key] = generate_series(config, *stream_names)
        return cached_series[key]

    for module in ("probgen.inputs.exam.loader", "probgen.services.building.versions"):
        monkeypatch.setattr(f"{module}.generate_series", generate_cached_series)


@contextmanager
def inject_interrupt(interrupt):
    """Patch a disk-writing method to raise KeyboardInterrupt, and suppress that exception.

    `interrupt` is the method name and the number of the call that raises, or None for no interrupt.
    """
    name, number = interrupt or ("rename", 0)
    owner = Gradebook if name == "commit" else Path
    original, calls = getattr(owner, name), []

    def call_or_interrupt(*arguments):
        calls.append(1)
        if len(calls) == (1 if owner is Gradebook else number):
            raise KeyboardInterrupt
        return original(*arguments)

    with patch.object(owner, name, call_or_interrupt), suppress(KeyboardInterrupt):
        yield


def select_item(items, index):
    return list(items)[index % len(items)]


def select_subset(items, mask):
    """Return a non-empty subset of `items`, or [] if there are none."""
    return [item for index, item in enumerate(items) if mask >> index & 1] or items[:1]


def iter_keyed_parts(sheet):
    for problem in sheet["problems"]:
        yield from (((problem["id"], part["id"]), part) for part in problem["parts"])


def is_negated(sheet, key):
    return key == NEGATED_PART and sheet["name"] == NAMES[0]


def get_answers(sheet):
    negated = {
        part["label"]: f"-{part['answer']}"
        for key, part in iter_keyed_parts(sheet)
        if is_negated(sheet, key)
    }
    return get_correct_answers(sheet, "Words.") | negated


class GradingStateMachine(RuleBasedStateMachine):
    """A state machine that runs build and grading operations, and checks the gradebook."""

    def __init__(self):
        super().__init__()
        self.directory = tempfile.mkdtemp()
        self.chdir_context = chdir(self.directory)
        self.chdir_context.__enter__()
        self.problems = [{"type": name, "ask": ask} for name, ask in PROBLEMS.items()]
        self.student_count, self.has_ids, self.file_count = 2, False, 0
        self.issued, self.sat, self.entered = {}, {}, {}
        self.model, self.session = GradebookModel(), GradingSession(Path("out"))
        self.serial_numbers, self.undo_stack, self.assistant_files = count(1), [], []
        self.is_exported = True
        self.copies, self.result, self.imported_edits = [], None, set()

    def teardown(self):
        try:
            self.assert_final_totals()
        finally:
            self.chdir_context.__exit__()
            shutil.rmtree(self.directory)

    def allocate_file_path(self, suffix):
        self.file_count += 1
        return f"files/{self.file_count}{suffix}"

    def run_build(self, formats=("json",)):
        lines = [f"{name},{71 + i}" if self.has_ids else name for i, name in enumerate(NAMES)]
        roster = "\n".join(["Name,ID" if self.has_ids else "Name", *lines[: self.student_count]])
        for version in build_versions_by_id(
            *self.problems, roster=roster, formats=formats
        ).values():
            self.issued.setdefault(version["name"], {})[version["code"]] = version

    def run_grade(self, interrupt, *responses, **options):
        """Run `grade` with `interrupt` injected, if it is set, and then without it."""
        for attempt_interrupt in (interrupt, None) if interrupt else (None,):
            with inject_interrupt(attempt_interrupt):
                self.result = grade_responses(*responses, **options)
        self.is_exported = True

    @initialize()
    def build_initial_exam(self):
        self.run_build()

    @rule(edit=st.sampled_from(["move", "redraw", "points", "drop", "late", "ids"]), pick=picks)
    def edit_and_build(self, edit, pick):
        problem = select_item(self.problems, pick)
        if edit == "move":
            self.problems = [*self.problems[1:], self.problems[0]]
        elif edit == "redraw":
            problem["draw"] = problem.get("draw", 1) + 1
        elif edit == "points":
            problem["points"] = problem.get("points", 8) + 4
        elif edit == "drop" and len(self.problems) > 2:
            self.problems.remove(problem)
        self.student_count = min(self.student_count + (edit == "late"), len(NAMES))
        self.has_ids |= edit == "ids"
        self.run_build(["html"] if pick % 2 else ["json"])

    @rule(fault=faults)
    def interrupt_build(self, fault):
        self.problems[0]["draw"] = self.problems[0].get("draw", 1) + 1
        with inject_interrupt(fault):
            self.run_build()

    @rule(
        student_index=picks,
        sheet_index=picks,
        problem_index=picks,
        source=st.sampled_from(["web", "code", "bare"]),
        fault=faults,
    )
    def submit_answers(self, student_index, sheet_index, problem_index, source, fault):
        """Submit answers: a CSV row for one problem, or a complete saved-answers file."""
        name = select_item(self.issued, student_index)
        sheet = self.sat.setdefault(name, select_item(self.issued[name].values(), sheet_index))
        answers = get_answers(sheet)
        if source == "web":
            file = write_saved_answers(self.allocate_file_path(".json"), sheet, answers)
        else:
            number = str(select_item(sheet["problems"], problem_index)["number"])
            answers = {label: text for label, text in answers.items() if label[0] == number}
            code = {"code": sheet["code"]} if source == "code" else {}
            file = write_csv_rows(
                self.allocate_file_path(".csv"), {"name": name, **code, **answers}
            )
        self.run_grade(fault, file)
        self.entered.setdefault(name, set()).update(answers)

    @precondition(lambda self: self.result)
    @rule()
    def copy_review_csv(self):
        self.copies.append(read_csv_rows("out-marks/to-mark.csv"))

    @precondition(lambda self: self.result)
    @rule(
        copy=picks,
        pick=picks,
        mark=st.sampled_from([0, 0.5, 1]),
        in_place=st.booleans(),
        fault=faults,
    )
    def enter_manual_grade(self, copy, pick, mark, in_place, fault):
        """Enter a grade in to-mark.csv, either in place or in a possibly stale copy."""
        current = read_csv_rows("out-marks/to-mark.csv")
        table = [
            dict(row)
            for row in (current if in_place else select_item([current, *self.copies], copy))
        ]
        unsettled = {row["name"] for row in table if row["part"] == "sheet" and not row["mark"]}
        written = [
            row
            for row in table
            if row["answer"] == "Words."
            and row["mark"] != str(mark)
            and row["name"] not in unsettled
            # A stale copy that repeats an imported edit is treated as that file imported again.
            and (row["ref"], mark) not in self.imported_edits
        ]
        if written:
            row = select_item(written, pick)
            self.imported_edits.add((row["ref"], mark))
            row["mark"] = mark
            self.record_grade(row["name"], row["part"], Fraction(mark) / Fraction(row["out of"]))
            file = write_csv_rows(
                "out-marks/to-mark.csv" if in_place else self.allocate_file_path(".csv"), *table
            )
            self.run_grade(fault, marks=None if in_place else file)

    @precondition(lambda self: self.result)
    @rule(fault=faults)
    def resolve_review_items(self, fault):
        table = read_csv_rows("out-marks/to-mark.csv")
        kinds = {row["part"] for row in table if not row["answer"] and row["part"][0] > "9"}
        assert kinds <= {"sheet", "paper"}
        if self.result.needs_paper:  # these students sit any of the papers
            self.run_grade(fault, build="by-code")
            table = read_csv_rows("out-marks/to-mark.csv")
        for row in (row for row in table if row["part"] == "sheet"):
            assert self.sat[row["name"]]["code"] in row["question"]
            row["mark"] = self.sat[row["name"]]["code"]
        self.run_grade(
            fault, marks=write_csv_rows(self.allocate_file_path(".csv"), *table) if table else None
        )

    @precondition(lambda self: self.result)
    @rule(fault=faults)
    def regrade_directory(self, fault):
        self.run_grade(fault, "files")

    def record_grade(self, name, label, grade):
        entry = next(self.serial_numbers), grade
        self.model.instructor_grades[name, label].append(entry)
        return entry

    def list_gradable_answers(self):
        """Return (student result, part grade) for each entered answer on a settled sheet."""
        if not self.result:
            return []
        asked = {query.name for query in self.result.queries}
        return [
            (result, grade)
            for result in self.result.scripts
            if not result.is_held and result.name not in asked
            for grade in result.marks
            if grade.part.label in self.entered[result.name]
        ]

    def list_written_answers(self):
        return [
            (result, grade)
            for result, grade in self.list_gradable_answers()
            if grade.part.kind == "text"
            and not self.model.is_suspended((grade.problem, grade.part.id))
        ]

    def select_part(self, answers, pick):
        """Return the student, the label and a driver of the part of one of `answers`."""
        result, grade = select_item(answers, pick)
        return result, grade.part.label, PartDriver(grade.problem, grade.part.id, self.session)

    def apply_change(self, part, change_type, **fields):
        max_points = part.get_settings().max_points
        change_id = part.apply_change(change_type, **fields)
        change = ModelChange(change_id, part.key, change_type, fields, max_points)
        self.model.changes.append(change)
        self.undo_stack.append((self.model.changes, change))
        self.is_exported = False
        return change_id

    @precondition(list_gradable_answers)
    @rule(
        steps=st.lists(
            st.tuples(st.sampled_from(PAGE_ACTIONS), picks, picks), min_size=3, max_size=8
        )
    )
    def use_grading_page(self, steps):
        """Run several actions, which are much faster than the other rules, and check each."""
        for action, pick, option in steps:
            requirements = {
                "tick_items": self.list_written_answers(),
                "edit_rubric": self.list_written_answers(),
                "revert_change": self.model.changes,
                "undo_last_action": self.undo_stack,
            }
            if requirements.get(action, True):
                getattr(self, action)(pick, option)
                self.assert_grades_preserved()

    def tick_items(self, pick, mask):
        result, label, part = self.select_part(self.list_written_answers(), pick)
        if item_ids := select_subset([item.id for item in part.get_settings().rubric], mask):
            # A rebuild since `result` may have given the student another id.
            ids = {row.name: row.id for row in self.session.get_grade_table().rows}
            if self.model.deduction_ids.issuperset(item_ids):
                # The model has no deduction from a typed grade, so a credit is ticked as well.
                credits = [item.id for item in part.get_settings().rubric if not item.is_deduction]
                cards = self.session.list_answer_views(*part.key)
                card = next(card for card in cards if card.student == ids[result.name])
                if card.points is not None and not card.rubric_item_ids:
                    if not credits:
                        return
                    item_ids = [*item_ids, credits[0]]
            part.submit_grade(ids[result.name], item_ids)
            entry = self.record_grade(result.name, label, item_ids)
            self.undo_stack.append((self.model.instructor_grades[result.name, label], entry))
            self.is_exported = False

    def edit_rubric(self, pick, option):
        edit = select_item(["credit", "deduction", "reweight", "delete", "reweight"], option)
        points = select_item([0.25, 0.75], option)
        _, _, part = self.select_part(self.list_written_answers(), pick)
        items = part.get_settings().rubric
        item = select_item(items or [None], pick)
        if edit == "deduction":
            change_id = self.apply_change(part, "add_item", text="No units", points=-points)
            self.model.deduction_ids.add(f"item{change_id}")
        elif edit == "credit" or not item:
            self.apply_change(part, "add_item", text="Is clear", points=points)
        elif edit == "delete":
            self.apply_change(part, "delete_item", item_id=item.id)
        elif abs(item.points) != points:
            points = -points if item.is_deduction else points
            self.apply_change(part, "edit_item", item_id=item.id, points=points)

    def apply_class_action(self, pick, option):
        action = select_item([1, "accept_ratio", 3, "drop", 5, "award_full"], option)
        answers = self.list_gradable_answers()
        if action == "accept_ratio":
            answers = [pair for pair in answers if pair[1].part.id == NEGATED_PART[1]]
        elif pick % 2:
            answers = self.list_written_answers()
        if not answers:
            return
        _, _, part = self.select_part(answers, pick // 2)
        if isinstance(action, int):
            if part.get_settings().max_points != action:
                self.apply_change(part, "set_points", points=action)
        elif not self.model.list_active_changes(part.key, action, "drop"):
            self.apply_change(part, action, **({"ratio": "-1"} if action == "accept_ratio" else {}))

    def revert_change(self, pick, option):
        key = select_item(self.model.changes, pick).key
        is_listed = any(
            (grade.problem, grade.part.id) == key for _, grade in self.list_gradable_answers()
        )
        part = PartDriver(*key, self.session)
        if is_listed and (changes := part.get_settings().changes):
            self.apply_change(part, "revert", change_id=select_item(changes, option).id)

    def undo_last_action(self, *_):
        self.session.undo_last_action()
        entries, entry = self.undo_stack.pop()
        entries.remove(entry)
        self.is_exported = False

    @precondition(list_written_answers)
    @rule(choices=st.lists(st.tuples(st.sampled_from(ASSISTANTS), picks), min_size=1, max_size=4))
    def save_assistant_files(self, choices):
        """Save one file for each of `choices`, with a new grade for each assigned answer."""
        paths = probgen.assign("out", ASSISTANTS).files
        names = {result.id: result.name for result, _ in self.list_written_answers()}
        for assistant, mask in choices if paths else ():
            share, serial_number = read_share(paths[assistant]), next(self.serial_numbers)
            decided_at = ASSISTANT_START_TIME + timedelta(hours=serial_number)
            saved_grades, grades = [], {}
            for (student_id, label), card in get_share_cards(share).items():
                if student_id in names and card["answer"] == "Words.":
                    items = select_subset([item["id"] for item in card["rubric"]], mask)
                    items, points = (items, None) if items and mask % 3 else ([], mask % 2)
                    saved_grades.append(
                        build_saved_grade(card, points, items=items, decided_at=decided_at)
                    )
                    grades[names[student_id], label] = items or points / Fraction(card["out_of"])
            if grades:
                path = write_saved_grades(f"saved/{serial_number}.json", share, saved_grades)
                self.assistant_files.append((path, assistant, serial_number, grades))

    @precondition(lambda self: self.assistant_files)
    @rule(indexes=st.lists(picks, min_size=1, max_size=3), fault=faults)
    def import_assistant_files(self, indexes, fault):
        files = [select_item(self.assistant_files, index) for index in indexes]
        self.run_grade(fault, *(path for path, *_ in files))
        for _, assistant, serial_number, grades in files:
            for answer, grade in grades.items():
                imported = self.model.assistant_grades[answer]
                if serial_number > imported.get(assistant, (0,))[0]:
                    imported[assistant] = serial_number, grade

    def compute_expected_points(self, name, key, part):
        """Return the points of one part of a student's sheet, or None if it is pending."""
        model, max_points = self.model, self.model.get_max_points(key, part)
        if model.is_suspended(key):
            return max_points
        if part["label"] not in self.entered[name]:
            return None
        if part["kind"] == "text":
            return model.compute_written_points((name, part["label"]), key, part)
        is_accepted = model.list_active_changes(key, "accept_ratio")
        return 0 if is_negated(self.sat[name], key) and not is_accepted else max_points

    def read_points(self):
        """Return the points by name and label: of marks.csv if it is current, or of the session."""
        if not self.is_exported:
            return {row.name: row.points for row in self.session.get_grade_table().rows}
        return {
            row["name"]: {key: float(row[key]) for key in row if key[0].isdigit() and row[key]}
            for row in read_csv_rows("out-marks/marks.csv")
        }

    @invariant()
    def assert_grades_preserved(self):
        if not self.result:
            return
        table = self.read_points()
        assert table.keys() == self.entered.keys() and not self.result.rejections
        asked = {query.name for query in self.result.queries}
        asked.update(
            student_result.name for student_result in self.result.scripts if student_result.is_held
        )
        for name, sheet in self.sat.items():
            for key, part in iter_keyed_parts(sheet):
                points = table[name].get(part["label"])
                may_be_held = (
                    name in asked and not self.model.instructor_grades[name, part["label"]]
                )
                if points is not None or not may_be_held:
                    assert points == self.compute_expected_points(name, key, part)

    def assert_final_totals(self):
        """Submit the remaining answers and decisions, and assert every student's total."""
        for name, sheet in self.sat.items():
            missing = {n: a for n, a in get_answers(sheet).items() if n not in self.entered[name]}
            if missing:
                self.run_grade(
                    None, write_csv_rows(self.allocate_file_path(".csv"), {"name": name, **missing})
                )
                self.entered[name].update(missing)
        if not self.result:
            return
        self.resolve_review_items(None)
        table = [
            row | {"mark": row["mark"] or row["out of"]}
            for row in read_csv_rows("out-marks/to-mark.csv")
        ]
        self.run_grade(
            None, marks=write_csv_rows(self.allocate_file_path(".csv"), *table) if table else None
        )
        for student_result in self.result.scripts:
            sheet = self.sat[student_result.name]
            expected_total = expected_max = 0
            for key, part in iter_keyed_parts(sheet):
                points = self.compute_expected_points(student_result.name, key, part)
                max_points = self.model.get_max_points(key, part)
                expected_total += max_points if points is None else points
                expected_max += max_points
            assert student_result.is_complete and student_result.possible == expected_max
            assert student_result.total == round(expected_total, 6)


TestGradingStateMachine = GradingStateMachine.TestCase
TestGradingStateMachine.settings = settings(
    settings.get_profile("quick"), max_examples=25, stateful_step_count=30
)
