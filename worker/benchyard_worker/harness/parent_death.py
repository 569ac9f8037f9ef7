"""Makes a child process die with its parent, even if the parent gets SIGKILL."""

import ctypes
import os
import signal
import sys
import threading
import time

PARENT_VARIABLE = "BENCHYARD_PARENT_PID"
_PR_SET_PDEATHSIG = 1


def child_environment() -> dict[str, str]:
    """The environment to start a child with, if it is to die with this process."""
    return {**os.environ, PARENT_VARIABLE: str(os.getpid())}


def die_with_parent() -> None:
    """Call this in the child. It does nothing unless the parent used `child_environment`."""
    parent = int(os.environ.pop(PARENT_VARIABLE, 0))
    if not parent:
        return

    def die_if_orphaned() -> None:
        if os.getppid() != parent:
            os.kill(os.getpid(), signal.SIGKILL)

    def watch() -> None:
        while True:
            die_if_orphaned()
            time.sleep(1)

    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
        die_if_orphaned()  # The parent may have gone before the call above.
    else:
        threading.Thread(target=watch, daemon=True).start()
