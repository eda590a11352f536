"""Time blockmotif beside its peers, and check its answers. Prints Markdown tables."""

import secrets
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path

import click
import numpy as np

from benchmarks.speed import coverage, discovery, everyday, growth, regions, shared_database, steps
from benchmarks.speed.measure import HEADER, Bench, Rows, print_table

Case = Callable[[Bench], Rows]

_BESIDE_PEERS = [
    *(everyday.cohort, everyday.two_graphs, everyday.larva, everyday.sampling),
    *(everyday.status, everyday.start),
    *(regions.permutations, regions.wide, regions.biobank),
    *(growth.tenfold, growth.large_graph, growth.many_cells, growth.workers),
    *(steps.exact_test, steps.atlas_cohort),
    *(discovery.discovery_larva, discovery.discovery_planted, discovery.discovery_tenfold),
]
_ON_REQUEST = {"discovery_planted", "tenfold"}
_PAGE = Path(__file__).parents[2] / "docs/methods/benchmarks.md"
_TABLES = [
    (HEADER, _BESIDE_PEERS),
    (coverage.HEADER, [coverage.kinds, coverage.cohort_tests, coverage.formats]),
    (shared_database.HEADER, [shared_database.postgres]),
]
_NAMES = [case.__name__ for _, cases in _TABLES for case in cases]


@click.command(help=__doc__)
@click.argument("only", nargs=-1, type=click.Choice(_NAMES))
@click.option("--seed", type=int, default=lambda: secrets.randbits(32), help="Default: a new one.")
@click.option("--repeats", type=click.IntRange(1), default=3, show_default=True)
@click.option("--publish", is_flag=True, help="Put the rows in the manual too.")
def main(only: tuple[str, ...], seed: int, repeats: int, publish: bool) -> None:
    wanted = only or set(_NAMES) - _ON_REQUEST
    print(f"Seed {seed}")
    seconds: dict[str, int] = {}
    failed: list[str] = []

    def rows(case: Case, scratch: Path) -> Rows:
        """A case's inputs do not depend on which others run, and its failure spares them."""
        start, rng = time.monotonic(), np.random.default_rng([seed, *case.__name__.encode()])
        try:
            yield from case(Bench(scratch, rng, repeats))
        except Exception:
            traceback.print_exc()
            failed.append(case.__name__)
        seconds[case.__name__] = round(time.monotonic() - start)

    with tempfile.TemporaryDirectory(prefix="blockmotif-bench-") as scratch:
        for header, cases in _TABLES:
            if chosen := [case for case in cases if case.__name__ in wanted]:
                measured = (row for case in chosen for row in rows(case, Path(scratch)))
                print_table(header, measured, _PAGE if publish else None)
    print(f"\nRan for {sum(seconds.values())} s: {seconds}", file=sys.stderr)
    if failed:
        raise click.ClickException(f"These cases failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
