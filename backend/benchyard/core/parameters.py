"""The parameters that every workload has, and the base of each workload's own model."""

import re
from abc import abstractmethod
from decimal import Decimal
from typing import Annotated, Any, Final, Literal, NamedTuple, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from benchyard.core.machine import MAX_NUMA_NODE, Capacity
from benchyard.core.precisions import PRECISIONS, Dtype

# A measuring process needs this beside its arrays, for Python, numpy, the compiler and checks.
PROCESS_OVERHEAD_BYTES = 300_000_000
# The controls set how long and how often a case is measured, and not what is measured.
CONTROLS = ("repeats", "processes", "budget")

UNCONFINED: Final = "none"
EACH_NUMA_NODE = "each"

_POWER = re.compile(r"(\d{1,2})(?:\^|\*\*)(\d{1,2})")
_EXPONENT = re.compile(r"\d{1,20}(\.\d{1,20})?[eE]\+?\d{1,2}")


def _read_number(value: object) -> object:
    """Accept sizes such as 2^25 and 1e6. Refuse booleans, which would pass for 0 and 1."""
    if isinstance(value, bool):
        raise ValueError("not a number")
    if isinstance(value, str):
        if power := _POWER.fullmatch(value.strip()):
            return int(power[1]) ** int(power[2])
        if _EXPONENT.fullmatch(value.strip()):
            return Decimal(value)
    return value


NUMBER = BeforeValidator(_read_number)
Integer = Annotated[int, NUMBER]
Tf32 = Annotated[
    bool,
    Field(
        title="TF32",
        description="Use TF32 on a GPU: faster float32 products, with 10 bits of mantissa.",
    ),
]

# The help for `dtype` in a workload whose 16-bit precisions only torch has.
HALVES_NEED_TORCH = "The data type to compute with. bfloat16 and float16 need the backend torch."


class Work(NamedTuple):
    """The useful work of one call by the workload's formula, whatever a backend really does."""

    bytes: int | None
    flops: int | None
    footprint_bytes: int = 0  # The data's size, for a result that measures memory bandwidth.


class Parameters(BaseModel):
    """The form, the OpenAPI schema, the CLI's help and validation all derive from this model."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    dtype: Dtype = Field("float32", title="Precision", description="The data type to compute with.")
    threads: Annotated[int, Field(ge=1, le=4096), NUMBER] | Literal["all"] = Field(
        "all",
        description="How many threads to use. Each is pinned to its own CPU. "
        "'all' uses every CPU that the worker may use.",
    )
    numa: Annotated[int, Field(ge=0, le=MAX_NUMA_NODE), NUMBER] | Literal["none", "each"] = Field(
        UNCONFINED,
        title="NUMA node",
        description="Keep the threads and their memory on this NUMA node, such as 0. "
        "'each' makes one job for each NUMA node.",
        exclude_if=lambda value: value == UNCONFINED,  # Other results keep their stored form.
    )
    repeats: Annotated[int, Field(ge=2, le=10_000), NUMBER] | Literal["auto"] = Field(
        "auto",
        description="How many times each process runs the benchmark. The first time is a "
        "warm-up, and is not counted. 'auto' stops when the median is steady.",
    )
    processes: Integer = Field(
        3,
        ge=1,
        le=20,
        description="How many separate processes repeat the measurement. "
        "Error bars need two or more.",
    )
    budget: Annotated[float, Field(ge=0.01, le=600), NUMBER] = Field(
        3.0,
        title="Time budget",
        description="With repeats=auto, each process stops measuring a group of kernels "
        "after this many seconds.",
    )

    @property
    def item_bytes(self) -> int:
        return PRECISIONS[self.dtype].item_bytes

    @property
    def uses_tf32(self) -> bool:
        return getattr(self, "tf32", False)

    def resolve(self, capacity: Capacity) -> Self:
        """Replace every value that depends on the node, such as 'all', by a number."""
        if self.threads == "all":
            return self.model_copy(update={"threads": capacity.threads})
        return self

    @abstractmethod
    def array_bytes(self, cache_bytes: int) -> int:
        """The memory that the resolved case allocates, under caches of this total size."""

    @abstractmethod
    def work(self) -> dict[str, Work]:
        """The work of one call, for each result of the resolved case, in order."""

    def gpu_work(self) -> dict[str, Work]:
        return self.work()

    def gpu_bytes(self, cache_bytes: int) -> int:
        """The memory that the resolved case allocates on a GPU whose L2 cache has this size."""
        return self.array_bytes(cache_bytes)

    def host_bytes(self) -> int:
        """The host memory that a GPU case allocates, for inputs and checks."""
        return self.array_bytes(0)

    def torch_bytes(self) -> int:
        """What torch allocates on the device beside the case's arrays, such as its outputs."""
        return 0

    def measured_values(self) -> dict[str, Any]:
        """The values that say what is measured: all but the controls."""
        return self.model_dump(mode="json", exclude=set(CONTROLS))
