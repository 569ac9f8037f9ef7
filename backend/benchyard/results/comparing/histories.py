"""Reads the earlier results of a check's series. No query takes longer as the histories grow."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import chain, groupby
from operator import itemgetter
from typing import Any, NamedTuple

import sqlalchemy as sa
from pydantic_core import from_json
from sqlalchemy.orm import Session, aliased

from benchyard.core.units import Metric, Unit, unit_of
from benchyard.db.bulk import is_postgres
from benchyard.db.tables.jobs import Run
from benchyard.db.tables.results import COUNTS, HISTORY_ORDER, Series, StoredResult
from benchyard.results.comparing.ancestry import is_earlier_try
from benchyard.results.comparing.queries import read_rows, select_rows
from benchyard.results.comparing.rows import ResultRow
from benchyard.results.evidence import merge_into_points
from benchyard.results.filter import ResultFilter
from benchyard.results.import_queries import IS_SETTLED
from benchyard.results.joins import text_of
from benchyard.stats.thresholds import CHECK_HISTORY_RUNS, MIN_LASTING_POINTS
from benchyard.stats.verdicts.speedups import mean_log_speed

Place = tuple[datetime, datetime, int]  # A result's values of `HISTORY_ORDER`.
_PLACED = aliased(StoredResult)  # Made once, since an alias takes over a millisecond.
_RESULTS = StoredResult.__table__
# Where commits were retried, the first number of results makes too few points, and so on.
_RESULTS_TO_READ = [CHECK_HISTORY_RUNS * 4**step for step in range(4)]


class RecentHistory(NamedTuple):
    """A series' last points. All results of one commit in one environment make one point."""

    log_speeds: dict[int, float]  # By the id of each point's first result, oldest first.
    point_ids: dict[int, int]  # For each other result of a point, the id of its first result.
    commit_ids: dict[int, int]  # By the id of each result that has a commit.
    has_older_results: bool
    environment_ids: dict[int, int | None]  # By the id of each result.

    @property
    def last_commit_id(self) -> int | None:
        return self.commit_ids.get(next(reversed(self.log_speeds)))

    def point_of(self, result_id: int) -> int:
        return self.point_ids.get(result_id, result_id)


class _Result(NamedTuple):
    """The input of `merge_into_points`, without the times, which would be slow to read."""

    ordered_at: int  # It is only tested for equality, so the commit's id serves.
    measured_at: None
    id: int
    value: float
    commit_id: int | None
    environment_id: int | None
    job_id: int | None
    run_id: None = None
    import_id: None = None
    is_repeat: bool = False


def histories(
    session: Session, metrics: Mapping[int, Metric], before: datetime | Place, is_contended: bool
) -> dict[int, RecentHistory]:
    """Read the default branch's history of each series in `metrics` that has one.

    Results of unfinished imports are left out.
    """
    is_earlier = (
        StoredResult.ordered_at < before
        if isinstance(before, datetime)
        else sa.tuple_(*HISTORY_ORDER) < before
    )
    wanted = ResultFilter(is_mainline=True, is_contended=is_contended).result_conditions()
    found: dict[int, RecentHistory] = {}
    series_ids = list(metrics)
    for count in _RESULTS_TO_READ:
        if not series_ids:
            break
        rows = _recent(session, series_ids, count, is_earlier, IS_SETTLED, *wanted)
        series_ids = []
        for key, own in rows:
            is_truncated = len(own) == count
            is_short = is_truncated and len({r[4] or -r[1] for r in own}) < MIN_LASTING_POINTS
            if is_short and count < _RESULTS_TO_READ[-1]:
                series_ids.append(key)
            else:
                found[key] = _as_points(own, unit_of(metrics[key]), is_truncated)
    return found


def _recent(
    session: Session, series_ids: Collection[int], count: int, *conditions: Any
) -> Iterator[tuple[int, list[Any]]]:
    """Yield each series' id and rows. Callers index a row, which is quicker than by name."""
    joined, result = _join_recent(session, count, *conditions)
    query = sa.select(Series.id, result.id, result.value, text_of(result.process_medians))
    query = query.add_columns(result.commit_id, result.environment_id, result.job_id)
    order = (result[column.key] for column in HISTORY_ORDER)
    query = query.select_from(joined).where(_series_among(series_ids)).order_by(Series.id, *order)
    rows = chain.from_iterable(session.connection().execute(query).partitions(500))
    return ((key, list(own)) for key, own in groupby(rows, itemgetter(0)))


