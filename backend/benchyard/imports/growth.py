"""Tells what a log gained since its shorter version: another run, or the rest of its last run."""

from collections.abc import Hashable
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.results import Result
from benchyard.db import bulk
from benchyard.db.tables.imports import Import
from benchyard.db.tables.results import StoredResult
from benchyard.imports.incoming import Incoming

_RUN_IDS = bulk.ForEach(StoredResult.id, sa.select(StoredResult.id, StoredResult.run_id).where)


class Growth(NamedTuple):
    # The shorter version's run, if the new part repeats none of that run's benchmarks.
    continued_run_id: int | None
    # If not, this may be another commit's file that has equal figures and one more benchmark.
    is_log_of_runs: bool


def growth_since(session: Session, incoming: Incoming, shorter_id: int) -> Growth:
    """The file's records must be matched with the shorter version's results by now."""
    last_run_id = session.get_one(Import, shorter_id).run_id
    matches, has_earlier_runs = incoming.matches, False
    latest: datetime | None = None
    for batch in incoming.batches():
        known = {match.result_id: record for _, record, match in batch if match}
        for result_id, run_id in _RUN_IDS.run(session, known):
            record = known[result_id]
            if run_id == last_run_id:
                matches.is_first(_benchmark(record))
            else:
                has_earlier_runs = True
            if record.measured_at:
                latest = max(record.measured_at, latest or record.measured_at)
    is_later = False
    for _, record in incoming.unmatched():
        if matches.has_seen(_benchmark(record)):
            return Growth(None, is_log_of_runs=True)
        is_later |= bool(latest and record.measured_at and record.measured_at > latest)
    return Growth(last_run_id, is_log_of_runs=has_earlier_runs or is_later)


def _benchmark(record: Result) -> Hashable:
    return record.source, record.name, repr(record.params), record.backend, record.device
