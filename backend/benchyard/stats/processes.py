"""The speeds of the processes behind one result."""

import math
from collections.abc import Sequence
from statistics import median


def log_speeds_of_processes(log_speed: float, seconds: Sequence[float]) -> list[float]:
    """Scale the result's speed by each process's median time, relative to the median process."""
    if len(seconds) < 2:
        return [log_speed]
    log_work = log_speed + math.log(median(seconds))
    return [log_work - math.log(each) for each in seconds]
