"""Shows the pairs that version 0.1.0 stored: one job for each side of each round, as A B B A."""

import math
from collections import defaultdict
from collections.abc import Sequence

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.pairing import PairSpec
from benchyard.core.units import unit_of
from benchyard.db.tables.jobs import Job
from benchyard.jobs.pair_planning import spec_of_many_jobs
from benchyard.jobs.schemas import RunSummary
from benchyard.results.comparing.inventory import Inventory
from benchyard.results.comparing.queries import result_rows
from benchyard.results.comparing.rows import ResultRow
from benchyard.results.filter import ResultFilter
from benchyard.stats.estimates import mean
from benchyard.stats.verdicts import pairs
from benchyard.stats.verdicts.pair_findings import PairFindings, Stage, pair_findings
from benchyard.stats.verdicts.pair_report import PairReport, PairSpeedup, ResultVerdict
from benchyard.stats.verdicts.pair_wording import describe, side_names
from benchyard.stats.verdicts.sequential import Interval

Rounds = list[tuple[ResultRow, ResultRow]]  # A's and B's result in each round.
_WORST_FIRST = ["slower", "inconclusive", "faster", "no difference"]


def findings(session: Session, runs: Sequence[RunSummary]) -> dict[int, PairFindings]:
    """By run id."""
    if not (ids := [run.id for run in runs]):
        return {}
    jobs, rows, inventory = defaultdict(list), defaultdict(list), Inventory(session)
    for job in session.scalars(sa.select(Job).where(Job.run_id.in_(ids)).order_by(Job.id)):
        jobs[job.run_id].append(job)
    for row in result_rows(session, ResultFilter(run_ids=ids, counts=True)):
        rows[row.run_id].append(row)
    return {
        run.id: _of_run(run, jobs[run.id], rows[run.id], inventory) for run in runs if jobs[run.id]
    }


def _of_run(
    run: RunSummary, jobs: Sequence[Job], rows: Sequence[ResultRow], inventory: Inventory
) -> PairFindings:
    order = pairs.abba_order(len(jobs) // 2)
    round_and_side = {job.id: (index // 2, order[index]) for index, job in enumerate(jobs)}
    rounds: dict[str, dict[int, dict[int, ResultRow]]] = defaultdict(lambda: defaultdict(dict))
    for row in rows:
        number, side = round_and_side[row.job_id or 0]
        rounds[row.name][number][side] = row
    spec = spec_of_many_jobs(jobs).model_copy(update={"threshold": pairs.EQUIVALENCE_THRESHOLD})
    results = [
        _result(spec, complete)
        for own in rounds.values()
        if (complete := [(both[0], both[1]) for _, both in sorted(own.items()) if len(both) == 2])
    ]
    worst = min(results, key=lambda each: _WORST_FIRST.index(each.verdict), default=None)
    sentence = worst.sentence if worst else "No round has finished."
    report = PairReport(
        verdict=worst.verdict if worst else "inconclusive",
        sentence=f"In {worst.name}: {sentence}" if worst and len(results) > 1 else sentence,
        threshold=spec.threshold,
        seconds=sum(
            (job.finished_at - job.started_at).total_seconds()
            for job in jobs
            if job.started_at and job.finished_at
        ),
        results=results,
    )
    stage: Stage = "excluded" if run.is_excluded and run.state == "succeeded" else run.state
    device = jobs[0].target.rpartition(":")[2]
    where = inventory.device_name(jobs[0].target_node_id, device)
    return pair_findings(
        spec, report, stage, where, next(filter(None, (j.error for j in jobs)), None)
    )


def _comparable_rounds(rounds: Rounds) -> tuple[Rounds, str | None]:
    """Keep the clean rounds, or on a busy machine those in which both cases were contended."""
    clean = [(a, b) for a, b in rounds if not (a.is_contended or b.is_contended)]
    if len(clean) == len(rounds):
        return rounds, None
    disturbed = f"Other programs disturbed {len(rounds) - len(clean)} of {len(rounds)} rounds"
    if len(clean) >= pairs.MIN_ROUNDS:
        return clean, f"{disturbed}, which do not count."
    busy = [(a, b) for a, b in rounds if a.is_contended and b.is_contended]
    if len(busy) >= pairs.MIN_ROUNDS:
        return busy, f"{disturbed}. The {len(busy)} in which both cases were disturbed count."
    return [], f"{disturbed}, so too few are left for a verdict."


def _result(spec: PairSpec, rounds: Rounds) -> ResultVerdict:
    comparable, note = _comparable_rounds(rounds)
    log_speeds = [(a.log_speed, b.log_speed) for a, b in comparable or rounds]
    verdict, change = pairs.ratio(log_speeds)
    verdict = verdict if comparable else "inconclusive"
    interval = Interval(change.log_value, change.variance.margin((1 - pairs.CONFIDENCE) / 2))
    low, high = change.interval(pairs.CONFIDENCE)
    name, metric, names = rounds[0][0].name, rounds[0][0].metric, side_names(spec.cases[0], None)
    a, b = (unit_of(metric).from_log_speed(mean(side)) for side in zip(*log_speeds, strict=True))
    return ResultVerdict(
        case=0,
        title=name,
        name=name,
        metric=metric,
        verdict=verdict,
        sentence=describe(
            names, verdict, interval._replace(margin=max(interval.margin, 1e-6)), spec.threshold
        ),
        sides=names,
        a=a,
        b=b,
        speedup=PairSpeedup(ratio=math.exp(change.log_value), low=low, high=high),
        rounds=[(a.value, b.value) for a, b in rounds],
        more_seconds=None,
        note=note,
    )