def _as_points(rows: Sequence[Any], unit: Unit, is_truncated: bool) -> RecentHistory:
    log_speed = unit.log_speed
    speeds = {row[1]: mean_log_speed(log_speed(row[2]), from_json(row[3])) for row in rows}
    commit_ids = {row[1]: row[4] for row in rows if row[4]}
    environment_ids = {row[1]: row[5] for row in rows}
    if len(set(commit_ids.values())) == len(commit_ids):  # No commit was measured twice.
        return RecentHistory(speeds, {}, commit_ids, is_truncated, environment_ids)
    points, _ = merge_into_points(
        [
            _Result(
                commit_id or -key, None, key, unit.from_log_speed(speeds[key]), commit_id, *rest
            )
            for _, key, _, _, commit_id, *rest in rows
        ]
    )
    return RecentHistory(
        log_speeds={point.id: log_speed(point.value) for point in points[-CHECK_HISTORY_RUNS:]},
        point_ids={key: point.id for point in points for key in point.result_ids[1:]},
        commit_ids=commit_ids,
        has_older_results=is_truncated or len(points) > CHECK_HISTORY_RUNS,
        environment_ids=environment_ids,
    )


def earlier_tries(session: Session, run: Run, count: int) -> defaultdict[Any, list[float]]:
    """Read the clean log speeds in the last runs of this run's commit, oldest first.

    They are listed by the ids of the series and the environment.
    """
    found: defaultdict[Any, list[float]] = defaultdict(list)
    runs = sa.select(Run.id).where(is_earlier_try(run))
    runs = runs.order_by(Run.id.desc()).limit(count)
    wanted = ResultFilter(run_ids=runs, counts=True, is_repeat=False, is_contended=False)
    query = sa.select(
        Series.id,
        StoredResult.environment_id,
        Series.metric,
        StoredResult.value,
        text_of(StoredResult.process_medians),
    ).join_from(StoredResult, Series)
    query = query.where(*wanted.result_conditions(), IS_SETTLED).order_by(StoredResult.id)
    for key, environment_id, metric, value, medians in session.connection().execute(query):
        speed = mean_log_speed(unit_of(metric).log_speed(value), from_json(medians))
        found[key, environment_id].append(speed)
    return found


def latest_clean(
    session: Session, series_ids: Collection[int], wanted: ResultFilter, through: datetime
) -> list[ResultRow]:
    """Read each of these series' latest matching result that is not contended, up to a place."""
    conditions = ~StoredResult.is_contended, StoredResult.ordered_at <= through
    recent = _join_recent(session, 1, *conditions, *wanted.result_conditions())
    return read_rows(session, select_rows(*recent).where(_series_among(series_ids)))


def place_of(result_id: Any) -> sa.ColumnElement[datetime]:
    """The `ordered_at` of the result whose id is in this column. Null if it has been removed."""
    return sa.select(_PLACED.ordered_at).where(_PLACED.id == result_id).scalar_subquery()


def places_in_run(session: Session, run_id: int) -> dict[int, datetime]:
    """The `ordered_at` of each of a run's results, by its id."""
    query = sa.select(StoredResult.id, StoredResult.ordered_at).filter_by(run_id=run_id)
    return dict(session.execute(query).all())


def earlier_measured_at(
    series_id: Any, before: datetime, skipped: int
) -> sa.ColumnElement[datetime]:
    """When a result was measured: the series' last before a place, after skipping some."""
    query = sa.select(StoredResult.measured_at).where(StoredResult.series_id == series_id)
    query = query.where(StoredResult.is_mainline, StoredResult.ordered_at < before)
    query = query.order_by(*(column.desc() for column in HISTORY_ORDER)).offset(skipped).limit(1)
    return query.correlate_except(StoredResult).scalar_subquery()


def _series_among(ids: Collection[int]) -> sa.ColumnElement[bool]:
    # The ids are written into the statement, since a driver limits the number of parameters.
    return Series.id.in_(sa.bindparam(None, list(ids), sa.BigInteger, literal_execute=True))


def _join_recent(session: Session, count: int, *conditions: Any) -> tuple[sa.FromClause, Any]:
    """Join each series to its last `count` results that are valid, not excluded and no repeats."""
    newest = (
        sa.select(_RESULTS)
        .where(StoredResult.series_id == Series.id, COUNTS, ~StoredResult.is_repeat)
        .where(*conditions)
        .order_by(*(column.desc() for column in HISTORY_ORDER))
        .limit(count)
        .correlate(Series)
    )
    # Without a lateral join Postgres may read the whole table. SQLite has no lateral joins.
    if is_postgres(session):
        results: sa.FromClause = newest.lateral()
        return sa.join(Series, results, sa.true()), results.c
    results, ids = _RESULTS.alias(), newest.with_only_columns(_RESULTS.c.id)
    pairing = results.c.id == ids.scalar_subquery() if count == 1 else results.c.id.in_(ids)
    return sa.join(Series, results, pairing), results.c
