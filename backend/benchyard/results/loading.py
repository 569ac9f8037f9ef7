"""Reads stored results as records, a page at a time, and holds no connection between pages."""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.measurements import Check
from benchyard.core.moments import is_plausible
from benchyard.core.results import Result, RunLabel, SampleSet, Times
from benchyard.core.triage import Triage, TriageNote, TriageStep
from benchyard.db import bulk
from benchyard.db.rows import fetch
from benchyard.db.tables.alerts import Alert, Change, Note
from benchyard.db.tables.fleet import HardwareClass, Node
from benchyard.db.tables.jobs import Run
from benchyard.db.tables.results import Environment, Samples, Series, StoredResult
from benchyard.db.transactions import (
    release_connection,
)
from benchyard.fleet.hardware import all_classes
from benchyard.formats.spool import Spool
from benchyard.results.series import TIME_COLUMNS
from benchyard.results.storage import unpack_values
from benchyard.results.tags import tags_of_runs

_RESULTS_IN_PAGE = 10_000
_WHOLE_RESULTS_IN_PAGE, _SAMPLE_BYTES_IN_PAGE = 500, 1_000_000
_OF_SERIES = ("source", "workload", "backend", "params", "device", "metric")
_OF_RESULT = (
    *("name", "series_id", "measured_at", "value", "sample_count", "bytes", "flops", "spread"),
    *("bytes_per_second", "flops_per_second", "valid", "details", "curve", "problem_key"),
    *("is_repeat", "is_excluded"),
)
_AS_STORED = (*_OF_SERIES, *_OF_RESULT, "node_id", "hostname")
_TIMES = slice(len(_AS_STORED), len(_AS_STORED) + len(TIME_COLUMNS))
_OTHERS = ("id", "flags", "check", "process_medians", "is_singled_out", "salt", "foreign_origin")
_RESULTS = bulk.ForEach(
    StoredResult.id,
    sa.select(
        *(getattr(Series, name) for name in _OF_SERIES),
        *(getattr(StoredResult, name) for name in _OF_RESULT),
        sa.func.coalesce(Series.node_id, Series.foreign_node_id),
        sa.func.coalesce(Node.hostname, Series.foreign_hostname),
        *TIME_COLUMNS,
        *(getattr(StoredResult, name) for name in _OTHERS),
        *(Series.hardware_id, Environment.facts, StoredResult.run_id, Run.created_at),
        Run.name.label("run_name"),
        (Run.origin == "confirmation").label("is_confirmation"),
        Run.is_excluded.label("is_run_excluded"),
    )
    .select_from(StoredResult)
    .join(Series)
    .outerjoin(Node)
    .outerjoin(Environment, Environment.id == StoredResult.environment_id)
    .outerjoin(Run, Run.id == StoredResult.run_id)
    .order_by(StoredResult.id)
    .execution_options(yield_per=200)
    .where,
)
_RUN_IDS = bulk.ForEach(StoredResult.id, sa.select(StoredResult.run_id).distinct().where)
_SAMPLING = (Samples.metric, Samples.first_pass, Samples.calls_per_sample, Samples.clock)
_SAMPLES = bulk.ForEach(
    Samples.result_id,
    sa.select(Samples.result_id, Samples.packed_seconds, *_SAMPLING, Samples.stop_reason)
    .order_by(Samples.result_id, Samples.process)
    .where,
)
_SAMPLE_BYTES = bulk.ForEach(
    Samples.result_id,
    sa.select(Samples.result_id, sa.func.sum(sa.func.length(Samples.packed_seconds) + 100))
    .group_by(Samples.result_id)
    .where,
)
_HAS_NOTES = sa.exists().where(Note.alert_id == Change.alert_id)  # Each decision leaves one.


def records(
    session: Session, conditions: list[Any], limit: int | None = None
) -> Iterator[tuple[int, Result]]:
    """With their ids, in the order of arrival, and without samples."""
    for ids in pages(session, conditions, limit):
        page: Spool[tuple[int, Result]] = Spool()  # It may wait for a slow client.
        for result_id, record in read_page(session, ids):
            page.append((result_id, record), record.size)
        release_connection(session)
        yield from page


