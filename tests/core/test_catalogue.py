import pytest

from benchyard.core.cases import Case, expand_sweep
from benchyard.core.catalogue import WORKLOADS
from benchyard.core.errors import BadInput
from benchyard.core.machine import Capacity
from benchyard.core.suites import SUITES, expand_suite
from benchyard.core.text import sweep_values


@pytest.mark.parametrize(
    ("workload", "params", "backend", "reason"),
    [
        (
            "im2col",
            {"height": 4, "kernel": "7x3"},
            "auto",
            "7×3 is larger than the padded image, 6×130",
        ),
        ("im2col", {"stride": 0}, "auto", "params.stride: must be a whole number from 1"),
        ("im2col", {"stride": "1x2x3"}, "auto", "height x width"),
        ("rnn", {"cell": "lstn"}, "auto", "one of lstm, gru, relu, tanh"),
        ("graph", {}, "numba", "backend: must be one of auto, numpy"),
        ("fully-connected", {"clamp_min": 2, "clamp_max": 1}, "auto", "must not exceed"),
        ("fully-connected", {"clamp_min": "nan"}, "auto", "params.clamp_min"),
        ("pi-lstm", {"digits": 5}, "auto", "which is window"),
    ],
)
def test_an_impossible_case_is_refused_with_the_reason(workload, params, backend, reason):
    with pytest.raises(BadInput, match=reason):
        Case.parse(workload, params, backend)


@pytest.mark.parametrize("workload", ["fully-connected", "im2col", "rnn"])
def test_a_case_too_large_for_memory_does_not_fit(workload):
    node = Capacity(threads=4, memory_bytes=2**31)
    assert Case.parse(workload, {}).fit_problem(node, "it") is None
    assert "it has 2 GiB" in Case.parse(workload, {"batch": 2**20}).fit_problem(node, "it").message


@pytest.mark.parametrize("workload", WORKLOADS.values(), ids=WORKLOADS)
def test_defaults_read_back_from_the_text_that_the_form_shows(workload):
    typed = {
        name: sweep_values(field.default_text, name) for name, field in workload.fields.items()
    }
    assert expand_sweep(workload.name, typed) == [Case.parse(workload.name, {})]


def test_work_follows_the_formulas():
    def work(workload, **params):
        return Case.parse(workload, params).params.work()

    assert work("fully-connected")["fully-connected"].flops == 2 * 196 * 512 * 512
    assert work("im2col", stride="2x1")["im2col"].bytes == 4 * 32 * 16 * (128 * 128 + 9 * 64 * 128)
    gru = work("rnn", cell="gru", inputs=10, layers=2, bidirectional=True)
    assert gru["forward"].flops == 2 * 2 * 32 * 32 * 3 * 256 * ((10 + 256) + (512 + 256))
    assert gru["train-step"].flops == 3 * gru["forward"].flops


def test_suites_hold_what_they_promise():
    suites = {name: expand_suite(suite.cases) for name, suite in SUITES.items()}
    assert [case.workload.name for case in suites["quick"]] == list(WORKLOADS)
    assert len({case.params for case in suites["networks"]}) == 24
    standard = {(case.workload.name, case.backend) for case in suites["standard"]}
    on_cpu = {
        (w.name, name) for w in WORKLOADS.values() for name in {*w.backends} - {"cupy", "torch"}
    }
    assert on_cpu <= standard
    assert [suites["memory"][i].params.elements for i in (0, -1)] == [512, "auto"]
    assert "graph" not in {
        case.workload.name for case in expand_suite(SUITES["quick"].cases, "numba")
    }


def test_a_strided_im2col_has_the_footprint_of_what_it_touches():
    sparse = Case.parse("im2col", {"batch": 256, "kernel": 1, "stride": 128, "padding": 0}).work()
    planes = 256 * 16
    assert sparse["im2col"].bytes == planes * (128 * 128 + 1) * 4
    assert sparse["im2col"].footprint_bytes == planes * (64 + 4)
    dense = Case.parse("im2col", {}).work()["im2col"]
    assert dense.footprint_bytes == dense.bytes
