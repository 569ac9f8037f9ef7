"""The rounds of a pair, with scripted sides on a fake clock."""

import random
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import pytest

from benchyard.core.case_spec import CaseSpec
from benchyard.core.cases import Case
from benchyard.core.catalogue import WORKLOADS
from benchyard.core.measurements import Outcome
from benchyard.core.pairing import Both, PairSpec
from benchyard.stats.verdicts.pair_report import judge
from benchyard_worker.agent import pair_processes, paired_case, pairing
from benchyard_worker.agent.pairing import run_pair

START_SECONDS = 0.5


class Machine:
    """`scripts` maps a case's `elements` to B's extra time, and to B's bias of alternating sign."""

    def __init__(self):
        self.now, self.chance = 0.0, random.Random(1)
        self.scripts, self.fits_twice, self.preempted_share = {}, True, 0
        self.started, self.samples, self.rounds = [], [], Counter()
        self.environment = lambda: {}
        self.check_seconds, self.checks = 0, Counter()

    def monotonic(self):
        return self.now

    def call_seconds(self, side, case, bias):
        """The machine moves between full and half speed about once a second."""
        extra = self.scripts[case["params"]["elements"]][0] * (side == "b")
        return 0.001 * (1 + extra) * (1 + bias) * (1 + int(self.now / 0.9) % 2)

    def outcome(self, seconds):
        samples = {"first_pass": 1, "calls_per_sample": 1, "clock": "fake", "stop_reason": "steady"}
        check = {"error": 0, "tolerance": 0}
        measurement = {"name": "triad", "samples": [samples | {"seconds": seconds}], "check": check}
        return {
            "measured_at": "2026-01-01T00:00:00Z",
            "measurements": [measurement],
            "environment": self.environment(),
        }


class FakeSide:
    pid = 0

    def __init__(self, machine, side):
        self.machine, self.side = machine, side
        machine.now += START_SECONDS / 2
        machine.started.append(self)
        self.cases = []

    def send(self, method, *arguments):
        self.reply = getattr(self, method, lambda *_: None)(*arguments)

    def receive(self, poll):
        return self.reply

    def fits_twice(self, case):
        return self.machine.fits_twice

    def prepare(self, case):
        self.cases.append(case["params"]["elements"])
        self.case, self.taken = case, []
        size, rounds = self.cases[-1], self.machine.rounds
        rounds[size] += self.side == "b"
        self.bias = (self.side == "b") * (-1) ** rounds[size] * self.machine.scripts[size][1]
        return [["triad"]]

    def begin(self, group, partner, calibrate):
        return {"triad": (9, 2) if self.side == "a" else (10, 3)}

    def sample(self, name, calls, refill_caches):
        self.taken.append(self.machine.call_seconds(self.side, self.case, self.bias))
        is_preempted = self.machine.chance.random() < self.machine.preempted_share
        self.taken[-1] *= 1 + is_preempted * self.machine.chance.uniform(0.2, 5)
        self.machine.now += self.taken[-1] * (calls + refill_caches)
        self.machine.samples.append((self.side, calls, refill_caches))
        return self.taken[-1], is_preempted

    def finish(self, earlier_checks):
        if earlier_checks is None:
            self.machine.now += self.machine.check_seconds
            self.machine.checks[self.side] += 1
        return self.machine.outcome(self.taken)

    def with_log(self, outcome):
        return outcome

    def kill(self):
        pass

    close = kill


@pytest.fixture
def machine(monkeypatch):
    machine = Machine()
    for module in (pairing, paired_case, pair_processes):
        monkeypatch.setattr(module, "time", machine)
    monkeypatch.setattr(pair_processes, "random", SimpleNamespace(Random=lambda: random.Random(2)))
    monkeypatch.setattr(pair_processes, "SideProcess", lambda side, *_: FakeSide(machine, side))
    return machine


