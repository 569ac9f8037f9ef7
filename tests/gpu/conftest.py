"""The GPU tests need nothing of tests/conftest.py, so they run where only CuPy is installed."""

import os
from importlib import import_module
from pathlib import Path
from unittest import mock

import pytest

from tests.gpu.environment import ON_GPU, GpuTeam, cupy, require_compiler, standins_installed
from tests.support.kernels import NETWORKS, network_fixture_reader

collect_ignore = ["standins"]


@pytest.fixture(autouse=True)
def gpu_environment(monkeypatch):
    """Also restores the environment variables and the CPU affinity, which measuring changes."""
    require_compiler()
    cpus = os.sched_getaffinity(0)
    with mock.patch.dict(os.environ), standins_installed():
        if not ON_GPU:
            os.environ.pop("CUDA_VISIBLE_DEVICES", None)
        yield
        monkeypatch.undo()  # While the stand-ins are still in place.
        if not ON_GPU:
            assert cupy._arrays.take_overruns() == []
    os.sched_setaffinity(0, cpus)


@pytest.fixture
def card(gpu_environment):
    return GpuTeam()


@pytest.fixture
def machine(gpu_environment):
    """A function that sets which GPUs the stand-ins report. See standins/_machine.py."""
    description = import_module("_machine")
    return lambda *cards, **facts: os.environ.update(
        {description.VARIABLE: description.describe(*cards, **facts)}
    )


@pytest.fixture
def short_peak(monkeypatch):
    """Shrink the workload `peak`, whose usual size would take minutes on the stand-ins."""
    if not ON_GPU:
        monkeypatch.setattr("benchyard.core.catalogue.peak.GPU_THREADS", 512)
        monkeypatch.setattr("benchyard.core.catalogue.peak.GPU_PRODUCT_SIDE", 260)
        monkeypatch.setattr("benchyard.core.catalogue.peak.GPU_PRODUCT_DEPTH", 16)


@pytest.fixture
def network_fixture():
    return network_fixture_reader(Path(os.environ.get("TEST_NETWORKS") or NETWORKS))
