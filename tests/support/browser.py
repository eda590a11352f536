"""Debian's Chromium, and a person who works it with a pointer or with the keyboard alone."""

import re
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from support.servers import program

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
]
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 800}
PATIENCE = 120_000  # milliseconds

expect.set_options(timeout=PATIENCE)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=QUIET)


class Visitor:
    """`trouble` gathers script errors, breaches of the policy and requests to other places."""

    def __init__(self, browser, api, viewport=DESKTOP):
        self.api, self.trouble = api, []
        self.page = page = browser.new_page(base_url=api.url, viewport=viewport)
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", self._note)
        page.on("console", self._hear)
        local = (api.url, "data:", "blob:")
        page.on("request", lambda sent: sent.url.startswith(local) or self._note(sent.url))
        page.route("**/v1/jobs", self._seed)

    def _seed(self, route):
        """The pages leave the seed to the service, and a test must not depend on luck."""
        route.continue_(post_data={"seed": 0, **route.request.post_data_json})

    def _note(self, trouble):
        self.trouble.append(trouble)

    def _hear(self, message):
        # Refusals are logged as errors, as are Playwright's own timers in a report's sandbox.
        if message.type == "error" and not re.search("status of 4|is sandboxed", message.text):
            self._note(message.text)

    def press(self, control):
        control.click()

    def type(self, label, text):
        self.page.get_by_label(label).fill(text)

    def select(self, menu, value):
        menu.select_option(value)

    def check(self, control):
        control.check()

    def button(self, name):
        self.press(self.page.get_by_role("button", name=name, exact=True))

    def unfold(self, words):
        self.press(self.page.locator("summary", has_text=words))

    def sign_in(self, key):
        self.type("Your key", key)
        self.button("Sign in")

    def add(self, paths):
        """A list of files, or one folder."""
        self.page.goto("/")
        if "/sign-in" in self.page.url:
            self.sign_in(self.api.key)
        expect(self.page.locator("#drop")).to_be_visible()
        self.page.wait_for_load_state()
        with self.page.expect_file_chooser() as chooser:
            self.button("Choose files" if isinstance(paths, list) else "Choose a folder")
        chooser.value.set_files(paths)
        expect(self.page.locator("#upload")).to_be_visible()

    def upload(self, paths):
        self.add(paths)
        self.button("Read the files")
        self.page.wait_for_url("**/datasets/*")

    def ask(self, question):
        self.check(self.page.get_by_role("radio", name=question))
        self._await_form()

    def answer(self, label, value):
        self.select(self.page.get_by_label(label, exact=True), value)
        self._await_form()

    def tick(self, label):
        self.check(self.page.get_by_role("checkbox", name=label, exact=True))
        self._await_form()

    def run(self):
        """The report."""
        self.button("Run the analysis")
        expect(self.page.locator("#report, .problem:visible")).to_be_visible()
        assert self.page.locator("#report").count(), self.page.inner_text("body")
        expect(self.page.locator("#drawing")).to_be_hidden()
        return self.page.frame_locator("#report")

    def result(self):
        return self.api.get(f"/v1/jobs/{self.page.url.rpartition('/')[2]}/result").json()

    def fits(self):
        return self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    def _await_form(self):
        expect(self.page.locator("#ask")).to_have_attribute("aria-busy", "false")


class KeyboardVisitor(Visitor):
    def _tab_to(self, control):
        control.wait_for()
        place = "(it) => it === document.activeElement ? 0 : "
        place += "it.compareDocumentPosition(document.activeElement)"
        for _ in range(60):
            if not (position := control.evaluate(place)):
                return
            self.page.keyboard.press("Shift+Tab" if position == 4 else "Tab")  # 4: focus is after
        raise AssertionError(f"Tab does not reach {control}")

    def press(self, control):
        self._tab_to(control)
        self.page.keyboard.press("Enter")

    def type(self, label, text):
        self._tab_to(self.page.get_by_label(label))
        self.page.keyboard.press("Control+A")
        self.page.keyboard.type(text)

    def select(self, menu, value):
        self._tab_to(menu)
        values = menu.evaluate("(menu) => [...menu.options].map((option) => option.value)")
        steps = values.index(value) - values.index(menu.input_value())
        for _ in range(abs(steps)):
            self.page.keyboard.press("ArrowDown" if steps > 0 else "ArrowUp")

    def check(self, control):
        is_radio = control.get_attribute("type") == "radio"
        self._tab_to(self.page.get_by_role("radio").first if is_radio else control)
        self.page.keyboard.press("Space")
        for _ in range(self.page.get_by_role("radio").count()):
            if not control.is_checked():
                self.page.keyboard.press("ArrowDown")
