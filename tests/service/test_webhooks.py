import queue
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from support.servers import wait_until
from support.service import Site, refused, tiny_files, tiny_spec


@contextmanager
def receiver(*statuses):
    """Answers with these statuses in turn, each of which points elsewhere on itself."""
    calls, answers = queue.Queue(), iter(statuses)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            calls.put((self.path, dict(self.headers), body))
            self.send_response(next(answers))
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield server.server_port, calls
        finally:
            server.shutdown()


def test_a_webhook_is_signed_retried_and_never_redirected(idle):
    dataset = idle.upload(tiny_files(), {}).json()["id"]
    own, others = (
        api.get("/v1/webhooks/secret").json()["secret"]
        for api in (idle, idle.site.new_caller(idle.url))
    )
    with receiver(307, 204) as (port, calls):
        spec = tiny_spec(dataset, webhook=f"http://127.0.0.1:{port}/hook")
        job = idle.submit(spec, {"Prefer": "wait=1"}).json()
        assert calls.empty()
        idle.post(job["links"]["cancel"])
        for path, headers, body in (calls.get(timeout=60), calls.get(timeout=60)):
            event = Webhook(own).verify(body, headers)
            for wrong in (others, idle.site.env["BLOCKMOTIF_WEBHOOK_SECRET"]):
                with pytest.raises(WebhookVerificationError):
                    Webhook(wrong).verify(body, headers)
            assert (path, headers["webhook-id"]) == ("/hook", job["id"])
            assert event["type"] == "job.cancelled"
            assert event["data"] == idle.get(job["links"]["self"]).json()
        wait_until(lambda: "webhook delivered" in idle.site.log.read_text())


@pytest.mark.parametrize(
    "url",
    [
        "http://localhost:{port}/",  # listed with another port
        "http://127.0.0.1@localhost:{port}/",
        "http://localhost:{port}#@127.0.0.1",
        "ftp://127.0.0.1:{port}/",
        "127.0.0.1:{port}",
        "http://127.0.0.1:port/",
    ],
)
def test_only_listed_hosts_are_accepted(idle, url):
    with receiver() as (port, _):
        webhook = url.format(port=port)
        assert "'127.0.0.1'" in refused(idle.upload(tiny_files(), {}, webhook=webhook), 422)
        assert "'127.0.0.1'" in refused(idle.submit(tiny_spec("any", webhook=webhook), {}), 422)


def test_no_webhook_goes_unsigned(tmp_path):
    ended = Site(tmp_path, BLOCKMOTIF_WEBHOOK_HOSTS="127.0.0.1").run(
        "serve", "--port=0", "--workers=0"
    )
    assert ended.returncode == 1
    assert ended.stderr.startswith(
        "Error: BLOCKMOTIF_WEBHOOK_HOSTS needs BLOCKMOTIF_WEBHOOK_SECRET"
    )
