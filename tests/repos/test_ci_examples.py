"""The examples of docs/repositories.md and docs/repositories-ci.md."""

import os
import re
import shutil
import subprocess

import pytest
import yaml

from benchyard.core.repo_config import parse_config
from tests.cli.test_manual import blocks, parse

GITHUB, GITLAB = blocks("docs/repositories-ci.md", "yaml")
GITHUB_SCRIPT = yaml.safe_load(GITHUB)["jobs"]["check"]["steps"][3]["run"]


def test_the_configurations_and_the_commands_in_ci_are_valid():
    assert all(parse_config(text.encode()) for text in blocks("docs/repositories.md", "toml"))
    for script in (GITHUB_SCRIPT, yaml.safe_load(GITLAB)["benchmarks"]["script"][-1]):
        words = re.search(r"benchyard ([^>]*)", script.replace("\\\n", ""))[1].split()
        assert parse(words)["local"]


@pytest.mark.parametrize(("status", "expected"), [(0, 0), (1, 1), (3, 0)])
def test_the_github_step_reports_and_lets_an_inconclusive_check_pass(tmp_path, status, expected):
    script = f"benchyard() {{ echo report; return {status}; }}\n{GITHUB_SCRIPT}"
    places = {"RUNNER_TEMP": tmp_path, "GITHUB_STEP_SUMMARY": tmp_path / "summary"}
    assert subprocess.run(["bash", "-ec", script], env=os.environ | places).returncode == expected
    assert (tmp_path / "summary").read_text() == "report\n"


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed.")
def test_actionlint_accepts_the_github_workflow():
    subprocess.run(["actionlint", "-"], input=GITHUB, text=True, check=True)
