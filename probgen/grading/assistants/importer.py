"""Imports assistants' saved files as decisions, in any order and any number of times."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime

from msgspec.json import encode
from msgspec.structs import replace

from probgen.errors import format_count, format_list
from probgen.grading.assistants.store import AssistantStore, ImportedGrade
from probgen.grading.decisions import GradeDecision
from probgen.grading.gradebook import Gradebook
from probgen.grading.results import DELETED_CREDIT_REASON, compute_target_hash
from probgen.grading.rubrics.class_actions import is_decided_for_class
from probgen.grading.submission_resolver import SubmissionResolver
from probgen.model.assistants import AssistantFile, IssuedAnswer, SavedGrade
from probgen.model.grading import BLANK_ANSWERS, DecisionKeyword, StudentResult


@dataclass
class _FileOutcome:
    """What became of the grades in one file."""

    file: AssistantFile
    answers: list[IssuedAnswer] = field(default_factory=list)
    """The answers for which the file has the assistant's latest grade."""
    new_answers: list[IssuedAnswer] = field(default_factory=list)
    """Those of `answers` whose grade had not been imported before."""
    retracted_count: int = 0
    comment_count: int = 0
    """The number of new comments on answers that the assistant has not graded."""
    outdated_count: int = 0
    unknown_count: int = 0


