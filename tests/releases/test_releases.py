"""What each release stored must open in this one. Never change a release's folder."""

import json
import shutil
import sqlite3
from contextlib import closing
from itertools import product
from pathlib import Path

import pytest
import sqlalchemy as sa

from blockmotif.migrations.upgrade import upgrade_to
from blockmotif.store.database import Database
from blockmotif.store.settings import Settings
from support.servers import Postgres
from support.service import WAIT, Site, succeeded, tiny_files, tiny_spec, tiny_study

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/contents.json"))


def restore_to_postgres(stored, url):
    """The release's own migrations make its tables, and its rows are copied into them."""
    database = Database(Settings(database_url=url))
    upgrade_to(database, *stored.execute("SELECT * FROM alembic_version").fetchone())
    with database.write() as connection:
        connection.exec_driver_sql("SET LOCAL timezone = 'UTC'")
        (tables := sa.MetaData()).reflect(connection)
        cursor = connection.connection.cursor()
        for table in tables.sorted_tables:
            columns = ", ".join(table.columns.keys())
            cursor.execute(f"DELETE FROM {table}")
            with cursor.copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
                for row in stored.execute(f"SELECT {columns} FROM {table}"):
                    copy.write_row(row)
        cursor.execute("SELECT setval('garbage_id_seq', max(id)) FROM garbage")
    database.engine.dispose()


@pytest.fixture(
    scope="module",
    params=list(product(RELEASES, ["sqlite", "postgres"])),
    ids=lambda case: f"{case[0].name}-{case[1]}",
)
def upgraded(request, tmp_path_factory):
    release, backend = request.param
    contents = json.loads((release / "contents.json").read_text())
    with Site(tmp_path_factory.mktemp("upgraded")) as site:
        shutil.copytree(release / "files", site.data_dir / "files")
        file = site.data_dir / "blockmotif.sqlite" if backend == "sqlite" else ":memory:"
        with closing(sqlite3.connect(file)) as stored:
            stored.executescript((release / "database.sql").read_text("utf-8"))
            if backend == "postgres":
                postgres = site.enter_context(Postgres())
                restore_to_postgres(stored, postgres.url)
                site.env |= postgres.env
                assert site.run("migrate").returncode == 0
        yield site.serve("--workers=1", key=contents["key"]), contents


def get(api, path, **options):
    return api.get(f"/v1/{path}", headers=WAIT, **options).raise_for_status()


def counts(result):
    cells = [cell for group in result["groups"] for cell in group["cells"]]
    return sorted((cell["from"], cell["to"], cell["edges"], cell["pairs"]) for cell in cells)


def test_every_result_opens_with_its_tables_and_report(upgraded):
    api, contents = upgraded
    for kind, job in contents["jobs"].items():
        assert get(api, f"jobs/{job}/result").json()["kind"] == kind
        assert "</html>" in get(api, f"jobs/{job}/report").text
        tables = get(api, f"jobs/{job}/tables").json()["items"]
        assert tables
        for table in tables:
            assert get(api, f"jobs/{job}/tables/{table['name']}.csv").text
    if long := contents.get("outlined"):
        assert len(get(api, f"jobs/{long['id']}/result").json()["cells"]) == long["cells"]


def test_datasets_can_be_analysed_and_extended(upgraded):
    api, contents = upgraded
    then = {kind: get(api, f"jobs/{job}/result").json() for kind, job in contents["jobs"].items()}
    assert counts(api.result(tiny_spec(contents["dataset"]))) == counts(then["motif_test"])
    assert api.result(tiny_spec(then["simulation"]["dataset"]))["data"][0]["graphs"] == 2
    more = [*tiny_files([9], nodes=None), tiny_study([0, 1, 2, 9])[-1]]
    extended = succeeded(api.upload(more, extends=contents["dataset"]))
    assert len(extended["graphs"]) == 4


def test_unfinished_work_goes_on_and_the_rest_keeps_its_state(upgraded):
    api, contents = upgraded
    succeeded(get(api, f"jobs/{contents['waiting']}"))
    assert get(api, f"jobs/{contents['cancelled']}").json()["status"] == "cancelled"
    assert "empty.csv" in get(api, f"datasets/{contents['failed']}").json()["error"]["detail"]
    tagged = get(api, "datasets", params={"tag": "pilot"}).json()["items"]
    assert contents["dataset"] in [dataset["id"] for dataset in tagged]
    for kind, spec in contents["specs"].items():
        assert api.submit(spec, {"Idempotency-Key": kind}).json()["id"] == contents["jobs"][kind]


def test_every_page_opens(upgraded):
    api, contents = upgraded
    paths = [
        f"/{noun}/{each['id']}"
        for noun in ("jobs", "datasets")
        for each in get(api, noun).json()["items"]
    ]
    for path in ["/work", f"/datasets/{contents['dataset']}?question=sides", *paths]:
        assert api.get(path).status_code == 200, path


def test_listings_have_headlines_and_files(upgraded):
    api, contents = upgraded
    for job in contents["jobs"].values():
        headline = get(api, f"jobs/{job}").json()["headline"]
        assert len(headline) > 20
        assert headline in get(api, f"jobs/{job}/result").json()["summary"]
    dataset = get(api, f"datasets/{contents['dataset']}").json()
    assert dataset["files"][:4] == ["sub-0.csv", "sub-1.csv", "sub-2.csv", "nodes.csv"]
    assert dataset["id"] in get(api, f"jobs/{contents['jobs']['motif_test']}").json()["datasets"]
    assert dataset["stored_bytes"] > 0
