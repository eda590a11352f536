import io
import random
import socket
import subprocess
import zipfile

import httpx
import pytest

from support.servers import wait_until
from support.service import TINY_NODES, refused, succeeded, tiny_files, tiny_graph, tiny_spec


def encode(files):
    request = httpx.Request("POST", "http://localhost", files=files)
    return request.read(), {"Content-Type": request.headers["Content-Type"]}


def stored(site):
    folders = (site.data_dir / "files", site.data_dir / "scratch")
    return {path for folder in folders for path in folder.glob("*")}


def test_files_are_stored_byte_for_byte_however_they_arrive(idle):
    random.seed(0)
    contents = [b"", b"\r\n", b"--", b"\r\n--\r\n\r", random.randbytes(50_000)]
    body, headers = encode([("graphs", (f"é {i}", data)) for i, data in enumerate(contents)])
    pieces = (body[start : start + 37] for start in range(0, len(body), 37))
    dataset = idle.post("/v1/datasets", content=pieces, headers=headers).json()["id"]
    files = sorted((idle.site.data_dir / "files" / dataset / "uploads").iterdir())
    assert [file.read_bytes() for file in files] == contents


def test_a_refused_upload_leaves_nothing(idle):
    before = stored(idle.site)
    body, headers = encode([("graphs", ("big.csv", b"1,2\n" * 80_000))])
    small, small_headers = encode(tiny_files())

    def post(content, headers):
        return idle.post("/v1/datasets", content=content, headers=headers)

    assert "300,000 bytes" in refused(post(body, headers), 413)
    assert "300,000 bytes" in refused(post(iter([body]), headers), 413)  # of no declared length
    assert "closing boundary" in refused(post(small[:-50], small_headers), 400)
    assert "multipart" in refused(post(small.replace(b": form", b"\0"), small_headers), 400)
    assert "control" in refused(post(small.replace(b"sub-1", b"a\0b"), small_headers), 422)
    assert "curl -F" in refused(idle.post("/v1/datasets", json={}), 415)
    assert stored(idle.site) == before
    assert idle.get("/v1/datasets").json()["items"] == []


def test_a_dropped_connection_leaves_nothing(idle):
    before = stored(idle.site)
    body, headers = encode(tiny_files())
    head = (
        f"POST /v1/datasets HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {idle.key}\r\n"
        f"Content-Type: {headers['Content-Type']}\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", idle.base_url.port)) as connection:
        connection.sendall(head.encode() + body[:-50])
        wait_until(lambda: stored(idle.site) != before)
    wait_until(lambda: stored(idle.site) == before)


def test_more_files_than_the_framework_would_take(idle):
    files = [("graphs", (f"{number}.csv", "a,b\nb,c\n")) for number in range(1002)]
    blank = [("nodes", ("", b"")), ("subjects", (None, ""))]  # as a browser's form sends them
    dataset = idle.upload(files[:1001] + blank, {}).json()["id"]
    assert len(list((idle.site.data_dir / "files" / dataset / "uploads").iterdir())) == 1001
    assert "1,001 graphs" in refused(idle.upload(files, {}), 413)


def test_a_dataset_extends_another_and_outlives_it(api):
    old = succeeded(api.upload(tiny_files([0, 1])))
    more = succeeded(api.upload(tiny_files([2], nodes=None), extends=old["id"]))
    nodes = ("nodes", ("nodes.csv", TINY_NODES.replace("region", "lobe")))
    relabelled = succeeded(api.upload([nodes], extends=more["id"]))
    assert api.delete(old["links"]["self"]).status_code == 204
    assert not (api.site.data_dir / "files" / old["id"]).exists()
    assert "lobe" in relabelled["node_attributes"]
    assert api.result(tiny_spec(more["id"]))["groups"] == api.result(tiny_spec(api.tiny))["groups"]


def test_a_download_can_be_uploaded_again(embedded_api):
    api = embedded_api
    archive = api.get(f"/v1/datasets/{api.tiny}/download").content
    again = succeeded(api.upload([("graphs", ("again.zip", archive))]))
    assert zipfile.ZipFile(io.BytesIO(archive)).testzip() is None
    assert [g["edges"] for g in again["graphs"]] == [
        tiny_graph(n).count("\n") - 1 for n in range(3)
    ]
    assert api.result(tiny_spec(again["id"]))["groups"] == api.result(tiny_spec(api.tiny))["groups"]


@pytest.mark.parametrize("name", ["../../escape.csv", "gräph <b>.csv"])
def test_a_file_name_is_only_text(embedded_api, name):
    dataset = succeeded(embedded_api.upload([("graphs", (name, tiny_graph(0)))]))
    assert dataset["graphs"][0]["name"] == name.split("/")[-1].removesuffix(".csv")
    assert not list(embedded_api.site.data_dir.parent.rglob("escape*"))


def test_an_upload_past_the_owners_quota_is_refused_until_room_is_made(idle):
    files, retry = [("graphs", ("large.csv", bytes(250_000)))], {"Idempotency-Key": "key"}
    first = idle.upload(files, retry).json()
    assert 250_000 < first["stored_bytes"] < 251_000
    before = stored(idle.site)
    assert "quota of 400,000 bytes" in refused(idle.upload(files, {}), 507)
    assert idle.upload(files, retry).json() == first
    assert stored(idle.site) <= before
    assert idle.site.new_caller(idle.url).upload(files, {}).status_code == 202
    idle.delete(first["links"]["self"])
    assert idle.upload(files, {}).status_code == 202


def test_a_column_that_was_dropped_and_deleted_is_in_none_of_our_files(embedded_api):
    def table(**columns):
        rows = zip(["participant_id", "sub-0", "sub-1", "sub-2"], *columns.values(), strict=True)
        return [("subjects", ("participants.csv", "\n".join(map(",".join, rows))))]

    def mentions():
        command = ["grep", "-rl", "Quillfeather", api.site.data_dir]
        return subprocess.run(command, capture_output=True, text=True).stdout

    api, groups = embedded_api, ["group", *"aab"]
    names = ["patient_name", *(f"Quillfeather {number}" for number in range(3))]
    old = succeeded(api.upload(tiny_files() + table(groups=groups, names=names)))
    new = succeeded(api.upload(table(groups=groups), extends=old["id"]))
    assert mentions()
    api.delete(old["links"]["self"]).raise_for_status()
    wait_until(lambda: not mentions())
    assert "patient_name" not in api.get(new["links"]["self"]).text
