"""Which test a comparison gets, from who is on each side. Needs no edges, so runs at submission."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Protocol

from blockmotif.schema.analysis import Correction, Unit
from blockmotif.schema.attributes import HasAttributes, select_graphs, subjects_of
from blockmotif.schema.errors import InputError, quote_some
from blockmotif.schema.notes import Note, note
from blockmotif.schema.terms import name_subjects, read_terms

if TYPE_CHECKING:
    from blockmotif.schema.two_sample import TwoSample

Test = Literal["fisher", "score", "chi2", "t", "permutation", "node", "node_permutation"]
Combination = Literal["tippett", "fisher", "simes"]
Layout = Literal["single", "independent", "paired", "one_against_many"]
UNITS: dict[Test, Unit] = {
    "fisher": "edge",
    "score": "edge",
    "chi2": "edge",
    "t": "subject",
    "permutation": "subject",
    "node": "node",
    "node_permutation": "node",
}


class Source(Protocol):
    """A dataset or its description."""

    @property
    def graphs(self) -> Sequence[HasAttributes]: ...

    @property
    def directed(self) -> bool: ...

    @property
    def digest(self) -> str: ...


@dataclass(frozen=True)
class Plan:
    test: Test
    layout: Layout
    correction: Correction
    combine: Combination | None
    notes: list[Note]
    """What was assumed about like-named subjects."""


def plan_comparison(spec: "TwoSample", a: Source, b: Source) -> Plan:
    if a.directed != b.directed:
        raise InputError(
            f"Side {'a' if a.directed else 'b'} is directed and the other is not, so their cells "
            "do not correspond. Upload one again with the other's `directed` option."
        )
    graphs_a, graphs_b = (
        select_graphs(a.graphs, spec.a.graphs),
        select_graphs(b.graphs, spec.b.graphs),
    )
    scans_a = subjects_of(graphs_a, spec.a.subject, a.graphs)
    scans_b = subjects_of(graphs_b, spec.b.subject, b.graphs)
    subjects_a, subjects_b = set(scans_a), set(scans_b)
    layout: Layout = "single"
    notes: list[Note] = []
    if len(subjects_a) > 1 or len(subjects_b) > 1:
        has_ids = _has_ids(spec.a.subject, graphs_a) and _has_ids(spec.b.subject, graphs_b)
        layout, notes = _relate(spec.paired, subjects_a, subjects_b, a.digest == b.digest, has_ids)
    elif len(graphs_a) > 1 or len(graphs_b) > 1:
        raise InputError(
            "Each side has one subject, with several scans on at least one, and scans are not "
            'independent edges. Pick one scan a side with `graphs`, or set `subject: "name"` to '
            "judge the difference against the spread between scans."
        )
    test = spec.test or _default_test(spec, layout)
    _check_layout(test, layout)
    check_test(spec, test)
    read_terms(spec, [graphs_a, graphs_b], name_subjects([scans_a, scans_b], layout == "paired"))
    correction = spec.correction or ("max_statistic" if test == "permutation" else "holm")
    published = UNITS[test] == "edge" and not spec.correction
    return Plan(test, layout, correction, spec.combine or ("tippett" if published else None), notes)


def check_test(spec: "TwoSample", test: Test) -> None:
    """Refuse the options that this test cannot honour."""
    unit = UNITS[test]
    if unit == "edge" and spec.measure not in (None, "density"):
        raise InputError(
            f"The test {test!r} counts edges as present or absent, so it cannot use the measure "
            f"{spec.measure!r}. Leave `test` out: the default takes weights."
        )
    of_cohorts = {
        name: getattr(spec, name) for name in ("covariates", "cluster", "model", "tolerance")
    }
    of_cohorts[f"correction: {spec.correction}"] = spec.correction in ("components", "tfnbs")
    if unit != "subject" and (option := next(filter(of_cohorts.get, of_cohorts), None)):
        raise InputError(
            f"The test {test!r} cannot use `{option}`. That takes several subjects on a side, and "
            "the test `t` or `permutation`."
        )
    if spec.pair_by and unit != "node":
        raise InputError(
            "`pair_by` pairs nodes, so it needs the test `node` or `node_permutation`."
        )
    if unit != "edge" and spec.combine == "fisher":
        raise InputError(
            f"Fisher's combination needs independent cells, and cells that share a {unit} are "
            'not. Leave `combine` out, or use "tippett" or "simes".'
        )
    if spec.correction == "max_statistic" and unit != "subject" and test != "node_permutation":
        raise InputError(
            "The correction `max_statistic` needs several subjects on a side, or for single "
            "graphs the test `node_permutation`."
        )


def _default_test(spec: "TwoSample", layout: Layout) -> Test:
    if layout == "single":
        return "node_permutation" if spec.correction == "max_statistic" else "node"
    return "permutation" if spec.correction == "max_statistic" else "t"


def _check_layout(test: Test, layout: Layout) -> None:
    if layout == "single" and UNITS[test] == "subject":
        raise InputError(
            f"The test {test!r} needs several subjects on a side, and each side has one. "
            "Leave `test` out, or use `node` or `fisher`."
        )
    if layout != "single" and UNITS[test] != "subject":
        raise InputError(
            f"The test {test!r} compares one graph with another. A side has several subjects, "
            "and pooling their edges would report any variation between subjects as a finding. "
            "Use `t` or `permutation`, or pick one graph a side with `graphs`."
        )


def _has_ids(attribute: str | None, graphs: Sequence[HasAttributes]) -> bool:
    return attribute is not None or all("participant_id" in each.attributes for each in graphs)


def _relate(
    paired: bool | None, a: set[str], b: set[str], one_dataset: bool, has_ids: bool
) -> tuple[Layout, list[Note]]:
    """Pairing is the safe reading of equal ids: it holds its level for strangers too."""
    unpaired: Layout = "independent" if min(len(a), len(b)) > 1 else "one_against_many"
    shared = sorted(a & b)
    if not shared and not paired:
        return unpaired, []
    if not one_dataset and (paired is False or (paired is None and not has_ids)):
        return unpaired, [] if paired is False else [note("names_not_paired", names=shared[:2])]
    if paired is False:
        raise InputError(
            f"`paired` is false, but the subjects {quote_some(shared)} of this dataset are on "
            "both sides. Leave `paired` out, or give each subject to one side with `graphs`."
        )
    if not shared or unpaired == "one_against_many":
        raise InputError(
            f"The sides have {len(a):,} and {len(b):,} subjects, of whom they share "
            f"{quote_some(shared) or 'none'}, so they cannot be paired. Choose others with "
            "`graphs`, name what matches them in `subject`, or set `paired: false`."
        )
    notes = [] if one_dataset or paired else [note("ids_paired")]
    if a != b:
        notes.append(note("partly_paired", both=len(shared), a=len(a - b), b=len(b - a)))
    return "paired", notes
