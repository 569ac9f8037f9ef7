"""Follows each tutorial as a reader does, by running its blocks of commands in a shell."""

import os
import re
import subprocess
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.cli.test_manual import blocks
from tests.support import build_cache
from tests.support.processes import BENCHYARD
from tests.support.programs import require

INCONCLUSIVE = 3


@pytest.fixture
def follow(tmp_path):
    """Runs a tutorial's blocks in an empty folder. Returns each one's exit status and output."""
    (folder := tmp_path / "reader").mkdir()
    environment = os.environ | {
        "PATH": f"{Path(BENCHYARD).parent}{os.pathsep}{os.environ['PATH']}",
        "UV_CACHE_DIR": str(build_cache.FOLDER / "uv"),
        "UV_PYTHON_DOWNLOADS": "never",
        "TEST_MAX_SAMPLES": "10",
        "no_proxy": f"127.0.0.1,{os.environ.get('no_proxy', '')}",
    }

    def run(script):
        done = subprocess.run(
            ["sh", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True
        )
        print(script, done.stdout, done.stderr)
        return done.returncode, done.stdout

    def follow(name, url="http://127.0.0.1:8000"):
        scripts = blocks(f"docs/tutorials/{name}.md", "sh")
        steps = [run(each.replace("http://127.0.0.1:8000", url)) for each in scripts]
        return [status for status, _ in steps], [output for _, output in steps]

    return follow


def test_comparing_hardware_ranks_this_machine_beside_a_posted_figure(follow, processes):
    require("curl")
    _, server, _ = processes.up()
    statuses, (*_, compared) = follow("compare-hardware", server.url)
    assert statuses == [0] * 5
    assert re.search(r"^fully-connected .* [GT]FLOP/s", compared, re.M)
    ranking = compared.partition("Memory bandwidth")[2]
    assert re.search(r"NVIDIA H100 .* 3\.05 TB/s\s+.* Benchyard .* [MGT]B/s", ranking)


def test_approving_an_upgrade_gives_a_verdict_on_the_two_numpy_versions(follow):
    statuses, (_, paired, _) = follow("approve-an-upgrade")
    # Nobody knows in advance which version is faster here, and a busy machine may not tell.
    assert statuses in ([0, 0, 0], [0, INCONCLUSIVE, 0])
    versions = set(re.findall(r"numpy (\d+\.\d+\.\d+)", paired.splitlines()[0]))
    assert versions == {"2.3.5", version("numpy")}
    assert re.search(r"^fully-connected .*FLOP/s .*FLOP/s", paired, re.M)


def test_gating_a_pull_request_fails_the_slow_change_and_not_its_fix(follow):
    statuses, (*_, slow, fixed) = follow("gate-a-pull-request")
    assert statuses in ([0, 0, 1, 0], [0, 0, 1, INCONCLUSIVE])
    assert re.search(r"bench_words\.time_unique.*× slower", slow)
    assert "bench_words.time_unique" in fixed


def test_accepting_nodes_passes_the_modest_promise_and_not_the_impossible_one(follow, tmp_path):
    statuses, (_, measured, _, missed, drafted) = follow("accept-new-nodes")
    # Where the tests may use only some cores, a miss proves nothing about the node.
    assert statuses == [0, 0, 0, INCONCLUSIVE if "partial" in measured else 1, 0]
    assert "What the vendor promised" in (tmp_path / "reader/report.html").read_text()
    assert "PFLOP/s" in missed
    assert "expect.fully-connected" in drafted
