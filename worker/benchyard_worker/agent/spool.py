"""Finished reports wait here, on disk, until the server has them."""

import logging
from pathlib import Path

from pydantic import ValidationError

from benchyard.core.protocol import Report
from benchyard.core.settings import write_private

log = logging.getLogger(__name__)


class Spool:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self._folder = folder
        self.waiting: dict[int, Report] = {}
        for path in folder.glob("*.json"):
            try:
                self.waiting[int(path.stem)] = Report.model_validate_json(path.read_bytes())
            except (ValueError, ValidationError):
                log.warning("%s is not a valid report, and is ignored", path)

    def _path(self, job_id: int) -> Path:
        return self._folder / f"{job_id}.json"

    def add(self, job_id: int, report: Report) -> None:
        self.waiting[job_id] = report
        try:
            write_private(self._path(job_id), report.model_dump_json())
        except OSError as error:
            log.warning(
                "job %d: cannot save its report, so it is kept in memory only: %s", job_id, error
            )

    def remove(self, job_id: int) -> None:
        del self.waiting[job_id]
        self._path(job_id).unlink(missing_ok=True)

    def set_aside(self, job_id: int) -> None:
        """Rename a report that the server will never accept, for a person to look at."""
        del self.waiting[job_id]
        if self._path(job_id).exists():
            self._path(job_id).replace(self._path(job_id).with_suffix(".refused"))
