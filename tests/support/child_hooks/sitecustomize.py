"""Python runs this first in every process that a test starts. It acts only in measuring processes.

It hides the machine's other load: tests run side by side, so their results would be flagged as
`contended` by chance. It also pauses the process where `Started.paused_job` asks for that.
With TEST_MAX_SAMPLES it stops sampling early, since beside other tests no median gets steady.
"""

import os
import sys


def pause_if_asked(moment):
    import signal
    from pathlib import Path

    request = Path(os.environ.get("TEST_PAUSE_FILE", ""))
    if request.is_file() and request.read_text() == moment:
        signal.raise_signal(signal.SIGSTOP)


if "benchyard_worker.harness.child" in " ".join(sys.orig_argv):
    import psutil

    def unchanging_cpu_times(first=psutil.cpu_times()):  # noqa: B008
        pause_if_asked("measuring")  # The harness reads these times just before it measures.
        return first

    psutil.cpu_times = unchanging_cpu_times
    if "TEST_MAX_SAMPLES" in os.environ:
        from benchyard_worker.harness import stopping

        stopping._MAX_SAMPLES = int(os.environ["TEST_MAX_SAMPLES"])
    pause_if_asked("starting")
