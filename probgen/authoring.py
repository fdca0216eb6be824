"""The public API for writing a problem type in Python. Built-in types use the same classes."""

from probgen.engine.builder.part_drafts import Option
from probgen.engine.builder.problem_type import Options, problem_type
from probgen.engine.builder.question import Question
from probgen.engine.content import charts
from probgen.engine.content.plot import Axis, Plot
from probgen.engine.formulas.graph import Mistake, Step
from probgen.engine.numeric.exact import Column, Real
from probgen.engine.numeric.random_streams import pick
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.markdown_tables import table
from probgen.topics.common.base.options import DataOptions
from probgen.topics.regression.api import exhibits, parts
from probgen.topics.regression.sampling.study import Study

__all__ = [
    "Axis",
    "Column",
    "DataOptions",
    "Library",
    "Mistake",
    "Option",
    "Options",
    "Plot",
    "Question",
    "Real",
    "Step",
    "Study",
    "charts",
    "exhibits",
    "parts",
    "pick",
    "problem_type",
    "table",
]
