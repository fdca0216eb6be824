"""Parts on a study that compares two treatments, and on its scope of inference."""

from probgen.engine.builder.part_drafts import Option
from probgen.engine.content.interpolation import join_sentences
from probgen.topics.common.base.scenario_kinds import ComparisonScenario
from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.describing.part_selection import build_term_choices

KINDS = {
    True: ("An experiment", "In an experiment, the researchers assign the treatments."),
    False: (
        "An observational study",
        "In an observational study, researchers only record what happens.",
    ),
}
SCOPES = {
    (True, True): "Cause and effect, for all {{population}}",
    (False, True): "Cause and effect, but only for {{cases}} like those studied",
    (True, False): "Only an association, for all {{population}}",
    (False, False): "Only an association, and only for {{cases}} like those studied",
}
"""Keyed by whether the cases were randomly sampled, and whether randomly assigned."""
GENERALIZATION_ANSWERS = {
    True: "The {{cases}} were chosen at random, so the result extends to all {{population}}.",
    False: "The {{cases}} volunteered, so the result may not extend to all {{population}}.",
}
CAUSATION_ANSWERS = {
    True: "The {{factor}} was assigned at random and the difference is significant, so there is "
    "convincing evidence that the {{factor}} caused the difference in {{response}}.",
    False: "The {{factor}} was not assigned at random, so we cannot conclude that it caused the "
    "difference in {{response}}: it may be confounded with another variable.",
}
CONFOUNDING = {
    True: (
        "No. The {{factor}} was assigned at random, which tends to balance every other variable "
        "that affects the {{response}} between the two groups.",
        ["Says no, because of the random assignment", "That it balances other variables"],
    ),
    False: (
        "Yes. {{confounding}}",
        ["Links any sensible variable to the explanatory one", "Links it to the response too"],
    ),
}
"""The model answer and rubric items, keyed by whether assignment was random."""
ASSIGNMENT = {
    True: "Random assignment supports cause and effect.",
    False: "Cause and effect needs random assignment.",
}
SAMPLING = {
    True: "A random sample speaks for its whole population.",
    False: "Volunteers may not be typical of the population.",
}


def ask_comparison_parts(context: DatasetContext[ComparisonScenario]) -> None:
    """Choose a sampling and assignment design, and add the opening and parts for it."""
    q, scenario = context.q, context.scenario
    is_sampled, is_assigned = q.varied("scope", list(SCOPES))[0]
    q.metadata.facts |= {"sampled": str(is_sampled).lower(), "assigned": str(is_assigned).lower()}
    q.words["first"], q.words["second"] = scenario.treatments
    selection_text = scenario.sampled if is_sampled else scenario.volunteered
    assignment_text = scenario.assigned if is_assigned else scenario.observed
    context.scenario_text = (
        f"{scenario.story} {selection_text} {assignment_text} {scenario.finding}"
    )

    context.tell()
    q.choice(
        "kind", "What kind of study is this?", build_term_choices(KINDS, is_assigned), shuffle=False
    )
    q.written(
        "variables",
        "Name the explanatory variable, its two levels, and the response variable.",
        "The explanatory variable is the {{factor}} ({{first}} or {{second}}), and the response "
        "is the {{response}}.",
        ["The explanatory variable and its levels", "The response"],
    )
    reasons = join_sentences(CAUSATION_ANSWERS[is_assigned], GENERALIZATION_ANSWERS[is_sampled])
    options = []
    for (is_generalizable, is_causal), text in SCOPES.items():
        is_correct = (is_generalizable, is_causal) == (is_sampled, is_assigned)
        error_explanation = (
            ASSIGNMENT[is_assigned] if is_causal != is_assigned else SAMPLING[is_sampled]
        )
        options.append(Option(text, is_correct, reasons if is_correct else error_explanation))
    q.choice("scope", "What is the most that this study can show?", options, shuffle=False)
    q.written(
        "scope_reason",
        "Can this study show cause and effect, and to whom does its result apply? Explain.",
        reasons,
        ["Cause, from how the treatments were decided", "Reach, from how the cases were chosen"],
        default=False,
    )
    answer, rubric_items = CONFOUNDING[is_assigned]
    q.written(
        "confounder",
        "Could a confounding variable explain the result of this study? If so, name one and "
        "explain how. If not, say why.",
        answer,
        rubric_items,
    )
    _ask_experiment_design_parts(context)


def _ask_experiment_design_parts(context: DatasetContext[ComparisonScenario]) -> None:
    """Add optional written parts on randomization, blinding and blocking."""
    q = context.q
    q.words["half"] = str(int(q["n"]) // 2)
    q.written(
        "randomize",
        "A new experiment on this question will put {{n}} {{cases}} into two groups of equal "
        "size. Describe how to assign them at random.",
        "Number the {{cases}} from 1 to {{n}}, and have a random number generator pick {{half}} "
        "different numbers in that range; assign those {{cases}} to {{first}}, and the rest to "
        "{{second}}.",
        ["A chance process that someone else could carry out", "Which group gets which treatment"],
        default=False,
    )
    q.written(
        "blinding",
        "In an experiment on this question, who could be kept from knowing the treatment? Why "
        "would that help?",
        "{{blinding}}",
        ["Who, in context", "What it guards against"],
        default=False,
    )
    q.written(
        "blocking",
        "In an experiment on this question, what would be worth blocking by? Why?",
        "{{blocking}}",
        [
            "Any sensible variable that is linked to the response",
            "That the comparison would vary less",
        ],
        default=False,
    )
