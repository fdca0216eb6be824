"""Stores every revision of marks.csv, against which an imported copy is compared.

A cell of a copy is a correction only if it differs from the copy's base revision. marks.csv has
no revision identifier, so the base is the revision with the smallest distance to the copy.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Self

from msgspec import Struct, field
from msgspec.json import decode, encode
from msgspec.structs import replace

from probgen.grading.grade_changes import GradeCell, is_same_grade
from probgen.grading.gradebook import Gradebook
from probgen.inputs.responses.manual_grades import GradeGrid, GradeGridRow
from probgen.model.codes import compute_hash_code
from probgen.model.grading import UNKNOWN_MAX_POINTS, StudentResult, format_points
from probgen.model.name_matching import compute_id_keys, compute_name_key

HISTORY_FACT = "marks history"
CELL_DISTANCE, TOTAL_DISTANCE = 2, 3
"""A total weighs more than a cell, because a corrected copy usually keeps its totals."""
MAX_CORRECTED_FRACTION = 0.2


class GradeRowVersion(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One student's row of marks.csv, valid from `write_time` until the next version."""

    write_time: float = 0
    key: str = ""
    name: str = ""
    grades: dict[str, str] = field(default_factory=dict, name="marks")
    answers: dict[str, str] = {}
    """The answer that each grade was for. A grade typed without an answer has no entry."""
    total: str = ""
    max_points: dict[str, float] = {}
    """Each part's maximum by label; empty in a row that an earlier release wrote."""
    older_grades: dict[str, list[str]] = field(default_factory=dict, name="older_marks")
    """Earlier values; set only in a row that was migrated from the manifest."""


