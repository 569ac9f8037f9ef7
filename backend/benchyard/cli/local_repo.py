"""Carries out a task on the user's own checkout, as that user, without a server."""

import time
from functools import cache
from pathlib import Path

from benchyard.cli.output import note, progress_bar
from benchyard.core.errors import BadInput, quote
from benchyard.core.repo_outcomes import Paired
from benchyard.core.repo_tasks import RepoOutcome, RepoTask
from benchyard.core.settings import load_settings
from benchyard.stats.verdicts.pair_findings import describe_progress
from benchyard.stats.verdicts.revision_pairs import judge_revisions
from benchyard_worker.agent.machine_lock import WAITING_FOR_LOCK, machine_lock
from benchyard_worker.agent.processes import OutOfTime
from benchyard_worker.agent.repos.build_cache import BuildCache
from benchyard_worker.agent.repos.built_revision import Surroundings
from benchyard_worker.agent.repos.confinement import Confinement
from benchyard_worker.agent.repos.limits import Limits
from benchyard_worker.agent.repos.local_source import open_checkout
from benchyard_worker.agent.repos.tasks import run_task
from benchyard_worker.agent.repos.workspace import Workspace

_PROGRESS_SECONDS = 3  # Without a terminal, each report of progress is a line of the log.


def run_here(repo: str, task: RepoTask, time_limit: float | None = None) -> RepoOutcome:
    if not Path(repo).is_dir():
        raise BadInput.at("--repo", f"must be the folder of a checkout; got {quote(repo)}")
    settings = load_settings()
    builds = BuildCache(settings.build_cache, int(1e9 * settings.build_cache_gb))
    lock = machine_lock(settings.lock_file, cache(lambda: note(WAITING_FOR_LOCK)))

    shown_at = time.monotonic()

    def poll() -> None:
        if time_limit and time.monotonic() > began + time_limit:
            raise OutOfTime(time_limit)

    def on_round(paired: Paired) -> None:
        nonlocal shown_at
        if time.monotonic() > shown_at + _PROGRESS_SECONDS:
            shown_at, report = time.monotonic(), judge_revisions(paired)
            decided = sum(result.verdict != "inconclusive" for result in report.results)
            show(describe_progress(report), decided / max(1, len(report.results)))

    with lock, progress_bar() as show:
        began = time.monotonic()
        with open_checkout(Path(repo), poll) as source:
            around = Surroundings(source, Confinement(), Limits.of(settings), poll)
            return run_task(Workspace(around, builds, lambda text: show(text, 0)), task, on_round)
