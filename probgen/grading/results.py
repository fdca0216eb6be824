"""Computes a student's result from automatic grades, holds and the instructor's decisions."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from probgen.answer_kinds.registry import get_answer_kind
from probgen.engine.numeric.number_parser import parse_unambiguous_number
from probgen.engine.numeric.spreadsheet_dates import is_date_text
from probgen.errors import ProbgenError
from probgen.grading.assistants.precedence import combine_graders, include_confirmed_reading
from probgen.grading.decisions import (
    Decision,
    GradeDecision,
    UnreadableGrade,
)
from probgen.grading.matching.attempts import MergedAnswer, normalize_answer
from probgen.grading.rescaling import get_decision_max_points, get_table_max_points, rescale_grade
from probgen.grading.resolved_submission import AutomaticGrade, ResolvedSubmission
from probgen.grading.rubrics.class_actions import (
    apply_accepted_answers,
    apply_suspension,
    copy_with_current_part,
)
from probgen.grading.rubrics.items import build_rubric, compute_rubric_points
from probgen.grading.rubrics.marking_points import compute_question_hash
from probgen.grading.rubrics.part_rules import NO_RULES, PartRules
from probgen.grading.scoring.autograder import Autograder
from probgen.grading.submission_resolver import describe_match
from probgen.migrations.decisions import (
    MigratedTarget,
    is_migrated_grade_applicable,
    is_migrated_target,
)
from probgen.migrations.rubric_ticks import convert_tick_indexes, is_stored_grade_current
from probgen.model.codes import compute_hash_code
from probgen.model.grading import (
    BLANK_ANSWERS,
    PartGrade,
    StudentResult,
)
from probgen.model.record import Part, Problem, Version
from probgen.model.rubrics import PartKey, format_key_item_id
from probgen.model.scans import is_possible_correction

DELETED_CREDIT_REASON = "the rubric item that gave it credit was deleted"
_WRONG_READING_PREFIX = "as it was read, it is "


def _is_written(part: Part) -> bool:
    return not get_answer_kind(part).is_autograded


def format_problem_name(problem: Problem) -> str:
    """Return a singular noun phrase that identifies `problem` on its sheet."""
    if not problem.is_question_list:
        return f"problem {problem.number}"
    if len(problem.parts) == 1:
        return f"question {problem.number}"
    return f"the section of questions {problem.number}–{problem.parts[-1].label}"


def _is_possible_table_grade(part: Part, answer: MergedAnswer | None) -> bool:
    """Return whether the instructor may have typed a grade in place of a short-text answer."""
    if not (answer and answer.is_typed and part.spellings):
        return False
    text = answer.cell.text.replace(",", ".")
    return bool(re.fullmatch(r"\d{0,3}\.?\d{1,6}", text)) and 0 < float(text) <= part.points


def _parse_table_grade(part: Part, answer: MergedAnswer | None) -> float | None:
    """Return the grade that the instructor typed as a written part's `answer`, or None."""
    if not answer or not _is_written(part) or not answer.is_typed or answer.conflicts:
        return None
    student_cell = answer.student_cell
    if (
        student_cell
        and student_cell.previous_text
        and student_cell.batch_number > answer.cell.batch_number
    ):
        return None
    try:
        is_bare_number = re.fullmatch(r"[0-9.,]+", answer.cell.text) and not is_date_text(
            answer.cell.text
        )
        return (
            float(parse_unambiguous_number(answer.cell.text, "a mark")) if is_bare_number else None
        )
    except ProbgenError:
        return None


def _get_displayed_answer(part: Part, answer: MergedAnswer | None) -> str | None:
    """Return the answer text to display, or None if no answer was collected."""
    if not answer:
        return None
    if answer.conflicts:
        return " | ".join(dict.fromkeys(cell.text for _, cell in answer.conflicts))
    if _is_written(part) and answer.student_cell and re.fullmatch(r"[0-9.,]+", answer.cell.text):
        return answer.student_cell.text
    is_on_paper = _is_written(part) and (answer.is_typed or part.task.room is None)
    return None if is_on_paper and not answer.cell.text else answer.cell.text


def _format_target_hash(question_hash: str, answer: str | None) -> str:
    return f"{question_hash} {compute_hash_code(normalize_answer(answer or ''), length=10)}"


