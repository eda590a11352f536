"""From files to a report, as a person gets there."""

import re

import pytest
from playwright.sync_api import expect

from support.browser import PHONE, KeyboardVisitor, Visitor, chromium
from support.service import TINY_NODES, succeeded, tiny_files, tiny_graph, tiny_spec
from support.shared import data_path

SPLIT = "Split names into side and part"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    visitors = []

    def visit(api, kind=Visitor, **options):
        visitors.append(kind(browser, api, **options))
        return visitors[-1]

    yield visit
    for visitor in visitors:
        visitor.page.context.close()
        assert not visitor.trouble


@pytest.fixture
def local(visit, embedded_api):
    return visit(embedded_api)


@pytest.fixture(params=["no key, desktop, pointer", "key, phone, keyboard"])
def visitor(request, visit, study):
    """With the study uploaded."""
    if request.param.startswith("no key"):
        visitor = visit(request.getfixturevalue("embedded_api"))
    else:
        visitor = visit(request.getfixturevalue("newcomer"), KeyboardVisitor, viewport=PHONE)
    visitor.upload(study)
    return visitor


def strongest(cells):
    cell = min((cell for cell in cells if cell["rejected"]), key=lambda cell: cell["p_value"])
    return {cell["from"][-1], cell["to"][-1]}


def test_a_symmetry_test(visitor):
    page = visitor.page
    expect(page.locator(".facts")).to_contain_text(re.compile(r"Subjects\s*16\s*Nodes\s*96"))
    expect(page.locator("#read")).to_contain_text("Undirected")
    assert page.locator("#matrix").evaluate("(image) => image.naturalWidth") > 500
    visitor.ask("Are the sides alike?")
    expect(page.locator(".pairs li")).to_have_text([re.compile("lh: 12 nodes ↔ rh: 12 nodes")] * 4)
    assert visitor.fits()
    report = visitor.run()
    expect(report.locator("header")).to_contain_text(re.compile(r"frontal.{1,10}insula"))
    assert visitor.result()["overall"]["rejected"]
    assert visitor.fits()
    frame = page.locator("#report").bounding_box()
    assert frame["height"] >= report.locator("html").evaluate("(html) => html.scrollHeight") > 1000

    visitor.press(report.get_by_role("link", name="Methods"))
    expect(report.locator("#methods")).to_be_in_viewport()
    with page.expect_download() as download:
        report.locator("a[download]").first.click()
    assert download.value.path().stat().st_size > 1000

    visitor.unfold("Download tables and figures")
    with page.expect_download() as download:
        visitor.press(page.get_by_role("link", name="groups.csv"))
    assert "frontal" in download.value.path().read_text()


def test_labels_can_be_renamed(local):
    job = succeeded(local.api.submit(tiny_spec(local.api.tiny)))
    local.page.goto(f"/jobs/{job['id']}")
    local.unfold("Rename labels")
    local.select(local.page.get_by_label("Label 1"), "b")
    local.type("New name 1", "Q&A #2")
    local.button("Rename")
    expect(local.page.frame_locator("#report").locator("main")).to_contain_text("Q&A #2")
    figure = local.page.locator("[aria-label='rejections.svg']").get_attribute("href")
    assert "Q&amp;A #2" in local.api.get(figure).text


def test_a_comparison(visitor):
    visitor.ask("Do these groups differ?")
    visitor.answer(SPLIT, "0")
    visitor.answer("Group", "patient")
    visitor.tick("age")
    expect(visitor.page.locator("#plan")).to_contain_text("8 networks")
    expect(visitor.run().locator("header")).to_contain_text("patient")
    result = visitor.result()
    assert strongest(result["cells"]) == {"occipital", "temporal"}
    spec = result["provenance"]["spec"]
    assert (spec["a"]["graphs"], spec["covariates"]) == ({"group": ["patient"]}, ["age"])


def test_an_association(visitor):
    visitor.ask("What changes with age?")
    visitor.answer(SPLIT, "0")
    visitor.tick("group")
    expect(visitor.run().locator("header")).to_contain_text("age")
    assert strongest(visitor.result()["cells"]) == {"insula", "temporal"}


def test_a_discovery(visitor):
    visitor.ask("Find the structure")
    expect(visitor.run().locator("header")).to_contain_text("8 blocks")
    levels = visitor.result()["levels"]
    visitor.press(visitor.page.get_by_role("link", name="Open the dataset that this made"))
    expect(visitor.page.locator("#read")).to_contain_text(levels[-1])


def test_the_example_needs_no_files_and_is_found_again(local):
    local.page.goto("/")
    local.button("Try a simulated example")
    local.page.wait_for_url("**/datasets/**")
    local.unfold("More choices")
    local.type("Name this analysis", "Tuesday trial")
    local.run()  # at once, with the name still being typed
    assert sum(test["rejected"] for g in local.result()["groups"] for test in g["tests"].values())
    address, headline = local.page.url, local.result()["headline"]

    local.page.goto("/work?search=tuesday&before=2020-01-01")
    expect(local.page.locator("#jobs li")).to_contain_text("None fits")
    local.type("before", "")
    local.button("Search")
    expect(local.page.locator("#jobs li")).to_contain_text([headline])
    expect(local.page.locator("#datasets li")).to_contain_text("None fits")
    local.press(local.page.get_by_role("link", name="Tuesday trial"))
    local.page.wait_for_url(address)
    local.page.on("dialog", lambda dialog: dialog.accept())
    local.button("Delete this analysis")
    local.page.wait_for_url("**/work")
    assert local.page.goto(address).status == 404


