"""Remake the README's picture: python docs/images/screenshot.py SERVICE_URL FOLDER_OF_THE_MICE"""

import shutil
import sys
from io import BytesIO

from draw import save
from PIL import Image
from playwright.sync_api import sync_playwright

WIDTH, HEIGHT, GAP, SCALE = 1000, 1280, 16, 1


def shots(url: str, mice: str) -> list[bytes]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        size = {"width": WIDTH, "height": HEIGHT}
        page = browser.new_page(viewport=size, device_scale_factor=SCALE)
        page.set_default_timeout(120_000)
        page.goto(url)
        page.set_input_files("#pick-folder", mice)
        page.get_by_role("button", name="Read the files").click()
        page.wait_for_url("**/datasets/*")
        page.get_by_role("radio", name="Are the sides alike?").check()
        page.wait_for_selector(".pairs")
        page.evaluate("scrollTo(0, document.querySelector('#read').offsetTop - 16)")
        question = page.screenshot()
        page.get_by_role("button", name="Run the analysis").click()
        page.wait_for_selector("#drawing[hidden]", state="attached")
        return [question, page.screenshot()]


if __name__ == "__main__":
    left, right = (Image.open(BytesIO(shot)) for shot in shots(*sys.argv[1:]))
    both = Image.new("RGB", (2 * left.width + GAP, left.height), "#dfe2e6")
    both.paste(left)
    both.paste(right, (left.width + GAP, 0))
    both.save(png := BytesIO(), "png")
    save("browser.png", png.getvalue())
