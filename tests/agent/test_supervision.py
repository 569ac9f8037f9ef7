import os
import sys

import psutil
import pytest

from benchyard.core.cases import Case
from benchyard.core.measurements import Outcome
from benchyard_worker.agent.merging import merge_outcomes
from benchyard_worker.agent.supervision import run_case
from benchyard_worker.harness.hardware import probe_capacity
from tests.support.api import outcome
from tests.support.processes import SMALL

# Each process takes the next line of the file as its outcome, or hangs if there is none.
SCRIPTED_CHILD = """
import pathlib, sys, time
file = pathlib.Path(sys.argv[1])
first, _, rest = file.read_text().partition("\\n")
file.write_text(rest)
print(first) if first else time.sleep(100)
"""


def run(backend="numpy", prelude=None, tick=lambda done: None, limit=200, **params):
    """Measure a small case. The code `prelude` runs in the measuring process first."""
    case = Case.parse("stream", SMALL | params, backend).resolve(probe_capacity(), [])
    if prelude is None:
        return run_case(case, tick, limit)
    script = f"{prelude}\nfrom benchyard_worker.harness.child import main; main()"
    return run_case(case, tick, limit, [sys.executable, "-c", script])


def test_each_process_is_fresh_and_keeps_its_own_samples():
    prelude = "import os, sys; print(os.getpid(), file=sys.stderr)"
    measured = run(prelude=prelude, processes=3)
    assert len(set(measured.log.split()) - {str(os.getpid())}) == 3
    for each in measured.measurements:
        assert [len(process.seconds) for process in each.samples] == [2, 2, 2]
        assert "in-cache" in each.flags
    assert measured.environment["python"] == ".".join(map(str, sys.version_info[:3]))


@pytest.mark.parametrize("backend", ["numpy", "numba"])
def test_peak_memory_is_the_arrays_and_at_most_300_mb(backend, monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))  # Compiling takes the most.
    measured = run(backend, elements=2**25, threads="all", repeats=2)
    assert measured.failure is None
    assert 0 < measured.peak_memory_bytes - 3 * 8 * 2**25 <= 300e6


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux pins threads")
def test_each_thread_is_pinned_to_a_cpu_of_its_own():
    prelude = """
import os
from benchyard_worker.kernels.stream import on_numpy as k
seen = set()
def copy(x, s):
    k.copy(x, s)
    seen.add(tuple(os.sched_getaffinity(0)))
k.Kernels.details = lambda self, name: {str(cpus): str(len(cpus)) for cpus in seen}
k.OPERATIONS["copy"] = copy
"""
    details = run(prelude=prelude, threads="all", kernels="copy").measurements[0].details
    assert list(details.values()) == ["1"] * probe_capacity().threads


def test_a_wrong_kernel_fails_the_job_at_its_first_process():
    prelude = (
        "from benchyard_worker.kernels.stream import on_numpy as k; k.OPERATIONS['add'] = k.copy"
    )
    measured = run(prelude=prelude, processes=3)
    assert measured.failure.startswith("Wrong result")
    assert "after add on random arrays" in measured.failure
    assert len(measured.measurements[0].samples) == 1


def test_what_a_library_prints_goes_to_the_log():
    prelude = """
import os
from benchyard_worker.kernels import stream
prepare = stream.prepare
stream.prepare = lambda *arguments: os.write(1, b"chatter \\xff\\0") and prepare(*arguments)
"""
    measured = run(prelude=prelude)
    assert (measured.failure, measured.log) == (None, "chatter \ufffd\ufffd")


def test_a_crash_fails_the_job_with_its_signal_and_log():
    measured = run(prelude="import os; os.write(2, b'last words'); os.kill(os.getpid(), 9)")
    assert "signal 9" in measured.error
    assert measured.log == "last words"


def test_a_case_that_will_not_fit_is_refused_before_allocating():
    assert (
        "Nothing was allocated: elements=1099511627776 needs 24 TiB of memory"
        in run(elements=2**40).error
    )


def test_a_hung_child_is_killed_at_the_time_limit():
    before = psutil.Process().children()
    assert "time limit of 0.3 s" in run(prelude="import time; time.sleep(100)", limit=0.3).error
    assert psutil.Process().children() == before


def test_an_upgrade_between_processes_fails_the_job():
    parts = [Outcome(**outcome(environment={"numpy": version})) for version in ("2.4", "2.5")]
    assert "changed during the job" in merge_outcomes(parts, 2).error


def run_scripted(folder, script, processes, limit=200):
    """`script` has each process's time in ms, followed by a star if it was disturbed."""

    def line(word):
        said = Outcome(**outcome())
        for each in said.measurements:
            each.samples = [each.samples[0].model_copy(update={"seconds": [int(word[0]) / 1e3]})]
            each.flags = ["contended"] * word.endswith("*")
        return said.model_dump_json()

    (file := folder / "outcomes").write_text("\n".join(map(line, script.split())))
    case = Case.parse("stream", {"processes": processes, "threads": 1}, "numpy")
    command = [sys.executable, "-S", "-c", SCRIPTED_CHILD, file]
    joined = run_case(case, lambda done: None, limit, command)
    assert (joined.failure, file.read_text()) == (None, "")
    first = joined.measurements[0]
    return [round(each.seconds[0] * 1e3) for each in first.samples], first.flags


@pytest.mark.parametrize(
    ("script", "processes", "kept", "flags"),
    [
        ("2 1 3", 3, [2, 1, 3], []),
        ("2 9* 3 4", 3, [2, 3, 4], []),
        ("9* 8* 2", 1, [2], []),
        ("9* 9* 9* 2 8* 3 4", 3, [2, 3, 4], []),
        ("9* 9* 9* 2 8* 3 7*", 3, [2, 3, 7], ["contended"]),  # The bound is reached.
        ("9* 6* 8* 7* 9*", 3, [6, 8, 7], ["contended"]),  # The machine is always busy.
    ],
)
def test_a_disturbed_process_is_measured_again(tmp_path, script, processes, kept, flags):
    assert run_scripted(tmp_path, script, processes) == (kept, flags)


def test_the_time_limit_ends_an_extra_process_but_not_the_job(tmp_path):
    assert run_scripted(tmp_path, "9*", processes=1, limit=1.5) == ([9], ["contended"])
