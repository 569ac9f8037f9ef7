"""Gives a result that has only one value an interval, from its series' recent results."""

from collections.abc import Iterable

from sqlalchemy.orm import Session

from benchyard.core.units import unit_of
from benchyard.results.comparing.pooling import Pool
from benchyard.results.recent_values import recent_values
from benchyard.stats.verdicts import speedups

_MAX_SERIES = 200  # Reading more histories would slow the page down.
_MIN_RESULTS = 5


def add_recent_noise(session: Session, pools: Iterable[Pool]) -> None:
    single = [pool for pool in pools if pool.is_single_value and not pool.has_zero]
    series_ids = {pool.rows[0].series_id for pool in single}
    if not 0 < len(series_ids) <= _MAX_SERIES:
        return
    recent = recent_values(session, series_ids)
    for pool in single:
        values, unit = recent[pool.rows[0].series_id].values, unit_of(pool.rows[0].metric)
        if len(values) >= _MIN_RESULTS and all(values):
            pool.estimate = speedups.in_history(pool.log_speed, [*map(unit.log_speed, values)])
