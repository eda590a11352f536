"""The views of found blocks, metablocks and motifs."""

from collections.abc import Iterator
from functools import cached_property

from blockmotif.core.present import methods
from blockmotif.core.present.held_out import SearchView
from blockmotif.core.present.parts import MOST_ROWS, Drawing, Table, first_of
from blockmotif.core.present.words import counted, listed, number, p_value, percent
from blockmotif.schema.discovery import DiscoveryResult

_MOTIFS_NAMED = 5


class DiscoveryView(SearchView[DiscoveryResult]):
    title = "Discovery"

    @cached_property
    def paths(self) -> list[list[str]]:
        return list(self.result.blocks.frame["path"].to_list())

    @cached_property
    def within(self) -> list[str]:
        return self.result.levels[: len(self.spec["within"] or [])]

    def headline(self) -> str:
        motifs, counts = self.result.model.motifs, self._counts()
        if counts == [self._groups()] and not motifs:
            return f"No blocks were found{f' within {listed(self.within)}' * bool(self.within)}"
        inside = f" in {counted(counts[-2], 'metablock')}" if len(counts) > 1 else ""
        repeats = counted(len(motifs), "repeated motif") if motifs else "no repeated motif"
        verdict = f"; in held-out data, {self.test.verdict()}" if self.test else ""
        return f"Found {counted(counts[-1], 'block')}{inside}, and {repeats}{verdict}"

    def sentences(self) -> Iterator[str]:
        result, counts = self.result, self._counts()
        if len(counts) > 2:
            yield f"From the top down, the levels have {listed(map(number, counts))} parts."
        copies = [self._copies(motif) for motif in result.model.motifs.values()]
        if copies:
            more = f"; and {len(copies) - _MOTIFS_NAMED} more" * (len(copies) > _MOTIFS_NAMED)
            yield f"These are copies: {'; '.join(copies[:_MOTIFS_NAMED])}{more}."
            yield self.test.sentence() if self.test else "They were not tested on held-out data."
        if counts[-1] > self._groups():
            yield f"The mean confidence in a node's block is {percent(self._confidence())}."
        if any(used.weighted for used in result.data):
            yield "Beyond the choice of edges, weights were not used: an edge is present or absent."
        yield f"The dataset {result.dataset} has the labels {listed(result.levels)}."

    def facts(self) -> dict[str, str]:
        result, counts = self.result, self._counts()
        saved = 1 - result.description_length / result.description_length_without
        overall = result.test and result.test.overall
        return {
            "Blocks": number(counts[-1]),
            "Metablocks": number(counts[-2] if len(counts) > 1 else 0),
            "Motifs": number(len(result.model.motifs)),
            "Description shortened by": percent(saved),
            **({"Held-out p-value": p_value(overall.p_value, overall.log10_p)} if overall else {}),
        }

    def findings(self) -> Iterator[Table]:
        rows = [
            {
                "Motif": name,
                "Copies": self._copies(copies),
                "Blocks in each": ", ".join(number(len(self.blocks_of(c))) for c in copies),
            }
            for name, copies in self.result.model.motifs.items()
        ]
        yield Table("Motifs", rows, {"Motif", "Copies"}, "Blocks that line up share a label.")
        if self.test:
            yield from self.test.findings()
        rows = [
            {
                "Block": self.names.block(block.path),
                "Nodes": number(block.nodes),
                "Mean confidence": percent(block.confidence),
            }
            for block in self.result.blocks[:MOST_ROWS]
        ]
        yield Table("Blocks", rows, {"Block"}, first_of(len(self.paths), "blocks"))

    def figures(self) -> dict[str, Drawing]:
        matrix = Drawing(
            "discovery.matrix",
            "The network in the found order",
            "Each square is the density between two blocks, in all the data. Rules and bars mark "
            "the metablocks.",
        )
        motifs = Drawing(
            "discovery.motifs",
            "Copies side by side",
            "Each row is a motif, with its copies' blocks in matching order. The search chose "
            "them to look alike; the held-out test says whether they are.",
        )
        return {"matrix": matrix} | ({"motifs": motifs} if self.result.model.motifs else {})

    def methods(self) -> Iterator[str]:
        spec, used = self.spec, self.result.data[0]
        inside = f", refining {listed(self.within)}" * bool(self.within)
        chosen = "was fixed" if spec["blocks"] else "was chosen"
        yield (
            f"We fitted a degree-corrected stochastic block model to "
            f"{methods.sample(spec['data'], used)}{inside}, by minimum description length (Peixoto "
            f"2017), in the best of {counted(spec['restarts'], 'run')}. The number of blocks "
            f"{chosen}. Edges were present or absent."
        )
        if used.graphs > 1:
            yield "The graphs were summed, and the sum divided by its Pearson dispersion."
        yield (
            "Blocks were grouped into metablocks while that shortened the description of their "
            "densities, and metablocks were lined up by graph matching and taken as copies where "
            "a Bayes factor supported it."
        )
        if self.test:
            yield from self.test.methods()
            yield "Nodes were then reassigned among the same blocks on all the data."

    def blocks_of(self, copy: list[str]) -> list[list[str]]:
        return [path for path in self.paths if path[: len(copy)] == copy]

    def _copies(self, copies: list[list[str]]) -> str:
        what = "" if len(copies[0]) == len(self.within) else "metablocks "
        return what + listed(map(self.names.block, copies), 12)

    def _counts(self) -> list[int]:
        """The parts at each found level."""
        depths = range(len(self.within) + 1, len(self.result.levels) + 1)
        return [len({tuple(path[:depth]) for path in self.paths}) for depth in depths]

    def _groups(self) -> int:
        return len({tuple(path[: len(self.within)]) for path in self.paths})

    def _confidence(self) -> float:
        nodes, confidence = self.result.blocks.frame.select("nodes", "confidence")
        return float((nodes * confidence).sum()) / float(nodes.sum())


VIEW = DiscoveryView
