"""What JMH's outputs have in common. The figure is the score, which is a mean."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from benchyard.core.errors import quote
from benchyard.core.results import Params
from benchyard.core.units import SECONDS, SECONDS_IN, Unit, unit_of
from benchyard.formats.figures import Figures, as_params

SOURCE = "jmh"
MODES = ("thrpt", "avgt", "sample", "ss")
_OPERATIONS = unit_of("ops/s:higher")
_SECONDS_IN = SECONDS_IN | {"min": 60, "hr": 3600, "day": 86_400}
_UNIT = re.compile(r"ops/(\S+)|(\S+)/op")


@lru_cache(maxsize=64)
def score_unit(text: str) -> tuple[Unit, float]:
    """The base unit of ops/ms, us/op and the like, and their size in it. Raises ValueError."""
    found = _UNIT.fullmatch(text[:30])
    if not (found and (seconds := _SECONDS_IN.get(found[1] or found[2]))):
        raise ValueError(f"its unit {quote(text)} is unknown")
    return (_OPERATIONS, 1 / seconds) if found[1] else (SECONDS, seconds)


def score_params(given: Mapping[str, object], mode: str, threads: object) -> Params:
    """A benchmark's own parameters may have any name, so JMH's settings give way to them."""
    if not given and str(threads) == "1" and mode in MODES:
        return {"mode": mode}
    settings = {"mode": mode, "threads": None if str(threads) == "1" else threads}
    renamed = {f"jmh.{key}" if key in given else key: value for key, value in settings.items()}
    return as_params(renamed | dict(given))


def add_row(
    figures: Figures,
    line: int,
    name: str,
    score: float,
    unit_text: str,
    given: Mapping[str, object],
    mode: str,
    threads: str,
    **fields: Any,
) -> None:
    """Adds a row of the console's table or of the CSV."""
    try:
        unit, scale = score_unit(unit_text)
    except ValueError as error:
        return figures.skip(line, name, str(error))
    params = score_params(given, mode, threads)
    return figures.add(line, name, score * scale, unit, params=params, **fields)
