"""Names the sides of a pair by what differs, and writes a verdict as a sentence."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from benchyard.core.case_spec import CaseSpec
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
_FACTOR_FROM = math.log(2)  # From here on, "2.4× faster" reads better than "140% faster".
_FROM_ZERO = math.log(1e15)  # A larger factor is a change from or to zero, which has no size.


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
    if verdict == "inconclusive" and interval.margin > _FACTOR_FROM:
        return f"Inconclusive: the interval between {names.a} and {names.b} is still very wide."
    difference = f"{names.b} is {_describe_difference(interval, unit)} than {names.a}"
    if verdict == "inconclusive":
        return f"Inconclusive: so far, {difference}."
    if verdict != "no difference":
        return f"{difference}."
    summary = f"No difference of {100 * threshold:g}% or more"
    if abs(interval.center) > interval.margin:
        return f"{summary}: {difference}."
    return f"{summary} between {names.a} and {names.b} ({_both_ways(interval, unit)})."


def describe_speedup(ratio: float, high: float | None, unit: Unit) -> str:
    """For example "4.1% slower (3.6 to 4.6%)". `high` is the upper end of the ratio's interval."""
    margin = math.log(high / ratio) if high else math.inf
    if margin > _FACTOR_FROM and margin >= abs(math.log(ratio)):
        return "not known yet"
    return _describe_difference(Interval(math.log(ratio), margin), unit)


def describe_slowdown(ratio: float, high: float | None, unit: Unit) -> str:
    """For example "6.1% slower", with no more digits than the interval supports."""
    margin = min(math.log((high or 2 * ratio) / ratio), abs(math.log(ratio)) / 2)
    return _describe_difference(Interval(math.log(ratio), margin), unit).partition(" (")[0]


def _describe_difference(interval: Interval, unit: Unit = SECONDS) -> str:
    """At 10% slower, B takes 1.1 times as long. At 10% faster, it is 1.1 times as fast."""
    size, margin = abs(interval.center), interval.margin
    word = unit.better_word if interval.center > 0 else unit.worse_word
    if size <= margin:
        return f"between {_both_ways(interval, unit, 'and')}"
    if size > _FROM_ZERO:
        return word
    logs = [size, size - margin, size + margin]
    if size < _FACTOR_FROM:
        sign, numbers = "%", [100 * math.expm1(each) for each in logs]
    else:
        sign, numbers = "×", [math.exp(each) for each in logs]
    value, low, high = _rounded(numbers, numbers[0] - numbers[1])
    return f"{value}{sign} {word} ({low} to {high}{sign})"


def _both_ways(interval: Interval, unit: Unit, link: str = "to") -> str:
    """An interval that includes zero, as in "0.4% slower to 0.7% faster"."""
    ends = [100 * math.expm1(interval.margin + sign * interval.center) for sign in (-1, 1)]
    slower, faster = _rounded(ends, sum(ends) / 2)
    return f"{slower}% {unit.worse_word} {link} {faster}% {unit.better_word}"


def _rounded(numbers: Sequence[float], margin: float) -> list[str]:
    """Rounds to the margin's first digit, or to its second if the first is 1 or 2."""
    decimals = min(2, max(0, -math.floor(math.log10(margin / 3))))
    return [f"{number:.{decimals}f}" for number in numbers]
