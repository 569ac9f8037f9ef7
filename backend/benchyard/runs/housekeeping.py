"""The server's background work. Any number of servers may do it at once."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session, sessionmaker

from benchyard import queue
from benchyard.nodes.service import all_nodes, busy_node_ids
from benchyard.runs.lifecycle import expire_leases
from benchyard.runs.routing import queued_jobs_for
from benchyard.runs.tables import Job
from benchyard.settings import Settings

log = logging.getLogger(__name__)

_LONGEST_PAUSE_SECONDS = 2.0


def nodes_to_wake(session: Session) -> list[str]:
    """Idle nodes for which a job waits."""
    if not session.scalar(sa.select(sa.exists().where(Job.state == "queued"))):
        return []
    busy = busy_node_ids(session)
    idle = [node for node in all_nodes(session) if node.is_online and node.id not in busy]
    return [n.id for n in idle if session.scalar(sa.select(sa.exists().where(queued_jobs_for(n))))]


class LeaseWatch:
    """Expires leases, but only after a whole lease in which workers could have renewed them."""

    def __init__(self, lease_seconds: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._lease_seconds = lease_seconds
        self._clock = clock
        self._serving_since: float | None = None
        self._last_turn = clock()

    def turn(self, session: Session) -> None:
        # Cleared until the database has answered, so that its outage counts as ours.
        since, self._serving_since = self._serving_since, None
        session.execute(sa.select(1))
        moment = self._clock()
        was_frozen = moment - self._last_turn > self._lease_seconds / 2
        self._serving_since = moment if since is None or was_frozen else since
        self._last_turn = moment
        if moment - self._serving_since >= self._lease_seconds:
            expire_leases(session)


class Housekeeping:
    def __init__(self, sessions: sessionmaker[Session], settings: Settings) -> None:
        queue.check_broker_url(settings.broker)
        self._sessions = sessions
        self._settings = settings
        self._nudged = threading.Event()
        self._stopping = threading.Event()

    def nudge(self) -> None:
        """Call after committing jobs. It returns at once, whatever state the broker is in."""
        self._nudged.set()

    @contextmanager
    def running(self) -> Iterator[None]:
        # Two threads, so that leases expire on time while the broker hangs.
        chores = [
            ("expire leases", LeaseWatch(self._settings.lease_seconds).turn, self._stopping),
            ("wake nodes", self._wake_nodes, self._nudged),
        ]
        threads = [threading.Thread(target=self._repeat, args=c, daemon=True) for c in chores]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            self._stopping.set()
            self.nudge()
            for thread in threads:
                thread.join()

    def _repeat(self, name: str, chore: Callable[[Session], None], signal: threading.Event) -> None:
        pause = min(_LONGEST_PAUSE_SECONDS, self._settings.lease_seconds / 5)
        is_failing = False
        while not self._stopping.is_set():
            try:
                with self._sessions() as session:
                    chore(session)
                is_failing = False
            except Exception as error:  # Whatever is wrong, the next turn may succeed.
                if not is_failing:
                    log.warning("cannot %s, and will keep trying: %s", name, error)
                is_failing = True
            signal.wait(pause)

    @cached_property
    def _celery(self) -> Any:
        return queue.create_celery(self._settings.broker)

    def _wake_nodes(self, session: Session) -> None:
        self._nudged.clear()
        if node_ids := nodes_to_wake(session):
            session.close()
            queue.wake(self._celery, node_ids)
