"""Finds the sweeps: sets of series that differ in one parameter only."""

import json
from collections import defaultdict
from typing import Any

from pydantic import BaseModel
from sqlalchemy.orm import Session

from benchyard.core.cases import digest
from benchyard.results.comparing import problems
from benchyard.results.comparing.labels import format_params
from benchyard.results.comparing.queries import cases_by_class
from benchyard.results.filter import ResultFilter


class Sweep(BaseModel):
    key: str
    workload: str
    parameter: str
    fixed: dict[str, Any]
    names: list[str]
    values: int

    @property
    def title(self) -> str:
        fixed = format_params(self.fixed)
        return f"{self.workload} by {self.parameter}: {fixed}".removesuffix(": ")


def line_params(workload: str) -> set[str]:
    """The parameters that differ between nodes, and so distinguish the lines of one sweep."""
    return {"threads", *problems.automatic_params(workload)}


def fixed_params(workload: str, params: dict[str, Any], swept: str) -> dict[str, Any]:
    """The parameters that identify a sweep. Defaults are left out, as another tool's file may."""
    stated = problems.without_defaults(workload, problems.measured_params(workload, params))
    varying = {swept, *line_params(workload)}
    return {name: value for name, value in stated.items() if name not in varying}


def find_sweeps(session: Session, wanted: ResultFilter) -> list[Sweep]:
    """A sweep needs two points with one class, backend and runtime. The longest comes first.

    Sweeps that were confined to one NUMA node come last, since the first one is the default.
    """
    cases: dict[tuple[Any, ...], list[str]] = defaultdict(list)
    for workload, name, backend, runtime, text, hardware_id in cases_by_class(session, wanted):
        software = backend, runtime
        cases[workload, software, problems.measured_json(workload, text), hardware_id].append(name)
    lines: dict[tuple[Any, ...], list[tuple[dict[str, Any], list[str]]]] = defaultdict(list)
    for (workload, software, text, hardware_id), names in cases.items():
        params = json.loads(text)
        pairs = [f"{name}={value}" for name, value in params.items()]
        for index, swept in enumerate(params):
            if not isinstance(params[swept], list):
                others = (*pairs[:index], *pairs[index + 1 :])
                lines[workload, swept, software, hardware_id, others].append((params, names))
    sweeps: dict[str, Sweep] = {}
    for (workload, swept, *_), points in sorted(lines.items(), key=lambda line: -len(line[1])):
        if len(points) > 1:
            fixed = fixed_params(workload, points[0][0], swept)
            key = digest([workload, swept, fixed])[:12]
            fields = {"key": key, "workload": workload, "parameter": swept, "fixed": fixed}
            sweep = sweeps.setdefault(key, Sweep(**fields, names=[], values=len(points)))
            sweep.names = list(dict.fromkeys(sweep.names + [n for _, own in points for n in own]))
    return sorted(sweeps.values(), key=lambda sweep: "numa" in sweep.fixed)
