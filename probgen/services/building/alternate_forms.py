"""Alternate forms of an exam, for other sections and for make-up exams."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from probgen.engine.generation.freeze import allocate_points, get_part_efforts
from probgen.engine.generation.solved_problem import SolvedProblem
from probgen.errors import (
    ErrorCode,
    ListMessage,
    Message,
    OptionName,
    PerInterfaceMessage,
    ProbgenError,
    ProblemId,
    format_list,
    prepend_error_location,
)
from probgen.inputs.exam.loader import Exam, ProblemEntry, attach_part_efforts
from probgen.model.name_matching import compute_natural_sort_key
from probgen.services.building.answer_leaks import select_non_leaking_problems
from probgen.services.building.recipients import Recipient
from probgen.services.building.versions import generate_problems, select_entries
from probgen.topics.registry import TOPICS
from probgen.writers.registry import list_formats_of_kind

MAX_MAKE_UP_COUNT = 5


def _list_section_groups(exam: Exam, recipients: Sequence[Recipient]) -> list[set[str]]:
    """Return the class sections assigned to each form except the first, the original exam."""
    sittings = exam.settings.sittings
    sections = sorted(
        {recipient.section for recipient in recipients} - {""}, key=compute_natural_sort_key
    )
    if not sittings:
        return []
    with prepend_error_location(exam.location.find_key("sittings")):
        if not sections and any(recipient.student for recipient in recipients):
            hint = PerInterfaceMessage(
                'with roster_columns = { section = "..." }',
                Message("under {option}", option=OptionName("roster_columns")),
            )
            raise ProbgenError(
                "{option} needs each student's section, and the roster gives none. Add a column "
                "headed Section, or name its heading {hint}.",
                ErrorCode.MISSING_VALUE,
                option=OptionName("sittings"),
                hint=hint,
            )
        if isinstance(sittings, bool):
            return [{section.casefold()} for section in sections[1:]]
        listed_sections = [str(section).casefold() for group in sittings for section in group]
        for section in sections:
            if listed_sections.count(section.casefold()) != 1:
                raise ProbgenError(
                    'the section "{section}" must be in one sitting. Correct the list.',
                    ErrorCode.INVALID_VALUE,
                    section=section,
                )
    return [{str(section).casefold() for section in group} for group in sittings[1:]]


class AlternateForms:
    """Equally difficult variants of an exam, with different scenarios, items and numbers."""

    def __init__(self, exam: Exam, recipients: Sequence[Recipient]) -> None:
        self.first_form, self.other_forms = exam, list[tuple[set[str], Exam]]()
        self.used_scenarios: set[str | None] = set()
        self.used_concepts: set[str] = set()
        self.shared_problem_ids: list[str] = []
        """The ids of the problems whose scenario or answers cannot vary between forms."""
        self._first_problems: dict[str, SolvedProblem] = {}
        self._recipients = recipients
        section_groups = _list_section_groups(exam, recipients)
        self._sitting_count = len(section_groups) + 1
        for index, sections in enumerate(section_groups, 1):
            self.other_forms.append((sections, self._create_form(f"sitting {index + 1}", index)))
        if self.other_forms:
            self.first_form = exam.rebuild_context(
                used_scenarios=set(self.used_scenarios),
                used_ideas=set(self.used_concepts),
                sitting_count=self._sitting_count,
            )

    def list_entries(self, recipient: Recipient) -> list[ProblemEntry]:
        """Return the problem entries of `recipient`, from the form for their section."""
        matching_forms = (
            exam for sections, exam in self.other_forms if recipient.section.casefold() in sections
        )
        return select_entries(next(matching_forms, self.first_form), recipient)

    def create_make_up_form(self, number: int) -> Exam:
        """Return the make-up exam with the one-based `number`."""
        if not 1 <= number <= MAX_MAKE_UP_COUNT:
            raise ProbgenError(
                "--make-up cannot be {number}. Choose from 1 to {max_make_up_count}.",
                ErrorCode.LIMIT_EXCEEDED,
                number=number,
                max_make_up_count=MAX_MAKE_UP_COUNT,
            )
        public_problems = [
            solved
            for purpose in ("practice", *list_formats_of_kind("bank"))
            for solved in generate_problems(
                select_non_leaking_problems(self.first_form, purpose).entries, purpose
            ).values()
        ]
        exclusions = {
            "disclosed_scenarios": _collect_scenario_ids(public_problems),
            "disclosed_ideas": self._collect_concept_ids(public_problems),
        }
        *_, exam = (
            self._create_form(f"make-up {index + 1}", self._sitting_count + index, **exclusions)
            for index in range(number)
        )
        return exam

    def _collect_concept_ids(self, solved_problems: Iterable[SolvedProblem]) -> set[str]:
        names = [
            name for solved in solved_problems for name in solved.question.metadata.concept_items
        ]
        bank = self.first_form.library.load_concept_items(TOPICS) if names else {}
        return {bank[name].idea or name for name in names}

    def _track_used_content(self, solved_problems: dict[str, SolvedProblem]) -> None:
        self.used_scenarios |= _collect_scenario_ids(solved_problems.values())
        self.used_concepts |= self._collect_concept_ids(solved_problems.values())

    def _create_form(self, name: str, form_index: int, **exclusions: object) -> Exam:
        first_form = self.first_form
        if not self._first_problems:
            self._first_problems = generate_problems(first_form.entries, "exam")
            self._track_used_content(self._first_problems)
        questions = {
            problem_id: solved.question for problem_id, solved in self._first_problems.items()
        }
        pinned = replace(
            first_form, entries=tuple(map(self._pin_parts_and_points, first_form.entries))
        )
        exam = pinned.rebuild_context(
            f"{first_form.seed} {name}",
            used_scenarios=set(self.used_scenarios),
            used_ideas=set(self.used_concepts),
            first_form_scenarios={
                problem_id: q.metadata.scenario for problem_id, q in questions.items()
            },
            first_form_items={
                problem_id: q.metadata.concept_items
                for problem_id, q in questions.items()
                if q.metadata.concept_items
            },
            alternate_scenarios={},
            form_index=form_index,
            sitting_count=self._sitting_count,
            **exclusions,
        )
        # This selects the scenarios, in order.
        solved_problems = generate_problems(exam.entries, "exam")
        self._track_used_content(solved_problems)
        self.shared_problem_ids = [
            problem_id
            for problem_id, q in questions.items()
            if q.data_policy.is_fixed
            or (
                q.metadata.scenario
                and q.metadata.scenario == solved_problems[problem_id].question.metadata.scenario
            )
        ]
        return attach_part_efforts(exam)

    def _pin_parts_and_points(self, entry: ProblemEntry) -> ProblemEntry:
        """Return `entry` with the first form's parts and points.

        For randomly selected concept items, only the total points are kept.
        """
        if entry.is_bank:
            return entry
        solved = self._first_problems[entry.config.id]
        parts = solved.question.parts.drafts
        points = allocate_points(entry.config.points, parts, get_part_efforts(entry.config, solved))
        if solved.question.metadata.concept_items and not solved.question.data_policy.is_fixed:
            return entry.replace_config(points=sum(points))
        ids = [part.id for part in parts]
        return entry.replace_config(requested_parts=ids, points=dict(zip(ids, points, strict=True)))

    def iter_notes(self) -> Iterator[str | Message]:
        """Yield notes on unmatched sections, and on problems that all forms share."""
        sittings = self.first_form.settings.sittings
        students = [recipient for recipient in self._recipients if recipient.student]
        sections = {recipient.section.casefold() for recipient in students}
        if sittings and students:
            if unassigned := [
                recipient.name or recipient.id for recipient in students if not recipient.section
            ]:
                yield f"Without a section, these get the first sitting: {format_list(unassigned)}."
            listed_sections = (
                [] if sittings is True else [str(name) for group in sittings for name in group]
            )
            if missing_sections := [
                name for name in listed_sections if name.casefold() not in sections
            ]:
                yield Message(
                    "{option} names sections that the roster lacks: {sections}.",
                    option=OptionName("sittings"),
                    sections=format_list(missing_sections),
                )
            elif not self.other_forms:
                yield Message(
                    "{option} has no effect, because all students are in one sitting.",
                    option=OptionName("sittings"),
                )
        if self.shared_problem_ids:
            yield Message(
                "These have your own data, words or items, so every sitting shares them: "
                "{problems}.",
                problems=ListMessage(map(ProblemId, self.shared_problem_ids)),
            )


def _collect_scenario_ids(solved_problems: Iterable[SolvedProblem]) -> set[str | None]:
    return {solved.question.metadata.scenario for solved in solved_problems} - {None}
