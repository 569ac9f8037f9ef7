"""Replays launches from CUDA graphs, because Python launches small kernels slower than they run."""

import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

from benchyard_worker.kernels.cuda.module import Launch
from benchyard_worker.kernels.cuda.team import GpuTeam

FROM_GRAPHS, FROM_PYTHON = "from CUDA graphs", "from Python"  # For the `launches` detail.
_LAUNCHES_PER_GRAPH = 2048  # A graph always holds at least one whole call.
# No timed sample needs more. Checking very many cold copies can, and then runs without graphs.
_MAX_GRAPHS = 8


class GraphRunner:
    def __init__(
        self, team: GpuTeam, launches_of: Callable[[int], Sequence[Launch]], period: int = 1
    ) -> None:
        """`launches_of(index)` gives the launches of one call.

        The index cycles from 0 to `period` − 1, and carries on from one sample to the next.
        """
        self._team, self._launches_of, self._period = team, launches_of, period
        self._launches_per_call = len(launches_of(0))
        self._next_index = 0
        self._has_run = False
        self._may_capture = team.tuning.graphs
        self._graphs: dict[range, Any] = {}

    @classmethod
    def of(cls, team: GpuTeam, *launches: Launch) -> Self:
        """For calls that all make the same launches."""
        return cls(team, lambda index: launches)

    @contextmanager
    def staged(self, calls: int) -> Iterator[Callable[[], object]]:
        stream, chunks = self._team.stream, list(self._chunks(calls))
        # The first run uses no graph, so that no library loads its kernels during a capture.
        uses_graphs = False
        if self._has_run and self._launches_per_call:
            uses_graphs = self._prepare_graphs(set(chunks))
            self._team.launch_modes.add(FROM_GRAPHS if uses_graphs else FROM_PYTHON)
        self._has_run = True

        def run() -> None:
            for indices in chunks:
                if uses_graphs:
                    self._graphs[indices].launch(stream)
                else:
                    self._queue(indices)

        stream.synchronize()
        yield run
        stream.synchronize()

    def _prepare_graphs(self, chunks: set[range]) -> bool:
        if not self._may_capture or len(chunks) > _MAX_GRAPHS:
            return False
        cached = self._graphs
        try:
            self._graphs = {
                indices: cached.get(indices) or self._capture(indices) for indices in chunks
            }
        # If the capture was not to blame, the direct launches will raise again.
        except RuntimeError:
            traceback.print_exc()
            self._may_capture = False
        return self._may_capture

    def _chunks(self, calls: int) -> Iterable[range]:
        calls_per_graph = max(1, _LAUNCHES_PER_GRAPH // (self._launches_per_call or 1))
        for done in range(0, calls, calls_per_graph):
            indices = range(self._next_index, self._next_index + min(calls_per_graph, calls - done))
            self._next_index = indices.stop % self._period
            yield indices

    def _queue(self, indices: range) -> None:
        for index in indices:
            for launch in self._launches_of(index % self._period):
                launch()

    def _capture(self, indices: range) -> Any:
        stream = self._team.stream
        stream.begin_capture()
        try:
            self._queue(indices)
        finally:
            graph = stream.end_capture()
        graph.upload(stream)
        return graph
