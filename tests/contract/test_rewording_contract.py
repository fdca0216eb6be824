"""Tests of reworded prompts, model answers and openings, for every problem type and part."""

import json
import re
from functools import lru_cache

import pytest
from support.helpers import write_exam
from support.variations import NOTATIONS, get_catalogue, list_option_variations

from probgen.engine.content.interpolation import to_plain_text
from probgen.engine.generation.generator import generate_problem
from probgen.errors import ProbgenError
from probgen.inputs.exam.loader import read_exam
from probgen.model.document import Math, Paragraph

TYPES_WITH_OPENING = [entry.id for entry in get_catalogue().types if entry.id != "concepts"]
TYPES = [*TYPES_WITH_OPENING, "concepts"]
"""Module-scoped parameters run in order of index, so that a type's tests share the caches."""
TYPES_WITH_VARYING_MODEL_ANSWER = {"least-squares", "slope-test", "one-mean", "one-proportion"}
"""Types known to have a varying model answer, which keep that test from being vacuous."""
VERSIONS = "ABCDEF"
SUFFIX = " Take care."


def generate_questions(problem, versions=VERSIONS, **settings):
    """Return the Question of each of `versions`. Results are cached across tests."""
    exam_json = json.dumps([problem, settings])
    return [_generate_question(exam_json, version) for version in versions]


@lru_cache(maxsize=1)
def _read_config(exam_json):
    problem, settings = json.loads(exam_json)
    return read_exam(write_exam(problem, **settings)).entries[0].config


@lru_cache(maxsize=512)
def _generate_question(exam_json, version):
    return generate_problem(_read_config(exam_json), "exam", version).question


def get_draft_parts_by_id(question):
    return {part.id: part for part in question.parts.drafts}


def to_markdown(spans):
    """Return Markdown source that renders as the text of `spans`."""
    return "".join(
        to_plain_text((span,))
        if isinstance(span, Math)
        else re.sub(r"([$*_])", r"\\\1", to_plain_text((span,)))
        for span in spans
    )


@lru_cache(maxsize=1)
def list_configurations(type_id):
    return list(generate_configurations(type_id))


def generate_configurations(type_id):
    """Yield (problem, questions, part ids) tuples that cover every part and prompt variant."""
    seen = set()
    for problem in reversed(list_option_variations(type_id)):
        (question,) = generate_questions(problem, "A")
        prompts = {(part, offer.prompt) for part, offer in question.parts.available.items()}
        new_ids = [part for part, _ in prompts - seen]
        if type_id != "concepts":
            new_ids = [part for part in new_ids if part not in ("impossible", "flag")]
            problem = problem | {"parts": {part: {} for part in sorted(new_ids)}}
        if new_ids:
            try:
                questions = generate_questions(problem)
            except ProbgenError:
                del problem["parts"]
                questions = generate_questions(problem)
            ids = [part.id for part in questions[0].parts.drafts if part.id in new_ids]
            seen |= {(part, question.parts.available[part].prompt) for part in ids}
            yield problem, questions, ids


def copy_with_reworded_parts(problem, key, texts):
    edits = {part: {key: text} for part, text in texts.items()}
    return problem | {"parts": problem.get("parts", {}) | edits}


@pytest.mark.parametrize("type_id", TYPES, scope="module")
def test_rewording_rejects_literal_prompt_if_and_only_if_prompt_varies(type_id):
    for problem, questions, part_ids in list_configurations(type_id):
        constant = {}
        for part in part_ids:
            prompts = [get_draft_parts_by_id(question)[part].task.prompt for question in questions]
            assert len({question.parts.available[part].prompt for question in questions}) == 1, part
            if len(set(prompts)) == 1:
                constant[part] = to_markdown(prompts[0])
                continue
            with pytest.raises(ProbgenError, match=rf'"{part}": its prompt must give \{{\{{'):
                generate_questions(
                    copy_with_reworded_parts(problem, "prompt", {part: to_markdown(prompts[0])}),
                    "A",
                )
        reworded = generate_questions(copy_with_reworded_parts(problem, "prompt", constant), "AB")
        for before, after in zip(questions, reworded, strict=False):
            assert [p.solution for p in after.parts.drafts] == [
                p.solution for p in before.parts.drafts
            ]


