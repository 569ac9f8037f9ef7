"""Stages calls as CUDA graphs. Python takes longer to launch a small kernel than it runs."""

import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

from benchyard_worker.kernels.cuda.module import Launch
from benchyard_worker.kernels.cuda.team import GpuTeam

_LAUNCHES_PER_GRAPH = 2048  # Or those of one call, if that is more.
_MOST_GRAPHS = 8  # No sample needs more. A check of countless copies does, and is not timed.


class GraphRunner:
    def __init__(
        self, card: GpuTeam, launches_of: Callable[[int], Sequence[Launch]], period: int = 1
    ) -> None:
        """Calls take turns from 0 to `period` − 1, and carry on from one sample to the next."""
        self._card, self._launches_of, self._period = card, launches_of, period
        self._launches = len(launches_of(0))
        self._turn = 0
        self._has_run = False
        self._may_capture = card.tuning.graphs
        self._graphs: dict[range, Any] = {}

    @classmethod
    def of(cls, card: GpuTeam, *launches: Launch) -> Self:
        return cls(card, lambda turn: launches)

    @contextmanager
    def staged(self, calls: int) -> Iterator[Callable[[], object]]:
        stream, pieces = self._card.stream, list(self._pieces(calls))
        # The first run is direct, so that no library loads its kernels during a capture.
        uses_graphs = False
        if self._has_run and self._launches:
            uses_graphs = self._prepare_graphs(set(pieces))
            self._card.launch_forms.add("from CUDA graphs" if uses_graphs else "from Python")
        self._has_run = True

        def run() -> None:
            for turns in pieces:
                if uses_graphs:
                    self._graphs[turns].launch(stream)
                else:
                    self._queue(turns)

        stream.synchronize()
        yield run
        stream.synchronize()

    def _prepare_graphs(self, pieces: set[range]) -> bool:
        if not self._may_capture or len(pieces) > _MOST_GRAPHS:
            return False
        kept = self._graphs
        try:
            self._graphs = {turns: kept.get(turns) or self._capture(turns) for turns in pieces}
        except RuntimeError:  # A fault that is not the capture's returns with the direct launches.
            traceback.print_exc()
            self._may_capture = False
        return self._may_capture

    def _pieces(self, calls: int) -> Iterable[range]:
        most = max(1, _LAUNCHES_PER_GRAPH // (self._launches or 1))
        for done in range(0, calls, most):
            turns = range(self._turn, self._turn + min(most, calls - done))
            self._turn = turns.stop % self._period
            yield turns

    def _queue(self, turns: range) -> None:
        for turn in turns:
            for launch in self._launches_of(turn % self._period):
                launch()

    def _capture(self, turns: range) -> Any:
        stream = self._card.stream
        stream.begin_capture()
        try:
            self._queue(turns)
        finally:
            graph = stream.end_capture()
        graph.upload(stream)
        return graph
