"""Tests of the errors for guessed, misplaced and misspelled keys."""

from pathlib import Path

import pytest

from probgen.engine.builder.part_spec import OptionSpec, PartSpec
from probgen.engine.builder.problem_type import Options
from probgen.errors import ProbgenError
from probgen.inputs.exam.problem_plots import GridSpec
from probgen.inputs.exam.problem_schema import (
    FormulaSpec,
    GivenSpec,
    ProblemFile,
    ProblemFilePartSpec,
)
from probgen.inputs.toml_file import SourceLocation, convert_table


@pytest.mark.parametrize(
    ("struct_class", "key", "advice"),
    [
        (PartSpec, "choices", "options = "),
        (PartSpec, "Correct", "right = true"),
        (PartSpec, "explanation", "as solution"),
        (PartSpec, "digits", "with places"),
        (PartSpec, "tolerence", 'Did you mean "tolerance"'),
        (PartSpec, "conclusions", "Choose from: prompt"),
        (ProblemFilePartSpec, "conditions", "above the first"),
        (OptionSpec, "correct", "right = true"),
        (ProblemFile, "tolerance", "[[part]]"),
        (FormulaSpec, "tolerance", "[[part]]"),
        (GivenSpec, "min", "range = "),
        (GridSpec, "type", "as kind"),
        (Options, "solution", "[problem.parts."),
    ],
)
def test_unknown_key_error_gives_related_advice(struct_class, key, advice):
    with pytest.raises(ProbgenError) as error:
        convert_table({key: 1}, struct_class, SourceLocation(Path("own.toml"), ()))
    assert advice in str(error.value)
