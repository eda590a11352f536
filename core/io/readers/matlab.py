"""The arrays of numbers in a .mat file, and its lists of names."""

import faulthandler
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from blockmotif.core.io.readers.formats import Format
from blockmotif.core.io.readers.matrix import checked
from blockmotif.core.io.readers.stacks import OnDisk
from blockmotif.core.io.readers.variables import Variables


def load_matlab(path: Path, kind: Format, held: ExitStack) -> Variables:
    if kind == "MATLAB 7.3":
        import h5py

        return dict(_fields("", _from_hdf5(held.enter_context(h5py.File(path, "r")))))
    from scipy.io import loadmat

    def load() -> Variables:
        with path.open("rb") as file:
            stored = loadmat(file, simplify_cells=True, spmatrix=False)
        return dict(_fields("", {k: v for k, v in stored.items() if not k.startswith("__")}))

    if hasattr(os, "fork") and _crashes(load):
        raise ValueError("it is damaged")
    return load()


def _crashes(load: Callable[[], object]) -> bool:
    """One wrong type byte makes SciPy's reader segfault, so a forked child tries the file first.

    The child stays in this process's group, to be measured and killed with it.
    """
    with warnings.catch_warnings(action="ignore"):  # the child uses none of the parent's threads
        if not (child := os.fork()):
            try:
                faulthandler.disable()
                if psutil.LINUX:
                    psutil.Process().rlimit(psutil.RLIMIT_CORE, (0, 0))
                load()
            finally:
                os._exit(0)
    return os.waitpid(child, 0)[1] != 0


def _fields(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """A struct's fields count as variables. So do a struct array's, as lists."""
    if (struct := _as_struct(value)) is not None:
        for field, inner in struct.items():
            yield from _fields(f"{name}.{field}" if name else field, inner)
    elif isinstance(value, list) or _kind(value) == "O":
        yield from _cells(name, value if _kind(value) == "O" else _boxed(value))
    elif name == "name" and _kind(value) == "u" and value.ndim == 1:  # DSI Studio's lines of text
        yield name, np.array(value.tobytes().decode().strip("\0\n").split("\n"))
    elif _kind(value) in "biufcU" and value.ndim:
        yield name, checked(value)


def _cells(name: str, cells: Any) -> Iterator[tuple[str, Any]]:
    flat = list(cells.flat)
    structs = [_as_struct(cell) or {} for cell in flat]
    for field in dict.fromkeys(field for struct in structs for field in struct):
        inner = _boxed([struct.get(field, np.empty(0)) for struct in structs])
        yield from _cells(f"{name}.{field}", inner.reshape(cells.shape))
    if any(_kind(cell) in "biufc" and cell.ndim == 2 and min(cell.shape) > 1 for cell in flat):
        matrices = [checked(cell) if _kind(cell) != "-" else np.empty(0) for cell in flat]
        yield name, matrices if cells.ndim == 1 else cells
    elif flat and not any(structs) and cells.ndim == 1:
        if all(np.ndim(cell) == 0 for cell in flat):
            yield from _fields(name, np.array(flat))
        elif all(np.ndim(cell) == 0 or not np.size(cell) for cell in flat):
            yield name, np.array([str(cell) if np.size(cell) else "" for cell in flat])
        elif all(map(_is_names, flat)) and len(set(map(len, flat))) == 1:
            yield name, np.array([list(cell) for cell in flat])  # each subject's own


def _is_names(cell: Any) -> bool:
    return np.ndim(cell) == 1 and all(isinstance(text, str) for text in cell)


def _as_struct(value: Any) -> dict[str, Any] | None:
    if hasattr(value, "_fieldnames"):
        return {field: getattr(value, field) for field in value._fieldnames}
    return value if isinstance(value, dict) else None


def _kind(value: Any) -> str:
    return str(value.dtype.kind) if hasattr(value, "dtype") else "-"


def _boxed(cells: list[Any]) -> Any:
    return np.fromiter(cells, object, len(cells))


def _from_hdf5(item: Any) -> Any:
    """What SciPy would give. MATLAB writes columns first, so HDF5 sees every array transposed."""
    import h5py
    from scipy.sparse import csc_array

    if isinstance(item, h5py.Group):
        # HDF5 can point at other files on this machine.
        own = [n for n in item if isinstance(item.get(n, getlink=True), h5py.HardLink)]
        fields = {name: _from_hdf5(item[name]) for name in own if not name.startswith("#")}
        if "MATLAB_sparse" not in item.attrs:
            return fields
        data, rows, starts = (np.atleast_1d(fields.get(part, [])) for part in ("data", "ir", "jc"))
        shape = int(item.attrs["MATLAB_sparse"]), len(starts) - 1
        return csc_array((data, rows, starts), shape=shape)
    if item.external or item.is_virtual or "MATLAB_empty" in item.attrs:
        return np.empty(0)
    if item.attrs.get("MATLAB_class") == b"char":
        texts = ["".join(map(chr, row)) for row in item[()].T]
        return texts[0] if len(texts) == 1 else np.array(texts)
    if h5py.check_ref_dtype(item.dtype):
        references = item[()].T
        cells = _boxed([_from_hdf5(item.file[reference]) for reference in references.flat])
        return np.atleast_1d(cells.reshape(references.shape).squeeze())
    if item.ndim == 3:
        return OnDisk(item.shape[::-1], item.dtype, lambda index: item[index[::-1]].T)
    return item[()].T.squeeze()[()]
