"""Measures a case on this machine, in the same child processes that a worker uses."""

from typing import Any

from benchyard.cli.output import progress_bar
from benchyard.core.cases import Case
from benchyard.core.errors import BadInput, quote
from benchyard.core.job_results import JobResult, summarise
from benchyard.core.machine import Gpu
from benchyard.core.protocol import NodeProfile
from benchyard.core.settings import load_settings
from benchyard.core.workload import GPU_BACKEND
from benchyard_worker.agent.identity import probe_profile
from benchyard_worker.agent.machine_lock import machine_lock
from benchyard_worker.agent.supervision import run_case


def measure_here(asked: Case, device: str | None = None) -> dict[str, Any]:
    """Returns the outcome with the fields that a job has in the API."""
    profile = probe_profile()
    gpu = _choose_gpu(asked, device, profile)
    if problem := asked.fit_problem(profile.capacity, "this machine", gpu):
        raise BadInput([problem])
    backends = profile.backends[asked.workload.name]
    wanted = asked.workload.backends if asked.backend == "auto" else [asked.backend]
    if not gpu and not set(wanted) & set(backends) - {GPU_BACKEND}:
        raise BadInput.at("backend", f"this machine cannot run it on {' or '.join(wanted)}")
    case = asked.resolve(profile.capacity, backends, gpu)
    total = case.params.processes
    waiting = "Waiting for another measurement on this machine"
    with progress_bar() as show, machine_lock(load_settings().lock_file, lambda: show(waiting, 0)):
        outcome = run_case(case, lambda done: show(f"Process {done + 1} of {total}", done / total))
    return {
        "state": "failed" if outcome.failure else "succeeded",
        "error": outcome.failure,
        "workload": case.workload.name,
        "params": asked.params.model_dump(mode="json"),
        "backend": asked.backend,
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


def _choose_gpu(asked: Case, device: str | None, profile: NodeProfile) -> Gpu | None:
    """With `--device gpu`, or the GPU backend alone, chooses the first GPU that fits the case."""
    if device == "cpu" or (device is None and asked.backend != GPU_BACKEND):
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
