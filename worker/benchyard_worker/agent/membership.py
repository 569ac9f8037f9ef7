"""A node's membership of the fleet: joining, heartbeats and signing off."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from typing import Any

from benchyard.core.errors import UserError
from benchyard.core.protocol import HOLDER_HEADER, Joined, Registered
from benchyard_worker.agent.api_client import ApiClient, Refused, Unavailable
from benchyard_worker.agent.gpu_watch import GpuWatch
from benchyard_worker.agent.identity import NodeFolder
from benchyard_worker.agent.node_path import HEARTBEAT_FILE, LOST_GPUS_FILE

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 10
_HEARTBEATS_PER_LEASE = 3
_WATCH_SECONDS = 0.5


class Membership:
    def __init__(
        self, url: str, join_token: str | None, folder: NodeFolder, labels: list[str]
    ) -> None:
        """Register the node. Join first if the server does not know the node's token."""
        self._url = url
        self._folder = folder
        self._machine = folder.probe_profile()
        self._runtimes = folder.runtime_watcher
        self._gpus = GpuWatch(self._machine.gpus, folder.path / LOST_GPUS_FILE)
        self._registering = threading.Lock()  # An older profile must not overtake a newer one.
        if folder.token:
            try:
                self._register_as(folder.token)
                return
            except Refused as refusal:
                if refusal.status != HTTPStatus.UNAUTHORIZED or join_token is None:
                    raise
        request = {"key": folder.key, "profile": self._profile(), "labels": labels}
        joined = Joined.model_validate(
            self._client(join_token).call("POST", "/worker/join", request)
        )
        folder.save_token(joined.token)
        self._register_as(joined.token)

    def _profile(self) -> dict[str, Any]:
        self._machine.runtimes, self._machine.gpus = self._runtimes.profiles(), self._gpus.offered
        return self._machine.model_dump(mode="json")

    def _client(self, token: str | None) -> ApiClient:
        return ApiClient(self._url, token, {HOLDER_HEADER: self._folder.holder}, _TIMEOUT_SECONDS)

    def _register_as(self, token: str) -> None:
        self.api = self._client(token)
        self._register()

    def _register(self) -> None:
        with self._registering:
            reply = self.api.call("PUT", "/worker", self._profile())
        self.registration = Registered.model_validate(reply)
        with suppress(OSError):  # Health checks watch this file. A full disk must not stop jobs.
            (self._folder.path / HEARTBEAT_FILE).touch()

    def review_devices(self, has_job_failed: bool) -> None:
        """Between jobs, tell the server of any GPU that has been lost or has come back."""
        if has_job_failed:
            self._gpus.suspect_loss()
        if self._gpus.is_due:
            self._gpus.probe()
            self._register()

    def stay_registered(self, stopping: threading.Event, wake: Callable[[], object]) -> None:
        """Send heartbeats until the worker stops. Raise Refused if the server rejects the node."""
        while self._wait_for_next_heartbeat(stopping):
            try:
                self._register()
            except Unavailable as error:
                log.warning("%s", error)
            else:
                if self.registration.has_work or self._gpus.is_due:
                    wake()

    def _wait_for_next_heartbeat(self, stopping: threading.Event) -> bool:
        """It comes early if a runtime is added or removed. Returns False if the worker stops."""
        due = time.monotonic() + self.registration.lease_seconds / _HEARTBEATS_PER_LEASE
        while (left := due - time.monotonic()) > 0 and not self._runtimes.has_news:
            if stopping.wait(min(left, _WATCH_SECONDS)):
                break
        return not stopping.is_set()

    def sign_off(self) -> None:
        with suppress(UserError):
            self.api.call("DELETE", "/worker")
