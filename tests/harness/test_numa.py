"""The `numa` parameter, on made-up machines of two sockets."""

import platform
import threading
from pathlib import Path

import numpy as np
import pytest

from benchyard.core.cases import Case
from benchyard.core.machine import Capacity
from benchyard_worker.harness import cpu_device, hardware, topology
from benchyard_worker.harness.numa import memory_bound_to, numa_nodes
from benchyard_worker.kernels.team import Caches, Team
from tests.alerts.yard import sqlite_only
from tests.harness.test_probes import write_tree
from tests.support.api import CAPACITY, GIB, SimulatedNode, measurement

MIB = 2**20
# For each socket: the threads of each core, and the cores that share an L3.
SOCKETS = {"SMT and two L3s": ([2, 2, 2, 2], 2), "hybrid": ([2, 2, 1, 1, 1, 1], 6)}


def two_sockets(folder, kind):
    """As Linux does on servers, this numbers every core's first thread before any second one."""
    threads, per_l3 = SOCKETS[kind]
    cores = [(socket, core) for socket in (0, 1) for core in range(len(threads))]
    places = [*cores, *((socket, core) for socket, core in cores if threads[core] == 2)]
    for cpu, (socket, core) in enumerate(places):
        files = {"topology/thread_siblings_list": f"{socket}.{core}", f"node{socket}/name": ""}
        for index, (size, shared) in enumerate([(1024, core), (32768, core // per_l3)]):
            facts = {"type": "Unified", "level": index + 2, "size": f"{size}K"}
            facts["shared_cpu_list"] = f"{socket}.{shared}"
            files |= {f"cache/index{index}/{name}": value for name, value in facts.items()}
        write_tree(folder / f"cpu{cpu}", files)
    # The second socket lacks one memory module of eight.
    sizes = {
        f"node{n}/meminfo": f"Node {n} MemTotal: {gib * 2**20} kB" for n, gib in enumerate([64, 56])
    }
    write_tree(folder, sizes)
    cpus = topology.cores_first(topology.read_cpu(n, folder) for n in range(len(places)))
    nodes = numa_nodes(cpus, 120 * GIB, folder)
    caches = {"last_level_cache_bytes": topology.last_level_cache_bytes(cpus)}
    return cpus, Capacity(threads=len(cpus), memory_bytes=120 * GIB, numa_nodes=nodes, **caches)


@pytest.mark.parametrize(
    ("kind", "l3_mib", "cpu_numbers"),
    [
        ("SMT and two L3s", 64, [4, 5, 6, 7, 12, 13, 14, 15]),
        ("hybrid", 32, [6, 7, 8, 9, 10, 11, 14, 15]),
    ],
)
def test_a_confined_case_gets_the_cores_caches_and_memory_of_its_socket(
    tmp_path, monkeypatch, kind, l3_mib, cpu_numbers
):
    cpus, capacity = two_sockets(tmp_path, kind)
    _, second = Case.parse("stream", {"numa": "each"}).on_each_numa_node(capacity)
    own = capacity.of_numa_node(1)
    assert (own.memory_bytes, own.last_level_cache_bytes) == (56 * GIB, l3_mib * MIB)
    assert second.resolve(capacity, ["numba"]).params.threads == 8
    monkeypatch.setattr(cpu_device, "usable_cpus", lambda: cpus)
    monkeypatch.setattr(cpu_device, "pinned_team", lambda chosen: [cpu.number for cpu in chosen])
    assert cpu_device.CpuDevice(8, numa_node=1).team == cpu_numbers

    for params, cause in [
        ({"numa": 2}, "has no NUMA node 2; it has 0, 1"),
        ({"numa": 1, "threads": 9}, "NUMA node 1 of it has 8"),
        ({"numa": 1, "elements": 5 * GIB // 2}, "NUMA node 1 of it has 56 GiB"),
    ]:
        assert cause in Case.parse("stream", params).fit_problem(capacity, "it").message


def test_memory_is_bound_only_meanwhile():
    with memory_bound_to(0) as is_bound:
        if not is_bound:
            pytest.skip("this system allows no memory policy")
        assert "bind:0" in Path("/proc/thread-self/numa_maps").read_text()
    assert "bind:0" not in Path("/proc/thread-self/numa_maps").read_text()


def test_shared_data_is_first_touched_by_both_sockets_in_turn(monkeypatch):
    team, touched = Team([None] * 4, Caches(1, 1), numa_nodes=[0, 0, 1, 1]), {}
    run_on, thread_ids = team.run_on, team.each(lambda _: threading.get_ident())

    def recording(rank, task):
        touched[task.func.__self__.ctypes.data] = thread_ids.index(
            run_on(rank, threading.get_ident)
        )
        return run_on(rank, task)

    monkeypatch.setattr(team, "run_on", recording)
    assert not team.zeros((5, 2 * MIB), np.uint8).any()
    assert [touched[address] // 2 for address in sorted(touched)] == [0, 1, 0, 1, 0]


@sqlite_only
def test_each_sweeps_one_machine_and_accept_names_its_slow_socket(app, api, tmp_path):
    SimulatedNode(app, hostname="without NUMA nodes")
    capacity = two_sockets(tmp_path, "hybrid")[1].model_dump(mode="json")
    node = SimulatedNode(app, hostname="big", capacity=CAPACITY | capacity)
    params = {"numa": "each", "kernels": ["triad"], "elements": 10**8}
    case = {"workload": "stream", "params": params, "expect": {"triad": ">= 100 GB/s"}}
    run = api.post("/runs", json={"cases": [case]}).json()
    assert [job["params"]["numa"] for job in run["jobs"]] == [0, 1]
    while claimed := node.claim():
        seconds = [0.02, 0.03][claimed["case"]["params"]["numa"]]
        node.report(claimed, measurements=[measurement("triad", ([seconds] * 3,))])
    [judged] = api.post("/acceptance", json={"run_ids": [run["id"]]}).json()["nodes"]
    found = [(each["device"], each["verdict"], each["measurements"]) for each in judged["results"]]
    assert found == [("numa0", "pass", 1), ("numa1", "fail", 2)]

    for path in ("/jobs", "/pairs"):
        reply = api.post(path, json={"workload": "stream", "params": {"numa": "each"}})
        assert (reply.status_code, "sweep" in reply.text) == (422, True), reply.text


def test_arm_servers_with_the_same_core_are_told_apart(tmp_path, monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    monkeypatch.setattr(
        hardware, "command_fields", lambda *_: {"Model name": "Neoverse-N1", "Model": "1"}
    )
    machines = {
        "(Amazon EC2)": {"class/dmi/id/sys_vendor": "Amazon EC2"},
        "(Google)": {"class/dmi/id/sys_vendor": "Google"},
        "(chip 0a16:0001)": {
            "devices/soc0/soc_id": "jep106:0a16:0001",
            "class/dmi/id/sys_vendor": "A",
        },
    }
    for signature, files in machines.items():
        write_tree(tmp_path / signature, files)
        monkeypatch.setattr(hardware, "_SYSFS", tmp_path / signature)
        assert hardware.probe_hardware().name.startswith(f"Neoverse-N1 {signature}")
