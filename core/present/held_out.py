"""What is said of a found model's test on held-out data."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from blockmotif.core.context import Outcome
from blockmotif.core.present.kinds.motif_test.view import MotifView
from blockmotif.core.present.parts import Table
from blockmotif.core.present.view import View
from blockmotif.core.present.words import counted, error_rate, p_in_text, percent
from blockmotif.schema.holdout import HeldOut
from blockmotif.schema.motif import MotifResult


class HeldOutTest:
    def __init__(self, test: MotifResult, held_out: HeldOut, labels: Any) -> None:
        self.view = MotifView(Outcome(test), labels)
        self.data = (
            counted(len(held_out.subjects), "subject")
            if held_out.unit == "subjects"
            else f"{percent(held_out.share)} of the node pairs"
        )

    @classmethod
    def of(cls, view: View[Any]) -> "HeldOutTest | None":
        result = view.result
        return cls(result.test, result.held_out, view.labels) if result.test else None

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
