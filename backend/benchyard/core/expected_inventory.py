"""What a suite expects each node to be: its CPUs, its memory and its GPUs."""

import re
from collections.abc import Iterator
from typing import Annotated, NamedTuple

from pydantic import BaseModel, Field, StrictInt

from benchyard.core.errors import quote
from benchyard.core.expectations import Bound, parse_bound
from benchyard.core.machine import NodeRecord
from benchyard.core.text import Label, accepted_by
from benchyard.core.unit_formatting import format_bytes
from benchyard.core.units import bytes_in

# The firmware and the kernel keep some of the installed memory. One module of 24 is 4.2%.
_USABLE_MEMORY = (0.965, 1.02)
_VERSION = re.compile(r"(>=|≥)?\s*(\d{1,9}(?:\.\d{1,9}){0,3})")
LABELS = {
    **{"cpu_model": "CPU", "sockets": "sockets", "cores": "cores", "memory": "memory"},
    **{"gpu_count": "GPUs", "gpu_model": "GPU model", "driver": "driver"},
}


def _count_range(expected: int | str) -> tuple[float, float]:
    if isinstance(expected, int) or expected.isdecimal():
        return int(expected), int(expected)
    if (bound := parse_bound(expected)) and not bound.rest:
        return _range_of(bound, 1)
    raise ValueError(f'must be a whole number, or a bound such as ">= 8"; got {quote(expected)}')


def _memory_range(expected: str) -> tuple[float, float]:
    bound = parse_bound(expected) or parse_bound(f">= {expected}")
    if not bound or not (size := bytes_in(bound.rest)):
        raise ValueError(f'must look like "768 GiB" or ">= 750 GiB"; got {quote(expected)}')
    if parse_bound(expected):
        return _range_of(bound, size)
    # Memory is sold in powers of two, whether the label says GB or GiB.
    installed = bound.amount * (bytes_in(re.sub("(?i)i?b", "iB", bound.rest, count=1)) or size)
    return _USABLE_MEMORY[0] * installed, _USABLE_MEMORY[1] * installed


def _range_of(bound: Bound, scale: float) -> tuple[float, float]:
    return (bound.amount * scale, float("inf")) if bound.is_minimum else (0, bound.amount * scale)


def _driver_matches(expected: str, found: str) -> bool:
    if not (wanted := _VERSION.fullmatch(expected)):
        raise ValueError(f'must look like "550", "550.54.15" or ">= 550"; got {quote(expected)}')
    numbers, own = (list(map(int, re.findall(r"\d+", text))) for text in (wanted[2], found))
    return own >= numbers if wanted[1] else own[: len(numbers)] == numbers


def _model_matches(expected: str, found: str) -> bool:
    """Whole words of the name will do, so that A10 does not match A100."""
    wanted, own = (
        set(re.findall(r"\w+", re.sub(r"\((r|tm)\)", " ", text.casefold())))
        for text in (expected, found)
    )
    return bool(wanted) and wanted <= own


def _within(number: float, limits: tuple[float, float]) -> bool:
    return limits[0] <= number <= limits[1]


_Count = Annotated[Annotated[StrictInt, Field(ge=0)] | Label, accepted_by(_count_range)]
_Memory = Annotated[Label, accepted_by(_memory_range)]
_Driver = Annotated[Label, accepted_by(lambda expected: _driver_matches(expected, ""))]


class Mismatch(NamedTuple):
    label: str
    expected: str
    found: str | None  # None if the node did not report it.


class ExpectedInventory(BaseModel, extra="forbid"):
    cpu_model: Label | None = Field(
        None, description="Words that the CPU's name must contain, such as EPYC 9654."
    )
    sockets: _Count | None = None
    cores: _Count | None = Field(
        None, description="The number of physical cores, over all sockets."
    )
    memory: _Memory | None = Field(
        None,
        description="The installed memory, such as 768 GiB, or a bound on the usable memory, "
        "such as >= 750 GiB.",
    )
    gpu_count: _Count | None = None
    gpu_model: Label | None = None
    driver: _Driver | None = Field(None, description="The version of NVIDIA's driver.")
    nodes: Annotated[StrictInt, Field(ge=1)] | None = Field(
        None,
        description="How many nodes were delivered. If fewer were measured, the delivery does "
        "not pass.",
    )

    def given(self) -> dict[str, int | str]:
        return self.model_dump(exclude_none=True)

    def mismatches(self, node: NodeRecord) -> Iterator[Mismatch]:
        for name, label in LABELS.items():
            if (expected := getattr(self, name)) is None:
                continue
            for found in facts_of(node)[name]:
                if found is None or not _matches(name, expected, found):
                    yield Mismatch(label, str(expected), show_fact(name, found))


def _matches(name: str, expected: int | str, found: int | str) -> bool:
    if name == "memory":
        return _within(int(found), _memory_range(str(expected)))
    if isinstance(found, int):
        return _within(found, _count_range(expected))
    return (_driver_matches if name == "driver" else _model_matches)(str(expected), found)


def facts_of(node: NodeRecord) -> dict[str, list[int | str | None]]:
    """The distinct values of each fact. Only GPUs can have several."""
    hardware, capacity, gpus = node.hardware, node.capacity, node.gpus
    without_gpus = [None if gpus is None else "none"]
    return {
        "cpu_model": [hardware.cpu_model],
        "sockets": [hardware.sockets],
        "cores": [hardware.cores],
        "memory": [(capacity.machine_memory_bytes or capacity.memory_bytes) if capacity else None],
        "gpu_count": [None if gpus is None else len(gpus)],
        "gpu_model": [*dict.fromkeys(gpu.model for gpu in gpus or ())] or [*without_gpus],
        "driver": [*dict.fromkeys(gpu.driver for gpu in gpus or ())] or [*without_gpus],
    }


def show_fact(name: str, value: int | str | None) -> str | None:
    if value is None:
        return None
    return format_bytes(int(value), "MiB") if name == "memory" else str(value)
