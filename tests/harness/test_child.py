"""What a measuring process inherits, and what it leaves behind."""

import sys
from dataclasses import replace

import numpy as np
import psutil
import pytest

from benchyard.core.cases import Case
from benchyard_worker.agent.merging import merge_outcomes
from benchyard_worker.agent.supervision import run_case
from tests.support.programs import wait_until

CASE = Case.parse("stream", {"elements": 8, "threads": 1, "repeats": 2, "processes": 1}, "numpy")


def measured(prelude, case=CASE):
    script = f"import os, sys\n{prelude}\nfrom benchyard_worker.harness.child import main; main()"
    outcome = run_case(case, lambda done: None, 60, [sys.executable, "-c", script])
    assert outcome.failure is None
    return outcome


def log_of(prelude):
    return measured(prelude).log


def test_it_gets_none_of_the_worker_s_settings(monkeypatch):
    monkeypatch.setenv("BENCHYARD_TOKEN", "secret")
    log = log_of("print(*(n for n in os.environ if 'BENCHYARD' in n), file=sys.stderr)")
    assert log.split() == ["BENCHYARD_PARENT_PID"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has this score")
def test_it_is_the_first_to_go_when_memory_runs_out():
    prelude = """
leave = os._exit
os._exit = lambda status: os.write(2, open("/proc/self/oom_score_adj", "rb").read()) and leave(0)
"""
    assert log_of(prelude).strip() == "1000"


def test_what_it_started_ends_with_it():
    prelude = """
from subprocess import DEVNULL, Popen
sleep = [sys.executable, "-c", "import time; time.sleep(60)"]
print(Popen(sleep, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL).pid, file=sys.stderr)
"""
    grandchild = int(log_of(prelude).split()[0])

    def has_ended():
        try:
            return psutil.Process(grandchild).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(has_ended, "the end of the grandchild")


@pytest.mark.skipif(sys.platform != "linux", reason="numpy's wheels for Linux bring OpenBLAS")
@pytest.mark.parametrize("prelude", ["", "import scipy.linalg"])
def test_the_recorded_blas_is_numpy_s_though_scipy_loads_another(prelude):
    version = np.show_config("dicts")["Build Dependencies"]["blas"]["version"]
    outcome = measured(prelude, replace(CASE, backend="numba"))
    assert outcome.environment["blas"] == f"openblas {version}"


def test_a_change_between_processes_is_named():
    first = measured("")
    second = first.model_copy(update={"environment": first.environment | {"numpy": "9"}})
    assert merge_outcomes([first, second], 2).error.endswith(f": numpy from {np.__version__} to 9.")
