"""Results that were confined to one NUMA node, on every page that could mistake them."""

import pytest

from benchyard.compare.headlines import headlines
from benchyard.core.machine import NumaNode
from benchyard.core.projects import DEFAULT_PROJECT_ID
from benchyard.db.scope import set_scope
from tests.support.fleet import GIB, MIB, cases

SOCKETS = [
    NumaNode(number=number, threads=8, memory_bytes=128 * GIB, last_level_cache_bytes=16 * MIB)
    for number in (0, 1)
]


def triad(**params):
    return cases("stream", kernels="triad", **params)


def test_one_numa_node_never_stands_for_its_machine(fleet, get, sessions):
    ash, _ = fleet.add("ash", numa_nodes=SOCKETS) + fleet.add("birch", numa_nodes=SOCKETS)
    confined = triad(numa=0, elements=[2**27, 2**28, 2**29])
    confined += cases("peak", numa=0, dtype=["float32", "int8"])
    fleet.run(confined, speed=lambda machine, case: 10 if machine is ash else 1)
    with sessions() as session:
        set_scope(session, DEFAULT_PROJECT_ID)
        assert {(h.bytes_per_second, h.flops_per_second) for h in headlines(session)} == {
            (None, None)
        }
    whole = get("/roofline")
    assert (whole["bandwidth"], whole["compute"], whole["numa_nodes"]) == (None, {}, [0])
    assert list(get("/roofline", numa=0)["compute"]) == ["float32", "int8"]
    assert get("/precisions")["gains"] == []
    line = get("/scaling")["lines"][0]
    assert line["label"].startswith("Ash 9000, 32 cores, NUMA node 0")
    assert line["caches"] == {"Last-level cache": 16 * MIB}

    fleet.run(triad(elements=[2**27, 2**28]))
    assert get("/scaling")["sweep"]["fixed"] == {}
    compared = get("/comparisons", baseline="2")
    assert compared["sides"][0]["speedup"]["ratio"] == pytest.approx(2, rel=0.03)
    assert (compared["total"], compared["confined"]) == (7, 5)
    assert ["NUMA" in ranking["method"] for ranking in compared["memory"]] == [False, True]


def test_a_slow_socket_stands_out_on_the_page_of_its_run(fleet, pages, monkeypatch):
    slow, weak = fleet.add("birch", 2, numa_nodes=SOCKETS)
    weak.speed, fleet.noise = 0.5, 0  # Slow in both sockets, which is for `rank` to find.

    def lacks_module(machine, case):
        return machine is slow and case.params.numa == 1

    run = fleet.run(
        cases("stream", numa=[0, 1]),
        speed=lambda *job: 0.88 if lacks_module(*job) else 1,
        details=lambda *job: {"NUMA memory": f"{112 if lacks_module(*job) else 128} GiB, bound"},
    )
    text = pages.get(f"/runs/{run}").text
    assert text.count("slower than NUMA node") == 1
    assert "NUMA node 1 of birch-01 is 14% slower than NUMA node 0" in text
    assert "It has 112 GiB of memory, against 128 GiB." in text
    assert "numa=1 (14% slower)" in text
    monkeypatch.setattr("benchyard.web.jobs.pages._JOBS_ON_A_PAGE", 1)
    assert "NUMA node 1 of birch-01 is 14% slower" in pages.get(f"/runs/{run}").text
