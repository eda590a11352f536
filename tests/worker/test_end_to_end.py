"""Real jobs through the API, on workers that share no disk, and across crashes."""

import io
import signal
from contextlib import suppress
from datetime import UTC, datetime

import httpx
import polars as pl
from pydantic import TypeAdapter

from blockmotif.core.context import LocalContext
from blockmotif.core.jobs import run_job
from blockmotif.schema.jobs import JobSpec
from support.cluster import REAL_JOBS
from support.servers import S3, free_port, settings_of, wait_until
from support.service import WAIT, Api, succeeded, tiny_spec, tiny_study
from support.specs import small_specs


def serve(cluster, workers=0):
    port = free_port()
    group, api = cluster.serve(port, workers), Api(f"http://127.0.0.1:{port}")

    def answers():
        with suppress(httpx.TransportError):
            return api.get("/healthz").is_success

    wait_until(answers)
    return group, api


def in_this_process(spec):
    return run_job(TypeAdapter(JobSpec).validate_python(spec), LocalContext())


def test_what_a_killed_api_accepted_runs_on_workers_that_share_only_s3(deployed, tmp_path):
    with S3() as s3:
        cluster = deployed(**settings_of(s3.env))
        group, api = serve(cluster)
        dataset = api.upload(tiny_study(), headers={}).json()["id"]
        specs = small_specs(dataset, seed=1)
        jobs = {kind: api.submit(spec, headers={}).json()["id"] for kind, spec in specs.items()}
        group.kill()
        for name in "ab":
            cluster.worker(1, REAL_JOBS, {"BLOCKMOTIF_DATA_DIR": str(tmp_path / name)})
        _, api = serve(cluster)
        results = {
            kind: api.get(f"/v1/jobs/{job}/result", headers=WAIT).raise_for_status().json()
            for kind, job in jobs.items()
        }

        study = in_this_process(specs["power_study"]).result
        assert results["power_study"] == study.model_dump(mode="json")
        simulated = in_this_process(specs["simulation"])
        truth = api.get(f"/v1/jobs/{jobs['simulation']}/tables/truth.parquet").content
        assert pl.read_parquet(io.BytesIO(truth))["probability"].equals(
            simulated.tables["truth"]["probability"]
        )
        made = results["simulation"]["dataset"]
        assert api.result(tiny_spec(made))["provenance"]["inputs"] == {
            made: simulated.dataset.digest
        }

        for deleted in (dataset, made, results["discovery"]["dataset"]):
            api.delete(f"/v1/datasets/{deleted}").raise_for_status()
        wait_until(lambda: not list(tmp_path.glob("[ab]/cache/*")))


def test_on_default_settings_work_resumes_within_a_minute_of_killing_serve(embedded):
    cluster = embedded()
    spec = small_specs("unused", seed=1)["power_study"] | {"replicates": 150}
    group, api = serve(cluster, workers=1)
    job = f"/v1/jobs/{api.submit(spec, headers={}).json()['id']}"
    wait_until(lambda: api.get(job).json()["progress"]["fraction"] > 0, every=0.1)
    group.signal(signal.SIGKILL)
    killed_at = datetime.now(UTC)
    _, api = serve(cluster, workers=1)
    expected = in_this_process(spec).result.model_dump(mode="json")
    ended = succeeded(api.get(job, headers=WAIT))
    assert 0 < (datetime.fromisoformat(ended["finished_at"]) - killed_at).total_seconds() < 60
    assert api.get(f"{job}/result").json() == expected
