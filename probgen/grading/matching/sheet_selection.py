"""Selects a student's sheet by its printed code or by the paper that was administered."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from probgen.grading.matching.attempts import AnswerSet
from probgen.grading.matching.papers import ExamPaper, PaperSelection
from probgen.grading.matching.sheet_index import IssuedSheet
from probgen.grading.matching.sheet_matcher import find_best_fitting_sheets
from probgen.model.grading import BY_CODE


class SheetSelection(NamedTuple):
    """The sheets that a student may have taken, and the reason for any ambiguity."""

    sheets: list[IssuedSheet]
    """The sheets, most likely first. There are several only if `ambiguity` is set."""
    ambiguity: Literal["", "no-reply", "contradicted", "undetermined"] = ""


def select_sheet(
    candidates: Sequence[IssuedSheet],
    answers: Mapping[str, str],
    answer_sets: Sequence[AnswerSet],
    paper_selection: PaperSelection,
    paper: ExamPaper | None,
) -> SheetSelection:
    """Return the sheets among one examinee's `candidates` that `answers` may belong to.

    `paper` is the paper that `paper_selection` identifies. If `answers` contradict the selection,
    the result is ambiguous; they never override it.
    """
    first_sheet = candidates[0]
    named_sheet = _find_sheet_in_selected_paper(first_sheet, paper_selection, paper)
    if all(first_sheet.is_equivalent(sheet) for sheet in candidates):
        # Naming a later build applies the points that were changed after the exam.
        is_later = named_sheet and _is_newer_sheet(named_sheet, first_sheet)
        if named_sheet and is_later and named_sheet.has_same_questions(first_sheet, answers):
            return SheetSelection([named_sheet])
        return SheetSelection([first_sheet])

    best_sheets = find_best_fitting_sheets(candidates, answers)
    if not paper_selection.build_code:
        return SheetSelection(list(dict.fromkeys([*best_sheets, *candidates])), "no-reply")
    coded_set = next(
        (
            answer_set
            for answer_set in reversed(answer_sets)
            if answer_set.typed_code_sheet in candidates
        ),
        None,
    )
    coded_sheet = coded_set.typed_code_sheet if coded_set else None
    expected = coded_sheet if paper_selection.build_code == BY_CODE else named_sheet
    if not expected or not any(
        expected.has_same_questions(candidate, answers) for candidate in candidates
    ):
        is_determined = all(best_sheets[0].is_equivalent(sheet) for sheet in best_sheets)
        return (
            SheetSelection(best_sheets[:1])
            if is_determined
            else SheetSelection(best_sheets, "undetermined")
        )
    if not any(expected.has_same_questions(sheet, answers) for sheet in best_sheets):
        return SheetSelection([expected, *best_sheets], "contradicted")
    if coded_set and coded_sheet in best_sheets and not coded_sheet.is_equivalent(expected):
        # A code that differs from its table's other codes was typed by hand. A sheet that was
        # built after the reply may be a make-up, which the reply did not consider.
        is_new = coded_sheet.record_hashes.isdisjoint(paper_selection.record_hashes)
        is_make_up = is_new and not coded_sheet.has_same_questions(expected, answers)
        if is_make_up or coded_set.attributed.has_edited_code:
            return SheetSelection([expected, coded_sheet], "contradicted")
    return SheetSelection([expected])


def _find_sheet_in_selected_paper(
    sheet: IssuedSheet, paper_selection: PaperSelection, paper: ExamPaper | None
) -> IssuedSheet | None:
    """Return the examinee's sheet in the selected build, or else in `paper`, or None."""
    in_build = (
        other for other in sheet.examinee.sheets if paper_selection.build_code in other.codes
    )
    return next(in_build, paper.sheets.get(sheet.examinee) if paper else None)


def _is_newer_sheet(sheet: IssuedSheet, other: IssuedSheet) -> bool:
    return sheet.examinee.sheets.index(sheet) < sheet.examinee.sheets.index(other)
