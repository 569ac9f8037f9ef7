"""The peak arithmetic rate: the compute roof of a roofline."""

from pydantic import Field

from benchyard.core.parameters import Parameters, Work
from benchyard.core.precisions import LOW_PRECISIONS, AnyDtype
from benchyard.core.workload import ALL_BACKENDS, GPU_BACKEND, Workload

# A call is SIDE³ multiply-adds on each thread, which any vector width divides evenly.
SIDE = 384
# A call is the same on every GPU. It has so many threads that the last to finish do not matter.
GPU_THREADS = 2**22
GPU_MULTIPLY_ADDS = 2**15  # For each thread.
# In a low precision, a GPU's call is one product of SIDE × DEPTH by DEPTH × SIDE. It is so deep
# that writing the sums hardly counts.
GPU_PRODUCT_SIDE, GPU_PRODUCT_DEPTH = 2**13, 2**14


class PeakParameters(Parameters):
    dtype: AnyDtype = Field(
        "float32", title="Precision", description="The type of the numbers that are multiplied."
    )

    def array_bytes(self, cache_bytes: int) -> int:
        return (2 + 3 * int(self.threads)) * SIDE**2 * self.item_bytes

    def work(self) -> dict[str, Work]:
        return {"peak": Work(None, 2 * SIDE**3 * int(self.threads))}

    def gpu_work(self) -> dict[str, Work]:
        if self.dtype in LOW_PRECISIONS:
            return {"peak": Work(None, 2 * GPU_PRODUCT_SIDE**2 * GPU_PRODUCT_DEPTH)}
        return {"peak": Work(None, 2 * GPU_THREADS * GPU_MULTIPLY_ADDS)}

    def gpu_bytes(self, cache_bytes: int) -> int:
        if self.dtype in LOW_PRECISIONS:  # Two factors, and sums of four bytes.
            return GPU_PRODUCT_SIDE * (
                2 * GPU_PRODUCT_DEPTH * self.item_bytes + 4 * GPU_PRODUCT_SIDE
            )
        return GPU_THREADS * self.item_bytes

    def host_bytes(self) -> int:
        return 4 * GPU_THREADS * 8


PEAK = Workload(
    name="peak",
    title="Peak",
    description="Measures the highest arithmetic rate (FLOP/s), with fused multiply-adds that "
    "need no memory access.",
    parameters=PeakParameters,
    metric="flops",
    backends=ALL_BACKENDS,
    low_precisions=dict.fromkeys(("numba", GPU_BACKEND), tuple(LOW_PRECISIONS)),
)
