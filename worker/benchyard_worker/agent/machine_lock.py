"""One measurement at a time on a machine, whoever starts it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from benchyard.core.errors import UserError


@contextmanager
def machine_lock(path: Path, while_waiting: Callable[[], None]) -> Iterator[None]:
    """`while_waiting` is called about twice a second, and may raise to give up."""
    lock = filelock.FileLock(path, mode=0o666)
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.5, poll_interval=0.1)
        except filelock.Timeout:
            while_waiting()
        except OSError as error:
            raise UserError(
                f"Cannot open the machine's lock {path} ({error.strerror}); "
                "set BENCHYARD_LOCK_FILE to a file that all its workers can write."
            ) from None
    try:
        yield
    finally:
        lock.release()
