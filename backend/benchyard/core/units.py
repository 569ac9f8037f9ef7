"""The table of units.

Values are always stored and sent in base units, such as seconds, bytes or bytes per second.
Code that depends on a unit asks its row, as in `unit_of(metric).lower_is_better`, and never tests
the metric's name.

A *metric* names a base unit together with the direction that is better. The three that Benchyard
measures itself are `seconds`, `bytes` (per second) and `flops` (per second). Every other metric is
a symbol and a direction, such as `tokens/s:higher` or `B:lower`, so it needs no database to decode.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Annotated, Any, Literal, get_args

from benchyard.core.errors import BadInput, quote

MAX_UNIT_LENGTH = 64


class _MetricValidator:
    """Works like pydantic's `AfterValidator`, but the CLI can start without importing pydantic."""

    def __get_pydantic_core_schema__(self, source: type, handler: Any) -> Any:
        from pydantic_core.core_schema import no_info_after_validator_function

        return no_info_after_validator_function(lambda text: unit_of(text).metric, handler(source))


Metric = Annotated[str, _MetricValidator()]
WorkloadMetric = Literal["bytes", "flops", "seconds"]  # What Benchyard can measure itself.
Better = Literal["higher", "lower"]
Scales = Mapping[str, float]  # Prefixes or spellings, each with its size in the base unit.

DECIMAL = {prefix: 1000.0**power for power, prefix in enumerate(["", *"KMGTP"])}
BINARY = {prefix: 1024.0**power for power, prefix in enumerate(["", *"KMGTP"])}
_SI_PREFIXES = {prefix.replace("K", "k"): size for prefix, size in DECIMAL.items()}
_IEC_PREFIXES = {prefix and f"{prefix}i": size for prefix, size in BINARY.items()}
_TIME_PREFIXES = {"": 1.0, "m": 1e-3, "u": 1e-6, "µ": 1e-6, "n": 1e-9, "p": 1e-12}
_SMALL_AND_LARGE_PREFIXES = {"n": 1e-9, "µ": 1e-6, "m": 1e-3, **_SI_PREFIXES}
# Zero has no logarithm, so statistics use this number for it. It is far below any other value.
ZERO_SUBSTITUTE = 1e-36


@dataclass(frozen=True)
class Unit:
    metric: Metric
    symbol: str
    better: Better
    kind: Literal["time", "rate", "value"]  # As in the heading "Median rate".
    quantity: str  # As in "+5% bandwidth".
    plural: str  # As in "this series has rates in bytes".
    spellings: Scales  # What a user may write as the unit of a posted result.
    # For display, from the smallest to the largest. A unit that is a word has none.
    prefixes: Scales = field(default_factory=dict)
    binary_prefixes: Scales | None = None  # Used in their place when the user chooses MiB.

    @property
    def lower_is_better(self) -> bool:
        return self.better == "lower"

    @property
    def is_time(self) -> bool:
        """Whether a value is the duration of one call. Use `lower_is_better` for the direction."""
        return self.kind == "time"

    @property
    def is_speed(self) -> bool:
        """Whether a worse value means slower. Other units, such as counts, may be free of noise."""
        return self.kind != "value"

    @property
    def worse_word(self) -> str:
        return "slower" if self.is_speed else "worse"

    @property
    def better_word(self) -> str:
        return "faster" if self.is_speed else "better"

    @cached_property  # Comparisons use it for each of many thousand results.
    def speed_exponent(self) -> int:
        """A value to this power is a speed, for which higher is always better."""
        return -1 if self.lower_is_better else 1

    def log_speed(self, value: float) -> float:
        """It is finite even for zero. Use `speedup` for a ratio that users see."""
        return self.speed_exponent * math.log(value or ZERO_SUBSTITUTE)

    def from_log_speed(self, log_speed: float) -> float:
        value = math.exp(self.speed_exponent * log_speed)
        if self.is_time:
            return value
        # Rounding removes the logarithm's error, so that a count of 1000 comes back as 1000.
        return 0.0 if value < 1000 * ZERO_SUBSTITUTE else float(f"{value:.13g}")

    def speedup(self, baseline: float, value: float) -> float | None:
        """How many times better the value is. None if only one of the two is zero."""
        if not (baseline and value):
            return 1.0 if baseline == value else None
        return baseline / value if self.lower_is_better else value / baseline

    def is_worse(self, before: float, after: float) -> bool:
        return after > before if self.lower_is_better else after < before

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
        amount: int | None = getattr(work, self.metric, None)
        return None if amount is None else amount / seconds


