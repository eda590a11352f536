import socket

import pytest

from support.servers import wait_until
from support.service import TINY_MODEL, Api, Site, refused, succeeded, tiny_files, tiny_spec


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "127.0.0.1.rebound.example"},
        {"Origin": "https://page.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"X-Forwarded-For": "192.0.2.1"},
    ],
)
def test_without_a_key_no_web_page_or_proxy_gets_in(embedded_api, headers):
    refused(embedded_api.get("/v1/jobs", headers=headers), 403)
    refused(embedded_api.upload(tiny_files(), headers), 403)


@pytest.mark.parametrize("host", ["localhost:8000", "127.0.0.1:8000", "[::1]:8000"])
def test_without_a_key_our_own_pages_get_in(embedded_api, host):
    assert embedded_api.get(
        "/v1/jobs", headers={"Host": host, "Origin": f"http://{host}"}
    ).is_success


def test_every_v1_operation_needs_a_key(deployed_api):
    with Api(deployed_api.url) as stranger, Api(deployed_api.url, "bm_wrong") as impostor:
        for path, operations in stranger.get("/openapi.json").json()["paths"].items():
            for method in operations:
                if path.startswith("/v1"):
                    response = stranger.request(method, path, content="{")
                    assert "blockmotif keys create" in refused(response, 401)
                    assert response.headers["WWW-Authenticate"] == "Bearer"
                    assert "unknown" in refused(impostor.request(method, path), 401)
                else:
                    assert stranger.request(method, path).is_success


def test_the_key_is_checked_before_an_upload_is_read(deployed_api):
    with socket.create_connection(("127.0.0.1", deployed_api.base_url.port), 60) as connection:
        connection.sendall(
            b"POST /v1/datasets HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1000000000\r\n"
            b"Content-Type: multipart/form-data; boundary=b\r\nExpect: 100-continue\r\n\r\n"
        )
        assert connection.recv(12, socket.MSG_WAITALL) == b"HTTP/1.1 401"


def test_an_owner_sees_nothing_of_anothers(deployed_api, newcomer):
    dataset = deployed_api.tiny
    job = succeeded(deployed_api.submit(tiny_spec(dataset)))["id"]
    assert deployed_api.get(f"/v1/jobs/{job}/tables/groups").is_success  # and now it is cached
    for path, operations in newcomer.get("/openapi.json").json()["paths"].items():
        for method in operations if "{id}" in path else []:
            theirs = dataset if "datasets" in path else job
            name, format = ("profile", "svg") if "figures" in path else ("groups", "csv")
            url = path.format(id=theirs, name=name, format=format, place="cells")
            assert theirs in refused(newcomer.request(method, url), 404)
    preview = {"data": {"dataset": dataset}, "model": TINY_MODEL}
    refused(newcomer.post("/v1/models/preview", json=preview), 404)
    refused(newcomer.submit(tiny_spec(dataset)), 404)
    refused(newcomer.upload(tiny_files([7]), extends=dataset), 404)
    assert newcomer.get("/v1/jobs").json()["items"] == []
    assert newcomer.get("/v1/datasets").json()["items"] == []


def test_the_life_of_a_key(tmp_path):
    with Site(tmp_path) as site:
        keyless = site.serve("--workers=0")
        path = keyless.upload(tiny_files(), {}).headers["Location"]

        def status(key):
            return keyless.get(path, headers={"Authorization": f"Bearer {key}"}).status_code

        (old,) = site.run("keys", "create", "local").stdout.splitlines()
        new = site.new_key("local")
        refused(keyless.get(path), 401)
        assert (status(old), status(new)) == (200, 200)

        listing = site.run("keys", "list").stdout
        stored = b"".join(file.read_bytes() for file in site.data_dir.glob("*.sqlite*"))
        assert old not in listing + site.log.read_text()
        assert old[-20:].encode() not in stored

        site.run("keys", "revoke", listing.split()[0])
        assert (status(old), status(new)) == (401, 200)
        site.run("keys", "revoke", "local")
        assert status(new) == 401
        refused(keyless.get(path), 401)
        assert "No valid key" in site.run("keys", "revoke", "local").stderr


def test_the_app_needs_a_key_unless_it_is_told_of_loopback(tmp_path):
    with Site(tmp_path) as site:
        api = site.uvicorn()
        wait_until(api.answers)
        refused(api.get("/v1/jobs"), 401)
