"""Plants a change by giving side B more real work.

Two plugins run built-in kernels, but report their time in place of a rate. A layer with 2% more
inputs, or arrays with 5% more elements, is then that much slower.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from benchyard.core.catalogue.fully_connected import FULLY_CONNECTED
from benchyard.core.catalogue.stream import STREAM
from benchyard_worker.kernels import fully_connected, stream

TIMED_LAYER = replace(
    FULLY_CONNECTED, name="timed-layer", metric="seconds", prepare=fully_connected.prepare
)
TIMED_STREAM = replace(STREAM, name="timed-stream", metric="seconds", prepare=stream.prepare)
_ENTRY_POINTS = f"""[benchyard.workloads]
timed-layer = {__name__}:TIMED_LAYER
timed-stream = {__name__}:TIMED_STREAM
"""


class Planted(NamedTuple):
    workload: str
    shared: dict[str, Any]
    size_name: str
    size: int

    def params(self, extra: float) -> dict[str, Any]:
        """The parameters with this fraction more work, which is verified by counting it."""
        base, larger = (
            self.shared | {self.size_name: round(self.size * (1 + each))} for each in (0, extra)
        )
        counted = self._flops(larger) / self._flops(base) - 1
        assert abs(counted - extra) <= extra / 100, f"{counted:.3%} more work, not {extra:.3%}"
        return larger

    def _flops(self, params: dict[str, Any]) -> int:
        workload = TIMED_LAYER if self.workload == TIMED_LAYER.name else TIMED_STREAM
        (work,) = workload.parameters(**params).work().values()
        return work.flops or 0


def install(folder: Path) -> None:
    """With this folder on PYTHONPATH, Benchyard finds the plugins."""
    (metadata := folder / "planted-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: planted\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(_ENTRY_POINTS)