class GradeHistory(Struct):
    """The versions of each student's row of marks.csv."""

    versions: dict[str, list[GradeRowVersion]] = {}
    """The row versions by normalized student id, oldest first."""

    @classmethod
    def from_gradebook(cls, gradebook: Gradebook) -> Self | None:
        """Return the history that `gradebook` stores, or None if it has none."""
        stored = gradebook.get_fact(HISTORY_FACT)
        return decode(stored[0], type=cls) if stored else None

    def save_to_gradebook(self, gradebook: Gradebook) -> None:
        """Store the history in `gradebook`."""
        gradebook.set_fact(HISTORY_FACT, value=[encode(self).decode()])

    def add_revision(self, student_results: Sequence[StudentResult], write_time: float) -> None:
        """Append a row version for each student whose row has changed."""
        latest_time = max((rows[-1].write_time for rows in self.versions.values()), default=0)
        write_time = max(write_time, latest_time + 1e-6)  # the clock may have been set back
        for result in student_results:
            version = _create_version(result, write_time)
            versions = self.versions.setdefault(compute_id_keys(result.id)[1], [])
            if not versions or replace(versions[-1], write_time=write_time) != version:
                versions.append(version)

    def get_latest_version(self, student_id: str) -> GradeRowVersion:
        """Return the student's latest row version, or an empty one."""
        return self.versions.get(compute_id_keys(student_id)[1], [GradeRowVersion()])[-1]

    def is_source_of(self, grid: GradeGrid) -> bool:
        """Return whether `grid` is an edited copy of a revision in this history."""
        pairs = [
            (row, bases[-1]) for row, bases in self.find_base_versions(grid) if bases[-1].grades
        ]
        same_total_count = sum(_has_same_total(row, base) for row, base in pairs)
        compared, changed = Counter[str](), Counter[str]()
        for row, base in pairs:
            for label, grade in row.cells.items():
                if grade and base.grades.get(label):
                    compared[label] += 1
                    exported = [base.grades[label], *base.older_grades.get(label, ())]
                    changed[label] += not any(is_same_grade(grade, value) for value in exported)
        if pairs and same_total_count * 2 >= len(pairs):
            return True
        is_few_cells = changed.total() <= compared.total() * MAX_CORRECTED_FRACTION
        return bool(compared) and (is_few_cells or len(+changed) * 2 <= len(compared))

    def iter_changed_cells(self, grid: GradeGrid, *, is_copy: bool = True) -> Iterator[GradeCell]:
        """Yield each cell of `grid` that differs from its base revision or the latest revision.

        If `is_copy` is False, `grid` is compared with the latest revision only.
        """
        for row, bases in self.find_base_versions(grid):
            latest = self._get_versions(row)[-1]
            bases = bases if is_copy else [latest]
            base = bases[-1]
            default_max = UNKNOWN_MAX_POINTS if base.grades else None
            for label, grade in row.cells.items():
                candidates = [version.grades.get(label, "") for version in bases]
                if is_copy:
                    candidates += base.older_grades.get(label, [])
                original = next(
                    (candidate for candidate in candidates if is_same_grade(grade, candidate)), None
                )
                current = latest.grades.get(label, "")
                if grade and (original is None or not is_same_grade(grade, current)):
                    yield GradeCell(
                        file=str(grid.path.resolve()),
                        location=row.location,
                        student=base.key or row.student,
                        label=label,
                        value=grade,
                        answer=base.answers.get(label),
                        ref=compute_hash_code(base.write_time, length=10),
                        student_id=row.student,
                        original_grade=base.grades.get(label, "") if original is None else original,
                        current_grade=current,
                        max_points=base.max_points.get(label, default_max) if is_copy else None,
                        is_from_copy=is_copy,
                    )

    def _get_versions(self, row: GradeGridRow) -> list[GradeRowVersion]:
        """Return the student's versions, by name if a spreadsheet has rounded the id."""
        if versions := self.versions.get(compute_id_keys(row.student)[1]):
            return versions
        name = compute_name_key(row.name) if "e+" in row.student.casefold() else ""
        name_matches = [
            student_versions
            for student_versions in self.versions.values()
            if name and student_versions[-1].name == name
        ]
        return name_matches[0] if len(name_matches) == 1 else [GradeRowVersion()]

    def find_base_versions(
        self, grid: GradeGrid
    ) -> Iterator[tuple[GradeGridRow, list[GradeRowVersion]]]:
        """Yield each row of `grid` with its candidate base versions, the most likely last."""
        rows = [(row, self._get_versions(row)) for row in grid.rows]
        # How the distance between the grid and marks.csv changed with each revision.
        steps = Counter[float]()
        for row, versions in rows:
            previous = _measure_distance(row, GradeRowVersion())
            for version in versions:
                distance = _measure_distance(row, version)
                steps[version.write_time] += distance - previous
                previous = distance
        distances, running_distance = {}, 0
        for write_time in sorted(steps):
            running_distance += steps[write_time]
            distances[write_time] = running_distance
        min_distance, save_time = min(distances.values(), default=0), grid.path.stat().st_mtime
        closest = [time for time, distance in distances.items() if distance == min_distance]
        closest.sort(key=lambda time: (time <= save_time, -abs(save_time - time)))
        for row, versions in rows:
            yield row, [_get_version_at(versions, time) for time in closest]


def _get_version_at(versions: Sequence[GradeRowVersion], time: float) -> GradeRowVersion:
    return next(
        (version for version in reversed(versions) if version.write_time <= time), versions[0]
    )


def _has_same_total(row: GradeGridRow, version: GradeRowVersion) -> bool:
    return row.total is not None and is_same_grade(row.total, version.total)


def _measure_distance(row: GradeGridRow, version: GradeRowVersion) -> int:
    changed_count = sum(
        not is_same_grade(grade, version.grades.get(label, ""))
        for label, grade in row.cells.items()
    )
    return changed_count * CELL_DISTANCE + (0 if _has_same_total(row, version) else TOTAL_DISTANCE)


def _create_version(result: StudentResult, write_time: float) -> GradeRowVersion:
    return GradeRowVersion(
        write_time=write_time,
        key=result.key,
        name=compute_name_key(result.name),
        grades={grade.part.label: format_points(grade.points) for grade in result.marks},
        answers={
            grade.part.label: grade.answer
            for grade in result.marks
            if grade.answer or grade.verdict not in ("in-table", "by-teacher")
        },
        total=format_points(result.total),
        max_points={
            grade.part.label: grade.part.points
            for grade in result.marks
            if not grade.is_sheet_ambiguous
        },
    )
