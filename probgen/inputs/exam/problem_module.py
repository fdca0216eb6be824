"""Custom problem types defined in Python, which execute with the user's privileges."""

import ast
import hashlib
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from msgspec.structs import replace

from probgen.engine.builder.part_spec import list_sheet_sources
from probgen.engine.builder.printed_givens import build_authored_problem
from probgen.engine.builder.problem_type import ProblemType
from probgen.engine.builder.quantities import ConstraintError
from probgen.engine.builder.question import Question
from probgen.engine.numeric.exact import UndefinedValueError
from probgen.errors import ErrorCode, ErrorLocation, ProbgenError
from probgen.inputs.exam.image_store import ImageStore
from probgen.inputs.files import read_bytes


@contextmanager
def _translate_author_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (ConstraintError, UndefinedValueError):
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        line = error.lineno if isinstance(error, SyntaxError) else 1
        location = ErrorLocation(path, line=(lines[-1] if lines else line) or 1)
        if isinstance(error, ProbgenError):
            raise error.copy_with_locations(location, *error.locations) from error
        raise ProbgenError(
            "{exception_type}: {cause}",
            ErrorCode.INVALID_VALUE,
            location=location,
            exception_type=type(error).__name__,
            cause=error,
        ) from error


def read_problem_module(path: Path, image_store: ImageStore) -> ProblemType:
    """Execute the Python file at `path`, and return the one problem type that it defines."""
    source = read_bytes(path, 1)
    # Annotations are resolved through sys.modules.
    module_name = f"probgen_problem_{hashlib.sha256(bytes(path.resolve())).hexdigest()[:12]}"
    module = sys.modules[module_name] = ModuleType(module_name)
    module.__file__ = str(path)
    with _translate_author_errors(path):
        exec(compile(source, str(path), "exec"), vars(module))
    problem_types = [
        value
        for value in vars(module).values()
        if isinstance(value, ProblemType) and value.build.__module__ == module_name
    ]
    if len(problem_types) != 1:
        raise ProbgenError(
            'it must define one function under @problem_type("A title"), not {problem_type_count}.',
            ErrorCode.INVALID_VALUE,
            location=path,
            problem_type_count=len(problem_types),
        )

    def build_problem(q: Question, options: Any, library: Any) -> None:
        with _translate_author_errors(path):
            run_build_pass = partial(problem_types[0].build, q, options, library)
            build_authored_problem(
                q, run_build_pass, list_sheet_sources(options.opening, options.parts)
            )

    constants = [
        node.value for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Constant)
    ]
    pictures = image_store.load_referenced_images(constants, path.parent)
    return replace(
        problem_types[0],
        build=build_problem,
        is_custom=True,
        pictures=pictures,
        is_self_contained=False,
    )
