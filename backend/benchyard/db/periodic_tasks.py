"""Runs the server's periodic tasks. Any number of servers may run the same tasks at once."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import sqlalchemy as sa
from sqlalchemy.orm import Session, sessionmaker

from benchyard.db.transactions import after_commit, transaction

log = logging.getLogger(__name__)

_STOP_TIMEOUT_SECONDS = 5
# A failure that took this long was a timeout. A refused connection fails much sooner.
_TIMED_OUT_SECONDS = 1
_TRIGGERS = "task_triggers"


@dataclass(frozen=True)
class PeriodicTask:
    name: str  # A verb phrase, which completes the message "cannot …".
    run: Callable[[Session], object]


# A frozen database keeps its connections open and never answers. This task then hangs with it.
PING_DATABASE = PeriodicTask("reach the database", lambda session: session.execute(sa.select(1)))


def run_after_commit(session: Session, task_name: str) -> None:
    """Makes the task run as soon as this transaction commits, and not only after its interval."""
    if trigger := session.info.get(_TRIGGERS, {}).get(task_name):
        after_commit(session, trigger.set)


class TaskRunner:
    """Each task has its own thread, so that leases expire on time while the broker hangs."""

    def __init__(
        self,
        sessions: sessionmaker[Session],
        tasks: Sequence[PeriodicTask],
        interval_seconds: float,
    ) -> None:
        self._sessions, self._tasks, self._interval_seconds = sessions, tasks, interval_seconds
        self._triggers = {task.name: threading.Event() for task in tasks}
        self._is_stopping = False
        self._waiting_since: dict[PeriodicTask, float] = {}
        self.is_failing = dict.fromkeys(self._triggers, False)
        sessions.configure(info={_TRIGGERS: self._triggers})

    def seconds_without_answer(self, task: PeriodicTask) -> float:
        """How long the task's current run has lasted, plus the runs before it that timed out."""
        moment = time.monotonic()
        return moment - self._waiting_since.get(task, moment)

    @contextmanager
    def running(self) -> Iterator[None]:
        threads = [
            threading.Thread(target=self._repeat, args=[task], daemon=True) for task in self._tasks
        ]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            self._is_stopping = True
            for trigger in self._triggers.values():
                trigger.set()
            for thread in threads:
                thread.join(_STOP_TIMEOUT_SECONDS)

    def _repeat(self, task: PeriodicTask) -> None:
        while not self._is_stopping:
            start = time.monotonic()
            self._waiting_since.setdefault(task, start)
            self.is_failing[task.name] = has_failed = not self._run_once(task)
            if not (has_failed and time.monotonic() - start > _TIMED_OUT_SECONDS):
                del self._waiting_since[task]
            self._triggers[task.name].wait(self._interval_seconds)
            self._triggers[task.name].clear()

    def _run_once(self, task: PeriodicTask) -> bool:
        """Returns whether it succeeded. The log notes only the start and the end of a failure."""
        try:
            with self._sessions() as session, transaction(session):
                task.run(session)
        except Exception as error:  # Whatever is wrong, the next run may succeed.
            if not self.is_failing[task.name]:
                reason = getattr(error, "orig", error)  # Without the statement and its values.
                log.warning("cannot %s, and will keep trying: %s", task.name, reason)
            return False
        if self.is_failing[task.name]:
            log.info("can %s again", task.name)
        return True
