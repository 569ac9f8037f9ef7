"""One imported file may hold a whole history. A check judges only each series' latest results."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta

from sqlalchemy.orm import Session

from benchyard.checks.baselines import Current
from benchyard.db.tables.jobs import Run
from benchyard.results.comparing.ancestry import Position
from benchyard.results.comparing.histories import places_in_run
from benchyard.results.comparing.rows import ResultRow

_REPEATS_WITHIN = timedelta(hours=1)  # Results that are closer together repeat one measurement.


class LatestResults:
    """`by_series` has a run's results, without those that are their series' history."""

    def __init__(self, session: Session, run: Run, by_series: Current) -> None:
        self.by_series = dict(by_series)
        self._places: dict[int, datetime] = {}  # By result id. Empty if no result was left out.
        if run.origin != "import" or all(len(rows) == 1 for rows in by_series.values()):
            return
        places = places_in_run(session, run.id)
        for key, rows in by_series.items():
            ordered = sorted(rows, key=lambda row: places[row.id])
            last = places[ordered[-1].id]
            self.by_series[key] = [r for r in ordered if last - places[r.id] < _REPEATS_WITHIN]
            if len(self.by_series[key]) < len(rows):
                self._places = places

    def by_position(self, of_run: Position) -> Iterator[tuple[Position, Current]]:
        """Groups the series by where their history ends, since they may end on different dates."""
        if not self._places:
            yield of_run, self.by_series
            return
        by_hour: dict[datetime, dict[int, list[ResultRow]]] = defaultdict(dict)
        for key, rows in self.by_series.items():
            hour = self._places[rows[0].id].replace(minute=0, second=0, microsecond=0)
            by_hour[hour][key] = list(rows)
        for group in by_hour.values():
            first = min(self._places[rows[0].id] for rows in group.values())
            yield of_run._replace(first_place=first), group