def pages(session: Session, conditions: list[Any], limit: int | None = None) -> Iterator[list[int]]:
    """Ids for `read_page`."""
    return bulk.chunks(_chosen_ids(session, conditions, limit), _RESULTS_IN_PAGE)


def whole_pages(session: Session, conditions: list[Any]) -> Iterator[list[int]]:
    """Ids for `whole_records`, in pages with few enough samples."""
    for ids in bulk.chunks(_chosen_ids(session, conditions), _WHOLE_RESULTS_IN_PAGE):
        sizes = dict(_SAMPLE_BYTES.run(session, ids).all())
        start = size = 0
        for end, result_id in enumerate(ids, 1):
            size += sizes.get(result_id, 0)
            if size > _SAMPLE_BYTES_IN_PAGE or end == len(ids):
                yield ids[start:end]
                start, size = end, 0


def whole_records(session: Session, ids: list[int]) -> list[Result]:
    """With samples, decisions and notes."""
    page = dict(read_page(session, ids))
    for result_id, packed, *sampling in _SAMPLES.run(session, page):
        page[result_id].samples += (SampleSet(unpack_values(packed), *sampling),)
    _add_triage(session, page)
    return list(page.values())


def _chosen_ids(session: Session, conditions: list[Any], limit: int | None = None) -> "array[int]":
    """One query chooses them all, so an export is of the results at one moment."""
    query = sa.select(StoredResult.id).join(Series).outerjoin(Run, Run.id == StoredResult.run_id)
    query = query.where(*conditions).order_by(StoredResult.id).limit(limit)
    return array("q", session.connection().scalars(query.execution_options(yield_per=10_000)))


def read_page(session: Session, ids: list[int]) -> Iterator[tuple[int, Result]]:
    """Without samples. It holds a connection, so use it up and commit before any wait."""
    titles = {each.id: each.title for each in all_classes(session)}
    tags = tags_of_runs(session, _RUN_IDS.run(session, ids).scalars().all())
    with _RESULTS.run(session, ids) as rows:
        for row in rows:
            title = (
                titles.get(row.hardware_id) or fetch(session, HardwareClass, row.hardware_id).title
            )
            yield row.id, _record(row, title, tags[row.run_id])


def _record(row: Any, hardware: str | None, tags: dict[str, str]) -> Result:
    run = (row.run_name, tags, row.created_at, row.is_confirmation, row.is_run_excluded)
    return Result(
        **dict(zip(_AS_STORED, row, strict=False)),
        hardware=hardware,
        seconds=Times(*row[_TIMES]),
        flags=tuple(row.flags),
        check=row.check and Check.model_construct(**row.check),
        environment=row.facts or {},
        process_medians=tuple(row.process_medians),
        run=RunLabel(row.run_id, *run) if row.run_id else None,
        is_excluded_with_run=row.is_excluded and not row.is_singled_out,
        origin=origin_of(row),
    )


def _add_triage(session: Session, page: dict[int, Result]) -> None:
    changes = session.execute(
        sa.select(Change, Alert)
        .join(Alert)
        .where(Change.series_id.in_({record.series_id for record in page.values()}))
        .where(Change.first_result_id.in_(page), _HAS_NOTES)
        .order_by(Change.id)
    ).all()
    if not changes:
        return
    notes = defaultdict(list)
    theirs = sa.select(Note).where(Note.alert_id.in_({alert.id for _, alert in changes}))
    for note in session.scalars(theirs.order_by(Note.id)):
        state: Any = note.state
        notes[note.alert_id].append(TriageNote(note.author, note.written_at, state, note.text))
    for change, alert in changes:
        record = page[change.first_result_id]
        previous = change.previous_measured_at  # It may be a date that has since been mended.
        triage = Triage(
            alerted_at=alert.created_at,
            announced_at=alert.announced_at,
            decision=alert.decision,
            notes=notes[alert.id],
            is_worse=change.is_worse,
            verdict=change.verdict,
            step=TriageStep(**change.step),
            previous_measured_at=previous if is_plausible(previous) else alert.created_at,
        )
        record.triage += (triage,)


def origin_of(row: Any) -> str:
    """`row` has the columns `id`, `salt` and `foreign_origin` of a result."""
    return str(row.foreign_origin or f"{row.salt:x}-{row.id}")
