"""Runs a case in fresh processes, one after another, and measures disturbed ones again."""

import math
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from benchyard.core.cases import Case
from benchyard.core.measurements import Measurement, Outcome
from benchyard.core.protocol import CaseSpec
from benchyard_worker.agent.merging import is_contended, merge_outcomes
from benchyard_worker.harness.parent_death import PARENT_VARIABLE, child_environment

CHILD_COMMAND = (sys.executable, "-P", "-m", "benchyard_worker.harness.child")
_TICK_SECONDS = 0.25
# If this many extra processes in a row are contended too, the machine is just busy, so give up.
_MAX_FAILED_RETRIES = 2
# A library's thread pool would spin beside the team's threads. A kernel that wants BLAS threads
# calls `Team.lend_to_blas`.
_NO_LIBRARY_THREADS = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"
)


class _OutOfTime(Exception):
    pass


def run_case(
    case: Case,
    tick: Callable[[int], None],
    time_limit_seconds: float = math.inf,
    command: Sequence[str] = CHILD_COMMAND,
) -> Outcome:
    """`tick(processes done)` is called a few times a second; if it raises, the child is killed."""
    deadline = time.monotonic() + time_limit_seconds
    wanted = case.params.processes
    outcomes: list[Outcome] = []

    def poll() -> None:
        tick(min(len(outcomes), wanted - 1))
        if time.monotonic() > deadline:
            raise _OutOfTime(f"Stopped at the time limit of {time_limit_seconds:g} s.")

    while len(outcomes) < wanted or _should_measure_again(outcomes, wanted):
        tick(min(len(outcomes), wanted - 1))
        outcome = _run_process(case, poll, command)
        if outcome.error and len(outcomes) >= wanted:
            break  # An extra process that ran out of time or memory must not fail the job.
        if outcome.failure:
            return outcome
        outcomes.append(outcome)
    return merge_outcomes(outcomes, wanted)


def _should_measure_again(outcomes: Sequence[Outcome], wanted: int) -> bool:
    """True while a kernel has too few undisturbed processes, for up to `wanted` + 1 extra ones."""
    by_kernel = zip(*(outcome.measurements for outcome in outcomes), strict=True)
    contended_kernels = [
        parts for parts in by_kernel if sum(not is_contended(p) for p in parts) < wanted
    ]

    def is_worth_retrying(parts: Sequence[Measurement]) -> bool:
        latest = parts[wanted:][-_MAX_FAILED_RETRIES:]
        return len(latest) < _MAX_FAILED_RETRIES or not all(map(is_contended, latest))

    return len(outcomes) <= 2 * wanted and any(map(is_worth_retrying, contended_kernels))


def _run_process(case: Case, poll: Callable[[], None], command: Sequence[str]) -> Outcome:
    request: bytes | None = CaseSpec.of(case).model_dump_json().encode()
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=_environment_for(case),
        start_new_session=True,  # So that Ctrl-C reaches only the parent.
    ) as child:
        try:
            while True:
                try:
                    reply, log = child.communicate(request, timeout=_TICK_SECONDS)
                    break
                except subprocess.TimeoutExpired:
                    request = None
                    poll()
            if child.returncode or not reply:
                # If a shutdown signalled the child too, this raises, and the job does not fail.
                poll()
                return _failed(_cause_of_death(child.returncode), log)
        except _OutOfTime as error:
            _kill_group(child.pid)
            return _failed(str(error), child.communicate()[1])
        finally:
            _kill_group(child.pid)
    outcome = dict(Outcome.model_validate_json(reply))
    return Outcome(**outcome | {"log": log.decode(errors="replace")})


def _environment_for(case: Case) -> dict[str, str]:
    """The child's environment. It lacks the worker's settings, which include its tokens."""
    inherited = {
        name: value
        for name, value in child_environment().items()
        if name == PARENT_VARIABLE or not name.upper().startswith("BENCHYARD_")
    }
    # Apple's BLAS, unlike the others, cannot change its thread count after it has loaded.
    return inherited | _NO_LIBRARY_THREADS | {"VECLIB_MAXIMUM_THREADS": str(case.params.threads)}


def _kill_group(leader: int) -> None:
    """Kill the child and every process that it started."""
    # macOS raises the latter if all have exited.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def _failed(error: str, log: bytes) -> Outcome:
    return Outcome.failed(error, log.decode(errors="replace"))


def _cause_of_death(status: int) -> str:
    if status >= 0:
        return f"The measuring process ended with status {status} and no result; see its log."
    hint = ", perhaps for want of memory" if -status == signal.SIGKILL else ""
    return f"The measuring process died of signal {-status} ({signal.strsignal(-status)}){hint}."
