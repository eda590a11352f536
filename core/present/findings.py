"""One local test in words, and the table of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from blockmotif.core.present.parts import MOST_FINDINGS, Table
from blockmotif.core.present.words import (
    MISSING,
    brief,
    counted,
    interval,
    listed,
    opening,
    p_value,
    percent,
)
from blockmotif.schema.analysis import Interval

if TYPE_CHECKING:
    from blockmotif.core.present.local_tests import LocalTestsView

_NEAREST = 5


@dataclass(frozen=True)
class Scale:
    """What an effect is."""

    kind: str
    """Such as "Ratio"."""
    order: str
    """Such as "B6 over BTBR"."""
    definition: str
    """A noun phrase, without the order."""
    null: float = 0
    logarithmic: bool = False
    as_percent: bool = False
    below: str = ""
    """What an effect below the null means, such as "denser on the right"."""
    above: str = ""
    part: str = ""
    """In an interaction, what is higher or lower: "slope with age"."""

    @property
    def name(self) -> str:
        return ", ".join(filter(None, [self.kind, self.order]))


@dataclass(frozen=True)
class Claim:
    """What a test shows if it rejects: `connection`, `verb`, `direction` and `values` in a row."""

    connection: str
    direction: str
    values: str = ""
    effect: Interval | None = None
    scale: Scale | None = None
    verb: str = "is"
    subject: str = ""
    """Opens the sentence, where the name of the connection would not."""
    preposition: str = ""
    """Goes before that subject, and unlike a label may take a capital."""
    rival: str = ""
    """Stands for the direction after that subject, such as "denser than L a to R b"."""
    term: str = ""
    """The order of the effect, where tests that share a scale differ in it."""
    more: dict[str, str] = field(default_factory=dict)
    """Further columns for the table."""

    def finding(self, joint: str = " ") -> str:
        return self.direction + (f"{joint}({self.values})" if self.values else "")

    def sentence(self, *, doubted: bool, first: bool = False) -> str:
        verb = {"is": "seems", "are": "seem"}[self.verb] if doubted else self.verb
        finding = replace(self, direction=self.rival or self.direction).finding()
        lead = opening(self.preposition) if first else self.preposition
        return f"{lead}{self.subject or self.connection} {verb} {finding}"


@dataclass(frozen=True)
class Finding:
    index: int
    """Its place in the result's `groups` or `cells`."""
    record: Any
    claim: Claim
    log10_p: float
    p_adjusted: float | None
    rejected: bool
    verdict: str | None
    """Against a tolerance."""


def against(first: float | None, second: float | None, lean: float, unit: str = "") -> str:
    """The larger first. Nothing if covariates or a scale turn the test against these values."""
    if first is None or second is None or (first - second) * lean < 0:
        return ""
    high, low = max(first, second), min(first, second)
    digits = next((n for n in range(2, 7) if brief(high, n) != brief(low, n)), 2)
    return f"{brief(high, digits)} against {brief(low, digits)}{unit}"


def findings_table(view: "LocalTestsView") -> Table:
    shown = view.strongest(MOST_FINDINGS) or view.strongest(_NEAREST, rejected=False)
    note = f"Only the first {len(shown):,} are listed here. " * (len(shown) < view.rejected)
    title, finding = (
        counted(view.rejected, "finding") + ", strongest first" * (view.rejected > 1),
        "Finding",
    )
    if not view.rejected:
        title, note, finding = "The smallest p-values", "These are not findings. ", "Leans"
    elif view.by_components:
        title, finding = f"The {view.noun}s in them", "Leans"
        note += f"No {view.noun} here is a finding by itself. "
    note += f"The table “{view.listed_in}” has all {counted(view.tested, view.noun)}."
    scales = {each.claim.scale.name: each.claim.scale for each in shown if each.claim.scale}
    rows = [
        {
            "Connection": each.claim.connection,
            finding: each.claim.finding("\n"),
            next(iter(scales)) if len(scales) == 1 else "Effect": _effect(each.claim, len(scales)),
            **each.claim.more,
            "p": p_value(10**each.log10_p, each.log10_p),
            "Adjusted p": MISSING if view.by_components else p_value(each.p_adjusted),
            "Against the tolerance": each.verdict or MISSING,
        }
        for each in shown
    ]
    if scales:
        note += f" {effects_defined(list(scales.values()), view.spec['alpha'])}"
    return Table(title, rows, {"Connection", finding, "Against the tolerance"}, note)


def effects_defined(scales: Sequence[Scale], alpha: float) -> str:
    orders: dict[str, dict[str, None]] = {}
    for scale in scales:
        orders.setdefault(scale.definition, {})[scale.order] = None
    meaning = "; or ".join(
        definition + (f" ({named})" if (named := listed(own, 4, "or")) else "")
        for definition, own in orders.items()
    )
    return (
        f"The effect is {meaning}. Intervals are {percent(1 - alpha)} confidence intervals, not "
        "corrected for multiple testing."
    )


def _effect(claim: Claim, scales: int) -> str:
    if not (effect := claim.effect) or not claim.scale:
        return MISSING
    shown = interval(effect.estimate, effect.low, effect.high, as_percent=claim.scale.as_percent)
    order = claim.term or (claim.scale.order or claim.scale.kind.lower()) * (scales > 1)
    return f"{order}: {shown}" if order else shown
