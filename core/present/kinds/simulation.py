"""The views of a simulation."""

from collections.abc import Iterator
from typing import Any

from blockmotif.core.present import methods
from blockmotif.core.present.parts import MOST_ROWS, Drawing, Table, first_of
from blockmotif.core.present.view import View
from blockmotif.core.present.words import counted, number, percent
from blockmotif.schema.simulation import RandomProbabilities, SimulationResult


class SimulationView(View[SimulationResult]):
    title = "Simulation"

    def headline(self) -> str:
        return f"A new dataset of {counted(self.result.graphs, 'graph')}"

    def sentences(self) -> Iterator[str]:
        result = self.result
        yield (
            f"Its id is {result.dataset}. It has {counted(result.blocks, 'block')}, "
            f"{result.nodes:,} nodes a graph, and {result.edges:,} edges in all. The truth departs "
            f"from the model in {len(result.untied_groups):,} of its {result.parameters.model:,} "
            f"groups. Cells changed: {len(result.changed):,}."
        )

    def facts(self) -> dict[str, str]:
        result = self.result
        return {
            "Nodes in each graph": number(result.nodes),
            "Blocks": number(result.blocks),
            "Edges in all": number(result.edges),
            "Changed cells": number(len(result.changed)),
        }

    def figures(self) -> dict[str, Drawing]:
        return {
            "truth": Drawing(
                "fits.truth",
                "What the graphs were drawn from",
                "Each cell's probability after any change, and before subjects vary about it.",
            ),
        }

    def findings(self) -> Iterator[Table]:
        changed = self.result.changed
        rows = [
            {
                "Connection": self.names.cell(cell),
                "Group": number(cell.group),
                "Before": number(cell.before),
                "After": number(cell.probability),
            }
            for cell in changed[:MOST_ROWS]
        ]
        yield Table("Changed cells", rows, {"Connection"}, first_of(len(changed), "changed"))

    def methods(self) -> Iterator[str]:
        result, effect = self.result, self.spec["effect"]
        graphs = counted(result.graphs, "directed graph" if result.directed else "undirected graph")
        yield (
            f"We drew {graphs} of {result.nodes:,} nodes in {counted(result.blocks, 'block')}, "
            "with independent edges and no loops."
        )
        yield from population(self)
        if result.changed:
            how = "drawn anew" if effect is None else f"changed by {percent(effect)}"
            yield f"The probability of {counted(len(result.changed), 'cell')} was then {how}."


def population(view: View[Any]) -> Iterator[str]:
    spec = view.spec
    yield f"The population was a stochastic block model in which {methods.model(spec['model'])}."
    if spec["data"]:
        fitted = methods.sample(spec["data"], view.result.data[0])
        yield f"Block sizes and probabilities were fitted to {fitted}."
    else:
        yield _probabilities(spec["probabilities"])
    if spec["memberships"] == "drawn":
        yield "Each subject's nodes were assigned to blocks at random."
    if variation := spec["variation"]:
        drawn = (
            "drawn once for all subjects"
            if variation["drawn"] == "once"
            else "drawn for each subject"
        )
        yield (
            f"Probabilities had normal deviations of {percent(variation['cell'])} for each cell, "
            f"{drawn}, and of {percent(variation['subject'])} for all the cells of a subject."
        )
    elif spec["data"] and view.result.data[0].subjects > 1:
        yield "Subjects varied by beta distributions whose spread was fitted to the same graphs."
    else:
        yield "Subjects differed only by chance."


def _probabilities(given: float | list[list[float]] | dict[str, list[float]] | None) -> str:
    if isinstance(given, list):
        return "Probabilities were stated for each cell."
    if isinstance(given, int | float):
        return f"Every probability was {given:g}."
    drawn = given or RandomProbabilities().model_dump()
    return (
        "Each group's probability was drawn from a Beta({:g}, {:g}) distribution and clipped to "
        "the range {:g} to {:g}.".format(*drawn["beta"], *drawn["clip"])
    )


VIEW = SimulationView
