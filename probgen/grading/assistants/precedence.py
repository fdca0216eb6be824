"""Combines several graders' decisions on one answer, whatever their order of import.

An assistant's latest decision replaces their earlier ones. The instructor's grade overrules every
decision that preceded it. The grades that remain must agree, or else the answer is disputed.
"""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from probgen.grading.decisions import AnswerCorrection, Decision, GradeDecision, ScanTranscription
from probgen.model.grading import GraderGrade, PartGrade, format_points


def combine_graders(
    decisions: Sequence[GradeDecision],
    apply_decisions: Callable[[Sequence[GradeDecision]], PartGrade],
) -> PartGrade:
    """Return the grade that results from `decisions`, which are in the gradebook's order.

    `apply_decisions` returns the grade that results from a single grader's decisions.
    """
    instructor_decisions = [decision for decision in decisions if not decision.grader]
    grade = apply_decisions(instructor_decisions)
    if len(instructor_decisions) == len(decisions):
        return grade
    # The importer stores an assistant's decision only if it is newer than their last.
    latest = {decision.grader: decision for decision in decisions if decision.grader}
    assistant_decisions = [latest[name] for name in sorted(latest)]
    outcomes = {decision.grader: apply_decisions([decision]) for decision in assistant_decisions}
    grades = {name: outcome for name, outcome in outcomes.items() if _is_manual(outcome)}
    last_grading = next((d for d in reversed(instructor_decisions) if d.grade is not None), None)
    if last_grading and _is_manual(grade):
        grades = {"": grade, **grades}
        latest[""] = last_grading
    grader_grades = tuple(
        _build_grader_grade(
            latest[name],
            grader_grade,
            bool(name) and _is_earlier_decision(latest[name], last_grading, decisions),
        )
        for name, grader_grade in grades.items()
    )
    standing = [grader_grade for grader_grade in grader_grades if not grader_grade.is_overruled]
    if not _are_grades_equal(standing):
        return replace(
            apply_decisions([]),
            verdict="pending",
            points=None,
            comment=f"graders disagree: {describe_grader_grades(standing)}",
            remark=grade.remark,
            grader_grades=grader_grades,
        )
    if standing:
        grade = grades[standing[0].grader]
    elif not last_grading:
        # A grade that lapsed, as when its rubric item was deleted, has the reason to show.
        lapsed = (outcomes[d.grader] for d in assistant_decisions if d.points is not None)
        grade = next(lapsed, grade)
    remark = _select_remark(decisions, assistant_decisions, grades, grade)
    if last_grading and _keeps_shown_remark(last_grading, decisions, assistant_decisions):
        earlier_decisions = decisions[: decisions.index(last_grading)]
        remark = combine_graders(earlier_decisions, apply_decisions).remark or remark
    if remark is None:
        remark = apply_decisions(instructor_decisions).remark
    return replace(grade, remark=remark, grader_grades=grader_grades)


def include_confirmed_reading(
    applicable: list[GradeDecision], decisions: Sequence[Decision], automatic_grade: PartGrade
) -> list[GradeDecision]:
    """Return `applicable`, led by the grade that the instructor gave by confirming a reading.

    That is `automatic_grade`, if no assistant's grade had been imported and so could be seen.
    """
    first_imported = next((decision for decision in applicable if decision.grader), None)
    if not first_imported or automatic_grade.points is None:
        return applicable
    for reading in reversed(decisions[: decisions.index(first_imported)]):
        if isinstance(reading, ScanTranscription | AnswerCorrection):
            implied_decision = GradeDecision(
                student=reading.student,
                label=reading.label,
                target_hash=first_imported.target_hash,
                decided_at=reading.decided_at,
                grade=automatic_grade.points,
                max_points=automatic_grade.part.points,
            )
            return [implied_decision, *applicable]
    return applicable


def describe_grader_grades(grades: Sequence[GraderGrade]) -> str:
    """Return a clause such as "Ann gave 2 (ann.json), and you gave 1"."""
    has_equal_points = len({grade.points for grade in grades}) == 1
    description = ", and ".join(
        f"{grade.grader or 'you'} gave {format_points(grade.points)}"
        + (f" ({grade.source_file})" if grade.source_file else "")
        for grade in grades
    )
    return f"{description}, for different marking points" if has_equal_points else description


def _is_manual(grade: PartGrade) -> bool:
    return grade.verdict == "by-teacher" and grade.points is not None


def _is_earlier_decision(
    decision: GradeDecision, other: GradeDecision | None, decisions: Sequence[GradeDecision]
) -> bool:
    """Return whether an assistant's `decision` was made before the instructor's `other`.

    That holds if it was imported first, even if the assistant's clock is ahead.
    """
    return other is not None and (
        decision.decided_at <= other.decided_at
        or decisions.index(decision) < decisions.index(other)
    )


def _build_grader_grade(
    decision: GradeDecision, grade: PartGrade, is_overruled: bool
) -> GraderGrade:
    return GraderGrade(
        grader=decision.grader,
        decided_at=decision.decided_at,
        source_file=decision.source_file,
        points=grade.points or 0,
        rubric_item_ids=grade.rubric_item_ids,
        is_override=grade.is_override,
        comment=grade.remark,
        is_overruled=is_overruled,
    )


def _are_grades_equal(grades: Sequence[GraderGrade]) -> bool:
    """Return whether `grades` have equal points, and equal rubric items wherever they have any."""
    item_sets = {frozenset(grade.rubric_item_ids) for grade in grades if grade.rubric_item_ids}
    return len({grade.points for grade in grades}) <= 1 and len(item_sets) <= 1


def _keeps_shown_remark(
    grading: GradeDecision,
    decisions: Sequence[GradeDecision],
    assistant_decisions: Sequence[GradeDecision],
) -> bool:
    """Return whether the instructor's `grading` left an assistant's comment as it was shown."""
    later_decisions = decisions[decisions.index(grading) :]
    return (
        any(decision.comment for decision in assistant_decisions)
        and all(
            _is_earlier_decision(decision, grading, decisions) for decision in assistant_decisions
        )
        and not any(decision.comment for decision in later_decisions if not decision.grader)
    )


def _select_remark(
    decisions: Sequence[GradeDecision],
    assistant_decisions: Sequence[GradeDecision],
    grades: dict[str, PartGrade],
    final_grade: PartGrade,
) -> str | None:
    """Return the assistants' comments for the student, or None if the instructor's applies.

    A comment is omitted if the instructor commented later, or if its grade was overruled.
    """
    last_comment = next((d for d in reversed(decisions) if d.comment and not d.grader), None)
    comments = dict.fromkeys(
        decision.comment
        for decision in assistant_decisions
        if decision.comment
        and not _is_earlier_decision(decision, last_comment, decisions)
        and grades.get(decision.grader, final_grade).points == final_grade.points
    )
    return " ".join(comments) or None
