"""The Jinja environment that every markup language shares."""

import pickle
import traceback
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
from jinja2.bccache import Bucket
from jinja2.runtime import Context, Macro
from jinja2.sandbox import SandboxedEnvironment

from probgen import __version__
from probgen.errors import ErrorCode, ProbgenError, format_count, make_location
from probgen.model.document import Figure, Point, Span, Stroke, to_unicode_minus
from probgen.model.record import PREAMBLE_NAME, Part, Problem, Version, format_option_letter
from probgen.writers.files.filenames import make_file_stem
from probgen.writers.markup.student_view import (
    build_continuation_note,
    build_key_blocks,
    format_problem_points,
    get_answer_pictures,
    has_key_entry,
    omit_answer_pictures,
)
from probgen.writers.markup.template_namespaces import LABELS, MEASURES

BYTECODE_CACHE_PATTERN = f"probgen-{__version__}-%s.cache"
MACRO_CACHE_SIZE = 2000


class Markup(str):
    """A string that is already in the target markup language and must not be escaped."""

    __slots__ = ()


def _concat_markup(fragments: Iterable[str]) -> Markup:
    """Join the output of a macro or block as Markup, so that it is not escaped again.

    Jinja's autoescaping supports only HTML. This is the hook that its NativeEnvironment uses.
    """
    return Markup("".join(fragments))


class _OverridingTemplateLoader(jinja2.FileSystemLoader):
    """A loader in which a custom template overrides the built-in template of the same name."""

    def __init__(self, design: Mapping[str, bytes]) -> None:
        super().__init__(str(files("probgen.templates")))
        self.design = design

    def get_source(self, environment: jinja2.Environment, template: str) -> Any:
        if template in self.design:
            return self.design[template].decode(errors="replace"), template, lambda: True
        return super().get_source(environment, template)


class _BytecodeCache(jinja2.FileSystemBytecodeCache):
    """A Jinja bytecode cache that treats a truncated file as a cache miss."""

    def load_bytecode(self, bucket: Bucket) -> None:
        # Jinja handles a damaged header or body, but not a damaged checksum between the two.
        with suppress(EOFError, pickle.UnpicklingError):
            super().load_bytecode(bucket)


