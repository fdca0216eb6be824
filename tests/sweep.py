"""Build seeded random exams: python tests/sweep.py FIRST_SEED COUNT

Each exam has valid option values, and may have text overrides and data files. It must either
build, or be rejected with a message that names a key that causes the error.
"""

import re
import sys
import tempfile
import traceback
from contextlib import chdir
from pathlib import Path
from random import Random

from msgspec import inspect
from msgspec.structs import fields
from support.helpers import write_exam, write_file
from support.variations import NOTATIONS, get_catalogue

import probgen
from probgen.engine.builder.problem_type import Options
from probgen.inputs.exam.config_probe import build_base_question
from probgen.inputs.exam.loader import read_exam
from probgen.topics.registry import get_built_in_type

NUMBERS = {
    "alpha": [0.01, 0.05, 0.1],
    "confidence": [0.9, 0.95, 0.99],
    "n": [6, 8, 12, 20, 30, 45, 100, 200],
    "count": [1, 2, 4],
    "predictors": [1, 2, 3],
    "groups": [3, 4],
}
COLUMNS = {
    "line": {"x": "Hours", "y": "Score"},
    "sample": {"x": "Score"},
    "pairs": {"x": "Score", "y": "Retest"},
    "groups": {"x": "Score", "by": "Site"},
    "categories": {"x": "Site"},
    "table": {"x": "Passed", "by": "Site"},
}


def write_data_file(random, name, group_count):
    """Write a CSV dataset with a random row count, skew, ties and outliers."""
    sites = random.sample(["NY", "LA", "DC", "North wing"], group_count)
    slope, noise = random.choice([-3, 0, 0.4, 5]), random.choice([0.5, 4, 20])
    sample_error = random.choice([random.normalvariate, random.lognormvariate])
    decimal_places, rows = random.choice([0, 1, 2]), ["Hours,Score,Retest,Site,Passed"]
    for index in range(random.choice([8, 14, 25, 40, 120])):
        hours = random.randint(1, 20)
        score = (
            100 + slope * hours + noise * sample_error(0, 1) * (30 if random.random() < 0.02 else 1)
        )
        retest = score + random.normalvariate(1, 3)
        passed = "Yes" if index % 3 == 0 or random.random() < 0.4 else "No"
        site = sites[index % group_count]
        rows.append(
            f"{hours},{score:.{decimal_places}f},{retest:.{decimal_places}f},{site},{passed}"
        )
    write_file(name, "\n".join(rows))


def list_option_values(name, kind):
    """Return the valid values to try for the option `name` of msgspec type `kind`."""
    match kind:
        case inspect.Metadata(inner):
            return list_option_values(name, inner)
        case inspect.UnionType(types):
            return [value for member in types for value in list_option_values(name, member)]
        case inspect.LiteralType(values):
            return list(values)
        case inspect.BoolType():
            return [True, False]
        case inspect.IntType() | inspect.FloatType():
            low, high = kind.ge or 0, kind.le or float("inf")
            return [value for value in NUMBERS.get(name, ()) if low <= value <= high]
    return []


def generate_problem_table(random, index):
    """Return a random problem table, and write its data file if it has one."""
    entry = random.choice(get_catalogue().types)
    options_class = get_built_in_type(entry.id).options
    listed = {option.name for option in entry.options} - {*Options.__struct_fields__, "stand_in"}
    problem = {"type": entry.id, "id": f"p{index}"}
    has_data = "data" in listed and random.random() < 0.3
    for field in fields(options_class):
        values = list_option_values(field.name, inspect.type_info(field.type))
        is_generated_only = has_data and field.name in ("n", "numbers", "outcome", "direction")
        if field.name in listed and values and not is_generated_only and random.random() < 0.2:
            problem[field.name] = random.choice(values)
    scenarios = [
        scenario.id for scenario in get_catalogue().scenarios if entry.id in scenario.types
    ]
    if has_data:
        problem |= {"data": f"data{index}.csv", **COLUMNS[options_class.layout]}
        write_data_file(random, problem["data"], 2 if entry.id.startswith("two-") else 3)
    elif scenarios and random.random() < 0.3:
        problem["scenario"] = random.choice(scenarios)
    if entry.id != "concepts" and random.random() < 0.5:
        ids = [part.id for part in entry.parts if not part.needs]
        problem["ask"] = random.sample(ids, random.randint(1, min(4, len(ids))))
    if random.random() < 0.15:
        problem["multiple_choice"] = True
    return problem


