"""Says which problem a result solved. Results of the same problem may be compared.

A problem is a workload, a result name and the parameters that ran. The backend and the number of
threads are ways of solving it. A size that the node chose keeps the word that asked for it, such
as `elements=auto`, so that it matches between nodes that chose differently.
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
from benchyard.core.workload import GPU_BACKEND
from benchyard.results.job_series import problem_key

ALL_THREADS = "all"
# Version 0.1.0 rotated over too few copies for `cache=cold`, so its results are another problem.
PARTLY_COLD = "partly-cold"


class Problem(NamedTuple):
    """The last three fields of a `Reading`."""

    key: str
    params_json: str
    threads: str


def automatic_fields(workload: str) -> list[str]:
    """The parameters that a node chooses by default, apart from threads."""
    fields = WORKLOADS[workload].fields.values() if workload in WORKLOADS else ()
    return [each.name for each in fields if each.default == "auto" and not each.is_control]


def measured_params(workload: str, params: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters that affect one result. A STREAM kernel ignores which others ran with it."""
    ignored = (*CONTROLS, "kernels") if workload == STREAM.name else CONTROLS
    found = {name: value for name, value in params.items() if name not in ignored}
    if workload == FULLY_CONNECTED.name and found.get("cache") == "cold":
        if found.get("rotation") == COLD_ROTATION:  # What `auto` gives, memory permitting.
            found["rotation"] = "auto"
        elif "rotation" not in found:
            found["cache"] = PARTLY_COLD
    return found


@lru_cache(maxsize=8192)
def measured_json(workload: str, params_json: str) -> str:
    return json.dumps(measured_params(workload, json.loads(params_json)))


@lru_cache(maxsize=16384)
def problem_of_job(
    workload: str, name: str, backend: str, params_json: str, asked_json: str
) -> Problem:
    """From the parameters that ran, and those that were asked for."""
    params, asked = measured_params(workload, json.loads(params_json)), json.loads(asked_json)
    for field, value in params.items():
        if isinstance(asked.get(field), str) and not isinstance(value, str):
            params[field] = asked[field]
    threads = str(params.pop("threads", ""))
    fields = WORKLOADS[workload].fields if workload in WORKLOADS else {}
    # Without the defaults, results from before a parameter was added still match.
    stated = {k: v for k, v in params.items() if k not in fields or v != fields[k].default}
    key = digest([workload, name, stated])
    return Problem(key, json.dumps(params), ALL_THREADS if backend == GPU_BACKEND else threads)


@lru_cache(maxsize=1024)
def cold_successor(name: str, backend: str, params_json: str) -> str:
    """The key of the problem that replaces a partly cold one."""
    params = json.dumps(json.loads(params_json) | {"rotation": "auto"})
    return problem_of_job(FULLY_CONNECTED.name, name, backend, params, params).key


@lru_cache(maxsize=16384)
def problem_of_export(
    workload: str, name: str, backend: str, params_json: str, stored_key: str
) -> Problem:
    """For another server's result. It has no job, but its key shows whether it asked for `auto`."""
    sizes = dict.fromkeys(automatic_fields(workload), "auto")
    try:
        asked = Case.parse(workload, json.loads(params_json) | sizes)
        is_automatic = problem_key(asked, name) == stored_key
    except BadInput:  # Its package is not installed here.
        is_automatic = False
    return problem_of_job(
        workload, name, backend, params_json, json.dumps(sizes if is_automatic else {})
    )


def problem_of_other_tool(
    workload: str, params_json: str, stored_key: str, is_in_cache: bool
) -> Problem:
    """For an imported or posted result, whose key was worked out when it arrived."""
    return Problem(stored_key, *_stated(params_json, workload == STREAM.name and not is_in_cache))


@lru_cache(maxsize=8192)
def _stated(params_json: str, is_beyond_cache: bool) -> tuple[str, str]:
    params = json.loads(params_json)
    threads = str(params.pop("threads", ""))
    # For STREAM, any size beyond the cache is the same problem.
    return json.dumps(params | {"elements": "auto"} if is_beyond_cache else params), threads
