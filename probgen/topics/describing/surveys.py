"""Parts on a survey's population, sampling method and sources of bias."""

from probgen.engine.builder.part_drafts import Option
from probgen.topics.common.base.scenario_kinds import SurveyScenario
from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.describing.part_selection import build_term_choices

METHODS = {
    "simple": (
        "Simple random",
        "In a simple random sample, every set of that size has the same chance.",
    ),
    "stratified": ("Stratified", "A stratified sample takes some at random from every group."),
    "cluster": (
        "Cluster",
        "A cluster sample takes all the members of some groups, picked at random.",
    ),
    "systematic": ("Systematic", "A systematic sample goes at fixed steps from a random start."),
    "convenience": ("Convenience", "A convenience sample takes those who are easiest to reach."),
    "voluntary": ("Voluntary response", "In a voluntary sample, people choose to take part."),
}
BIASES = {
    "undercoverage": ("Undercoverage", "Undercoverage gives part of the population no chance."),
    "nonresponse": ("Nonresponse", "In nonresponse, many who were chosen give no answer."),
    "response": ("Response bias", "In response bias, the way of asking draws untrue answers."),
}
SECOND_SURVEY = "A second survey has the same aim. {{flaw}}"


def ask_survey_parts(context: DatasetContext[SurveyScenario]) -> None:
    """Choose a sampling method and a bias, and add the opening and parts for them."""
    q, scenario = context.q, context.scenario
    # The description of a stratified sample would reveal the answer to the part "strata".
    methods = [
        method_name
        for method_name in scenario.methods
        if method_name != "stratified" or not q.parts.is_requested("strata", default=False)
    ]
    method = q.metadata.facts["method"] = q.varied("method", methods)[0]
    bias = q.metadata.facts["bias"] = q.varied("bias", list(scenario.flaws))[0]
    q.words |= {"flaw": scenario.flaws[bias].text, "effect": scenario.flaws[bias].effect}
    context.scenario_text = f"{scenario.story} {scenario.methods[method]}"

    context.tell()
    q.choice(
        "population",
        "What is the population?",
        [
            Option("All {{population}}", True, "The study wants to know about all of these."),
            Option("The {{n}} {{cases}} in the study", why="These are the sample."),
            Option("All {{wider}}", why="The study does not ask about so wide a group."),
        ],
    )
    q.written(
        "parameter",
        "What is the parameter, and what is the statistic?",
        "The parameter is {{parameter}}, and the statistic is the corresponding value for the "
        "{{n}} {{cases}} in the sample.",
        ["The parameter, for the population", "The statistic, for the sample"],
        default=False,
    )
    q.choice(
        "method", "What kind of sample is this?", build_term_choices(METHODS, method), shuffle=False
    )
    q.written(
        "strata",
        "Name a variable by which such a survey could be stratified. Why would that give a better "
        "estimate than a simple random sample?",
        "{{strata}}",
        [
            "Any sensible variable, and how it is linked to the answers",
            "That the estimate would vary less",
        ],
        default=False,
    )
    q.choice(
        "bias",
        f"{SECOND_SURVEY} What is the main source of bias in this second survey?",
        build_term_choices(BIASES, bias),
        shuffle=False,
    )
    question = "Is the second survey's estimate likely to be too high or too low? Explain."
    q.written(
        "bias_effect",
        question if q.parts.is_asked("bias") else f"{SECOND_SURVEY} {question}",
        "{{effect}}",
        ["How those in the sample, or their answers, differ", "The direction of the error"],
    )
    q.parts.set_prerequisites("bias")
