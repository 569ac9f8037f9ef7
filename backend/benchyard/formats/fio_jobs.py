"""What fio's outputs have in common: a result for each direction in which a job moved data."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from benchyard.core.results import Params, Times
from benchyard.core.units import BINARY, BYTES
from benchyard.formats.duplicate_names import Occurrences
from benchyard.formats.figures import Figures, as_params

SOURCE = "fio"
DIRECTIONS = ("read", "write", "trim", "mixed")  # `mixed` is from unified_rw_reporting.
# The options that set a series apart, with their defaults. Both outputs show these.
_DEFAULTS = {"rw": None, "bs": 4096, "iodepth": 1, "ioengine": "psync", "numjobs": 1}
_SIZE = re.compile(r"(\d{1,12}(?:\.\d++)?) ?([kmg]?)i?b?", re.I | re.ASCII)


@dataclass
class Transfer:
    bytes_per_second: float
    iops: float
    latency: Times = field(default_factory=Times)


@dataclass
class Job:
    where: int | str
    name: str
    options: Mapping[str, Any]
    error: int = 0
    transfers: dict[str, Transfer] = field(default_factory=dict)


def add_job(figures: Figures, job: Job, occurrences: Occurrences, **fields: Any) -> None:
    params = _params(job.options)
    params |= occurrences.count(job.name, repr((params, fields.get("device"))))
    if job.error:
        return figures.skip(job.where, job.name, f"it failed with error {job.error}")
    if not job.transfers:
        return figures.skip(job.where, job.name, "it moved no data")
    for direction, each in job.transfers.items():
        name, details = f"{job.name} {direction}", {"iops": f"{each.iops:.10g}"}
        rate = each.bytes_per_second
        figures.add(
            job.where, name, rate, BYTES, each.latency, params=params, details=details, **fields
        )
        figures.add_counters(job.where, name, {"iops": [each.iops]}, params=params, **fields)
    return None


def _params(options: Mapping[str, Any]) -> Params:
    given = {key: options.get(key) for key in _DEFAULTS}
    given["rw"] = str(given["rw"] or options.get("readwrite") or "").replace("readwrite", "rw")
    given["bs"] = options.get("bsrange") or given["bs"] or options.get("blocksize")
    if size := _SIZE.fullmatch(str(given["bs"])):
        given["bs"] = round(float(size[1]) * BINARY[size[2].upper()])
    return {key: value for key, value in as_params(given).items() if value != _DEFAULTS[key]}
