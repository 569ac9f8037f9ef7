"""Works out which problem a result solved. Only results of the same problem are compared.

A problem is a workload, a result name and the parameters that ran. The backend and the number of
threads are no part of it: they are its configuration. A size that the node chose stays as it was
requested, such as `elements=auto`, so that it matches between nodes that chose different sizes.
"""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from benchyard.core.cases import Case, digest
from benchyard.core.catalogue import WORKLOADS
from benchyard.core.catalogue.fully_connected import COLD_ROTATION, FULLY_CONNECTED
from benchyard.core.catalogue.stream import STREAM
from benchyard.core.errors import BadInput
from benchyard.core.parameters import CONTROLS
from benchyard.core.repo_outcomes import repo_problem_key
from benchyard.core.results import problem_key

ALL_THREADS = "all"
# Version 0.1.0 rotated over too few copies for `cache=cold`, so its results are another problem.
PARTLY_COLD = "partly-cold"


class Problem(NamedTuple):
    key: str
    params_json: str
    threads: str  # A number, or "all".


def default_params(workload: str) -> dict[str, Any]:
    """Empty for another tool's workload, or one whose package is not installed."""
    if workload not in WORKLOADS:
        return {}
    return {name: field.default for name, field in WORKLOADS[workload].fields.items()}


def automatic_params(workload: str) -> list[str]:
    """List the parameters that a node chooses by default, apart from threads."""
    defaults = default_params(workload)
    return [name for name in defaults if defaults[name] == "auto" and name not in CONTROLS]


def without_defaults(workload: str, params: Mapping[str, Any]) -> dict[str, Any]:
    defaults = default_params(workload)
    return {k: v for k, v in params.items() if k not in defaults or v != defaults[k]}


def measured_params(workload: str, params: Mapping[str, Any]) -> dict[str, Any]:
    """Keep the parameters that affect one result. `kernels` does not affect a STREAM kernel."""
    ignored = (*CONTROLS, "kernels") if workload == STREAM.name else CONTROLS
    kept = {name: value for name, value in params.items() if name not in ignored}
    if workload == FULLY_CONNECTED.name and kept.get("cache") == "cold":
        if kept.get("rotation") == COLD_ROTATION:  # `auto` gives this if there is enough memory.
            kept["rotation"] = "auto"
        elif "rotation" not in kept:
            kept["cache"] = PARTLY_COLD
    return kept


@lru_cache(maxsize=8192)
def measured_json(workload: str, params_json: str) -> str:
    return json.dumps(measured_params(workload, json.loads(params_json)))


@lru_cache(maxsize=16384)
def of_job(
    workload: str, name: str, is_on_gpu: bool, ran_json: str, requested_json: str
) -> Problem:
    params, requested = measured_params(workload, json.loads(ran_json)), json.loads(requested_json)
    for field, value in params.items():
        if isinstance(requested.get(field), str) and not isinstance(value, str):
            params[field] = requested[field]
    threads = str(params.pop("threads", ""))
    # Without the defaults, results from before a parameter was added still match.
    key = digest([workload, name, without_defaults(workload, params)])
    return Problem(key, json.dumps(params), ALL_THREADS if is_on_gpu else threads)


@lru_cache(maxsize=1024)
def cold_successor(name: str, params_json: str) -> str:
    """Return the key of the problem that replaces a partly cold one."""
    params = json.dumps(json.loads(params_json) | {"rotation": "auto"})
    return of_job(FULLY_CONNECTED.name, name, False, params, params).key


@lru_cache(maxsize=16384)
def of_export(
    workload: str, name: str, is_on_gpu: bool, params_json: str, stored_key: str
) -> Problem:
    """Another server's result has no job, but its key shows whether `auto` was requested."""
    sizes = dict.fromkeys(automatic_params(workload), "auto")
    try:
        case = Case.parse(workload, json.loads(params_json) | sizes)
        is_automatic = problem_key(case, name) == stored_key
    except BadInput:  # The workload's package is not installed here.
        is_automatic = False
    return of_job(workload, name, is_on_gpu, params_json, json.dumps(sizes if is_automatic else {}))


@lru_cache(maxsize=16384)
def of_repository(repository: str, name: str, metric: str, params_json: str) -> Problem:
    """All parameters are the benchmark's own, even one that is called `threads`."""
    key = repo_problem_key(repository, name, metric, json.loads(params_json))
    return Problem(key, params_json, "")


def of_other_tool(workload: str, params_json: str, stored_key: str, is_in_cache: bool) -> Problem:
    """An imported or posted result keeps the key that it was given on arrival."""
    is_memory_bound = workload == STREAM.name and not is_in_cache
    return Problem(stored_key, *_split_off_threads(params_json, is_memory_bound))


@lru_cache(maxsize=8192)
def _split_off_threads(params_json: str, is_memory_bound: bool) -> tuple[str, str]:
    params = json.loads(params_json)
    threads = str(params.pop("threads", ""))
    # For STREAM, every size beyond the cache is the same problem.
    return json.dumps(params | {"elements": "auto"} if is_memory_bound else params), threads
