"""Picks the fastest of several ways to do the same work, before anything is measured."""

from collections.abc import Sequence

from benchyard_worker.kernels.cuda.graphs import GraphRunner
from benchyard_worker.kernels.cuda.module import Launch
from benchyard_worker.kernels.cuda.stopwatch import Stopwatch
from benchyard_worker.kernels.cuda.team import GpuTeam

_TRIAL_SECONDS, _MOST_CALLS, _ROUNDS = 0.0005, 32, 3
# The earliest way within this factor of the fastest wins, so that noise does not decide
# between near equals, and every process makes the same choice.
_NEAR_ENOUGH = 1.02


def fastest(card: GpuTeam, ways: Sequence[Sequence[Launch]]) -> int:
    """Its index."""
    stopwatch = Stopwatch()
    trials = [GraphRunner.of(card, *way) for way in ways]

    def seconds(trial: GraphRunner, calls: int) -> float:
        with trial.staged(calls) as run:
            return stopwatch.seconds(run)

    for trial in trials:
        seconds(trial, 1)  # The first call loads the kernel.
    calls = min(_MOST_CALLS, 1 + int(_TRIAL_SECONDS / seconds(trials[0], 1)))
    rounds = [[seconds(trial, calls) for trial in trials] for _ in range(_ROUNDS)]
    times = [min(each) for each in zip(*rounds, strict=True)]
    return next(index for index, time in enumerate(times) if time <= _NEAR_ENOUGH * min(times))
