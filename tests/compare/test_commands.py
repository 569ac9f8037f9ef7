import json
import re

import pytest

from tests.support.api import ADMIN_TOKEN
from tests.support.fleet import cases
from tests.support.processes import cli

SUITE = cases("stream", kernels="triad") + cases("peak")


@pytest.fixture
def benchyard(served):
    return lambda *words: cli(*words, BENCHYARD_URL=served, BENCHYARD_TOKEN=ADMIN_TOKEN)


def test_check_gives_its_verdict_as_the_exit_status(fleet, benchyard):
    fleet.add("ash")
    before, same = fleet.run(SUITE, tags={"v": "1"}), fleet.run(SUITE)
    slower, failed = (
        fleet.run(SUITE, speed=lambda *_: 0.8),
        fleet.run(SUITE, state=lambda *_: "failed"),
    )
    for words, status, verdict in [
        ([same, "--baseline", "v=1", "--wait"], 0, "pass"),
        ([slower, "--baseline", before], 1, "regression"),
        ([slower, "--baseline", before, "--threshold", "30%"], 0, "pass"),
        ([failed], 1, "failed"),
        ([before], 3, "inconclusive"),
    ]:
        done = benchyard("check", *words)
        assert (done.returncode, done.stdout.splitlines()[0]) == (
            status,
            f"## Benchyard check: {verdict}",
        )
    for option, value in [("threshold", "0.05"), ("baseline", "")]:
        refused = benchyard("check", same, f"--{option}", value)
        assert (refused.returncode, refused.stdout, option in refused.stderr) == (2, "", True)


def test_compare_and_rank_print_tables_or_json(fleet, benchyard):
    slow, *_ = fleet.add("ash", 5) + fleet.add("birch")
    before = fleet.run(SUITE)
    slow.speed, slow.environment["governor"] = 0.5, "powersave"
    after = fleet.run(SUITE)

    table = benchyard("compare", "--workload", "stream").stdout
    assert re.match(r"Ash 9000, 32 cores is 2\.\d+× faster than Birch 500, 16 cores", table)
    assert "Memory bandwidth: triad, float64, best rate" in table
    runs = json.loads(benchyard("compare", before, after, "--json").stdout)
    assert runs["items"][0]["case"].endswith("ash-01")
    ranking = benchyard("rank")
    [line] = [line for line in ranking.stdout.splitlines() if " slow " in line]
    assert ranking.stdout.startswith("Of the 5 nodes of Ash 9000, 32 cores, 1 is slow: ash-01 (")
    assert (ranking.returncode, line.split()[0]) == (1, "ash-01")
    assert "governor performance → powersave" in line
    assert benchyard("rank", "--run", before).returncode == 0


def test_pair_measures_two_real_cases_in_turn(processes):
    processes.up()
    small = ["backend=numpy", "kernels=triad", "repeats=3", "threads=1"]
    options = [word for each in small for word in ("-p", each)]
    done = cli("pair", "stream", *options, "-a", "elements=1", "-b", "elements=4096", "--rounds", 4)
    assert done.returncode == 0, done.stderr
    # One element is all overhead, so its rate is hundreds of times lower.
    assert done.stdout.split()[-1] == "faster"
    assert done.stdout.startswith("elements=4096 is ")
    assert "A: elements=1\nB: elements=4096" in done.stdout
