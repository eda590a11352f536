"""The block sizes, probabilities and variation that subjects are drawn from."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from blockmotif.core.analyses.simulation.variation import FittedVariation, fit_variation
from blockmotif.core.arrays import Floats, Ints
from blockmotif.core.context import Context, require_memory
from blockmotif.core.graphs.blocks import Blocks, Counts
from blockmotif.core.graphs.counting import count, data_used
from blockmotif.core.graphs.labels import require_few_blocks
from blockmotif.core.graphs.selection import select
from blockmotif.core.models.ties import Model, compile_model
from blockmotif.schema.analysis import DataUsed
from blockmotif.schema.errors import InputError, LimitError, quote_some
from blockmotif.schema.selection import Selection
from blockmotif.schema.simulation import PopulationSpec, RandomProbabilities, Variation

_BYTES_PER_CELL = 200  # while a model compiles and a graph is sampled


@dataclass(frozen=True)
class Truth:
    """A probability for each cell, at three stages."""

    original: Floats
    planted: Floats
    """After the changes."""
    expected: Floats
    """After any variation that is drawn once for all subjects."""


@dataclass(frozen=True)
class Population:
    model: Model
    sizes: Ints
    drawn_memberships: bool
    probabilities: Floats | RandomProbabilities
    variation: Variation | FittedVariation | None
    data: DataUsed | None = None
    """What it was fitted to."""

    @property
    def blocks(self) -> Blocks:
        return self.model.blocks

    def draw_original(self, rng: np.random.Generator) -> Floats:
        if not isinstance(self.probabilities, RandomProbabilities):
            return self.probabilities
        return _spread(self.model, self.draw_anew(self.model.group_count, rng))

    def draw_anew(self, count: int, rng: np.random.Generator) -> Floats:
        stated = self.probabilities
        law = stated if isinstance(stated, RandomProbabilities) else RandomProbabilities()
        return rng.beta(*law.beta, count).clip(*law.clip)

    def truth(self, original: Floats, planted: Floats, rng: np.random.Generator) -> Truth:
        if isinstance(self.variation, Variation) and self.variation.drawn == "once":
            expected = self._deviate(planted, self.variation.cell, planted.shape, rng)
            return Truth(original, planted, expected)
        return Truth(original, planted, planted)

    def draw_sizes(self, subjects: int, rng: np.random.Generator) -> Ints:
        """A row for each subject, or one row for all."""
        if not self.drawn_memberships:
            return self.sizes[None]
        return rng.multinomial(self.sizes.sum(), self.sizes / self.sizes.sum(), subjects)

    def draw_subjects(self, truth: Truth, subjects: int, rng: np.random.Generator) -> Floats:
        """Each subject's probability in each cell."""
        variation, shape = self.variation, (subjects, self.blocks.cell_count)
        if isinstance(variation, FittedVariation):
            return variation.draw(truth.original, truth.planted, subjects, rng)
        varied = truth.expected
        if variation:
            varied = self._deviate(varied, variation.subject, (subjects, 1), rng)
            if variation.drawn == "per_subject":
                varied = self._deviate(varied, variation.cell, shape, rng)
        return np.broadcast_to(varied, shape)

    def _deviate(
        self, probabilities: Floats, spread: float, shape: tuple[int, ...], rng: np.random.Generator
    ) -> Floats:
        """Normal, relative to the probability. As in the paper, what was clipped stays so."""
        if spread == 0:
            return probabilities
        random = self.probabilities
        low, high = random.clip if isinstance(random, RandomProbabilities) else (0, 1)
        bounds = np.where(probabilities < low, 0, low), np.where(probabilities > high, 1, high)
        varied: Floats = np.clip(probabilities * rng.normal(1, spread, shape), *bounds)
        return varied

    def draw_counts(self, truth: Truth, subjects: int, rng: np.random.Generator) -> Counts:
        """What sampling graphs and counting them would give, straight from binomials."""
        pairs = self.blocks.pairs(self.draw_sizes(subjects, rng))
        edges = rng.binomial(pairs, self.draw_subjects(truth, subjects, rng))
        return cohort_counts(self.blocks, edges, pairs)

    def model_for(self, counts: Counts) -> Model:
        """Drawn memberships can leave a cell without pairs, which a real job's model omits."""
        return replace(self.model, group=np.where(counts.pairs.any(axis=0), self.model.group, -1))


