"""The `choose-the-procedure` problem type: select the test or interval for a study."""

from functools import partial
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from probgen.engine.builder.part_drafts import Option
from probgen.engine.builder.problem_type import Options, problem_type
from probgen.engine.builder.question import Question
from probgen.engine.content.interpolation import join_sentences
from probgen.engine.numeric.random_streams import pick
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.scenario_kinds import TwoWayScenario
from probgen.topics.planning.designs import (
    DESIGNS,
    get_design,
    list_course_designs,
    resolve_design_name,
)
from probgen.topics.planning.study_descriptions import build_placeholders, choose_scenario

CHOICE_COUNT = 4
WRONG_AIM_EXPLANATIONS = {
    True: "A test decides about a claim, and the aim here is to estimate.",
    False: "An interval estimates, and the aim here is to decide about a claim.",
}
"""Keyed by whether the study needs an interval."""
PARAMETER_PROMPT = (
    "Define that study's parameter in context. For a chi-square or $F$ test, state its null "
    "hypothesis instead."
)
PARAMETER_RUBRIC_ITEMS = {
    False: "In context, and about the population rather than the sample",
    True: "In context, and about the population. Accept either order, or the two defined apart",
}
"""Keyed by whether the parameter is a difference."""


class ChooseTheProcedureOptions(Options, frozen=True, kw_only=True):
    """Options of the `choose-the-procedure` problem type."""

    count: Annotated[int, Meta(ge=1, le=7, description="How many studies.")] = 4


@problem_type("Choosing a procedure")
def choose_the_procedure(q: Question, options: ChooseTheProcedureOptions, library: Library) -> None:
    """Which interval or test each of several studies needs, and its parameter."""
    q.text.glossary, course = library.notation.glossary_pairs, library.notation.name
    q.opening.set_paragraph(
        "For each study, choose the procedure that best suits its aim.",
        "",
        "Assume that the conditions for inference are met.",
    )
    for number, generic_name in enumerate(
        q.varied("designs", list_course_designs(course))[: options.count], 1
    ):
        scenario = choose_scenario(q, library, generic_name)
        samples = scenario.samples if isinstance(scenario, TwoWayScenario) else ""
        name = resolve_design_name(course, generic_name, samples)
        design = get_design(name, samples)
        is_interval = bool(design.interval) and pick(q.rng, (True, False))
        q.metadata.facts[f"procedure_{number}"] = (
            f"{name} interval" if is_interval else f"{name} test"
        )
        study = f"study_{number}"
        q.words[study] = build_placeholders(q, scenario, 3 if name == "anova" else 2)
        aim = (
            f"The aim is to estimate {design.estimate}."
            if is_interval
            else f"The aim is to test whether {design.question}."
        )
        q.text.get_namespace(study)["aim"] = partial(
            q.text.render_inline, _qualify_study_placeholders(aim, study)
        )
        choices = _build_procedure_choices(q, name, course, is_interval=is_interval)
        description = _qualify_study_placeholders("{{s.story}} {{s.aim}}", study)
        q.choice(f"procedure_{number}", description, choices)
        if q.parts.is_asked(f"procedure_{number}"):
            q.parts.drafts[-1].task = replace(q.parts.drafts[-1].task, spare_lines=2)
        q.written(
            f"parameter_{number}",
            join_sentences(
                "" if q.parts.is_asked(f"procedure_{number}") else description, PARAMETER_PROMPT
            ),
            _qualify_study_placeholders(design.parameter, study),
            [PARAMETER_RUBRIC_ITEMS[name in ("paired", "means", "proportions")]],
            default=False,
        )
        q.parts.set_prerequisites(f"procedure_{number}")


def _qualify_study_placeholders(source: str, study: str) -> str:
    """Return `source` with the placeholder prefix `s.` replaced by the namespace `study`."""
    return source.replace("{{s.", "{{" + study + ".")


def _build_procedure_choices(
    q: Question, name: str, course: str, *, is_interval: bool
) -> list[Option]:
    """Return at most CHOICE_COUNT procedure options, with the correct option first.

    If the design has both a test and an interval, the options are test and interval pairs.
    """
    design = DESIGNS[name]
    distractor_names = [
        distractor_name
        for distractor_name in design.distractors
        if distractor_name != "anova" or distractor_name in list_course_designs(course)
    ]
    distractors = [
        DESIGNS[resolve_design_name(course, distractor_name, "one")]
        for distractor_name in distractor_names
    ]
    correct, other = (
        (design.interval, design.test) if is_interval else (design.test, design.interval)
    )
    choices = [Option(correct, True, f"This is for {design.purpose}.")]
    if other:
        choices.append(Option(other, why=WRONG_AIM_EXPLANATIONS[is_interval]))
        distractors = [pick(q.rng, distractors)]
    for distractor in distractors:
        texts = (distractor.test, distractor.interval) if other else (distractor.test,)
        choices += [Option(text, why=f"That is for {distractor.purpose}.") for text in texts]
    return choices[:CHOICE_COUNT]
