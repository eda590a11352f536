"""A full disk or a lost share costs waiting, never the work."""

import os
from contextlib import ExitStack

import pytest

from blockmotif.cli.processes import BLOCKMOTIF
from support.namespaces import SmallDisk
from support.servers import wait_until
from support.service import WAIT, Site, refused, succeeded, tiny_files, tiny_spec


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path, BLOCKMOTIF_MAX_ATTEMPTS="1") as site:
        yield site


def big_upload(api, *sizes):
    return api.upload([("graphs", (f"{size}.csv", os.urandom(size))) for size in sizes], {})


def test_a_full_disk_refuses_work_says_so_and_can_be_cleared(site):
    disk = site.enter_context(SmallDisk(site.data_dir, 16))
    api = site.serve("--workers=0", launcher=disk.launcher)
    wait_until((disk.root / "blockmotif.sqlite-reserve").exists)
    full = big_upload(api, 2_000_000, 9_000_000)
    assert "disk is full" in refused(full, 507)
    assert "Retry-After" in full.headers
    large, small = big_upload(api, 6_000_000).json(), api.upload(tiny_files(), {}).json()
    job = api.submit(tiny_spec(small["id"]), {}).json()

    disk.fill()
    assert "disk is full" in refused(api.get("/readyz"), 503)
    assert "disk is full" in refused(api.submit(tiny_spec(small["id"]), {}), 507)
    api.process.terminate(), api.process.wait()
    disk.fill()
    api = site.serve("--workers=0", launcher=disk.launcher)
    assert api.post(job["links"]["cancel"]).json()["status"] == "cancelled"
    for dataset in (small, large):
        disk.fill()
        assert api.delete(dataset["links"]["self"]).status_code == 204
    assert api.get("/readyz").json()["status"] == "ok"
    assert big_upload(api, 3_000_000).status_code == 202


def test_accepted_work_waits_for_storage(site, tmp_path):
    disk = site.enter_context(SmallDisk(tmp_path / "share", 4))
    site.env["BLOCKMOTIF_STORAGE_URL"] = str(tmp_path / "share" / "files")
    api = site.serve("--workers=0", launcher=disk.launcher)
    datasets = [api.upload(tiny_files([number]), {}).json() for number in range(3)]
    jobs = [api.submit(tiny_spec(dataset["id"]), {}).json() for dataset in datasets]

    def waited(times):
        return site.log.read_text().count("must wait for storage") >= times

    lost = ExitStack()
    with disk.full():
        site.start([*disk.launcher, *BLOCKMOTIF, "worker", "--workers=1"])
        wait_until(lambda: waited(3))
        assert "No space left" in site.log.read_text()
        stages = [each["progress"]["stage"] for each in api.get("/v1/datasets").json()["items"]]
        assert "waiting for storage" in stages
        lost.enter_context(disk.unmounted("files"))
    with lost:
        wait_until(lambda: "cannot be reached" in site.log.read_text())
        refused(api.upload(tiny_files(), {}), 503)
        refused(api.get("/readyz"), 503)
    for work in datasets + jobs:
        succeeded(api.get(work["links"]["self"], headers=WAIT))
