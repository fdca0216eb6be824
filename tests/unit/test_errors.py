"""Tests of `ProbgenError` and its command-line formatting."""

import ast
import pickle
from pathlib import Path
from string import Formatter

import pytest

import probgen
from probgen.errors import (
    ErrorCode,
    ErrorLocation,
    ListMessage,
    OptionName,
    PerInterfaceMessage,
    ProbgenError,
    build_unknown_name_error,
    make_location,
    prepend_error_location,
)


class CustomLimitError(ProbgenError):
    def __init__(self, limit):
        super().__init__("over {limit:g}.", ErrorCode.LIMIT_EXCEEDED, limit=limit)
        self.limit = limit


def test_error_str_returns_template_verbatim_without_parameters():
    error = ProbgenError("plain {text} and {{n}}")
    assert (str(error), error.code) == ("plain {text} and {{n}}", ErrorCode.UNSPECIFIED)


def test_error_str_does_not_expand_braces_in_parameter_value():
    assert str(ProbgenError('no "{name}" in {{n}}', name="{x}")) == 'no "{x}" in {n}'


def test_error_str_uses_cli_message_and_verbatim_option_names():
    advice = PerInterfaceMessage(
        "Set {keys}.", "Tick it.", keys=ListMessage(map(OptionName, ["stand_in", "n"]))
    )
    assert str(ProbgenError(advice)) == "Set stand_in, n."


def test_prepend_error_location_raises_copy_of_same_type_with_locations():
    original = CustomLimitError(5.0)
    outer = ErrorLocation(Path("exam.toml"), line=3, problem="p")
    inner = make_location(Path("data.xlsx"), tab="A", row=2)
    with (
        pytest.raises(CustomLimitError) as caught,
        prepend_error_location(outer),
        prepend_error_location(inner),
    ):
        raise original
    assert (caught.value.locations, caught.value.limit) == ((outer, inner), 5)
    assert str(caught.value) == 'exam.toml, line 3, problem "p": data.xlsx, tab "A", row 2: over 5.'
    assert str(original) == "over 5."


def test_wrap_message_preserves_code_and_location():
    error = ProbgenError("bad {x}.", ErrorCode.CONFLICT, location=Path("a.csv"))
    wrapped = error.wrap_message("{message} Use {flag}.", flag="--as")
    assert (str(wrapped), wrapped.code) == ("a.csv: bad {x}. Use --as.", ErrorCode.CONFLICT)


@pytest.mark.parametrize(
    "error",
    [
        CustomLimitError(5.0),
        build_unknown_name_error("part", "slop", iter(["slope"])),
        ProbgenError(
            PerInterfaceMessage("{key}", "b", key=OptionName("n")), location=Path("a.toml")
        ),
        ProbgenError("{unpicklable}", unpicklable=lambda: None),
    ],
)
def test_error_pickle_round_trip_preserves_type_code_locations_and_text(error):
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), copy.code, copy.locations) == (type(error), error.code, error.locations)
    assert str(copy) == str(error)


def list_template_mismatches(path):
    """Return "path:line" for each call whose template fields differ from its parameters."""
    mismatches = []
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if not isinstance(node, ast.Call):
            continue
        name = ast.unparse(node.func).rpartition(".")[2]
        if not (
            name in ("Message", "PerInterfaceMessage", "wrap_message") or name.endswith("Error")
        ):
            continue
        parameters = {keyword.arg for keyword in node.keywords}
        if name.endswith("Error"):
            parameters.discard("location")
        if name == "wrap_message":
            parameters.add("message")
        templates = node.args[: 2 if name == "PerInterfaceMessage" else 1]
        if not parameters or None in parameters or not templates:
            continue
        if any(isinstance(template, ast.JoinedStr) for template in templates):
            mismatches.append(f"{path}:{node.lineno}")  # An f-string's value may contain braces.
        elif all(isinstance(template, ast.Constant) for template in templates):
            fields = {item[1] for text in templates for item in Formatter().parse(text.value)}
            if fields - {None} != parameters:
                mismatches.append(f"{path}:{node.lineno}")
    return mismatches


def test_message_template_fields_match_parameters_at_every_call_site():
    """Check templates statically, since lazy formatting hides a mismatch at the raise site."""
    paths = Path(probgen.__file__).parent.rglob("*.py")
    assert [site for path in paths for site in list_template_mismatches(path)] == []
