"""What is deleted is gone from our files, and what is kept is for our user alone."""

import os
import random
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

from blockmotif.schema.errors import InputError
from blockmotif.store import backups, entries, garbage, tasks
from blockmotif.store.ending import RESULT
from blockmotif.store.errors import NotFoundError
from support.cluster import OWNER, Cluster, upload
from support.servers import program


def everything_in(folder):
    """Another process reads it, as closing a database here would drop this one's locks."""
    return subprocess.check_output(["tar", "-cC", folder, "--exclude=*-reserve", "."])


def read(store, secret, size=1):
    dataset = upload(store, secret, name=secret.decode(), tags=[secret.decode()])
    claim = tasks.claim_next(store)
    tasks.split(store, claim, "reading", "reading", 1)
    tasks.finish_part(store, tasks.claim_next(store), secret * size, 1)
    store.files(dataset.id).put("pack", secret)
    tasks.succeed(store, tasks.claim_next(store), {RESULT: secret * size})
    return dataset.id


def test_nothing_of_a_deleted_dataset_stays_in_the_data_folder(tmp_path):
    rng = random.Random(0)
    with Cluster(tmp_path) as cluster:
        store, folder = cluster.store, cluster.store.settings.data_dir
        secrets = [f"patient-{number:04}".encode() for number in range(60)]
        sizes = [rng.choice([1, 10, 100, 1000]) for _ in secrets[1:]] + [300_000]
        ids = {
            secret: read(store, secret, size) for secret, size in zip(secrets, sizes, strict=True)
        }
        for secret in [secrets[-1], *rng.sample(secrets[:-1], 20)]:
            entries.delete(store, OWNER, "dataset", ids.pop(secret))
            left = everything_in(folder)
            assert [each for each in secrets if each in left] == list(ids)
        assert (folder / "blockmotif.sqlite").stat().st_size < 2**20  # the disk has it back


def test_what_an_earlier_release_deleted_is_erased_by_the_upgrade(tmp_path, pytestconfig):
    with closing(sqlite3.connect(tmp_path / "blockmotif.sqlite")) as old:
        old.executescript((pytestconfig.rootpath / "tests/releases/0.1.0/database.sql").read_text())
        old.executescript("PRAGMA secure_delete=OFF; DELETE FROM documents WHERE name = 'result'")
    assert b"paired does not reach" in everything_in(tmp_path)
    with Cluster(tmp_path, data_dir=tmp_path):
        assert b"paired does not reach" not in everything_in(tmp_path)


def test_in_a_folder_made_beforehand_nothing_is_open_to_other_users(tmp_path):
    folder = tmp_path / "data"
    (folder / "files").mkdir(parents=True)
    (folder / "blockmotif.sqlite").touch(0o644)
    with Cluster(tmp_path, storage_url=str(folder / "files")) as cluster:
        read(cluster.store, b"secret")
        for place, folders, files in os.walk(folder):
            folders[:] = [name for name in folders if (folder / place / name).stat().st_mode & 0o11]
            for path in (folder / place / name for name in files):
                assert not (path.stat().st_mode & 0o44 and path.stat().st_size), path


def test_a_backup_of_a_running_service_is_whole(tmp_path, postgres):
    """The steps of the manual, with the worst happening between the database and the files."""
    with Cluster(tmp_path, database_url=postgres.url) as cluster:
        store, copy = cluster.store, tmp_path / "copy"
        doomed, queued = read(store, b"doomed"), upload(store, b"queued").id
        assert cluster.start("-m", "blockmotif.cli", "backup", "begin").process.wait() == 0
        dump = [program("pg_dump"), "--schema=public", "--exclude-table-data=holds", "-Fc"]
        database = subprocess.check_output([*dump, postgres.url])
        entries.delete(store, OWNER, "dataset", doomed)
        tasks.succeed(store, tasks.claim_next(store), {RESULT: b"{}"})
        garbage.collect(store)
        shutil.copytree(store.storage.root, copy / "data" / "files")
        backups.end(store.database)
        with pytest.raises(InputError, match="may not be whole"):
            backups.end(store.database)
        garbage.collect(store)
        assert [path for path in store.storage.root.rglob("*") if path.is_file()] == []
        with pytest.raises(NotFoundError):
            entries.get(store, OWNER, "dataset", doomed)
    restore = [program("pg_restore"), "--clean", f"--dbname={postgres.url}"]
    subprocess.run(restore, input=database, check=True)
    with Cluster(copy, database_url=postgres.url) as restored:
        store = restored.store
        assert not backups.is_running(store.database)
        garbage.collect(store)
        assert entries.get(store, OWNER, "dataset", doomed).status == "succeeded"
        assert store.files(doomed).path("pack").read_bytes() == b"doomed"
        assert tasks.claim_next(store).job_id == queued
        assert store.files(queued).path("uploads/0").read_bytes() == b"queued"


def test_a_large_database_is_rebuilt_later(tmp_path, monkeypatch):
    def deletions():
        store.database.tidy()
        with store.database.read() as connection:
            return connection.exec_driver_sql("PRAGMA user_version").scalar()

    with Cluster(tmp_path) as cluster:
        store = cluster.store
        read(store, b"large", 10**7)
        entries.delete(store, OWNER, "dataset", read(store, b"secret"))
        assert deletions() == 1
        monkeypatch.setattr(store.database.sqlite, "_rebuilt_at", time.monotonic() - 3600)
        assert deletions() == 0