def compute_target_hash(resolved: ResolvedSubmission, label: str, answer: str | None = None) -> str:
    """Return the hash of the question at `label` and `answer`, by default the current answer."""
    problem, part = resolved.sheet.parts[label]
    question_hash = compute_question_hash(problem, part)
    if label in resolved.ambiguous_labels or (
        resolved.hold_reason
        and not any(
            decision.target_hash.startswith(question_hash) for decision in resolved.decisions
        )
    ):
        question_hash = ""
    merged_answer = resolved.answers.get(label)
    if answer is None or normalize_answer(answer) == normalize_answer(
        _get_displayed_answer(part, merged_answer) or ""
    ):
        has_table_grade = merged_answer and _parse_table_grade(part, merged_answer) is not None
        answer = (
            f"mark {merged_answer.cell.text}"
            if merged_answer and has_table_grade
            else _get_displayed_answer(part, merged_answer)
        )
    return _format_target_hash(question_hash, answer)


def replace_target_answer(target_hash: str, answer: str) -> str:
    """Return the target hash of the same question with a different `answer`."""
    return _format_target_hash(target_hash.partition(" ")[0], answer)


def compute_answer_only_hash(answer: str | None) -> str:
    """Return the target hash for a decision on `answer` whose sheet is not yet known."""
    return _format_target_hash("", answer)


def compute_student_result(resolved: ResolvedSubmission, mistake_credit: float) -> StudentResult:
    """Grade every part of `resolved`, and apply the instructor's decisions."""
    sheet, examinee = resolved.sheet, resolved.examinee
    decisions_by_label = defaultdict[str, list[Decision]](list)
    for decision in resolved.decisions:
        decisions_by_label[decision.label].append(decision)
    copied_labels = {label for match in resolved.matches for label in match.labels}
    grades, texts = [], resolved.answer_texts
    resolved.automatic_grades = {}
    graders_by_series: dict[int, Autograder] = {}
    for problem in sheet.version.problems:
        grader = Autograder(
            problem, texts, mistake_credit, copied_labels, graders_by_series.get(problem.follows)
        )
        graders_by_series[problem.follows or problem.number] = grader
        is_empty = _is_empty_in_table(resolved, problem)
        for part in problem.parts:
            automatic = _autograde_part(resolved, grader, part)
            if is_empty and not automatic.grade.is_sheet_ambiguous:
                reason = f"{format_problem_name(problem)} is empty in your table"
                grade = PartGrade(
                    problem.id, part, "", "pending", None, reason, is_in_empty_problem=True
                )
                automatic = AutomaticGrade(grade, is_answer_certain=False)
            resolved.automatic_grades[part.label] = automatic
            decisions = decisions_by_label.get(part.label, ())
            grade = _grade_answer(resolved, problem, automatic, decisions)
            # Follow-through from a wrong equation holds even if its part is dropped.
            grader.record_coefficients(grade)
            grades.append(_finish_grade(resolved, grade, len(decisions)))
    return StudentResult(
        id=examinee.id,
        name=resolved.name,
        key=resolved.decision_key,
        roster_version=examinee.roster_version,
        metadata=sheet.metadata,
        assigned_pages=resolved.assigned_pages,
        version=_copy_with_graded_parts(sheet.version, grades)
        if resolved.class_rules
        else sheet.version,
        marks=tuple(grades),
        review_items=tuple(resolved.review_items),
        is_held=bool(resolved.hold_reason),
    )


def regrade_part(
    resolved: ResolvedSubmission, result: StudentResult, key: PartKey, mistake_credit: float
) -> StudentResult:
    """Return `result` after a change to the rules of the part `key`, without autograding again."""
    grades = list(result.marks)
    for index, previous in enumerate(result.marks):
        if previous.part.id != key.part_id or previous.problem != key.problem_id:
            continue
        label = previous.part.label
        if label not in resolved.automatic_grades:
            return compute_student_result(resolved, mistake_credit)
        problem = resolved.sheet.parts[label][0]
        decisions = [decision for decision in resolved.decisions if decision.label == label]
        grade = _grade_answer(resolved, problem, resolved.automatic_grades[label], decisions)
        if grade.part.solution.expression and (
            previous.is_suspended
            or (grade.points == grade.part.points) != (previous.points == previous.part.points)
        ):
            return compute_student_result(resolved, mistake_credit)  # later parts follow from it
        grades[index] = _finish_grade(resolved, grade, len(decisions))
        version = _copy_with_graded_parts(result.version, [grades[index]])
        return replace(result, marks=tuple(grades), version=version)
    return result


