"""The server's way to check a URL and to send a message.

Apprise runs in a short-lived child process. The server then never holds its 25 MB, its log (which
quotes passwords) goes nowhere, and a receiver that hangs can be cut off. A webhook that must stay
out of the private network is posted from there too.
"""

import json
import math
import subprocess
import sys
from dataclasses import asdict
from typing import Any

from benchyard.alerts.notifications.sending import webhook
from benchyard.alerts.notifications.sending.attempt import Attempt, Outcome
from benchyard.core.errors import BadInput

_TIMEOUT_SECONDS = 25


def inspect_apprise_url(url: str) -> dict[str, str]:
    """Returns the URL's `service`, `host`, `origin` and a `name` for it."""
    reply = _ask_child(url=url)
    if "error" in reply:
        raise BadInput.at("url", reply["error"])
    return reply


def send(attempt: Attempt) -> Outcome:
    if attempt.format != "apprise" and attempt.allows_private_network:
        return webhook.post(attempt)
    return Outcome(**_ask_child(attempt=asdict(attempt)))


def _ask_child(**request: object) -> dict[str, Any]:
    """The request goes through a pipe, because other users of the machine can read arguments."""
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", f"{__package__}.child"],
            input=json.dumps(request | {"max_seconds": math.ceil(_TIMEOUT_SECONDS) + 5}),
            capture_output=True,
            text=True,
            timeout=_TIMEOUT_SECONDS,
            check=True,
        )
    except subprocess.TimeoutExpired:
        return {"error": f"No answer within {_TIMEOUT_SECONDS} s."}
    except subprocess.CalledProcessError as error:
        return {"error": f"The process that sends messages failed (exit code {error.returncode})."}
    return dict(json.loads(child.stdout))
