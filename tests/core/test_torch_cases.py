"""Which cases get torch, and on which kind of device. None of this needs torch itself."""

import pytest

from benchyard.core.case_spec import CaseSpec
from benchyard.core.cases import Case
from benchyard.core.errors import BadInput
from benchyard.core.machine import SMALLEST_NODE
from benchyard.core.pair_requests import PairQuestion, expand_pair
from benchyard.core.suite_toml import parse_suite, suite_toml
from benchyard.core.suites import SUITES, Entry, expand_entries, expand_suite, with_overrides


def test_auto_means_torch_only_for_a_precision_that_no_other_backend_has():
    for workload in ("stream", "im2col", "rnn"):
        assert Case.parse(workload, {"dtype": "bfloat16"}).backend == "torch"
        assert Case.parse(workload, {"dtype": "float16"}).for_gpu().backend == "torch"
        assert (
            Case.parse(workload, {}).resolve(SMALLEST_NODE, ["torch", "numpy"]).backend == "numpy"
        )
    layer = Case.parse("fully-connected", {"dtype": "bfloat16"})
    assert (layer.possible_backends, layer.for_gpu().backend) == (("numba",), "cupy")
    with pytest.raises(BadInput, match="numba has no float16 for rnn; use torch"):
        Case.parse("rnn", {"dtype": "float16"}, "numba")


def test_no_built_in_suite_needs_torch():
    assert not any(case.uses_torch for each in SUITES.values() for case in expand_suite(each.cases))


def test_a_torch_case_stays_on_its_kind_of_device_when_it_is_sent():
    on_cpu = Case.parse("stream", {}, "torch")
    for case, is_for_gpu in [(on_cpu, False), (on_cpu.for_gpu(), True)]:
        sent = CaseSpec.model_validate_json(CaseSpec.of(case).model_dump_json()).parse()
        assert sent.is_for_gpu == ("host-to-device" in sent.result_names) == is_for_gpu
    assert Case.parse("rnn", {"tf32": True}, "torch").is_for_gpu
    assert "needs a GPU" in on_cpu.for_gpu().fit_problem(SMALLEST_NODE, "it").message


def test_a_suite_on_a_gpu_keeps_torch_and_turns_the_cpu_backends_into_cupy():
    entries = [
        Entry(workload="rnn", backend=["numba", "numpy", "torch"]),
        Entry(workload="stream", params={"dtype": "float16"}),
        Entry(workload="graph"),
    ]
    cases = expand_entries(with_overrides(entries, on_gpu=True))
    assert [case.backend for case in cases] == ["cupy", "torch", "torch"]
    assert all(case.is_for_gpu for case in cases)


def test_a_suite_file_puts_a_case_on_gpus():
    text = '[[cases]]\nworkload = "rnn"\nbackend = "torch"\ndevice = "gpu"\n'
    suite = parse_suite(text, "file")
    assert suite_toml(suite) == text
    [both] = expand_pair(PairQuestion(suite="own", b={"runtime": "new"}), suite.cases)
    assert (both.a.is_for_gpu, both.b.is_for_gpu) == (True, True)
    with pytest.raises(BadInput, match="must be auto, cupy or torch on a GPU; got numba"):
        parse_suite(text.replace("torch", "numba"), "file")


@pytest.mark.parametrize(("other", "is_for_gpu"), [("cupy", True), ("numba", False)])
def test_torch_is_paired_on_the_device_of_the_other_side(other, is_for_gpu):
    question = PairQuestion(workload="rnn", a={"backend": other}, b={"backend": "torch"})
    [both] = expand_pair(question, None)
    assert (both.b.backend, both.b.is_for_gpu) == ("torch", is_for_gpu)