def _copy_with_graded_parts(version: Version, grades: Sequence[PartGrade]) -> Version:
    """Return `version` with the parts of `grades`, whose points or keys may have changed."""
    graded_parts = {grade.part.label: grade.part for grade in grades}
    problem_ids = {grade.problem for grade in grades}
    problems = (
        replace(problem, parts=tuple(graded_parts.get(part.label, part) for part in problem.parts))
        if problem.id in problem_ids
        else problem
        for problem in version.problems
    )
    return replace(version, problems=tuple(problems))


def _grade_answer(
    resolved: ResolvedSubmission,
    problem: Problem,
    automatic: AutomaticGrade,
    decisions: Sequence[Decision],
) -> PartGrade:
    """Return the grade that the answer earns by the key, `decisions` and the part's rules."""
    grade, printed_part = automatic.grade, automatic.grade.part
    rules = resolved.get_part_rules(printed_part.label)
    if rules is not NO_RULES:
        grade = copy_with_current_part(grade, rules)
    if rules is not NO_RULES or printed_part.kind == "text":
        grade = replace(grade, rubric=build_rubric(resolved, problem, grade.part, rules))
    if grade.verdict == "in-table":
        grade = _rescale_table_grade(resolved, grade)
    is_acceptable = (
        rules.accepted_entries
        and automatic.is_answer_certain
        and automatic.grade.verdict != "right"
    )
    if grade.rubric and automatic.grade.verdict != "in-table":
        autograded = apply_accepted_answers(grade, printed_part, rules) if is_acceptable else grade
        # An unconfirmed reading of a wrong answer must not count down from full points.
        is_read_as_wrong = autograded.comment.startswith(_WRONG_READING_PREFIX)
        grade = replace(grade, automatic_points=0 if is_read_as_wrong else autograded.points)
    if decisions:
        grade = _apply_decisions(resolved, problem, grade, decisions)
    return apply_accepted_answers(grade, printed_part, rules) if is_acceptable else grade


def _rescale_table_grade(resolved: ResolvedSubmission, grade: PartGrade) -> PartGrade:
    label = grade.part.label
    grade = rescale_grade(resolved, grade, grade.points or 0, get_table_max_points(resolved, label))
    if grade.points is not None:
        return grade
    return replace(grade, answer=_get_displayed_answer(grade.part, resolved.answers[label]) or "")


def _finish_grade(resolved: ResolvedSubmission, grade: PartGrade, revision: int) -> PartGrade:
    """Return `grade` as it counts in the total, with its decision target and scanned page."""
    label = grade.part.label
    if resolved.class_rules:
        grade = apply_suspension(grade, resolved.get_part_rules(label))
    if grade.verdict in ("pending", "by-teacher") or grade.remark:
        grade = replace(grade, target_hash=compute_target_hash(resolved, label), revision=revision)
    if page_id := resolved.page_ids.get(label):
        grade = replace(
            grade,
            page=page_id,
            is_unchecked=label in resolved.unconfirmed_ocr,
            needs_typed_reading=is_possible_correction(resolved.unconfirmed_ocr.get(label, "")),
        )
    return grade


def _is_empty_in_table(resolved: ResolvedSubmission, problem: Problem) -> bool:
    """Return whether the student's row in the instructor's table has no answer to `problem`."""
    answers = (resolved.answers.get(part.label) for part in problem.parts)
    if any(answer and (answer.cell.text or not answer.is_typed) for answer in answers):
        return False
    return not resolved.assigned_pages and any(
        answer.is_typed for answer in resolved.answers.values()
    )


def _autograde_part(resolved: ResolvedSubmission, grader: Autograder, part: Part) -> AutomaticGrade:
    answer = resolved.answers.get(part.label)
    text = _get_displayed_answer(part, answer)
    if grade := _find_grade_without_key(resolved, grader, part, text):
        return AutomaticGrade(grade, is_answer_certain=False)
    ocr_warning = resolved.unconfirmed_ocr.get(part.label)
    return AutomaticGrade(
        _grade_against_key(grader, part, text or "", ocr_warning, answer),
        is_answer_certain=ocr_warning is None or not (ocr_warning or part.is_case_sensitive),
    )


