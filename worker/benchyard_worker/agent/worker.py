"""`benchyard worker`: takes jobs whenever Celery or a heartbeat says that there may be some."""

import logging
import math
import signal
import sys
import threading
import time
from collections.abc import Callable
from http import HTTPStatus
from queue import SimpleQueue
from typing import TypeVar

from benchyard.core.errors import UserError
from benchyard.core.settings import Settings
from benchyard.queue import check_broker_url
from benchyard_worker.agent.api_client import Refused, Unavailable
from benchyard_worker.agent.identity import NodeFolder
from benchyard_worker.agent.jobs import RETRY_SECONDS, JobRunner
from benchyard_worker.agent.membership import Membership
from benchyard_worker.agent.spool import Spool
from benchyard_worker.harness.parent_death import die_with_parent

log = logging.getLogger(__name__)
T = TypeVar("T")
# A batch worker waits this long for a server that restarts. After that it frees its allocation.
BATCH_PATIENCE_SECONDS = 120


def run_worker(settings: Settings, labels: list[str], until_idle: bool = False) -> None:
    die_with_parent()
    # `_take_jobs` replaces this with a handler that hands the job back.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    url, join_token = settings.server_access()
    folder = NodeFolder(settings, url, is_batch=until_idle)
    if folder.repos and folder.repos.refusal:
        log.warning("this node refuses repositories. %s", folder.repos.refusal)
    elif folder.repos and settings.no_sandbox:
        log.warning("repositories run without a sandbox, and can read this node's token")
    with folder.locked():
        membership = _retry_until_available(
            lambda: Membership(url, join_token, folder, labels),
            BATCH_PATIENCE_SECONDS if until_idle else math.inf,
        )
        try:
            broker_url = None if until_idle else _broker_url(settings, url, membership)
            _take_jobs(membership, folder, settings, broker_url, until_idle)
        finally:
            membership.sign_off()


def _broker_url(settings: Settings, url: str, membership: Membership) -> str | None:
    local = settings.broker if settings.local_access_to(url) else None
    if broker_url := settings.broker_url or membership.registration.broker_url or local:
        check_broker_url(broker_url)
    else:
        log.warning("the server has no Redis, so jobs start late, at this node's next heartbeat")
    return broker_url


def _retry_until_available(attempt: Callable[[], T], patience_seconds: float) -> T:
    """Retry while the server is unreachable, or still counts the node's last worker as alive."""
    lock_refusal, deadline = None, time.monotonic() + patience_seconds
    while True:
        try:
            return attempt()
        except Unavailable as error:
            if time.monotonic() > deadline:
                raise
            log.warning("%s (trying again)", error)
        except Refused as refusal:
            # The refusal says when the other worker was last heard from. If that time changes, the
            # other worker is alive, so give up.
            if refusal.status != HTTPStatus.LOCKED or lock_refusal not in (None, str(refusal)):
                raise
            if lock_refusal is None:
                log.info(
                    "another worker was registered as this node; waiting to see whether it is alive"
                )
            lock_refusal = str(refusal)
        time.sleep(RETRY_SECONDS)


def _take_jobs(
    membership: Membership,
    folder: NodeFolder,
    settings: Settings,
    broker_url: str | None,
    until_idle: bool,
) -> None:
    """Run jobs in this thread, until a signal comes or the server rejects the node."""
    stopping = threading.Event()
    runner = JobRunner(
        membership.api,
        Spool(folder.spool),
        settings.lock_file,
        stopping,
        folder.repos,
        membership.review_devices,
    )
    # Requests to look for work. Each event is set once that is done. Unlike a lock, this queue is
    # safe to use in a signal handler.
    requests = SimpleQueue[threading.Event]()
    refusals: list[Refused] = []

    def ask_for_work() -> threading.Event:
        requests.put(is_done := threading.Event())
        return is_done

    def stop(*_: object) -> None:
        stopping.set()
        ask_for_work()

    def heartbeat() -> None:
        try:
            membership.stay_registered(stopping, lambda: requests.empty() and ask_for_work())
        except Refused as refusal:
            refusals.append(refusal)
            stop()

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, stop)
    (heartbeats := threading.Thread(target=heartbeat, daemon=True)).start()
    if broker_url:
        from benchyard_worker.agent import wakeups  # Celery takes a while to import.

        arguments = broker_url, folder.node_id, lambda: ask_for_work().wait()
        threading.Thread(target=wakeups.listen, args=arguments, daemon=True).start()
    log.info("node %s is ready for jobs from %s", folder.node_id, membership.api.url)
    if until_idle:
        try:
            _drain_until_idle(runner, stopping)
        finally:
            stopping.set()
            heartbeats.join()
    is_done = threading.Event()
    while not stopping.is_set():
        try:
            runner.drain()
        except Exception:  # The next attempt may succeed.
            log.exception("cannot take jobs")
        is_done.set()
        if not stopping.is_set():
            is_done = requests.get()
    heartbeats.join()  # A heartbeat after signing off would show the node as online.
    if refusals:
        raise refusals[0]


def _drain_until_idle(runner: JobRunner, stopping: threading.Event) -> None:
    deadline = math.inf
    while not stopping.is_set():
        jobs_before = runner.jobs_taken
        if runner.drain():
            log.info("no job is left for this node; it took %d", runner.jobs_taken)
            return
        if runner.jobs_taken > jobs_before or deadline == math.inf:
            deadline = time.monotonic() + BATCH_PATIENCE_SECONDS
        elif time.monotonic() > deadline:
            raise UserError(
                "This worker cannot take jobs, so it has stopped. The log above says why."
            )
        stopping.wait(RETRY_SECONDS)
