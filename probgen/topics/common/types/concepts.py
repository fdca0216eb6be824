"""The `concepts` problem type: selects concept items and adds their parts."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain, zip_longest
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta, defstruct
from msgspec.structs import replace

from probgen.engine.builder.option_order import (
    has_fixed_order,
    shuffle_options,
    sort_by_reference_kind,
)
from probgen.engine.builder.part_drafts import Option
from probgen.engine.builder.problem_type import ProblemType
from probgen.engine.builder.question import Question
from probgen.errors import ErrorCode, ProbgenError, build_unknown_name_error, prepend_error_location
from probgen.topics.common.base.concept_item import ConceptItem, ConceptItemKind
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.options import InferenceFlag, ScenarioOptions
from probgen.topics.common.base.scenario import Scenario
from probgen.topics.common.base.topic import Topic
from probgen.topics.common.context.scenario_context import ScenarioContext

DEFAULT_SAMPLE_SIZE = 46
SUMMARY = "Multiple choice, true or false, matching and short answers. Parts take their items' ids."
ConceptContext = ScenarioContext[Scenario]


class ConceptsOptions(ScenarioOptions, frozen=True, kw_only=True):
    """Options of the `concepts` problem type."""

    can_follow: ClassVar[bool] = True

    count: Annotated[int, Meta(ge=1, le=50, description="How many items to draw.")] = 6
    topics: list[str] | None = None
    kinds: Annotated[
        list[ConceptItemKind] | None, Meta(description="The kinds of item to draw.")
    ] = None
    items: Annotated[list[str] | None, Meta(description="Exactly these items, by id.")] = None
    inference: InferenceFlag = True

    @property
    def has_listed_items(self) -> bool:
        """Whether `items` or `ask` lists the concept items explicitly."""
        return bool(self.items or self.ask)


def create_concepts_type(
    all_topics: Sequence[Topic], scenario_class: type[Scenario]
) -> ProblemType:
    """Return the `concepts` type, whose `topics` option accepts the themes of `all_topics`."""
    themes = [theme for topic in all_topics for theme in topic.themes]
    theme: Any = Literal[tuple(themes)]
    topics_annotation = Annotated[
        list[theme] | None,
        Meta(
            description="The topics to draw from. By default, those of the exam's other problems."
        ),
    ]
    options_class: Any = defstruct(
        "ConceptsOptions",
        [("topics", topics_annotation, None)],
        bases=(ConceptsOptions,),
        kw_only=True,
    )

    def build_problem(q: Question, options: ConceptsOptions, library: Library) -> None:
        if (
            options.items
            and "count" in q.settings.explicit_options
            and options.count != len(options.items)
        ):
            raise ProbgenError(
                "count is {count}, but items lists {item_count}, and all of those are asked. "
                "Remove count, or remove items to have that many drawn.",
                ErrorCode.CONFLICT,
                count=options.count,
                item_count=len(options.items),
            )
        context = ScenarioContext(q, options, library, scenario_class)
        if not isinstance(context.scenario, scenario_class):
            raise ProbgenError(
                "concept items cannot go on from that kind of problem.", ErrorCode.CONFLICT
            )
        q.given(
            n=q.series.preceding.evaluator.givens.get("n", DEFAULT_SAMPLE_SIZE)
            if q.series.preceding
            else DEFAULT_SAMPLE_SIZE
        )
        q.data_policy.is_fixed = options.has_listed_items
        item_bank = library.load_concept_items(_select_topic_ids(all_topics, options, library))
        q.metadata.concept_items = options.items or _select_items(
            context, options, item_bank, themes
        )
        if any(
            item_bank[name].uses_scenario for name in q.metadata.concept_items if name in item_bank
        ):
            context.tell("Some of the parts below refer to this study.")
        else:
            q.metadata.scenario = None
        for name in q.metadata.concept_items:
            _ask_item_by_id(context, name, item_bank)

    return ProblemType("concepts", "Concepts", SUMMARY, options_class, build_problem)


def _select_topic_ids(
    all_topics: Sequence[Topic], options: ConceptsOptions, library: Library
) -> list[str]:
    """Return the ids of the topics to select items from, defaulting to the first topic."""
    if options.items:
        return [topic.id for topic in all_topics]
    requested = {*(options.topics or library.exam_context.type_ids)}
    matching_ids = [
        topic.id
        for topic in all_topics
        if requested.intersection(topic.themes if options.topics else topic.types)
    ]
    return matching_ids or [all_topics[0].id]


def _ask_item_by_id(
    context: ConceptContext, item_id: str, item_bank: Mapping[str, ConceptItem]
) -> None:
    if item_id not in item_bank:
        raise build_unknown_name_error("concept item", item_id, item_bank)
    if item_bank[item_id].design not in (None, context.scenario.design):
        raise ProbgenError(
            'the item "{item_id}" needs a scenario whose design is {design}. Set one.',
            ErrorCode.CONFLICT,
            item_id=item_id,
            design=item_bank[item_id].design,
        )
    context.q.text.glossary = () if item_bank[item_id].verbatim else context.notation.glossary_pairs
    with prepend_error_location(f'item "{item_id}"'):
        _ask_item(context.q, item_id.replace("-", "_").lower(), item_bank[item_id])


def _list_eligible_items(
    context: ConceptContext, options: ConceptsOptions, item_bank: Mapping[str, ConceptItem]
) -> list[str]:
    return [
        item_id
        for item_id, item in item_bank.items()
        if item.kind in (options.kinds or [item.kind])
        and item.topic in (options.topics or [item.topic])
        and (options.inference or not item.inference)
        and item.design in (None, context.scenario.design)
    ]


def _rank_items(
    context: ConceptContext,
    options: ConceptsOptions,
    item_bank: Mapping[str, ConceptItem],
    purpose: str,
) -> dict[str, str]:
    """Return one item id per idea, keyed by idea and interleaved by topic.

    For an exam, items that another problem or the formula sheet answers are excluded.
    """
    eligible_ids = _list_eligible_items(context, options, item_bank)
    item_ids = context.q.identity.shuffle_for_all_versions("items", eligible_ids, purpose)
    topics = context.q.identity.shuffle_for_all_versions(
        "topics", {item_bank[item_id].topic for item_id in item_ids}, purpose
    )
    by_topic = [
        [item_id for item_id in item_ids if item_bank[item_id].topic == topic] for topic in topics
    ]
    by_idea: dict[str, str] = {}

    software_names = context.exam_context.software_names or {context.notation.software}
    for item_id in filter(None, chain(*zip_longest(*by_topic))):
        is_answered = purpose == "exam" and _is_answered_elsewhere(context, item_bank[item_id])
        if (
            item_bank[item_id].is_applicable(context.notation.name, software_names)
            and not is_answered
        ):
            by_idea.setdefault(item_bank[item_id].idea or item_id, item_id)
    return by_idea


def _is_answered_elsewhere(context: ConceptContext, item: ConceptItem) -> bool:
    exam_context = context.exam_context
    is_overlapping = item.overlaps and exam_context.asked_part_ids.intersection(item.overlaps)
    return bool(is_overlapping) or (item.in_formulas and exam_context.has_formulas)


def _select_items(
    context: ConceptContext,
    options: ConceptsOptions,
    item_bank: Mapping[str, ConceptItem],
    themes: Sequence[str],
) -> list[str]:
    """Return the ids of the items to ask, which are the same in every version.

    Practice pages and LMS banks avoid the exam's ideas. If too few items remain in the requested
    topics, items of other topics are added to reach `options.count`.
    """
    q = context.q
    all_topic_options = replace(options, topics=None)

    def select_top_items(items: Mapping[str, ConceptItem], purpose: str) -> dict[str, str]:
        preferred = _rank_items(context, options, items, purpose)
        fallback = _rank_items(context, all_topic_options, items, purpose).items()
        return dict(
            [
                *preferred.items(),
                *((idea, item_id) for idea, item_id in fallback if idea not in preferred),
            ][: options.count]
        )

    exam_context = context.exam_context
    if first_items := exam_context.first_form_items.get(options.id):
        if options.ask:
            return list(first_items)
        if q.identity.purpose == "exam":
            return _select_alternate_items(context, options, item_bank, first_items)
    selected = select_top_items(item_bank, "exam")
    eligible_count = len(_list_eligible_items(context, options, item_bank))
    if eligible_count < options.count or not selected:
        raise ProbgenError(
            "the count is {count}, but these topics and kinds have {available_count} items to "
            "draw. Lower it, or add a topic.",
            ErrorCode.UNSATISFIABLE,
            count=options.count,
            available_count=eligible_count if selected else 0,
        )
    if (preferred_count := len(_rank_items(context, options, item_bank, "exam"))) < options.count:
        q.metadata.notes.append(
            f"only {preferred_count} of these items suit the course and give no other answer "
            "away, so it has those and "
            f"{len(selected) - preferred_count} from other topics."
        )
    if q.identity.purpose != "exam" and not options.ask:
        unused = {
            item_id: item
            for item_id, item in item_bank.items()
            if (item.idea or item_id) not in {*selected, *exam_context.used_ideas}
        }
        non_overlapping = {
            item_id: item
            for item_id, item in unused.items()
            if not context.exam_context.asked_part_ids & {*item.overlaps}
        }
        alternatives = select_top_items(non_overlapping, q.identity.purpose) or select_top_items(
            unused, q.identity.purpose
        )
        q.data_policy.is_fixed, selected = not alternatives, alternatives or selected
    return sorted(selected.values(), key=lambda item_id: themes.index(item_bank[item_id].topic))


def _select_alternate_items(
    context: ConceptContext,
    options: ConceptsOptions,
    item_bank: Mapping[str, ConceptItem],
    first_form_ids: Sequence[str],
) -> list[str]:
    """Return a substitute id for each of `first_form_ids`: a similar item with an unused idea."""
    exam_context = context.exam_context
    unused = {
        item_id: item
        for item_id, item in item_bank.items()
        if (item.idea or item_id) not in exam_context.used_ideas
    }
    remaining = _rank_items(context, replace(options, topics=None, kinds=None), unused, "exam")
    if len(remaining) < len(first_form_ids):
        raise ProbgenError(
            "too few items are left for another sitting. Ask for fewer.", ErrorCode.CONFLICT
        )

    def compute_dissimilarity(original: ConceptItem, idea: str) -> tuple[bool, ...]:
        item = item_bank[remaining[idea]]
        is_other_format = (item.kind, len(item.pairs)) != (original.kind, len(original.pairs))
        is_off_topic = item.topic not in (options.topics or [item.topic])
        return (
            is_off_topic,
            is_other_format,
            idea in exam_context.disclosed_ideas,
            item.topic != original.topic,
        )

    return [
        remaining.pop(min(remaining, key=partial(compute_dissimilarity, item_bank[item_id])))
        for item_id in first_form_ids
    ]


def _ask_item(q: Question, part_id: str, item: ConceptItem) -> None:
    if item.kind == "short":
        q.written(part_id, item.question, item.answer, item.marking)
    elif item.kind == "choice":
        distractors = [Option(option.text, why=option.why) for option in item.wrong]
        options = sort_by_reference_kind([Option(item.answer, True, item.why), *distractors])
        q.choice(part_id, item.question, options, shuffle=not has_fixed_order(options))
    elif item.kind == "true-false":
        options = [
            Option(
                word, word.lower() == item.answer, item.why if word.lower() == item.answer else ""
            )
            for word in ("True", "False")
        ]
        q.choice(part_id, f"True or false? {item.question}", options)
    else:
        options = sort_by_reference_kind(
            [Option(term) for term in (*(pair.match for pair in item.pairs), *item.spare)]
        )
        options = options if has_fixed_order(options) else shuffle_options(q.rng, options)
        terms = list(dict.fromkeys(option.text for option in options))
        meanings = {
            pair.match: f"That goes with “{pair.text.strip().rstrip('.')}”." for pair in item.pairs
        }
        for number, pair in enumerate(item.pairs, 1):
            explanations = meanings | {pair.match: pair.why}
            options = [
                Option(
                    term, term == pair.match, explanations.get(term, "That matches none of these.")
                )
                for term in terms
            ]
            is_first = number == 1 or not q.parts.is_requested(f"{part_id}_{number - 1}")
            prompt_prefix = item.question if is_first else "Match this too."
            q.choice(
                f"{part_id}_{number}",
                f"{prompt_prefix} *{pair.text.strip()}*",
                options,
                shuffle=False,
            )
            if not is_first:
                q.parts.set_prerequisites(f"{part_id}_1")
