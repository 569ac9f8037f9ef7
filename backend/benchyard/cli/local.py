"""Measures a case or a pair on this machine, in the same child processes that a worker uses."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

from benchyard.cli.output import note, progress_bar
from benchyard.core.case_spec import CaseSpec
from benchyard.core.cases import Case
from benchyard.core.errors import BadInput, quote
from benchyard.core.job_results import JobResult, summarise
from benchyard.core.machine import Gpu
from benchyard.core.measurements import Outcome
from benchyard.core.pairing import DEFAULT_THRESHOLD, Both, PairOutcome, PairProgress, PairSpec
from benchyard.core.protocol import NodeProfile
from benchyard.core.runtimes import DEFAULT_RUNTIME, torch_problem
from benchyard.core.settings import load_settings
from benchyard.stats.verdicts.pair_report import PairReport, judge
from benchyard_worker.agent.identity import probe_profile
from benchyard_worker.agent.machine_lock import WAITING_FOR_LOCK, machine_lock
from benchyard_worker.agent.pairing import run_pair
from benchyard_worker.agent.runtimes.probing import require_runtimes
from benchyard_worker.agent.supervision import run_case
from benchyard_worker.harness.environment import package_version


class LocalPair(NamedTuple):
    spec: PairSpec
    outcome: PairOutcome
    report: PairReport
    where: str


def measure_here(cases: Sequence[Case], device: str | None = None) -> list[dict[str, Any]]:
    """Returns each outcome with the fields that a job has in the API. All are checked first."""
    profile = probe_profile()
    cases = [each for case in cases for each in case.on_each_numa_node(profile.capacity)]
    resolved = [resolve_here(case, device, profile) for case in cases]
    require_runtimes(resolved)
    both = zip(cases, resolved, strict=True)
    return [as_job(asked, case, measure_case(case), profile) for asked, case in both]


def resolve_here(asked: Case, device: str | None, profile: NodeProfile) -> Case:
    return _resolve(asked, profile, _choose_gpu(asked, device, profile))


def measure_case(case: Case, title: str = "") -> Outcome:
    total = case.params.processes
    with (
        progress_bar() as show,
        machine_lock(load_settings().lock_file, lambda: show(WAITING_FOR_LOCK, 0)),
    ):
        return run_case(
            case, lambda done: show(title or f"Process {done + 1} of {total}", done / total)
        )


def as_job(asked: Case, case: Case, outcome: Outcome, profile: NodeProfile) -> dict[str, Any]:
    gpu = case.gpu
    return {
        "state": "failed" if outcome.failure else "succeeded",
        "error": outcome.failure,
        "workload": case.workload.name,
        "params": asked.params.model_dump(mode="json"),
        "backend": asked.backend,
        "runtime": case.runtime,
        "resolved_params": case.params.model_dump(mode="json"),
        "resolved_backend": case.backend,
        "hostname": profile.hostname,
        "device": gpu.name if gpu else "cpu",
        "hardware_name": gpu.model if gpu else profile.hardware.name,
        "results": [
            JobResult.of(summarise(case, each), samples=each.samples).model_dump()
            for each in outcome.measurements
        ],
        **outcome.model_dump(mode="json", exclude={"measurements", "error"}),
    }


def pair_here(
    cases: Sequence[tuple[Case, Case]],
    *,
    threshold: float = DEFAULT_THRESHOLD,
    seconds: float | None = None,
    rounds: int | None = None,
    device: str | None = None,
    show: Callable[[PairReport], None] = lambda report: None,
) -> LocalPair:
    """`cases` has each case's A and B. `show` is called after each round."""
    profile, settings = probe_profile(), load_settings()
    sides = [case for both in cases for case in both]
    gpu = _choose_gpu(max(sides, key=_gpu_demand), device, profile)
    resolved = [[_resolve(case, profile, gpu) for case in both] for both in cases]
    require_runtimes([case for both in resolved for case in both])
    spec = PairSpec(
        cases=[Both[CaseSpec](a=CaseSpec.of(a), b=CaseSpec.of(b)) for a, b in resolved],
        threshold=threshold,
        seconds=seconds,
        rounds=rounds,
    )
    rounds_shown = 0

    def tick(progress: PairProgress) -> None:
        nonlocal rounds_shown
        done = sum(len(result.rounds) for case in progress.cases for result in case.results)
        if done > rounds_shown:
            rounds_shown = done
            show(judge(spec, progress))

    with machine_lock(settings.lock_file, cache(lambda: note(WAITING_FOR_LOCK))):
        outcome = run_pair(spec, tick, spec.allowed_seconds + settings.time_limit_seconds)
    where = f"{profile.hostname} {gpu.name}" if gpu else profile.hostname
    return LocalPair(spec, outcome, judge(spec, outcome.progress), where)


def _gpu_demand(case: Case) -> tuple[bool, int]:
    """One device runs a whole pair, so the case that asks most of a GPU chooses it."""
    return case.is_for_gpu, case.gpu_memory_needed


def _resolve(asked: Case, profile: NodeProfile, gpu: Gpu | None) -> Case:
    if problem := asked.fit_problem(profile.capacity, "this machine", gpu):
        raise BadInput([problem])
    backends = profile.backends[asked.workload.name]
    wanted = asked.possible_backends
    if asked.uses_torch:
        problem = torch_problem(package_version(asked.backend), "this machine", bool(gpu))
        if problem and asked.runtime == DEFAULT_RUNTIME:  # `require_runtimes` tries the others.
            raise BadInput([problem])
    elif not gpu and not set(wanted) & set(backends):
        names = " or ".join(wanted or asked.workload.backends)
        raise BadInput.at("backend", f"this machine cannot run it on {names}")
    return asked.resolve(profile.capacity, backends, gpu)


def _choose_gpu(asked: Case, device: str | None, profile: NodeProfile) -> Gpu | None:
    """With `--device gpu`, or for a case that needs a GPU, chooses the first one that fits."""
    if device == "cpu" or (device is None and not asked.is_for_gpu):
        return None
    field = "--device" if device else "backend"
    gpus = profile.gpus or []
    chosen = [gpu for gpu in gpus if device in (None, "gpu", gpu.name)]
    if not chosen and (gpus or not (device or "gpu").startswith("gpu")):
        known = ", ".join(["cpu", *(gpu.name for gpu in gpus)])
        raise BadInput.at(field, f"this machine has {known}; got {quote(device)}")
    if not chosen:
        needs = "an NVIDIA card, a working driver and Benchyard's gpu extra"
        raise BadInput.at(field, f"no GPU was found on this machine; that takes {needs}")
    return next(
        (gpu for gpu in chosen if not asked.fit_problem(profile.capacity, "", gpu)), chosen[0]
    )
