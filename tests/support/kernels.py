"""Helpers for running kernels inside the test process."""

from contextlib import contextmanager

import pytest

from benchyard.core.cases import Case
from benchyard_worker.kernels import memory
from benchyard_worker.kernels.benchmark import prepare_case, run_untimed
from benchyard_worker.kernels.im2col import images
from benchyard_worker.kernels.team import Caches, Team

GUARD, GUARD_LENGTH = -7, 1024
each_backend = pytest.mark.parametrize("backend", ["numpy", "numba"])
each_dtype = pytest.mark.parametrize("dtype", ["float32", "float64"])


def unpinned_team(threads=1, cache=2**16, private=2**15):
    """Small caches, so that small shapes are cut into blocks too."""
    return Team([None] * threads, Caches(cache, cache, private))


def prepared(workload, backend, team=None, **params):
    team = team or unpinned_team()
    case = Case.parse(workload, params | {"threads": team.size}, backend)
    return prepare_case(case, team)


def problems(benchmark):
    """What the check finds after each kernel has run."""
    for name in (name for group in benchmark.groups for name in group):
        run_untimed(benchmark.staged(name, 2))
    return {name: check.problem for name, check in benchmark.check().items() if not check.passed}


@contextmanager
def guarded_memory():
    """Every array that kernels allocate gets a known value on both sides, which must survive."""
    guards, allocate = [], memory.aligned_empty

    def guarded(length, dtype, page_offset=0):
        whole = allocate(length + 2 * GUARD_LENGTH, dtype, page_offset)
        whole[:] = GUARD
        guards.extend([whole[:GUARD_LENGTH], whole[-GUARD_LENGTH:]])
        return whole[GUARD_LENGTH:-GUARD_LENGTH]

    with pytest.MonkeyPatch.context() as patch:
        for module in (memory, images):
            patch.setattr(module, "aligned_empty", guarded)
        yield
    assert guards
    assert all((guard == GUARD).all() for guard in guards)
