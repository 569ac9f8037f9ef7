"""Real servers on loopback, and a client that leaves them most of the CPU time."""

import argparse
import gzip
import http.client
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import psutil
from pydantic_core import from_json, to_json

from benchmarks.overheads import BENCHYARD
from tests.support.programs import free_port, postgres, require

TOKEN = "token-for-benchmarks"
_PATIENCE_SECONDS = 900


class Reply(NamedTuple):
    seconds: float
    content: bytes
    bytes_sent: int

    @property
    def json(self) -> Any:
        return from_json(self.content) if self.content else None


class Client:
    def __init__(self, url: str, token: str = TOKEN, timeout: float = 120) -> None:
        self._connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=timeout)
        self._used_at = 0.0
        self.headers = {
            "Authorization": f"Bearer {token}",
            "Content-Type": "application/json",
            "Accept-Encoding": "gzip",
        }

    def call(self, method: str, path: str, body: object = None, **headers: str) -> Reply:
        """Raises unless it succeeds."""
        content = body if body is None or isinstance(body, bytes) else to_json(body)
        start = time.perf_counter()
        if start - self._used_at > 2:  # The server closes idle connections.
            self._connection.close()
        self._connection.request(method, path, content, self.headers | headers)
        reply = self._connection.getresponse()
        sent = reply.read()
        text = gzip.decompress(sent) if reply.getheader("Content-Encoding") else sent
        self._used_at = time.perf_counter()
        if reply.status >= 300:
            raise http.client.HTTPException(f"{method} {path}: {reply.status} {text[:300]!r}")
        return Reply(self._used_at - start, text, len(sent))


@dataclass
class Server:
    url: str
    process: psutil.Process
    program: Path  # The `benchyard` command of the same version.

    @property
    def environment(self) -> dict[str, str]:
        return os.environ | {"BENCHYARD_URL": self.url, "BENCHYARD_TOKEN": TOKEN}

    def cpu_seconds(self) -> float:
        return float(sum(self.process.cpu_times()[:2]))

    def peak_mebibytes(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024

    def wait_until_idle(self) -> None:
        """It looks for changes in every series that has new results."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while self.process.cpu_percent(5) > 10 and time.monotonic() < deadline:
            pass


@contextmanager
def _running(command: list[Any], **options: Any) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(list(map(str, command)), text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def serving(database_url: str, program: Path = Path(BENCHYARD)) -> Iterator[Server]:
    """Beside Postgres the broker is Redis, as in a fleet."""
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        environment = {k: v for k, v in os.environ.items() if not k.startswith("BENCHYARD_")}
        environment |= {"BENCHYARD_DATA": folder, "BENCHYARD_ADMIN_TOKEN": TOKEN}
        environment["BENCHYARD_DATABASE_URL"] = database_url
        if database_url.startswith("postgres"):
            port = free_port()
            redis = [require("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""]
            stack.enter_context(_running(redis, stdout=subprocess.DEVNULL))
            environment["BENCHYARD_BROKER_URL"] = f"redis://127.0.0.1:{port}/0"
        subprocess.run([program, "migrate"], check=True, capture_output=True, env=environment)
        log = stack.enter_context(Path(folder, "server.log").open("w+"))
        command = [program, "serve", "--port", 0]
        with _running(command, stdout=subprocess.PIPE, stderr=log, env=environment) as server:
            assert server.stdout
            url = server.stdout.readline().split()[3].rstrip(".")
            yield Server(url, psutil.Process(server.pid), program)
        log.seek(0)
        print("".join(line for line in log if " INFO " not in line)[-4000:], end="")


def add_database_option(parser: argparse.ArgumentParser) -> None:
    choices = ["postgres", "sqlite"]
    parser.add_argument("--database", nargs="+", choices=choices, default=choices)


@contextmanager
def empty_database(kind: str) -> Iterator[str]:
    """Its URL. Postgres has its default settings, so every commit waits for the disk."""
    if kind == "postgres":
        with postgres("benchyard", "password", is_durable=True) as url:
            yield url.render_as_string(hide_password=False)
    else:
        with tempfile.TemporaryDirectory() as folder:
            yield f"sqlite:///{folder}/benchyard.db"


def against(value: float, target: float | None, unit: str = "", is_floor: bool = False) -> str:
    if target is None:
        return ""
    is_met = value >= target if is_floor else value <= target
    return f"{'≥' if is_floor else '≤'} {target:g} {unit}".rstrip() + " MISSED" * (not is_met)
