"""`benchyard up`: the server and one worker on this machine, by default on SQLite."""

import logging
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from socket import socket

import sqlalchemy as sa
import uvicorn
from sqlalchemy.orm import Session

from benchyard import server
from benchyard.accounts import signin, tokens
from benchyard.core.errors import UserError
from benchyard.core.projects import DEFAULT_PROJECT_ID
from benchyard.core.protocol import JoinRequest
from benchyard.core.settings import LocalAccess, Settings, prepare_folder
from benchyard.db import schema
from benchyard.db.engine import open_database
from benchyard.db.scope import scoped_to
from benchyard.db.transactions import transaction
from benchyard.jobs import registration
from benchyard.jobs.requests import RunRequest
from benchyard.jobs.submission import submit_run
from benchyard.jobs.suites import find_suite
from benchyard_worker.agent.identity import NodeFolder, exclusive
from benchyard_worker.harness.parent_death import child_environment

log = logging.getLogger(__name__)

_WORKER_COMMAND = (sys.executable, "-P", "-m", "benchyard", "worker")
_WORKER_GRACE_SECONDS = 15
_EXIT_REFUSED = 2


def up(settings: Settings, port: int, suite: str | None) -> None:
    with server.listen(server.LOOPBACK, port) as listener:
        prepare_folder(settings.data)
        taken = f"Benchyard is already running on the data folder {settings.data}."
        with exclusive(settings.data / "up.lock", taken):
            engine = open_database(settings)
            schema.migrate(engine)
            if suite:
                with Session(engine) as session, scoped_to(session, DEFAULT_PROJECT_ID):
                    find_suite(session, suite)  # A wrong name is refused before anything starts.
            http = server.http_server(settings, engine)
            access = server.grant_local_access(settings, engine, listener)
            folder = NodeFolder(settings, access.url)
            with Session(engine) as session, transaction(session):
                node_id = _enrol_this_machine(session, folder)
                link = access.url + _first_page(session, access, node_id, suite)
            stopping = _stop_signal()
            with _serving(http, listener):
                print(f"Benchyard is up, with its data in {settings.data}. Ctrl-C stops it.")
                print(f"\n  Sign in: {link}\n", flush=True)
                _keep_worker_running(settings, access, stopping)
                if not stopping.is_set():
                    _serve_without_worker(engine, folder, stopping)
            engine.dispose()


def _enrol_this_machine(session: Session, folder: NodeFolder) -> str:
    """This runs before the server starts, so that even the first submission finds a node."""
    with folder.locked():
        with transaction(session):
            profile = folder.probe_profile()
            profile.runtimes = folder.runtimes.stored_profiles()
            request = JoinRequest(key=folder.key, profile=profile)
            joined = registration.join(session, request, None)
        folder.save_token(joined.token)
    return joined.node_id


def _first_page(session: Session, access: LocalAccess, node_id: str, suite: str | None) -> str:
    """Submit the suite, if any, and make the sign-in link lead to it."""
    admin = tokens.find(session, access.token)
    assert admin, "it was installed a moment ago"
    with scoped_to(session, DEFAULT_PROJECT_ID):
        run = submit_run(session, RunRequest(suite=suite, on=node_id), admin) if suite else None
    return signin.signin_path(session, admin, f"/runs/{run.id}" if run else None)


def _stop_signal() -> threading.Event:
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, lambda *_: stopping.set())
    return stopping


@contextmanager
def _serving(http: uvicorn.Server, listener: socket) -> Iterator[None]:
    """Serves in a thread until after the worker has stopped and has handed its job back."""
    thread = threading.Thread(target=http.run, args=([listener],))
    thread.start()
    try:
        while not http.started:
            if not thread.is_alive():
                raise UserError("The server did not start; its log above says why.")
            time.sleep(0.01)
        yield
    finally:
        http.should_exit = True
        thread.join()


def _keep_worker_running(
    settings: Settings, access: LocalAccess, stopping: threading.Event
) -> None:
    """Restarts a worker that crashes. Returns at shutdown, or if the worker refuses to run."""
    variables = settings.repo_variables() | {"BENCHYARD_URL": access.url, "BENCHYARD_TOKEN": ""}
    while not stopping.is_set():
        with subprocess.Popen(
            _WORKER_COMMAND,
            env=child_environment() | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,  # Its log is on standard error; this is Celery's chatter.
            start_new_session=True,
        ) as worker:
            while worker.poll() is None and not stopping.is_set():
                time.sleep(0.25)
            worker.terminate()
            try:
                worker.wait(_WORKER_GRACE_SECONDS)
            except subprocess.TimeoutExpired:
                worker.kill()
        if not stopping.is_set():
            if worker.returncode == _EXIT_REFUSED:
                return
            log.warning("the worker ended with status %d; starting it again", worker.returncode)
            time.sleep(1)


def _serve_without_worker(engine: sa.Engine, folder: NodeFolder, stopping: threading.Event) -> None:
    """Keeps serving if an admin revoked the node's token. Any other refusal is an error."""
    with Session(engine) as session:
        if folder.token and tokens.find(session, folder.token):
            raise UserError("The worker cannot run; its message above says why.")
    log.warning(
        "this machine's token was revoked, so it takes no jobs until you restart `benchyard up`"
    )
    while not stopping.is_set():
        time.sleep(0.25)
