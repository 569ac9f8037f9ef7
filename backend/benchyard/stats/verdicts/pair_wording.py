"""Names the sides of a pair by what differs, and writes a verdict as a sentence."""

import math
from collections.abc import Mapping
from typing import Any

from benchyard.core.case_spec import CaseSpec
from benchyard.core.change_wording import (
    NO_CHANGE,
    NOT_KNOWN,
    format_change_with_interval,
    format_interval,
)
from benchyard.core.differences import environment_differences
from benchyard.core.machine import Environment
from benchyard.core.pairing import Both
from benchyard.core.parameters import CONTROLS
from benchyard.core.units import SECONDS, Unit
from benchyard.core.workload import as_text
from benchyard.stats.verdicts.sequential import Interval, Verdict

_MAX_NAMED_VERSIONS = 3
# A package's wheel brings these along, so they are named only if nothing else differs.
_BUNDLED = ("blas", "blas_kernel", "llvmlite")
_VARIABLES = "variables"  # A hash of a runtime's variables, which tells a reader nothing.


def settings_of(case: CaseSpec) -> dict[str, Any]:
    """Everything that a side can set: its parameters, its backend and its runtime."""
    params = {name: value for name, value in case.params.items() if name not in CONTROLS}
    return params | case.model_dump(include={"backend", "runtime"})


def as_words(settings: Mapping[str, Any]) -> str:
    return " ".join(f"{name}={as_text(value)}" for name, value in settings.items())


def side_names(case: Both[CaseSpec], environments: Both[Environment] | None) -> Both[str]:
    """For example "numpy 2.4.1" and "numpy 2.5.0". Identical sides are "A" and "B"."""
    a, b = settings_of(case.a), settings_of(case.b)
    differing = [name for name in a if a[name] != b.get(name)]
    known = environments or Both[Environment](a={}, b={})
    versions = _differing_versions(case, known) if "runtime" in differing else []
    # The runtime's name stays where the versions do not tell the whole difference.
    if 0 < len(versions) <= _MAX_NAMED_VERSIONS and known.a.get(_VARIABLES) == known.b.get(
        _VARIABLES
    ):
        differing.remove("runtime")

    def name(settings: dict[str, Any], environment: Environment) -> str:
        software = [f"{each} {environment[each]}" for each in versions[:_MAX_NAMED_VERSIONS]]
        words = as_words({name: settings.get(name) for name in differing})
        return " with ".join(filter(None, [" + ".join(software), words]))

    return Both[str](a=name(a, known.a) or "A", b=name(b, known.b) or "B")


def _differing_versions(case: Both[CaseSpec], environments: Both[Environment]) -> list[str]:
    changes = environment_differences(environments.a, environments.b)
    names = [each.name for each in changes if each.name != _VARIABLES]
    # An older numpy often brings an older numba, which the backend numpy does not use.
    unused = ["numba"] if case.a.backend == case.b.backend == "numpy" else []
    return [name for name in names if name not in (*_BUNDLED, *unused)] or names


def describe(
    names: Both[str], verdict: Verdict, interval: Interval, threshold: float, unit: Unit = SECONDS
) -> str:
    """For example "numpy 2.5 is 4.1% slower (3.6 to 4.6%) than numpy 2.4"."""
    ratio, (low, high) = math.exp(interval.center), interval.ends()
    change = format_change_with_interval(ratio, low, high, unit)
    difference = f"{names.b} is {change} than {names.a}"
    if verdict == "inconclusive":
        if change == NOT_KNOWN or not format_interval(low, high):
            return f"Inconclusive: it is too early to tell {names.a} and {names.b} apart."
        return f"Inconclusive: so far, {difference}."
    if verdict != "no difference":
        return f"{difference}."
    summary = f"No difference of {100 * threshold:g}% or more"
    if abs(interval.center) > interval.margin:
        return f"{summary}: {difference}."
    between = format_interval(low, high, unit) or NO_CHANGE
    return f"{summary} between {names.a} and {names.b} ({between})."
