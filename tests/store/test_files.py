import os

import pytest

from blockmotif.store import entries, scratch, tables
from blockmotif.store.files import open_storage
from blockmotif.store.settings import Settings
from support.cluster import OWNER, Cluster, upload
from support.servers import S3, free_port, settings_of, wait_until


@pytest.fixture(scope="module")
def s3():
    with S3() as server:
        yield server


def machine(folder, s3, **settings):
    return open_storage(Settings(data_dir=folder, **settings_of(s3.env) | settings))


@pytest.fixture(params=["folder", "s3"])
def machines(request, tmp_path):
    """Two views of one storage."""
    if request.param == "s3":
        return [machine(tmp_path / name, request.getfixturevalue("s3")) for name in "ab"]
    shared = tmp_path / "shared files"
    return [open_storage(Settings(storage_url=url)) for url in (str(shared), shared.as_uri())]


def test_what_one_machine_stores_another_reads(machines, tmp_path):
    writer, reader = machines
    large = os.urandom(11 * 2**20)  # which goes to S3 in several pieces
    (tmp_path / "large").write_bytes(large)
    writer.put("d1/packs/large", tmp_path / "large")
    writer.put("d1/empty", b"")
    writer.put("d10/kept", b"kept")
    (tmp_path / "large").unlink()
    reader.ping()
    assert reader.path("d1/packs/large").read_bytes() == large
    assert reader.path("d1/empty").read_bytes() == b""
    reader.remove("d1")
    reader.remove("d1")
    for storage in machines:
        with pytest.raises(FileNotFoundError):
            storage.path("d1/packs/large")
        assert storage.path("d10/kept").read_bytes() == b"kept"


def test_the_cache_keeps_what_is_recent_and_fits(tmp_path, s3):
    bucket = machine(tmp_path, s3, cache_bytes=25)

    def cached():
        return {path.name for path in bucket.cache.root.glob("*/*")}

    for used_at, key in enumerate(["kept/oldest", "kept/older", "deleted/new"]):
        bucket.put(key, b"ten bytes.")
        os.utime(bucket.path(key), (used_at, used_at))
    assert cached() == {"new", "older"}
    bucket.drop_deleted(lambda datasets: datasets - {"deleted"})
    assert cached() == {"older"}
    assert bucket.path("kept/oldest").read_bytes() == b"ten bytes."


def test_a_refusal_by_s3_is_a_storage_fault_and_no_missing_file(tmp_path, s3):
    bucket = machine(tmp_path, s3, s3_secret_access_key="wrong")
    for act in (bucket.ping, lambda: bucket.path("d/file"), lambda: bucket.put("d/file", b"")):
        with pytest.raises(OSError, match="storage cannot be used"):
            act()


def test_half_of_a_key_is_refused(tmp_path, s3):
    with pytest.raises(ValueError, match="BLOCKMOTIF_S3_ACCESS_KEY_ID"):
        machine(tmp_path, s3, s3_access_key_id=None)


def test_only_temporary_folders_that_nobody_holds_are_removed(tmp_path):
    settings = Settings(data_dir=tmp_path)
    left, new, held = (scratch.new_path(settings) for _ in range(3))
    with scratch.holding(held):
        left.mkdir(), new.mkdir()
        for old in (left, held):
            os.utime(old, (0, 0))
        scratch.remove_abandoned(settings)
        assert set(held.parent.iterdir()) == {new, held}


def test_an_api_drops_its_copy_of_what_another_machine_deleted(tmp_path, s3):
    with Cluster(tmp_path, s3.env) as cluster:
        dataset = upload(cluster.store).id
        copy = cluster.store.files(dataset).path("uploads/0")
        elsewhere = machine(tmp_path / "elsewhere", s3)
        cluster.store.storage = elsewhere
        entries.delete(cluster.store, OWNER, "dataset", dataset)
        with cluster.store.database.write() as connection:  # as its own tidying would
            connection.execute(tables.garbage.delete())
        assert copy.exists()
        assert elsewhere.size(dataset) == 0
        cluster.serve(free_port())
        wait_until(lambda: not copy.exists())