def add_text_overrides(random, problem, settings):
    """Add prompt and opening overrides, with the built-in placeholders, to `problem`."""
    try:
        exam = read_exam(write_exam(problem, name="alone.toml", **settings))
        question = build_base_question(exam.entries[0].config, "A")
    except probgen.ProbgenError:
        return
    parts = random.sample(question.parts.drafts, min(2, len(question.parts.drafts)))
    if parts:
        problem["parts"] = {
            part.id: {"prompt": f"Now think. {question.parts.available[part.id].prompt}"}
            for part in parts
        }
    if question.series.scenario_context and question.opening.draft and random.random() < 0.5:
        problem["opening"] = "Read this first. {{story}}"


def generate_exam(seed):
    """Return the settings, problems and formats of a random exam, and write its data files."""
    random = Random(seed)
    settings = {"seed": f"sweep {seed}", "versions": 3, "notation": random.choice(NOTATIONS)}
    problems = [generate_problem_table(random, index) for index in range(random.choice([1, 1, 2]))]
    for problem in problems:
        if random.random() < 0.4:
            add_text_overrides(random, problem, settings)
    topics = {entry.id: entry.topic for entry in get_catalogue().types}
    follow_ups = [
        name
        for name, topic in topics.items()
        if topic == topics[problems[-1]["type"]] == "regression"
        and get_built_in_type(name).options.can_follow
    ]
    if follow_ups and random.random() < 0.3:
        problems.append({"type": random.choice(follow_ups), "id": "next", "follows": True})
    settings |= {key: True for key in ("tables", "formula_sheet") if random.random() < 0.15}
    return settings, problems, ["json", *random.choices([[], ["moodle"], ["pdf"]], [8, 1, 1])[0]]


def capture_build_error(settings, problems, formats):
    """Build the exam, and return the error message without its location, or "" on success."""
    with tempfile.TemporaryDirectory() as output_directory:
        try:
            probgen.build(write_exam(*problems, **settings), out=output_directory, formats=formats)
        except probgen.ProbgenError as error:
            return re.sub(
                r'^exam.toml[^:]*: |^exam.toml, line \d+, problem "\w+": ', "", str(error)
            )
    return ""


def minimize_problems(settings, problems, formats, error_message):
    """Return `problems` reduced to the problems and keys that reproduce `error_message`."""
    for problem in [*problems]:
        others = [other for other in problems if other is not problem]
        if others and capture_build_error(settings, others, formats) == error_message:
            problems = others
    for problem in problems:
        for key in [key for key in problem if key not in ("type", "id")]:
            value = problem.pop(key)
            if capture_build_error(settings, problems, formats) != error_message:
                problem[key] = value
    return problems


def is_cause_named(error_message, problems):
    """Return whether `error_message` names a key that `problems` set, or that key's value."""
    if "there is no part" in error_message:
        return False  # every part id comes from the catalogue
    terms = []
    for problem in problems:
        for key, value in problem.items():
            if key not in ("type", "id"):
                terms += [key, *(value if isinstance(value, list | dict) else [value])]
    if any("follows" in problem for problem in problems):
        terms += ["follow", "problem before it"]
    return any(isinstance(term, str) and re.search(rf"\b{term}\b", error_message) for term in terms)


def run_case(seed):
    """Build the random exam for `seed`, and return its error message and problem tables.

    The message is "" on success. On failure, the tables are minimized to reproduce the error.
    """
    settings, problems, formats = generate_exam(seed)
    error_message = capture_build_error(settings, problems, formats)
    return error_message, minimize_problems(
        settings, problems, formats, error_message
    ) if error_message else problems


def main(first_seed, count):
    """Run `count` seeds, and return 1 if any crashed or had an unexplained error, else 0."""
    totals = dict.fromkeys(("built", "refused", "unexplained", "crashed"), 0)
    for seed in range(first_seed, first_seed + count):
        with tempfile.TemporaryDirectory() as directory, chdir(directory):
            try:
                error_message, problems = run_case(seed)
                outcome = "refused" if is_cause_named(error_message, problems) else "unexplained"
                outcome = outcome if error_message else "built"
                detail = f"{problems}\n  {error_message}"
            except Exception:
                outcome = "crashed"
                exam = Path("exam.toml")
                detail = (exam.read_text("utf-8") if exam.exists() else "") + traceback.format_exc()
        totals[outcome] += 1
        if outcome != "built":
            print(f"{outcome} {seed}: {detail}", flush=True)
    print(totals)
    return 1 if totals["unexplained"] or totals["crashed"] else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
