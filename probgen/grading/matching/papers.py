"""Groups an exam's builds into papers, and resolves which paper was administered."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from probgen.errors import ErrorCode, ProbgenError, format_list
from probgen.grading.decisions import Decision, PaperDecision
from probgen.grading.matching.sheet_index import Examinee, IssuedSheet, RecordSource, SheetIndex
from probgen.model.codes import normalize_code
from probgen.model.grading import BY_CODE, DecisionKeyword, PaperCandidate, SubmissionBatch
from probgen.model.record import Problem


@dataclass(eq=False)
class ExamPaper:
    """A group of builds in which no student has two sheets that are graded differently."""

    sources: list[RecordSource] = field(default_factory=list)
    """The records of the builds, oldest first."""
    sheets: dict[Examinee, IssuedSheet] = field(default_factory=dict)
    """Each examinee's sheet in the newest of those builds that has one."""

    @property
    def code(self) -> str:
        """The code of the paper's first build, which later builds do not change."""
        return self.sources[0].build_code

    def find_conflicts(
        self, sheets: Iterable[IssuedSheet]
    ) -> Iterator[tuple[IssuedSheet, IssuedSheet]]:
        """Yield (this paper's sheet, the given sheet) for each examinee whose sheets differ."""
        for sheet in sheets:
            paper_sheet = self.sheets.get(sheet.examinee, sheet)
            if not paper_sheet.is_equivalent(sheet):
                yield paper_sheet, sheet


class PaperSelection(NamedTuple):
    """The instructor's latest selection of the paper that was administered."""

    build_code: str = ""
    """A build code, `BY_CODE`, or "" if no paper is selected."""
    record_hashes: frozenset[str] = frozenset()
    """The hashes of the records that existed when the selection was made."""
    revision: int = 0


def get_paper_selection(
    batches: Sequence[SubmissionBatch], decisions: Iterable[Decision]
) -> PaperSelection:
    """Return the latest paper selection, from `--build` or the `paper` review item."""
    records = {batch.number: batch.record_hashes for batch in batches}
    selections = [(batch.number, batch.build) for batch in batches if batch.build]
    selections += [
        (decision.batch, decision.resolution)
        for decision in decisions
        if isinstance(decision, PaperDecision) and decision.resolution
    ]
    if not selections:
        return PaperSelection()
    # The sort is stable, so a decision overrides the batch that preceded it.
    batch_number, build_code = sorted(selections, key=lambda selection: selection[0])[-1]
    build_code = "" if build_code is DecisionKeyword.UNDO else build_code
    return PaperSelection(build_code, records.get(batch_number, frozenset()), len(selections))


