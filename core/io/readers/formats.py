"""A file's format, by its content: extensions are often wrong."""

import re
import zipfile
from pathlib import Path
from typing import Literal

from blockmotif.core.io.readers.raw import reading
from blockmotif.schema.errors import InputError

Format = Literal[
    "text",
    "workbook",
    "Parquet",
    "npy",
    "npz",
    "MATLAB",
    "MATLAB 7.3",
    "Matrix Market",
    "AFNI",
    "GraphML",
    "GML",
    "GEXF",
    "gzip",
    "bzip2",
    "xz",
    "zip",
    "tar",
]

_SIGNATURES: dict[Format, bytes] = {
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh\d(1AY&SY|\x17rE8P)",
    "xz": rb"\xfd7zXZ",
    "zip": rb"PK(\x03\x04|\x05\x06)",
    "tar": rb".{257}ustar( {2})?\0",
    "Parquet": rb"PAR1[\x00-\x08\x15]",
    "workbook": rb"\xd0\xcf\x11\xe0",
    "npy": rb"\x93NUMPY",
    "MATLAB 7.3": rb"MATLAB 7\.3 MAT",
    # Version 4, which DSI Studio writes, has no signature: a type, a shape, and a name.
    "MATLAB": rb"MATLAB 5\.0 MAT|[\x00-\x34]\0{3}.{8}[\0\1]\0{3}[\x02-\x40]\0{3}[A-Za-z]",
}
_TEXT_SIGNATURES: dict[Format, bytes] = {
    "Matrix Market": rb"(?i)\s*%%?MatrixMarket",
    "AFNI": rb"# *\d+[ \t]+#[^\n]*\n# *\d+[ \t]+#",
    "GraphML": rb"\s*(<.*)?<graphml[\s>]",
    "GEXF": rb"\s*(<.*)?<gexf[\s>]",
    "GML": rb"((#|Creator|Version)[^\n]*\n|\s)*graph\s*\[",
}
PICKLE = (
    "It is a pickle, which can run code and is never opened. Export the graph with "
    "networkx.write_graphml, numpy.save, scipy.sparse.save_npz or DataFrame.to_csv."
)
_IMAGE = "Export the matrix between its regions as CSV or .npy."
_REFUSALS = {
    rb"\x80[\x02-\x05]|c(copy_reg|copyreg|numpy[\w.]*|networkx[\w.]*)\n|\([dl]p\d\n": PICKLE,
    rb"\x89HDF": "It is HDF5. Export the matrix with numpy.save, or the edges as CSV.",
    rb"RD[XA][23]\n|X\n\0\0\0[\2\3]": "It is an R data file. Export it with write.csv.",
    rb"version https://git-lfs": "It is only a pointer to a file. Fetch it with `git lfs pull`.",
    rb"(?i)\s*<(!doctype html|html)": "It is a web page. Download the raw file instead.",
    rb"(?s)\s*<.*<GIFTI\b": "It is GIFTI, which holds data on a surface. " + _IMAGE,
    rb"(?s).{4}n\+2\0|.{344}n\+1\0": "It is a NIfTI or CIFTI image. " + _IMAGE,
    rb"\s*<\?xml": "It is XML, but neither GraphML nor GEXF. Export it as one of them.",
    rb'\s*(\{\s*"|\[\s*[\[{])': "It is JSON. Export the graph as GraphML or as a CSV edge list.",
    rb"(?i)(%[^\n]*\n|\s)*\*(vertices|network)": "It is a Pajek file. Export it as GraphML.",
}


def detect(path: Path) -> Format:
    with path.open("rb") as file:
        head = file.read(4096)
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return _zip_format(path) if kind == "zip" else kind
    letters = head.lstrip(b"\xef\xbb\xbf\xff\xfe").replace(b"\0", b"")  # in UTF-16 too
    for kind, signature in _TEXT_SIGNATURES.items():
        if re.match(signature, letters, re.DOTALL):
            return kind
    for signature, refusal in _REFUSALS.items():
        if re.match(signature, head):
            raise InputError(refusal)
    return "text"


def _zip_format(path: Path) -> Format:
    with reading("zip"), zipfile.ZipFile(path) as archive:
        names = archive.namelist()
    if "xl/workbook.xml" in names or "xl/workbook.bin" in names or "content.xml" in names:
        return "workbook"
    if any(name.endswith("/data.pkl") for name in names):
        raise InputError(PICKLE)
    is_npz = names and all(name.endswith(".npy") and "/" not in name for name in names)
    return "npz" if is_npz else "zip"
