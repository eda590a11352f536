"""What each release stored must open in this one. Never change a release's folder."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from support.service import WAIT, Site, succeeded, tiny_files, tiny_spec

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/contents.json"))


@pytest.fixture(scope="module", params=RELEASES, ids=lambda release: release.name)
def upgraded(request, tmp_path_factory):
    release = request.param
    contents = json.loads((release / "contents.json").read_text())
    with Site(tmp_path_factory.mktemp("upgraded")) as site:
        shutil.copytree(release / "files", site.data_dir / "files")
        with closing(sqlite3.connect(site.data_dir / "blockmotif.sqlite")) as database:
            database.executescript((release / "database.sql").read_text("utf-8"))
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


def test_datasets_can_be_analysed_and_extended(upgraded):
    api, contents = upgraded
    then = {kind: get(api, f"jobs/{job}/result").json() for kind, job in contents["jobs"].items()}
    assert counts(api.result(tiny_spec(contents["dataset"]))) == counts(then["motif_test"])
    assert api.result(tiny_spec(then["simulation"]["dataset"]))["data"][0]["graphs"] == 2
    extended = succeeded(api.upload(tiny_files([9], nodes=None), extends=contents["dataset"]))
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


def test_listings_have_headlines_and_files(upgraded):
    api, contents = upgraded
    for job in contents["jobs"].values():
        headline = get(api, f"jobs/{job}").json()["headline"]
        assert headline.endswith(".")
        assert headline in get(api, f"jobs/{job}/result").json()["summary"]
    dataset = get(api, f"datasets/{contents['dataset']}").json()
    assert dataset["files"] == ["sub-0.csv", "sub-1.csv", "sub-2.csv", "nodes.csv"]
    assert dataset["id"] in get(api, f"jobs/{contents['jobs']['motif_test']}").json()["datasets"]
