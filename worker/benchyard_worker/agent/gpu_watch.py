"""Withdraws the GPUs that a worker has lost, so that they do not fail job after job."""

import logging
import math
import time
from contextlib import suppress
from pathlib import Path

from benchyard.core.machine import Gpu
from benchyard_worker.harness.gpu_discovery import probe_gpus

log = logging.getLogger(__name__)

_RETRY_SECONDS = 60  # While a GPU is lost, the worker looks for it this often.


class GpuWatch:
    def __init__(self, found: list[Gpu] | None, marker: Path) -> None:
        """`found` is None if the driver failed at the start. Health checks watch `marker`."""
        self.offered, self._marker = found, marker
        self._expected = {gpu.uuid: gpu.name for gpu in found or ()}
        self._has_gpus = found != []
        self._due = math.inf
        self._mark(None)

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def suspect_loss(self) -> None:
        """Call it when a job has failed, which may be the first sign."""
        if self._has_gpus:
            self._due = -math.inf

    def probe(self) -> None:
        """Offer the GPUs that work now. It starts CUDA, so nothing may be measuring."""
        self.offered = probe_gpus(working_only=True) or []
        working = {gpu.uuid: gpu.name for gpu in self.offered}
        lost = [name for uuid, name in self._expected.items() if uuid not in working]
        self._expected |= working
        if lost or not working:
            self._due = time.monotonic() + _RETRY_SECONDS
            self._mark(", ".join(lost) or "its GPUs")
        else:
            self._due = math.inf
            self._mark(None)

    def _mark(self, lost: str | None) -> None:
        if lost:
            log.error("this node has lost %s, and offers only the devices that work", lost)
        with suppress(OSError):  # A full disk must not stop jobs.
            if lost:
                self._marker.write_text(f"{lost}\n", encoding="utf-8")
            else:
                self._marker.unlink(missing_ok=True)
