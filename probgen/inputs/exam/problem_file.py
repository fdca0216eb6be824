"""Custom problem types defined in TOML. Formulas are interpreted and cannot run code."""

import re
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from probgen.engine.builder.custom_parts.construction import add_custom_part
from probgen.engine.builder.part_spec import AnswerKind, list_sheet_sources
from probgen.engine.builder.printed_givens import build_authored_problem
from probgen.engine.builder.problem_type import Options, ProblemType
from probgen.engine.builder.quantities import ConstraintError, GivenValue
from probgen.engine.builder.question import Question
from probgen.engine.builder.text_renderer import Content
from probgen.engine.content import tex_validation
from probgen.engine.content.interpolation import NUMBER_PATTERN
from probgen.engine.formulas.graph import FormulaGraph
from probgen.engine.formulas.parser import list_condition_inputs, parse_formula
from probgen.engine.numeric.exact import UndefinedValueError
from probgen.errors import ErrorCode, ProbgenError, build_unknown_name_error, prepend_error_location
from probgen.inputs.exam.image_store import ImageStore
from probgen.inputs.exam.problem_plots import PlotSpec, parse_plot_spec
from probgen.inputs.exam.problem_schema import (
    CasesSpec,
    FormulaSpec,
    GivenSpec,
    ProblemFile,
    ProblemFilePartSpec,
    WordsSpec,
    describe_unused_keys,
    describe_unused_steps,
    validate_keys,
    validate_section_keys,
)
from probgen.inputs.exam.problem_values.formulas import PiecewiseFormula
from probgen.inputs.exam.problem_values.givens import (
    GivenDependencies,
    GivenGenerator,
    append_given_derivations,
)
from probgen.inputs.exam.problem_values.warnings import iter_file_warnings
from probgen.inputs.exam.problem_values.words import WordRegistrar
from probgen.inputs.toml_file import (
    SourceLocation,
    convert_table,
    get_struct_fields,
    normalize_key,
    read_toml,
)
from probgen.model.document import DATA_FILENAME_TOKEN, Table, to_unicode_minus
from probgen.topics.common.base.library import Library
from probgen.topics.registry import TOPICS

MAX_ITEMS = 100
MAX_CASE_VARIANT_COUNT = 4
SCENARIO_KEYS = {"scenario", "data"}
SAMPLER = next(topic.sampler for topic in TOPICS.values() if topic.sampler)


def read_problem_file(path: Path, image_store: ImageStore) -> ProblemType:
    """Load and validate the TOML problem file at `path`, and return its problem type."""
    return parse_problem_file(*read_toml(path), image_store)


def parse_problem_file(
    table: dict[str, Any], location: SourceLocation, image_store: ImageStore
) -> ProblemType:
    """Validate the parsed problem file `table`, and return its problem type."""
    path = location.path
    validate_section_keys(table, location)
    source = convert_table(table, ProblemFile, location)
    sections = (
        source.givens,
        source.formulas,
        source.part,
        source.conditions,
        source.plot,
        source.words,
        source.cases,
    )
    if max(map(len, sections)) > MAX_ITEMS:
        raise ProbgenError(
            "a problem may have {max_items} givens, formulas or parts.",
            ErrorCode.LIMIT_EXCEEDED,
            location=path,
            max_items=MAX_ITEMS,
        )
    validate_keys(source, location)
    problem = _TomlProblem(source, location)
    problem.notes += iter_file_warnings(table)
    type_id = normalize_key(path.stem).replace("_", "-")
    options_class = Options if source.sample is None else SAMPLER.options
    with prepend_error_location(path):
        pictures = image_store.load_referenced_images(table, path.parent)
    is_self_contained = {"data", "sample"}.isdisjoint(map(normalize_key, source.sample or ()))
    return ProblemType(
        type_id,
        source.title,
        source.title,
        options_class,
        problem.build_problem,
        True,
        pictures,
        is_self_contained,
    )