class AssistantFileImporter:
    """An importer that keeps, for each assistant and answer, the grade that was given last."""

    def __init__(self, gradebook: Gradebook) -> None:
        self._gradebook, self._store = gradebook, AssistantStore(gradebook)
        self._outcomes: list[_FileOutcome] = []
        self.rejections: list[str] = []
        """A message for each file of which nothing was imported."""

    def import_files(self, files: Iterable[AssistantFile]) -> None:
        """Store the grades in `files` that are newer than the stored ones, without committing."""
        for file in sorted(files, key=lambda file: (file.content.saved_at, file.name)):
            issued_answers = self._store.load_issued_answers(file.content.assistant)
            if file.content.gradebook_id != self._store.gradebook_id:
                self.rejections.append(
                    f"{file.name}: it holds an assistant's marks for another exam or mark book "
                    f'("{file.content.title[:80]}"). Add it to the one that it came from.'
                )
            else:
                self._outcomes.append(self._import_file(file, issued_answers))

    def _import_file(
        self, file: AssistantFile, issued_answers: dict[str, IssuedAnswer]
    ) -> _FileOutcome:
        content, outcome = file.content, _FileOutcome(file)
        imported_grades = self._store.load_imported_grades(content.assistant)
        source_files = {}
        for grade in content.grades:
            if not (answer := issued_answers.get(grade.answer_id)):
                outcome.unknown_count += 1
                continue
            previous = imported_grades.get(grade.answer_id)
            if previous and _get_sort_key(grade) < _get_sort_key(previous.grade):
                outcome.outdated_count += 1
                continue
            if grade.points is not None:
                outcome.answers.append(answer)
            if not previous or previous.grade != grade:
                decision = self._create_decision(file, grade, answer)
                if grade.points is not None:
                    outcome.new_answers.append(answer)
                elif previous and previous.grade.points is not None:
                    outcome.retracted_count += 1
                    decision = replace(decision, grade=DecisionKeyword.UNDO)
                elif decision.comment:
                    outcome.comment_count += 1
                self._gradebook.add_decision(decision)
            elif content.saved_at > previous.saved_at:
                # A grade is credited to the newest file that has it, whichever came first.
                source_files[answer.key, answer.label, _format_time(grade.decided_at)] = file.name
            else:
                continue
            imported_grades[grade.answer_id] = ImportedGrade(grade, content.saved_at)
        self._store.save_imported_grades(content.assistant, imported_grades)
        self._gradebook.update_source_files(
            {
                index: name
                for index, decision in enumerate(self._gradebook.decisions)
                if decision.grader == content.assistant
                and (name := source_files.get((decision.key, decision.label, decision.decided_at)))
            }
        )
        return outcome

    def _create_decision(
        self, file: AssistantFile, grade: SavedGrade, answer: IssuedAnswer
    ) -> GradeDecision:
        comment = grade.comment.strip()
        return GradeDecision(
            student=answer.student,
            key=answer.key,
            label=answer.label,
            target_hash=answer.target_hash,
            answer=answer.answer,
            batch=self._gradebook.last_batch_number,
            grader=file.content.assistant,
            decided_at=_format_time(grade.decided_at),
            source_file=file.name,
            grade=grade.points,
            max_points=grade.max_points,
            rubric_item_ids=grade.rubric_item_ids,
            is_override=grade.is_override,
            comment="" if comment in BLANK_ANSWERS else comment,
        )

    def iter_notes(
        self, resolver: SubmissionResolver, student_results: Iterable[StudentResult]
    ) -> Iterator[str]:
        """Yield what each file added, and name each of its grades that does not apply."""
        if not self._outcomes:
            return
        grades = {
            (result.id, grade.part.label): grade
            for result in student_results
            for grade in result.marks
        }
        for outcome in self._outcomes:
            name, assistant = outcome.file.name, outcome.file.content.assistant
            changed, overruled, superseded, lapsed = [], [], [], []
            uncounted_answers = set()
            for answer in outcome.answers:
                resolved = resolver.find_submission(answer.key)
                grade = grades.get((resolved.examinee.id, answer.label)) if resolved else None
                description = f"{answer.label} of {answer.student}"
                given_grades = grade.grader_grades if grade else ()
                given = next((other for other in given_grades if other.grader == assistant), None)
                if not (resolved and grade) or (
                    compute_target_hash(resolved, answer.label) != answer.target_hash
                ):
                    if not given:  # Otherwise they have graded the present answer too.
                        changed.append(description)
                        uncounted_answers.add(answer)
                elif is_decided_for_class(grade):
                    superseded.append(description)
                    uncounted_answers.add(answer)
                elif not given and grade.comment == DELETED_CREDIT_REASON:
                    lapsed.append(description)
                    uncounted_answers.add(answer)
                elif given and given.is_overruled and given.points != grade.points:
                    overruled.append(description)
            yield _describe_counts(outcome, uncounted_answers)
            if superseded:
                yield (
                    f"{name}: a change for the whole class decides these answers, so the marks by "
                    f"{assistant} do not count: {format_list(superseded, 30)}."
                )
            if lapsed:
                yield (
                    f"{name}: the rubric item that {assistant} ticked has been deleted, so these "
                    f"answers wait again: {format_list(lapsed, 30)}."
                )
            if changed:
                yield (
                    f"{name}: these answers have changed since {assistant} was given them, so "
                    f"the marks for them do not count: {format_list(changed, 30)}."
                )
            if overruled:
                yield (
                    f"{name}: your later decision stands in place of the mark by {assistant} for "
                    f"{format_list(overruled, 30)}."
                )


def _describe_counts(outcome: _FileOutcome, uncounted_answers: set[IssuedAnswer]) -> str:
    uncounted_count = sum(answer in uncounted_answers for answer in outcome.new_answers)
    counts = (
        (len(outcome.new_answers) - uncounted_count, "new mark"),
        (uncounted_count, "uncounted mark"),
        (outcome.retracted_count, "retracted mark"),
        (outcome.comment_count, "new comment"),
    )
    phrases = (format_count(count, noun) for count, noun in counts if count)
    new_text = " and ".join(phrases) or "nothing new"
    text = f"{outcome.file.name}: {new_text} from {outcome.file.content.assistant}."
    if outcome.outdated_count:
        text += f" A later file has replaced {outcome.outdated_count} of its marks."
    if outcome.unknown_count:
        text += (
            f" Not taken: {format_count(outcome.unknown_count, 'mark')} for answers that this mark "
            "book has not given out. If it was restored from a copy, write the assistant's file "
            "again, and then add this one."
        )
    return text


def _get_sort_key(grade: SavedGrade) -> tuple[datetime, bytes]:
    """Return a key that orders grades by time, and simultaneous ones by content."""
    return grade.decided_at, encode(grade)


def _format_time(time: datetime) -> str:
    return time.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
