"""The compute roof."""

from benchyard.core.parameters import Parameters, Work
from benchyard.core.workload import Workload

# A call is SIDE³ multiply-adds on each thread: a whole number of rounds for any vector width.
SIDE = 384


class PeakParameters(Parameters):
    def array_bytes(self, cache_bytes: int) -> int:
        return (2 + 3 * int(self.threads)) * SIDE**2 * self.item_bytes

    def work(self) -> dict[str, Work]:
        return {"peak": Work(None, 2 * SIDE**3 * int(self.threads))}


PEAK = Workload(
    name="peak",
    title="Peak",
    description="Fused multiply-adds that never leave the registers: the compute roof.",
    parameters=PeakParameters,
    metric="flops",
)
