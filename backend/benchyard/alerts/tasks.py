"""Analysis and webhooks, outside any request."""

import logging
import random
import time
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.alerts import backlog, outbox, reruns
from benchyard.db.periodic_tasks import PeriodicTask
from benchyard.db.transactions import (
    transaction,
)

log = logging.getLogger(__name__)

_LONGEST_TURN_SECONDS = 4  # A server that is told to stop waits five.


@dataclass
class Analyser:
    """Works through the series whose results have changed. What it remembers only saves work."""

    # A series that is still gaining results waits for a quiet turn, but no longer than this.
    patience_seconds: float = 60
    _after_id: int = 0
    _waiting: dict[int, tuple[int, float]] = field(default_factory=dict)  # Revision, and since.

    def take_turn(self, session: Session) -> int:
        """Returns how many series it found due."""
        deadline, count = time.monotonic() + _LONGEST_TURN_SECONDS, 0
        while time.monotonic() < deadline:
            page = backlog.due_series(session, self._after_id)
            count += len(page)
            with transaction(session):
                left = backlog.settle_short(session, page)
            random.shuffle(left)  # Several servers then rarely meet.
            while left and time.monotonic() < deadline:
                if self._is_ripe(due := left.pop()):
                    _analyse(session, due)
            if left:
                break
            self._after_id = page[-1].id if len(page) == backlog.PAGE else 0
            if not self._after_id:
                break
        if count:
            with transaction(session):
                reruns.cancel_needless(session)
            with transaction(session):
                reruns.queue_needed(session)
        else:
            self._waiting.clear()
        return count

    def _is_ripe(self, due: Any) -> bool:
        revision, since = self._waiting.pop(due.id, (None, time.monotonic()))
        if revision == due.revision or time.monotonic() - since >= self.patience_seconds:
            return True
        self._waiting[due.id] = due.revision, since
        return False


def _analyse(session: Session, due: Any) -> None:
    from benchyard.alerts import analysis  # It loads numpy, which would slow the server's start.

    try:
        with transaction(session):
            analysis.analyse(session, due)
    except (sa.exc.OperationalError, sa.exc.InterfaceError):
        raise
    except Exception:  # One series must not hold up the rest. Its next result tries again.
        log.exception("series %d: cannot be analysed", due.id)
        with transaction(session):
            analysis.mark_analysed(session, due)
    session.expunge_all()


_analyser = Analyser()
TASKS = [
    PeriodicTask("analyse series", _analyser.take_turn),
    PeriodicTask(outbox.SEND_WEBHOOKS, outbox.send_due),
]
