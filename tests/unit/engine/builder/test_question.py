"""Tests of the `Question` facade and the state of its components."""

import pytest

from probgen.engine.builder.question import Question
from probgen.engine.builder.question_state import QuestionSettings, VersionIdentity
from probgen.engine.builder.series_context import SeriesContext
from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.random_streams import create_rng
from probgen.errors import ProbgenError

GLOSSARY = (("slope", "gradient"),)


def create_question(**settings):
    q = Question(VersionIdentity(create_rng("test"), "seed", ("p",)), QuestionSettings(**settings))
    q.given(a=2, b=3)
    q.formulas("ratio = a / b")
    return q


def test_render_inline_resolves_placeholders_and_filters_from_words():
    q = create_question()
    q.words |= {"unit": "cm", "length": lambda numeral: f"{numeral} m"}
    assert q.text.render_inline("{{unit}} and {{a|length}}") == ("cm and 2 m",)


def test_show_raises_if_text_placeholder_is_used_as_filter():
    q = create_question()
    q.words["unit"] = "cm"
    with pytest.raises(ProbgenError, match="unit is not a filter"):
        q.show("{{a|unit}}")


def test_show_records_printed_quantity_after_error_in_key_context():
    q = create_question()
    with pytest.raises(ProbgenError):
        q.text.find_stated_names("{{unknown}}")
    q.show("{{ratio}}")
    assert q.printed.statement_counts["ratio"] == 1
    assert q.quantities.printed_decimal_places == {"ratio": 2}


def test_suspend_glossary_restores_glossary_after_error():
    q = create_question()
    q.text.glossary = GLOSSARY
    with pytest.raises(ProbgenError), q.text.suspend_glossary():
        q.show("{{unknown}}")
    assert q.text.apply_glossary("the slope") == "the gradient"


def test_suppress_parts_restores_requests_after_error():
    q = create_question(requested_parts=["ratio"])
    with pytest.raises(ProbgenError), q.parts.suppress_parts():
        q.number("ratio", "Find the ratio.")
        q.show("{{unknown}}")
    assert not q.parts.is_asked("ratio")
    q.number("ratio", "Find the ratio.")
    assert q.parts.is_asked("ratio")


def test_reset_content_clears_components_and_preserves_settings():
    q = create_question(explicit_options={"n"})
    q.words["unit"] = "cm"
    q.show("{{a}} {{unit}}")
    q.number("ratio", "Find the ratio.")
    q.data_policy.can_redraw = False
    q.reset_content()
    assert (q.words, q.evaluator.givens, q.opening.blocks, q.parts.drafts) == ({}, {}, [], [])
    assert not q.printed.statement_counts
    assert q.data_policy.can_redraw
    assert q.settings.explicit_options == {"n"}


def test_series_context_applies_tolerance_to_asked_and_stated_but_not_computed_values():
    evaluator, values = create_question().evaluator, {"ratio": Real.of("0.667")}
    context = SeriesContext(
        None, evaluator, asked_values=values, computed_values=values, stated_values=values
    )
    assert context.has_asked_value("ratio", evaluator)
    assert context.has_stated_value("ratio", evaluator)
    assert not context.has_computed_value("ratio", evaluator)
