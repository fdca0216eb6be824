"""Protocols for the options that problem types declare without a common base class.

A subclass's fields are listed in the order of inheritance, so each type declares these options
itself. To read such an option from any problem's options, narrow them with `isinstance`.
"""

from typing import Literal, Protocol, runtime_checkable

from probgen.topics.common.base.datasets import CaseDataset
from probgen.topics.common.base.notation import Software

Verdict = Literal["significant", "not-significant"]


@runtime_checkable
class HasSampleSize(Protocol):
    """Options with a sample size."""

    @property
    def n(self) -> int: ...


@runtime_checkable
class HasNumberStyle(Protocol):
    """Options that select tidy or realistic numbers."""

    @property
    def numbers(self) -> str: ...


@runtime_checkable
class HasPredictionPoint(Protocol):
    """Options that can fix the x at which to predict."""

    @property
    def at(self) -> float | None: ...


@runtime_checkable
class HasHypothesisTest(Protocol):
    """Options with a test's significance level and target outcome."""

    @property
    def alpha(self) -> float: ...
    @property
    def outcome(self) -> Verdict | None: ...


@runtime_checkable
class HasNullValue(Protocol):
    """Options that can set the parameter's value under the null hypothesis."""

    @property
    def null(self) -> float | None: ...


@runtime_checkable
class HasSoftware(Protocol):
    """Options that can select the layout of a software printout."""

    @property
    def software(self) -> Software | None: ...


@runtime_checkable
class HasStandInOption(Protocol):
    """Options that can offer a substitute for an earlier problem's answer."""

    @property
    def stand_in(self) -> bool: ...


@runtime_checkable
class HasSecondColumn(Protocol):
    """Options that can name a data file's second numeric column."""

    @property
    def y(self) -> str | None: ...


@runtime_checkable
class HasGroupColumn(Protocol):
    """Options that can name a data file's column of groups."""

    @property
    def by(self) -> str | None: ...


@runtime_checkable
class HasSuccessCategory(Protocol):
    """Options that can name the category of a data file that counts as a success."""

    @property
    def success(self) -> str | None: ...
    def find_success_index(self, dataset: CaseDataset, /) -> int: ...
