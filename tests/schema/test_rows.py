import copy
import json
import pickle
import subprocess
import sys
from typing import Literal

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import create_model

from blockmotif.core.analyses import columns
from blockmotif.schema import frames
from blockmotif.schema.base import Record
from blockmotif.schema.model import Cell
from blockmotif.schema.rows import Rows


class Part(Cell):
    count: int
    share: float | None = None


class Item(Record):
    parts: list[Part]
    side: Literal["a", "b"] = "a"
    best: Part | None
    tests: dict[Literal["t", "f"], Part]
    flags: list[bool] = []


class Holder(Record):
    items: Rows[Item]


Listed = create_model("Holder", __base__=Record, items=(list[Item], ...))

paths = st.lists(st.text(max_size=4), max_size=2)
parts = st.builds(
    Part,
    **{"from": paths},
    to=paths,
    count=st.integers(-(2**63), 2**63 - 1),
    share=st.none() | st.floats(allow_nan=False, allow_infinity=False),
)
items = st.builds(
    Item,
    parts=st.lists(parts, max_size=2),
    best=st.none() | parts,
    tests=st.dictionaries(st.sampled_from(["t", "f"]), parts),
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(items, max_size=4), st.slices(4))
def test_rows_behave_as_the_list_that_they_hold(records, some):
    listed = Listed(items=records)
    frame = Holder.model_validate_json(listed.model_dump_json()).items.frame
    assert Holder(items=frame).items[some] == records[some]
    assert [Holder(items=frame).items[-i - 1] for i in range(len(records))] == records[::-1]
    assert json.loads(b"[%b]" % frames.to_json(Item, frame)) == listed.model_dump()["items"]
    held = Holder(items=frame)
    assert pickle.loads(pickle.dumps(held)) == copy.deepcopy(held) == Holder(items=records)
    assert held.items == records
    assert held.items != [*records, None]
    assert held.model_dump() == listed.model_dump()
    assert held.items.frame.select(held.items.entry("tests", "t").struct["count"])[
        "count"
    ].to_list() == [each.tests["t"].count if "t" in each.tests else None for each in records]
    with pytest.raises(IndexError):
        Holder(items=frame).items[len(records)]


@pytest.mark.parametrize("mode", ["validation", "serialization"])
def test_the_json_schema_is_a_lists(mode):
    assert Holder.model_json_schema(mode=mode) == Listed.model_json_schema(mode=mode)


def some_parts(count, present=None):
    path = pl.Series([["x"]] * count)
    return columns.nested(
        present, count=np.arange(count, dtype=np.uint8), to=path, **{"from": path}
    )


@pytest.mark.parametrize("sizes", [[2, 0, 1], [1, 1, 1], [0, 3, 0]])
def test_a_frame_from_arrays_gets_the_schemas_types_and_defaults(sizes):
    tested = np.array([True, False, True])
    frame = columns.frame(
        tests=columns.nested(f=some_parts(3, tested)),
        parts=columns.lists(np.array(sizes), some_parts(3)),
    )
    each = [Part(from_=["x"], to=["x"], count=count) for count in range(3)]
    lists = [each[end - size : end] for size, end in zip(sizes, np.cumsum(sizes), strict=True)]
    tests = [{"f": each[0]}, {}, {"f": each[2]}]
    expected = [Item(parts=p, best=None, tests=t) for p, t in zip(lists, tests, strict=True)]
    assert Rows(Item, frame) == expected
    assert Rows(Item, frame).frame.schema == Rows(Item, expected).frame.schema


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame.drop("count"), "Part.count is missing"),
        (lambda frame: frame.with_columns(shore=1), "no field .'shore'"),
        (lambda frame: frame.with_columns(count=None), "a value in every row"),
    ],
)
def test_a_frame_that_is_not_of_the_record_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        Rows(Part, change(some_parts(2).struct.unnest()))


def test_parsing_rows_imports_no_polars():
    program = (
        "import sys, pydantic, blockmotif.schema.jobs\n"
        "from blockmotif.schema.model import Cell\n"
        "from blockmotif.schema.rows import Rows\n"
        """rows = pydantic.TypeAdapter(Rows[Cell]).validate_json('[{"from":[],"to":["a"]}]')\n"""
        "assert rows[0].to == ['a'] and 'polars' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
