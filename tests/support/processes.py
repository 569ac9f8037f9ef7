"""Starts Benchyard's commands as a user does, and ends whatever a test leaves running."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

import httpx2
import psutil

from benchyard.core.settings import Settings
from tests.support.api import bearer
from tests.support.databases import create_sqlite_tables
from tests.support.fork_server import ForkServer
from tests.support.programs import free_port, require, succeeds, wait_until

ROOT = Path(__file__).parents[2]
BENCHYARD = str(Path(sys.executable).with_name("benchyard"))
SMALL = {"elements": 4096, "repeats": 3, "processes": 1, "threads": 1}
# Over a minute of measuring: no test waits for its end.
ENDLESS = SMALL | {"repeats": 10_000, "processes": 20}
# Every test has this folder first on its PYTHONPATH.
CHILD_HOOKS = ROOT / "tests/support/child_hooks"
# Python reads these variables when it starts, so a forked command would miss them.
_READ_AT_START = re.compile(r"PYTHON(?!PATH$)|LC_|LANG")
_fork_servers = {}


@contextmanager
def forked_commands():
    """While this is open, `benchyard` commands are forked from warm processes, on Linux."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if name != "PYTHONPATH" and not name.startswith("BENCHYARD_")
    }
    preload = ROOT / "tests/support/preload"
    with (
        ForkServer(preload / "libraries.py", environment) as libraries,
        ForkServer(preload / "server.py", environment) as server,
    ):
        if sys.platform == "linux":  # The system libraries of macOS do not survive a fork.
            _fork_servers.update(libraries=libraries, server=server)
        yield
        _fork_servers.clear()


def _start(command, variables, stdout, stderr, cwd):
    command, environment = list(map(str, command)), os.environ | variables
    options = {"stdout": stdout, "stderr": stderr, "cwd": cwd, "env": environment}
    if not _fork_servers or command[0] != BENCHYARD or any(map(_READ_AT_START.match, variables)):
        return subprocess.Popen(command, **options)
    # Importing Benchyard fixes its workloads, so a test that adds modules must import it again.
    has_own_modules = not environment["PYTHONPATH"].startswith(str(CHILD_HOOKS))
    is_server = command[1] in ("serve", "up") and not has_own_modules
    fork_server = _fork_servers["server" if is_server else "libraries"]
    return fork_server.start(command, imports_again=has_own_modules, **options)


def cli(*arguments, **environment):
    """Run `benchyard` to its end, with these variables added to its environment."""
    command = [BENCHYARD, *arguments]
    with NamedTemporaryFile("r") as stdout, NamedTemporaryFile("r") as stderr:
        process = _start(command, environment, stdout, stderr, Path.cwd())
        try:
            process.wait()
        finally:
            process.kill()  # In case the test timed out.
        stdout.seek(0)
        stderr.seek(0)
        return subprocess.CompletedProcess(command, process.wait(), stdout.read(), stderr.read())


def with_modules_from(folder):
    """Environment variables that add a folder to the tests' own module path."""
    return {"PYTHONPATH": os.pathsep.join([str(folder), os.environ["PYTHONPATH"]])}


def as_options(params):
    return [word for key, value in params.items() for word in ("-p", f"{key}={value}")]


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Started:
    """A running command, with its output in a log file."""

    def __init__(self, command, log, environment):
        self._log, self._pause_file = log, log.with_suffix(".pause")
        environment = environment | {"TEST_PAUSE_FILE": str(self._pause_file)}
        with log.open("w") as file:
            self.process = _start(command, environment, file, file, log.parent)

    @property
    def output(self):
        return self._log.read_text()

    def wait_for(self, pattern):
        def found():
            has_ended = self.process.poll() is not None
            match = re.search(pattern, self.output)
            assert match or not has_ended, self.output
            return match

        return wait_until(found, pattern)

    def descendant(self, word):
        """The running child or grandchild that has this word in its command."""

        def found():
            for each in psutil.Process(self.process.pid).children(recursive=True):
                with suppress(psutil.Error):
                    if word in each.cmdline():
                        return each
            return None

        return wait_until(found, word)

    def measuring_child(self):
        return self.descendant("benchyard_worker.harness.child")

    def paused_job(self, server, params=SMALL, when="measuring", **request):
        """Submit a job whose measuring process stops itself, until the test resumes it.

        `when` is "starting" or "measuring". Returns the job's id and that process.
        """
        self._pause_file.write_text(when)
        job_id = server.submit(params, backend="numpy", **request)
        child = self.measuring_child()

        def has_stopped():
            # On a busy machine, a short time limit can end the process first.
            with suppress(psutil.NoSuchProcess):
                return child.status() == psutil.STATUS_STOPPED
            return True

        wait_until(has_stopped, "the measuring process to pause")
        self._pause_file.unlink()
        return job_id, child

    def kill(self):
        self.process.kill()
        self.process.wait()


class Server:
    """A running server's API."""

    def __init__(self, url, token):
        self.url = url
        self.api = httpx2.Client(base_url=f"{url}/api/v1", headers=bearer(token), trust_env=False)

    def submit(self, params=SMALL, **rest):
        reply = self.api.post("/jobs", json={"workload": "stream", "params": params, **rest})
        assert reply.status_code == 202, reply.text
        return reply.json()["id"]

    def submit_quick_job(self, **request):
        """On numpy, whose measuring process starts in less than half of numba's time."""
        return self.submit(backend="numpy", **request)

    def job(self, job_id):
        return self.api.get(f"/jobs/{job_id}").json()

    def job_in_state(self, job_id, *states):
        return wait_until(lambda: (job := self.job(job_id))["state"] in states and job, states)

    def succeeded(self, job_id):
        """Wait for the job to end, and return it. It must have succeeded."""
        job = self.job_in_state(job_id, "succeeded", "failed")
        assert job["state"] == "succeeded", (job["error"], job["log"])
        return job


class Processes:
    """Starts commands. At the end it kills them, and prints their output for a failed test."""

    def __init__(self, folder):
        self._folder = folder
        self._started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for started in reversed(self._started):
            started.process.kill()  # Their children die with them.
            started.process.wait()
            print(started.output)

    def start(self, *command, **environment):
        log = self._folder / f"process-{len(self._started)}.log"
        self._started.append(Started(command, log, environment))
        return self._started[-1]

    def up(self, *options, program=BENCHYARD, migrates=False, **environment):
        """Start `benchyard up`. Returns the process, its server and the sign-in link.

        With `migrates`, it builds its database itself, as at a user's first start.
        """
        if not migrates:
            create_sqlite_tables(Settings())
        started = self.start(program, "up", "--port", 0, *options, **environment)
        link = started.wait_for(r"Sign in: (\S+)\n")[1]
        access = Settings().read_local_access()
        return started, Server(access.url, access.token), link

    def redis(self, port=None, *options):
        port = port or free_port()
        started = self.start(
            require("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", "", *options
        )
        wait_until(lambda: succeeds(require("redis-cli"), "-p", str(port), "ping"), "Redis")
        return started, port
