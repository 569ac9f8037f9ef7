"""A fully-connected layer, after XNNPACK's operator benchmark."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from benchyard.core.errors import BadInput
from benchyard.core.machine import Capacity
from benchyard.core.parameters import NUMBER, Integer, Parameters, Tf32, Work
from benchyard.core.precisions import LOW_PRECISIONS, AnyDtype
from benchyard.core.workload import ALL_BACKENDS, GPU_BACKEND, TORCH, Workload

Bound = Annotated[float, Field(ge=-1e30, le=1e30), NUMBER] | Literal["none"]
MAX_TRANSPOSED_INPUT_BYTES = 2**22  # A thread may pack this much input in place of the weights.
MAX_PARTIAL_SUMS_BYTES = 2**20  # Of one thread, in a low precision.
_GPU_SUMS_BYTES = 2**26
_WIDEST_VECTOR_BYTES = 64
# Caches do not evict strictly by age, so they keep a part of data that is only a little too large.
# `python -m benchmarks.cold` shows how many times larger it must be.
COLD_ROTATION = 8
_MIN_AUTO_ROTATION = 2
MAX_INT8_INPUTS = 130_000  # So many products of -128 and -128, and a bias, still fit an int32.


class FullyConnectedParameters(Parameters):
    dtype: AnyDtype = Field(
        "float32",
        title="Precision",
        description="The number type of the input, the weights and the output. bfloat16 and "
        "float16 "
        "are summed in float32, and int8 is summed in int32.",
    )
    batch: Integer = Field(196, ge=1, le=2**32, description="The number of rows of the input.")
    inputs: Integer = Field(512, ge=1, le=2**20, description="The number of columns of the input.")
    outputs: Integer = Field(
        512, ge=1, le=2**24, description="The number of columns of the output."
    )
    weights: Literal["packed", "dynamic"] = Field(
        "packed",
        description="With 'packed', the weights are rearranged for the kernel once, before timing. "
        "With 'dynamic', any rearranging happens in every call, and is timed.",
    )
    cache: Literal["cold", "warm"] = Field(
        "cold",
        description="With 'cold', calls cycle through many copies of the weights, bias and output, "
        "so these come from main memory. With 'warm', one copy stays in the cache if it fits.",
    )
    rotation: Annotated[int, Field(ge=1, le=256), NUMBER] | Literal["auto"] = Field(
        "auto",
        description="With cache=cold, the copies together are this many times the size of the "
        "caches. "
        f"'auto' is {COLD_ROTATION}, or less if that would take over half the memory.",
    )
    clamp_min: Bound = Field(
        "none", title="Lowest output", description="Smaller outputs are raised to this value."
    )
    clamp_max: Bound = Field(
        "none", title="Highest output", description="Larger outputs are lowered to this value."
    )
    tf32: Tf32 = False

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        if self.bounds and self.bounds[0] > self.bounds[1]:
            raise BadInput.at("params.clamp_min", f"must not exceed clamp_max, {self.clamp_max}")
        if self.dtype == "int8":
            if self.inputs > MAX_INT8_INPUTS:
                reason = "since the sums would overflow 32 bits"
                raise BadInput.at(
                    "params.inputs", f"must be at most {MAX_INT8_INPUTS} for int8, {reason}"
                )
            for name in ("clamp_min", "clamp_max"):
                if getattr(self, name) not in ("none", *range(-128, 128)):
                    raise BadInput.at(
                        f"params.{name}", "must be a whole number from -128 to 127 for int8"
                    )
        return self

    @property
    def bounds(self) -> tuple[float, float] | None:
        if self.clamp_min == self.clamp_max == "none":
            return None
        low = -math.inf if self.clamp_min == "none" else self.clamp_min
        return low, math.inf if self.clamp_max == "none" else self.clamp_max

    @property
    def copy_bytes(self) -> int:
        """The size of one copy of the weights, the bias and the output."""
        bias_bytes = max(4, self.item_bytes)  # A bias has the type of the sums.
        return ((self.inputs + self.batch) * self.item_bytes + bias_bytes) * self.outputs

    def resolve(self, capacity: Capacity) -> Self:
        """Also resolve `rotation`, which keeps cold series apart from those of version 0.1.0.

        Those have no `rotation`, and cycled through too little data to be really cold.
        """
        rotation = self.cache_multiple
        # A small virtual machine may report the whole cache of its host.
        while (
            self.rotation == "auto"
            and rotation > _MIN_AUTO_ROTATION
            and rotation * capacity.cache_bytes > capacity.memory_bytes // 2
        ):
            rotation //= 2
        return super().resolve(capacity).model_copy(update={"rotation": rotation or "auto"})

    @property
    def cache_multiple(self) -> int:
        """How many times the copies fill the caches."""
        if self.cache == "warm":
            return 0
        return COLD_ROTATION if self.rotation == "auto" else self.rotation

    def array_bytes(self, cache_bytes: int) -> int:
        padded = self.copy_bytes + (self.inputs + 3) * _WIDEST_VECTOR_BYTES
        copies = padded + (self.cache == "cold") * padded + self.cache_multiple * cache_bytes
        if self.dtype in LOW_PRECISIONS:  # Rows are padded, and partial sums have 32 bits.
            copies += 4 * (self.batch + self.outputs) + 8 * self.outputs
            copies += int(self.threads) * MAX_PARTIAL_SUMS_BYTES
        if self.weights == "dynamic":
            copies += min(padded, int(self.threads) * MAX_TRANSPOSED_INPUT_BYTES)
        return self.host_bytes() + copies

    def gpu_bytes(self, cache_bytes: int) -> int:
        if self.dtype not in LOW_PRECISIONS:
            return self.array_bytes(cache_bytes)
        row_padding = 16 * 3 * (self.batch + self.outputs)
        return self.array_bytes(cache_bytes) + row_padding + _GPU_SUMS_BYTES

    def host_bytes(self) -> int:
        """The input and the original weights. A CPU case holds them too."""
        return (self.batch + self.outputs) * self.inputs * self.item_bytes

    def torch_bytes(self) -> int:
        """A low precision may pass through a whole output in int32 and one in float32."""
        return 8 * self.batch * self.outputs * (self.dtype in LOW_PRECISIONS)

    def work(self) -> dict[str, Work]:
        moved = self.copy_bytes + self.batch * self.inputs * self.item_bytes
        return {"fully-connected": Work(moved, 2 * self.batch * self.inputs * self.outputs)}


FULLY_CONNECTED = Workload(
    name="fully-connected",
    title="Fully connected",
    description="Measures one dense layer of a neural network, y = x·Wᵀ + bias. It is modelled on "
    "XNNPACK's operator benchmark.",
    parameters=FullyConnectedParameters,
    metric="flops",
    backends=(*ALL_BACKENDS, TORCH),
    uses_blas_threads=True,
    low_precisions=dict.fromkeys(("numba", GPU_BACKEND, TORCH), tuple(LOW_PRECISIONS)),
)
