"""Each series' latest result for comparing: its latest clean one, unless all are contended.

A view of the whole fleet reads thousands of these, and joining each to its result and its job
would make the page about 50% slower. So `LatestRow` stores the joined columns for each
node's series. A series without that copy, such as an imported one, is read through the join.
"""

import json
from collections.abc import Collection
from functools import lru_cache
from typing import Any

import sqlalchemy as sa
from pydantic_core import from_json
from sqlalchemy.orm import Session

from benchyard.db import bulk
from benchyard.db.tables.results import LatestRow, Series, StoredResult
from benchyard.results.comparing.queries import select_rows, to_row
from benchyard.results.comparing.rows import ResultRow
from benchyard.results.filter import ResultFilter

_RESULT, _NEWER = StoredResult.__table__, StoredResult.__table__.alias()
_LATEST_ID = sa.func.coalesce(Series.latest_clean_id, Series.latest_non_repeat_id)
_NEWER_ID = sa.func.nullif(Series.latest_non_repeat_id, _LATEST_ID)
_JOIN = sa.join(Series, _RESULT, _RESULT.c.id == _LATEST_ID)
_JOIN = _JOIN.outerjoin(_NEWER, _NEWER.c.id == _NEWER_ID)
_READ_JOINED = bulk.ForEach(Series.id, select_rows(_JOIN, _RESULT.c, _NEWER.c))


def latest_rows(session: Session, wanted: ResultFilter) -> list[ResultRow]:
    """Read the latest result of each matching series, in the order of the series' ids."""
    query = wanted.select_series(Series.id, Series.hardware_id, LatestRow.columns_json)
    stored = session.connection().execute(query.outerjoin(LatestRow).order_by(Series.id)).all()
    rows = [_parse(hardware_id, copy) for _, hardware_id, copy in stored if copy]
    if len(rows) < len(stored):
        without_copy = (series_id for series_id, _, copy in stored if not copy)
        rows += map(to_row, _READ_JOINED.run(session, without_copy).all())
        rows.sort(key=lambda row: row.series_id)
    return rows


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
