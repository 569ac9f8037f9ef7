import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchyard.core.cases import Case, expand_sweep
from benchyard.core.catalogue.stream import STREAM
from benchyard.core.errors import BadInput
from benchyard.core.machine import Capacity

MIB, GIB = 2**20, 2**30
NODE = Capacity(threads=8, memory_bytes=64 * GIB, last_level_cache_bytes=32 * MIB)


def resolved(capacity=NODE, backend="auto", **params):
    return Case.parse("stream", params, backend).resolve(capacity, ["numpy", "numba"])


@pytest.mark.parametrize(
    "size", [0, -1, 1.5, "1.5", "1e-3", 2**40 + 1, "9^99", True, None, "", "big"]
)
def test_a_bad_size_is_refused_with_the_field_and_the_range(size):
    with pytest.raises(BadInput) as raised:
        Case.parse("stream", {"elements": size})
    [(field, message)] = raised.value.problems
    assert field == "params.elements"
    assert "a whole number from 1 to 1099511627776, or 'auto'" in message


@pytest.mark.parametrize(
    ("typed", "size"),
    [("2^25", 33554432), ("2**33", 8589934592), ("1e6", 10**6), ("2.5e9", 25 * 10**8), (" 7 ", 7)],
)
def test_sizes_are_read_as_people_type_them(typed, size):
    assert Case.parse("stream", {"elements": typed}).params.elements == size


def test_every_mistake_is_named_at_once():
    with pytest.raises(BadInput) as raised:
        Case.parse("stream", {"repeats": 1, "size": 5, "kernels": ["scale"]}, "cuda")
    problems = dict(raised.value.problems)
    assert "from 2 to 10000" in problems["params.repeats"]
    assert "it has elements, kernels" in problems["params.size"]
    assert "copy, mul, add, triad, dot, nstream" in problems["params.kernels"]
    assert "auto, numba, numpy" in problems["backend"]


JSON = st.recursive(st.none() | st.booleans() | st.integers() | st.floats() | st.text(), st.lists)


@given(st.dictionaries(st.sampled_from([*STREAM.fields, "other"]), JSON))
def test_any_json_gives_cases_that_survive_storage_or_is_refused(params):
    try:
        cases = expand_sweep("stream", params)
    except BadInput:
        return
    for case in cases:
        assert Case.parse("stream", case.params.model_dump(mode="json")) == case


@pytest.mark.parametrize(
    ("cache", "memory", "dtype", "elements"),
    [
        (32 * MIB, 64 * GIB, "float64", 2**25),
        (None, 64 * GIB, "float64", 2**25),
        (768 * MIB, 64 * GIB, "float64", 384 * MIB),
        (768 * MIB, 64 * GIB, "float32", 768 * MIB),
        (32 * MIB, 1 * GIB, "float64", 2**24),
        (32 * MIB, 1 * GIB - 8192, "float64", 2**24),
    ],
)
def test_the_automatic_size_outgrows_the_caches_within_memory(cache, memory, dtype, elements):
    capacity = Capacity(threads=1, memory_bytes=memory, last_level_cache_bytes=cache)
    assert resolved(capacity, dtype=dtype).params.elements == elements


def test_work_follows_the_table_of_arrays_moved():
    work = resolved(elements=1000, dtype="float32").params.work()
    moved = {"copy": 2, "mul": 2, "add": 3, "triad": 3, "dot": 2, "nstream": 4}
    assert {name: each.bytes for name, each in work.items()} == {
        k: n * 4000 for k, n in moved.items()
    }


def test_memory_is_counted_for_the_arrays_in_use():
    assert resolved(elements=2**33).memory_needed == 3 * 2**36 + 300_000_000
    assert resolved(elements=2**33, kernels="dot").memory_needed == 2 * 2**36 + 300_000_000


def test_lists_expand_into_every_combination():
    cases = expand_sweep("stream", {"elements": [1, 2], "threads": [3]}, ["numpy", "numba"])
    assert [(c.params.elements, c.params.threads, c.backend) for c in cases] == [
        (1, 3, "numpy"),
        (1, 3, "numba"),
        (2, 3, "numpy"),
        (2, 3, "numba"),
    ]


def test_a_list_of_kernels_is_one_subset_and_a_list_of_lists_a_sweep():
    def subsets(value):
        return [case.params.kernels for case in expand_sweep("stream", {"kernels": value})]

    assert subsets(["triad", "copy", "triad"]) == [("copy", "triad")]
    assert subsets([["triad"], ["dot"]]) == [("triad",), ("dot",)]


def test_a_sweep_is_counted_before_it_is_built():
    axis = list(range(2, 10_002))
    with pytest.raises(BadInput, match="1000000000000 jobs; a run holds at most 5000"):
        expand_sweep("stream", {"elements": axis, "repeats": axis, "threads": axis})


def test_controls_and_spelling_do_not_change_the_series():
    key = resolved().series_key("triad")
    assert resolved(repeats=5, processes=1, budget=9).series_key("triad") == key
    assert resolved(backend="numba", elements="2^25", threads=8).series_key("triad") == key


def test_what_is_measured_changes_the_series():
    changes = [{}, {"backend": "numpy"}, {"elements": 5}, {"threads": 1}, {"dtype": "float32"}]
    assert len({resolved(**change).series_key("triad") for change in changes}) == len(changes)


def test_series_keys_are_stable():
    """Stored series are found by this digest, which leaves out defaults: neither may change."""
    case = resolved()
    assert (case.params.dtype, len(case.params.kernels)) == ("float64", 6)
    stored = "23d9794877b81515c7939a6ea2db52791437e3b6bcd4b413b5fbe1ebc54bb9d1"
    assert case.series_key("triad") == stored


def test_a_value_nested_without_end_is_bad_input():
    value = []
    for _ in range(5000):
        value = [{"a": value}]
    with pytest.raises(BadInput, match="must be a whole number"):
        Case.parse("stream", {"elements": value})


@pytest.mark.parametrize(("memory", "rotation"), [(64 * GIB, 8), (4 * GIB, 4), (GIB, 2)])
def test_a_cold_layer_fits_a_small_machine_that_reports_its_host_s_cache(memory, rotation):
    capacity = Capacity(threads=2, memory_bytes=memory, last_level_cache_bytes=300 * MIB)
    case = Case.parse("fully-connected", {}).resolve(capacity, ["numba"])
    assert (case.params.rotation, case.fit_problem(capacity, "the node")) == (rotation, None)
