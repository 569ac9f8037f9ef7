"""STREAM: the order of the kernels and their checks, which are the same on every backend."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from benchyard.core.catalogue.stream import StreamParameters
from benchyard.core.measurements import Check
from benchyard.core.workload import GPU_BACKEND
from benchyard_worker.kernels.benchmark import Benchmark, Timeable, backend_module
from benchyard_worker.kernels.stream.arrays import Arrays
from benchyard_worker.kernels.stream.random_pass import check_on_random_arrays
from benchyard_worker.kernels.stream.replay import Replay
from benchyard_worker.kernels.team import Team


class Stream(Benchmark):
    def __init__(self, params: StreamParameters, arrays: Arrays, backend: Timeable) -> None:
        self._arrays = arrays
        self._backend = backend
        classic = [name for name in params.kernels if name != "nstream"]
        separate = [name for name in params.kernels if name == "nstream"]
        self.groups = [group for group in (classic, separate) if group]
        self._replay = Replay(arrays)

    @contextmanager
    def staged(self, name: str, calls: int) -> Iterator[Callable[[], object]]:
        # The arrays may be reset only between rounds, or the next kernel would read zeros.
        if any(name == group[0] for group in self.groups):
            self._replay.start_round(name, calls)
        with self._backend.staged(name, calls) as run:
            yield run
        self._replay.apply(name, calls)

    def check(self) -> dict[str, Check]:
        self._replay.compare_arrays()
        checks: dict[str, Check] = {}
        for name in (name for group in self.groups for name in group):
            on_random = check_on_random_arrays(name, self._arrays, self._backend)
            checks[name] = on_random.worse(self._replay.checks[name])
        return checks

    def details(self, name: str) -> dict[str, str | None]:
        return self._backend.details(name)


def prepare(params: StreamParameters, backend: str, team: Team) -> Benchmark:
    arrays = Arrays(params, team)
    stream: Benchmark = Stream(params, arrays, backend_module(__name__, backend).Kernels(arrays))
    if team.is_gpu:  # The transfers are the driver's work, and so the same on every backend.
        stream = backend_module(__name__, GPU_BACKEND).WithTransfers(stream, params, team)
    return stream
