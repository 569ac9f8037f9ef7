"""Queues the measurements that would decide a check, and gives verdicts from them once they end."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.checks import revision_pairs
from benchyard.checks.doubts import Doubt
from benchyard.checks.reasons import CONTENDED_BASELINE
from benchyard.checks.schemas import CheckedSeries
from benchyard.core.cases import Case
from benchyard.core.differences import Facts
from benchyard.core.errors import BadInput
from benchyard.core.pairing import MIN_ROUNDS, SIDES, Both, default_seconds
from benchyard.core.units import unit_of
from benchyard.db.rows import fetch, update_where
from benchyard.db.tables.accounts import Token
from benchyard.db.tables.checks import FollowUp
from benchyard.db.tables.jobs import Job, Run
from benchyard.fleet.former_software import is_same_software, software_differences
from benchyard.jobs.pairs import PairState, queue_pair, read_pair
from benchyard.jobs.queries import summarise_runs
from benchyard.jobs.schemas import RunSummary
from benchyard.jobs.submission import queue_run
from benchyard.results.comparing.environments import load_environments
from benchyard.results.comparing.queries import result_rows
from benchyard.results.filter import ResultFilter
from benchyard.stats.estimates import drop_for_lost_speed
from benchyard.stats.verdicts.pair_report import ResultVerdict

RERUNS = 3
MAX_CASES = 50  # That one request measures again, on each device.


class Queued(NamedTuple):
    run: RunSummary
    case: int | None  # Its position in a pair.


class _Rerun(NamedTuple):
    log_speed: float
    environment: Facts
    is_contended: bool


def _stored(session: Session, run_id: int) -> dict[str, Queued]:
    """A run that failed, or was cancelled or excluded, is no evidence, and may be queued again."""
    query = sa.select(FollowUp, Run).join(Run, Run.id == FollowUp.run_id)
    rows = session.execute(query.where(FollowUp.checked_run_id == run_id, ~Run.is_excluded)).all()
    runs = summarise_runs(session, list({run for _, run in rows})) if rows else []
    usable = {run.id: run for run in runs if run.state not in ("failed", "cancelled")}
    return {
        link.key: Queued(usable[link.run_id], link.case)
        for link, _ in rows
        if link.run_id in usable
    }


def apply_follow_ups(session: Session, run_id: int, doubts: Sequence[Doubt]) -> list[int]:
    """Updates the entries from what has been measured. Returns the ids of the unfinished runs."""
    stored = _stored(session, run_id) if doubts else {}
    pair_of, reruns_of = cache(partial(read_pair, session)), cache(partial(_reruns, session))
    revision_results_of = cache(partial(revision_pairs.results_of, session))
    unfinished = set()
    for doubt in doubts if stored else ():
        queued = stored.get(doubt.pair_key)
        if not (queued := queued or (stored.get(doubt.reruns_key) if doubt.can_be_rerun else None)):
            continue
        doubt.entry.follow_up_id = queued.run.id
        if not queued.run.is_finished:
            unfinished.add(queued.run.id)
        elif doubt.commits:
            if result := revision_results_of(queued.run.id).get(revision_pairs.benchmark_of(doubt)):
                _take_verdict(doubt.entry, result, doubt.threshold)
        elif queued.case is not None:
            _apply_pair(doubt, pair_of(queued.run.id), queued.case)
        else:
            _apply_reruns(doubt, reruns_of(queued.run.id)[doubt.row.series_id])
    return sorted(unfinished)


def _apply_pair(doubt: Doubt, pair: PairState, case: int) -> None:
    entry, ran = doubt.entry, pair.environments[case]
    if not (ran and all(is_same_software(doubt.environments[s], ran[s]) for s in SIDES)):
        entry.reason = f"A runtime changed before pair {entry.follow_up_id} ran, so it cannot tell."
        return
    for result in pair.report.results if pair.report else ():
        if (result.case, result.name) == (case, doubt.row.name):
            _take_verdict(entry, result, doubt.threshold)


def _take_verdict(entry: CheckedSeries, result: ResultVerdict, threshold: float) -> None:
    """The check's own limits apply, since a pair also reports differences below its threshold."""
    speedup = result.speedup
    entry.baseline, entry.value = result.a, result.b
    entry.speedup, entry.low, entry.high = speedup.ratio, speedup.low, speedup.high
    if result.verdict == "slower" and speedup.ratio < 1 - threshold:
        entry.verdict = "regression"
    elif result.verdict == "faster" and speedup.ratio > 1 / (1 - threshold):
        entry.verdict = "improvement"
    elif len(result.rounds) >= MIN_ROUNDS and (speedup.low or 0) > 1 / (1 + 2 * threshold):
        entry.verdict = "pass"
    measured = f"Pair {entry.follow_up_id} measured the baseline's software beside this run's"
    entry.reason = measured + (", and ran out of time." if entry.verdict == "inconclusive" else ".")