def _spellings(symbol: str, prefixes: Scales) -> dict[str, float]:
    return {prefix + symbol: size for prefix, size in prefixes.items()}


def _with_large_prefixes(*symbols: str) -> dict[str, float]:
    """For "ops/s" these are "ops/s", "kops/s", "k ops/s", "Mops/sec" and so on."""
    return {
        f"{prefix}{space}{spelling}".strip(): size
        for symbol in symbols
        for spelling in (symbol, re.sub("/s$", "/sec", symbol))
        for prefix, size in (DECIMAL | _SI_PREFIXES).items()
        for space in ("", " ")
    }


def _rate(symbol: str, *other_symbols: str) -> Unit:
    spellings = _with_large_prefixes(symbol, *other_symbols)
    plural = f"rates in {symbol}"
    return Unit(f"{symbol}:higher", symbol, "higher", "rate", symbol, plural, spellings)


def _cost(symbol: str, quantity: str, spellings: Scales, prefixes: Scales | None = None) -> Unit:
    """A unit that is no speed, and of which less is better."""
    plural = f"values in {symbol} (lower is better)"
    return Unit(
        f"{symbol}:lower", symbol, "lower", "value", quantity, plural, spellings, prefixes or {}
    )


SECONDS = Unit(
    metric="seconds",
    symbol="s",
    better="lower",
    kind="time",
    quantity="time",
    plural="times",
    spellings={
        **_spellings("s", _TIME_PREFIXES),
        **_spellings("s/op", _TIME_PREFIXES),
        **_spellings("sec", _TIME_PREFIXES),
        **_spellings("seconds", {"": 1.0, "milli": 1e-3, "micro": 1e-6, "nano": 1e-9}),
        **{"\u03bcs": 1e-6, "secs": 1.0, "min": 60.0, "minutes": 60.0, "hours": 3600.0},
    },
    prefixes={"n": 1e-9, "µ": 1e-6, "m": 1e-3, "": 1.0},
)
BYTES = Unit(
    metric="bytes",
    symbol="B/s",
    better="higher",
    kind="rate",
    quantity="bandwidth",
    plural="rates in bytes",
    spellings=_spellings("B/s", DECIMAL | _SI_PREFIXES | _IEC_PREFIXES) | {"bytes/s": 1.0},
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
    spellings=_with_large_prefixes("FLOP/s", "FLOPS"),
    prefixes=_SI_PREFIXES,
)
MEMORY = replace(
    _cost(
        "B",
        "size",
        _spellings("B", DECIMAL | _SI_PREFIXES | _IEC_PREFIXES)
        | _spellings("bytes", {"": 1.0, "kilo": 1e3, "mega": 1e6, "giga": 1e9})
        | {"byte": 1.0, "Bytes": 1.0, "B/op": 1.0},
        _SI_PREFIXES,
    ),
    binary_prefixes=_IEC_PREFIXES,
)
# Each of these implies its direction. A unit that does not, such as `count`, `%` or `errors/s`,
# needs no row, because it works like a user's own unit.
_TABLE = (
    SECONDS,
    BYTES,
    FLOPS,
    MEMORY,
    _rate("ops/s", "op/s", "OP/s", "operations/s"),
    _rate("tokens/s", "token/s", "tok/s"),
    _rate("items/s"),
    _rate("iterations/s", "it/s", "iter/s"),
    _rate("requests/s", "req/s", "rps", "RPS"),
    _rate("queries/s", "qps", "QPS"),
    _rate("samples/s"),
    _rate("images/s", "img/s"),
    _rate("frames/s", "fps", "FPS"),
    _rate("IOPS"),
    replace(_rate("bit/s", "bits/s", "bps"), prefixes=_SI_PREFIXES),
    _cost(
        "W",
        "power",
        _spellings("W", _SMALL_AND_LARGE_PREFIXES) | {"uW": 1e-6, "watt": 1.0, "watts": 1.0},
        _SMALL_AND_LARGE_PREFIXES,
    ),
    _cost(
        "J",
        "energy",
        _spellings("J", _SMALL_AND_LARGE_PREFIXES)
        | {"uJ": 1e-6, "joule": 1.0, "joules": 1.0, "Wh": 3600.0, "kWh": 3.6e6},
        _SMALL_AND_LARGE_PREFIXES,
    ),
    _cost("allocs/op", "allocations", {"allocs/op": 1.0}),
)
_BY_METRIC = {unit.metric: unit for unit in _TABLE}
_BY_SYMBOL = {unit.symbol: unit for unit in _TABLE}

