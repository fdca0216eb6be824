"""Conversion of the computed values that an instructor's problem prints into rounded givens."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress

from probgen.engine.builder.quantities import PromotionSpec
from probgen.engine.builder.question import Question
from probgen.engine.builder.visibility import (
    find_hidden_inputs,
    find_missing_inputs,
    find_shown_names,
)
from probgen.engine.formulas.graph import Mistake, Step
from probgen.engine.numeric.exact import Column, Real
from probgen.engine.numeric.rounding import Numeral, is_exactly_representable
from probgen.engine.solutions.worked_steps import format_default_symbol
from probgen.errors import ProbgenError

PRINTED_NAME_SUFFIX = "_printed"


def build_authored_problem(q: Question, build: Callable[[], None], sources: Iterable[str]) -> None:
    """Call `build` to build an instructor's problem on `q`, with printed values as givens.

    A first pass finds the computed values that the sheet prints. If there are any, a second pass
    repeats the same random choices with those values as givens. `sources` is the Markdown that
    the exam file adds to the sheet afterwards.
    """
    q.authorship.is_authored = True
    rng_state = q.rng.get_state(legacy=False)
    # The first pass may yet be rejected by a later requirement, or differ in its rounded values.
    q.authorship.is_trial = True
    build()
    q.authorship.is_trial = False
    later_sources = list(sources)
    if q.opening.draft and q.opening.is_deferred:
        later_sources += q.opening.draft.sentences
    later_names = _find_stated_names(q, later_sources)
    promotions = _plan_promotions(q, later_names)
    if not promotions and not q.authorship.has_trial_error:
        return
    q.reset_content()
    q.authorship.is_authored = True
    q.rng.set_state(rng_state)
    q.quantities.promotions = promotions
    build()
    if any(not is_exact for is_exact in q.quantities.promoted.values()):
        _add_unrounded_alternatives(q, find_shown_names(q) | later_names)


def _find_stated_names(q: Question, sources: Iterable[str]) -> set[str]:
    names: set[str] = set()
    for source in sources:
        # The error is raised, with its location, when the text is printed.
        with suppress(ProbgenError):
            names |= q.text.find_stated_names(source)
    return names


def _plan_promotions(q: Question, later_names: set[str]) -> dict[str, PromotionSpec]:
    evaluator = q.evaluator
    asked = {part.id for part in q.parts.drafts if part.kind == "number"}
    names = {
        *q.quantities.printed_decimal_places,
        *q.printed.columns,
        *q.printed.plotted_names,
        *later_names,
    } & evaluator.graph.steps.keys()
    names -= {*evaluator.givens, *asked}
    shown = find_shown_names(q) | later_names if names else set()
    promotions = {}
    for name in sorted(names):
        step, is_column = evaluator.graph.steps[name], isinstance(evaluator[name], Column)
        inputs = find_hidden_inputs(q, [name], ())
        is_topic_quantity = name not in q.quantities.added_formulas and q.metadata.topic
        has_raw_data = q.series.preceding or (
            inputs <= shown and not inputs.isdisjoint(q.printed.columns)
        )
        if is_topic_quantity and has_raw_data:
            continue  # raw data are the givens, and a fitted line beside them is marked ≈
        if (
            name not in {*q.quantities.printed_decimal_places, *q.printed.columns, *later_names}
            and inputs <= shown
        ):
            continue  # it is only plotted, so the student computes it
        decimal_places = (
            step.places
            if is_column
            else q.quantities.printed_decimal_places.get(
                name, q.quantities.get_decimal_places(name)
            )
        )
        promotions[name] = PromotionSpec(decimal_places, frozenset(inputs))
    return promotions


def rename_inputs(formula: str, new_names: Mapping[str, str]) -> str:
    """Return `formula` with each quantity in `new_names` renamed."""
    return re.sub(
        r"\b[A-Za-z_]\w*\b(?! *\()", lambda match: new_names.get(match[0], match[0]), formula
    )


def extend_step(
    step: Step, *, mistakes: Iterable[Mistake] = (), methods: Iterable[str] = ()
) -> Step:
    """Return a copy of `step` with `mistakes` and `methods` appended."""
    return Step(
        f"{step.name} = {step.formula.source}",
        *step.mistakes,
        *mistakes,
        places=step.places,
        also=step.also,
        methods=(*step.methods, *methods),
        written=step.written,
        branches=step.branches,
    )


def _add_unrounded_alternatives(q: Question, shown: Collection[str]) -> None:
    """Add alternative formulas that use the unrounded values which are derivable from `shown`."""
    steps = q.evaluator.graph.steps
    new_names = {
        name: f"{name}_unrounded"
        for name, is_exact in q.quantities.promoted.items()
        if not is_exact and not find_missing_inputs(q, steps[name].formula.inputs, shown)
    }
    changed = []
    for step in steps.values():
        formula = rename_inputs(step.formula.source, new_names)
        if step.name in new_names:
            changed.append(Step(f"{new_names[step.name]} = {formula}"))
        elif formula != step.formula.source and step.name not in q.evaluator.givens:
            changed.append(extend_step(step, methods=[formula]))
    if changed:
        q.quantities.set_graph(q.evaluator.graph.copy_with_steps(*changed))


def add_printed_givens(q: Question, names: Iterable[str], sources: Iterable[str]) -> dict[str, str]:
    """Add a rounded given for each of `names` that is printed rounded.

    Return a mapping from each original name to the name of its new given. Only an instructor's
    part in a built-in problem uses these givens; built-in parts use the unrounded values.
    `sources` is the sheet's Markdown that has not been rendered yet.
    """
    printed_names, new_names = (
        {*q.quantities.printed_decimal_places, *_find_stated_names(q, sources)},
        {},
    )
    for name in dict.fromkeys(names):
        if (
            name in printed_names
            and name not in q.evaluator.givens
            and isinstance(q.evaluator[name], Real)
        ):
            decimal_places = q.quantities.printed_decimal_places.get(
                name, q.quantities.get_decimal_places(name)
            )
            if not is_exactly_representable(q[name], decimal_places):
                new_name = new_names[name] = name + PRINTED_NAME_SUFFIX
                q.quantities.unrounded_givens[new_name] = q[name]
                q.given(**{new_name: Numeral.from_value(q[name], decimal_places)})
                q.symbols[new_name] = q.symbols.get(name, format_default_symbol(name))
                q.printed.revealed_names.add(new_name)
    return new_names
