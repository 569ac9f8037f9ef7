"""Times several ways of doing the same work, and picks the fastest, before measuring starts."""

from collections.abc import Sequence

from benchyard_worker.kernels.cuda.graphs import GraphRunner
from benchyard_worker.kernels.cuda.module import Launch
from benchyard_worker.kernels.cuda.stopwatch import Stopwatch
from benchyard_worker.kernels.cuda.team import GpuTeam

_TRIAL_SECONDS, _MAX_CALLS, _ROUNDS = 0.0005, 32, 3
# The first candidate within this factor of the fastest wins. Noise then does not decide between
# near equals, and every process makes the same choice.
_TIE_FACTOR = 1.02


def pick_fastest(team: GpuTeam, candidates: Sequence[Sequence[Launch]]) -> int:
    """Return the index of the fastest sequence of launches."""
    if len(candidates) == 1:
        return 0
    stopwatch = Stopwatch()
    trials = [GraphRunner.of(team, *candidate) for candidate in candidates]

    def seconds(trial: GraphRunner, calls: int) -> float:
        with trial.staged(calls) as run:
            return stopwatch.seconds(run)

    for trial in trials:
        seconds(trial, 1)  # The first call loads the kernel.
    calls = min(_MAX_CALLS, 1 + int(_TRIAL_SECONDS / seconds(trials[0], 1)))
    rounds = [[seconds(trial, calls) for trial in trials] for _ in range(_ROUNDS)]
    times = [min(each) for each in zip(*rounds, strict=True)]
    return next(index for index, time in enumerate(times) if time <= _TIE_FACTOR * min(times))
