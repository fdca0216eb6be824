"""The `question` problem type, whose parts are defined in the exam file."""

from probgen.engine.builder.problem_type import Options, ProblemType
from probgen.engine.builder.question import Question
from probgen.errors import ErrorCode, PerInterfaceMessage, ProbgenError

SUMMARY = "A fixed question of your own: written, a number or multiple choice."


def _build_problem(q: Question, options: Options, library: object) -> None:
    q.data_policy.is_fixed = True
    if not options.parts:
        example = (
            '[problem.parts.why]\nprompt = "Why randomize?"\nanswer = "To balance the groups."'
        )
        suggestion = PerInterfaceMessage("For example:\n{example}", "Add one.", example=example)
        raise ProbgenError(
            "a question needs a part. {suggestion}", ErrorCode.MISSING_VALUE, suggestion=suggestion
        )


CUSTOM_QUESTION_TYPE = ProblemType(
    "question", "Question", SUMMARY, Options, _build_problem, is_custom=True
)
