"""Extends the worker's API client with importing files and waiting for a run."""

import math
import time
from contextlib import suppress
from functools import lru_cache
from typing import Any

from benchyard.cli.output import note, progress_bar
from benchyard.core.errors import BadInput
from benchyard.core.protocol import WAITING_FOR_TURN
from benchyard_worker.agent.api_client import ApiClient, Refused, Unavailable

# Polling slows down, because the server may share its machine with the measurement.
_MIN_POLL_SECONDS, _MAX_POLL_SECONDS = 0.1, 1.0
# This is long enough for a server to restart. The run goes on meanwhile.
_MAX_OUTAGE_SECONDS = 120
# Every job waits briefly after the one before it. Only a longer wait is reported.
_USUAL_GAP_SECONDS = 3


class Client(ApiClient):
    def __init__(self, url: str, token: str | None, project: str | None = None) -> None:
        super().__init__(url, token)
        if project:
            self._http.params = {"project": project}  # Every call then has it in its query.

    def import_files(
        self, files: list[tuple[str, bytes]], form: dict[str, str], **query: Any
    ) -> Any:
        """Raises BadInput if the fault lies in these files, so that others may still be sent."""
        try:
            return self.upload("/imports", files, form, **query)
        except Refused as error:
            if error.status not in (400, 413, 422):
                raise
            field, _, problem = str(error).partition(": ")
            field = {"hardware": "--hardware"}.get(field, field)
            raise BadInput.at(*((field, problem) if problem else (files[0][0], field))) from None

    def wait_for(
        self, run: dict[str, Any], deadline: float = math.inf, cancel_id: int | None = None
    ) -> Any:
        """Returns the run once it has finished, or at the deadline, with its failed jobs' logs.

        `cancel_id` is the run to cancel in its place, if it is part of a range of commits.
        """
        try:
            self.poll_until_finished(run, deadline)
        except KeyboardInterrupt:
            run_id = cancel_id or run["id"]
            note(f"No longer waiting. To stop the run too: benchyard runs cancel {run_id}")
            raise
        finished = self.call("GET", f"/runs/{run['id']}")
        for job in finished["jobs"]:
            if job["state"] == "failed":
                job["log"] = self.call("GET", f"/jobs/{job['id']}")["log"]
        return finished

    def add_further_results(self, run: dict[str, Any]) -> None:
        """Fetches the results that did not fit into the run's reply."""
        while cursor := run["results_next"]:
            path = f"/runs/{run['id']}/imported-results"
            page = self.call("GET", path, cursor=cursor, limit=1000)
            run["results"] += page["items"]
            run["results_next"] = page["next"]

    def poll_until_finished(self, run: dict[str, Any], deadline: float = math.inf) -> None:
        started = last_reply = last_progress = time.monotonic()
        summary, counts = run, run["counts"]

        @lru_cache(maxsize=1)
        def describe_pair(progress: float) -> str:
            """The pair is read only when its progress has changed, which is after a round."""
            with suppress(Unavailable):
                if not run["repo"]:
                    return str(self.call("GET", f"/pairs/{run['id']}")["sentence"])
                verdict = self.call("GET", f"/runs/{run['id']}/repo")["verdict"]
                return str(verdict["sentence"]) if verdict else "Fetching and building."
            return "Measuring."

        with progress_bar() as show:
            while unfinished := summary["counts"]["queued"] + summary["counts"]["running"]:
                if time.monotonic() > deadline:
                    return
                total = sum(summary["counts"].values())  # A burn-in adds jobs as it goes.
                text = f"{total - unfinished} of {total} jobs finished"
                if summary["counts"]["running"] or summary["counts"] != counts:
                    last_progress, counts = time.monotonic(), summary["counts"]
                reason, gap = summary["waiting"], time.monotonic() - last_progress
                if reason and (reason != WAITING_FOR_TURN or gap > _USUAL_GAP_SECONDS):
                    text += f". {reason}"
                is_pair = summary["origin"] == "paired" or summary["repo_kind"] in ("pair", "check")
                if is_pair and summary["counts"]["running"]:
                    text = describe_pair(summary["progress"])
                show(text, summary["progress"])
                waited = time.monotonic() - started
                time.sleep(min(_MAX_POLL_SECONDS, max(_MIN_POLL_SECONDS, waited / 10)))
                try:
                    summary = self.call("GET", f"/runs/{run['id']}/summary")
                    last_reply = time.monotonic()
                except Unavailable:
                    if time.monotonic() - last_reply > _MAX_OUTAGE_SECONDS:
                        raise
