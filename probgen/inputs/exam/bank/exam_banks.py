"""The bank problems of one exam, which share their files and never repeat a question."""

from collections.abc import Collection
from pathlib import Path

from msgspec.structs import replace

from probgen.engine.builder.problem_type import ProblemType
from probgen.errors import (
    ErrorCode,
    ListMessage,
    OptionName,
    ProbgenError,
    make_location,
    prepend_error_location,
)
from probgen.inputs.banks.cache import load_bank
from probgen.inputs.banks.questions import ChoiceAnswer
from probgen.inputs.banks.reader import Bank
from probgen.inputs.exam.bank.drawing import QuestionDrawer, QuestionPool
from probgen.inputs.exam.bank.options import BANK_TYPE, BankOptions, create_missing_file_error
from probgen.inputs.exam.bank.parts import iter_pictures
from probgen.inputs.exam.bank.problem import BankProblem
from probgen.inputs.exam.bank.selection import select_candidates
from probgen.inputs.exam.image_store import require_total_size_limit


class ExamBanks:
    """The registry of an exam's bank problems, by problem id."""

    def __init__(
        self, directory: Path, seed: str, encoding: str | None, *, has_practice: bool
    ) -> None:
        self._directory, self._seed, self._encoding = directory, seed, encoding
        self._drawer = QuestionDrawer(has_practice=has_practice)
        self._banks: dict[str, Bank] = {}
        self.problems: dict[str, BankProblem] = {}

    def bind_problem_type(
        self, problem_id: str, options: BankOptions, explicit_options: Collection[str]
    ) -> ProblemType:
        """Read the file of `options`, and return a problem type that draws from it."""
        if keys := [key for key in options.unlisted_options if key in explicit_options]:
            raise ProbgenError(
                "a bank does not take {keys}. Choose its questions with {option}, and edit them "
                "in its file.",
                ErrorCode.INVALID_VALUE,
                keys=ListMessage(map(OptionName, keys)),
                option=OptionName("questions"),
            )
        if not options.file.strip():
            raise create_missing_file_error()
        is_new_file = options.file not in self._banks
        if is_new_file:
            self._banks[options.file] = load_bank(self._directory / options.file, self._encoding)
        bank = self._banks[options.file]
        selection = select_candidates(bank.entries, options)
        pool = QuestionPool(selection, options, self._seed)
        self._drawer.add_pool(pool)
        notes = [*bank.notes, *selection.notes] if is_new_file else selection.notes
        problem = self.problems[problem_id] = BankProblem(pool, self._drawer, notes)
        is_multiple_choice = all(
            isinstance(candidate.question.answer, ChoiceAnswer)
            for candidate in selection.candidates
        )
        title = "Multiple choice" if is_multiple_choice else BANK_TYPE.title
        return replace(BANK_TYPE, title=title, build=problem.build_problem)

    def encode_pictures(self, form_index: int, sitting_count: int) -> dict[str, bytes]:
        """Return the image files of every question that a build of `form_index` can print."""
        form_indexes = range(sitting_count) if form_index < sitting_count else [form_index]
        files: dict[str, bytes] = {}
        for pool in self._drawer.pools:
            ids = self._drawer.list_reachable_ids(pool, form_indexes, sitting_count)
            ids.update(self._drawer.draw_public_ids(pool, sitting_count))
            images, path = self._banks[pool.options.file].images, Path(pool.options.file)
            for question in (candidate.question for candidate in pool.sort_candidates(ids)):
                for picture in iter_pictures(question):
                    with prepend_error_location(make_location(f"{path}, {question.position}")):
                        if picture.name not in files:
                            files[picture.name] = images.encode_image(picture.name)
                            require_total_size_limit(files)
        return files
