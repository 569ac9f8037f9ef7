"""Pairs of real processes."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from functools import partial

import psutil
import pytest

from benchyard.core.case_spec import CaseSpec
from benchyard.core.cases import Case
from benchyard.core.pairing import Both, PairOutcome, PairSpec
from benchyard_worker.agent import paired_case, pairing
from benchyard_worker.agent.pairing import run_pair
from benchyard_worker.agent.round_schedule import RoundSchedule
from tests.support.programs import wait_until

# A side's process runs this first. B is the side with 2,000 elements.
CHILD = """
import os, time
from benchyard_worker.kernels.stream import on_numpy as kernels
def add(x, s):
    kernels.add(x, s)
    if len(x.a) == 2000:
        {in_b}
kernels.OPERATIONS["add"] = add
from benchyard_worker.harness.child import main; main()
"""
# A process that answers at once, without importing anything slow, until it is asked to prepare.
HANGING_CHILD = """
import os, sys, time
from benchyard_worker.harness.parent_death import die_with_parent
die_with_parent()
input(); print('{"reply": true}', flush=True)
if "2000" in input(): time.sleep(100)
print('{"reply": []}', flush=True); input()
"""


def spec_of(a="copy,add,triad", b="add,triad,dot", **options):
    a, b = (
        CaseSpec.of(
            Case.parse("stream", {"elements": size, "kernels": names, "threads": 1}, "numpy")
        )
        for size, names in ((1000, a), (2000, b))
    )
    return PairSpec(cases=[Both(a=a, b=b)], **options)


class Enough(Exception):
    pass


@pytest.fixture(autouse=True)
def no_process_is_left():
    before = psutil.Process().children()
    yield
    assert psutil.Process().children() == before


def run(in_b, spec=None, tick=lambda progress: None):
    return run_pair(spec or spec_of(), tick, 200, [sys.executable, "-c", CHILD.format(in_b=in_b)])


def test_a_round_compares_the_shared_results_while_the_other_side_is_stopped(monkeypatch):
    monkeypatch.setattr(pairing, "RoundSchedule", partial(RoundSchedule, max_rounds=2))
    in_b = """import psutil; time.sleep(0.001); global other
        if "other" not in globals():
            me = psutil.Process()
            other, = (p for p in me.parent().children() if "--side" in p.cmdline() and p != me)
        print(other.status(), flush=True)"""
    outcome = run(in_b, spec_of(threshold=1))
    outcome = PairOutcome.model_validate_json(outcome.model_dump_json())
    assert outcome.failure is None
    add, triad = outcome.progress.cases[0].results
    assert (add.name, triad.name) == ("add", "triad")
    assert all(each.log_speedup < -2 and each.b < each.a for each in add.rounds)
    (sides,) = outcome.outcomes
    for side in (sides.a, sides.b):
        assert [(m.name, len(m.samples), m.check.passed) for m in side.measurements] == [
            ("add", 2, True),
            ("triad", 2, True),
        ]
    # Only the checks run at the same time.
    assert sides.b.log.split().count("stopped") >= sum(each.samples for each in add.rounds)


def test_a_wrong_answer_names_its_side_even_in_a_result_that_is_not_compared():
    outcome = run("x.c[7] = 0", spec_of(a="dot", b="add,dot", threshold=1))
    assert outcome.failure.startswith("Side B (elements=2000 kernels=add,dot) of stream failed. ")
    assert "Wrong result" in outcome.failure
    assert "c[7] after add" in outcome.failure
    assert (outcome.outcomes[0].a.failure, outcome.progress.cases[0].results[0].rounds) == (
        None,
        [],
    )


def test_a_crash_names_its_side_and_keeps_its_log():
    outcome = run("os.write(2, b'last words'); os.kill(os.getpid(), 9)")
    assert outcome.failure.startswith("Side B")
    assert ("signal 9" in outcome.failure, outcome.log) == (True, "last words")


def test_a_side_that_hangs_is_named_and_cancelling_ends_both(monkeypatch):
    command = [sys.executable, "-c", HANGING_CHILD]

    def cancel(progress):
        if progress.seconds > 0.2:
            raise Enough

    with pytest.raises(Enough):
        run_pair(spec_of(), cancel, 200, command)
    assert "time limit of 0.2 s" in run_pair(spec_of(), lambda _: None, 0.2, command).failure

    start_both = paired_case.PairedCase._start_both

    def start_impatiently(self, processes):
        fits, processes.patience_seconds = start_both(self, processes), 1
        return fits

    monkeypatch.setattr(paired_case.PairedCase, "_start_both", start_impatiently)
    failure = run_pair(spec_of(), lambda _: None, 200, command).failure
    assert failure.startswith("Side B")
    assert "did not answer" in failure


def test_both_sides_end_with_their_parent():
    script = f"""
import sys
from benchyard_worker.agent.pairing import PairSpec, run_pair
tick = lambda progress: progress.seconds > 0.2 and print(flush=True)
command = [sys.executable, "-c", {HANGING_CHILD!r}]
run_pair(PairSpec.model_validate_json(sys.argv[1]), tick, 200, command)
"""
    command = [sys.executable, "-c", script, spec_of().model_dump_json()]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as parent:
        try:
            parent.stdout.readline()
            sides = psutil.Process(parent.pid).children()
            assert len(sides) == 2
        finally:
            os.kill(parent.pid, signal.SIGKILL)

    def is_alive(side):
        with suppress(psutil.NoSuchProcess):
            return side.status() != psutil.STATUS_ZOMBIE

    wait_until(lambda: not any(map(is_alive, sides)), "the end of both sides", seconds=30)


def test_a_missing_runtime_fails_the_pair():
    spec = spec_of()
    spec.cases[0].b.runtime = "gone"
    assert "no runtime 'gone'" in run_pair(spec, lambda progress: None).failure
