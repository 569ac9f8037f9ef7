"""Finds the parameters that have been swept."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel
from sqlalchemy.orm import Session

from benchyard.core.cases import digest
from benchyard.core.catalogue import WORKLOADS
from benchyard.db.tables.results import Series
from benchyard.results.comparing.labels import words
from benchyard.results.comparing.problems import measured_json, measured_params


class Sweep(BaseModel):
    key: str
    workload: str
    parameter: str
    fixed: dict[str, Any]
    names: list[str]
    values: int

    @property
    def title(self) -> str:
        return f"{self.workload} by {self.parameter}: {words(self.fixed)}".removesuffix(": ")


def fixed_beside(workload: str, params: dict[str, Any], parameter: str) -> dict[str, Any]:
    """Threads belong to a line. Defaults go unsaid, as they may in another tool's file."""
    fields = WORKLOADS[workload].fields if workload in WORKLOADS else {}
    return {
        name: value
        for name, value in measured_params(workload, params).items()
        if name not in (parameter, "threads")
        # The size that `auto` gives differs between nodes, and so belongs to a line as well.
        if name not in fields or fields[name].default not in (value, "auto")
    }


def find_sweeps(session: Session, conditions: Sequence[Any]) -> list[Sweep]:
    """Wherever one class has results that differ in one parameter alone. The longest come first."""
    firsts = (
        sa.select(sa.func.min(Series.id))
        .where(*conditions)
        .group_by(Series.key, Series.hardware_id)
    )
    columns = Series.workload, Series.name, Series.backend, sa.cast(Series.params, sa.Text)
    cases: dict[tuple[Any, ...], list[str]] = defaultdict(list)
    query = sa.select(*columns, Series.hardware_id).where(Series.id.in_(firsts.correlate(None)))
    for workload, name, backend, text, hardware_id in session.execute(query.order_by(Series.id)):
        cases[workload, backend, measured_json(workload, text), hardware_id].append(name)
    lines: dict[tuple[Any, ...], list[tuple[dict[str, Any], list[str]]]] = defaultdict(list)
    for (workload, backend, text, hardware_id), names in cases.items():
        params = json.loads(text)
        pairs = [f"{name}={value}" for name, value in params.items()]
        for index, parameter in enumerate(params):
            if not isinstance(params[parameter], list):
                rest = (*pairs[:index], *pairs[index + 1 :])
                lines[workload, parameter, backend, hardware_id, rest].append((params, names))
    sweeps: dict[str, Sweep] = {}
    for (workload, parameter, *_), points in sorted(lines.items(), key=lambda each: -len(each[1])):
        if len(points) > 1:
            fixed = fixed_beside(workload, points[0][0], parameter)
            key = digest([workload, parameter, fixed])[:12]
            described = {"workload": workload, "parameter": parameter, "fixed": fixed}
            sweep = sweeps.setdefault(
                key, Sweep(key=key, **described, names=[], values=len(points))
            )
            sweep.names = list(dict.fromkeys(sweep.names + [n for _, own in points for n in own]))
    return list(sweeps.values())
