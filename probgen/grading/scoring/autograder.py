"""Grades one problem automatically, part by part, with follow-through credit."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from msgspec.structs import replace

from probgen.answer_kinds.base import (
    AmbiguousAnswerError,
    Assessment,
    Selection,
    assess_wrong_answer,
)
from probgen.answer_kinds.registry import find_option_kind, get_answer_kind
from probgen.engine.numeric.exact import Real, UndefinedValueError
from probgen.engine.numeric.rounding import (
    compute_decimal_exponent,
    compute_decimal_places,
    find_exact_decimal_places,
    round_value,
)
from probgen.errors import format_list
from probgen.grading.scoring.answer_parser import (
    check_not_converted_by_spreadsheet,
    count_typed_decimals,
    list_possible_original_values,
    parse_number_answer,
)
from probgen.grading.scoring.bank_rounding import find_rounding_difference
from probgen.grading.scoring.follow_through import FollowThroughEvaluator
from probgen.model.grading import BLANK_ANSWERS, PartGrade, Verdict, to_points
from probgen.model.record import Bounds, ExpressionAnswer, Part, Points, Problem

MIN_FILLER_REPEAT_COUNT = 3
"""A wrong number that is repeated in this many parts is filler, not a calculation."""
MAX_INTEGER_EXCESS = 1000
EQUATION_DECIMAL_PLACES = 3
PARTIAL_POINT_DECIMAL_PLACES = 2
STAND_IN_COMMENT = "This follows from the stand-in that the sheet gave."


class Autograder:
    """A grader of one student's answers to one problem, with follow-through credit."""

    def __init__(
        self,
        problem: Problem,
        answers: Mapping[str, str],
        mistake_credit: float = 0,
        copied_labels: Collection[str] = (),
        previous_grader: "Autograder | None" = None,
    ) -> None:
        """Prepare to grade `answers`, which are keyed by part label.

        `copied_labels` identify the answers that match another sheet. `previous_grader` has graded
        the preceding problem of the series.
        """
        self.problem, self.answers = problem, answers
        self.mistake_credit, self.copied_labels = mistake_credit, copied_labels
        self.parts = {part.id: part for part in problem.parts}
        self.student_values: dict[str, Real] = {}
        self.wrong_names: list[str] = []
        self.unresolved_names: list[str] = []
        if previous_grader:
            self._inherit_carried_values(previous_grader)
        self.follow_through = FollowThroughEvaluator(problem, self.parts.values())

    def _inherit_carried_values(self, previous_grader: "Autograder") -> None:
        """Copy the state of each quantity in `problem.carried` from `previous_grader`."""
        for name in self.problem.carried:
            if name not in previous_grader.parts or name in self.parts:
                continue
            self.parts[name] = previous_grader.parts[name]
            if name in previous_grader.student_values:
                self.student_values[name] = previous_grader.student_values[name]
            if name in previous_grader.wrong_names:
                self.wrong_names.append(name)
            if name in previous_grader.unresolved_names:
                self.unresolved_names.append(name)

    def grade_part(self, part: Part) -> PartGrade:
        """Grade a part of an autograded kind. Call it in part order, for follow-through credit."""
        answer = self.answers[part.label]
        grade = PartGrade(self.problem.id, part, answer, "blank", 0)
        if answer in BLANK_ANSWERS:
            return grade
        try:
            assessment, value = self._assess_answer(part, answer)
            if assessment.selection and not any(assessment.selection):
                return grade
            grade = replace(grade, selection=assessment.selection)
            if value is not None:
                self.student_values[part.id] = value
                # Later ranges do not cover a value that only the instructor's tolerance accepts.
                if assessment.credit < 1 or (part.tolerance and value != Real.of(part.answer)):
                    self.wrong_names.append(part.id)
            if assessment.credit == 1:
                return self._apply_assessment(grade, assessment)
            if not self._is_eligible_for_follow_through(part, value):
                return self._apply_assessment(grade, replace(assessment, feedback=""))
            dependencies = self.follow_through.find_part_dependencies(part)
            followed = self._assess_follow_through(part, value, assessment.selection, dependencies)
        except AmbiguousAnswerError as error:
            if part.id not in self.student_values:
                self.unresolved_names.append(part.id)
            return replace(grade, verdict="pending", points=None, comment=str(error))
        if followed.credit == 1:
            points = to_points(part.points)
            return replace(grade, verdict="follows", points=points, comment=followed.explanation)
        if reason := self._find_hold_reason(part, value, dependencies):
            return replace(grade, verdict="pending", points=None, comment=reason)
        best = followed if followed.credit > assessment.credit else assessment
        grade = self._apply_assessment(grade, best)
        # Every wrong option is a known mistake, so only a number earns `mistake_credit`.
        if grade.mistake and get_answer_kind(part).is_numeric:
            return replace(grade, points=to_points(part.points * self.mistake_credit))
        return grade

    def _assess_answer(self, part: Part, answer: str) -> tuple[Assessment, Real | None]:
        """Return the credit of `answer` by the key alone, and the number that it states, if any."""
        kind = get_answer_kind(part)
        if kind.is_numeric:
            value = self._parse_value(part, answer)
            assessment = Assessment(1) if answer == part.answer else _assess_number(part, value)
            return assessment, value
        assessment = kind.assess_answer(part, answer)
        if not assessment.credit and not assessment.selection:
            check_not_converted_by_spreadsheet(answer)
        if part.option_values:
            return assessment, Real.of(part.option_values[assessment.selection[0][0]])
        return assessment, None

    def _apply_assessment(self, grade: PartGrade, assessment: Assessment) -> PartGrade:
        """Return `grade` with the verdict, points and explanations of `assessment`."""
        credit, is_bank = assessment.credit, self.problem.is_question_list
        return replace(
            grade,
            verdict="right" if credit == 1 else "partial" if credit else "wrong",
            points=_compute_points(grade.part, credit),
            comment=assessment.explanation,
            mistake="" if is_bank else assessment.feedback,
            feedback=assessment.feedback if is_bank else "",
        )

    def _find_hold_reason(
        self, part: Part, value: Real | None, dependencies: frozenset[str]
    ) -> str:
        """Return why an answer without full credit needs the instructor's review, or ""."""
        answer = self.answers[part.label]
        if value is not None and get_answer_kind(part).is_numeric:
            if value and _is_correct_as_percentage(part, value):
                return "it is right if it is a percentage"
            if any(
                _is_in_accepted_range(part, candidate)
                for candidate in list_possible_original_values(answer)
            ):
                self.unresolved_names.append(part.id)
                return "a spreadsheet may have made it from the right answer"
            if _is_correct_with_fewer_decimals(part, value, answer):
                return "it is right as far as it goes, but has too few decimals"
            if self.problem.is_question_list and (reason := find_rounding_difference(part, value)):
                return reason
        # Conditions may select the spellings, and the record has only those for the key's numbers.
        if part.spellings and self.wrong_names and not self.problem.is_question_list:
            labels = dict.fromkeys(self.parts[name].label for name in self.wrong_names)
            return f"it may follow from the answer to {format_list(labels)}"
        if unresolved_labels := dict.fromkeys(
            self.parts[name].label for name in self.unresolved_names if name in dependencies
        ):
            self.unresolved_names.append(part.id)
            return f"it may follow from {format_list(unresolved_labels)}, which is unclear"
        return ""

    def is_answer_accepted(self, part: Part) -> bool:
        """Return whether the answer to `part` earns full credit by the key alone."""
        try:
            return self._assess_answer(part, self.answers[part.label])[0].credit == 1
        except AmbiguousAnswerError:
            return False

    def grade_expression(self, part: Part, key: ExpressionAnswer) -> PartGrade:
        """Grade a typed equation or expression against `key`, with follow-through credit."""
        # Importing sympy takes longer than autograding 300 students' numbers.
        from probgen.grading.scoring.expressions import compare_expression, parse_expression_answer

        answer = self.answers[part.label]

        def make_grade(verdict: Verdict, comment: str = "") -> PartGrade:
            points = {"pending": None, "wrong": 0}.get(verdict, part.points)
            return PartGrade(self.problem.id, part, answer, verdict, points, comment)

        ranges = {name: (Real.of(low), Real.of(high)) for name, (low, high) in key.bounds}
        wrong_names = [name for name in self.wrong_names if name in ranges]
        student_ranges = {name: self._get_rounding_range(name) for name in wrong_names}
        try:
            typed = parse_expression_answer(answer, key)
            matches = [compare_expression(typed, key, ranges, answer)]
            if matches == ["same"]:
                return make_grade("right")
            if wrong_names and all(
                self._is_valid_follow_through_input(
                    self.parts[wrong_name], self.student_values[wrong_name]
                )
                for wrong_name in wrong_names
            ):
                matches.append(compare_expression(typed, key, ranges | student_ranges, answer))
        except AmbiguousAnswerError as ambiguity:
            return make_grade("pending", str(ambiguity))
        except UndefinedValueError as error:
            return make_grade("pending", f"it cannot be evaluated: {error}")
        if matches[-1] == "same" and part.label not in self.copied_labels:
            labels = format_list(self.parts[name].label for name in wrong_names)
            return make_grade("follows", f"This follows from your answer to {labels}.")
        if "short" in matches:
            return make_grade("pending", "it is right as far as it goes, but has too few decimals")
        unanswered_names = [name for name in ranges if name not in self.student_values]
        if self.follow_through.find_dependencies(unanswered_names).intersection(
            [*self.wrong_names, *self.unresolved_names]
        ):
            return make_grade("pending", "it may follow from an earlier answer")
        return make_grade("wrong")

    def record_coefficients(self, grade: PartGrade) -> None:
        """Record the coefficients of an equation without full credit, for follow-through."""
        part, key = grade.part, grade.part.solution.expression
        if not key or grade.points == part.points or grade.verdict == "blank":
            return
        typed_values: dict[str, Real] = {}
        with suppress(AmbiguousAnswerError):
            if grade.answer and part.label not in self.copied_labels:
                from probgen.grading.scoring import expressions  # imports sympy

                typed = expressions.parse_expression_answer(grade.answer, key)
                typed_values = expressions.extract_coefficients(typed, key)
        for name, bounds in key.bounds:
            if name in self.student_values:
                continue
            decimal_places = self.follow_through.decimal_places[name] = (
                self.follow_through.decimal_places.get(name) or EQUATION_DECIMAL_PLACES
            )
            self.parts[name] = replace(
                part, id=name, task=replace(part.task, places=decimal_places)
            )
            if name in typed_values:
                self.student_values[name] = typed_values[name]
                if not _is_within_bounds(bounds, typed_values[name]):
                    self.wrong_names.append(name)
            elif part.label not in self.copied_labels:
                self.unresolved_names.append(name)

    def _get_rounding_range(self, name: str) -> tuple[Real, Real]:
        """Return the range of values that round to the student's answer for `name`."""
        half_unit = Real.of(10) ** -(self.parts[name].task.places or 0) / 2
        return self.student_values[name] - half_unit, self.student_values[name] + half_unit

    @cached_property
    def _filler_values(self) -> set[Real]:
        """The wrong values repeated across parts. Parts with equal keys count once."""
        wrong_pairs = set()
        number_parts = [part for part in self.problem.parts if get_answer_kind(part).is_numeric]
        for part in number_parts:
            with suppress(AmbiguousAnswerError):
                if (answer := self.answers.get(part.label, "")) != part.answer:
                    value = self._parse_value(part, answer)
                    if not _is_in_accepted_range(part, value):
                        wrong_pairs.add((value, part.answer))
        counts = Counter(value for value, _ in wrong_pairs)
        return {value for value, count in counts.items() if count >= MIN_FILLER_REPEAT_COUNT}

    def _is_eligible_for_follow_through(self, part: Part, value: Real | None) -> bool:
        """Return whether a wrong answer is neither copied nor a filler value."""
        if part.label in self.copied_labels:
            return False
        return value is None or self.problem.is_question_list or value not in self._filler_values

    def _parse_value(self, part: Part, answer: str) -> Real:
        parsed = parse_number_answer(answer, is_proportion=part.is_proportion)
        if (parsed.alternative_value is not None or parsed.is_scaled) and not _is_in_accepted_range(
            part, parsed.value
        ):
            if parsed.alternative_value is not None and _is_in_accepted_range(
                part, parsed.alternative_value
            ):
                raise AmbiguousAnswerError("it is right by one reading, and wrong by another")
            if parsed.is_scaled:
                raise AmbiguousAnswerError("its unit may change its size")
        return parsed.value

    def _assess_follow_through(
        self, part: Part, value: Real | None, selection: Selection, dependencies: frozenset[str]
    ) -> Assessment:
        """Return the best credit of an answer given the student's earlier answers or stand-ins."""
        student_values = {
            name: number for name, number in self.student_values.items() if name in dependencies
        }
        wrong_names = [name for name in self.wrong_names if name in student_values]
        # A p-value of 0.000 can justify rejection, although no number can follow from it.
        is_usable = (
            self._is_eligible_for_follow_through
            if value is None
            else self._is_valid_follow_through_input
        )
        best = Assessment(0)
        if wrong_names and all(
            is_usable(self.parts[name], student_values[name]) for name in wrong_names
        ):
            labels = format_list(dict.fromkeys(self.parts[name].label for name in wrong_names))
            comment = f"This follows from your answer to {labels}."
            if value is None:
                best = self._assess_options(part, selection, student_values, wrong_names, comment)
            elif self._is_propagated_error(part, value, student_values, wrong_names):
                best = Assessment(1, explanation=comment)
        stand_ins = {
            stand_in_name: Real.of(text)
            for stand_in_name, text in self.problem.stand_ins.items()
            if stand_in_name in dependencies
        }
        if best.credit == 1 or not stand_ins:
            return best
        # Every stand-in is substituted, together with the student's later wrong answers.
        wrong_values = {name: student_values[name] for name in wrong_names} | stand_ins
        if value is None:
            by_stand_ins = self._assess_options(part, selection, wrong_values, [], STAND_IN_COMMENT)
            return by_stand_ins if by_stand_ins.credit > best.credit else best
        if self._is_derived_from_stand_ins(part, value, stand_ins, wrong_values, student_values):
            return Assessment(1, explanation=STAND_IN_COMMENT)
        return best

    def _assess_options(
        self,
        part: Part,
        selection: Selection,
        values: Mapping[str, Real],
        wrong_names: Sequence[str],
        comment: str,
    ) -> Assessment:
        """Return the best credit of `selection` if the conditions are evaluated on `values`."""
        if not (kind := find_option_kind(part)):
            return Assessment(0)
        assessments = (
            kind.assess_follow_through(part, selection, supported)
            for supported in self.follow_through.iter_supported_options(part, values, wrong_names)
        )
        best = max(assessments, key=lambda assessment: assessment.credit, default=Assessment(0))
        return replace(best, explanation=f"{comment} {best.explanation}".strip())

    def _is_propagated_error(
        self,
        part: Part,
        value: Real,
        student_values: Mapping[str, Real],
        wrong_names: Sequence[str],
    ) -> bool:
        """Return whether `value` correctly follows from the answers named in `wrong_names`."""
        if bounds := self.follow_through.find_containing_range(
            part, round_value(value, part.task.places or 0), student_values, wrong_names
        ):
            self._require_nontrivial_step(
                part, bounds, {name: student_values[name] for name in wrong_names}
            )
            return True
        decimal_places = count_typed_decimals(
            self.answers[part.label], is_proportion=part.is_proportion
        )
        is_short = compute_decimal_places(value, 2) <= decimal_places < (part.task.places or 0)
        if is_short and any(
            round_value(result, decimal_places) == value
            for result in self.follow_through.iter_recomputed_values(
                part, student_values, wrong_names
            )
        ):
            raise AmbiguousAnswerError(
                "it follows from an earlier answer, but has too few decimals"
            )
        return False

    def _is_derived_from_stand_ins(
        self,
        part: Part,
        value: Real,
        stand_ins: dict[str, Real],
        wrong_values: dict[str, Real],
        student_values: dict[str, Real],
    ) -> bool:
        rounded_value = round_value(value, part.task.places or 0)
        all_values = student_values | stand_ins
        correct_values = {
            name: all_values[name]
            for name in all_values
            if name in stand_ins or name not in self.wrong_names
        }
        substitutions = (stand_ins, wrong_values, all_values, correct_values)
        return any(
            self.follow_through.find_containing_range(part, rounded_value, substitution, [])
            for substitution in substitutions
        )

    def _is_valid_follow_through_input(self, part: Part, value: Real) -> bool:
        """Return whether `value` is nonzero, plausible, and neither copied nor a filler value."""
        decimal_places = part.task.places or 0
        is_implausible = (
            not decimal_places
            and part.accept
            and abs(value) > abs(Real.of(part.answer)) * 2 + MAX_INTEGER_EXCESS
        )
        return (
            bool(round_value(value, decimal_places))
            and not is_implausible
            and self._is_eligible_for_follow_through(part, value)
        )

    def _require_nontrivial_step(
        self, part: Part, bounds: tuple[Real, Real], wrong_values: Mapping[str, Real]
    ) -> None:
        """Raise AmbiguousAnswerError if repeating a number or guessing gives the answer."""
        (low, high), decimal_places = bounds, part.task.places or 0
        unit, key_value = Real.of(10) ** -decimal_places, self.follow_through.get_key_value(part.id)
        labels = format_list(self.parts[name].label for name in wrong_values)
        for name, number in (*wrong_values.items(), *self.follow_through.iter_input_values(part)):
            is_repeat = low <= round_value(number, decimal_places) <= high
            if is_repeat and abs(self.follow_through.get_key_value(name) - key_value) > unit * 2:
                raise AmbiguousAnswerError(f"it may follow from {labels}, or just repeat a number")
        max_magnitude = max(abs(low), abs(high))
        is_negligible = (
            decimal_places
            and compute_decimal_exponent(max_magnitude) + decimal_places < 1
            and compute_decimal_exponent(key_value) + decimal_places >= 1
        )
        if is_negligible or high - low > max(max_magnitude / 4, unit * 2):
            raise AmbiguousAnswerError(f"it may follow from {labels}, but so would a guess")