# For example, "GB/s" is (BYTES, 1e9).
SPELLINGS = {spelling: (unit, size) for unit in _TABLE for spelling, size in unit.spellings.items()}
# The spellings of times in imported files. The last four are the Greek letter mu, and what
# Windows consoles make of the micro sign.
SECONDS_IN = {
    **_spellings("s", _TIME_PREFIXES),
    **{"nsec": 1e-9, "usec": 1e-6, "msec": 1e-3, "sec": 1.0, "secs": 1.0, "seconds": 1.0},
    **dict.fromkeys(("\u03bcs", "Âµs", "┬╡s", "┬Ás"), 1e-6),
}


def unit_of(metric: Metric) -> Unit:
    """Raises ValueError if the text is no metric."""
    return _BY_METRIC.get(metric) or _decode(metric)


@lru_cache(maxsize=1024)
def _decode(metric: str) -> Unit:
    """A user's own unit, or a unit of the table with the opposite of its usual direction."""
    from benchyard.core.text import is_printable  # Imported late: it loads pydantic.

    symbol, _, direction = metric.rpartition(":")
    is_symbol = 0 < len(symbol) <= MAX_UNIT_LENGTH and is_printable(symbol)
    if not is_symbol or direction not in get_args(Better):
        forms = "seconds, bytes, flops, or a unit and its direction, such as tokens/s:higher"
        raise ValueError(f"must be {forms}; got {quote(metric)}")
    better: Better = "lower" if direction == "lower" else "higher"
    plural = f"values in {symbol} ({better} is better)"
    if row := _BY_SYMBOL.get(symbol):
        if row.better == better:
            return row
        return replace(row, metric=metric, better=better, kind="value", plural=plural)
    is_rate = better == "higher" and symbol.endswith(("/s", "/sec"))
    return Unit(metric, symbol, better, "rate" if is_rate else "value", symbol, plural, {})


def parse_unit(text: str, better: Better | None = None) -> tuple[Unit, float]:
    """The base unit of a `UnitText`, and its size in that unit: "MiB" is (MEMORY, 1048576).

    Raises BadInput at the field `better` if neither the unit nor the caller gives the direction.
    """
    if text in SPELLINGS:
        row, scale = SPELLINGS[text]
        return (row if better in (None, row.better) else unit_of(f"{row.symbol}:{better}")), scale
    if better is None:
        problem = f"must be 'higher' or 'lower', because the unit {quote(text)} does not imply it"
        raise BadInput.at("better", problem)
    return unit_of(f"{text}:{better}"), 1.0


def relative_change(before: float, after: float) -> float | None:
    """0.1 means that `after` is 10% higher. A change from or to zero has no percentage."""
    if not (before and after):
        return 0.0 if before == after else None
    return after / before - 1


def bytes_in(spelling: str) -> float | None:
    """The number of bytes in MB, MiB, MBytes, gibytes and the like. None for any other text."""
    if found := re.fullmatch(r"([kmgtp]?)(i?)b(?:ytes?)?", spelling, re.I):
        return (BINARY if found[2] else DECIMAL)[found[1].upper()]
    return None
