"""The arrays of numbers in a .mat file, and its lists of names."""

import faulthandler
import os
import resource
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from blockmotif.core.io.readers.formats import Format
from blockmotif.core.io.readers.matrix import checked


def load_matlab(path: Path, kind: Format) -> dict[str, Any]:
    if kind == "MATLAB 7.3":
        return _load_hdf5(path)
    from scipy.io import loadmat

    def load() -> dict[str, Any]:
        with path.open("rb") as file:
            return dict(_numeric_fields("", loadmat(file, simplify_cells=True, spmatrix=False)))

    if _crashes(load):
        raise ValueError("it is damaged")
    return load()


def _crashes(load: Callable[[], object]) -> bool:
    """One wrong type byte makes SciPy's reader segfault, so a forked child tries the file first."""
    with warnings.catch_warnings(action="ignore"):  # the child uses none of the parent's threads
        if not (child := os.fork()):
            try:
                faulthandler.disable()
                resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
                load()
            finally:
                os._exit(0)
    return os.waitpid(child, 0)[1] != 0


def _numeric_fields(prefix: str, struct: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """A struct's fields count as variables, and a cell array of matrices as a stack."""
    for name, value in struct.items():
        if isinstance(value, dict):
            yield from _numeric_fields(f"{prefix}{name}.", value)
        elif _is_numeric(value):
            yield prefix + name, checked(value)
        elif _is_cell_array(value):
            yield prefix + name, list(map(checked, value))
        elif isinstance(value, np.ndarray) and all(isinstance(c, str) for c in value.flat):
            yield prefix + name, value.astype(str)


def _is_cell_array(value: Any) -> bool:
    is_vector = isinstance(value, np.ndarray) and value.ndim == 1 and value.size > 0
    return is_vector and all(_is_numeric(cell) and cell.ndim == 2 for cell in value)


def _is_numeric(value: Any) -> bool:
    return hasattr(value, "dtype") and value.dtype.kind in "biufc" and value.ndim > 1


def _load_hdf5(path: Path) -> dict[str, Any]:
    import h5py
    from scipy.sparse import csc_array

    found: dict[str, Any] = {}

    def is_plain(item: Any) -> bool:
        """HDF5 can point at other files on this machine."""
        return isinstance(item, h5py.Dataset) and not (item.external or item.is_virtual)

    def gather(name: str, item: Any) -> None:
        if is_plain(item) and not name.startswith("#"):
            found[name] = item
        elif "MATLAB_sparse" in item.attrs:
            heights[name] = int(item.attrs["MATLAB_sparse"])

    heights: dict[str, int] = {}
    with h5py.File(path, "r") as file:
        file.visititems(gather)  # follows no links
        # MATLAB writes columns first, so HDF5 sees every array transposed.
        variables = {
            name.replace("/", "."): item[()].T
            for name, item in found.items()
            if _is_numeric(item) and item.attrs.get("MATLAB_class") != b"char"
        }
        for name, height in heights.items():
            data, rows, starts = (found[f"{name}/{part}"][()] for part in ("data", "ir", "jc"))
            matrix = csc_array((data, rows, starts), shape=(height, len(starts) - 1))
            variables[name.replace("/", ".")] = checked(matrix)
    return variables
