"""Signs and posts a webhook's deliveries, as the Standard Webhooks specification describes."""

import asyncio
import base64
import hmac
import secrets
import time

from benchyard.alerts.notifications.sending.attempt import (
    Attempt,
    Outcome,
    describe_connection_error,
)

_SECRET_PREFIX = "whsec_"
_TIMEOUT_SECONDS = 10


def new_secret() -> str:
    return _SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def post(attempt: Attempt) -> Outcome:
    """It follows no redirect, and does not read the reply's body."""
    return Outcome(asyncio.run(_post(attempt)))


def _signed_headers(attempt: Attempt) -> dict[str, str]:
    key, timestamp = base64.b64decode(attempt.secret.removeprefix(_SECRET_PREFIX)), int(time.time())
    signature = hmac.digest(key, f"{attempt.uid}.{timestamp}.{attempt.body}".encode(), "sha256")
    return {
        "content-type": "application/json",
        "webhook-id": attempt.uid,
        "webhook-timestamp": str(timestamp),
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }


async def _post(attempt: Attempt) -> str | None:
    """It is asynchronous to get one deadline: the client's own timeouts restart with each byte."""
    import httpx2

    headers = _signed_headers(attempt)
    direct = {"all://127.0.0.1": None, "all://localhost": None}  # A proxy cannot reach these.
    try:
        async with (
            httpx2.AsyncClient(timeout=None, mounts=direct) as client,
            asyncio.timeout(_TIMEOUT_SECONDS),
            client.stream("POST", attempt.url, content=attempt.body, headers=headers) as reply,
        ):
            return None if reply.is_success else f"The receiver answered HTTP {reply.status_code}."
    except TimeoutError:
        return f"No answer within {_TIMEOUT_SECONDS} s."
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
        return describe_connection_error(error) or f"No answer ({type(error).__name__})."
