import itertools

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from benchyard.core.catalogue.stream import KERNELS, StreamParameters
from benchyard_worker.kernels import stream
from benchyard_worker.kernels.memory import aligned_empty
from benchyard_worker.kernels.stream import arrays as stream_arrays
from benchyard_worker.kernels.stream import on_numba, on_numpy
from tests.support.kernels import unpinned_team

BACKENDS = {"numpy": on_numpy, "numba": on_numba}
NO_CACHE, HUGE_CACHE = 0, 2**60
GUARD, GUARD_LENGTH = -7.0, 256
each_backend = pytest.mark.parametrize("backend", BACKENDS)
each_dtype = pytest.mark.parametrize("dtype", ["float32", "float64"])


def prepared(backend, threads=1, **params):
    return stream.prepare(StreamParameters(**params), backend, unpinned_team(threads, NO_CACHE))


def call(kernels, name, calls=1):
    with kernels.staged(name, calls) as run:
        run()


def checks_after(benchmark, rounds, calls=1):
    for group in benchmark.groups:
        for name in list(group) * rounds:
            call(benchmark, name, calls)
    return benchmark.check()


def guarded_arrays(params, team):
    """The arrays, and the guard values on both sides of each."""
    allocations = []

    def allocate(length, dtype, page_offset=0):
        allocations.append(aligned_empty(length + 2 * GUARD_LENGTH, dtype, page_offset))
        allocations[-1][:] = GUARD
        return allocations[-1][GUARD_LENGTH:-GUARD_LENGTH]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(team, "empty", allocate)
        arrays = stream_arrays.Arrays(params, team)
    return arrays, [part for w in allocations for part in (w[:GUARD_LENGTH], w[-GUARD_LENGTH:])]


@each_backend
@each_dtype
@settings(max_examples=40)
@given(
    elements=st.integers(1, 700) | st.integers(700, 80_000),
    threads=st.integers(1, 3),
    cache=st.sampled_from([NO_CACHE, HUGE_CACHE]),
)
@example(elements=1, threads=3, cache=NO_CACHE)
@example(elements=65_537, threads=1, cache=NO_CACHE)
def test_kernels_compute_their_formula_and_touch_nothing_else(
    backend, dtype, elements, threads, cache
):
    params = StreamParameters(elements=elements, dtype=dtype)
    arrays, guards = guarded_arrays(params, unpinned_team(threads, cache))
    kernels = BACKENDS[backend].Kernels(arrays)
    a, b, c = (
        np.random.default_rng(elements).uniform(1, 2, (3, elements)).astype(dtype).astype(float)
    )
    expected = {
        "copy": (a, b, a),
        "mul": (a, 0.4 * c, c),
        "add": (a, b, a + b),
        "triad": (b + 0.4 * c, b, c),
        "nstream": (a + 2 * (b + 0.4 * c), b, c),
        "dot": (a, b, c),
    }
    for name, values in expected.items():
        for array, start in zip(arrays.whole.values(), (a, b, c), strict=True):
            array[:] = start
        call(kernels, name, calls=2)
        np.testing.assert_allclose(list(arrays.whole.values()), values, 4 * np.finfo(dtype).eps)
    assert arrays.take_dot() == pytest.approx(a @ b, rel=100 * float(np.finfo(dtype).eps))
    assert all((guard == GUARD).all() for guard in guards)


@each_backend
def test_every_subset_passes_its_own_check(backend):
    for size in range(1, len(KERNELS) + 1):
        for subset in itertools.combinations(KERNELS, size):
            benchmark = prepared(backend, elements=301, kernels=subset, dtype="float32")
            checks = checks_after(benchmark, rounds=110)
            assert {name: check.problem for name, check in checks.items()} == dict.fromkeys(subset)


@each_backend
def test_values_stay_normal_through_thousands_of_float32_rounds(backend):
    benchmark = prepared(backend, elements=64, dtype="float32")
    with np.errstate(all="raise"):
        for name in benchmark.groups[0] * 2500:
            call(benchmark, name)
            assert benchmark._arrays.whole["a"][0] > 1e-3
        assert all(check.passed for check in checks_after(benchmark, 1, calls=5000).values())


