"""A lock that allows one measurement at a time on a machine, whichever user starts it.

It does not use filelock, which fails on another user's file in /tmp. This code never writes to the
file.
"""

import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from benchyard.core.errors import UserError

WAITING_FOR_LOCK = "Waiting for another measurement on this machine"
_POLL_SECONDS = 0.1
_QUIET_SECONDS = 0.5


@contextmanager
def machine_lock(path: Path, while_waiting: Callable[[], None]) -> Iterator[None]:
    """After half a second of waiting, `while_waiting` is called regularly. It may raise to quit."""
    quiet_until = time.monotonic() + _QUIET_SECONDS
    try:
        while (descriptor := _try_lock(path)) is None:
            time.sleep(_POLL_SECONDS)
            if time.monotonic() > quiet_until:
                while_waiting()
    except OSError as error:
        raise UserError(
            f"Cannot open the machine's lock {path} ({error.strerror}); "
            "set BENCHYARD_LOCK_FILE to a local file that all its workers can read."
        ) from None
    try:
        yield
    finally:
        os.close(descriptor)


def _try_lock(path: Path) -> int | None:
    descriptor = _open(path)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        os.close(descriptor)
        if isinstance(error, BlockingIOError):
            return None
        raise
    return descriptor


def _open(path: Path) -> int:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_CREAT | os.O_EXCL)
    except FileExistsError:  # Linux may refuse O_CREAT on another user's file in /tmp.
        return os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    os.fchmod(descriptor, 0o666)  # Let every user open it, whatever this user's umask is.
    return descriptor
