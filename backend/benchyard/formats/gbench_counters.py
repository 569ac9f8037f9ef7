"""The counters that a user asks to follow as series, and their units.

They are Google Benchmark's counters, and the further figures of Go, JMH and fio.
"""

from typing import NamedTuple

from benchyard.core.errors import quote
from benchyard.core.results import Result
from benchyard.core.text import is_printable
from benchyard.core.units import MAX_UNIT_LENGTH, SPELLINGS, Better, Unit, parse_unit, unit_of

SOURCE = "google-benchmark"
MAX_COUNTERS = 32
# The library's own counters, and the fields of its memory manager.
_UNITS = {
    "bytes_per_second": "B/s",
    "items_per_second": "items/s",
    "allocs_per_iter": "allocs/op",
    "max_bytes_used": "B",
    "total_allocated_bytes": "B",
    "net_heap_growth": "B",
    "iops": "IOPS",  # fio's.
    "gc.alloc.rate.norm": "B/op",  # JMH's.
}
_DIRECTIONS: dict[str, Better] = {"higher": "higher", "lower": "lower"}


class FollowedCounter(NamedTuple):
    name: str
    unit: Unit
    scale: float


def parse_counter(text: str) -> FollowedCounter:
    """Parses NAME[:higher|lower]. Raises ValueError.

    JSON does not say what a user's counter measures, so its name is its unit.
    """
    name, _, suffix = text.strip().rpartition(":")
    if not (better := _DIRECTIONS.get(suffix)):
        name = text.strip()
    if not (0 < len(name) <= MAX_UNIT_LENGTH and is_printable(name)):
        raise ValueError(f"a name takes 1 to {MAX_UNIT_LENGTH} characters; got {quote(name)}")
    spelling = _UNITS.get(name, name)
    if spelling in SPELLINGS and SPELLINGS[spelling][0].is_time:
        spelling = "count"  # A counter called `min` or `s` is not the time of a call.
    if not better and spelling not in SPELLINGS:
        raise ValueError(f"say which is better, as in {name}:lower or {name}:higher")
    return FollowedCounter(name, *parse_unit(spelling, better))


def is_counter(result: Result) -> bool:
    has_counters = result.source in (SOURCE, "go", "jmh", "fio")
    return has_counters and result.name.endswith("]") and not unit_of(result.metric).is_time
