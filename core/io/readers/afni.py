"""AFNI's .netcc and .grid: the regions' names and numbers, then matrices below their titles."""

import re
from pathlib import Path

import numpy as np

from blockmotif.core.io.readers.delimited import read_text
from blockmotif.core.io.readers.variables import Variables


def load_afni(path: Path) -> Variables:
    text = read_text(path).decode()
    count = int(re.findall(r"\d+", text[:100])[0])
    sections = re.findall(r"(?m)^#(.*)\n((?:[^#].*\n)+)", text + "\n")
    tables = [
        (title.strip(), [line.split() for line in body.splitlines() if line.strip()])
        for title, body in sections
    ]
    (_, heading), *matrices = [table for table in tables if table[1]]
    variables: Variables = {title: np.array(rows, float) for title, rows in matrices}
    if len(heading[0]) != count or any(a.shape != (count, count) for a in variables.values()):
        raise ValueError(f"its first line promises {count:,} regions")
    return variables | {"regions": np.array(heading[0])}
