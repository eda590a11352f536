"""All that is said and drawn of one result. Each kind of job has a subclass, in `kinds/`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property, partial
from typing import Any, ClassVar, Generic, TypeVar

import polars as pl

from blockmotif.core.context import Outcome
from blockmotif.core.present import checks, notes, reading
from blockmotif.core.present.names import Names, Side
from blockmotif.core.present.parts import Caution, Drawing, Table
from blockmotif.core.present.tables import make_table
from blockmotif.core.present.words import listed
from blockmotif.schema.analysis import Highlight, ResultBase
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

    def highlights(self) -> list[Highlight]:
        return []

    def doubts(self) -> list[str]:
        """A clause for each caution that puts the answer itself in doubt."""
        return [caution.doubt for caution in self._cautions if caution.doubt]

    def cautions(self) -> list[str]:
        """What a reader must not miss. The report sets each in a box."""
        return [caution.text for caution in self._cautions]

    def touches(self, blocks: Sequence[list[str]]) -> bool:
        """Whether the answer rests on any of these blocks."""
        return False

    def noted(self, code: str) -> dict[str, Any]:
        """The values of the result's note with this code; empty if it has none."""
        return next((dict(note.values) for note in self.result.notes if note.code == code), {})

    @property
    def is_current(self) -> bool:
        """False for a result of 0.1.0, whose tests went by the same names and differed."""
        return self.provenance.versions["blockmotif"] != "0.1.0"

    def weights_ignored(self) -> str:
        if self.spec.get("measure", "density") != "density":
            return ""
        return reading.weights_ignored(self.result.data)

    @cached_property
    def names(self) -> Names:
        data = self.result.data
        return Names(
            self.labels, data[0].directed if data else getattr(self.result, "directed", False)
        )

    @cached_property
    def sides(self) -> list[Side]:
        """What `a` and `b` stand for, in a spec that has them."""
        if "a" not in self.spec:
            return []
        by_filters = self.names.selections(self.spec["a"], self.spec["b"])
        return by_filters or reading.sides(self.result.data, self.names)

    def answer(self) -> str:
        """The headline, which never states what a caution doubts."""
        doubts = self.doubts()
        return self.headline() + (f", but {listed(doubts)}" if doubts else "")

    def account(self) -> str:
        """The summary, but for its headline and cautions."""
        plain = (note for note in self.result.notes if note.code not in notes.CAUTIONS)
        return " ".join(filter(None, [*self.sentences(), *map(notes.sentence, plain)]))

    def with_words(self) -> Result:
        """The result, with every field that holds sentences filled in."""
        answer = self.answer()
        words: dict[str, object] = {
            "headline": answer,
            "summary": " ".join(filter(None, [f"{answer}.", self.account(), *self.cautions()])),
            "highlights": self.highlights(),
        }
        if self.checks:
            words["checks"] = checks.with_words(self.checks, self.cautions())
        return self.result.model_copy(update=words)

    @cached_property
    def _cautions(self) -> list[Caution]:
        noted = [
            Caution(notes.sentence(note), notes.CAUTIONS[note.code])
            for note in self.result.notes
            if note.code in notes.CAUTIONS
        ]
        return [*(checks.cautions(self.checks, self) if self.checks else []), *noted]
