"""Each series' latest result for comparing: its latest clean one, unless all are contended.

A view of the whole fleet reads thousands of these, and joining each to its result and its job
would make the page about 50% slower. So `LatestRow` stores the joined columns for each
node's series. A series without that copy, such as an imported one, is read through the join.
"""

import json
from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache
from typing import Any

import sqlalchemy as sa
from pydantic_core import from_json
from sqlalchemy.orm import Session

from benchyard.core.errors import BadInput, quote
from benchyard.core.git import normal_branch
from benchyard.db import bulk
from benchyard.db.scope import project_id_of, project_of
from benchyard.db.tables.results import HISTORY_ORDER, LatestRow, Series, StoredResult
from benchyard.results.comparing.queries import ALL_ROWS, read_rows, select_rows, to_row
from benchyard.results.comparing.rows import ResultRow
from benchyard.results.comparing.runs import latest_of_branch
from benchyard.results.filter import ResultFilter

_RUNS_OF_BRANCH = 100  # Another branch's latest results are sought in this many of its runs.
_RESULT, _NEWER = StoredResult.__table__, StoredResult.__table__.alias()
_LATEST_ID = sa.func.coalesce(Series.latest_clean_id, Series.latest_non_repeat_id)
_NEWER_ID = sa.func.nullif(Series.latest_non_repeat_id, _LATEST_ID)
_JOIN = sa.join(Series, _RESULT, _RESULT.c.id == _LATEST_ID)
_JOIN = _JOIN.outerjoin(_NEWER, _NEWER.c.id == _NEWER_ID)
_READ_JOINED = bulk.ForEach(Series.id, select_rows(_JOIN, _RESULT.c, _NEWER.c))


def current_series(session: Session, branch: str = "") -> ResultFilter:
    """A filter for the project's series that are not archived, on this or the default branch."""
    wanted = ResultFilter(project_id=project_id_of(session), is_archived=False)
    if not branch or (name := normal_branch(branch)) == project_of(session).default_branch:
        return wanted
    if not (run_ids := latest_of_branch(session, name, _RUNS_OF_BRANCH)):
        raise BadInput.at("branch", f"no run is on the branch {quote(branch)}")
    return replace(wanted, run_ids=run_ids)


def latest_rows(session: Session, wanted: ResultFilter) -> list[ResultRow]:
    """Read the latest result of each matching series, in the order of the series' ids.

    It is the default branch's latest, unless the filter names runs.
    """
    if wanted.run_ids is not None:
        return _latest_in_runs(session, wanted)
    query = wanted.select_series(Series.id, Series.hardware_id, LatestRow.columns_json)
    stored = session.connection().execute(query.outerjoin(LatestRow).order_by(Series.id)).all()
    rows = [_parse(hardware_id, copy) for _, hardware_id, copy in stored if copy]
    if len(rows) < len(stored):
        without_copy = (series_id for series_id, _, copy in stored if not copy)
        rows += map(to_row, _READ_JOINED.run(session, without_copy).all())
        rows.sort(key=lambda row: row.series_id)
    return rows


def _latest_in_runs(session: Session, wanted: ResultFilter) -> list[ResultRow]:
    best_first = [StoredResult.is_contended, *(column.desc() for column in HISTORY_ORDER)]
    rank = sa.func.row_number().over(partition_by=StoredResult.series_id, order_by=best_first)
    usable = replace(wanted, counts=True, is_repeat=False).result_conditions()
    ranked = sa.select(StoredResult.id, rank.label("rank")).where(*usable).subquery()
    latest_ids = sa.select(ranked.c.id).where(ranked.c.rank == 1)
    query = ALL_ROWS.where(StoredResult.id.in_(latest_ids), *wanted.series_conditions())
    return read_rows(session, query.order_by(Series.id))


@lru_cache(maxsize=20_000)  # Each entry takes about 2 kB.
def _parse(hardware_id: int, copy: str) -> ResultRow:
    return to_row([hardware_id, *from_json(copy)])


def _serialise(row: Any) -> str:
    columns = list(row)
    if row.requested:  # A short copy is quicker to read, so values that `ran` repeats are dropped.
        ran, requested = json.loads(row.ran), json.loads(row.requested)
        changed = {name: value for name, value in requested.items() if ran.get(name) != value}
        columns[row._fields.index("requested")] = json.dumps(changed, separators=(",", ":"))
    # A copy leaves out the first column, the hardware class, since a series can change class.
    return bulk.json_text(columns[1:])


def store_latest_rows(session: Session, series_ids: Collection[int]) -> None:
    """Renew the copies of these series, after their results have changed."""
    copies = {row.series_id: _serialise(row) for row in _READ_JOINED.run(session, series_ids)}
    insert = bulk.insert_into(session, LatestRow)
    upsert = insert.on_conflict_do_update(
        index_elements=["series_id"], set_={"columns_json": insert.excluded.columns_json}
    )
    changes = [{"series_id": key, "columns_json": copies.get(key)} for key in series_ids]
    session.connection().execute(upsert, changes)