@each_backend
def test_a_long_float32_dot_keeps_its_accuracy(backend):
    benchmark = prepared(backend, threads=2, elements=2**25 + 3, dtype="float32", kernels="dot")
    check = checks_after(benchmark, rounds=1)["dot"]
    assert check.passed
    assert check.tolerance < 1e-3


def _skip_last(name):
    right = on_numpy.OPERATIONS[name]
    return lambda x, s: right(x._replace(a=x.a[:-1], b=x.b[:-1], c=x.c[:-1]), s)


def _then_corrupt(name, corrupt):
    right = on_numpy.OPERATIONS[name]

    def wrong(x, s):
        right(x, s)
        corrupt(x)

    return wrong


PLANTED = [
    *((name, "skips the last element", _skip_last(name)) for name in KERNELS),
    *((name, "does nothing", lambda x, s: None) for name in KERNELS),
    ("copy", "wrong index", lambda x, s: np.copyto(x.c, x.a[::-1])),
    ("mul", "wrong scalar", lambda x, s: on_numpy.mul(x, s * 1.0001)),
    ("triad", "wrong scalar", lambda x, s: on_numpy.triad(x, 3 * s)),
    ("nstream", "wrong scalar", lambda x, s: on_numpy.nstream(x, 3 * s)),
    ("add", "one NaN", _then_corrupt("add", lambda x: x.c.put(70_000, np.nan))),
    ("triad", "one infinity", _then_corrupt("triad", lambda x: x.a.put(5, np.inf))),
    ("copy", "overwrites its input", _then_corrupt("copy", lambda x: x.a.put(5, 1))),
    ("dot", "zero", lambda x, s: x.dot.fill(0)),
    ("dot", "half", _then_corrupt("dot", lambda x: x.dot.fill(x.dot[0] / 2))),
    ("dot", "wrong index", lambda x, s: on_numpy.dot(x._replace(b=x.b[::-1]), s)),
]


@each_dtype
@pytest.mark.parametrize(
    ("name", "fault", "kernel"), PLANTED, ids=[f"{n} {f}" for n, f, _ in PLANTED]
)
def test_a_planted_wrong_kernel_is_caught(monkeypatch, dtype, name, fault, kernel):
    monkeypatch.setitem(on_numpy.OPERATIONS, name, kernel)
    benchmark = prepared("numpy", elements=100_003, dtype=dtype, kernels=name)
    check = checks_after(benchmark, rounds=2)[name]
    assert not check.passed
    assert ", not " in check.problem


def test_a_fault_in_one_timed_pass_is_caught_though_the_arrays_start_over(monkeypatch):
    passes = itertools.count()
    glitch = _then_corrupt("triad", lambda x: next(passes) == 3 and x.a.put(9, 0.5))
    monkeypatch.setitem(on_numpy.OPERATIONS, "triad", glitch)
    checks = checks_after(prepared("numpy", elements=50), rounds=250)
    assert "after the timed passes, a[9]" in checks["triad"].problem


def test_a_skipped_call_is_caught(monkeypatch):
    calls = itertools.count()
    lazy = lambda x, s: next(calls) == 40 or on_numpy.nstream(x, s)  # noqa: E731
    monkeypatch.setitem(on_numpy.OPERATIONS, "nstream", lazy)
    benchmark = prepared("numpy", elements=8, kernels="nstream", dtype="float32")
    assert not checks_after(benchmark, rounds=1, calls=1000)["nstream"].passed


def test_a_float64_kernel_that_works_in_float32_is_caught(monkeypatch):
    monkeypatch.setitem(on_numpy.OPERATIONS, "copy", lambda x, s: np.copyto(x.c, x.a.astype("f4")))
    assert not checks_after(prepared("numpy", elements=8, kernels="copy"), 1)["copy"].passed


@pytest.mark.parametrize(("cache", "stores"), [(24_000, "cached"), (23_999, "streaming")])
def test_stores_stream_only_beyond_the_cache_and_never_for_nstream(cache, stores):
    benchmark = stream.prepare(StreamParameters(elements=1000), "numba", unpinned_team(1, cache))
    assert benchmark.details("triad")["stores"] == stores
    assert benchmark.details("nstream")["stores"] == "cached"