def cohort_counts(blocks: Blocks, edges: Ints, pairs: Ints) -> Counts:
    """Counts in which each row is a subject of its own."""
    names = [str(row) for row in range(len(edges))]
    pairs = np.broadcast_to(pairs, edges.shape)
    return Counts(blocks, names, names, [{}] * len(edges), edges, pairs)


def stream(seed: int | None, *index: int) -> np.random.Generator:
    """Independent for each index, whichever worker asks."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=index))


def population_of(spec: PopulationSpec, context: Context) -> Population:
    return _fitted(spec, spec.data, context) if spec.data else _stated(spec, context)


def _stated(spec: PopulationSpec, context: Context) -> Population:
    _require_small(spec, context)
    levels = spec.model.levels
    listed = [(path, each.nodes) for each in spec.block_sets for path in each.paths(levels)]
    if twice := [list(p) for p, n in Counter(path for path, _ in listed).items() if n > 1]:
        raise InputError(f"blocks lists {quote_some(twice)} more than once; list each block once.")
    blocks = Blocks.in_order(dict(listed), directed=bool(spec.directed))
    place = np.argsort([blocks.index[path] for path, _ in listed])
    sizes = np.array([nodes for _, nodes in listed])[place]
    drawn = spec.memberships == "drawn"
    model = compile_model(spec.model, blocks, None if drawn else blocks.pairs(sizes) > 0)
    stated = RandomProbabilities() if spec.probabilities is None else spec.probabilities
    if isinstance(stated, RandomProbabilities):
        return Population(model, sizes, drawn, stated, spec.variation)
    matrix = np.broadcast_to(np.array(stated, float), (len(blocks), len(blocks)))
    source, target = blocks.ends
    given = matrix[place[source], place[target]] * (model.group >= 0)
    return Population(model, sizes, drawn, given, spec.variation)


def _require_small(spec: PopulationSpec, context: Context) -> None:
    block_count = sum(each.count for each in spec.block_sets)
    require_few_blocks(block_count, spec.model.levels, context.limits.max_blocks)
    nodes = sum(each.count * each.nodes for each in spec.block_sets)
    if nodes > context.limits.max_nodes:
        raise LimitError(
            f"A graph would have {nodes:,} nodes, and the limit is {context.limits.max_nodes:,}. "
            "Use fewer or smaller blocks."
        )
    if nodes < 2:
        raise InputError("A graph of one node has no pairs; give it more nodes or more blocks.")
    require_memory(context, _BYTES_PER_CELL * block_count**2 / 2, "Use fewer blocks.")


def _fitted(spec: PopulationSpec, data: Selection, context: Context) -> Population:
    """The model's own estimates, so that its ties hold exactly until changes are planted."""
    selected = select(context.dataset(data.dataset), data, spec.model.levels, context.limits)
    counts = count(selected, context)
    require_memory(context, 80 * counts.edges.size, "Use fewer blocks, or select fewer graphs.")
    sizes = selected.sizes.mean(axis=0).round().astype(np.int64).clip(min=1)
    if sizes.sum() < 2:
        raise InputError("The selection has one node and so no pairs; loosen `nodes`.")
    model = compile_model(spec.model, selected.blocks, selected.blocks.pairs(sizes) > 0)
    cells, starts = model.cells_by_group()
    edges, pairs = (
        np.add.reduceat(each.sum(axis=0)[cells], starts) for each in (counts.edges, counts.pairs)
    )
    return Population(
        model=model,
        sizes=sizes,
        drawn_memberships=spec.memberships == "drawn",
        probabilities=_spread(model, edges / pairs.clip(min=1)),
        variation=spec.variation or fit_variation(counts, model),
        data=data_used(selected, counts),
    )


def _spread(model: Model, by_group: Floats) -> Floats:
    """From groups to their cells. A cell with no pairs, in group -1, gets 0."""
    return np.append(by_group, 0)[model.group]
