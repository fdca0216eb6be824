"""The form fields of one problem and of each of its parts."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile

from msgspec import Struct, field

from probgen.engine.builder.part_spec import PartSpec
from probgen.engine.builder.problem_type import Options
from probgen.errors import ProbgenError
from probgen.inputs.banks.reader import BANK_SUFFIXES
from probgen.inputs.exam import content_library
from probgen.inputs.exam.image_store import ImageStore
from probgen.inputs.exam.loader import create_library
from probgen.inputs.exam.series import INHERITED_FILE_OPTIONS, INHERITED_SAMPLE_OPTIONS
from probgen.inputs.exam.settings import ExamSettings
from probgen.inputs.tabular.table import SUFFIXES
from probgen.inputs.toml_file import SourceLocation, convert_table
from probgen.services.editor.attachments import COLUMN_KEYS, is_bank_file, list_data_columns
from probgen.services.editor.available_parts import (
    AvailableParts,
    find_available_parts,
    get_built_in_prompts,
    list_asked_part_ids,
    normalize_part_ids,
)
from probgen.services.editor.banks.choice import BankChoice, describe_bank_choice
from probgen.services.editor.forms.custom_parts import (
    ADVANCED_PART_KEYS_BY_KIND,
    PART_KEYS_BY_KIND,
    PART_KIND_LABELS,
    configure_custom_part_fields,
    configure_part_fields,
    infer_part_kind,
    select_part_fields,
)
from probgen.services.editor.forms.fields import FormChoice, FormField, build_form
from probgen.services.editor.forms.settings import configure_file_control, set_control_and_choices
from probgen.services.editor.problem_schema import (
    get_problem_file_name,
    get_problem_id,
    get_problem_type,
    is_bank_problem,
)
from probgen.services.editor.questions.document import read_problem_title
from probgen.services.editor.toml_document import TomlDocument, get_nested_value
from probgen.topics.common.base.datasets import BY_COLUMNS
from probgen.topics.common.base.library import Library
from probgen.topics.common.base.options import get_scenario_kinds
from probgen.topics.common.base.scenario import Scenario
from probgen.topics.common.base.scenario_kinds import SCENARIO_CLASSES
from probgen.topics.common.context.scenario_context import ScenarioContext
from probgen.topics.registry import TOPICS
from probgen.writers.markup.plain_text import to_plain_text

PRIMARY_KEYS = (
    "scenario",
    "topics",
    "count",
    "points",
    "multiple_choice",
    "follows",
    "data",
    *COLUMN_KEYS,
    "ignore",
)
BANK_PRIMARY_KEYS = ("count", "points_each", "same", "shuffle_questions", "shuffle_options", "file")
PICTURE_PATTERN = re.compile(r"!\[.*?\]\(.*?\)")
EXCLUDED_KEYS = ("type", "ask", "parts", "draw")
BUILT_IN_PART_KEYS = {
    "text": "prompt answer marking room after",
    "number": "prompt places room after",
}


class PartForm(Struct):
    """The form fields of one part of a problem."""

    id: str
    label: str
    is_asked: bool
    is_custom: bool = field(name="is_own")
    is_choice: bool | None
    """Whether a numeric part is set as multiple choice. None for other parts."""
    points: FormField
    fields: list[FormField]
    advanced_fields: list[FormField]


class ProblemForm(Struct):
    """The form fields of one problem."""

    primary_fields: list[FormField] = field(name="first")
    advanced_fields: list[FormField] = field(name="more")
    parts: list[PartForm]
    quantities: list[FormChoice]
    """The quantities that user-written text and formulas may reference."""
    can_regenerate: bool = field(name="can_redraw")
    problem_file: str = ""
    """The problem file that defines the problem, which the page can edit."""
    bank: BankChoice | None = None


def get_problem_title(document: TomlDocument, problem_index: int) -> str:
    """Return a problem's title, falling back to its type's title and then its id."""
    if title := document.get_value(problem_index, "title"):
        return str(title)
    if file_name := get_problem_file_name(document, problem_index):
        return read_problem_title(document.path.parent / file_name)
    if is_bank_problem(document, problem_index) and (
        bank := document.get_value(problem_index, "file")
    ):
        return f"Questions from {bank}"
    definition = get_problem_type(document, problem_index)
    return definition.title if definition else get_problem_id(document, problem_index)


def build_problem_form(document: TomlDocument, problem_index: int) -> ProblemForm:
    """Return the form of the problem at `problem_index`, without inapplicable fields."""
    definition, available = (
        get_problem_type(document, problem_index),
        find_available_parts(document, problem_index),
    )
    form = build_form(
        definition.options if definition else Options, document.get_table(problem_index)
    )
    form["title"].default = definition.title if definition else ""
    pools = {
        str(document.get_value(index, "pool") or "") for index in range(len(document.problems))
    }
    form["pool"].choices = [FormChoice(name, name) for name in sorted(pools - {""})]
    form["points"].hint = "The problem’s total, which is shared out among its parts."
    form["opening"].syntax, form["opening"].takes_pictures = "text", True
    if is_bank_problem(document, problem_index):
        return _build_bank_form(form, document, problem_index)
    form["multiple_choice"].hint = ""
    preceding_choices = [
        FormChoice(get_problem_id(document, n), f"{n + 1}. {get_problem_title(document, n)}")
        for n in range(problem_index)
        if not is_bank_problem(document, n)
    ]
    set_control_and_choices(
        form["follows"],
        "select",
        [*preceding_choices, FormChoice(False, "Nothing: it has its own data")],
    )
    form["follows"].hint = "An earlier problem, whose story and data it shares."
    if form["follows"].value is True:
        form["follows"].choices.append(FormChoice(True, "The problem before it"))
    _configure_content_fields(form, document, problem_index, available)
    hidden_keys = (
        [*INHERITED_SAMPLE_OPTIONS, *INHERITED_FILE_OPTIONS]
        if form["follows"].value
        else ["stand_in"]
    )
    hidden_keys += (
        INHERITED_FILE_OPTIONS[1:]
        if not document.get_value(problem_index, "data")
        else ("n", "numbers")
    )
    if not (preceding_choices and definition and definition.options.can_follow):
        hidden_keys.append("follows")
    for key, form_field in list(form.items()):
        has_single_choice = (
            form_field.control == "select"
            and len(form_field.choices) < 2
            and key not in PRIMARY_KEYS
        )
        if key in EXCLUDED_KEYS or (
            form_field.value is None and (key in hidden_keys or has_single_choice)
        ):
            del form[key]
    if isinstance(form["points"].value, dict):
        del form["points"]  # each part's field shows its own
    primary_fields = [
        form.pop(key)
        for key in (PRIMARY_KEYS if available else ("title", "opening"))
        if key in form
    ]
    parts = list(
        _build_part_forms(document, problem_index, available, definition.id if definition else "")
    )
    return ProblemForm(
        primary_fields,
        list(form.values()),
        parts,
        _list_quantity_choices(available),
        bool(available),
        get_problem_file_name(document, problem_index),
    )


def _build_bank_form(
    form: dict[str, FormField], document: TomlDocument, problem_index: int
) -> ProblemForm:
    choice = describe_bank_choice(document, problem_index)
    configure_file_control(form["file"], document.path.parent, BANK_SUFFIXES)
    form["file"].hint = "Drop a corrected copy to replace it. Your choice of questions is kept."
    form["count"].default, form["count"].hint = "All", ""
    form["title"].default = "Automatic"
    form["opening"].label, form["opening"].hint = "Instructions", "Printed above the questions."
    form["opening"].syntax = ""
    form["points_each"].hint = form["same"].hint = ""
    form["shuffle_questions"].hint = form["shuffle_options"].hint = ""
    form["points"].hint = "The total, which is shared out among the questions."
    primary_keys = BANK_PRIMARY_KEYS + (("flashcards",) if choice.has_flashcards else ())
    primary_fields = [form.pop(key) for key in primary_keys]
    hidden_keys = ("type", "draw", "categories", "questions", "flashcards")
    advanced_fields = [form[key] for key in form if key not in hidden_keys]
    return ProblemForm(primary_fields, advanced_fields, [], [], True, bank=choice)


def _load_library(document: TomlDocument) -> Library:
    content_settings = {
        key: value for key in ("scenarios", "concepts") if (value := document.get_value(None, key))
    }
    with suppress(ProbgenError):
        location = SourceLocation(document.path, ())
        return create_library(
            convert_table(content_settings, ExamSettings, location), location, ImageStore()
        )
    return content_library.create_default_library()


def _configure_content_fields(
    form: dict[str, FormField],
    document: TomlDocument,
    problem_index: int,
    available: AvailableParts | None,
) -> None:
    library = _load_library(document)
    if "scenario" in form:
        context = available.question.series.scenario_context if available else None
        default_class = type(context.scenario) if isinstance(context, ScenarioContext) else Scenario
        definition = get_problem_type(document, problem_index)
        kinds = get_scenario_kinds(definition.options) if definition else ()
        scenario_classes = [SCENARIO_CLASSES[name] for name in kinds] or [default_class]
        scenario_choices = [
            FormChoice(
                name,
                scenario.caption[:1].upper() + scenario.caption[1:],
                content_library.get_display_name(scenario.subject or "your own", "choices"),
                scenario.story.replace("{{n}}", "n"),
            )
            for scenario_class in scenario_classes
            for name, scenario in library.load_scenarios(scenario_class).items()
        ]
        set_control_and_choices(
            form["scenario"],
            "select",
            sorted(scenario_choices, key=lambda choice: (choice.group, choice.label)),
        )
        form["scenario"].hint = ""
    if "items" in form:
        items = library.load_concept_items(TOPICS).items()
        set_control_and_choices(
            form["items"],
            "picker",
            [
                FormChoice(
                    name,
                    name.replace("-", " ").capitalize(),
                    content_library.get_display_name(item.topic, "choices"),
                )
                for name, item in items
            ],
        )
        form["items"].hint = "Exactly these, in place of drawn ones."
    if "data" in form:
        configure_file_control(form["data"], document.path.parent, SUFFIXES)
        form["data"].choices = [
            choice for choice in form["data"].choices if not is_bank_file(document, choice.value)
        ]
        with suppress(ProbgenError):
            file_name = form["data"].value
            names = list_data_columns(document, problem_index, str(file_name)) if file_name else []
            for key in form.keys() & COLUMN_KEYS:
                set_control_and_choices(
                    form[key], "select", [FormChoice(name, name) for name in names]
                )
            set_control_and_choices(
                form["ignore"], "picker", [FormChoice(name, name) for name in names]
            )
            if names and "by" in form:
                form["by"].choices.append(FormChoice(BY_COLUMNS, "Each column is a group"))


def _list_quantity_choices(available: AvailableParts | None) -> list[FormChoice]:
    if not available:
        return []
    evaluator, labels = available.question.evaluator, content_library.load_display_names()["parts"]
    names = [
        name for name in (*evaluator.givens, *evaluator.graph.steps) if evaluator.can_compute(name)
    ]
    if available.question.authorship.is_problem_file:
        return [FormChoice(name, labels.get(name, "")) for name in dict.fromkeys(names)]
    return [FormChoice(n, labels[n]) for n in dict.fromkeys(names) if n in labels and n not in "xy"]


def _build_part_forms(
    document: TomlDocument, problem_index: int, available: AvailableParts | None, type_id: str
) -> Iterator[PartForm]:
    values, asked_ids = (
        document.get_table(problem_index),
        list_asked_part_ids(document, problem_index, available),
    )
    built_in_parts = available.question.parts.available if available else {}
    prompts = (
        {p.id: to_plain_text(p.task.prompt) for p in available.question.parts.drafts}
        if available
        else {}
    )
    built_in_prompts = get_built_in_prompts(document, problem_index, available) if available else {}
    has_part_labels = bool(available) and not (
        available
        and (
            available.question.metadata.concept_items
            or available.question.authorship.is_problem_file
        )
    )

    def get_part_label(part: str) -> str:
        table = document.get_value(problem_index, "parts", part)
        if part not in built_in_parts and table is not None:
            prompt = PICTURE_PATTERN.sub("", str(get_nested_value(table, ["prompt"]) or "")).strip()
            return prompt or f"New part: {PART_KIND_LABELS[infer_part_kind(table)].lower()}"
        name = (
            content_library.get_display_name(part, type_id, "parts", fallback="")
            if has_part_labels
            else ""
        )
        return name or prompts.get(part) or content_library.get_display_name(part, "parts")

    choice_ids = document.get_value(problem_index, "multiple_choice")
    for part in dict.fromkeys([*built_in_parts, *asked_ids]):
        form, is_custom = build_form(PartSpec, values, ("parts", part)), part not in built_in_parts
        kind = (
            infer_part_kind(document.get_value(problem_index, "parts", part))
            if is_custom
            else built_in_parts[part].kind
        )
        if part in normalize_part_ids(document.get_value(problem_index, "points")):
            form["points"].keys, form["points"].value = (
                ("points", part),
                document.get_value(problem_index, "points", part),
            )
        preceding_custom_ids = takewhile(
            part.__ne__, normalize_part_ids(document.get_value(problem_index, "parts"))
        )
        preceding_ids = dict.fromkeys(
            [*(e for e in asked_ids if e in built_in_parts and e != part), *preceding_custom_ids]
        )
        set_control_and_choices(
            form["after"],
            "select",
            [FormChoice(part_id, get_part_label(part_id)) for part_id in preceding_ids],
        )
        configure_part_fields(form, kind)
        if is_custom:
            configure_custom_part_fields(
                form, kind, document.get_value(problem_index, "parts", part)
            )
            keys = PART_KEYS_BY_KIND[kind]
            advanced_keys = f"solution {ADVANCED_PART_KEYS_BY_KIND[kind]} after"
        else:
            form["prompt"].default, keys = (
                built_in_prompts[part],
                BUILT_IN_PART_KEYS.get(kind, "prompt after"),
            )
            advanced_keys = ""
        is_number = kind in ("number", "fixed")
        yield PartForm(
            id=part,
            label=get_part_label(part),
            is_asked=part in asked_ids,
            is_custom=is_custom,
            is_choice=(choice_ids is True or part in normalize_part_ids(choice_ids))
            if is_number
            else None,
            points=form["points"],
            fields=select_part_fields(form, keys),
            advanced_fields=select_part_fields(form, advanced_keys),
        )
