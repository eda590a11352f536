"""All that is said and drawn of one result. Each kind of job has a subclass, in `kinds/`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from typing import Any, ClassVar, Generic, TypeVar

import polars as pl

from blockmotif.core.context import Outcome
from blockmotif.core.present import checks, notes
from blockmotif.core.present.parts import Drawing, Table
from blockmotif.core.present.tables import make_table
from blockmotif.schema.analysis import ResultBase
from blockmotif.schema.checks import Checks

Result = TypeVar("Result", bound=ResultBase)


class View(ABC, Generic[Result]):
    title: ClassVar[str]
    """The kind of job, in words."""
    source: ClassVar[str] = (
        "Al-Qadhi, Levin and Lyzinski (2025). Testing for Repeated Motifs and Hierarchical "
        "Structure in Stochastic Blockmodels. arXiv:2503.01024."
    )
    """The paper that the method builds on."""

    def __init__(self, outcome: Outcome[Result], labels: Mapping[str, str] | None = None) -> None:
        assert outcome.result.provenance is not None
        self.outcome, self.result = outcome, outcome.result
        self.provenance = outcome.result.provenance
        self.spec: dict[str, Any] = self.provenance.spec
        self.labels = labels or {}
        self.table: Callable[[str], pl.DataFrame] = cache(partial(make_table, outcome))
        self.checks: Checks | None = getattr(self.result, "checks", None)

    @abstractmethod
    def headline(self) -> str:
        """The answer in one line, with no full stop. The summary opens with it."""

    @abstractmethod
    def sentences(self) -> Iterable[str]:
        """What follows the headline, before the notes. Empty ones are dropped."""

    @abstractmethod
    def facts(self) -> dict[str, str]:
        """The few numbers under the report's headline."""

    @abstractmethod
    def findings(self) -> Iterable[Table]:
        """The report's tables. Those without rows are dropped."""

    @abstractmethod
    def figures(self) -> dict[str, Drawing]:
        """By name, in the order of the report."""

    @abstractmethod
    def methods(self) -> Iterable[str]:
        """Sentences for a paper, which say what this job ran and nothing else."""

    def left_out(self) -> Iterable[Table]:
        """What was read and not analysed."""
        return []

    def cautions(self) -> list[str]:
        """What a reader must not miss. The report sets each in a box."""
        return checks.cautions(self.checks) if self.checks else []

    def account(self) -> str:
        """The summary, but for its headline and cautions."""
        return " ".join(filter(None, [*self.sentences(), *map(notes.sentence, self.result.notes)]))

    def with_words(self) -> Result:
        """The result, with every field that holds sentences filled in."""
        headline = self.headline()
        words: dict[str, object] = {
            "headline": headline,
            "summary": " ".join([f"{headline}.", self.account(), *self.cautions()]),
        }
        if self.checks:
            words["checks"] = checks.with_words(self.checks)
        return self.result.model_copy(update=words)
