"""The child process of `client.py`. It reads one request as JSON, and prints one reply."""

import json
import os
import resource
import signal
import sys
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from benchyard.alerts.notifications.sending import private_network
from benchyard.alerts.notifications.sending.attempt import Attempt, Outcome
from benchyard.core.errors import UserError

_MAX_MEMORY_BYTES = 256 * 2**20  # Apprise reads a reply whole, however long it is.


def _send(attempt: Attempt) -> Outcome:
    guard = private_network.Guard()
    if not attempt.allows_private_network:
        guard.install()
    if attempt.format == "apprise":
        from benchyard.alerts.notifications.sending.mail_and_chat import send

        outcome = send(attempt)
    else:
        from benchyard.alerts.notifications.sending.webhook import post

        outcome = post(attempt)
    if outcome.error and guard.has_refused:
        return Outcome(private_network.REFUSAL, should_retry=False)
    return outcome


def _answer(request: dict[str, Any]) -> dict[str, Any]:
    if "attempt" in request:
        return asdict(_send(Attempt(**request["attempt"])))
    from benchyard.alerts.notifications.sending.mail_and_chat import inspect

    return inspect(request["url"])


def main() -> None:
    request = json.load(sys.stdin)
    signal.alarm(request["max_seconds"])  # It ends even if the server has died.
    with suppress(ValueError, OSError):  # macOS refuses this limit.
        resource.setrlimit(resource.RLIMIT_DATA, (_MAX_MEMORY_BYTES, _MAX_MEMORY_BYTES))
    os.environ["NETRC"] = os.devnull  # Apprise would send the server's own logins from ~/.netrc.
    try:
        reply = _answer(request)
    except UserError as error:
        reply = {"error": str(error)}
    json.dump(reply, sys.stdout)


if __name__ == "__main__":
    main()
