"""The OpenAPI document is complete and true, and nothing sent to it is answered with a 5xx."""

import json
import re
from typing import get_args

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from blockmotif.service import examples
from blockmotif.service.routes import results
from support.browser import chromium
from support.service import TINY_MODEL, succeeded, tiny_files, tiny_spec

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
AWKWARD = [float("nan"), float("inf"), 10**400, -(2**63), "\0", "\ud800", "x" * 100_000, None, {}]
JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def document(deployed_api):
    return deployed_api.get("/openapi.json").json()


def with_dataset(example, dataset_id):
    return json.loads(json.dumps(example["value"]).replace("DATASET_ID", dataset_id))


def spoiled(value):
    """Copies of a JSON value, each with one place made awkward."""
    yield from AWKWARD
    if isinstance(value, dict):
        yield from (value | {key: new} for key, old in value.items() for new in spoiled(old))
        yield from (value | {key: 1} for key in ("\0", "\ud800"))
    elif isinstance(value, list):
        yield from ([new, *value[1:]] for new in spoiled(value[0]))


def test_the_document_is_complete(document):
    schemathesis.openapi.from_dict(document).validate()
    schemas = document["components"]["schemas"]
    assert set(re.findall(r'#/components/schemas/([^"]+)', json.dumps(document))) <= set(schemas)
    assert "HTTPValidationError" not in schemas
    assert all(each["description"] for path in document["paths"].values() for each in path.values())
    body = document["paths"]["/v1/jobs"]["post"]["requestBody"]["content"]["application/json"]
    assert body["examples"].keys() == body["schema"]["discriminator"]["mapping"].keys()


def test_the_routes_offer_every_format():
    from blockmotif.core.present.figures import FIGURE_TYPES
    from blockmotif.core.present.tables import TABLE_TYPES

    assert set(get_args(results.TableFormat)) == set(TABLE_TYPES)
    assert set(get_args(results.FigureFormat)) == set(FIGURE_TYPES)


@pytest.mark.parametrize("kind", examples.JOBS)
def test_each_example_runs(embedded_api, kind):
    api = embedded_api
    job = succeeded(api.submit(with_dataset(examples.JOBS[kind], api.mice)))
    assert api.get(job["links"]["tables"]).json()["items"]
    assert "blockmotif run" in api.get(f"/jobs/{job['id']}").text


def test_schemathesis_finds_no_fault(document, newcomer):
    """On Postgres, which refuses more than SQLite does."""
    api, schema = newcomer, schemathesis.openapi.from_dict(document)
    job = succeeded(api.submit(tiny_spec(api.tiny)))["id"]

    def fuzz(operation):
        real = {"id": api.tiny if "datasets" in operation.path else job, "name": "cells"}

        @settings(
            max_examples=20 if operation.body else 5,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(st.one_of([operation.as_strategy(mode) for mode in GenerationMode]), st.booleans())
        def check(case, use_real):
            if use_real and case.method != "DELETE":
                case.path_parameters |= {k: real[k] for k in real if k in case.path_parameters}
            headers = {"Authorization": f"Bearer {api.key}", "Prefer": "wait=0"}
            response = case.call_and_validate(
                base_url=api.url, headers=headers, checks=CHECKS, timeout=150
            )
            if response.status_code == 202:  # or it would keep the worker busy
                api.delete(response.json()["links"]["self"])

        check()

    for found in schema.get_all_operations():
        fuzz(found.ok())


def test_nan_nul_and_huge_values_are_no_fault(newcomer):
    api = newcomer
    data = {"dataset": api.tiny, "edges": {"min_weight": 1}, "nodes": {"side": ["L", "R"]}}
    spec = tiny_spec(api.tiny, data=data, seed=1, alpha=0.1, permutations=99, tags=["a"])
    options = {"columns": {"source": 0}, "where": {"source": ["n1"]}, "extends": api.tiny}

    def responses():
        for body in spoiled(spec):
            yield api.post("/v1/jobs", content=json.dumps(body), headers=JSON)
        for body in spoiled({"data": data, "model": TINY_MODEL}):
            yield api.post("/v1/models/preview", content=json.dumps(body), headers=JSON)
        for body in spoiled(options):
            form = [*tiny_files([9]), ("options", (None, json.dumps(body)))]
            yield api.post("/v1/datasets", files=form)
        table = succeeded(api.submit(spec))["links"]["tables"] + "/groups"
        for value in ("NaN", "\0", "9" * 400, "-1", ""):
            for name in ("tag", "kind", "dataset", "page_size", "page_token"):
                yield api.get("/v1/jobs", params={name: value})
            for name in ("page_size", "page_token", "sort", "status.lt", "p_value.ge", value):
                yield api.get(table, params={name: value})

    for response in responses():
        assert response.status_code < 500, (response.request.url, response.request.read()[:500])


def test_the_docs_page_works_offline_and_takes_the_key(deployed_api):
    api, requested = deployed_api, []

    def stay_local(route):
        requested.append(route.request.url)
        return route.continue_() if route.request.url.startswith(api.url) else route.abort()

    with chromium() as browser:
        page = browser.new_page()
        page.set_default_timeout(120_000)
        page.route("**", stay_local)
        page.goto(f"{api.url}/docs")
        page.get_by_role("button", name="Authorize", exact=True).click()
        page.locator(".modal-ux input").fill(api.key)
        page.get_by_role("button", name="Apply credentials").click()
        page.locator(".modal-ux .btn-done").click()
        operation = page.locator("#operations-jobs-list_jobs")
        operation.locator(".opblock-summary-control").click()
        operation.get_by_role("button", name="Try it out").click()
        operation.get_by_role("button", name="Execute").click()
        status = operation.locator(".live-responses-table .response .response-col_status")
        expect(status).to_have_text("200", timeout=120_000)
    assert all(url.startswith(api.url) for url in requested)
