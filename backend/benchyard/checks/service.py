"""Checks a run against a baseline run, its merge base or its history, for CI."""

import math
from collections import Counter
from typing import get_args

from sqlalchemy.orm import Session

from benchyard.checks.checker import Checker
from benchyard.checks.doubts import Doubt, find_doubts
from benchyard.checks.follow_ups import apply_follow_ups, is_measurable, queue_follow_ups
from benchyard.checks.markdown import markdown
from benchyard.checks.next_steps import next_steps
from benchyard.checks.reasons import how_to_accept
from benchyard.checks.repo_answers import repo_answer
from benchyard.checks.schemas import (
    Check,
    CheckedSeries,
    CheckOptions,
    Measuring,
    OverallVerdict,
    Verdict,
)
from benchyard.db.rows import fetch
from benchyard.db.tables.accounts import Token
from benchyard.db.tables.jobs import Run
from benchyard.results.comparing.environments import changes, load_environments
from benchyard.results.comparing.schemas import DEFAULT_PERCENT

_RANKS = {verdict: rank for rank, verdict in enumerate(get_args(Verdict))}


def check_run(session: Session, run_id: int, options: CheckOptions) -> Check:
    return _check(session, run_id, options)[0]


def with_markdown(session: Session, check: Check) -> tuple[Check, str]:
    """A repository's pair or bisection has no series to check, and keeps its own verdict."""
    if not (answer := repo_answer(session, check.run_id)):
        return check, markdown(check)
    return check.model_copy(update={"verdict": answer.verdict, "next_steps": []}), answer.markdown


def measure_doubts(
    session: Session, run_id: int, options: CheckOptions, measuring: Measuring, token: Token
) -> Check:
    """Queues what would decide an inconclusive check, unless it has been queued before."""
    check, doubts = _check(session, run_id, options)
    if check.verdict != "inconclusive" or not any(map(is_measurable, doubts)):
        return check
    queue_follow_ups(session, run_id, doubts, measuring.time, token)
    return check_run(session, run_id, options)


def _check(session: Session, run_id: int, options: CheckOptions) -> tuple[Check, list[Doubt]]:
    run = fetch(session, Run, run_id)
    checker = Checker(session, run, options)
    found, percent = [*checker.judged(), *checker.lacking()], options.threshold or DEFAULT_PERCENT
    doubts = find_doubts(session, list(checker.compared(found)), run, percent / 100)
    measuring_run_ids = apply_follow_ups(session, run.id, doubts)
    found.sort(key=_worst_first)
    counts = Counter(each.verdict for each in found)
    rows, baseline_rows = checker.rows, checker.baseline_rows
    environments = load_environments(session, rows + baseline_rows) if baseline_rows else None
    by_history = [each for each in found if checker.uses_history(each.series_id)]
    check = Check(
        verdict=_overall(counts),
        run_id=run.id,
        run_name=run.name,
        **checker.revisions.fields(),
        threshold=percent,
        counts=counts,
        environment=changes(environments, rows, baseline_rows) if environments else [],
        advice=how_to_accept(by_history, checker.position.is_mainline),
        measuring_run_ids=measuring_run_ids,
        results=found,
    )
    check.next_steps = next_steps(session, check, doubts)
    return check, doubts


def _worst_first(series: CheckedSeries) -> tuple[int, float]:
    """A change from or to zero has no ratio, and is the largest of its kind."""
    without_ratio = {"regression": 0, "improvement": math.inf}.get(series.verdict, 1)
    return _RANKS[series.verdict], series.speedup or without_ratio


def _overall(counts: Counter[Verdict]) -> OverallVerdict:
    if counts["regression"] or counts["failed"]:
        return "regression" if counts["regression"] else "failed"
    return "inconclusive" if counts["missing"] or counts["inconclusive"] or not counts else "pass"