class _TomlProblem:
    """A validated TOML problem file, which adds its givens, text and parts to a question."""

    def __init__(self, source: ProblemFile, location: SourceLocation) -> None:
        self.source, self.location = source, location
        self.givens = {
            name: self._parse_given(name, value) for name, value in source.givens.items()
        }
        self.words = {name: self._parse_words(name, value) for name, value in source.words.items()}
        self.sample = (
            None
            if source.sample is None
            else convert_table(
                source.sample, SAMPLER.options, _limit_to_inline_table(location.find_key("sample"))
            )
        )
        self.cases = {name: self._parse_cases(name, value) for name, value in source.cases.items()}
        case_names = self._list_case_numbers()
        available_names = [*self.givens, *case_names]
        if self.sample:
            available_names += SAMPLER.names
        self.names = [*available_names, *source.formulas]
        formulas = [self._parse_formula(name, value) for name, value in source.formulas.items()]
        self.formula_graph = FormulaGraph(formula.first_step for formula in formulas)
        self.conditional_formulas = {
            formula.name: formula for formula in formulas if formula.is_conditional
        }
        self.omitted_step_names = {
            formula.name for formula in formulas if not formula.is_working_shown
        }
        self.formula_locations = {
            name: self._locate_entry("formulas", name) for name in source.formulas
        }
        for name in source.formulas:
            with prepend_error_location(self.formula_locations[name]):
                self.formula_graph.list_derivation_steps(set(available_names) - {name}, [name])
        for name, given in self.givens.items():
            with prepend_error_location(self._locate_entry("givens", name)):
                self._validate_given_inputs(name, given)
        is_shared = dict.fromkeys(SAMPLER.names if self.sample else (), False)
        is_shared |= {name: spec.same for spec in self.cases.values() for name in spec.choose[0]}
        formula_inputs = {formula.name: formula.inputs for formula in formulas}
        dependencies = GivenDependencies(self.givens, formula_inputs, is_shared)
        self.generation_order = self._sort_generated_names(dependencies)
        self.random_givens = set(filter(dependencies.list_random_sources, self.givens))
        self.dependent_givens = {
            name: self._locate_entry("givens", name)
            for name, given in self.givens.items()
            if given.inputs or given.formula
        }
        """The location of each given that is generated from other values."""
        for name, words in self.words.items():
            with prepend_error_location(self._locate_entry("words", name)):
                self._validate_formulas(*filter(None, words.when), is_condition=True)
        with prepend_error_location(location.find_key("attach")):
            for name in source.attach:
                self._validate_name(name)
        self.plots = [
            parse_plot_spec(plot_table, location.find_key("plot", index))
            for index, plot_table in enumerate(source.plot)
        ]
        for index, plot in enumerate(self.plots):
            with prepend_error_location(location.find_key("plot", index)):
                self._validate_formulas(*plot.list_formulas())
        self.symbols = {}
        for name, symbol in source.symbols.items():
            with prepend_error_location(self._locate_entry("symbols", name)):
                if all(part.id != name for part in source.part):
                    self._validate_name(name)
                self.symbols[name] = tex_validation.to_tex_symbol(symbol)
        with prepend_error_location(location.find_key("conditions")):
            self._validate_formulas(*source.conditions, is_condition=True)
        self.conditions_location = location.find_key("conditions")
        self.solution_location = location.find_key("solution")
        self.notes = list(describe_unused_keys(source, self.cases.values(), location))
        self.notes += describe_unused_steps(self.givens, location.path.name)
        self.part_locations = [
            location.find_key("part", index) for index in range(len(source.part))
        ]
        for part, part_location in zip(source.part, self.part_locations, strict=True):
            with prepend_error_location(part_location):
                self._validate_part_inputs(part)
        self.text_location, self.table_location = (
            location.find_key("text"),
            location.find_key("table"),
        )

    def _locate_entry(self, section: str, name: str) -> SourceLocation:
        section_location = _limit_to_inline_table(self.location.find_key(section))
        start = replace(section_location, line=max(section_location.line - 1, 0))
        location = start.find_key(name)
        # The search ignores case, but n and N are different names.
        for skip in range(1, MAX_CASE_VARIANT_COUNT):
            if location is start:
                return section_location
            if re.search(rf"\b{re.escape(name)}\b", _get_line_key(location)):
                break
            location = start.find_key(name, skip)
        return _limit_to_inline_table(location)

    def _validate_name(self, name: str) -> None:
        if name in self.names:
            return
        cells = [row[name] for spec in self.cases.values() for row in spec.choose if name in row]
        if cells and all(NUMBER_PATTERN.fullmatch(str(cell).strip()) for cell in cells):
            template = "{name} is text, since its numbers in [cases] are in quotes. Remove those."
        elif cells or name in self.words:
            template = "{name} is a word, and a formula needs a number. Tie one to it in [cases]."
        elif any(part.id == name and part.formula for part in self.source.part):
            template = "only later parts can use the part {name}. Move its formula to [formulas]."
        else:
            raise build_unknown_name_error("given or formula", name, self.names)
        raise ProbgenError(template, ErrorCode.INVALID_VALUE, name=name)

    def _validate_formulas(self, *formulas: str, is_condition: bool = False) -> None:
        for formula in formulas:
            for name in parse_formula(formula, is_condition=is_condition).inputs:
                self._validate_name(name)

    def _validate_part_inputs(self, part: ProblemFilePartSpec) -> None:
        """Raise `ProbgenError` if a formula or a condition of `part` uses a word as a number."""
        words = {*self.words, *(name for spec in self.cases.values() for name in spec.choose[0])}
        # A syntax error is raised, with its key, when the part is built.
        names: list[str] = []
        with suppress(ProbgenError):
            names += parse_formula(part.formula or "0").inputs
            names += list_condition_inputs(part.conditions)
        for name in names:
            if name in words and all(other.id != name for other in self.source.part):
                self._validate_name(name)

    def _validate_undotted_name(self, section: str, name: str) -> SourceLocation:
        """Return the location of `name`. Raise if it has a dot, which TOML reads as a subtable."""
        location = self._locate_entry(section, name)
        key = _get_line_key(location).strip() if location.line else ""
        parent, _, child = key.partition(".")
        fields = get_struct_fields(GivenSpec if section == "givens" else FormulaSpec)
        is_setting = normalize_key(child.partition(".")[0]) in fields
        if "." in name or (parent == name and child and not is_setting):
            dotted_name = name if "." in name else key
            raise ProbgenError(
                "the name {name} cannot have a dot. Write {new_name} everywhere.",
                ErrorCode.INVALID_SYNTAX,
                location=location,
                name=dotted_name,
                new_name=dotted_name.replace(".", "_"),
            )
        return location

    def _parse_given(self, name: str, value: Any) -> GivenSpec:
        if isinstance(value, str):
            value = {"formula": value}
        elif not isinstance(value, dict):
            value = {"values": value} if isinstance(value, list) else {"choose": [value]}
        return convert_table(value, GivenSpec, self._validate_undotted_name("givens", name))

    def _sort_generated_names(self, dependencies: GivenDependencies) -> list[str]:
        """Return the givens and the conditional formulas in the order of their generation."""
        order: list[str] = []
        for name in self.givens:
            with prepend_error_location(self._locate_entry("givens", name)):
                dependencies.validate_shared_given(name)
                order += dependencies.list_dependencies(name)
        for name in self.conditional_formulas:
            with prepend_error_location(self._locate_entry("formulas", name)):
                order += dependencies.list_dependencies(name)
        generated_names = {*self.givens, *self.conditional_formulas}
        return [name for name in dict.fromkeys(order) if name in generated_names]

    def _validate_given_inputs(self, name: str, given: GivenSpec) -> None:
        texts = [item for item in given.choose or () if isinstance(item, str)]
        is_word_list = all(
            re.fullmatch(r"[^\W\d][\w '’]*", text) and text not in self.names for text in texts
        )
        if texts and is_word_list:
            raise ProbgenError(
                "{name} chooses among words, and a given is a number. Move it under [words].",
                ErrorCode.INVALID_VALUE,
                name=name,
            )
        for input_name in given.inputs:
            self._validate_name(input_name)

    def _parse_cases(self, name: str, value: Any) -> CasesSpec:
        table = value if isinstance(value, dict) else {"choose": value}
        return convert_table(table, CasesSpec, self._locate_entry("cases", name))

    def _list_case_numbers(self) -> list[str]:
        """Return the names of the cases' numbers. Raise if any column's name is in use."""
        used_names, number_names = {*self.givens, *self.words, *self.source.formulas}, []
        for table_name, spec in self.cases.items():
            for name, value in spec.choose[0].items():
                if name in used_names:
                    raise ProbgenError(
                        "{name} is defined twice. Rename one.",
                        ErrorCode.CONFLICT,
                        location=self._locate_entry("cases", table_name),
                        name=name,
                    )
                used_names.add(name)
                if not isinstance(value, str):
                    number_names.append(name)
        return number_names

    def _parse_words(self, name: str, value: Any) -> WordsSpec:
        location = self._locate_entry("words", name)
        if name in (*self.source.givens, *self.source.formulas):
            raise ProbgenError(
                "{name} is both a word and a number. Rename one.",
                ErrorCode.CONFLICT,
                location=location,
                name=name,
            )
        return convert_table(
            value if isinstance(value, dict) else {"choose": value}, WordsSpec, location
        )

    def _parse_formula(self, name: str, value: Any) -> PiecewiseFormula:
        location = self._validate_undotted_name("formulas", name)
        entry = convert_table(
            value if isinstance(value, dict) else {"formula": value}, FormulaSpec, location
        )
        with prepend_error_location(location):
            if name in self.givens:
                raise ProbgenError(
                    "{name} is both a given and a formula. Rename one.",
                    ErrorCode.CONFLICT,
                    name=name,
                )
            formula = PiecewiseFormula(name, entry)
            for input_name in formula.inputs:
                self._validate_name(input_name)
            self._validate_formulas(*entry.mistakes, *entry.also, *entry.methods)
            return formula

    def build_problem(self, q: Question, options: Options, library: Library) -> None:
        """Generate the givens, and add the file's text, plots and parts to `q`."""
        sources = list_sheet_sources(options.opening, options.parts)
        if self.sample:
            sample_keys = {normalize_key(key) for key in self.source.sample or ()}.difference(
                q.settings.explicit_options
            )
            sample_values = asdict(self.sample)
            options = replace(options, **{key: sample_values[key] for key in sample_keys})
            q.settings.explicit_options = {*q.settings.explicit_options, *sample_keys}
        build_authored_problem(q, partial(self._run_build_pass, q, options, library), sources)
        q.metadata.notes += self.notes

    def _run_build_pass(self, q: Question, options: Options, library: Library) -> None:
        q.authorship.is_problem_file = True
        q.authorship.random_givens = set(self.random_givens)
        if self.sample:
            SAMPLER.generate_sample(q, options, library)
            if (
                q.series.follow_up_options
                and "{{story}}" not in self.source.text
                and not {*q.settings.explicit_options} & SCENARIO_KEYS
            ):
                raise ProbgenError(
                    "the problem that follows it would name another story's variables. Give its "
                    "sample the scenario that you tell, or put {{story}} in its text.",
                    ErrorCode.CONFLICT,
                )
            q.text.glossary = ()
            # The topic's percent filter rounds, and the default one does not.
            q.words.pop("percent", None)
            q.formulas(*self.formula_graph.steps.values())
        else:
            q.quantities.set_graph(self.formula_graph)
        q.symbols |= self.symbols
        q.solution_style.omitted_step_names = self.omitted_step_names
        self._add_values(q, options)
        self._require_conditions(q)
        self._add_opening(q)
        self._add_parts(q)
        append_given_derivations(q)
        self._add_solution(q)

    def _add_values(self, q: Question, options: Options) -> None:
        if self.source.attach and "file" not in self.names:
            q.words["file"] = DATA_FILENAME_TOKEN
        registrar = WordRegistrar(q)
        for name, words in self.words.items():
            registrar.add_words(name, words)
        for name, cases in self.cases.items():
            registrar.add_case(name, cases)
        q.authorship.hidden_givens = [name for name, given in self.givens.items() if given.hidden]
        values: dict[str, GivenValue] = {}
        q.authorship.computed_givens = [
            name for name, given in self.givens.items() if given.formula or given.when
        ]
        q.authorship.selected_givens = [
            name
            for name, given in self.givens.items()
            if given.when or (given.choose and given.inputs)
        ]
        for name in self.generation_order:
            if name in self.conditional_formulas:
                q.given(**values)
                with prepend_error_location(self.formula_locations[name]):
                    self.conditional_formulas[name].add_selected_branch(q)
                continue
            generator = GivenGenerator(q, name, self.givens[name], options.id)
            if name in self.dependent_givens:
                q.given(**values)
                with prepend_error_location(self.dependent_givens[name]):
                    values = {name: generator.generate_value()}
            else:
                values[name] = generator.generate_value()
        q.given(**values)

    def _require_conditions(self, q: Question) -> None:
        with prepend_error_location(self.conditions_location):
            for condition in self.source.conditions:
                constraint = f"{condition} ({self.conditions_location})"
                try:
                    q.require(condition, constraint)
                except UndefinedValueError as error:
                    raise ConstraintError(f"{constraint}, where {error}") from None
                if not q.data_policy.can_redraw and not q.quantities.is_satisfied(condition):
                    q.metadata.notes.append(f"your data do not meet the condition {constraint}.")

    def _add_opening(self, q: Question) -> None:
        with prepend_error_location(self.text_location):
            if q.opening.is_deferred:
                q.opening.set_paragraph("", "", self.source.text)
            else:
                q.show(self.source.text)
        if self.source.table:
            with prepend_error_location(self.table_location):
                q.show(_build_table(q, self.source.table, self.source.categories))
        if self.source.attach:
            with prepend_error_location(self.location.find_key("attach")):
                q.printed.attach_columns(**self.source.attach)
        for plot, location in self._list_unattached_plots():
            if not plot.key_only:
                with prepend_error_location(location):
                    q.show(plot.build_block(q))

    def _list_unattached_plots(self) -> list[tuple[PlotSpec, SourceLocation]]:
        """Return the plots that no part names, with their locations."""
        ids = {name for part in self.source.part for name in (part.plot, part.key_plot) if name}
        return [
            (plot, self.location.find_key("plot", index))
            for index, plot in enumerate(self.plots)
            if plot.id not in ids
        ]

    def _find_plots(self, plot_id: str) -> list[PlotSpec]:
        """Return the plot `plot_id` as a list, which is empty for an empty id."""
        plots = {plot.id: plot for plot in self.plots if plot.id}
        if plot_id and plot_id not in plots:
            raise build_unknown_name_error("plot", plot_id, plots)
        return [plots[plot_id]] if plot_id else []

    def _add_parts(self, q: Question) -> None:
        for part, location in zip(self.source.part, self.part_locations, strict=True):
            earlier_part_ids = list(q.parts.available)
            with prepend_error_location(location):
                self._add_part(q, part)
            q.parts.set_prerequisites(*earlier_part_ids)

    def _add_part(self, q: Question, part: ProblemFilePartSpec) -> None:
        plots = self._find_plots(part.plot)
        sheet_plots = [plot for plot in plots if not plot.key_only]
        key_plots = [*(plot for plot in plots if plot.key_only), *self._find_plots(part.key_plot)]
        add_custom_part(q, part.id, part, *(partial(plot.build_block, q) for plot in sheet_plots))
        if not q.parts.is_asked(part.id):
            return
        draft = q.parts.drafts[-1]
        is_drawing = part.kind is AnswerKind.WRITTEN and any(plot.is_blank for plot in sheet_plots)
        if is_drawing and part.room is None:
            draft.task = replace(draft.task, room=None)
        q.draft_builder.append_solution(
            draft, *(partial(plot.render_block, q) for plot in key_plots)
        )

    def _add_solution(self, q: Question) -> None:
        """Append the file's solution and key-only plots to the working of its last asked part.

        A practice page or an LMS omits a part that has the sheets' own answer. It then omits this
        solution too, which may state that answer.
        """
        if q.settings.is_solution_public and len(q.parts.drafts) < len(self.source.part):
            return
        contents: list[tuple[Content, SourceLocation]] = [
            (partial(plot.render_block, q), location)
            for plot, location in self._list_unattached_plots()
            if plot.key_only
        ]
        if self.source.solution:
            contents.insert(0, (self.source.solution, self.solution_location))
        for content, location in contents:
            with prepend_error_location(location):
                if q.parts.drafts:
                    q.draft_builder.append_solution(q.parts.drafts[-1], content)
                else:
                    q.show(key=[content])


def _get_line_key(location: SourceLocation) -> str:
    return location.lines[location.line - 1].partition("=")[0]


def _limit_to_inline_table(location: SourceLocation) -> SourceLocation:
    """Return `location`, with no later lines to search for keys if it opens an inline table."""
    is_inline = location.line and re.match(r"[^=#]+=\s*\{", location.lines[location.line - 1])
    return replace(location, lines=location.lines[: location.line]) if is_inline else location


def _build_table(q: Question, rows: dict[str, str], categories: list[str]) -> Table:
    """Return the data table. Rows may differ in length unless `categories` is given."""
    cells = [
        [
            q.text.render_inline(heading),
            *((to_unicode_minus(cell),) for cell in q.printed.format_cells(name)),
        ]
        for name, heading in rows.items()
    ]
    if categories and any(len(row) != len(categories) + 1 for row in cells):
        raise ProbgenError(
            "each row of the table needs a number for each of the categories.",
            ErrorCode.MISSING_VALUE,
        )
    width = max(map(len, cells))
    header = tuple(map(q.text.render_inline, ["", *categories])) if categories else ()
    padded = tuple((*row, *[()] * (width - len(row))) for row in cells)
    return Table("l" + "r" * (width - 1), header, padded, style="grid")
