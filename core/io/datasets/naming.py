"""What a file's name says about its graph."""

import re
from collections.abc import Container
from pathlib import PurePosixPath

_EXTENSIONS = (
    r"(\.(csv|tsv|txt|edges|edgelist|graphml|gml|gexf|mtx|mat|np[yz]|xml)){0,4}"
    r"(\.[a-z][a-z0-9_]*)?(\.(gz|bz2|xz))?$"
)
# BIDS allows no hyphen in a label, but sub-HC-01 and sub-HC-02 are two people all the same.
_ENTITY = (
    r"(?<![A-Za-z0-9])(sub|ses)-"
    r"((?:[A-Za-z+]+[-.](?!(?:ses|run|task|acq)-?)(?=[A-Za-z+.-]*[0-9]))*[A-Za-z0-9+]+(?:[-.][0-9]+\b|[-.][0-9]+(?=_))*)"
)


def graph_name(path: str, *, with_folders: bool = False) -> str:
    """Without extensions, which the 5 of threshold_0.5 is not."""
    file = PurePosixPath(path.replace("\\", "/"))
    name = re.sub(_EXTENSIONS, "", file.name, count=1, flags=re.IGNORECASE).strip() or file.name
    return str(file.parent / name) if with_folders else name


def named_graph(cell: str, names: Container[str]) -> str:
    """A table's `graph` column may give a graph's name or its file's."""
    spellings = [cell, graph_name(cell, with_folders=True), graph_name(cell)]
    return next((name for name in spellings if name in names), cell)


def bids_attributes(path: str) -> dict[str, str]:
    """From the file's name, or else its folders."""
    found = dict(re.findall(_ENTITY, graph_name(path, with_folders=True)))
    attributes = {"participant_id": f"sub-{found['sub']}"} if "sub" in found else {}
    return attributes | ({"ses": found["ses"]} if "ses" in found else {})
