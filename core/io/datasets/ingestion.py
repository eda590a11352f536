"""From an upload to a stored dataset."""

from collections import defaultdict
from collections.abc import Sequence

from blockmotif.core.context import Context
from blockmotif.core.files import Files
from blockmotif.core.io.datasets.describe import dataset_digest, publish
from blockmotif.core.io.datasets.direction import decide_direction, direction_notes
from blockmotif.core.io.datasets.labelling import Labeller
from blockmotif.core.io.datasets.parts import (
    STAGE,
    Findings,
    budget_of,
    plan_parts,
    read_part,
    require_few_graphs,
)
from blockmotif.core.io.datasets.storage import (
    Manifest,
    StoredGraph,
    load_manifest,
    writing_pack,
)
from blockmotif.core.ordering import natural_order
from blockmotif.schema.datasets import DatasetDescription, DatasetOptions, Upload, UploadedFile
from blockmotif.schema.errors import InputError, quote_some

_NODE_OPTIONS = {"node_columns", "node_id", "join_on"}


def ingest(upload: Upload, context: Context) -> DatasetDescription:
    files = context.output_files
    base_files = context.dataset(upload.options.extends).files if upload.options.extends else None
    base = load_manifest(base_files) if base_files else None
    options = _inherit(upload, base)
    findings = _read(upload.graphs, options, context)
    added = [graph.stored for graph in findings.graphs]
    graphs = [*(base.graphs if base else []), *added]
    require_few_graphs(len(graphs), context)
    if not (findings.faults or any(graph.node_count for graph in graphs)):
        raise InputError("The upload is empty: it holds no graph with a row. Check `graphs`.")
    _check_names(graphs, findings)
    if base and base_files:
        _copy_packs(base, base_files, files)
    with writing_pack(files) as pack:
        labeller = Labeller(base.graphs if base else [], added, options, context, pack, findings)
        node_table = labeller.apply("nodes", upload.nodes, base.node_table if base else None)
        subjects = labeller.apply(
            "subjects", upload.subjects, base.subjects_table if base else None
        )
        if options.join_on and not node_table:
            raise InputError("`join_on` needs a table to look in. Upload it as `nodes`.")
        if findings.faults:
            raise InputError("\n".join(_by_message(findings.faults, most=10_000)))
        directed, reason = _direction(findings, options, base)
    manifest = Manifest(
        digest=dataset_digest(graphs, directed),
        directed=directed,
        directed_reason=reason,
        graphs=sorted(graphs, key=lambda graph: natural_order(graph.name)),
        options=options.model_dump(
            exclude_defaults=True, exclude={"extends", "name", "tags", "webhook"}
        ),
        node_table=node_table,
        subjects_table=subjects,
    )
    notes = direction_notes(findings.graphs, directed) + _by_message(findings.notes, most=3)[:100]
    return publish(manifest, files, notes)


def _inherit(upload: Upload, base: Manifest | None) -> DatasetOptions:
    """Added graphs are read as the first were. A new node table comes with its own options."""
    if base is None:
        return upload.options
    if upload.options.directed not in (None, base.directed):
        raise InputError(
            f"The dataset to extend is {'' if base.directed else 'un'}directed, which cannot "
            "change. Leave out `directed`, or upload all the files as a new dataset."
        )
    kept = {k: v for k, v in base.options.items() if not (upload.nodes and k in _NODE_OPTIONS)}
    given = upload.options.model_dump(exclude_defaults=True)
    return DatasetOptions.model_validate(
        kept | ({"directed": True} if base.directed else {}) | given
    )


def _read(uploads: Sequence[UploadedFile], options: DatasetOptions, context: Context) -> Findings:
    parts = plan_parts(uploads, context)

    def work(index: int) -> bytes:
        found = read_part(parts[index], options, context)
        return found.model_dump_json().encode()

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
            findings.faults.append((graph.file, message))


def _copy_packs(base: Manifest, origin: Files, files: Files) -> None:
    """The new dataset must outlive the old."""
    for key in sorted(base.packs()):
        files.put(key, origin.path(key))


def _direction(
    findings: Findings, options: DatasetOptions, base: Manifest | None
) -> tuple[bool, str]:
    directed, reason = decide_direction(findings.graphs, options.directed)
    if base is None:
        return directed, reason
    if directed and not base.directed:
        raise InputError(
            f"The dataset to extend is undirected, and the new graphs are directed. {reason} "
            "To merge their directions, set `directed` to false."
        )
    return base.directed, base.directed_reason


def _by_message(remarks: Sequence[tuple[str, str]], most: int) -> list[str]:
    """A line for each message, after the files that it is about."""
    files: dict[str, dict[str, None]] = defaultdict(dict)
    for file, message in remarks:
        files[message][file] = None
    lines = [f"{quote_some(names, most)}: {message}" for message, names in files.items()]
    return [line.replace("\0", " ") for line in lines]
