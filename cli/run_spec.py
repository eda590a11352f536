"""The job spec that the flags of `blockmotif run` stand for."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from blockmotif.cli.flags import Filters, merged

if TYPE_CHECKING:
    from blockmotif.schema.resources import Dataset


@dataclass(frozen=True)
class Question:
    levels: list[str]
    repeat: list[str]
    within: list[str]
    between: str | None
    methods: list[str]
    blocks: list[str]
    a: Filters
    b: Filters
    predictor: list[str]
    covariates: list[str]
    cluster: str | None
    measure: str | None
    correction: str | None
    threshold: float | None
    tolerance: float | None
    keep: Filters
    drop: Filters
    derive: tuple[str, str] | None
    min_weight: float | None
    max_weight: float | None
    spec_file: Path | None
    fields: dict[str, Any]

    def without_data(self) -> dict[str, Any]:
        """What can be said, and refused, before anything is uploaded."""
        spec = merged(merged(self._from_file(), self._flags()), self.fields)
        if not spec.keys() & {"kind", "model"}:
            if self._flags():
                raise click.UsageError(
                    "Say what to test: --levels and --repeat for a motif test, --blocks for a "
                    "comparison, --blocks and --predictor for an association, or --spec."
                )
            spec = {"kind": "discovery", **spec, **_given(within=self.within)}
        spec = {"kind": "motif_test", **spec}
        if self.within and "within" not in spec:
            raise click.UsageError("--within is for discovery; leave out the flags of a test.")
        if (self.a or self.b) and spec["kind"] != "two_sample":
            raise click.UsageError("--a and --b choose the sides of a comparison; add --blocks.")
        return dict(spec)

    def about(self, first: "Dataset | None", second: "Dataset | None") -> dict[str, Any]:
        spec = self.without_data()
        if first is None:
            return spec
        if spec["kind"] != "two_sample":
            return dict(merged(spec, {"data": self._selection(first, {})}))
        a, b = self.a, self.b
        if second is None and not (a or b or "a" in spec or "b" in spec):
            if len(first.graphs) != 2:
                raise click.UsageError(
                    f"Say which of the {len(first.graphs)} graphs, or which nodes, to compare: "
                    "--a NAME=VALUE and --b NAME=VALUE, or a second dataset with --against."
                )
            a, b = ({"name": [graph.name]} for graph in first.graphs)
        sides = {"a": self._selection(first, a), "b": self._selection(second or first, b)}
        return dict(merged(spec, sides))

    def _flags(self) -> dict[str, Any]:
        shared = _given(
            model=_given(levels=self.levels, repeat=self.repeat, between=self.between),
            blocks=self.blocks,
            covariates=self.covariates,
            cluster=self.cluster,
            measure=self.measure,
            correction=self.correction,
            threshold=self.threshold,
            tolerance=self.tolerance,
        )
        if not (self.predictor or self.blocks):
            return shared | _given(methods=self.methods)
        if len(self.methods) > 1:
            raise click.UsageError("A comparison runs one test; give one --method.")
        return shared | _given(
            kind="association" if self.predictor else "two_sample",
            predictor=self.predictor[0] if len(self.predictor) == 1 else self.predictor,
            test=self.methods[0] if self.methods else None,
        )

    def _from_file(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self.spec_file.read_bytes())) if self.spec_file else {}
        except (ValueError, TypeError) as error:
            raise click.UsageError(f"{self.spec_file} is not a JSON object: {error}") from None

    def _selection(self, dataset: "Dataset", side: Filters) -> dict[str, Any]:
        if twice := (self.keep.keys() & self.drop) | (side.keys() & (self.keep | self.drop)):
            raise click.UsageError(f"{min(twice)!r} is filtered twice; give one list for it.")
        if bounded := [name for name, rule in self.drop.items() if isinstance(rule, dict)]:
            raise click.UsageError(f"--drop takes values; give bounds on {bounded[0]!r} to --keep.")
        conditions = {**self.keep, **{name: {"not": v} for name, v in self.drop.items()}, **side}
        graph_filters = {k: v for k, v in conditions.items() if _is_of_graphs(k, v, dataset)}
        return _given(
            dataset=dataset.id,
            graphs=graph_filters,
            nodes={name: v for name, v in conditions.items() if name not in graph_filters},
            derive=self.derive and {"from": self.derive[0], "pattern": self.derive[1]},
            edges=_given(min_weight=self.min_weight, max_weight=self.max_weight),
        )


def _is_of_graphs(attribute: str, condition: Any, dataset: "Dataset") -> bool:
    """Where graphs and nodes both have the attribute, as often with `name`, its values decide."""
    wanted = attribute.casefold()
    described = [{**graph.attributes, "name": graph.name} for graph in dataset.graphs]
    values = {v for graph in described for name, v in graph.items() if name.casefold() == wanted}
    named = condition.get("not") if isinstance(condition, dict) else condition
    if named and wanted in map(str.casefold, dataset.node_attributes):
        return not values.isdisjoint(named)
    return bool(values)


def _given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value not in (None, [], {})}
