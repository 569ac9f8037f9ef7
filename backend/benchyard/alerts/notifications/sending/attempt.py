"""What goes into an attempt to send a message, and what comes out of it."""

import socket
import ssl
from dataclasses import dataclass, field

from benchyard.core.notifications import Format


@dataclass(frozen=True)
class Attempt:
    format: Format
    url: str = field(repr=False)
    secret: str = field(repr=False)
    allows_private_network: bool
    uid: str
    body: str


@dataclass(frozen=True)
class Outcome:
    error: str | None = None  # It never quotes the URL or the receiver's reply.
    should_retry: bool = True


_CONNECTION_ERRORS: dict[type[BaseException], str] = {
    socket.gaierror: "Cannot connect: the host name is unknown.",
    ConnectionRefusedError: "Cannot connect: nothing listens on that port.",
    ssl.SSLCertVerificationError: "Cannot connect: the receiver's TLS certificate is not trusted.",
    ssl.SSLError: "Cannot connect: TLS failed. The port may expect a plain connection.",
    TimeoutError: "The receiver did not answer in time.",
    ConnectionError: "The receiver closed the connection.",
}


def describe_connection_error(error: BaseException) -> str | None:
    """Libraries wrap the system's error in their own, whose text may quote the URL."""
    for kind, description in _CONNECTION_ERRORS.items():
        if isinstance(error, kind):
            return description
    if isinstance(error, BaseExceptionGroup):  # One error for each of the host's addresses.
        return describe_connection_error(error.exceptions[0])
    if cause := error.__cause__ or error.__context__:
        return describe_connection_error(cause)
    if isinstance(error, OSError) and error.strerror:
        return f"Cannot connect: {error.strerror}."
    return None
