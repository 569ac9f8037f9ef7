"""A result's parameters say what really ran."""

import pytest

from benchyard.db.tables.results import Series
from tests.support.api import CAPACITY, SimulatedNode

BACKENDS = dict.fromkeys(("stream", "fully-connected", "rnn"), ("numba", "numpy"))


@pytest.mark.parametrize(
    ("workload", "backend", "asked", "ran"),
    [
        ("fully-connected", "numpy", "all", 64),
        ("rnn", "numpy", 192, 64),
        ("rnn", "numpy", 48, 48),
        ("fully-connected", "numba", "all", 192),
        ("stream", "numpy", "all", 192),  # Its threads are Benchyard's own.
    ],
)
def test_threads_are_recorded_as_far_as_numpy_s_blas_runs_them(
    app, api, workload, backend, asked, ran
):
    capacity = CAPACITY | {"threads": 192, "blas_threads": 64}
    node = SimulatedNode(app, capacity=capacity, backends=BACKENDS)
    job = node.run(api, workload=workload, backend=backend, params={"threads": asked})
    series = api.get(f"/series/{job['results'][0]['series_id']}").json()
    assert job["resolved_params"]["threads"] == series["params"]["threads"] == ran


@pytest.mark.parametrize(("cache", "continues"), [("cold", False), ("warm", True)])
def test_a_cold_layer_leaves_the_series_of_0_1_0_which_was_not_cold(
    app, api, sessions, cache, continues
):
    keys_in_0_1_0 = {
        "cold": "f10ae8ffdcf29fb7ae3918800de93eb69556f57a657afc9cbe880d4d6b73451b",
        "warm": "a9e5dc6170bd20d97547319f55f16ff5050d3de61d0bd8b33ec53229614e189e",
    }
    node = SimulatedNode(app, backends=BACKENDS)
    job = node.run(api, workload="fully-connected", backend="numba", params={"cache": cache})
    with sessions() as session:
        key = session.get_one(Series, job["results"][0]["series_id"]).key
    assert (key == keys_in_0_1_0[cache]) == continues
