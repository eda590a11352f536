import asyncio
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import httpx

from support.service import WAIT, Site, refused, succeeded, tiny_files, tiny_graph, tiny_spec


def queue_job(idle, **fields):
    dataset = idle.upload(tiny_files(), {}).json()
    return dataset, idle.submit(tiny_spec(dataset["id"], **fields), {}).json()


def test_a_job_waits_for_its_dataset_and_a_result_for_its_job(api):
    upload = api.upload(tiny_files(), {})
    submission = api.submit(tiny_spec(upload.json()["id"]), {})
    assert (upload.status_code, submission.status_code) == (202, 202)
    result = api.get(submission.headers["Location"] + "/result", headers=WAIT).json()
    dataset = succeeded(api.get(upload.headers["Location"]))
    assert result["provenance"]["seed"] == submission.json()["spec"]["seed"]
    assert result["provenance"]["inputs"] == {dataset["id"]: dataset["digest"]}


def test_unfinished_work_conflicts_until_it_is_cancelled(idle):
    dataset, job = queue_job(idle)
    for view in ("result", "report", "tables", "figures"):
        assert "queued" in refused(idle.get(job["links"][view]), 409)
    assert job["id"] in refused(idle.delete(dataset["links"]["self"]), 409)
    assert idle.post(job["links"]["cancel"]).json()["status"] == "cancelled"
    for work in (dataset, job):
        assert idle.delete(work["links"]["self"]).status_code == 204
        refused(idle.get(work["links"]["self"]), 404)
    assert not (idle.site.data_dir / "files" / dataset["id"]).exists()


def test_each_owners_queue_is_limited(idle):
    dataset, job = queue_job(idle)
    spec = tiny_spec(dataset["id"])
    assert [idle.submit(spec, {}).status_code for _ in range(2)] == [202, 202]
    for response in (idle.submit(spec, {}), idle.upload(tiny_files(), {})):
        assert "4 unfinished" in refused(response, 429)
        assert "Retry-After" in response.headers
    assert idle.site.new_caller(idle.url).upload(tiny_files(), {}).status_code == 202
    idle.post(job["links"]["cancel"])
    assert idle.submit(spec, {}).status_code == 202


def test_concurrent_retries_make_one_dataset_and_one_job(api):
    def retry(send):
        key = {"Idempotency-Key": uuid.uuid4().hex}
        with ThreadPoolExecutor(6) as threads:
            (made,) = set(threads.map(lambda _: send(key).json()["id"], range(6)))
        return made, key

    tag = uuid.uuid4().hex
    dataset, upload_key = retry(lambda key: api.upload(tiny_files(), key, tags=[tag]))
    _, job_key = retry(lambda key: api.submit(tiny_spec(dataset, tags=[tag]), key))
    for collection in ("datasets", "jobs"):
        assert len(api.get(f"/v1/{collection}", params={"tag": tag}).json()["items"]) == 1
    assert "different request" in refused(api.submit(tiny_spec(dataset), job_key), 422)
    assert "different request" in refused(api.upload(tiny_files([5]), upload_key, tags=[tag]), 422)


def test_lists_filter_and_page(newcomer):
    api = newcomer
    tags = [["a"], ["a", "b"], ["b"], [], ["a"]]
    ids = [succeeded(api.submit(tiny_spec(api.tiny, tags=each)))["id"] for each in tags]

    def listed(**query):
        page = api.get("/v1/jobs", params=query | {"page_size": 2}).json()
        token = page["next_page_token"]
        rest = listed(**query | {"page_token": token}) if token else []
        return [ids.index(job["id"]) for job in page["items"]] + rest

    assert listed() == listed(status="succeeded", kind="motif_test") == [4, 3, 2, 1, 0]
    assert listed(tag="a", dataset=api.tiny) == [4, 1, 0]
    assert listed(tag=["a", "b"]) == [1]
    assert listed(status="failed") == listed(kind="two_sample") == listed(dataset=ids[0]) == []


def test_a_wait_is_capped(tmp_path):
    with Site(tmp_path, BLOCKMOTIF_MAX_WAIT_SECONDS="0.5") as site:
        api, began = site.serve("--workers=0"), time.monotonic()
        answer = api.upload(tiny_files(), {"Prefer": "respond-async, wait=" + "9" * 400})
        assert answer.json()["status"] == "queued"
        assert time.monotonic() - began > 0.45


def test_waiting_holds_no_thread(idle):
    """Were each of these to hold one of the forty, none would be left for the cancellation."""
    _, job = queue_job(idle)

    async def wait_and_cancel():
        limits = httpx.Limits(max_connections=None)
        async with httpx.AsyncClient(
            base_url=idle.url, headers=idle.headers, limits=limits, timeout=60
        ) as http:
            waits = [http.get(job["links"]["self"], headers=WAIT) for _ in range(60)]
            answers = asyncio.gather(*waits)
            await asyncio.sleep(0.5)
            await http.post(job["links"]["cancel"])
            return await answers

    assert {answer.json()["status"] for answer in asyncio.run(wait_and_cancel())} == {"cancelled"}


def test_a_misspelt_copy_or_format_is_refused_by_name(embedded_api):
    model = {"levels": ["side", "region"], "motifs": {"halves": ["L", "right"]}}
    answer = embedded_api.submit(tiny_spec(embedded_api.tiny) | {"model": model})
    assert "No node has side 'right'" in refused(answer, 422)
    job = succeeded(embedded_api.submit(tiny_spec(embedded_api.tiny)))
    assert "path.format" in refused(embedded_api.get(job["links"]["tables"] + "/cells.xlsx"), 422)


def test_earlier_work_is_found_by_name_files_date_and_headline(api):
    def found(noun, **query):
        return [item["id"] for item in api.get(f"/v1/{noun}", params=query).json()["items"]]

    files = [("graphs", ("wild_type.csv", tiny_graph(1))), *tiny_files([2, 3])]
    dataset = succeeded(api.upload(files, name="Pilot 100%"))
    job = succeeded(api.submit(tiny_spec(dataset["id"], name="Sides", tags=["脳" * 1000])))
    (listed,) = api.get("/v1/datasets", params={"search": "pilot 0%"}).json()["items"]
    assert (listed["name"], listed["file_count"]) == ("Pilot 100%", 4)
    assert listed["files"] == ["wild_type.csv", "sub-2.csv", "sub-3.csv", "nodes.csv"]
    assert api.get(job["links"]["result"]).json()["summary"].startswith(job["headline"])
    assert found("jobs", search=f"SIDES wild_type {job['headline'][:20]}") == [job["id"]]
    assert found("jobs", tag="脳" * 1000, created_after=job["created_at"]) == [job["id"]]
    assert found("jobs", search="wild_type", created_before=job["created_at"]) == []
    assert found("jobs", search="wild%type") == []
    api.delete(dataset["links"]["self"]).raise_for_status()
    assert api.get(job["links"]["self"]).json()["datasets"] == {dataset["id"]: "Pilot 100%"}


def test_a_second_prefer_header_is_read(embedded_api):
    headers = [("Prefer", "respond-async"), ("Prefer", "wait=120")]
    succeeded(embedded_api.submit(tiny_spec(embedded_api.tiny), headers))
