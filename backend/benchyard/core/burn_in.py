"""A burn-in repeats a suite on each node for a given time."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from typing import Annotated

from benchyard.core.cases import Case
from benchyard.core.errors import quote
from benchyard.core.text import Label, accepted_by

MAX_DAYS = 3
# A longer time between two measurements is a pause, as between two allocations of a batch cluster.
_MAX_GAP_SECONDS = 600
_MAX_PROCESSES, _PROCESSES_PER_HOUR = 20, 3
_DURATION = re.compile(r"(\d+(?:\.\d+)?)\s*([a-z]+)")
_SECONDS_IN = {
    **dict.fromkeys(("s", "sec", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86_400),
}


def parse_duration(text: str) -> float:
    """Returns seconds. Raises ValueError with a message for the user."""
    found = _DURATION.fullmatch(text.strip().lower())
    if not found or found[2] not in _SECONDS_IN:
        raise ValueError(f"must be a time such as 90s, 30min, 8h or 2d; got {quote(text)}")
    seconds = float(found[1]) * _SECONDS_IN[found[2]]
    if not 1 <= seconds <= MAX_DAYS * 86_400:
        raise ValueError(f"must be from 1 second to {MAX_DAYS} days; got {quote(text)}")
    return seconds


Duration = Annotated[Label, accepted_by(parse_duration)]


def seconds_covered(moments: Iterable[datetime]) -> float:
    """For how long a node was measured, given when each of its measurements was made."""
    gaps = (later - earlier for earlier, later in pairwise(sorted(set(moments))))
    return sum(min(gap.total_seconds(), _MAX_GAP_SECONDS) for gap in gaps)


def repeat_of(case: Case, burn_in_seconds: float) -> Case:
    """A long burn-in has more processes in each job, so that it makes fewer jobs to store."""
    wanted = min(_MAX_PROCESSES, math.floor(_PROCESSES_PER_HOUR * burn_in_seconds / 3600))
    processes = max(case.params.processes, wanted)
    return replace(case, params=case.params.model_copy(update={"processes": processes}))
