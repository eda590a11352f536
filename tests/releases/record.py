"""Store synthetic data with this version, for every later one to open.

Run it once for each release, from the `tests` folder: python -m releases.record
"""

import json
import re
import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from importlib.metadata import version
from pathlib import Path

from support.service import WAIT, Site, succeeded, tiny_files, tiny_spec, tiny_study
from support.specs import small_specs


def record_finished(api):
    dataset = succeeded(api.upload(tiny_study(), name="Pilot", tags=["pilot"]))["id"]
    specs = small_specs(dataset, seed=1)
    jobs = {
        kind: succeeded(api.submit(spec, WAIT | {"Idempotency-Key": kind}))["id"]
        for kind, spec in specs.items()
    }
    failed = api.upload([("graphs", ("empty.csv", ""))]).json()["id"]
    return {"dataset": dataset, "specs": specs, "jobs": jobs, "failed": failed}


def record_outlined(api):
    """A result long enough for its cells to be stored as a file."""
    ring = "".join(f"n{i},n{(i + 1) % 130}\n" for i in range(130))
    nodes = "node,label\n" + "".join(f"n{i},b{i}\n" for i in range(130))
    files = [("graphs", (f"{name}.csv", f"source,target\n{ring}")) for name in "ab"]
    dataset = succeeded(api.upload([*files, ("nodes", ("nodes.csv", nodes))]))["id"]
    sides = {name: {"dataset": dataset, "graphs": {"name": [name]}} for name in "ab"}
    job = succeeded(
        api.submit({"kind": "two_sample", **sides, "blocks": ["label"], "name": "Long"})
    )
    outline = api.get(job["links"]["result"], params={"outline": True}).json()
    return {"outlined": {"id": job["id"], "cells": outline["rows"]["cells"]["length"]}}


def record_unfinished(api):
    dataset = api.upload(tiny_files([3, 4]), headers={}).json()["id"]
    waiting, cancelled = (api.submit(tiny_spec(dataset), {}).json()["id"] for _ in range(2))
    api.post(f"/v1/jobs/{cancelled}/cancel").raise_for_status()
    return {"waiting": waiting, "cancelled": cancelled}


def dump(database):
    """As SQL, with every blob that is text left readable."""

    def readable(blob):
        with suppress(UnicodeDecodeError):
            return "CAST('{}' AS BLOB)".format(bytes.fromhex(blob[1]).decode().replace("'", "''"))
        return blob[0]

    with closing(sqlite3.connect(database)) as connection:
        return "".join(
            re.sub("X'([0-9A-F]+)'", readable, f"{sql}\n") for sql in connection.iterdump()
        )


def record(target):
    with tempfile.TemporaryDirectory() as folder:
        with Site(Path(folder)) as site:
            key = site.run("keys", "create", "lab").stdout.strip()
            api = site.serve("--workers=1", key=key)
            contents = {"key": key, **record_finished(api), **record_outlined(api)}
        with Site(Path(folder)) as site:
            contents |= record_unfinished(site.serve("--workers=0", key=key))
        shutil.copytree(site.data_dir / "files", target / "files")
        (target / "database.sql").write_text(dump(site.data_dir / "blockmotif.sqlite"), "utf-8")
        (target / "contents.json").write_text(json.dumps(contents) + "\n")


if __name__ == "__main__":
    record(Path(__file__).parent / version("blockmotif"))
