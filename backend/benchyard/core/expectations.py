"""What a suite expects of a result, such as ">= 380 GB/s" or ">= 95% of golden"."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Annotated, NamedTuple

from benchyard.core.cases import Case
from benchyard.core.errors import quote
from benchyard.core.machine import SMALLEST_NODE
from benchyard.core.text import Label, accepted_by
from benchyard.core.units import SECONDS, SPELLINGS, Metric, unit_of

_BOUND = re.compile(r"(>=?|≥|<=?|≤)\s*(\d+(?:\.\d+)?(?:[eE][+-]?\d{1,2})?)\s*(.*)")
_SHARE = re.compile(r"%\s*of\s+(.+)")
_EXAMPLES = {"bytes": ">= 380 GB/s", "flops": ">= 2.5 TFLOP/s", "seconds": "<= 20 ms"}


class Bound(NamedTuple):
    is_minimum: bool
    amount: float
    rest: str  # The text after the number.


class Expectation(NamedTuple):
    text: str
    is_minimum: bool
    amount: float  # In the metric's base unit, or a share such as 0.95.
    metric: Metric | None  # None for a share.
    reference: str | None  # The name of the run that it is a share of.

    def limit(self, metric: Metric, reference_value: float | None) -> float | None:
        """The worst value that passes. ">= 95%" of a time means 95% of the speed."""
        if not self.reference:
            return self.amount
        if reference_value is None:
            return None
        if self.is_minimum:
            return unit_of(metric).sped_up(reference_value, self.amount)
        return reference_value * self.amount


def parse_bound(text: str) -> Bound | None:
    found = _BOUND.fullmatch(text.strip())
    return Bound(found[1][0] in ">≥", float(found[2]), found[3]) if found else None


def parse_expectation(text: str) -> Expectation:
    """Raises ValueError with a message for the user."""
    bound = parse_bound(text)
    if not bound or not bound.rest:
        forms = '">= 380 GB/s", "<= 20 ms" or ">= 95% of REFERENCE"'
        raise ValueError(f"must look like {forms}; got {quote(text)}")
    if bound.rest.startswith(","):
        raise ValueError(f"write the number with a decimal point and no comma; got {quote(text)}")
    if not 1e-15 < bound.amount < 1e24:
        raise ValueError(f"the number must be above 0 and below 1e24; got {quote(text)}")
    if share := _SHARE.fullmatch(bound.rest):
        return Expectation(text, bound.is_minimum, bound.amount / 100, None, share[1])
    if bound.rest.startswith("%"):
        raise ValueError(f'must name a run, as in ">= 95% of golden"; got {quote(text)}')
    if bound.rest not in SPELLINGS:
        known = "GB/s, GiB/s, GFLOP/s, TFLOP/s or ms"
        raise ValueError(f"{quote(bound.rest)} is not a known unit; use one such as {known}")
    unit, scale = SPELLINGS[bound.rest]
    return Expectation(text, bound.is_minimum, bound.amount * scale, unit.metric, None)


ExpectationText = Annotated[Label, accepted_by(parse_expectation)]


def check_expectation(name: str, text: str, cases: Sequence[Case]) -> None:
    """Raises ValueError unless it suits the result `name` of these cases of one workload."""
    workload, expectation = cases[0].workload, parse_expectation(text)
    if not (having := [case for case in cases if name in case.result_names]):
        names = ", ".join(dict.fromkeys(each for case in cases for each in case.result_names))
        raise ValueError(f"this case has no result {quote(name)}; it has {names}")
    metric, example = expectation.metric or workload.metric, _EXAMPLES[workload.metric]
    is_time = metric == SECONDS.metric
    if metric != workload.metric and not (is_time and all(map(_has_fixed_work, having))):
        measured = f"{name} is measured in {unit_of(workload.metric).symbol}"
        raise ValueError(f'{measured}, as in "{example}"; got {quote(text)}')
    if expectation.is_minimum == is_time and not (expectation.reference and is_time):
        better, sign = ("lower", "<=") if is_time else ("higher", ">=")
        raise ValueError(f"{better} is better, so it must start with {sign}; got {quote(text)}")


def _has_fixed_work(case: Case) -> bool:
    """A time means nothing if each node chooses its own size."""
    large = SMALLEST_NODE.model_copy(update={"threads": 64, "memory_bytes": 2**40})
    small_work, large_work = (
        replace(case, params=case.params.resolve(node)).work() for node in (SMALLEST_NODE, large)
    )
    return small_work == large_work


def parse_references(texts: Iterable[str]) -> dict[str, str]:
    """Each text is NAME=SOURCE, or a SOURCE alone for every name."""
    pairs = (text.partition("=") if "=" in text else ("", "", text) for text in texts)
    return {name.strip(): source.strip() for name, _, source in pairs}