def test_a_refusal_offers_what_settles_it(local, tmp_path):
    path = tmp_path / "contacts.csv"
    path.write_text("source,target,area,length\na,b,1,7\nb,c,2,8\nc,d,3,9\n")
    local.add([path])
    local.button("Read the files")
    expect(local.page.locator("#refusal")).to_be_focused()
    local.page.get_by_label("Name this dataset").press("Enter")  # must not pick for the user
    expect(local.page.locator("#refusal")).to_be_focused()
    local.button("length")
    expect(local.page.locator("#read")).to_contain_text("length")
    assert len(local.api.get("/v1/datasets?search=contacts.csv").json()["items"]) == 1


def test_a_dropped_folder_is_walked_and_its_files_get_roles(local, tmp_path):
    (tmp_path / "scans").mkdir()
    for number in range(120):  # a browser lists a folder 100 entries at a time
        (tmp_path / "scans" / f"sub-{number}.csv").write_text(tiny_graph(number))
    (tmp_path / "atlas.csv").write_text(TINY_NODES)
    (tmp_path / ".DS_Store").write_text("junk")
    local.page.goto("/")
    devtools = local.page.context.new_cdp_session(local.page)
    data = {"items": [], "files": [str(tmp_path)], "dragOperationsMask": 1}
    for step in ["dragEnter", "dragOver", "drop"]:
        devtools.send("Input.dispatchDragEvent", {"type": step, "x": 600, "y": 300, "data": data})
    expect(local.page.get_by_label("atlas.csv")).to_have_value("nodes")
    expect(local.page.locator("#files li")).to_have_count(2)
    local.button("Read the files")
    expect(local.page.locator(".facts")).to_contain_text(re.compile(r"Networks\s*120"))


def test_a_node_on_one_side_only_is_pointed_out_and_can_be_left_out(local):
    local.upload(data_path("hcp-graphml"))
    local.ask("Are the sides alike?")
    expect(local.page.locator(".odd")).to_contain_text("left: 8 nodes ↔ right: 7 nodes")
    local.unfold("More choices")
    local.answer("Leave out nodes by", "dn_name")
    local.tick("Brain-Stem")
    expect(local.page.locator(".odd")).to_have_count(0)
    expect(local.page.locator("#plan")).to_contain_text("82 nodes")


def test_users_text_stays_text(local, tmp_path):
    markup = "<img src=x onerror=alert(1)>'&amp;"
    (tmp_path / f"{markup}.csv").write_text(tiny_graph(0))
    nodes = TINY_NODES.replace("region", markup).replace(",a", f",{markup}")
    (tmp_path / "nodes.csv").write_text(nodes)
    page, shown = local.page, []

    def look():
        shown.append(markup in page.inner_text("main") and not page.locator("[src=x]").count())

    local.add(list(tmp_path.iterdir()))
    look()
    local.button("Read the files")
    page.wait_for_url("**/datasets/*")
    local.ask("Are the sides alike?")
    look()
    local.run()
    look()
    page.goto("/work")
    look()
    assert all(shown)


def test_a_waiting_job_can_be_cancelled(visit, idle):
    job = idle.submit(tiny_spec(idle.upload(tiny_files(), {}).json()["id"]), {}).json()
    visitor = visit(idle)
    visitor.page.goto(f"/jobs/{job['id']}")
    visitor.sign_in(idle.key)
    expect(visitor.page.get_by_role("progressbar")).to_be_visible()
    visitor.page.wait_for_load_state()
    visitor.button("Cancel")
    expect(visitor.page.locator("main")).to_contain_text("This was cancelled.")
    assert idle.get(job["links"]["self"]).json()["status"] == "cancelled"


def test_a_link_to_a_report_asks_for_the_key_once(visit, deployed_api):
    link = succeeded(deployed_api.submit(tiny_spec(deployed_api.tiny)))["links"]["report"]
    visitor = visit(deployed_api)
    page = visitor.page
    page.goto(link)
    visitor.sign_in("bm_wrong")
    expect(page.get_by_role("alert")).to_contain_text("unknown or revoked")
    visitor.sign_in(deployed_api.key)
    expect(page.locator("#methods")).to_be_visible()
    page.goto("/work")
    assert page.evaluate("document.cookie") == ""
    visitor.button("Sign out")
    page.wait_for_url("**/sign-in")
    assert "/sign-in" in page.goto(link).url


def test_signing_in_never_leads_to_another_site(visit, deployed_api):
    visitor = visit(deployed_api)
    visitor.page.goto("/sign-in?next=@localhost:" + deployed_api.url.rpartition(":")[2])
    visitor.sign_in(deployed_api.key)
    visitor.page.wait_for_url(f"{deployed_api.url}/")
