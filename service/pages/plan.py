"""What a job would run on, worked out in a renderer's process before anything is submitted."""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from pydantic import TypeAdapter

from blockmotif.schema.jobs import JobSpec
from blockmotif.schema.model import PreviewBlock, PreviewRequest
from blockmotif.schema.references import check_references
from blockmotif.schema.selection import Selection
from blockmotif.schema.validation import validated
from blockmotif.service.pages.study import Json
from blockmotif.service.views import open_read
from blockmotif.store import entries
from blockmotif.store.handle import Store
from blockmotif.store.submission import describe

if TYPE_CHECKING:
    from blockmotif.core.dataset import Dataset


@dataclass(frozen=True)
class Part:
    """What one selection takes."""

    graphs: int
    subjects: int
    blocks: int
    nodes: list[int]
    left_out: list[int]
    """The nodes of each graph that are not used."""


@dataclass(frozen=True)
class Pair:
    region: str
    nodes: list[int]
    """On each side; 0 where the region is missing."""

    @property
    def odd(self) -> bool:
        return len(set(self.nodes)) > 1


@dataclass(frozen=True)
class Plan:
    parts: list[Part]
    sides: list[str]
    pairs: list[Pair]


def make_plan(store: Store, owner: str, fields: Json) -> Plan:
    """Raises what a submission would be refused with."""
    spec = validated(_specs().validate_python, fields)
    found = {s.dataset: entries.get(store, owner, "dataset", s.dataset) for s, _ in spec.inputs()}
    check_references(spec, {key: describe(store, entry) for key, entry in found.items()})
    datasets = {key: open_read(store, entry) for key, entry in found.items()}
    parts = [_part(store, datasets[s.dataset], s, levels) for s, levels in spec.inputs()]
    if "repeat" not in fields.get("model", {}):
        return Plan(parts, [], [])

    from blockmotif.core.analyses.preview import preview_model

    request = PreviewRequest(data=fields["data"], model=fields["model"])
    preview = preview_model(request, datasets[request.data.dataset], store.settings.limits)
    return Plan(parts, *_pair_up(preview.blocks))


def _part(store: Store, dataset: "Dataset", selection: Selection, levels: list[str]) -> Part:
    from blockmotif.core.graphs.selection import select

    chosen = select(dataset, selection, levels, store.settings.limits)
    kept = chosen.sizes.sum(axis=1).tolist()
    left_out = [len(chosen.membership(row)) - nodes for row, nodes in enumerate(kept)]
    return Part(len(kept), len(set(chosen.subjects)), len(chosen.blocks), kept, left_out)


def _pair_up(blocks: list[PreviewBlock]) -> tuple[list[str], list[Pair]]:
    """Regions whose sides differ in size come first."""
    nodes = {tuple(block.path): block.nodes for block in blocks}
    sides, regions = (list(dict.fromkeys(level)) for level in zip(*nodes, strict=True))
    pairs = [Pair(name, [nodes.get((side, name), 0) for side in sides]) for name in regions]
    return sides, sorted(pairs, key=lambda pair: not pair.odd)


@cache
def _specs() -> TypeAdapter[JobSpec]:
    return TypeAdapter(JobSpec)
