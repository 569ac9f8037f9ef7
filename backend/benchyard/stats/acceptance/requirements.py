"""Lists what a suite requires of a node, and finds the measurements that belong to each item."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

from benchyard.core.acceptance_records import Terms
from benchyard.core.cases import Case
from benchyard.core.expectations import Expectation, parse_expectation
from benchyard.core.parameters import CONTROLS, EACH_NUMA_NODE, UNCONFINED
from benchyard.core.runtimes import with_runtime
from benchyard.core.units import Metric
from benchyard.core.workload import GPU_BACKEND, as_text, ran_on_gpu
from benchyard.stats.acceptance.evidence import Figure, Setting


@dataclass(frozen=True, eq=False)
class Requirement:
    """One result of one case. Without an expectation, it must only be there and be right."""

    case: Case
    name: str
    title: str
    expectation: Expectation | None
    metric: Metric
    limit: float | None  # None also if the reference has no value for it.

    @property
    def is_for_gpu(self) -> bool:
        return self.case.is_for_gpu

    @property
    def is_for_each_numa_node(self) -> bool:
        return self.case.params.numa == EACH_NUMA_NODE

    def device_of(self, setting: Setting, device: str) -> str:
        """With `numa=each`, every NUMA node is judged as a device of its own."""
        return f"numa{setting.requested['numa']}" if self.is_for_each_numa_node else device


Grouped = dict[Requirement, dict[str, list[Figure]]]  # Then by device.


class Requirements:
    def __init__(self, terms: Terms) -> None:
        self.terms, self.burn_in_seconds = terms, terms.suite.burn_in_seconds
        listed = [
            _requirement(case, name, entry.expect.get(name), terms)
            for entry in terms.suite.cases
            for case in entry.expand()
            for name in case.result_names
        ]
        expected = {each.title for each in listed if each.expectation}
        distinct = {
            (each.title, each.expectation): each
            for each in listed
            if each.expectation or each.title not in expected
        }
        self.all = list(distinct.values())
        self._by_workload: dict[str, list[tuple[Requirement, dict[str, Any]]]] = defaultdict(list)
        for each in self.all:
            self._by_workload[each.case.workload.name].append((each, _deciding_params(each.case)))
        self.matching = cache(self._matching)

    def _matching(self, setting: Setting, device: str, name: str | None) -> list[Requirement]:
        """With no name, those of all of the case's results.

        `threads=32` is also met by `threads=all` on 32 threads, unless the suite lists that too.
        """
        ran, requested = json.loads(setting.params_json), setting.requested
        exact, loose, is_on_gpu = [], [], ran_on_gpu(setting.backend, device)
        for each, params in self._by_workload.get(setting.workload, ()):
            case = each.case
            is_same_backend = setting.backend in (case.backend, _backend_of(case))
            is_same_place = case.runtime == setting.runtime and case.is_for_gpu == is_on_gpu
            if name in (None, each.name) and is_same_backend and is_same_place:
                defaults = {key: case.workload.fields[key].default for key in params}
                asked, resolved = defaults | requested, defaults | ran
                if each.is_for_each_numa_node and asked["numa"] != UNCONFINED:
                    asked["numa"] = EACH_NUMA_NODE
                if all(asked[key] == value for key, value in params.items()):
                    exact.append(each)
                elif all(value in (asked[key], resolved[key]) for key, value in params.items()):
                    loose.append(each)
        return exact or loose

    def group(self, figures: Iterable[Figure]) -> Grouped:
        grouped: Grouped = {}
        for figure in figures:
            for each in self.matching(figure.setting, figure.device, figure.name):
                device = each.device_of(figure.setting, figure.device)
                grouped.setdefault(each, {}).setdefault(device, []).append(figure)
        return grouped


def _requirement(case: Case, name: str, text: str | None, terms: Terms) -> Requirement:
    title = title_of(case, name)
    if not text:
        return Requirement(case, name, title, None, case.workload.metric, None)
    expectation = parse_expectation(text)
    metric = expectation.metric or case.workload.metric
    reference = terms.references.get(expectation.reference or "", {}).get(title)
    return Requirement(case, name, title, expectation, metric, expectation.limit(metric, reference))


def title_of(case: Case, name: str | None) -> str:
    """For example "stream triad threads=1 on numba". Stored references have it as their key."""
    workload, params = case.workload, _deciding_params(case)
    words = [f"{k}={as_text(v)}" for k, v in params.items() if v != workload.fields[k].default]
    names = dict.fromkeys(filter(None, (workload.name, name)))
    backend = _backend_of(case) + " with CUDA" * case.asks_for_gpu
    return " ".join([*names, *words, "on", with_runtime(backend, case.runtime)])


def _backend_of(case: Case) -> str:
    return next(iter(case.possible_backends), GPU_BACKEND)


def _deciding_params(case: Case) -> dict[str, Any]:
    """Without the controls, and without lists such as `kernels` that only choose the results."""
    fields, values = case.workload.fields, case.params.model_dump(mode="json")
    values["numa"] = case.params.numa  # A dump leaves its default out.
    return {k: v for k, v in values.items() if k not in CONTROLS and not fields[k].is_subset}
