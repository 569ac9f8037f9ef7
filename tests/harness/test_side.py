import os
import sys
from contextlib import ExitStack

import pytest

from benchyard.core.case_spec import CaseSpec
from benchyard.core.cases import Case
from benchyard.core.measurements import Outcome
from benchyard_worker.harness import memory_check
from benchyard_worker.harness.side import Side


def spec(workload, **params):
    return CaseSpec.of(Case.parse(workload, params | {"threads": 1}, "numpy")).model_dump()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux pins threads")
def test_one_process_measures_case_after_case_pinned_and_with_right_answers():
    cpus = os.sched_getaffinity(0)
    small_rnn = spec("rnn", steps=2, batch=2, inputs=3, hidden=4)
    with ExitStack() as devices:
        cases = [(spec("stream", elements=999), "triad"), (small_rnn, "backward-data")]
        side = Side(devices)
        for case, name in cases:
            try:
                side.begin(side.prepare(case)[0], os.getpid(), calibrate=False)
                for _ in range(120):  # STREAM resets its arrays on the way.
                    side.sample(name, 2, refill_caches=True)
                assert len(os.sched_getaffinity(0)) == 1
                side.end("steady")
                outcome = Outcome(**side.finish(None))
                side.release()
                assert os.sched_getaffinity(0) == cpus
            finally:
                os.sched_setaffinity(0, cpus)
            (measured,) = outcome.measurements
            assert (outcome.failure, measured.name) == (None, name)
            assert len(measured.samples[0].seconds) == 120


def test_a_case_that_takes_over_half_of_the_free_memory_does_not_fit_twice(monkeypatch):
    monkeypatch.setattr(memory_check, "free_memory", lambda: 10**9)
    side = Side(ExitStack())
    assert side.fits_twice(spec("stream", elements=10**6))
    assert not side.fits_twice(spec("stream", elements=2 * 10**7))
