"""The package as a user installs it, away from the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig

import pytest

from support.shared import ROOT


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The tracked files as they are now, so that the test needs no commit."""
    folder = tmp_path_factory.mktemp("repository")
    for name in call("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    call("git", "init", cwd=folder)
    call("git", "add", ".", cwd=folder)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    call("git", *identity, "commit", "--no-gpg-sign", "-m", "Snapshot", cwd=folder)
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_finds_what_it_planted(repository, source, tmp_path):
    uv = [sys.executable, "-m", "uv", "--quiet"]
    package = f"blockmotif @ git+{repository.as_uri()}"
    if source == "wheel":
        call(*uv, "build", "--wheel", "--out-dir", tmp_path, repository)
        [package] = tmp_path.glob("*.whl")
    python = tmp_path / "env" / "bin" / "python"
    call(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
    call(*uv, "pip", "install", "--python", python, "--no-deps", package)
    # The dependencies are borrowed. A plain path reads no .pth files, so the checkout stays out.
    [site] = (tmp_path / "env").glob("lib/python*/site-packages")
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    where = call(python, "-c", "import blockmotif.core as c; print(c.__file__)", env=env)
    assert where.startswith(str(site))
    for path in (repository / "service" / "pages").glob("*/*"):  # templates and static files
        assert (site / "blockmotif" / path.relative_to(repository)).exists()

    printed = call(python.with_name("blockmotif"), "demo", cwd=tmp_path, env=env)
    assert "Found 4 of 4 planted asymmetries" in printed
    assert "<html" in (tmp_path / "demo-report.html").read_text()
