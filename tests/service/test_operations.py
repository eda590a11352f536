import json
import subprocess
import sys

from prometheus_client.parser import text_string_to_metric_families

from blockmotif.store.settings import Settings
from support.servers import wait_until
from support.service import WAIT, refused, succeeded, tiny_files, tiny_spec
from support.shared import ROOT


def metric(api, name, **labels):
    families = text_string_to_metric_families(api.get("/metrics").text)
    samples = (sample for family in families for sample in family.samples)
    return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())


def test_metrics_count_requests_and_jobs(idle):
    def counts():
        return (
            metric(idle, "blockmotif_request_seconds_count", operation="upload_dataset"),
            metric(idle, "blockmotif_jobs", kind="dataset", status="queued"),
        )

    assert 'blockmotif_jobs{kind="two_sample",status="running"} 0.0' in idle.get("/metrics").text
    before = counts()
    idle.upload(tiny_files(), {})
    wait_until(lambda: counts() == (before[0] + 1, before[1] + 1))


def test_logs_are_json_with_request_and_job_ids(embedded_api):
    api = embedded_api
    response = api.submit(tiny_spec(api.tiny), WAIT | {"X-Request-Id": "trace-1"})
    assert response.headers["X-Request-Id"] == "trace-1"
    assert api.get("/healthz", headers={"X-Request-Id": "<b>"}).headers["X-Request-Id"].isalnum()
    lines = [json.loads(line) for line in api.site.log.read_text().split("\n")[:-1]]
    (request,) = [line for line in lines if line.get("request_id") == "trace-1"]
    assert (request["status"], request["job_id"]) == (202, response.json()["id"])


def test_without_postgres_the_answer_is_503_and_all_recovers(deployed_api):
    api, spec = deployed_api, tiny_spec(deployed_api.tiny)
    api.postgres.stop()
    try:
        for response in (api.submit(spec), api.upload(tiny_files()), api.get("/readyz")):
            assert "database" in refused(response, 503)
            assert int(response.headers["Retry-After"]) > 0
        assert api.get("/healthz").is_success
        assert metric(api, "blockmotif_database_up") == 0
    finally:
        api.postgres.start()
    succeeded(api.submit(spec))
    assert metric(api, "blockmotif_database_up") == 1


def test_without_redis_work_is_accepted_and_runs_later(deployed_api):
    api, spec = deployed_api, tiny_spec(deployed_api.tiny)
    api.redis.stop()
    try:
        assert api.get("/readyz").json() == {"status": "degraded", "broker": "down"}
        job = api.submit(spec, {}).json()
    finally:
        api.redis.start()
    succeeded(api.get(job["links"]["self"], headers=WAIT))


def test_the_manual_has_every_setting_and_endpoint(embedded_api):
    operations, api = (
        (ROOT / "docs" / name).read_text() for name in ("guide/operations.md", "reference/api.md")
    )
    paths = embedded_api.get("/openapi.json").json()["paths"]
    assert [name for name in Settings.model_fields if f"`{name.upper()}`" not in operations] == []
    assert [path for path in paths if f"{path}`" not in api] == []


def test_the_api_loads_no_numerical_stack():
    code = "import sys, blockmotif.service.server; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"numpy", "scipy", "polars", "matplotlib"}.isdisjoint(loaded)
