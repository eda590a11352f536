import pytest

from support.service import Api, refused, tiny_files

OWN = {"Sec-Fetch-Site": "same-origin"}


def sign_in(browser, key, headers=OWN):
    return browser.post("/sign-in", headers={"Authorization": f"Bearer {key}", **headers})


@pytest.fixture
def browser(idle):
    with Api(idle.url) as browser:
        assert sign_in(browser, idle.key).status_code == 204
        yield browser


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_the_cookie_is_out_of_reach(idle, scheme):
    origin = {"Origin": idle.url.replace("http", scheme)}
    flags = sign_in(idle, idle.key, origin).headers["Set-Cookie"].split("; ")
    assert {"HttpOnly", "SameSite=lax"} <= set(flags)
    assert ("Secure" in flags) == (scheme == "https")


def test_our_own_pages_act_as_the_keys_owner(browser, idle):
    for headers in [OWN, {"Origin": idle.url}]:
        assert idle.get(browser.upload(tiny_files(), headers).headers["Location"]).is_success


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://page.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "image"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"},
    ],
)
def test_other_origins_cannot_use_it(browser, idle, headers):
    refused(browser.get("/v1/jobs", headers=headers), 403)
    refused(browser.upload(tiny_files(), headers), 403)
    refused(browser.post("/sign-out", headers=headers), 403)
    refused(sign_in(browser, idle.key, headers), 403)
    assert browser.get("/work", headers=headers).status_code == 403


def test_a_link_from_elsewhere_may_open_a_page_but_change_nothing(browser):
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert browser.get("/work", headers=link).is_success
    refused(browser.upload(tiny_files(), link), 403)
    refused(browser.upload(tiny_files(), {}), 403)


def test_revoking_the_key_ends_the_sign_in(browser, idle):
    assert idle.site.run("keys", "revoke", idle.key[:15]).returncode == 0
    refused(browser.get("/v1/jobs"), 401)
    assert browser.get("/work", headers={"Accept": "text/html"}).is_redirect


def test_another_services_cookie_does_not_lock_a_keyless_one(embedded_api):
    assert embedded_api.get("/work", headers={"Cookie": "blockmotif_key=bm_other"}).is_success


def test_pages_show_nothing_of_another_owner(browser, idle):
    theirs = idle.site.new_caller(idle.url).upload(tiny_files(), {}, name="secret").json()["id"]
    assert browser.get(f"/datasets/{theirs}").status_code == 404
    assert "secret" not in browser.get("/work").text


def test_pages_run_only_their_own_scripts(browser):
    for path in ["/", "/work", "/sign-in", "/jobs/none"]:
        policy = browser.get(path).headers["Content-Security-Policy"]
        assert "default-src 'none'; script-src 'self';" in policy
        assert "unsafe" not in policy
