"""The table of units, and the formatting of values for display.

Values are always stored and sent in base units: seconds, bytes per second or FLOP per second.
Code that depends on a unit asks its row, as in `unit_of(metric).lower_is_better`, and never tests
the metric's name.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

Metric = Literal["bytes", "flops", "seconds"]  # The name of a row of the table.
ByteUnits = Literal["MB", "MiB"]  # Whether a display counts bytes in powers of 1000 or of 1024.
Scales = Mapping[str, float]  # Prefixes or spellings, each with its size in the base unit.
UNKNOWN = "–"

DECIMAL = {prefix: 1000.0**power for power, prefix in enumerate(["", *"KMGTP"])}
BINARY = {prefix: 1024.0**power for power, prefix in enumerate(["", *"KMGTP"])}
_SI_PREFIXES = {prefix.replace("K", "k"): size for prefix, size in DECIMAL.items()}
_IEC_PREFIXES = {prefix and f"{prefix}i": size for prefix, size in BINARY.items()}
_TIME_PREFIXES = {"": 1.0, "m": 1e-3, "u": 1e-6, "µ": 1e-6, "n": 1e-9, "p": 1e-12}


@dataclass(frozen=True)
class Unit:
    metric: Metric
    symbol: str
    better: Literal["higher", "lower"]
    kind: Literal["time", "rate"]  # As in the heading "Median rate".
    quantity: str  # As in "+5% bandwidth".
    plural: str  # As in "this series has rates in bytes".
    spellings: Scales  # What a user may write as the unit of a posted result.
    prefixes: Scales  # For display, from the smallest to the largest.
    binary_prefixes: Scales | None = None  # Used in their place when the user chooses MiB.

    @property
    def lower_is_better(self) -> bool:
        return self.better == "lower"

    @property
    def is_time(self) -> bool:
        """Whether a value is the duration of one call. Use `lower_is_better` for the direction."""
        return self.kind == "time"

    @cached_property  # Comparisons use it for each of many thousand results.
    def speed_exponent(self) -> int:
        """A value to this power is a speed, for which higher is always better."""
        return -1 if self.lower_is_better else 1

    def log_speed(self, value: float) -> float:
        return self.speed_exponent * math.log(value)

    def from_log_speed(self, log_speed: float) -> float:
        return math.exp(self.speed_exponent * log_speed)

    def sped_up(self, value: float, speedup: float) -> float:
        """What the value would be at `speedup` times the speed."""
        return value / speedup if self.lower_is_better else value * speedup

    def from_seconds(self, seconds: float, work: object) -> float | None:
        """The value for one call that took this long.

        `work` holds the call's amounts as the attributes `bytes` and `flops`. A rate is None if
        its amount is.
        """
        if self.is_time:
            return seconds
        amount: int | None = getattr(work, self.metric)
        return None if amount is None else amount / seconds


def _spellings(symbol: str, prefixes: Scales) -> dict[str, float]:
    return {prefix + symbol: size for prefix, size in prefixes.items()}


SECONDS = Unit(
    metric="seconds",
    symbol="s",
    better="lower",
    kind="time",
    quantity="time",
    plural="times",
    spellings=_spellings("s", _TIME_PREFIXES) | {"seconds": 1.0},
    prefixes={"n": 1e-9, "µ": 1e-6, "m": 1e-3, "": 1.0},
)
BYTES = Unit(
    metric="bytes",
    symbol="B/s",
    better="higher",
    kind="rate",
    quantity="bandwidth",
    plural="rates in bytes",
    spellings=_spellings("B/s", DECIMAL | _SI_PREFIXES | _IEC_PREFIXES),
    prefixes=_SI_PREFIXES,
    binary_prefixes=_IEC_PREFIXES,
)
FLOPS = Unit(
    metric="flops",
    symbol="FLOP/s",
    better="higher",
    kind="rate",
    quantity="FLOP/s",
    plural="rates in operations",
    spellings=_spellings("FLOP/s", DECIMAL | _SI_PREFIXES),
    prefixes=_SI_PREFIXES,
)
_UNITS = {unit.metric: unit for unit in (SECONDS, BYTES, FLOPS)}

# For example, "GB/s" is (BYTES, 1e9).
SPELLINGS = {
    spelling: (unit, size) for unit in _UNITS.values() for spelling, size in unit.spellings.items()
}
# Imported files have further spellings of times. The last four are the Greek letter mu, and what
# Windows consoles make of the micro sign.
SECONDS_IN = {
    **SECONDS.spellings,
    **{"nsec": 1e-9, "usec": 1e-6, "msec": 1e-3, "sec": 1.0, "secs": 1.0},
    **dict.fromkeys(("\u03bcs", "Âµs", "┬╡s", "┬Ás"), 1e-6),
}


def unit_of(metric: Metric) -> Unit:
    return _UNITS[metric]


def bytes_in(spelling: str) -> float | None:
    """The number of bytes in MB, MiB, MBytes, gibytes and the like. None for any other text."""
    if found := re.fullmatch(r"([kmgtp]?)(i?)b(?:ytes?)?", spelling, re.I):
        return (BINARY if found[2] else DECIMAL)[found[1].upper()]
    return None


def axis_scale(metric: Metric, largest: float, units: ByteUnits) -> tuple[float, str]:
    """The divisor and the label, such as "GB/s", for an axis that reaches this value."""
    unit = unit_of(metric)
    prefixes = (units == "MiB" and unit.binary_prefixes) or unit.prefixes
    fitting = (prefix for prefix in reversed([*prefixes]) if largest >= prefixes[prefix])
    prefix = next(fitting, next(iter(prefixes)))
    return prefixes[prefix], prefix + unit.symbol


def format_metric(metric: Metric, value: float | None, units: ByteUnits = "MB") -> str:
    if value is None:
        return UNKNOWN
    # The small factor makes a value that rounds to 1000 G appear as 1 T.
    divisor, label = axis_scale(metric, value * 1.00005, units)
    return f"{value / divisor:.4g} {label}"


def format_bytes(count: float | None, units: ByteUnits = "MB") -> str:
    return format_metric(BYTES.metric, count, units).removesuffix("/s")


def format_seconds(seconds: float | None) -> str:
    return format_metric(SECONDS.metric, seconds)


def format_duration(seconds: float) -> str:
    """Formats an estimated waiting time, rounded to two digits."""
    for size, unit in ((86_400, "days"), (3600, "hours"), (60, "min")):
        if seconds >= 1.5 * size:
            return f"{float(f'{seconds / size:.2g}'):g} {unit}"
    return f"{max(1, seconds):.0f} s"