def _reruns(session: Session, run_id: int) -> defaultdict[int, list[_Rerun]]:
    """By series id."""
    rows = result_rows(session, ResultFilter(run_ids=[run_id], counts=True))
    environments, found = load_environments(session, rows), defaultdict(list)
    for row in rows:
        environment = environments[row.environment_id]
        found[row.series_id].append(_Rerun(row.log_speed, environment, row.is_contended))
    return found


def _apply_reruns(doubt: Doubt, reruns: Sequence[_Rerun]) -> None:
    """Most must be fast, since one lucky rerun could pass a change that nothing has recorded."""
    entry = doubt.entry
    assert entry.baseline is not None, "it was compared with its baseline"
    needed = unit_of(entry.metric).log_speed(entry.baseline) - drop_for_lost_speed(doubt.threshold)
    same = [r for r in reruns if not software_differences(doubt.environments.b, r.environment)]
    # A disturbed baseline is too easy to reach, so clean reruns must measure its software again.
    needs_clean = entry.reason == CONTENDED_BASELINE
    usable = [each for each in same if not (needs_clean and each.is_contended)]
    if sum(each.log_speed >= needed for each in usable) > RERUNS / 2:
        entry.verdict = "pass"
        entry.reason = f"The node reached the baseline's speed again in run {entry.follow_up_id}."
    elif len(same) < len(reruns):
        entry.reason = f"The software changed before run {entry.follow_up_id}, so it cannot tell."
    elif len(usable) < len(same):
        entry.reason = f"Other programs disturbed the reruns in run {entry.follow_up_id} too."
    else:
        entry.reason = f"Most reruns in run {entry.follow_up_id} were slower than the baseline too."


def queue_follow_ups(
    session: Session, run_id: int, doubts: Sequence[Doubt], seconds: float, token: Token
) -> None:
    """Queues one pair and one run of reruns at most on each device, for what has none yet."""
    # This write makes a second check of the run wait, and then find these follow-ups.
    update_where(session, Run, Run.id == run_id, is_excluded=Run.is_excluded)
    stored = _stored(session, run_id)
    groups: dict[tuple[str, Any, str], dict[str, Doubt]] = defaultdict(dict)
    for doubt in filter(is_measurable, doubts):
        key = doubt.pair_key if doubt.can_be_paired else doubt.reruns_key
        queue = _queue_pair if doubt.can_be_paired else _queue_reruns
        queue = revision_pairs.queue_pair if doubt.commits else queue
        group = groups[f"node:{doubt.node.id}:{doubt.row.device}", queue, str(doubt.commits)]
        if key not in stored and len(group) < MAX_CASES:
            group[key] = doubt
    for (on, queue, _), group in groups.items():
        with suppress(BadInput):  # The node or the server can no longer run one of the cases.
            if group:
                run = queue(session, run_id, list(group.values()), on, seconds, token)
                for index, key in enumerate(group):
                    case = None if queue is _queue_reruns else index
                    session.merge(
                        FollowUp(checked_run_id=run_id, key=key, run_id=run.id, case=case)
                    )
    session.flush()


def is_measurable(doubt: Doubt) -> bool:
    is_open = doubt.entry.verdict == "inconclusive" and doubt.entry.follow_up_id is None
    return is_open and doubt.node.is_working and (doubt.can_be_paired or doubt.can_be_rerun)


def case_of(session: Session, doubt: Doubt) -> Case:
    """The job's case, on the backend that it really ran on."""
    return replace(fetch(session, Job, doubt.row.job_id).case, backend=doubt.row.backend)


def _queue_pair(
    session: Session, run_id: int, doubts: Sequence[Doubt], on: str, seconds: float, token: Token
) -> Run:
    cases: list[Both[Case]] = [
        Both(**{side: replace(case_of(session, d), runtime=d.runtimes[side]) for side in SIDES})
        for d in doubts
        if d.runtimes
    ]
    return queue_pair(
        session,
        cases,
        on=on,
        name=f"Pair for the check of run {run_id}",
        threshold=doubts[0].threshold,
        seconds=min(seconds, default_seconds(len(cases))),
        token=token,
    )


def _queue_reruns(
    session: Session, run_id: int, doubts: Sequence[Doubt], on: str, seconds: float, token: Token
) -> Run:
    cases = [case_of(session, doubt) for doubt in doubts] * RERUNS
    name = f"Reruns for the check of run {run_id}"
    return queue_run(session, cases, on=on, name=name, tags={}, origin="check", token=token)
