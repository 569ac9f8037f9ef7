"""Benchyard installed away from the checkout."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import httpx2
import pytest

from tests.support.processes import ROOT
from tests.support.programs import require


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def copy_of_checkout(folder):
    """A repository of the files as they are now, less those that git ignores."""
    git = require("git")
    if not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    for name in run(
        git, "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT
    ).splitlines():
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    author = [
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.com",
        "-c",
        "commit.gpgsign=no",
    ]
    for step in (["init"], ["add", "."], [*author, "commit", "--no-verify", "-m", "Copy"]):
        run(git, *step, cwd=folder)
    return folder


def borrow_bytecode(environment):
    """Copy the libraries' bytecode from the tests' environment, to save compiling it again.

    Python ignores a bytecode file that does not match the size and the time of its source.
    """
    ours = Path(sysconfig.get_path("purelib"))
    theirs = environment / ours.relative_to(sys.prefix)
    for folder, _, _ in os.walk(theirs):
        cache = Path(folder, "__pycache__")
        compiled = ours / cache.relative_to(theirs)
        if compiled.is_dir() and not cache.exists():
            shutil.copytree(compiled, cache, copy_function=link_or_copy)


def link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:  # They are on different file systems.
        shutil.copy(source, target)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_a_job_and_serves_its_pages(source, processes, tmp_path):
    uv = require("uv", str(ROOT / ".tools/bin/uv"))
    checkout, environment = copy_of_checkout(tmp_path / "checkout"), tmp_path / "environment"
    if source == "wheel":
        run(uv, "build", "--out-dir", tmp_path / "dist", cwd=checkout)
        [requirement] = (tmp_path / "dist").glob("*.whl")
    else:
        requirement = f"git+{checkout.as_uri()}"
    # The locked versions, so that a new release elsewhere cannot fail this test.
    pins = tmp_path / "pins.txt"
    pins.write_text(run(uv, "export", "--frozen", "--no-hashes", "--no-emit-project", cwd=checkout))
    run(uv, "venv", "--python", sys.executable, environment, cwd=tmp_path)
    run(uv, "pip", "install", "--python", environment, "-c", pins, requirement, cwd=tmp_path)
    shutil.rmtree(checkout)
    borrow_bytecode(environment)

    _, server, link = processes.up(
        program=environment / "bin/benchyard", migrates=True, PYTHONDONTWRITEBYTECODE=""
    )
    done = server.succeeded(server.submit())
    browser = httpx2.Client(base_url=server.url, follow_redirects=True, trust_env=False)
    assert "Submit a run" in browser.get(link).text
    page = browser.get(f"/series/{done['results'][0]['series_id']}").text
    assets = set(re.findall(r'"(/static/[^"]+)"', page))
    assert len(assets) == 7
    assert {browser.get(path).status_code for path in assets} == {200}
