"""Writes records that have their series as results, within the caller's transaction."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, fields
from functools import cache, partial
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.results import Result, RunLabel, Times
from benchyard.db import bulk
from benchyard.db.rows import update_where
from benchyard.db.tables.jobs import Run
from benchyard.db.tables.results import Samples, Series, StoredResult, new_salt
from benchyard.results.job_results import environment_id, pack_values

_PLAIN = (
    *("series_id", "name", "problem_key", "value", "sample_count", "bytes", "flops"),
    *("bytes_per_second", "flops_per_second", "spread"),
)
_FIGURES = ("value", "sample_count", "bytes_per_second", "flops_per_second", "valid", "details")
_SAMPLING = ("metric", "first_pass", "calls_per_sample", "clock", "stop_reason")
# What stands for an empty value. Most are empty, and need no encoding.
_JSON = {"process_medians": "[]", "flags": "[]", "details": "{}", "check": None, "curve": None}


def _revising(among: sa.ColumnElement[bool]) -> sa.Update:
    # Locked in one order, so that two batches never wait for each other.
    locked = sa.select(Series.id).where(among).order_by(Series.id).with_for_update(key_share=True)
    # The condition is repeated, or Postgres might read every series for each batch.
    return (
        sa.update(Series).where(among, Series.id.in_(locked)).values(revision=Series.revision + 1)
    )


REVISE = bulk.ForEach(Series.id, _revising)


def new_run(session: Session, name: str, tags: dict[str, str], token_id: int) -> RunLabel:
    """A run without jobs, by which these results can be compared and checked."""
    run = Run(name=name, tags=tags, origin="import", token_id=token_id)
    session.add(run)
    session.flush()
    return RunLabel(run.id, name, tags)


def store_records(
    session: Session,
    import_ids: Sequence[int],
    records: Sequence[Result],
    known_series: Collection[int],
) -> Sequence[int]:
    """Returns their ids. `known_series` existed before, so their revision must rise."""
    ids = bulk.reserve_ids(session, StoredResult, len(records))
    bulk.insert_columns(
        session, StoredResult, {"id": ids, "import_id": import_ids, **_columns(session, records)}
    )
    _store_samples(session, ids, records)
    if revised := set(bulk.column(records, "series_id")).intersection(known_series):
        REVISE.run(session, revised)
    return ids


def update_figures(session: Session, result_id: int, record: Result) -> None:
    """For a result that a log had cut short, such as before its last repetition."""
    figures = {name: getattr(record, name) for name in _FIGURES}
    figures |= {f"seconds_{name}": value for name, value in asdict(record.seconds).items()}
    figures["check"] = record.check and record.check.model_dump()
    its = (StoredResult.id == result_id, StoredResult.series_id == record.series_id)
    if update_where(session, StoredResult, *its, **figures):
        session.execute(sa.delete(Samples).filter_by(result_id=result_id))
        _store_samples(session, [result_id], [record])
        REVISE.run(session, [record.series_id])


def _store_samples(session: Session, ids: Sequence[int], records: Sequence[Result]) -> None:
    if sampled := [
        (result_id, process, each)
        for result_id, record in zip(ids, records, strict=True)
        if record.samples
        for process, each in enumerate(record.samples)
    ]:
        result_ids, processes, sets = zip(*sampled, strict=True)
        samples = {
            "result_id": result_ids,
            "process": processes,
            "packed_seconds": [pack_values(each.values) for each in sets],
            **{name: bulk.column(sets, name) for name in _SAMPLING},
        }
        bulk.insert_columns(session, Samples, samples)


def _columns(session: Session, records: Sequence[Result]) -> dict[str, Sequence[Any]]:
    @cache
    def environment(facts: tuple[tuple[str, str | None], ...]) -> int:
        return environment_id(session, dict(facts))

    def each(attribute: str) -> list[Any]:
        return bulk.column(records, attribute)

    times, runs = each("seconds"), each("run")
    singled_out = [r.is_excluded and not r.is_excluded_with_run for r in records]
    moment_text = cache(partial(bulk.moment_text, session))
    return {
        **{name: each(name) for name in _PLAIN},
        **{name: list(map(int, each(name))) for name in ("valid", "is_repeat")},
        **{f"seconds_{field.name}": bulk.column(times, field.name) for field in fields(Times)},
        **{
            name: [bulk.json_text(value) if value else empty for value in each(name)]
            for name, empty in _JSON.items()
        },
        "is_singled_out": list(map(int, singled_out)),
        "is_excluded": [
            int(is_out or bool(run and run.is_excluded))
            for is_out, run in zip(singled_out, runs, strict=True)
        ],
        "salt": [new_salt()] * len(records),
        "foreign_origin": each("origin"),
        "is_contended": [int("contended" in flags) for flags in each("flags")],
        "measured_at": list(map(moment_text, each("measured_at"))),
        "run_id": [run and run.id for run in runs],
        "environment_id": [
            environment(tuple(facts.items())) if facts else None for facts in each("environment")
        ],
    }
