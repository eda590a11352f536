"""A client that openapi-python-client makes from our document can run a study."""

import io
import re
import subprocess
from importlib import import_module

from support.servers import program
from support.service import tiny_study
from support.specs import small_specs


def test_a_generated_client_runs_a_study(embedded_api, tmp_path, monkeypatch):
    (tmp_path / "openapi.json").write_bytes(embedded_api.get("/openapi.json").content)
    (tmp_path / "config.yml").write_text("post_hooks: []")
    options = "generate --path=openapi.json --config=config.yml --meta=none --output-path=made"
    command = [program("openapi-python-client"), *options.split()]
    made = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    complaints = re.findall(r"^(?:Unable|Cannot).*", made.stdout + made.stderr, re.MULTILINE)
    # It has no class for a picture or an archive, whose bytes it gives as they come.
    assert [line for line in complaints if "Unsupported content_type" not in line] == []

    monkeypatch.syspath_prepend(tmp_path)
    models, file = import_module("made.models"), import_module("made.types").File
    client = import_module("made").Client(embedded_api.url)

    def call(operation, *path, **given):
        return import_module(f"made.api.{operation}").sync(*path, client=client, **given)

    *graphs, nodes, subjects = (
        file(io.BytesIO(text.encode()), name) for _, (name, text) in tiny_study()
    )
    options = models.DatasetOptions(name="pilot")
    body = models.UploadDatasetBody(graphs=graphs, nodes=nodes, subjects=subjects, options=options)
    dataset = call("datasets.upload_dataset", body=body, prefer="wait=120")
    assert (dataset.status, dataset.name, len(dataset.graphs)) == ("succeeded", "pilot", 3)
    assert dataset.id in [item.id for item in call("datasets.list_datasets").items]

    for kind, spec in small_specs(dataset.id, seed=1).items():
        body = getattr(models, kind.title().replace("_", "")).from_dict(spec)
        job = call("jobs.submit_job", body=body, prefer="wait=120")
        result = call("results.get_result", job.id)
        assert (result.kind, result.summary) == (
            kind,
            embedded_api.get(job.links["result"]).json()["summary"],
        )
