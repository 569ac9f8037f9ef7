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
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return result


def succeeds(*command, **options):
    return subprocess.run(command, capture_output=True, **options).returncode == 0


@contextmanager
def postgres(user, password):
    initdb = Path(require("initdb")).resolve()
    server, is_ready = require(str(initdb.with_name("postgres"))), initdb.with_name("pg_isready")
    port = free_port()
    # Postgres refuses root, and another user could not enter pytest's own folders.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        owner = {"user": "nobody" if IS_ROOT else None, "cwd": folder}
        Path(folder, "password").write_text(password)
        if IS_ROOT:
            for path in (folder, Path(folder, "password")):
                shutil.chown(path, "nobody")
        create = [initdb, "-D", "data", "-U", user, "-A", "scram-sha-256", "--pwfile=password"]
        create += ["--no-sync", "--encoding=UTF8", "--locale=C"]
        subprocess.run(create, check=True, stdout=subprocess.DEVNULL, **owner)
        start = [server, "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"]
        start += ["-c", "timezone=Asia/Tokyo"]  # Shows any time that is not converted to UTC.
        with subprocess.Popen(start, stderr=subprocess.DEVNULL, **owner) as process:
            try:
                wait_until(
                    lambda: succeeds(is_ready, "-h", "127.0.0.1", "-p", str(port)), "Postgres"
                )
                yield sa.URL.create("postgresql", user, password, "127.0.0.1", port, "postgres")
            finally:
                process.send_signal(signal.SIGQUIT)
