"""The `Question` class, to which a problem type adds its givens, text and parts."""

from collections.abc import Mapping, Sequence
from typing import Any

from numpy.random import RandomState

from probgen.engine.builder.draft_builder import CommonPartArguments, PartDraftBuilder
from probgen.engine.builder.opening import OpeningBuilder
from probgen.engine.builder.part_drafts import Option
from probgen.engine.builder.part_list import PartRegistry
from probgen.engine.builder.printed_values import PrintedValueTracker
from probgen.engine.builder.quantities import ConstraintError, GivenValue, QuantityRegistry
from probgen.engine.builder.question_state import (
    AuthoredContentState,
    DataPolicy,
    Item,
    QuestionMetadata,
    QuestionSettings,
    SolutionStyle,
    VersionIdentity,
)
from probgen.engine.builder.selection.option_parts import OptionLayout, OptionPartBuilder
from probgen.engine.builder.series_context import SeriesState
from probgen.engine.builder.text_renderer import Content, Placeholder, TextRenderer
from probgen.engine.formulas.graph import Evaluator, Step
from probgen.engine.numeric.exact import Real
from probgen.model.record import Points


class Question:
    """A builder of one version of one problem.

    Text is Markdown with placeholders. `{{name}}` is a quantity's value or an entry of `words`,
    `{{=name}}` is the value after = or ≈, `{{sym.name}}` is its symbol, and `{{name|filter}}`
    passes its `Numeral` to the function `words[filter]`.

    The methods and properties are the authoring API. They delegate to the components below, which
    hold all state, and which the engine and the built-in types also use directly.

    Attributes:
        identity: The version's seed components and random streams.
        settings: The exam file's settings for the problem.
        series: The preceding and following problems that share its data.
        data_policy: The rules for resampling and rounding.
        quantities: The givens, formulas and symbols.
        printed: The record of the quantities that the sheet shows.
        text: The Markdown renderer, with its placeholders and glossary.
        opening: The blocks before the first part.
        parts: The available and the asked parts.
        draft_builder: The renderer of new parts.
        authorship: The record of what an instructor wrote.
        metadata: The topic, scenario, facts and notes.
        solution_style: The presentation options of the worked solution.
    """

    def __init__(
        self,
        identity: VersionIdentity,
        settings: QuestionSettings | None = None,
        series: SeriesState | None = None,
    ) -> None:
        self.identity = identity
        self.settings = settings or QuestionSettings()
        self.series = series or SeriesState()
        self.reset_content()

    def reset_content(self) -> None:
        """Discard all content that a problem type has added. The state of `rng` is unchanged."""
        self.series = SeriesState(self.series.preceding, self.series.follow_up_options)
        self.data_policy = DataPolicy()
        self.authorship = AuthoredContentState()
        self.metadata = QuestionMetadata()
        self.solution_style = SolutionStyle()
        self.quantities = QuantityRegistry(self.data_policy, self.series)
        self.printed = PrintedValueTracker(self.quantities)
        self.text = TextRenderer(self.quantities, self.printed, self.settings.pictures)
        is_deferred = bool(self.series.preceding or self.settings.custom_opening)
        self.opening = OpeningBuilder(self.text, self.printed, is_deferred=is_deferred)
        self.parts = PartRegistry(self.settings, self.series, self.quantities)
        self.draft_builder = PartDraftBuilder(
            self.parts, self.quantities, self.printed, self.text, self.authorship
        )

    @property
    def rng(self) -> RandomState:
        """The random number generator of this version."""
        return self.identity.rng

    @property
    def evaluator(self) -> Evaluator:
        """The evaluator of the current givens and formulas."""
        return self.quantities.evaluator

    @property
    def symbols(self) -> dict[str, str]:
        """The TeX symbol of each quantity that does not use its default."""
        return self.quantities.symbols

    @symbols.setter
    def symbols(self, symbols: dict[str, str]) -> None:
        self.quantities.symbols = symbols

    @property
    def words(self) -> dict[str, Placeholder]:
        """The placeholders that are not quantities, by name."""
        return self.text.placeholders

    @words.setter
    def words(self, placeholders: dict[str, Placeholder]) -> None:
        self.text.placeholders = placeholders

    def varied(self, name: str, items: Sequence[Item]) -> list[Item]:
        """Return `items` in this version's order, which is the same on every retry.

        Lettered versions rotate, so that even in a small set each item is first equally often.

        Args:
            name: A name for this choice, which seeds the order.
            items: The items to order.

        Returns:
            A new list of the items.
        """
        return self.identity.shuffle_for_version(name, items)

    def given(self, /, **values: GivenValue) -> None:
        """Set the values that the sheet states.

        Args:
            **values: A number or a column for each name. A string, such as "2.50", keeps its
                trailing zeros.

        Raises:
            ProbgenError: If a value is not a terminating decimal.
        """
        self.quantities.add_givens(values)

    def formulas(self, *steps: Step | str) -> None:
        """Add formulas, replacing any that have the same names.

        Args:
            *steps: `Step` objects, or strings of the form `name = formula`.

        Raises:
            ProbgenError: If a string cannot be parsed.
        """
        self.quantities.add_formulas(steps)

    def __getitem__(self, name: str) -> Real:
        """Return the exact value of the scalar quantity `name`."""
        return self.quantities.evaluator.get_scalar(name)

    def exact(self, name: str) -> Any:
        """Return the exact value of a quantity.

        Args:
            name: The name of a given or a step.

        Returns:
            A sympy expression, or a tuple of them for a column.

        Raises:
            ProbgenError: If `name` cannot be derived from the givens.
        """
        from probgen.engine.formulas.symbolic import SymbolicEvaluator

        self.evaluator.compute_values([name])
        return SymbolicEvaluator(self.evaluator.graph, self.evaluator.givens)[name]

    def require(self, condition: bool | str, constraint: str = "") -> None:
        """Reject this instance unless `condition` is true. An instructor's data is never rejected.

        Args:
            condition: A bool, or text such as "p < alpha".
            constraint: The description to report if no instance satisfies it.

        Raises:
            ConstraintError: If it is false. The generator catches this and retries.
        """
        if self.data_policy.can_redraw and not self.quantities.is_satisfied(condition):
            raise ConstraintError(constraint or str(condition))

    def show(self, *contents: Content, key: Sequence[Content] | None = None) -> None:
        """Append content to the problem's opening.

        Args:
            *contents: Markdown, blocks, or functions that return a block.
            key: The content that the key prints instead. By default it prints `contents`.
        """
        self.opening.add_contents(contents, key)

    def number(
        self,
        name: str,
        prompt: str,
        *,
        points: Points | None = None,
        room: int | None = None,
        default: bool = True,
        exhibit: Sequence[Content] = (),
        remark: str = "",
        credit: str = "",
        key: Sequence[Content] = (),
    ) -> None:
        """Add a part whose answer is the value of a quantity.

        Args:
            name: The quantity, which is also the part's id.
            prompt: The question, in Markdown.
            points: The part's points. By default they are estimated from its steps.
            room: The number of blank lines. By default it is estimated from its steps.
            default: Whether the part is asked when the exam file has no `ask` list.
            exhibit: Content printed after the prompt.
            remark: Markdown printed in the key after the worked steps.
            credit: A note for the grader, printed last in the key.
            key: Content printed in the key after `remark`.

        Raises:
            ProbgenError: If `name` is a given, or is already the id of a part.
        """
        header = CommonPartArguments(name, prompt, points, default, exhibit)
        self.draft_builder.add_number_part(header, room, [remark, *key], credit)

    def written(
        self,
        part: str,
        prompt: str,
        answer: str,
        marking: Sequence[str] = (),
        *,
        points: Points | None = None,
        room: int | None = 1,
        default: bool = True,
        exhibit: Sequence[Content] = (),
        key: Sequence[Content] = (),
        working: Sequence[str] = (),
    ) -> None:
        """Add a manually graded part, whose answer is text, a table or a drawing.

        Args:
            part: The part's id.
            prompt: The question, in Markdown.
            answer: The model answer. The key derives each value that it quotes.
            marking: The rubric items.
            points: The part's points. By default they are estimated.
            room: The minimum number of lines. 0 is a line beside the prompt, and None is no line.
            default: Whether the part is asked when the exam file has no `ask` list.
            exhibit: Content printed after the prompt.
            key: Additional content for the key.
            working: Additional quantities for the key to derive.

        Raises:
            ProbgenError: If `part` is already the id of a part.
        """
        header = CommonPartArguments(part, prompt, points, default, exhibit)
        self.draft_builder.add_written_part(header, answer, marking, room, key, working)

    def expression(
        self,
        part: str,
        prompt: str,
        formula: str,
        variables: Mapping[str, Sequence[str]],
        answer: str = "",
        marking: Sequence[str] = (),
        *,
        points: Points | None = None,
        default: bool = True,
        exhibit: Sequence[Content] = (),
    ) -> None:
        """Add a part whose answer is an expression. Any equivalent form is graded automatically.

        Args:
            part: The part's id.
            prompt: The question, in Markdown.
            formula: The correct expression. Names that are not in `variables` are quantities.
            variables: Each variable's name, mapped to its accepted aliases.
            answer: The model answer. By default it is `formula` with its values substituted.
            marking: The rubric items.
            points: The part's points. By default they are estimated.
            default: Whether the part is asked when the exam file has no `ask` list.
            exhibit: Content printed after the prompt.

        Raises:
            ProbgenError: If `formula` is invalid, or `part` is already the id of a part.
        """
        header = CommonPartArguments(part, prompt, points, default, exhibit)
        self.draft_builder.add_expression_part(header, formula, variables, answer, marking)

    def choice(
        self,
        part: str,
        prompt: str,
        options: Sequence[Option],
        *,
        points: Points | None = None,
        default: bool = True,
        multiple: bool = False,
        show: int | None = None,
        shuffle: bool | None = None,
        exhibit: Sequence[Content] = (),
    ) -> None:
        """Add a multiple-choice or select-all part.

        Args:
            part: The part's id.
            prompt: The question, in Markdown.
            options: The options. Exactly one must be correct, unless `multiple` or `show` is set.
            points: The part's points. By default they are estimated.
            default: Whether the part is asked when the exam file has no `ask` list.
            multiple: Whether the student selects all that apply. An instance is generated again
                unless it has a correct and a wrong option.
            show: The number of options to sample for each version. By default all are printed.
            shuffle: Whether to shuffle the options. By default they are shuffled unless one refers
                to another by its letter.
            exhibit: Content printed after the prompt.

        Raises:
            ProbgenError: If `part` is already the id of a part, or an instructor's part does not
                have exactly one correct option.
            UnintendedDrawError: If two options have the same text. The generator retries.
        """
        header = CommonPartArguments(part, prompt, points, default, exhibit)
        OptionPartBuilder(self.draft_builder, self.rng).add_choice_part(
            header, options, OptionLayout(shuffle, show), is_multiple=multiple
        )

    def matching(
        self,
        part: str,
        prompt: str,
        pairs: Sequence[tuple[str, str]],
        distractors: Sequence[str] = (),
        *,
        points: Points | None = None,
        default: bool = True,
        show: int | None = None,
        shuffle: bool | None = None,
        exhibit: Sequence[Content] = (),
    ) -> None:
        """Add a matching part, which prints as one table.

        Args:
            part: The part's id.
            prompt: The question, in Markdown.
            pairs: Each premise with its correct option, in Markdown. Premises may share an option.
            distractors: Options that match no premise.
            points: The part's points. By default they are estimated.
            default: Whether the part is asked when the exam file has no `ask` list.
            show: The number of pairs to sample for each version. By default all are printed.
            shuffle: False keeps the order of the premises, and sorts the options alphabetically.
            exhibit: Content printed after the prompt.

        Raises:
            ProbgenError: If `part` is already the id of a part, a premise is repeated, or there
                are fewer than 2 or more than 12 premises or options.
        """
        header = CommonPartArguments(part, prompt, points, default, exhibit)
        OptionPartBuilder(self.draft_builder, self.rng).add_matching_part(
            header, pairs, distractors, OptionLayout(shuffle, show)
        )

    def short_text(
        self,
        part: str,
        prompt: str,
        accept: str | Sequence[str],
        answer: str = "",
        *,
        case_sensitive: bool = False,
        points: Points | None = None,
        default: bool = True,
        exhibit: Sequence[Content] = (),
    ) -> None:
        """Add a part whose answer is a word or phrase, which is graded automatically.

        Args:
            part: The part's id.
            prompt: The question, in Markdown.
            accept: The correct spellings, as plain text with placeholders.
            answer: The model answer that the key prints. By default it is the first spelling.
                One of up to five words is accepted too.
            case_sensitive: Whether upper and lower case must match.
            points: The part's points. By default they are estimated.
            default: Whether the part is asked when the exam file has no `ask` list.
            exhibit: Content printed after the prompt.

        Raises:
            ProbgenError: If `part` is already the id of a part, or a spelling is empty.
        """
        header = CommonPartArguments(part, prompt, points, default, exhibit)
        spellings = [accept] if isinstance(accept, str) else accept
        self.draft_builder.add_short_text_part(
            header, spellings, answer, is_case_sensitive=case_sensitive
        )
