"""What is said of a found model's test on held-out data."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

from blockmotif.core.context import Outcome
from blockmotif.core.present.kinds.motif_test.view import MotifView
from blockmotif.core.present.parts import Table
from blockmotif.core.present.view import View
from blockmotif.core.present.words import counted, error_rate, p_in_text, percent
from blockmotif.schema.discovery import DiscoveryResult
from blockmotif.schema.holdout import HeldOut
from blockmotif.schema.model_selection import ModelSelectionResult
from blockmotif.schema.motif import MotifResult

Found = TypeVar("Found", bound=DiscoveryResult | ModelSelectionResult)


class HeldOutTest:
    def __init__(self, test: MotifResult, held_out: HeldOut, labels: Mapping[str, str]) -> None:
        self.view = MotifView(Outcome(test), labels)
        self.data = (
            counted(len(held_out.subjects), "subject")
            if held_out.unit == "subjects"
            else f"{percent(held_out.share)} of the node pairs"
        )

    def verdict(self) -> str:
        view = self.view
        if view.rejected:
            return f"{view.rejected:,} of {counted(view.tested, 'comparison')} differ"
        if not view.tested or view.could_not_reject():
            return "too little was left for a test"
        return f"none of {counted(view.tested, 'comparison')} differs"

    def sentence(self) -> str:
        view, overall = self.view, self.view.result.overall
        return (
            f"On {self.data} that the search did not see, {self.verdict()} (with the "
            f"{overall.unit} as the unit, {error_rate(view.correction, view.spec['alpha'])}; "
            f"overall {p_in_text(overall.log10_p)})."
        )

    def findings(self) -> Iterator[Table]:
        if self.view.tested:
            table = next(self.view.findings())
            note = table.note.replace("“groups”", "“test_groups”")
            yield replace(table, title=f"The held-out test: {table.title.lower()}", note=note)

    def methods(self) -> Iterator[str]:
        yield f"We kept {self.data} from the search, and tested the found model on those alone."
        yield from self.view.methods()


class SearchView(View[Found]):
    """Of a result that may hold such a test."""

    @cached_property
    def test(self) -> HeldOutTest | None:
        test, held_out = self.result.test, self.result.held_out
        return HeldOutTest(test, held_out, self.labels) if test and held_out else None

    def with_words(self) -> Found:
        result: Found = super().with_words()
        result.test = self.test.view.with_words() if self.test else None
        return result