@pytest.mark.parametrize("type_id", TYPES, scope="module")
def test_rewording_with_all_placeholders_changes_only_prompt_text(type_id):
    notation = NOTATIONS[TYPES.index(type_id) % len(NOTATIONS)]
    for problem, _, _ in list_configurations(type_id):
        originals = generate_questions(problem, "AB", notation=notation)
        sources = {
            p.id: originals[0].parts.available[p.id].prompt + SUFFIX
            for p in originals[0].parts.drafts
        }
        reworded = generate_questions(
            copy_with_reworded_parts(problem, "prompt", sources), "AB", notation=notation
        )
        for before, after in zip(originals, reworded, strict=True):
            assert after.opening.blocks == before.opening.blocks
            for old, new in zip(before.parts.drafts, after.parts.drafts, strict=True):
                assert to_plain_text(new.task.prompt) == to_plain_text(old.task.prompt) + SUFFIX
                assert (new.task.exhibit, new.task.options) == (old.task.exhibit, old.task.options)
                assert (new.solution, new.correct_option_index) == (
                    old.solution,
                    old.correct_option_index,
                )


@pytest.mark.parametrize("type_id", TYPES, scope="module")
def test_rewording_rejects_literal_model_answer_if_answer_varies(type_id):
    varying_answers = []
    for problem, questions, part_ids in list_configurations(type_id):
        for part in part_ids:
            answers = [
                get_draft_parts_by_id(question)[part].solution.answer for question in questions
            ]
            if get_draft_parts_by_id(questions[0])[part].kind == "text" and len(set(answers)) > 1:
                varying_answers.append((problem, part, to_markdown(answers[0])))
    assert varying_answers or type_id not in TYPES_WITH_VARYING_MODEL_ANSWER
    for problem, part, answer in varying_answers:
        with pytest.raises(ProbgenError, match=rf'"{part}": .*\{{\{{'):
            generate_questions(copy_with_reworded_parts(problem, "answer", {part: answer}), "A")


@pytest.mark.parametrize("type_id", TYPES_WITH_OPENING, scope="module")
def test_rewording_rejects_literal_opening_if_opening_varies(type_id):
    for problem in list_option_variations(type_id):
        questions = generate_questions(problem)
        openings = [
            question.opening.blocks[question.opening.draft.block_index] for question in questions
        ]
        assert isinstance(openings[0], Paragraph)
        copied = problem | {"opening": to_markdown(openings[0].text)}
        if questions[0].metadata.scenario:
            copied["scenario"] = questions[0].metadata.scenario
        if len(set(openings)) > 1:
            with pytest.raises(ProbgenError, match=r"opening: .*\{\{"):
                generate_questions(copied, "A")
        else:
            (question,) = generate_questions(copied, "A")
            assert [p.solution for p in question.parts.drafts] == [
                p.solution for p in questions[0].parts.drafts
            ]


@pytest.mark.parametrize("type_id", TYPES_WITH_OPENING, scope="module")
def test_part_asked_alone_prints_every_input_of_its_answer(type_id):
    for problem, _, part_ids in list_configurations(type_id):
        for part_id in part_ids:
            answers_by_sheet = {}
            questions = generate_questions(problem | {"ask": [part_id], "parts": {}}, "ABC")
            for q in questions:
                (part,) = q.parts.drafts
                blocks = (*q.opening.blocks, *part.task.exhibit)
                sheet = repr(
                    (
                        blocks,
                        part.task.prompt,
                        sorted(map(to_plain_text, part.task.options)),
                        q.printed.columns,
                    )
                )
                answer = part.task.options[part.correct_option_index :][:1] or part.solution.answer
                answer = q[part_id] if part.kind == "number" else answer
                assert answers_by_sheet.setdefault(sheet, answer) == answer, part_id
                if all(isinstance(block, Paragraph) for block in blocks):
                    inputs = {
                        n
                        for step in q.evaluator.list_steps(part.target_names)
                        for n in step.formula.inputs
                    }
                    unstated = (inputs & q.evaluator.givens.keys()) - {
                        *+q.printed.statement_counts,
                        *q.printed.revealed_names,
                        "k",
                    }
                    if q.printed.columns:
                        unstated.discard("n")
                    for name in unstated:
                        assert len({candidate[name] for candidate in questions}) == 1, (
                            part_id,
                            name,
                        )
