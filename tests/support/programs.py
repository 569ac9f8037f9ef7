"""Finds and starts the real programs that tests need."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
import sqlalchemy as sa

IS_ROOT = os.geteuid() == 0


def require(*names):
    """The path of the first of these programs. Without one the test skips, or in CI fails."""
    debian = [str(path) for path in sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)]
    search = os.pathsep.join([os.environ["PATH"], *debian])
    for name in names:
        if found := shutil.which(name, path=search):
            return found
    stop = pytest.fail if os.environ.get("CI") else pytest.skip
    return stop(f"{names[0]} is not installed")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, what, seconds=90):
    """Poll until `condition` gives a true value, and return that value."""
    start = time.monotonic()
    while not (result := condition()):
        waited = time.monotonic() - start
        assert waited < seconds, f"gave up waiting for {what}"
        time.sleep(min(0.03 + waited / 8, 0.4))  # A request for each poll takes 10 ms of CPU time.
    return result


def succeeds(*command, **options):
    return subprocess.run(command, capture_output=True, **options).returncode == 0


class Postgres:
    def __init__(self, folder, user, password, is_durable):
        self._is_durable = is_durable
        self._initdb = Path(require("initdb")).resolve()
        self._port = free_port()
        self.url = sa.URL.create("postgresql", user, password, "127.0.0.1", self._port, "postgres")
        self._owner = {"user": "nobody" if IS_ROOT else None, "cwd": folder}
        Path(folder, "password").write_text(password)
        if IS_ROOT:
            for path in (folder, Path(folder, "password")):
                shutil.chown(path, "nobody")
        create = [self._initdb, "-D", "data", "-U", user, "-A", "scram-sha-256", "--no-sync"]
        create += ["--pwfile=password", "--encoding=UTF8", "--locale=C"]
        subprocess.run(create, check=True, stdout=subprocess.DEVNULL, **self._owner)

    def start(self):
        address = ["-h", "127.0.0.1", "-p", str(self._port)]
        start = [require(str(self._initdb.with_name("postgres"))), "-D", "data", *address]
        start += ["-k", "", "-c", f"fsync={self._is_durable}"]
        start += ["-c", "timezone=Asia/Tokyo"]  # Shows any time that is not converted to UTC.
        self._process = subprocess.Popen(start, stderr=subprocess.DEVNULL, **self._owner)
        wait_until(lambda: succeeds(self._initdb.with_name("pg_isready"), *address), "Postgres")

    @contextmanager
    def frozen(self):
        """Suspend all of the server's processes, so that connections stay open but unanswered."""
        processes = [psutil.Process(self._process.pid)]
        processes += processes[0].children()
        try:
            for each in processes:
                each.suspend()
            yield
        finally:
            for each in processes:
                each.resume()

    def crash(self):
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()


@contextmanager
def postgres_process(user, password, is_durable=False):
    # Postgres refuses to run as root, and another user cannot enter pytest's temporary folders.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        server = Postgres(folder, user, password, is_durable)
        try:
            server.start()
            yield server
        finally:
            server.crash()


@contextmanager
def postgres(user, password, is_durable=False):
    with postgres_process(user, password, is_durable) as server:
        yield server.url
