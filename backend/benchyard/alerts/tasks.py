"""The periodic tasks that analyse series, and follow up their pairs and bisections."""

import logging
import random
import time
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.alerts import backlog, bisecting, bisection_answers, grouping, pairing, reruns
from benchyard.db.periodic_tasks import PeriodicTask
from benchyard.db.transactions import transaction

log = logging.getLogger(__name__)

_MAX_TICK_SECONDS = 4  # A server that is shutting down waits five seconds for its tasks.
_RUNTIME_SEARCH_SECONDS = 10
_HAS_BISECTION_WORK = sa.select(
    bisection_answers.FINISHED.exists() | bisecting.UNNEEDED.exists() | bisecting.WAITING.exists()
)


@dataclass
class Analyser:
    """Analyses the series whose results have changed. Losing its state only repeats some work."""

    # Analysis waits for a tick in which the series gains no result, but no longer than this.
    max_wait_seconds: float = 60
    _after_id: int = 0
    # By series id: the revision at the last tick, and when the series began to wait.
    _waiting: dict[int, tuple[int, float]] = field(default_factory=dict)

    def tick(self, session: Session) -> int:
        """Returns the number of series that were due."""
        deadline, count = time.monotonic() + _MAX_TICK_SECONDS, 0
        while time.monotonic() < deadline:
            page = backlog.due_series(session, self._after_id)
            count += len(page)
            with transaction(session):
                remaining = backlog.skip_short_series(session, page)
            random.shuffle(remaining)  # Several servers then rarely pick the same series.
            while remaining and time.monotonic() < deadline:
                if self._is_ready(due := remaining.pop()):
                    _analyse(session, due)
            if remaining:
                break
            self._after_id = page[-1].id if len(page) == backlog.PAGE_SIZE else 0
            if not self._after_id:
                break
        if count:
            with transaction(session):
                reruns.cancel_unneeded(session)
            with transaction(session):
                reruns.queue_needed(session)
            _update_bisections(session)
        else:
            self._waiting.clear()
        return count

    def _is_ready(self, due: Any) -> bool:
        revision, since = self._waiting.pop(due.id, (None, time.monotonic()))
        if revision == due.revision or time.monotonic() - since >= self.max_wait_seconds:
            return True
        self._waiting[due.id] = due.revision, since
        return False


def _update_bisections(session: Session) -> None:
    with transaction(session):
        if not session.scalar(_HAS_BISECTION_WORK):
            return
        grouping.lock_alerts(session)
        bisection_answers.store_finished(session)
        bisecting.cancel_unneeded(session)
        bisecting.queue_needed(session)


def _analyse(session: Session, due: Any) -> None:
    from benchyard.alerts import analysis  # Imported late: numpy would slow the server's start.

    try:
        with transaction(session):
            analysis.analyse(session, due)
    except (sa.exc.OperationalError, sa.exc.InterfaceError):
        raise
    except Exception:  # One series must not block the rest. Its next result causes a retry.
        log.exception("series %d: cannot be analysed", due.id)
        with transaction(session):
            analysis.mark_analysed(session, due)
    session.expunge_all()


@dataclass
class PairFollower:
    """A pair can fail, and a node can gain a runtime, without any series gaining a result."""

    _next_search: float = 0

    def tick(self, session: Session) -> None:
        with transaction(session):
            pairing.store_finished(session)
        _update_bisections(session)
        if time.monotonic() >= self._next_search:
            self._next_search = time.monotonic() + _RUNTIME_SEARCH_SECONDS
            with transaction(session):
                reruns.queue_needed(session, only_pairs=True)


_analyser = Analyser()
TASKS = [
    PeriodicTask("analyse series", _analyser.tick),
    PeriodicTask("follow the pairs of alerts", PairFollower().tick),
]
