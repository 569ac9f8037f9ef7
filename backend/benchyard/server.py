"""Serves the application on a port with Uvicorn."""

import asyncio
import errno
import gc
import logging
import socket
import sys
import tempfile

import sqlalchemy as sa
import uvicorn
from sqlalchemy.orm import Session

from benchyard.accounts.tokens import install_first_tokens
from benchyard.app import create_app
from benchyard.core.errors import UserError
from benchyard.core.settings import LocalAccess, Settings, prepare_folder
from benchyard.db import schema
from benchyard.db.engine import open_database
from benchyard.db.transactions import transaction
from benchyard.web.admission import heap
from benchyard.web.admission.connections import BoundedConnection, allow_enough_files

LOOPBACK = "127.0.0.1"
_GRACE_SECONDS = 5


def listen(host: str, port: int) -> socket.socket:
    """Call this before anything else starts, so that a port in use leaves nothing changed."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    # asyncio switches Nagle's algorithm off only where the protocol is named. With it on, each
    # reply on a kept connection waits 40 ms.
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
        listener.listen()
    except OSError as error:
        listener.close()
        if error.errno == errno.EADDRINUSE:
            raise UserError(f"Port {port} is already in use; choose another with --port.") from None
        raise UserError(f"Cannot listen on {host} port {port}: {error.strerror}.") from None
    return listener


def grant_local_access(
    settings: Settings, engine: sa.Engine, listener: socket.socket
) -> LocalAccess:
    """Leave the address and an admin token in the data folder, for the CLI on this machine."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
    with Session(engine) as session, transaction(session):
        token = install_first_tokens(session, settings)
    access = LocalAccess(url=f"http://{f'[{host}]' if ':' in host else host}:{port}", token=token)
    settings.write_local_access(access)
    return access


def _is_no_cancellation(record: logging.LogRecord) -> bool:
    """A stopping server cancels the requests that take too long, and says so in one line."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


def http_server(settings: Settings, engine: sa.Engine) -> uvicorn.Server:
    heap.manage()
    logging.getLogger("uvicorn.error").addFilter(_is_no_cancellation)
    # A short request releases the GIL dozens of times, and each time may wait this long for it.
    sys.setswitchinterval(0.0002)
    BoundedConnection.max_connections = allow_enough_files()
    tempfile.tempdir = str(settings.data)  # For uploads. /tmp is often held in memory.
    app = create_app(settings, engine)
    gc.freeze()  # Otherwise each full collection would walk every module, during a request.
    gc.set_threshold(10_000)  # One large page makes more objects than the default's 700.
    return uvicorn.Server(
        uvicorn.Config(
            app,
            log_config=None,
            access_log=False,  # It would record sign-in codes.
            loop="asyncio",  # Not uvloop, whose transports lack what BoundedConnection sets.
            http=BoundedConnection,
            ws="none",
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
    )


def serve(settings: Settings, host: str, port: int) -> None:
    with listen(host, port) as listener:
        prepare_folder(settings.data)
        engine = open_database(settings)
        schema.require_current(engine)
        server = http_server(settings, engine)
        access = grant_local_access(settings, engine, listener)
        print(f"Benchyard is serving {access.url}. To sign in: benchyard token link", flush=True)
        server.run([listener])
