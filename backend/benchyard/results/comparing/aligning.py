"""Brings together results that were asked for in different words and measured the same thing.

On a node with 32 threads, `threads=32` and `threads=all` are one measurement, and `elements=auto`
is likewise one with the size that it resolves to.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from operator import attrgetter

from benchyard.core.cases import Case
from benchyard.core.errors import BadInput
from benchyard.core.machine import Capacity
from benchyard.core.results import OWN_SOURCE
from benchyard.results.comparing.inventory import Inventory
from benchyard.results.comparing.problems import ALL_THREADS, measured_params, problem_of_job
from benchyard.results.comparing.rows import ResultRow, grouped, problem_of

_ASKING_FOR_ALL_THREADS = json.dumps({"threads": ALL_THREADS})


def aligned(found: Sequence[ResultRow], inventory: Inventory) -> list[ResultRow]:
    """Each result under every wording in view that it answers, so one may be listed twice."""
    own, result = [], []
    for group in grouped(found, attrgetter("source", "problem_key")):
        if group[0].source == OWN_SOURCE:
            own.append(group)
        else:
            result += group
    for group in _align_sizes(own, inventory):
        result += _align_threads(group, inventory)
    return result


def _align_sizes(
    problems: Sequence[list[ResultRow]], inventory: Inventory
) -> Iterator[list[ResultRow]]:
    """Takes and yields one list of results for each problem."""
    automatic = {}  # For each workload, the words that left a size to the node, as JSON.
    for each in (own[0] for own in problems):
        ran = measured_params(each.workload, each.params)
        if words := {name: word for name, word in problem_of(each).items() if word != ran[name]}:
            automatic[each.workload] = json.dumps(words)

    def key(row: ResultRow, words: str) -> str:
        what = row.workload, row.name, row.backend, row.params_json
        return problem_of_job(*what, words).key

    def answers(row: ResultRow) -> Iterable[str]:
        words = automatic.get(row.workload, "{}")
        yield key(row, "{}")
        if _ran_as_its_node_would(row, words, inventory):
            yield key(row, words)

    differing_in_size = defaultdict(list)
    for own in problems:
        differing_in_size[key(own[0], automatic.get(own[0].workload, "{}"))].append(own)
    for alike in differing_in_size.values():
        if len(alike) > 1:
            regrouped = _regroup(list(chain(*alike)), ("problem_key", "problem_json"), answers)
            yield from grouped(regrouped, attrgetter("problem_key"))
        else:
            yield from alike


def _align_threads(problem: list[ResultRow], inventory: Inventory) -> list[ResultRow]:
    def answers(row: ResultRow) -> Iterable[str]:
        if not row.device.startswith("gpu"):
            yield str(row.params.get("threads"))
        if _ran_as_its_node_would(row, _ASKING_FOR_ALL_THREADS, inventory):
            yield ALL_THREADS

    return _regroup(problem, ("threads",), answers)


def _regroup(
    group: list[ResultRow], fields: tuple[str, ...], answers: Callable[[ResultRow], Iterable[str]]
) -> list[ResultRow]:
    """`fields` hold a result's wording, and `answers` gives other values for the first of them.

    A wording is dropped if another has all of its results, so that no case counts twice.
    """
    asked = attrgetter(fields[0])
    if len(set(map(asked, group))) == 1:
        return group
    newest = {asked(each): each for each in sorted(group, key=attrgetter("id"))}
    members: dict[str, set[int]] = {wording: set() for wording in newest}
    for index, each in enumerate(group):
        for wording in (asked(each), *answers(each)):
            if wording in members:
                members[wording].add(index)
    kept: list[str] = []
    preference = {w: (len(members[w]), w == ALL_THREADS, newest[w].id) for w in members}
    for wording in sorted(members, key=preference.__getitem__, reverse=True):
        if not any(members[wording] <= members[other] for other in kept):
            kept.append(wording)
    return [
        each if asked(each) == wording else each._replace(**reworded)
        for wording in kept
        for reworded in [{name: getattr(newest[wording], name) for name in fields}]
        for each in map(group.__getitem__, sorted(members[wording]))
    ]


def _ran_as_its_node_would(row: ResultRow, words_json: str, inventory: Inventory) -> bool:
    """Whether its node would run the same parameters today, if asked in these words."""
    capacity = inventory.capacities.get((row.node_id, row.device))
    what = row.workload, row.backend, row.params_json
    return capacity is not None and _resolves_to(*what, words_json, capacity)


@lru_cache(maxsize=32768)
def _resolves_to(
    workload: str, backend: str, params_json: str, words_json: str, capacity_json: str
) -> bool:
    params, words = json.loads(params_json), json.loads(words_json)
    try:
        case = Case.parse(workload, params | words, backend)
    except BadInput:  # Its package has changed, or is gone.
        return False
    capacity = Capacity.model_validate_json(capacity_json)
    resolved = case.resolve(capacity, case.workload.backends).params.measured_values()
    return all(resolved.get(name) == params.get(name) for name in words)
