"""Loads plugins: the workloads that installed packages name in their entry points."""

import logging
import re
import sys
from collections import Counter
from collections.abc import Collection
from contextlib import redirect_stdout
from dataclasses import replace
from importlib.metadata import EntryPoint, entry_points
from typing import get_args

from benchyard.core.catalogue.validation import validate_params
from benchyard.core.errors import quote
from benchyard.core.parameters import Parameters
from benchyard.core.units import WorkloadMetric
from benchyard.core.workload import Workload

log = logging.getLogger(__name__)

ENTRY_POINT_GROUP = "benchyard.workloads"
# The submit form's other fields, and a word that marks imported results.
RESERVED_PARAMETERS = (
    *("workload", "suite", "backend", "runtime", "on", "name", "tags", "time_limit_seconds"),
    *("cron", "time_zone", "schedule", "action", "rate"),
)


def load_plugins(taken: Collection[str]) -> tuple[dict[str, Workload], dict[str, str]]:
    """The plugins that load, and an error for each that does not. A broken one stops no other."""
    entries = sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name)
    uses = Counter([*taken, *(entry.name for entry in entries)])
    loaded, errors = {}, {}
    for entry in entries:
        try:
            if uses[entry.name] > 1:
                raise ValueError("another workload has its name")
            with redirect_stdout(sys.stderr):  # Standard output is for a command's data.
                loaded[entry.name] = _load(entry)
        except (Exception, SystemExit) as error:
            reason = f"{type(error).__name__}: {error}"
            errors[entry.name] = f"{entry.name} ({entry.value}) cannot be loaded: {reason}"
            log.warning("workload %s", errors[entry.name])
    return loaded, errors


def _load(entry: EntryPoint) -> Workload:
    workload = entry.load()
    if not isinstance(workload, Workload) or workload.prepare is None:
        raise TypeError("it must be a Workload with `prepare`")
    if workload.name != entry.name:
        raise ValueError(
            f"it calls itself {quote(workload.name)}, but its entry point has another name"
        )
    if not re.fullmatch(r"[a-z][a-z0-9-]{0,39}", workload.name):
        raise ValueError("its name must be up to 40 lower-case letters, digits and hyphens")
    if workload.metric not in get_args(WorkloadMetric):
        raise ValueError(f"its metric must be one of {', '.join(get_args(WorkloadMetric))}")
    if not workload.backends or not all(
        len(name) > 1 and name.isidentifier() for name in workload.backends
    ):
        raise ValueError('its backends must name packages, as ("numpy",) does')
    fields = workload.parameters.model_fields
    has_own_numa = fields["numa"].annotation != Parameters.model_fields["numa"].annotation
    if taken := [name for name in fields if name in RESERVED_PARAMETERS] + ["numa"] * has_own_numa:
        raise ValueError(f"a parameter cannot be called {taken[0]}, which is reserved; rename it")
    validate_params(workload, workload.parameters())
    assert entry.dist, "an entry point belongs to a distribution"
    workload = replace(workload, package=f"{entry.dist.name} {entry.dist.version}")
    assert workload.fields, "this raises for a parameter without a default or bounds"
    return workload
