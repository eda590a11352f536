"""From an upload to a stored dataset."""

from collections.abc import Sequence

from blockmotif.core.context import Context
from blockmotif.core.io.datasets import cohort
from blockmotif.core.io.datasets.describe import dataset_digest, publish
from blockmotif.core.io.datasets.direction import decide_direction, direction_notes
from blockmotif.core.io.datasets.extension import carry_over, inherit_options, load_base
from blockmotif.core.io.datasets.findings import Findings, by_message
from blockmotif.core.io.datasets.label_checks import settle_labels
from blockmotif.core.io.datasets.labelling import Labeller
from blockmotif.core.io.datasets.packs import Packs, writing_pack
from blockmotif.core.io.datasets.parts import (
    STAGE,
    budget_of,
    plan_parts,
    read_part,
    require_few_graphs,
)
from blockmotif.core.io.datasets.storage import Manifest, StoredGraph
from blockmotif.core.ordering import natural_order
from blockmotif.schema.datasets import DatasetDescription, DatasetOptions, Upload, UploadedFile
from blockmotif.schema.errors import InputError, quote_some

_NOT_INHERITED = {"extends", "name", "tags", "webhook"}


def ingest(upload: Upload, context: Context) -> DatasetDescription:
    files = context.output_files
    base_files = context.dataset(upload.options.extends).files if upload.options.extends else None
    base = load_base(base_files) if base_files else None
    options = inherit_options(upload, base) if base else upload.options
    findings = _read(upload.graphs, options, context)
    earlier, added = base.graphs if base else [], [graph.stored for graph in findings.graphs]
    graphs = [*earlier, *added]
    require_few_graphs(len(graphs), context)
    if options.files and upload.graphs and not (added or findings.faults):
        raise InputError(f"No graph file matches `files`: {quote_some(options.files)}. Check it.")
    if not (findings.faults or any(graph.node_count for graph in graphs)):
        raise InputError("The upload is empty: it holds no graph with a row. Check `graphs`.")
    _check_names(graphs, findings)
    inherited = {blob.pack for blob in base.blobs()} if base else set()
    packs = Packs(files, dict.fromkeys(inherited, base_files or files))
    with writing_pack(files) as pack:
        labeller = Labeller(base, added, options, context, pack, packs, findings)
        node_table = labeller.apply("nodes", upload.nodes)
        subjects_table = labeller.apply("subjects", upload.subjects)
    if options.join_on and not node_table:
        raise InputError("`join_on` needs a table to look in. Upload it as `nodes`.")
    findings.refuse_faults()
    if not node_table:
        cohort.require_one_atlas(earlier, findings.graphs)
    cohort.require_weights(findings.graphs, options)
    if not options.rescans:
        new = {graph.name for graph in (graphs if upload.subjects else added)}
        cohort.require_one_measure(graphs, new, labeller.row_of)
    directed, reason = _direction(findings, options, base)
    with writing_pack(files) as pack:
        settle_labels(graphs, options, context.limits, packs, pack)
        manifest = Manifest(
            digest=dataset_digest(graphs, directed),
            directed=directed,
            directed_reason=reason,
            graphs=sorted(graphs, key=lambda graph: natural_order(graph.name)),
            name=options.name,
            options=options.model_dump(exclude_defaults=True, exclude=_NOT_INHERITED),
            node_table=node_table,
            subjects_table=subjects_table,
            joins=labeller.joins,
        )
        if base_files:
            carry_over(manifest, inherited, base_files, files, pack)
    notes = direction_notes(findings.graphs, directed) + by_message(findings.notes, most=3)[:100]
    return publish(manifest, files, notes)


def _read(uploads: Sequence[UploadedFile], options: DatasetOptions, context: Context) -> Findings:
    parts = plan_parts(uploads, options, context)

    def work(index: int) -> bytes:
        found = read_part(parts[index], options, context)
        return found.model_dump_json(exclude_defaults=True).encode()

    whole = Findings()
    for packed in context.run_parts(STAGE, work, len(parts)) if parts else []:
        for name, found in Findings.model_validate_json(packed):
            setattr(whole, name, getattr(whole, name) + found)
    budget_of(context).spend(whole.expanded_bytes)
    return whole


def _check_names(graphs: Sequence[StoredGraph], findings: Findings) -> None:
    first: dict[str, StoredGraph] = {}
    for graph in graphs:
        if (other := first.setdefault(graph.name, graph)) is not graph:
            message = (
                f"Two graphs are named {graph.name!r}: this and {other.file or 'an earlier one'}. "
                'Rename one, or if their folders tell them apart, set `graph_names` to "path".'
            )
            findings.blame([graph.file], InputError(message, {"graph_names": ["path"]}))


def _direction(
    findings: Findings, options: DatasetOptions, base: Manifest | None
) -> tuple[bool, str]:
    directed, reason = decide_direction(findings.graphs, options.directed)
    if base is None:
        return directed, reason
    if directed and not base.directed:
        raise InputError(
            f"The dataset to extend is undirected, and the new graphs are directed. {reason} "
            "To merge their directions, set `directed` to false.",
            {"directed": [False]},
        )
    return base.directed, base.directed_reason