def run(machine, *scripts, backend="numba", limit=1e6, **options):
    machine.scripts = dict(enumerate(scripts, 100))
    cases = [
        CaseSpec.of(Case.parse("stream", {"elements": size, "kernels": "triad"}, backend))
        for size in machine.scripts
    ]
    spec = PairSpec(cases=[Both(a=case, b=case) for case in cases], **options)
    outcome = run_pair(spec, lambda progress: None, limit)
    return outcome, judge(spec, outcome.progress).results


@pytest.mark.parametrize("preempted_share", [0, 0.7])
def test_two_percent_show_although_the_machine_s_speed_doubles_and_halves(machine, preempted_share):
    machine.preempted_share = preempted_share
    _, (result,) = run(machine, (0.02, 0.0005))
    assert (result.verdict, len(result.rounds)) == ("slower", 4)
    assert result.speedup.ratio == pytest.approx(1 / 1.02, abs=0.001)
    assert {(calls, refills) for _, calls, refills in machine.samples} == {(3, True)}
    order = "".join(side for side, *_ in machine.samples)
    assert {order[at : at + 4] for at in range(0, len(order), 4)} == {"abba", "baab"}
    assert {process.side for process in machine.started[::2]} == {"a", "b"}


@pytest.mark.parametrize(("backend", "most_cases"), [("numba", 2), ("numpy", 1)])
def test_a_decided_case_drops_out_and_no_process_measures_a_case_twice(
    machine, backend, most_cases
):
    outcome, (quiet, noisy) = run(machine, (0, 0.0005), (0, 0.01), backend=backend)
    assert (quiet.verdict, noisy.verdict) == ("no difference", "no difference")
    assert len(quiet.rounds) == 4 < len(noisy.rounds)
    assert len(outcome.outcomes[1].b.measurements[0].samples) == len(noisy.rounds)
    assert max(len(process.cases) for process in machine.started) == most_cases
    assert all(max(Counter(process.cases).values()) == 1 for process in machine.started)


def test_short_time_goes_to_the_case_that_it_can_decide(machine):
    outcome, (hopeless, near) = run(machine, (0, 0.1), (0, 0.01), backend="numpy", seconds=17)
    assert (outcome.failure, hopeless.verdict, near.verdict) == (
        None,
        "inconclusive",
        "no difference",
    )
    assert len(hopeless.rounds) + 3 < len(near.rounds)
    assert 16 < machine.now <= 17.5


def test_fixed_rounds_never_stop_early_but_the_time_limit_fails_them(machine):
    assert len(run(machine, (0.5, 0), rounds=9)[1][0].rounds) == 9
    assert "time limit of 2 s" in run(machine, (0.5, 0), rounds=9, limit=2)[0].failure


def test_a_case_too_large_to_hold_twice_alternates_whole_processes(machine, monkeypatch):
    machine.fits_twice, times = False, iter([1.0, 1.0] * 4)
    alone = lambda *_: Outcome(**machine.outcome([next(times)]))  # noqa: E731
    monkeypatch.setattr(pair_processes, "run_process", alone)
    _, (result,) = run(machine, (0, 0))
    assert (result.verdict, machine.samples, list(times)) == ("no difference", [], [])
    assert "whole processes alternated" in result.note


def test_an_upgrade_between_rounds_fails_the_pair(machine):
    machine.environment = lambda: {"numpy": "2.4" if machine.now < 1 else "2.5"}
    assert run(machine, (0, 0))[0].failure.endswith("numpy from 2.4 to 2.5.")


@pytest.mark.parametrize(("package", "checks"), [(None, 1), ("plugin 1.0", 4)])
def test_a_costly_check_is_repeated_only_for_a_plugin(machine, monkeypatch, package, checks):
    monkeypatch.setitem(WORKLOADS, "stream", replace(WORKLOADS["stream"], package=package))
    machine.check_seconds = 5
    run(machine, (0, 0.0005), rounds=4)
    assert machine.checks == {"a": checks, "b": checks}
