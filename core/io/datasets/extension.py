"""What a dataset takes from the one that it extends."""

from collections import defaultdict

from blockmotif.core.files import Files
from blockmotif.core.io.datasets.naming import bids_attributes
from blockmotif.core.io.datasets.packs import ALIGNMENT, Blob, Pack, Packs
from blockmotif.core.io.datasets.storage import Manifest, load_manifest
from blockmotif.schema.datasets import DatasetOptions, Upload
from blockmotif.schema.errors import InputError

_TABLE_OPTIONS = {"nodes": {"node_columns", "node_id", "join_on"}, "subjects": {"subject_id"}}


def load_base(files: Files) -> Manifest:
    base = load_manifest(files)
    for graph in base.graphs if base.subjects_table else []:
        if graph.own_attributes is None:  # 0.1.0 did not keep them apart from the table's
            graph.own_attributes = bids_attributes(graph.file or graph.name)
    return base


def inherit_options(upload: Upload, base: Manifest) -> DatasetOptions:
    """Added graphs are read as the first were. A new table comes with its own options."""
    if upload.options.directed not in (None, base.directed):
        raise InputError(
            f"The dataset to extend is {'' if base.directed else 'un'}directed, which cannot "
            "change. Leave out `directed`, or upload all the files as a new dataset."
        )
    stale = {
        name for role, names in _TABLE_OPTIONS.items() if getattr(upload, role) for name in names
    }
    kept = {name: value for name, value in base.options.items() if name not in stale}
    given = upload.options.model_dump(exclude_defaults=True)
    return DatasetOptions.model_validate(
        kept | ({"directed": True} if base.directed else {}) | given
    )


def carry_over(manifest: Manifest, keys: set[str], origin: Files, files: Files, pack: Pack) -> None:
    """The new dataset outlives the old, and takes from its packs only what it still points to.

    So nothing is left of a replaced table once the old dataset is deleted.
    """
    used: dict[str, list[Blob]] = defaultdict(list)
    for blob in manifest.blobs():
        if blob.pack in keys:
            used[blob.pack].append(blob)
    packs = Packs(origin)
    for key, blobs in used.items():
        spans = {(blob.offset, blob.size) for blob in blobs}
        size = origin.path(key).stat().st_size
        if sum(length + -length % ALIGNMENT for _, length in spans) >= size:
            files.put(key, origin.path(key))
            continue
        for blob in {id(blob): blob for blob in blobs}.values():
            moved = pack.add_array(packs.array(blob))
            blob.pack, blob.offset = moved.pack, moved.offset