def _find_grade_without_key(
    resolved: ResolvedSubmission, grader: Autograder, part: Part, text: str | None
) -> PartGrade | None:
    """Return the grade of an answer that is held, missing or graded in a table, or else None."""
    problem, answer = grader.problem, resolved.answers.get(part.label)
    points = _parse_table_grade(part, answer)

    def make_pending_grade(reason: str, is_sheet_ambiguous: bool = False) -> PartGrade:
        return PartGrade(
            problem.id,
            part,
            text or "",
            "pending",
            None,
            reason,
            is_sheet_ambiguous=is_sheet_ambiguous,
        )

    if resolved.hold_reason:
        return make_pending_grade(resolved.hold_reason, is_sheet_ambiguous=True)
    if answer and answer.conflicts:
        grader.unresolved_names.append(part.id)
        return make_pending_grade("it was answered differently in two places")
    if part.label in resolved.ambiguous_labels:
        return make_pending_grade("it is not known which sheet was sat", is_sheet_ambiguous=True)
    if points is not None:
        student_cell = answer and answer.student_cell
        student_text = student_cell.text if student_cell else ""
        return PartGrade(problem.id, part, student_text, "in-table", points)
    matches = () if resolved.is_sheet_confirmed else resolved.matches
    if text and (
        match := next(
            (candidate for candidate in matches if problem.number in candidate.problem_numbers),
            None,
        )
    ):
        return make_pending_grade(describe_match(match))
    if text is None:
        is_on_paper = answer and not answer.is_typed
        return make_pending_grade(
            "it may have been handed in on paper" if is_on_paper else "no answer was collected"
        )
    return None


def _grade_against_key(
    grader: Autograder, part: Part, text: str, ocr_warning: str | None, answer: MergedAnswer | None
) -> PartGrade:
    """Return the grade of the answer `text`. `ocr_warning` is None unless it is unconfirmed OCR."""
    problem, kind = grader.problem, get_answer_kind(part)

    def make_pending_grade(reason: str) -> PartGrade:
        return PartGrade(problem.id, part, text, "pending", None, reason)

    # An OCR error rarely gives an accepted answer, so only such handwriting is trusted.
    if ocr_warning or (
        ocr_warning == "" and not kind.has_options and not grader.is_answer_accepted(part)
    ):
        grader.unresolved_names.append(part.id)
        cause = "outside the accepted range" if kind.is_numeric else "not an accepted answer"
        return make_pending_grade(ocr_warning or _WRONG_READING_PREFIX + cause)
    if ocr_warning == "" and part.is_case_sensitive:
        return make_pending_grade("capital letters cannot be told apart in handwriting")
    # A square that is scribbled out can look filled, and a second fill is no sign of a correction.
    has_wrong_option = text not in BLANK_ANSWERS and not set(text) <= set(part.answer)
    if ocr_warning == "" and kind.allows_several and has_wrong_option:
        return make_pending_grade("a wrong option is filled, and it may have been cancelled")
    if not kind.is_autograded:
        if text in BLANK_ANSWERS:
            return PartGrade(problem.id, part, "", "blank", 0)
        if part.solution.expression:
            return grader.grade_expression(part, part.solution.expression)
        return make_pending_grade("a written answer")
    grade = grader.grade_part(part)
    if grade.verdict == "wrong" and _is_possible_table_grade(part, answer):
        return make_pending_grade("it may be your mark, but this column takes the student's words")
    return grade


def _list_applicable_decisions(
    resolved: ResolvedSubmission,
    problem: Problem,
    grade: PartGrade,
    decisions: Sequence[GradeDecision],
) -> list[GradeDecision]:
    """Return the `decisions` that apply to the part's current answer, in order of precedence."""
    part, answer = grade.part, resolved.answers.get(grade.part.label)
    question_hash = compute_question_hash(problem, part)
    answer_hash = compute_target_hash(resolved, part.label).split(" ")[1]
    is_answer_replaced = bool(answer and answer.cell.previous_text)
    # A grade given from paper applies to an answer that is entered later. A 0 does not,
    # because it may have been given for a missing answer.
    is_first_answer = grade.verdict != "in-table" and not is_answer_replaced

    def is_applicable(decision: GradeDecision) -> bool:
        if is_migrated_target(decision.target_hash):
            return is_migrated_grade_applicable(
                decision.target_hash,
                has_answer=_get_displayed_answer(part, answer) is not None,
                is_answer_replaced=is_answer_replaced,
            )
        is_unanswered = decision.target_hash.endswith(compute_answer_only_hash(None))
        target_question, _, target_answer = decision.target_hash.partition(" ")
        return target_question in ("", question_hash) and (
            target_answer == answer_hash
            or (is_unanswered and is_first_answer and decision.points != 0 and not decision.grader)
        )

    return sorted(
        filter(is_applicable, decisions),
        key=lambda decision: decision.target_hash != MigratedTarget.COMPUTED,
    )


