"""Tries the runtime that this process runs in, and writes a `RuntimeProfile` to stdout.

Its arguments are the backends to try, and the worker's added workloads as NAME=PACKAGE.
"""

import os
import sys
from importlib import import_module


def main(arguments: list[str]) -> None:
    reply = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)  # A library's output must not corrupt the reply.

    import numpy as np

    from benchyard.core.catalogue import find_workload
    from benchyard.core.errors import BadInput
    from benchyard.core.runtimes import RuntimeProfile
    from benchyard.core.text import as_label
    from benchyard.core.workload import TORCH
    from benchyard_worker.harness.cpu_device import CpuDevice
    from benchyard_worker.harness.environment import package_version

    # A BLAS that was told to use another CPU's instructions crashes here, and not in a job.
    np.ones((256, 256)) @ np.ones((256, 256))
    profile = RuntimeProfile(environment=CpuDevice(threads=1).environment())
    if version := package_version(TORCH):
        profile.environment[TORCH] = version
    else:  # torch is optional, so its absence is no problem to report.
        arguments = [each for each in arguments if each != TORCH]
    for argument in arguments:
        name, _, package = argument.partition("=")
        problems = profile.workload_problems if package else profile.backend_problems
        try:
            if not package:
                import_module(name)  # A backend is named after the package that it needs.
            elif (found := find_workload(name).package) != package:
                problems[name] = as_label(f"it has {found}, and the worker has {package}")
        except BadInput as error:
            problems[name] = as_label(error.problems[0].message)
        except Exception as error:
            problems[name] = as_label(f"{type(error).__name__}: {error}")
    reply.write(profile.model_dump_json())
    reply.close()
    os._exit(0)  # Shutting LLVM down cleanly would only delay the reply.


if __name__ == "__main__":
    main(sys.argv[1:])
