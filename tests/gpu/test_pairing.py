from functools import partial

import pytest

from benchmarks.gpu.discovery import first_gpu
from benchyard.core.case_spec import CaseSpec
from benchyard.core.cases import Case
from benchyard.core.pairing import Both, PairSpec
from tests.gpu.environment import only_on_standins


@only_on_standins
def test_a_pair_is_timed_by_events_and_its_other_side_is_no_contention(machine, monkeypatch):
    pytest.importorskip("psutil")
    from benchyard_worker.agent import pairing

    machine({"processes": 2})
    monkeypatch.setattr(pairing, "RoundSchedule", partial(pairing.RoundSchedule, max_rounds=1))
    gpu = first_gpu()
    asked = Case.parse("fully-connected", {"batch": 3, "inputs": 8, "outputs": 5, "cache": "warm"})
    case = CaseSpec.of(asked.resolve(gpu.capacity, [], gpu))
    spec = PairSpec(cases=[Both(a=case, b=case)], threshold=1)
    outcome = pairing.run_pair(spec, lambda progress: None, 200)
    assert (outcome.failure, outcome.progress.cases[0].is_interleaved) == (None, True)
    (measured,) = outcome.outcomes[0].b.measurements
    assert (measured.samples[0].clock, measured.flags) == ("CUDA events", [])
    assert (measured.check.passed, measured.details["launches"]) == (True, "from CUDA graphs")