def _is_within_bounds(bounds: Bounds | None, value: Real | None) -> bool:
    if value is None or bounds is None:
        return False
    return Real.of(bounds[0]) <= value <= Real.of(bounds[1])


def _is_in_accepted_range(part: Part, value: Real | None) -> bool:
    return _is_within_bounds(part.bounds, value)


def _is_correct_with_fewer_decimals(part: Part, value: Real | None, answer: str) -> bool:
    decimal_places = (
        None if value is None else find_exact_decimal_places(value, (part.task.places or 1) - 1)
    )
    if value is None or decimal_places is None:
        return False
    decimal_places = max(
        decimal_places, count_typed_decimals(answer, is_proportion=part.is_proportion)
    )
    if not compute_decimal_places(value, 2) <= decimal_places < (part.task.places or 0):
        return False
    return any(
        round_value(Real.of(bound), decimal_places) == value
        for bound in (part.answer, *(part.accept or ()))
    )


def _is_correct_as_percentage(part: Part, value: Real) -> bool:
    """Return whether `value` / 100 is accepted by a proportion not rounded to under 3 decimals."""
    is_proportion = part.is_proportion and (part.task.places is None or part.task.places > 2)
    return is_proportion and abs(value) > 1 and _is_in_accepted_range(part, value / 100)


def _assess_number(part: Part, value: Real) -> Assessment:
    """Return full credit in the accepted range, or else that of the best matching mistake."""
    if _is_in_accepted_range(part, value):
        return Assessment(1)
    matches = (mistake for mistake in part.mistakes if _is_within_bounds(mistake.bounds, value))
    mistake = max(matches, key=lambda match: match.credit, default=None)
    return assess_wrong_answer(mistake) if mistake else Assessment(0)


def _compute_points(part: Part, credit: float) -> Points:
    """Return the points of `credit`. Partial points are rounded, so that a total is their sum."""
    points = to_points(part.points * credit)
    if 0 < credit < 1:
        rounded = round_value(Real.of(f"{points:f}"), PARTIAL_POINT_DECIMAL_PLACES)
        return to_points(min(float(rounded), part.points))
    return points
