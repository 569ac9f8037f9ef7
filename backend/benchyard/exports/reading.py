"""Reads the results of an export in batches, so that its memory does not grow with its size."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.moments import is_plausible
from benchyard.core.pair_record import PairRecord
from benchyard.core.results import Result
from benchyard.core.triage import Step, Triage, TriageNote
from benchyard.db.bulk import ForEach, chunks
from benchyard.db.tables.alerts import Alert, Change, Note
from benchyard.db.tables.pairs import Pair
from benchyard.exports.acceptance import AcceptanceFacts
from benchyard.exports.commits import UnmeasuredCommits
from benchyard.results import loading

_SUMMARIES_IN_BATCH = 10_000
_WHOLE_RESULTS_IN_BATCH, _SAMPLE_BYTES_IN_BATCH = 1000, 1_000_000
_HAS_NOTES = sa.exists().where(Note.alert_id == Change.alert_id)  # Every decision adds a note.
_IS_KEPT = _HAS_NOTES | Change.pair.is_not(None)  # No analysis can find a pair's answer again.
_CHANGES = ForEach(Change.series_id, sa.select(Change.id, Change.first_result_id).where(_IS_KEPT))
_PAIRS = ForEach(
    Pair.run_id,
    sa.select(Pair.run_id, Pair.asked_json, Pair.resolved_json, Pair.progress_json).add_columns(
        Pair.where.label("where")
    ),
)


def summary_batches(session: Session, ids: Sequence[int]) -> Iterator[Iterator[Result]]:
    """Results without their samples. A batch holds a connection until it has been read."""
    for batch in chunks(ids, _SUMMARIES_IN_BATCH):
        yield (result for _, result in loading.read_results(session, batch))


def whole_batches(session: Session, ids: Sequence[int]) -> Iterator[list[int]]:
    """Split the ids into batches whose samples are small enough for `whole_results`."""
    for batch in chunks(ids, _WHOLE_RESULTS_IN_BATCH):
        sizes = loading.sample_bytes(session, batch)
        start = size = 0
        for end, result_id in enumerate(batch, 1):
            size += sizes.get(result_id, 0)
            if size > _SAMPLE_BYTES_IN_BATCH or end == len(batch):
                yield batch[start:end]
                start, size = end, 0


def whole_results(
    session: Session, ids: list[int], commits: UnmeasuredCommits, facts: AcceptanceFacts
) -> list[Result]:
    """Results with their samples, and with the decisions and notes on their alerts."""
    results = dict(loading.read_results(session, ids))
    loading.add_samples(session, results)
    _add_triage(session, results)
    _add_pairs(session, results.values())
    for result in results.values():
        if (run := result.run) and run.git and (ancestors := commits.take_ancestors(run.git)):
            result.run = replace(run, git=run.git.model_copy(update={"ancestors": ancestors}))
    facts.add_to(results.values())
    return list(results.values())


def _add_pairs(session: Session, results: Iterable[Result]) -> None:
    """Gives the first result of each pair in this batch the rounds that its verdict rests on."""
    first_results: dict[int, Result] = {}
    for result in results:
        if result.is_repeat and result.run:
            first_results.setdefault(result.run.id, result)
    for pair in _PAIRS.run(session, first_results) if first_results else ():
        record = PairRecord(
            asked=pair.asked_json,
            resolved=pair.resolved_json,
            progress=pair.progress_json,
            where=pair.where,
        )
        if run := (result := first_results[pair.run_id]).run:
            result.run = replace(run, pair=record)


def _add_triage(session: Session, results: dict[int, Result]) -> None:
    triaged = _CHANGES.run(session, {result.series_id for result in results.values()})
    if not (ids := [change_id for change_id, first_id in triaged if first_id in results]):
        return
    chosen = sa.select(Change, Alert).join(Alert).where(Change.id.in_(ids))
    changes = session.execute(chosen.order_by(Change.id)).all()
    notes = defaultdict(list)
    query = sa.select(Note).where(Note.alert_id.in_({alert.id for _, alert in changes}))
    for note in session.scalars(query.order_by(Note.id)):
        state: Any = note.state
        notes[note.alert_id].append(TriageNote(note.author, note.written_at, state, note.text))
    for change, alert in changes:
        result = results[change.first_result_id]
        previous = change.previous_measured_at  # Its result's date may have been corrected since.
        triage = Triage(
            alerted_at=alert.created_at,
            announced_at=alert.announced_at,
            decision=alert.decision,
            notes=notes[alert.id],
            is_worse=change.is_worse,
            verdict=change.verdict,
            step=Step(**change.step),
            previous_measured_at=previous if is_plausible(previous) else alert.created_at,
            control=change.control,
            pair=change.pair_evidence,
        )
        result.triage += (triage,)
