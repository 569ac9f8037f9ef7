import itertools
from contextlib import contextmanager

import pytest

from benchyard_worker.harness.sampling import Clock, calibrate, fewest_calls, sample_group
from benchyard_worker.harness.stopping import StoppingRule


class Scripted:
    """Kernels that move a fake clock by the given nanoseconds a call."""

    def __init__(self, **costs):
        self.costs = {name: itertools.cycle(each) for name, each in costs.items()}
        self.time = 0
        self.order = []

    @contextmanager
    def staged(self, name, calls):
        def run():
            self.time += calls * next(self.costs[name])
            self.order.append(name)

        self.time += 7_000  # Staging must not count.
        yield run
        self.time += 7_000

    def sample(self, repeats="auto", budget=1000.0):
        clock = Clock("fake", lambda: self.time)
        return sample_group(self, list(self.costs), StoppingRule(repeats, budget), clock)


def test_a_short_kernel_is_called_often_enough_and_reported_for_one_call():
    samples = Scripted(k=[50]).sample(repeats=4)["k"]
    assert 40_000 <= samples.calls_per_sample <= 50_000
    assert samples.seconds == pytest.approx([50e-9] * 3, rel=1e-12)
    assert (samples.clock, samples.stop_reason) == ("fake", "repeats")


def test_the_first_pass_is_kept_apart():
    second = 10**9
    samples = Scripted(k=[9 * second, 5 * second, second, 2 * second]).sample(repeats=3)["k"]
    assert (samples.first_pass, samples.seconds, samples.calls_per_sample) == (5, [1, 2], 1)


def test_kernels_of_a_group_run_in_turn():
    kernels = Scripted(a=[10**9], b=[10**9])
    kernels.sample(repeats=3)
    assert kernels.order == ["a", "b"] * 4


def test_an_interruption_does_not_end_calibration():
    delays = iter([0.05])
    assert calibrate(lambda calls: calls * 1e-6 + next(delays, 0)) >= 2000


@pytest.mark.parametrize(("overhead", "calls"), [(0, 25), (2e-5, 100), (1e-4, 200)])
def test_a_pairs_sample_is_short_unless_its_overhead_would_count(overhead, calls):
    assert fewest_calls(lambda n: overhead + n * 1e-5, 200) == pytest.approx(calls, abs=1)


@pytest.mark.parametrize(
    ("costs", "budget", "reason", "count"),
    [
        ([10**9], 1000, "steady", 20),
        ([10**9, 2 * 10**9], 1000, "sample-limit", 100),
        ([10**9], 10.5, "budget", 10),
        ([10**9], 0.01, "budget", 5),
    ],
)
def test_adaptive_sampling_stops_and_says_why(costs, budget, reason, count):
    samples = Scripted(k=costs).sample(budget=budget)["k"]
    assert (samples.stop_reason, len(samples.seconds)) == (reason, count)


def test_a_clock_that_asks_for_a_warm_up_is_calibrated_again_after_it():
    kernels = Scripted(k=[10**9] + [1000] * 10_000)  # The first call loads the kernel.
    clock = Clock("fake", lambda: kernels.time, warm_up_seconds=0.25)
    samples = sample_group(kernels, ["k"], StoppingRule(3, 1000), clock)["k"]
    assert samples.calls_per_sample >= 2000
    assert kernels.time > 1.25e9