class _DirectCallContext(Context):
    """A context that calls macros and probgen's functions without inspecting them.

    Jinja searches each callable for a `pass_context` decorator, which none of these needs.
    """

    def call(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        module_name = getattr(function, "__module__", None) or ""
        if type(function) is not Macro and not module_name.startswith("probgen."):
            return super().call(function, *arguments, **keywords)
        if keywords:
            keywords.pop("_block_vars", None)
            keywords.pop("_loop_vars", None)
        return function(*arguments, **keywords)


def group_strokes_by_style(figure: Figure) -> dict[str, list[tuple[Point, ...]]]:
    """Return the points of each stroke of `figure`, grouped by stroke style."""
    paths: dict[str, list[tuple[Point, ...]]] = {}
    for primitive in figure.marks:
        if isinstance(primitive, Stroke):
            paths.setdefault(primitive.style, []).append(primitive.points)
    return paths


def format_wrong_answers(part: Part) -> str:
    """Return the known mistakes of `part`, with their explanations, as one sentence."""
    return (
        "; ".join(
            f"{to_unicode_minus(mistake.answer)}:\u00a0{mistake.why}" for mistake in part.mistakes
        )
        + "."
    )


def format_accepted_range(part: Part) -> str:
    """Return the accepted range of `part` as "low to high", or "" if it is one value."""
    low, high = part.accept or ("", "")
    return to_unicode_minus(f"{low} to {high}") if low != high else ""


def needs_key_legend(version: Version) -> bool:
    """Return whether the key of `version` has a worked problem or an accepted range."""
    return any(
        not problem.is_question_list or any(part.accept for part in problem.parts)
        for problem in version.problems
    )


def list_key_entries(problem: Problem) -> Sequence[object]:
    """Return each part's `KeyEntry`, or None for a part that a key's template sets by itself."""
    if not any(has_key_entry(problem, part) for part in problem.parts):
        return [None] * len(problem.parts)
    from probgen.writers.questions.key_entries import build_key_entries

    return build_key_entries(problem)


def require_question_macros(design: Mapping[str, bytes], template_name: str, macros: str) -> None:
    """Raise ProbgenError if `design` replaces `template_name` without using `macros`.

    Such a template would print some questions without their options or answer space.
    """
    if template_name in design and macros.encode() not in design[template_name]:
        raise ProbgenError(
            'this template does not use "{macros}", so it cannot print a question bank, a '
            "select-all part or a matching part. Copy the current built-in {template_name} and "
            "repeat your changes in it, or remove your copy.",
            ErrorCode.CONFLICT,
            location=template_name,
            macros=macros,
            template_name=template_name,
        )


class TemplateRenderer:
    """A Jinja environment that escapes every printed value with `render_span`."""

    def __init__(
        self,
        render_span: Callable[[Span], str],
        design: Mapping[str, bytes],
        **template_globals: Any,
    ) -> None:
        @lru_cache(maxsize=8192)
        def escape_value(value: Any) -> str:
            if isinstance(value, int | float):
                return f"{value:g}"
            return (
                "".join(map(render_span, value))
                if isinstance(value, tuple)
                else render_span(str(value))
            )

        self._macro_cache: dict[Hashable, str] = {}
        self.custom_template_names = [
            name for name in design if "/" in name and name != PREAMBLE_NAME
        ]
        # Custom templates are sandboxed, because they may come from an untrusted record.
        self.environment = (
            SandboxedEnvironment if self.custom_template_names else jinja2.Environment
        )(
            loader=_OverridingTemplateLoader(design),
            block_start_string="<%",
            block_end_string="%>",
            variable_start_string="<<",
            variable_end_string=">>",
            comment_start_string="<#",
            comment_end_string="#>",
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            auto_reload=False,
            finalize=lambda value: value if type(value) is Markup else escape_value(value),
            undefined=jinja2.StrictUndefined,
            bytecode_cache=None
            if self.custom_template_names
            else _BytecodeCache(pattern=BYTECODE_CACHE_PATTERN),
        )
        self.environment.concat = _concat_markup  # type: ignore[method-assign]
        if not self.custom_template_names:
            self.environment.context_class = _DirectCallContext
        self.environment.globals |= {
            "accepted": format_accepted_range,
            "answer_pictures": get_answer_pictures,
            "before_answer": omit_answer_pictures,
            "counted": format_count,
            "has_custom_templates": bool(self.custom_template_names),
            "in_key": build_key_blocks,
            "key_entries": list_key_entries,
            "lead_of": build_continuation_note,
            "kind": lambda block: type(block).__name__,
            "measures": MEASURES,
            "letter": format_option_letter,
            "labels": LABELS,
            "logo": next((name for name in design if name in ("logo.png", "logo.jpg")), None),
            "needs_legend": needs_key_legend,
            "points_of": format_problem_points,
            "raw": Markup,
            "reuse": self._call_cached_macro,
            "signed": to_unicode_minus,
            "strokes": group_strokes_by_style,
            "wrong_answers": format_wrong_answers,
            **template_globals,
        }
        # Jinja calls a filter directly, and a global through the much slower Context.call.
        helpers = self.environment.globals | vars(MEASURES)
        helpers["quoted"] = helpers.get("string")  # Jinja has its own `string` filter
        self.environment.filters = {
            name: helper for name, helper in helpers.items() if callable(helper)
        } | self.environment.filters

    def _call_cached_macro(self, macro: Macro, *arguments: Hashable) -> str:
        """Return the output of `macro` for `arguments`, cached across versions."""
        key = macro.name, arguments
        if (markup := self._macro_cache.get(key)) is None:
            if len(self._macro_cache) >= MACRO_CACHE_SIZE:
                self._macro_cache.clear()
            markup = self._macro_cache[key] = macro(*arguments)
        return markup

    def render_template(self, template_name: str, **context: Any) -> str:
        """Render a template, raising ProbgenError for an error in a custom template."""
        try:
            return self.environment.get_template(template_name).render(context)
        except jinja2.TemplateSyntaxError as error:
            raise ProbgenError(
                "{message} Correct the template.",
                ErrorCode.INVALID_SYNTAX,
                location=make_location(error.filename, line=error.lineno),
                message=error.message,
            ) from None
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            custom_frames = [
                frame for frame in frames if frame.filename in self.custom_template_names
            ]
            if not custom_frames or (
                isinstance(error, OSError | ProbgenError)
                and not isinstance(error, jinja2.TemplateError)
            ):
                raise
            location = make_location(custom_frames[-1].filename, line=custom_frames[-1].lineno)
            raise ProbgenError(
                "{error}. Correct the template.",
                ErrorCode.INVALID_VALUE,
                location=location,
                error=error,
            ) from None


def write_assets(design: Mapping[str, bytes], resolve_path: Callable[[str], Path]) -> None:
    """Write the images and packages in `design` to the paths that `resolve_path` returns."""
    for name, content in design.items():
        if "/" not in name and name == make_file_stem(name):
            resolve_path(name).write_bytes(content)
