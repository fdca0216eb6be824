"""Success counts for one or two proportions: generated, loaded or inherited."""

from typing import Annotated, Any

from msgspec import Meta

from probgen.errors import ErrorCode, ProbgenError, build_unknown_name_error
from probgen.model.document import Table
from probgen.topics.common.base.datasets import CaseDataset
from probgen.topics.common.base.heading_phrases import format_category_predicate, format_group_name
from probgen.topics.common.base.scenario_kinds import (
    ProportionScenario,
    ScenarioGroup,
    TwoProportionsScenario,
)
from probgen.topics.common.context.dataset_context import DatasetContext
from probgen.topics.common.inference.procedure import EstimateOptions, InferenceProcedure
from probgen.topics.common.sampling import count_tables
from probgen.topics.counts.proportion_generation import (
    MIN_COUNTS_CONSTRAINT,
    generate_null_proportion,
    generate_one_sample_givens,
    generate_two_sample_givens,
)
from probgen.topics.counts.proportions import MIN_OUTCOME_COUNT

SUCCESS_LABELS = ("yes", "y", "1", "true", "success", "pass", "passed")


class ProportionOptions(EstimateOptions, frozen=True, kw_only=True):
    """Options shared by the problem types for one and two proportions."""

    success: Annotated[
        str | None, Meta(description="In your own data, the category that is counted.")
    ] = None

    def find_success_index(self, dataset: CaseDataset) -> int:
        """Return the index of the `success` category in `dataset`.

        If `success` is None, return the index of the first category in SUCCESS_LABELS, or 0.
        """
        levels = [level.casefold() for level in dataset.levels[0]]
        if self.success is not None and self.success.casefold() not in levels:
            raise build_unknown_name_error("category", self.success, dataset.levels[0])
        success_labels = SUCCESS_LABELS if self.success is None else [self.success.casefold()]
        return next((index for index, level in enumerate(levels) if level in success_labels), 0)

    def build_one_sample_scenario(self, dataset: CaseDataset) -> ProportionScenario:
        """Return a generic one-proportion scenario for `dataset`."""
        return ProportionScenario(setting="", claim="", **self._build_scenario_fields(dataset))

    def build_two_sample_scenario(self, dataset: CaseDataset) -> TwoProportionsScenario:
        """Return a generic two-proportion scenario for `dataset`."""
        if len(dataset.levels[1]) > 2:
            raise ProbgenError(
                "the data have more than two groups. Use chi-square-table.",
                ErrorCode.LIMIT_EXCEEDED,
            )
        first, second = (
            ScenarioGroup(label=label, name=format_group_name(label)) for label in dataset.levels[1]
        )
        return TwoProportionsScenario(
            factor=dataset.headings[1],
            groups=(first, second),
            **self._build_scenario_fields(dataset),
        )

    def _build_scenario_fields(self, dataset: CaseDataset) -> dict[str, Any]:
        predicate = format_category_predicate(
            dataset.headings[0], dataset.levels[0][self.find_success_index(dataset)]
        )
        return {
            "do": predicate,
            "did": predicate,
            "share": (0.5, 0.5),
            "direction": "positive",
        } | DatasetContext.GENERIC_SCENARIO_FIELDS


def set_one_sample_counts(procedure: InferenceProcedure, options: ProportionOptions) -> None:
    """Set `n`, `count` and, for a test, `null` as givens."""
    q, context = procedure.q, procedure.context
    null = procedure.get_null_value()
    if context.case_rows:
        (row,) = context.case_rows.count_categories()
        q.given(n=sum(row), count=row[options.find_success_index(context.case_rows)])
    elif context.series_root:
        context.inherit_givens("n", "count")
    else:
        givens = generate_one_sample_givens(procedure)
        null = givens.pop("null")
        q.given(**givens)
    if not procedure.has_test:
        return
    q.given(
        null=generate_null_proportion(procedure, int(q["count"]), int(q["n"]))
        if null is None
        else null
    )
    q.require(f"min(n * null, n - n * null) >= {MIN_OUTCOME_COUNT}", MIN_COUNTS_CONSTRAINT)


def show_one_sample_table(procedure: InferenceProcedure) -> None:
    """Show the numbers of successes and failures as a table."""
    q, scenario = procedure.q, procedure.context.scenario
    q.given(observed=[q["count"], q["n"] - q["count"]])
    q.printed.record_statement("count")
    row = (
        (f"Number of {scenario.cases}",),
        *((cell,) for cell in q.printed.format_cells("observed")),
    )
    q.show(
        Table(
            "lrr",
            ((), ("Yes",), ("No",)),
            (row,),
            "grid",
            count_tables.capitalize_first_letter(scenario.did),
        )
    )


def set_two_sample_counts(procedure: InferenceProcedure, options: ProportionOptions) -> None:
    """Set each group's size and number of successes as givens."""
    q, context = procedure.q, procedure.context
    if context.case_rows:
        success_index = options.find_success_index(context.case_rows)
        rows = context.case_rows.count_categories()
        labels = [group.label for group in context.scenario.groups]
        for group_number, row in enumerate(
            count_tables.find_category_indices(context.case_rows.levels[1], labels), 1
        ):
            q.given(
                **{
                    f"n{group_number}": sum(rows[row]),
                    f"count{group_number}": rows[row][success_index],
                }
            )
    elif context.series_root:
        context.inherit_givens("n1", "n2", "count1", "count2")
    else:
        q.given(**generate_two_sample_givens(procedure))
    q.given(n=q["n1"] + q["n2"], null=0)
    groups = enumerate(context.scenario.groups, 1)
    q.words |= {
        f"group{group_number}": {"label": group.label, "name": group.name}
        for group_number, group in groups
    }


def show_two_sample_table(procedure: InferenceProcedure) -> None:
    """Show the successes and failures of both groups as a two-way table."""
    q, scenario = procedure.q, procedure.context.scenario
    rows = [(int(q[f"count{group_number}"]), int(q[f"n{group_number}"])) for group_number in (1, 2)]
    count_tables.set_table_givens(q, [[count, n - count] for count, n in rows])
    q.printed.statement_counts.update(("n1", "n2", "count1", "count2"))
    labels = [group.label for group in scenario.groups]
    q.show(
        count_tables.create_two_way_table(q, labels, ("Yes", "No"), scenario.factor, scenario.did)
    )
