"""Hides other work from the tests' measuring processes.

Tests run side by side. Their results would be `contended`, or not, by chance.
"""

import sys

if "benchyard_worker.harness.child" in " ".join(sys.orig_argv):
    import psutil

    psutil.cpu_times = lambda idle=psutil.cpu_times(): idle  # noqa: B008
