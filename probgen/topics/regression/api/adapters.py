"""Adaptation of the shared helpers, which take a Question, to take a Study."""

from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from probgen.engine.builder.question import Question
from probgen.topics.regression.sampling.study import Study

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def adapt_to_study(
    function: Callable[Concatenate[Question, Arguments], Result],
) -> Callable[Concatenate[Study, Arguments], Result]:
    """Return a wrapper of `function` that takes a Study in place of its Question."""
    return lambda study, /, *args, **kwargs: function(study.q, *args, **kwargs)
