"""The manual's commands run as written, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.shared import ROOT, data_path, unavailable

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SET_UP = ("make ", "pip install", "blockmotif serve")

# With -f, curl fails on an error status; with -e, jq fails on a missing field.
STRICT = 'set -eo pipefail\ncurl() { command curl -f "$@"; }\njq() { command jq -e "$@"; }\n'


@pytest.mark.parametrize(
    ("page", "language", "printed", "written"),
    [
        ("README.md", "sh", "is denser on the right", "asymmetry/report.html"),
        ("README.md", "python", "BTBR", "strains.html"),
        ("docs/guide/walkthrough.md", "sh", '"unit": "subject"', "asymmetries.csv"),
        ("docs/guide/walkthrough.md", "python", "equivalent", "rejections.png"),
        ("docs/reference/command-line.md", "sh", '"unit": "node"', "strains/tables/cells.csv"),
        ("docs/reference/python.md", "python", "[ True False False]", None),
    ],
)
def test_the_commands_of_a_page_run(page, language, printed, written, embedded_api, tmp_path):
    if not (shutil.which("curl") and shutil.which("jq")):
        unavailable("the manual's commands need curl and jq")
    for name in ["mice", "larva", "adhd"]:
        (tmp_path / name).symlink_to(data_path(name))
    blocks = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    code = "".join(block for block in blocks if not block.startswith(SET_UP))
    code = code.replace("http://127.0.0.1:8000", embedded_api.url)
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    if page != "README.md":
        env["BLOCKMOTIF_URL"] = embedded_api.url
    command = ["bash", "-c", STRICT + code] if language == "sh" else [sys.executable, "-c", code]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert printed in done.stdout
    assert not written or (tmp_path / written).stat().st_size


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_between_pages_lead_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert not [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme]
