"""The CLI's side of the API."""

import time
from typing import Any

from benchyard.cli.output import note, progress_bar
from benchyard.core.protocol import ITS_TURN
from benchyard.core.settings import load_settings
from benchyard_worker.agent.api_client import ApiClient, Unavailable

# Polling slows down, because the server may share its machine with the measurement.
_FIRST_POLL_SECONDS, _SLOWEST_POLL_SECONDS = 0.1, 1.0
# Long enough for a server to restart; the run goes on meanwhile.
_PATIENCE_SECONDS = 120
# Between two jobs the next always waits its turn, which is not worth a line.
_USUAL_GAP_SECONDS = 3


def connect() -> ApiClient:
    return ApiClient(*load_settings().server_access())


def wait_for(api: ApiClient, run: dict[str, Any]) -> Any:
    """The finished run, with the logs of its failed jobs."""
    started = answered = moved = time.monotonic()
    summary, counts, total = run, run["counts"], len(run["jobs"])
    try:
        with progress_bar() as show:
            while unfinished := summary["counts"]["queued"] + summary["counts"]["running"]:
                text = f"{total - unfinished} of {total} jobs finished"
                if summary["counts"]["running"] or summary["counts"] != counts:
                    moved, counts = time.monotonic(), summary["counts"]
                if (reason := summary["waiting"]) == ITS_TURN:
                    reason = time.monotonic() - moved > _USUAL_GAP_SECONDS and ITS_TURN
                show(f"{text}. {reason}" if reason else text, summary["progress"])
                waited = time.monotonic() - started
                time.sleep(min(_SLOWEST_POLL_SECONDS, max(_FIRST_POLL_SECONDS, waited / 10)))
                try:
                    summary = api.call("GET", f"/runs/{run['id']}/summary")
                    answered = time.monotonic()
                except Unavailable:
                    if time.monotonic() - answered > _PATIENCE_SECONDS:
                        raise
    except KeyboardInterrupt:
        note(f"No longer waiting. To stop the run too: benchyard runs cancel {run['id']}")
        raise
    finished = api.call("GET", f"/runs/{run['id']}")
    for job in finished["jobs"]:
        if job["state"] == "failed":
            job["log"] = api.call("GET", f"/jobs/{job['id']}")["log"]
    return finished
