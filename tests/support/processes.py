"""Starts Benchyard's commands as a user does, and ends whatever a test leaves running."""

import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx2
import psutil

from benchyard.core.settings import Settings
from tests.support.api import bearer
from tests.support.programs import free_port, require, succeeds, wait_until

ROOT = Path(__file__).parents[2]
BENCHYARD = str(Path(sys.executable).with_name("benchyard"))
SMALL = {"elements": 4096, "repeats": 3, "processes": 1, "threads": 1}
# About a second of measuring.
BRIEF = SMALL | {"repeats": 200}
# Over a minute of measuring: no test waits for its end.
ENDLESS = SMALL | {"repeats": 10_000, "processes": 20}


def cli(*arguments, **environment):
    command = [BENCHYARD, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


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
    def __init__(self, command, log, environment):
        self._log = log
        with log.open("w") as file:
            self.process = subprocess.Popen(
                list(map(str, command)),
                stdout=file,
                stderr=file,
                cwd=log.parent,
                env=os.environ | environment,
            )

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

    def frozen_child(self):
        """The measuring process, stopped in mid-job until it is resumed."""
        child = self.measuring_child()
        wait_until(lambda: any("numpy" in each.path for each in child.memory_maps()), "numpy")
        child.suspend()
        return child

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

    def job(self, job_id):
        return self.api.get(f"/jobs/{job_id}").json()

    def job_in_state(self, job_id, *states):
        return wait_until(lambda: (job := self.job(job_id))["state"] in states and job, states)

    def succeeded(self, job_id):
        job = self.job_in_state(job_id, "succeeded", "failed")
        assert job["state"] == "succeeded", (job["error"], job["log"])
        return job


class Processes:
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

    def up(self, *options, program=BENCHYARD, **environment):
        """The process, its server and the sign-in link."""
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