def _apply_decisions(
    resolved: ResolvedSubmission, problem: Problem, grade: PartGrade, decisions: Sequence[Decision]
) -> PartGrade:
    """Return `grade` with the graders' applicable grades and comments in `decisions`."""
    grade_decisions = [decision for decision in decisions if isinstance(decision, GradeDecision)]
    applicable = _list_applicable_decisions(resolved, problem, grade, grade_decisions)
    applicable = include_confirmed_reading(applicable, decisions, grade)
    reason = grade.comment
    grade = combine_graders(applicable, partial(_apply_latest_decision, resolved, grade))
    if grade.verdict != "pending" or grade.comment != reason:
        return grade
    outdated = [
        decision
        for decision in grade_decisions
        if decision not in applicable and decision.points is not None
    ]
    if outdated:
        earlier_answer = f'"{outdated[-1].answer}"' if outdated[-1].answer else "no answer"
        grader = outdated[-1].grader or "you"
        reason = f"{reason}; {grader} gave {outdated[-1].value_text} for {earlier_answer}"
        return replace(grade, comment=reason)
    return grade


def _apply_latest_decision(
    resolved: ResolvedSubmission, grade: PartGrade, decisions: Sequence[GradeDecision]
) -> PartGrade:
    """Return `grade` with the latest grade and comment in one grader's `decisions`."""
    remark = next((decision.comment for decision in reversed(decisions) if decision.comment), "")
    grade = replace(grade, remark="" if remark in BLANK_ANSWERS else remark)
    latest = next(
        (decision for decision in reversed(decisions) if decision.grade is not None), None
    )
    if latest and isinstance(latest.grade, UnreadableGrade):
        reason = f'your mark, "{latest.grade.text}", is not a number'
        return replace(grade, verdict="pending", points=None, comment=reason, original_score=None)
    if latest and latest.points is not None:
        return apply_grade_decision(resolved, grade, latest)
    return grade


def apply_grade_decision(
    resolved: ResolvedSubmission, grade: PartGrade, decision: GradeDecision
) -> PartGrade:
    """Return `grade` with the points of `decision`, by the part's current rubric and maximum."""
    points, max_points = decision.points or 0, get_decision_max_points(resolved, decision)
    if grade.is_sheet_ambiguous and max_points != grade.part.points and points:
        return grade  # the maximum to convert to is not known yet
    grade = replace(grade, verdict="by-teacher", comment="", original_score=None)
    item_ids = decision.rubric_item_ids or convert_tick_indexes(decision.rubric_indexes)
    rules = resolved.get_part_rules(grade.part.label)
    if _is_graded_by_rubric(decision, rules):
        rubric_points = compute_rubric_points(grade, item_ids, rules)
        grade = replace(grade, points=rubric_points)
        if rubric_points is None:
            grade = replace(grade, verdict="pending", comment=DELETED_CREDIT_REASON)
    else:
        grade = rescale_grade(resolved, grade, points, max_points)
    ticked_ids = tuple(item.id for item in grade.rubric if item.id in item_ids)
    if grade.points is None:
        return replace(grade, rubric_item_ids=ticked_ids)
    marking_indexes = range(len(grade.part.solution.marking) if ticked_ids else 0)
    return replace(
        grade,
        mistake=grade.mistake if grade.points < grade.part.points else "",
        ticks=tuple(index for index in marking_indexes if format_key_item_id(index) in ticked_ids),
        rubric_item_ids=ticked_ids,
        is_override=decision.is_override and bool(ticked_ids),
        grader=decision.grader,
        decided_at=decision.decided_at,
        is_sheet_ambiguous=False,
    )


def _is_graded_by_rubric(decision: GradeDecision, rules: PartRules) -> bool:
    """Return whether the points of `decision` are the current sum of its rubric items."""
    if decision.rubric_item_ids:
        return not decision.is_override
    return bool(decision.rubric_indexes) and not is_stored_grade_current(
        decision.rubric_indexes,
        [key for key, item in rules.items.items() if item.is_deleted or item.share is not None],
    )
