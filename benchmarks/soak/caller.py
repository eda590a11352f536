"""A caller that retries, as a lab's platform would."""

import hashlib
import json
import random
import time
import uuid
from contextlib import suppress

import httpx

from support.service import tiny_study

_PATIENCE_SECONDS = 600


class Caller:
    def __init__(self, ports, key):
        self.urls = [f"http://127.0.0.1:{port}" for port in ports]
        self.client = httpx.Client(
            headers={"Authorization": f"Bearer {key}"}, timeout=60, trust_env=False
        )

    def ask(self, method, path, **options):
        """Only a dropped connection, a 503 or a 507 is tried again."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                response = self.client.request(method, random.choice(self.urls) + path, **options)
                if response.status_code not in (503, 507):
                    return response.raise_for_status().json()
            time.sleep(0.2)
        raise TimeoutError(path)

    def submit(self, spec):
        """Return the path of the accepted work. A spec of kind "upload" makes a dataset."""
        headers = {"Idempotency-Key": uuid.uuid4().hex}
        if spec["kind"] == "upload":
            files = tiny_study(range(spec["seed"], spec["seed"] + 3))
            return (
                "/v1/datasets/"
                + self.ask("POST", "/v1/datasets", files=files, headers=headers)["id"]
            )
        return "/v1/jobs/" + self.ask("POST", "/v1/jobs", json=spec, headers=headers)["id"]

    def wait(self, path):
        """The work once it has ended, or as it stands when patience runs out."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            work = self.ask("GET", path, headers={"Prefer": "wait=10"})
            if work["finished_at"] or time.monotonic() > deadline:
                return work

    def result(self, path):
        """A digest, with each new dataset's own in place of its id, so that runs compare."""
        work = self.wait(path)
        if work["status"] != "succeeded":
            return None
        if "digest" in work:
            return work["digest"]
        result = self.ask("GET", f"{path}/result")
        text = json.dumps(result)
        if made := result.get("dataset"):
            text = text.replace(made, self.result(f"/v1/datasets/{made}"))
        return hashlib.sha256(text.encode()).hexdigest()
