"""From files to a result, through each interface that users call."""

import json
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.speed.inputs import Cohort
from blockmotif import core
from blockmotif.cli.processes import BLOCKMOTIF
from blockmotif.client import Client
from blockmotif.schema.jobs import JobResult

Spec = dict[str, Any]
"""A job whose selections do not name their dataset yet."""

_CURL = ["curl", "--silent", "--fail-with-body", "-H", "Prefer: wait=60", "-H", "Expect:"]


def about(spec: Spec, dataset: object) -> Spec:
    return spec | {
        key: spec[key] | {"dataset": dataset} for key in spec.keys() & {"data", "a", "b"}
    }


def _curl(*arguments: str) -> Any:
    return json.loads(subprocess.check_output([*_CURL, *arguments]))


def curl_upload(
    url: str, graphs: list[Path], nodes: Path, subjects: Path | None = None, **options: object
) -> str:
    fields = [*(f"graphs=@{path}" for path in graphs), f"nodes=@{nodes}"]
    fields += [f"subjects=@{subjects}"] if subjects else []
    form = [word for field in [*fields, f"options={json.dumps(options)}"] for word in ("-F", field)]
    return _curl(*form, f"{url}/v1/datasets")["id"]


def curl_job(url: str, spec: Spec) -> Spec:
    job = _curl("--json", json.dumps(spec), f"{url}/v1/jobs")
    while job["status"] in ("queued", "running"):
        job = _curl(f"{url}/v1/jobs/{job['id']}")
    assert job["status"] == "succeeded", job["error"]
    return _curl(f"{url}/v1/jobs/{job['id']}/result")


def through_http(url: str, cohort: Cohort, spec: Spec) -> Spec:
    return curl_job(
        url, about(spec, curl_upload(url, cohort.graphs, cohort.nodes, cohort.subjects))
    )


def through_client(url: str, cohort: Cohort, spec: Spec) -> JobResult:
    with Client(url, progress=False) as client:
        return client.run(about(spec, client.upload(cohort.graphs, cohort.nodes, cohort.subjects)))


def through_command(url: str | None, cohort: Cohort, spec: Spec) -> Spec:
    path = cohort.nodes.with_name("spec.json")
    path.write_text(json.dumps(spec))
    flags = ["--nodes", cohort.nodes, "--spec", path, "--json", "--no-report"]
    flags += ["--subjects", cohort.subjects] if cohort.subjects else []
    command = [*BLOCKMOTIF, "run", *cohort.graphs, *flags, *(["--url", url] if url else [])]
    return json.loads(subprocess.check_output(command, stderr=subprocess.PIPE))


def through_core(_: str, cohort: Cohort, spec: Spec) -> JobResult:
    return core.run(about(spec, core.read_dataset(cohort.graphs, cohort.nodes, cohort.subjects)))


INTERFACES: dict[str, Callable[[str, Cohort, Spec], Spec | JobResult]] = {
    "HTTP": through_http,
    "Client": through_client,
    "Command": through_command,
    "Core": through_core,
}
