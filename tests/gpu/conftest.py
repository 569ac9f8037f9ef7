"""These need none of tests/conftest.py, so that they also run where only CuPy is installed."""

import os
from importlib import import_module
from pathlib import Path
from unittest import mock

import pytest

from tests.gpu.environment import ON_GPU, GpuTeam, cupy, require_compiler, rigged
from tests.support.kernels import NETWORKS, fixture_reader

collect_ignore = ["standins"]


@pytest.fixture(autouse=True)
def rig(monkeypatch):
    """Measuring narrows the environment and the affinity of its process."""
    require_compiler()
    cpus = os.sched_getaffinity(0)
    with mock.patch.dict(os.environ), rigged():
        if not ON_GPU:
            os.environ.pop("CUDA_VISIBLE_DEVICES", None)
        yield
        monkeypatch.undo()  # While the stand-ins are still in place.
        if not ON_GPU:
            assert cupy._arrays.take_overruns() == []
    os.sched_setaffinity(0, cpus)


@pytest.fixture
def card(rig):
    return GpuTeam()


@pytest.fixture
def machine(rig):
    """Sets what the stand-ins show."""
    made_up = import_module("_machine")
    return lambda *cards, **facts: os.environ.update(
        {made_up.VARIABLE: made_up.describe(*cards, **facts)}
    )


@pytest.fixture
def short_peak(monkeypatch):
    """A host would take minutes over a GPU's call."""
    if not ON_GPU:
        monkeypatch.setattr("benchyard.core.catalogue.peak.GPU_THREADS", 512)


@pytest.fixture
def network_fixture():
    return fixture_reader(Path(os.environ.get("TEST_NETWORKS") or NETWORKS))
