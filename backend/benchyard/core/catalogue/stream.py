"""Memory bandwidth, after BabelStream."""

from typing import Annotated, Literal, NamedTuple, Self, get_args

from pydantic import Field, field_validator

from benchyard.core.machine import Capacity
from benchyard.core.parameters import (
    HALVES_NEED_TORCH,
    NUMBER,
    PROCESS_OVERHEAD_BYTES,
    Parameters,
    Work,
)
from benchyard.core.precisions import HALF_PRECISIONS, FloatDtype
from benchyard.core.text import split_values
from benchyard.core.workload import ALL_BACKENDS, TORCH, Workload

KernelName = Literal["copy", "mul", "add", "triad", "dot", "nstream"]


class Kernel(NamedTuple):
    reads: str  # One letter for each array.
    writes: str
    flops: int  # For each element.

    @property
    def arrays(self) -> set[str]:
        return set(self.reads + self.writes)


KERNELS: dict[str, Kernel] = {
    "copy": Kernel(reads="a", writes="c", flops=0),
    "mul": Kernel(reads="c", writes="b", flops=1),
    "add": Kernel(reads="ab", writes="c", flops=1),
    "triad": Kernel(reads="bc", writes="a", flops=2),
    "dot": Kernel(reads="ab", writes="", flops=2),
    "nstream": Kernel(reads="abc", writes="a", flops=3),
}

# A GPU has two more results: copies between the GPU and page-locked host memory.
TRANSFERS = ("host-to-device", "device-to-host")
_MAX_TRANSFER_BYTES = 2**28

_DEFAULT_ELEMENTS = 2**25
_MIN_AUTO_ELEMENTS = 2**16


class StreamParameters(Parameters):
    elements: Annotated[int, Field(ge=1, le=2**40), NUMBER] | Literal["auto"] = Field(
        "auto",
        description="The length of each array, such as 1000000 or 2^25. "
        "'auto' makes the arrays much larger than the node's caches.",
    )
    kernels: tuple[KernelName, ...] = Field(
        get_args(KernelName), min_length=1, description="The kernels to run, such as triad,dot."
    )
    dtype: FloatDtype = Field("float64", title="Precision", description=HALVES_NEED_TORCH)

    @field_validator("kernels", mode="before")
    @classmethod
    def _read_names(cls, value: object) -> object:
        if value in ("all", ["all"]):
            return tuple(KERNELS)
        return split_values(value) if isinstance(value, str) else value

    @field_validator("kernels")
    @classmethod
    def _in_running_order(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name for name in KERNELS if name in names)

    @property
    def arrays(self) -> list[str]:
        """The arrays that the chosen kernels touch; no other is allocated."""
        return sorted({array for name in self.kernels for array in KERNELS[name].arrays})

    def resolve(self, capacity: Capacity) -> Self:
        resolved = super().resolve(capacity)
        if self.elements != "auto":
            return resolved
        return resolved.model_copy(update={"elements": self._auto_elements(capacity)})

    def _auto_elements(self, capacity: Capacity) -> int:
        beyond_cache = 4 * (capacity.last_level_cache_bytes or 0) // self.item_bytes
        elements = max(_DEFAULT_ELEMENTS, beyond_cache)
        # Halving, not filling the memory exactly, keeps the size (and so the series) the same
        # when a reboot changes the total by a few pages. A quarter is left for the system.
        usable_bytes = capacity.memory_bytes * 3 // 4 - PROCESS_OVERHEAD_BYTES
        bytes_per_element = len(self.arrays) * self.item_bytes
        while elements > _MIN_AUTO_ELEMENTS and elements * bytes_per_element > usable_bytes:
            elements //= 2
        return elements

    def array_bytes(self, cache_bytes: int) -> int:
        return len(self.arrays) * int(self.elements) * self.item_bytes

    def work(self) -> dict[str, Work]:
        elements = int(self.elements)
        one_array = elements * self.item_bytes
        return {
            name: Work(
                bytes=len(kernel.reads + kernel.writes) * one_array,
                flops=kernel.flops * elements,
                footprint_bytes=len(kernel.arrays) * one_array,
            )
            for name, kernel in KERNELS.items()
            if name in self.kernels
        }

    @property
    def transfer_bytes(self) -> int:
        return min(int(self.elements) * self.item_bytes, _MAX_TRANSFER_BYTES)

    def gpu_work(self) -> dict[str, Work]:
        return self.work() | dict.fromkeys(TRANSFERS, Work(self.transfer_bytes, None))

    def gpu_bytes(self, cache_bytes: int) -> int:
        return self.array_bytes(cache_bytes) + self.transfer_bytes

    def host_bytes(self) -> int:
        return 3 * self.transfer_bytes


STREAM = Workload(
    name="stream",
    title="STREAM",
    description="Measures memory bandwidth with the kernels copy, mul, add, triad, dot and "
    "nstream. "
    "It is modelled on BabelStream.",
    parameters=StreamParameters,
    metric="bytes",
    backends=(*ALL_BACKENDS, TORCH),
    low_precisions={TORCH: HALF_PRECISIONS},
    headline="min",
)
