"""From files to findings and a report, in one command."""

from pathlib import Path
from typing import Any

import click

from blockmotif.cli.connect import connect, json_option
from blockmotif.cli.flags import label_option, parse_fields, parse_filters, parse_names
from blockmotif.cli.run_spec import Question

_EXISTING = click.Path(exists=True, path_type=Path)
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_NAMES: dict[str, Any] = {"multiple": True, "callback": parse_names, "metavar": "NAME,..."}
_FILTER: dict[str, Any] = {"multiple": True, "callback": parse_filters, "metavar": "NAME=VALUE,..."}
_FIELDS: dict[str, Any] = {"multiple": True, "callback": parse_fields, "metavar": "NAME=VALUE"}


@click.command()
@click.argument("graphs", nargs=-1, type=_EXISTING)
@click.option("--nodes", type=_FILE, help="The node table. Default: nodes.* in a given folder.")
@click.option("--subjects", type=_FILE, help="The subjects table. Default: participants.*.")
@click.option("--option", "options", **_FIELDS, help="How to read the files: directed=true.")
@click.option("--dataset", metavar="ID", help="A dataset at --url, in place of files.")
@click.option("--levels", **_NAMES, help="Motif test: node attributes, from coarse to fine.")
@click.option("--repeat", **_NAMES, help="Motif test: the level whose values are copies.")
@click.option("--within", **_NAMES, help="Discovery: known labels that the found blocks refine.")
@click.option(
    "--between",
    type=click.Choice(["flat", "flat_per_pair", "mirror", "free"]),
    help="Motif test: which cells between copies are tied. Default: flat.",
)
@click.option(
    "--blocks", **_NAMES, help="Comparison, association: the attributes that make blocks."
)
@click.option("--a", **_FILTER, help="Comparison: the graphs or nodes of side a.")
@click.option("--b", **_FILTER, help="Comparison: those of side b.")
@click.option("--against", multiple=True, type=_EXISTING, help="Comparison: side b's own graphs.")
@click.option("--against-nodes", type=_FILE, help="Their node table. Default: --nodes.")
@click.option(
    "--predictor", **_NAMES, help="Association: a graph attribute; two for an interaction."
)
@click.option("--covariates", **_NAMES, help="Graph attributes to adjust for.")
@click.option("--cluster", metavar="NAME", help="The attribute that names families or litters.")
@click.option(
    "--measure", metavar="NAME", help="Such as density or mean_weight. Default: fits the data."
)
@click.option("--correction", metavar="NAME", help="Such as holm, fdr_bh, components or tfnbs.")
@click.option("--threshold", type=float, help="For components: the p-value that lets a cell join.")
@click.option("--tolerance", type=float, help="Also test for equivalence, to within this spread.")
@click.option("--method", "methods", **_NAMES, help="The test, or tests. Default: fits the data.")
@click.option("--keep", **_FILTER, help="Use only these graphs or nodes; also 'age<20'.")
@click.option("--drop", **_FILTER, help="Leave out these graphs or nodes.")
@click.option("--derive", nargs=2, metavar="NAME PATTERN", help="Split a node attribute.")
@click.option("--min-weight", type=float, help="Keep edges of at least this weight.")
@click.option("--max-weight", type=float, help="Keep edges of at most this weight.")
@click.option("--spec", "spec_file", type=_FILE, help="A JSON job spec; flags override it.")
@click.option("--set", "fields", **_FIELDS, help="Any other field of the spec: scale=fit.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the report, figures and tables. Default: a new one here.",
)
@label_option
@click.option("--no-report", is_flag=True, help="Write no files.")
@click.option("--url", envvar="BLOCKMOTIF_URL", help="A service. Default: start one for this run.")
@json_option
def run(
    graphs: tuple[Path, ...],
    nodes: Path | None,
    subjects: Path | None,
    options: dict[str, Any],
    dataset: str | None,
    against: tuple[Path, ...],
    against_nodes: Path | None,
    out: Path | None,
    labels: dict[str, str],
    no_report: bool,
    url: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Run a motif test, comparison or association on GRAPHS: files, archives or folders.

    \b
    blockmotif run graph.csv    (no labels: finds blocks and motifs, and tests them)
    blockmotif run study/ --levels hemisphere,region --repeat hemisphere --between mirror
    blockmotif run study/ --blocks region --a group=patient --b group=control
    blockmotif run study/ --blocks region --predictor age --covariates sex,site

    A service's key is read from BLOCKMOTIF_API_KEY. Exits with 0 whatever the test finds,
    1 if the data or spec is refused, 2 for wrong flags and 3 if the service is down.
    """
    question = Question(**flags)
    kind = question.without_data()["kind"]
    if not (graphs or dataset or question.spec_file):
        raise click.UsageError("Give the graph files, or a folder of them.")
    if dataset and (graphs or not url):
        raise click.UsageError("--dataset stands in place of files, and needs --url.")
    if (against or against_nodes) and (kind != "two_sample" or not against):
        raise click.UsageError("A second dataset needs --against, and --blocks to compare by.")
    with connect(url) as client:
        from blockmotif.cli.outputs import deliver, echo_reading

        first = client.wait(client.dataset(dataset)) if dataset else None
        if graphs:
            first = client.upload(graphs, nodes, subjects, **options)
        second = None
        if against:
            second = client.upload(against, against_nodes or nodes, subjects, **options)
        for read in filter(None, [first, second]):
            echo_reading(read)
        job = client.submit(question.about(first, second))
        folder = None if no_report else out or Path(f"{kind}-{job.id[-8:]}")
        deliver(client, job, folder, labels, as_json=as_json)