class PaperIndex:
    """The papers of an exam, indexed by build code."""

    def __init__(self, sheet_index: SheetIndex) -> None:
        self.sheet_index = sheet_index
        self.papers: list[ExamPaper] = []
        """The papers, oldest first."""
        self._by_build: dict[str, ExamPaper] = {}
        for source in reversed(sheet_index.sources.values()):
            sheets = [
                issued_sheet
                for issued_sheet in sheet_index.sheets.values()
                if source.record_hash in issued_sheet.record_hashes
            ]
            paper = self._by_build.get(source.build_code) or self._find_compatible_paper(sheets)
            if not paper:
                self.papers.append(paper := ExamPaper())
            paper.sources.append(source)
            paper.sheets.update({sheet.examinee: sheet for sheet in sheets})
            self._by_build[source.build_code] = paper

    def _find_compatible_paper(self, sheets: Sequence[IssuedSheet]) -> ExamPaper | None:
        for paper in reversed(self.papers):
            shares_examinee = any(sheet.examinee in paper.sheets for sheet in sheets)
            if shares_examinee and not any(paper.find_conflicts(sheets)):
                return paper
        return None

    def get_paper(self, build_code: str) -> ExamPaper | None:
        """Return the paper that contains the build with `build_code`, or None."""
        return self._by_build.get(build_code)

    def parse_paper_code(self, text: str) -> str:
        """Return the build code or `BY_CODE` for `text`, which may also be a sheet code."""
        code = normalize_code(text)
        if code == normalize_code(BY_CODE):
            return BY_CODE
        if code in self._by_build:
            return code
        record_hashes = {
            record_hash
            for sheet in self.sheet_index.find_sheets_by_code(code)
            for record_hash in sheet.record_hashes
        }
        papers = [
            candidate
            for candidate in self.papers
            if any(source.record_hash in record_hashes for source in candidate.sources)
        ]
        if len(papers) == 1:
            return next(
                source.build_code
                for source in papers[0].sources
                if source.record_hash in record_hashes
            )
        cause = "that sheet is in several papers" if papers else "no paper has that code"
        choices = format_list(paper.code for paper in reversed(papers or self.papers))
        raise ProbgenError(
            'the paper cannot be "{text}": {cause}. Choose from: {choices}.',
            ErrorCode.INVALID_VALUE,
            text=text[:20],
            cause=cause,
            choices=choices,
        )

    def list_candidate_papers(self, build_code: str = "") -> list[PaperCandidate]:
        """Return the conflicting papers, newest first; `build_code` is the selected one."""
        options = []
        for index, paper in enumerate(self.papers):
            earlier_conflicts = _find_first_conflicts(paper, reversed(self.papers[:index]))
            conflicts = earlier_conflicts or _find_first_conflicts(paper, self.papers[index + 1 :])
            if not conflicts:
                continue
            sheet, build_metadata = conflicts[0][0], [source.metadata for source in paper.sources]
            record_hashes = {source.record_hash for source in paper.sources}
            sheets = (
                issued_sheet
                for issued_sheet in sheet.examinee.sheets
                if issued_sheet.record_hashes & record_hashes
            )
            codes = _join_alternatives(issued_sheet.metadata.build for issued_sheet in sheets)
            options.append(
                PaperCandidate(
                    code=paper.code,
                    title=_join_alternatives(metadata.title for metadata in build_metadata),
                    date=_join_alternatives(metadata.date for metadata in build_metadata),
                    build_time=paper.sources[0].modified_time,
                    points=sheet.version.points,
                    sheet_count=len(paper.sheets),
                    changes=_describe_changes(earlier_conflicts, len(paper.sheets)),
                    example=f"The sheet of {sheet.owner_name} has the code {codes}.",
                    is_selected=paper is self.get_paper(build_code),
                )
            )
        return options[::-1]


def _join_alternatives(texts: Iterable[str]) -> str:
    """Join the distinct values that a paper's builds have for one field."""
    return " or ".join(dict.fromkeys(filter(None, texts)))


def _find_first_conflicts(
    paper: ExamPaper, others: Iterable[ExamPaper]
) -> list[tuple[IssuedSheet, IssuedSheet]]:
    conflicts = (list(paper.find_conflicts(other.sheets.values())) for other in others)
    return next(filter(None, conflicts), [])


def _describe_changes(
    conflicts: Sequence[tuple[IssuedSheet, IssuedSheet]], sheet_count: int
) -> str:
    """Return a sentence on how the (new, old) sheets in `conflicts` differ, or "" if empty."""
    if not conflicts:
        return ""
    if len(conflicts) < sheet_count:
        return f"Changed for: {format_list((new.owner_name for new, _ in conflicts), 4)}."
    if all(new.has_same_questions(old, new.parts | old.parts) for new, old in conflicts):
        return "Only the points changed."
    problems = {
        (problem.number, _format_problem_numbers(problem))
        for new, old in conflicts
        for label in new.list_differences(old)
        for problem in [(new.parts | old.parts)[label][0]]
    }
    return f"Changed problems: {format_list(numbers for _, numbers in sorted(problems))}."


def _format_problem_numbers(problem: Problem) -> str:
    """Return the number of `problem`, or the range of its questions' numbers."""
    return problem.heading.removesuffix(f". {problem.title}")
