"""The fields that several questions share."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from blockmotif.schema.datasets import AttributeValues, DatasetDescription
from blockmotif.schema.errors import InputError
from blockmotif.service.pages import labels
from blockmotif.service.pages.form import Form, as_written
from blockmotif.service.pages.labels import Labels

Json = dict[str, Any]

_MEASURES = {
    "": "Let blockmotif choose",
    "density": "Whether nodes connect (density)",
    "mean_weight": "How strongly (mean weight)",
    "log_mean_weight": "How strongly (log mean weight)",
}


@dataclass
class Study:
    """A dataset as a question's form sees it. Choices of what to keep gather in `selection`."""

    id: str
    name: str
    description: DatasetDescription
    others: dict[str, str]
    """The owner's other datasets, by id."""
    form: Form
    node_labels: dict[str, AttributeValues] = field(init=False)
    selection: Json = field(init=False)

    def __post_init__(self) -> None:
        self.node_labels = _varied(self.description.node_attributes)
        self.selection = {"dataset": self.id}

    @property
    def graph_labels(self) -> dict[str, AttributeValues]:
        return _varied(self.description.graph_attributes)

    @property
    def traits(self) -> dict[str, AttributeValues]:
        """What is known of the subjects, apart from who they are."""
        return without(self.graph_labels, ["participant_id"])

    def split_names(self, *, need_sides: bool = False) -> None:
        """A split leaves out the nodes that it does not fit, so it is the default only in need."""
        splits = {str(n): split for n, split in enumerate(labels.splits(self.node_labels))}
        if not splits:
            return
        chosen = self.form.menu(
            "split",
            "Split names into side and part",
            {"": "Do not split"} | {key: split.example for key, split in splits.items()},
            "0" if need_sides and not labels.side_label(self.node_labels) else "",
            resets=True,
        )
        if split := splits.get(chosen):
            self.selection["derive"] = {"from": split.source, "pattern": split.pattern}
            self.node_labels = {**split.labels, **without(self.node_labels, split.labels)}
            self.keep("nodes", "side", list(split.sides))

    def regions(self, label: str, taken: Collection[str] = ()) -> str:
        offered = without(self.node_labels, taken)
        if not offered:
            raise InputError("The nodes need a label that names regions. Add a table of labels.")
        hint = "Nodes that share this label form a block. Connections between blocks are tested."
        default = labels.region_label(offered)
        return self.form.menu("regions", label, labels.described(offered), default, hint=hint)

    def blocks(self, taken: Collection[str] = ()) -> list[str]:
        regions = self.regions("Group the nodes by", taken)
        rest = without(self.node_labels, [*taken, regions])
        if not rest:
            return [regions]
        options = {"": "Nothing else"} | labels.described(rest)
        outer = self.form.menu("outer", "and by", options, labels.side_label(rest))
        return [outer, regions] if outer else [regions]

    def covariates(self, taken: Collection[str]) -> list[str]:
        return self.form.ticks("adjust", "Adjust for", as_written(without(self.traits, taken)))

    def cluster(self) -> str:
        options = {"": "None: they are independent"} | as_written(self.traits)
        return self.form.menu("cluster", "Subjects are related through", options)

    def correction(self) -> str:
        options = {"": "Single connections", "tfnbs": "Connected subnetworks"}
        return self.form.menu("find", "Look for", options)

    def measure(self) -> str:
        return self.form.menu("measure", "What to measure", _MEASURES)

    def narrow(self, levels: Collection[str] = ()) -> None:
        """Ask what to leave out."""
        self._leave_out("graphs", "networks", {**self.graph_labels, "name": self.graph_names})
        self._leave_out("nodes", "nodes", self.node_labels)
        complete = [name for name in levels if labels.is_whole(self.node_labels[name])]
        offered = {name: f"no {name}" for name in complete if not self._lists(name)}
        for name in self.form.ticks("unlabelled", "Leave out nodes that have", offered):
            dropped = self.selection.get("nodes", {}).get(name, {}).get("not", [])
            self.keep("nodes", name, [v for v in self.node_labels[name].values if v not in dropped])
        least = self.form.number("min_weight", "Leave out connections weaker than")
        if least is not None:
            self.selection["edges"] = {"min_weight": least}

    @property
    def graph_names(self) -> AttributeValues:
        names = [graph.name for graph in self.description.graphs]
        return AttributeValues(distinct=len(names), values=names[:1000])

    def keep(self, what: str, name: str, condition: list[str] | Json) -> None:
        self.selection.setdefault(what, {})[name] = condition

    def _lists(self, name: str) -> bool:
        return isinstance(self.selection.get("nodes", {}).get(name), list)

    def _leave_out(self, what: str, noun: str, offered: Labels) -> None:
        offered = without(_varied(offered), self.selection.get(what, {}))
        offered = {name: label for name, label in offered.items() if labels.is_whole(label)}
        if not offered:
            return
        options = {"": "Keep them all"} | labels.described(offered)
        if name := self.form.menu(f"{what}_by", f"Leave out {noun} by", options):
            values = as_written(offered[name].values)
            if dropped := self.form.ticks(f"no_{what}", f"The {noun} to leave out", values):
                self.keep(what, name, {"not": dropped})


def without(offered: Labels, names: Collection[str]) -> dict[str, AttributeValues]:
    return {name: label for name, label in offered.items() if name not in names}


def _varied(offered: Labels) -> dict[str, AttributeValues]:
    return {name: label for name, label in offered.items() if label.distinct > 1}
