import io

import polars as pl
import psutil
import pytest

from support.browser import chromium
from support.cluster import is_gone
from support.servers import wait_until
from support.service import refused, succeeded, tiny_files, tiny_spec


@pytest.fixture(scope="module")
def links(embedded_api):
    return succeeded(embedded_api.submit(tiny_spec(embedded_api.tiny)))["links"]


def test_a_table_pages_filters_and_exports(embedded_api, links):
    def get(ending="", **query):
        return embedded_api.get(f"{links['tables']}/cells{ending}", params=query)

    whole = get().json()
    first = get(page_size=7).json()
    second = get(page_size=7, page_token=first["next_page_token"]).json()
    assert first["items"] + second["items"] == whole["items"]
    assert (first["total"], second["next_page_token"]) == (10, None)

    query = {"pairs.gt": 9, "sort": "-edges"}
    wanted = sorted((row["edges"] for row in whole["items"] if row["pairs"] > 9), reverse=True)
    assert 0 < len(wanted) < 10
    assert [row["edges"] for row in get(**query).json()["items"]] == wanted
    for table in (
        pl.read_csv(get(".csv", **query).content),
        pl.read_csv(get(".tsv", **query).content, separator="\t"),
        pl.read_parquet(io.BytesIO(get(".parquet", **query).content)),
    ):
        assert table["edges"].to_list() == wanted
    assert "no column 'edgs'" in refused(get(edgs=1), 422)
    assert "'parquet'" in refused(get(".xls"), 422)


def test_every_listed_table_and_figure_is_served(embedded_api, links):
    listed = [*embedded_api.get(links["tables"]).json()["items"]]
    listed += embedded_api.get(links["figures"]).json()["items"]
    assert {"groups", "cells", "rejections", "profile"} <= {item["name"] for item in listed}
    for item in listed:
        for format, path in item["links"].items():
            response = embedded_api.get(path).raise_for_status()
            assert {"tsv": "tab-sep"}.get(format, format) in response.headers["Content-Type"]
    assert "'groups'" in refused(embedded_api.get(f"{links['tables']}/absent"), 404)
    assert "'profile'" in refused(embedded_api.get(f"{links['figures']}/absent.png"), 404)


def test_pages_can_run_and_fetch_nothing(embedded_api, links):
    for path in (links["report"], f"{links['figures']}/profile.svg"):
        headers = embedded_api.get(path).raise_for_status().headers
        assert headers["Content-Security-Policy"].startswith("default-src 'none'")
        assert headers["X-Content-Type-Options"] == "nosniff"


def test_labels_are_renamed_and_a_served_report_saves_its_figures(embedded_api, links):
    figure = f"{links['figures']}/rejections.svg"
    assert "insula" in embedded_api.get(figure, params={"labels": '{"a": "insula"}'}).text
    refused(embedded_api.get(figure, params={"labels": "a=insula"}), 422)
    with chromium() as browser:
        page = browser.new_page()
        page.goto(embedded_api.url + links["report"])
        with page.expect_download() as saving:
            page.get_by_role("link", name="PNG").first.click()
        assert saving.value.path().read_bytes().startswith(b"\x89PNG")


def test_a_report_outlives_its_dataset_but_not_its_job(embedded_api):
    api = embedded_api
    dataset = succeeded(api.upload(tiny_files()))
    job = succeeded(api.submit(tiny_spec(dataset["id"])))
    api.delete(dataset["links"]["self"])
    report = api.get(job["links"]["report"]).text
    assert dataset["files"][0] in report
    assert f"{job['finished_at'][:16].replace('T', ' ')} UTC" in report
    api.delete(job["links"]["self"])
    refused(api.get(job["links"]["report"]), 404)


def test_a_killed_renderer_is_replaced(embedded_api, links):
    assert embedded_api.get(links["tables"]).is_success
    children = psutil.Process(embedded_api.process.pid).children()
    renderers = [child for child in children if "render_loop" in " ".join(child.cmdline())]
    renderers[0].kill()
    wait_until(lambda: is_gone(renderers[0].pid))
    assert embedded_api.get(links["tables"]).is_success
