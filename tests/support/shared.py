"""The public connectomes and reference values, which live beside the checkout."""

import json
import os
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = Path(os.environ.get("BLOCKMOTIF_TEST_DATA", ROOT.parent / "shared"))


def unavailable(reason):
    """Skip on a developer's machine; CI must run everything."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def data_path(relative):
    path = SHARED / "data" / relative
    if not path.exists():
        unavailable(f"the public data is not at {SHARED}; set BLOCKMOTIF_TEST_DATA")
    return path


@cache
def public_cohort(name):
    from blockmotif.core import read_dataset

    return read_dataset(
        *(data_path(f"{name}/{x}") for x in ("graphs", "nodes.csv", "participants.csv"))
    )


def expected_values(name):
    return json.loads((data_path("").parent / "expected" / f"{name}.json").read_text())
