"""What a node is (hardware), what it may use (capacity) and what it runs (environment)."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field

from benchyard.core.text import Label

CACHE_LINE_BYTES = 64
SHORT_NODE_ID_LENGTH = 6  # Tables show this much of an id where a host name is ambiguous.
# Many virtual machines, Arm servers and Apple's CPUs have a last-level cache that they do not
# report. It is taken to be this large, and never recorded as a fact.
UNREPORTED_L3_BYTES = 32 * 2**20

MAX_NUMA_NODE = 1023

Size = Annotated[int, Field(gt=0, lt=2**63)]
Count = Annotated[int, Field(gt=0, lt=2**31)]
Environment = Annotated[dict[Label, Label | None], Field(max_length=64)]


class Probed(BaseModel):
    """Facts read from a machine. A failed probe leaves None, which never counts as a change."""

    model_config = ConfigDict(frozen=True)

    def filled_from(self, earlier: Self) -> Self:
        """These facts, with the unknown ones taken from an earlier probe."""
        return earlier.model_copy(update={k: v for k, v in self if v is not None})

    def contradicts(self, earlier: Self) -> bool:
        return self.filled_from(earlier) != earlier.filled_from(self)


class Hardware(Probed):
    """What makes a hardware class: a node's CPUs, or a GPU's model."""

    architecture: Label | None = None
    cpu_model: Label | None = None
    # Hypervisors give several generations one name, such as "AMD EPYC"; this tells them apart.
    # On Arm it names the chip or the platform, since many share one core.
    cpu_signature: Label | None = None
    sockets: Count | None = None
    cores: Count | None = None
    gpu_model: Label | None = None

    @property
    def name(self) -> str:
        if self.gpu_model:
            return self.gpu_model
        name = self.cpu_model or f"Unknown {self.architecture or ''}".strip() + " CPU"
        if self.cpu_signature:
            name += f" ({self.cpu_signature})"
        if self.sockets and self.sockets > 1:
            name += f", {self.sockets} sockets"
        if self.cores:
            name += f", {self.cores} core{'s' * (self.cores > 1)}"
        return name


class Resources(Probed):
    threads: Count
    memory_bytes: Size
    # Each is the sum over the distinct data caches of the usable CPUs.
    last_level_cache_bytes: Size | None = None
    level1_cache_bytes: Size | None = None
    level2_cache_bytes: Size | None = None


class NumaNode(Resources):
    """The usable CPUs of one NUMA node, and all of its memory."""

    number: Annotated[int, Field(ge=0, le=MAX_NUMA_NODE)]


class Capacity(Resources):
    """What a job may use, within the worker's affinity and its container's limits."""

    blas_threads: Count | None = None  # The most threads that numpy's BLAS can run.
    machine_memory_bytes: Size | None = None  # Of the whole machine, whatever a job may use.
    numa_nodes: Annotated[tuple[NumaNode, ...], Field(max_length=MAX_NUMA_NODE + 1)] | None = None

    @property
    def numa_numbers(self) -> list[int]:
        return [node.number for node in self.numa_nodes or ()]

    def of_numa_node(self, number: int | str) -> "Capacity":
        """What a case may use that is confined to this NUMA node. Without such a node, all."""
        for node in self.numa_nodes or ():
            if node.number == number:
                own = node.model_dump(exclude={"number"})
                limits = {k: min(own[k], getattr(self, k)) for k in ("threads", "memory_bytes")}
                return self.model_copy(update=own | limits)
        return self

    @property
    def cache_bytes(self) -> int:
        return total_cache_bytes(self.last_level_cache_bytes, self.level2_cache_bytes)


def total_cache_bytes(last_level: int | None, level2: int | None) -> int:
    """The caches' total size. L2 is added, because the L3 of server CPUs does not duplicate it."""
    has_no_l3 = last_level == level2  # The last level that was reported is the L2 itself.
    level3 = UNREPORTED_L3_BYTES if last_level is None or has_no_l3 else last_level
    return (level2 or 0) + level3


SMALLEST_NODE = Capacity(threads=1, memory_bytes=1, last_level_cache_bytes=1)


class Gpu(Probed):
    """One GPU of a node."""

    name: Annotated[str, Field(pattern=r"^gpu[0-9]{1,4}$")]  # By NVML's index, as in nvidia-smi.
    uuid: Label
    model: Label
    memory_bytes: Size
    l2_cache_bytes: Size | None = None
    driver: Label | None = None
    cuda_version: Label | None = None  # The newest that the driver supports.

    @property
    def capacity(self) -> Capacity:
        """One thread of the host drives the GPU."""
        return Capacity(
            threads=1, memory_bytes=self.memory_bytes, last_level_cache_bytes=self.l2_cache_bytes
        )


class NodeRecord(BaseModel):
    """What a node was when it measured. Exports of version 0.1.0 give only the host name."""

    hostname: Label
    version: Label | None = None  # Of Benchyard.
    hardware: Hardware = Hardware()
    capacity: Capacity | None = None
    gpus: Annotated[list[Gpu], Field(max_length=64)] | None = None
