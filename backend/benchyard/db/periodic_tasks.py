"""The server's background work. Any number of servers may do it at once."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import sqlalchemy as sa
from sqlalchemy.orm import Session, sessionmaker

from benchyard.core.settings import Settings

log = logging.getLogger(__name__)

_LONGEST_PAUSE_SECONDS = 2.0
_GRACE_SECONDS = 5
_TIMED_OUT_SECONDS = 1  # A refusal comes far sooner, and giving up on a connection later.


@dataclass(frozen=True)
class PeriodicTask:
    name: str  # Completes "cannot …".
    turn: Callable[[Session, Settings], object]
    follows_jobs: bool = False  # Whether new jobs start its next turn at once.


# A frozen database keeps its connections open and never answers; this turn then hangs with it.
PING_DATABASE = PeriodicTask("reach the database", lambda session, _: session.execute(sa.select(1)))


class Housekeeping:
    """A thread for each chore, so that leases expire on time while the broker hangs."""

    def __init__(
        self, sessions: sessionmaker[Session], settings: Settings, chores: Sequence[PeriodicTask]
    ) -> None:
        self._sessions = sessions
        self._settings = settings
        self._alarms = {chore: threading.Event() for chore in chores}
        self._is_stopping = False
        self._turn_starts: dict[PeriodicTask, float] = {}
        self.is_failing = dict.fromkeys((chore.name for chore in chores), False)

    def nudge(self) -> None:
        """Call after committing jobs. It returns at once, whatever state the broker is in."""
        for chore, alarm in self._alarms.items():
            if chore.follows_jobs:
                alarm.set()

    def turn_seconds(self, chore: PeriodicTask) -> float:
        """How long it has gone unanswered, over turns that timed out too; zero between others."""
        moment = time.monotonic()
        return moment - self._turn_starts.get(chore, moment)

    @contextmanager
    def running(self) -> Iterator[None]:
        threads = [
            threading.Thread(target=self._repeat, args=pair, daemon=True)
            for pair in self._alarms.items()
        ]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            self._is_stopping = True
            for alarm in self._alarms.values():
                alarm.set()
            for thread in threads:
                thread.join(_GRACE_SECONDS)

    def _repeat(self, chore: PeriodicTask, alarm: threading.Event) -> None:
        pause = min(_LONGEST_PAUSE_SECONDS, self._settings.lease_seconds / 5)
        while not self._is_stopping:
            start = time.monotonic()
            self._turn_starts.setdefault(chore, start)
            try:
                with self._sessions() as session:
                    chore.turn(session, self._settings)
            except Exception as error:  # Whatever is wrong, the next turn may succeed.
                if not self.is_failing[chore.name]:
                    reason = getattr(error, "orig", error)  # Without the statement and its values.
                    log.warning("cannot %s, and will keep trying: %s", chore.name, reason)
                self.is_failing[chore.name] = True
            else:
                if self.is_failing[chore.name]:
                    log.info("can %s again", chore.name)
                self.is_failing[chore.name] = False
            if not (self.is_failing[chore.name] and time.monotonic() - start > _TIMED_OUT_SECONDS):
                del self._turn_starts[chore]
            alarm.wait(pause)
            alarm.clear()
