"""Merges results that were requested with different spellings, but measured the same thing.

On a node with 32 threads, `threads=32` and `threads=all` are two spellings of one measurement.
So are `elements=auto` and the size that it resolves to.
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
from benchyard.results.comparing import problems
from benchyard.results.comparing.inventory import Inventory
from benchyard.results.comparing.problems import ALL_THREADS, measured_params
from benchyard.results.comparing.rows import ResultRow, grouped

_ALL_THREADS_JSON = json.dumps({"threads": ALL_THREADS})
Rows = list[ResultRow]
Spellings = Callable[[ResultRow, str | None], Iterable[str]]  # Takes the device's capacity too.


def aligned(rows: Sequence[ResultRow], inventory: Inventory) -> Rows:
    """List each result under every spelling among the rows that fits it, so possibly twice."""
    merged = [row for row in rows if row.source != OWN_SOURCE]
    own = grouped((row for row in rows if row.source == OWN_SOURCE), attrgetter("problem_key"))
    for group in _align_sizes(own, inventory):
        merged += _respell(group, ("threads",), _thread_spellings, inventory)
    return merged


def _align_sizes(groups: Sequence[Rows], inventory: Inventory) -> Iterator[Rows]:
    """Take and yield one list of rows for each problem."""
    automatic = defaultdict(lambda: "{}")  # By workload, as JSON such as {"elements": "auto"}.
    for row in (group[0] for group in groups):
        ran = measured_params(row.workload, row.params)
        if sizes := {name: text for name, text in row.problem_params.items() if text != ran[name]}:
            automatic[row.workload] = json.dumps(sizes)

    def key(row: ResultRow, requested: str) -> str:
        return problems.of_job(row.workload, row.name, False, row.params_json, requested).key

    def spellings(row: ResultRow, capacity: str | None) -> Iterable[str]:
        yield key(row, "{}")
        if _node_would_choose(row, automatic[row.workload], capacity):
            yield key(row, automatic[row.workload])

    differing_in_size = defaultdict(list)
    for group in groups:
        differing_in_size[key(group[0], automatic[group[0].workload])].append(group)
    for alike in differing_in_size.values():
        if len(alike) > 1:
            merged = _respell(
                [*chain(*alike)], ("problem_key", "problem_json"), spellings, inventory
            )
            yield from grouped(merged, attrgetter("problem_key"))
        else:
            yield from alike


def _thread_spellings(row: ResultRow, capacity: str | None) -> Iterable[str]:
    if not row.is_on_gpu:
        yield str(row.params.get("threads"))
    if _node_would_choose(row, _ALL_THREADS_JSON, capacity):
        yield ALL_THREADS


def _respell(
    rows: Rows, fields: tuple[str, ...], spellings: Spellings, inventory: Inventory
) -> Rows:
    """`fields` hold a row's spelling, and `spellings` yields other values for the first of them.

    A spelling is dropped if another one fits all of its rows, so that no case counts twice.
    """
    spelling_of = attrgetter(fields[0])
    if len(set(map(spelling_of, rows))) == 1:
        return rows
    newest = {spelling_of(row): row for row in sorted(rows, key=attrgetter("id"))}
    fitting: dict[str, set[int]] = {spelling: set() for spelling in newest}
    # The nodes of a class ran the same cases, so their spellings are worked out only once.
    alike, capacities = defaultdict(list), inventory.capacities
    for index, row in enumerate(rows):
        capacity = capacities.get((row.node_id, row.device))
        alike[capacity, spelling_of(row), row.backend, row.params_json, row.device].append(index)
    for (capacity, own, *_), indices in alike.items():
        for spelling in fitting.keys() & (own, *spellings(rows[indices[0]], capacity)):
            fitting[spelling].update(indices)
    kept: list[str] = []
    preference = {s: (len(fitting[s]), s == ALL_THREADS, newest[s].id) for s in fitting}
    for spelling in sorted(fitting, key=preference.__getitem__, reverse=True):
        if not any(fitting[spelling] <= fitting[other] for other in kept):
            kept.append(spelling)
    return [
        row if spelling_of(row) == spelling else row._replace(**new_fields)
        for spelling in kept
        for new_fields in [{name: getattr(newest[spelling], name) for name in fields}]
        for row in map(rows.__getitem__, sorted(fitting[spelling]))
    ]


def _node_would_choose(row: ResultRow, requested_json: str, capacity: str | None) -> bool:
    """Whether the row's node would resolve this request to the row's parameters today."""
    case = row.workload, row.backend, row.params_json
    return capacity is not None and _resolves_to(*case, requested_json, capacity)


@lru_cache(maxsize=32768)
def _resolves_to(
    workload: str, backend: str, params_json: str, requested_json: str, capacity_json: str
) -> bool:
    params, requested = json.loads(params_json), json.loads(requested_json)
    try:
        case = Case.parse(workload, params | requested, backend)
    except BadInput:  # The workload's package has changed, or is no longer installed.
        return False
    capacity = Capacity.model_validate_json(capacity_json)
    resolved = case.resolve(capacity, case.workload.backends).params.measured_values()
    return all(resolved.get(name) == params.get(name) for name in requested)
