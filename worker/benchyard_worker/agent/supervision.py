"""Runs a case in fresh processes, one after another, and measures disturbed ones again."""

import math
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack

from benchyard.core.case_spec import CaseSpec
from benchyard.core.cases import Case
from benchyard.core.errors import UserError
from benchyard.core.measurements import Measurement, Outcome
from benchyard_worker.agent.merging import is_contended, merge_outcomes
from benchyard_worker.agent.processes import (
    TICK_SECONDS,
    ChildStarter,
    OutOfTime,
    cause_of_death,
    signal_group,
)
from benchyard_worker.agent.runtimes.launch import open_runtime

# If this many extra processes in a row are contended too, the machine is just busy, so give up.
_MAX_FAILED_RETRIES = 2


def run_case(
    case: Case,
    tick: Callable[[int], None],
    time_limit_seconds: float = math.inf,
    command: Sequence[str] | None = None,
) -> Outcome:
    """`tick(processes done)` is called a few times a second; if it raises, the child is killed."""
    with ExitStack() as runtimes:
        try:
            launcher = runtimes.enter_context(open_runtime(case.runtime))
        except UserError as error:
            return Outcome.failed(str(error))
        return _run_processes(case, tick, time_limit_seconds, ChildStarter(launcher, command))


def _run_processes(
    case: Case, tick: Callable[[int], None], time_limit_seconds: float, starter: ChildStarter
) -> Outcome:
    deadline = time.monotonic() + time_limit_seconds
    wanted = case.params.processes
    outcomes: list[Outcome] = []

    def poll() -> None:
        tick(min(len(outcomes), wanted - 1))
        if time.monotonic() > deadline:
            raise OutOfTime(time_limit_seconds)

    while len(outcomes) < wanted or _should_measure_again(outcomes, wanted):
        tick(min(len(outcomes), wanted - 1))
        outcome = run_process(case, poll, starter)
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


def run_process(case: Case, poll: Callable[[], None], starter: ChildStarter) -> Outcome:
    request: bytes | None = CaseSpec.of(case).model_dump_json().encode()
    # It has its own session, so that Ctrl-C reaches only the parent.
    with starter.start(case, stderr=subprocess.PIPE, start_new_session=True) as child:
        try:
            while True:
                try:
                    reply, log = child.communicate(request, timeout=TICK_SECONDS)
                    break
                except subprocess.TimeoutExpired:
                    request = None
                    poll()
            if child.returncode or not reply:
                # If a shutdown signalled the child too, this raises, and the job does not fail.
                poll()
                return starter.outcome(Outcome.failed(cause_of_death(child.returncode)), log)
        except OutOfTime as error:
            signal_group(child.pid)
            return starter.outcome(Outcome.failed(str(error)), child.communicate()[1])
        finally:
            signal_group(child.pid)
    return starter.outcome(Outcome.model_validate_json(reply), log)
