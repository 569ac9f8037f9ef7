import sys

import pytest

from benchyard_worker.harness import hardware, topology
from benchyard_worker.harness.cgroups import Cgroups
from benchyard_worker.harness.hardware import probe_hardware
from benchyard_worker.harness.interference import Counters, interference_flags

MIB = 2**20


def write_tree(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{text}\n")


@pytest.fixture
def two_sockets(tmp_path):
    """Two sockets of two cores, whose hardware threads are numbered side by side."""
    for cpu in range(8):
        core, socket = f"{cpu // 2 * 2}-{cpu // 2 * 2 + 1}", "0-3" if cpu < 4 else "4-7"
        files = {"topology/thread_siblings_list": core}
        caches = [("Data", 1, 32, core), ("Unified", 2, 1024, core), ("Unified", 3, 32768, socket)]
        for index, (kind, level, size, shared) in enumerate(caches):
            facts = {"type": kind, "level": level, "size": f"{size}K", "shared_cpu_list": shared}
            files |= {f"cache/index{index}/{name}": value for name, value in facts.items()}
        write_tree(tmp_path / f"cpu{cpu}", files)
    return [topology.read_cpu(cpu, tmp_path) for cpu in range(8)]


def test_every_core_gets_a_thread_before_any_gets_two(two_sockets):
    assert [cpu.number for cpu in topology.cores_first(two_sockets)] == [0, 2, 4, 6, 1, 3, 5, 7]


def test_a_shared_cache_counts_once(two_sockets):
    assert topology.last_level_cache_bytes(two_sockets) == 64 * MIB
    assert topology.caches_of(two_sockets[:3]) == (34 * MIB, MIB // 2)


def test_caches_that_cannot_be_read_are_unknown(tmp_path):
    assert topology.last_level_cache_bytes([topology.read_cpu(0, tmp_path)]) is None


def test_an_l2_is_not_taken_for_the_last_cache_where_no_l3_is_reported():
    cpus = [topology.Cpu(n, caches=(topology.Cache(2, MIB, str(n)),)) for n in range(2)]
    assert topology.caches_of(cpus).total_bytes == 2 * MIB + 32 * MIB


@pytest.mark.skipif(sys.platform != "linux", reason="Apple's BLAS does not tell its threads")
def test_numpy_s_blas_tells_how_many_threads_it_runs():
    assert (hardware.probe_blas_threads(3), hardware.probe_blas_threads(192)) == (3, 64)


def test_apple_silicon_has_a_cache_for_each_cluster():
    report = {"hw.nperflevels": "2"}
    for kind, values in enumerate([(8, 12 * MIB, 4), (2, 4 * MIB, 2)]):
        names = (
            f"hw.perflevel{kind}.{name}" for name in ("logicalcpu", "l2cachesize", "cpusperl2")
        )
        report |= dict(zip(names, map(str, values), strict=True))
    assert topology.last_level_cache_bytes(topology.mac_cpus(report, 10)) == 28 * MIB


@pytest.mark.skipif(sys.platform != "linux", reason="macOS finds its probe without PATH")
def test_without_lscpu_the_model_is_the_kernels_or_unknown(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", "/nowhere")
    monkeypatch.setattr(hardware, "_CPU_INFO", info := tmp_path / "cpuinfo")
    assert probe_hardware().cpu_model is None
    info.write_text("cpu family\t: 6\nmodel\t\t: 85\nmodel name\t: Some  CPU\n")
    found = probe_hardware()
    assert (found.cpu_model, found.cpu_signature) == ("Some CPU", "family 6 model 85")


V2 = {
    "self": "0::/batch/job",
    "batch/memory.max": 1000,
    "batch/memory.stat": "anon 300\nfile 600",
    "batch/job/memory.max": "max",
    "batch/cpu.max": "max 100000",
    "batch/job/cpu.max": "250000 100000",
    "batch/job/cpu.stat": "nr_throttled 7",
}
# In a container the process's own group is mounted as the root.
V1 = {
    "self": "4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc",
    "memory/memory.limit_in_bytes": 1000,
    "memory/memory.stat": "total_rss 300",
    "cpu,cpuacct/cpu.cfs_quota_us": 250000,
    "cpu,cpuacct/cpu.cfs_period_us": 100000,
    "cpu,cpuacct/cpu.stat": "nr_throttled 7",
}


@pytest.mark.parametrize("files", [V1, V2], ids=["v1", "v2"])
def test_container_limits_are_found(tmp_path, files):
    write_tree(tmp_path, files)
    limits = Cgroups(tmp_path, tmp_path / "self")
    found = (
        limits.memory_limit(),
        limits.memory_left(),
        limits.cpu_limit(),
        limits.times_throttled(),
    )
    assert found == (1000, 700, 2, 7)


def test_no_quota_is_no_limit(tmp_path):
    write_tree(tmp_path, V1 | {"cpu,cpuacct/cpu.cfs_quota_us": -1})
    assert Cgroups(tmp_path, tmp_path / "self").cpu_limit() is None


@pytest.mark.parametrize(
    ("after", "flags"),
    [
        (Counters(10, 0.5, 0), []),
        (Counters(10, 1.5, 0), ["contended"]),
        (Counters(0.05, 0.02, 0), []),
        (Counters(10, 0, 1), ["throttled"]),
    ],
)
def test_other_load_and_throttling_are_flagged(after, flags):
    assert interference_flags(Counters(0, 0, 0), after, threads=2) == flags
