"""Short names for cases, tools and configurations."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any, get_args

from benchyard.core.catalogue import WORKLOADS
from benchyard.core.catalogue.fully_connected import FULLY_CONNECTED
from benchyard.core.runtimes import with_runtime
from benchyard.core.units import WorkloadMetric, unit_of
from benchyard.core.workload import as_text
from benchyard.results.comparing.problems import measured_params, without_defaults
from benchyard.results.comparing.rows import ResultRow, grouped

Shape = tuple[int, ...]  # Of a fully-connected layer.
_SHAPE_PARAMS = ("batch", "inputs", "outputs")
_TOOLS = {"benchyard": "Benchyard", "babelstream": "BabelStream", "stream": "STREAM"}
_case_of = attrgetter("workload", "name", "problem_key", "source", "metric")


def tool_label(row: ResultRow) -> str:
    return _TOOLS.get(row.source, row.source) + (", imported" if row.is_imported else "")


def format_params(params: Mapping[str, Any]) -> str:
    return " ".join(f"{name}={as_text(value)}" for name, value in params.items())


def shape_of(row: ResultRow) -> Shape:
    """A size that is no whole number counts as 0, since a posted result may have any value."""
    sizes = map(row.params.get, _SHAPE_PARAMS)
    return tuple(size if isinstance(size, int) else 0 for size in sizes)


def format_shape(shape: Shape) -> str:
    return "×".join(map(str, shape))


@lru_cache(maxsize=4096)
def natural_sort_key(title: str) -> list[Any]:
    """Sort batch=2 before batch=16."""
    parts = re.split(r"([0-9]{1,18})", title)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def describe_configuration(row: ResultRow) -> str:
    """Name the backend, the runtime and what the node or the tool chose: "numba threads=32"."""
    stated = {} if row.is_imported else row.problem_params
    ran = measured_params(row.workload, row.params)
    chosen = {name: value for name, value in ran.items() if stated.get(name) != value}
    if row.is_on_gpu:
        chosen.pop("threads", None)
    return f"{with_runtime(row.backend, row.runtime)} {format_params(chosen)}".strip()


def _lists_every_choice(workload: str, name: str, value: object) -> bool:
    field = WORKLOADS[workload].fields.get(name) if workload in WORKLOADS else None
    return field is not None and field.is_subset and value == field.choices


def _names(row: ResultRow) -> tuple[str, ...]:
    """A result without a workload is stored under its tool's name, which names no benchmark."""
    is_tool = row.workload == row.source and row.workload not in WORKLOADS
    return (row.name,) if is_tool or row.workload == row.name else (row.workload, row.name)


class CaseTitles:
    """Titles for the cases of one reply. A parameter is left out if all have its default.

    No two cases get the same title, even if they differ only in their unit or their tool.
    """

    def __init__(self, rows: Iterable[ResultRow]) -> None:
        self._shown_params: dict[str, set[str]] = defaultdict(set)  # By workload.
        self._titles: dict[Hashable, str] = {}
        first_rows = {_case_of(row): row for row in reversed(list(rows))}.values()
        self._namesakes: dict[tuple[str, ...], list[ResultRow]] = defaultdict(list)
        for row in first_rows:
            self._namesakes[_names(row)].append(row)
        # One name may be measured in several units, such as time and memory.
        self._unit_counts = Counter(name for name, _ in {(r.name, r.metric) for r in first_rows})
        # Thousands of posted problems may differ only in their names.
        for row in {(r.workload, r.problem_json): r for r in first_rows}.values():
            changed = without_defaults(row.workload, row.problem_params)
            self._shown_params[row.workload].update(changed)

    def of(self, row: ResultRow) -> str:
        if (case := _case_of(row)) not in self._titles:
            for twins in grouped(self._namesakes[_names(row)], self._plain_title):
                title = self._plain_title(twins[0])
                for twin, detail in zip(twins, differences(twins), strict=True):
                    self._titles[_case_of(twin)] = f"{title} ({detail})" if detail else title
        return self._titles[case]

    def _plain_title(self, row: ResultRow) -> str:
        shown = self._shown_params[row.workload]
        params = {
            name: value
            for name, value in row.problem_params.items()
            if name in shown and not _lists_every_choice(row.workload, name, value)
        }
        names = list(_names(row))
        if row.workload == FULLY_CONNECTED.name and not row.is_imported:
            names.append(format_shape(shape_of(row)))
            params = {name: params[name] for name in params if name not in _SHAPE_PARAMS}
        title = " ".join([*names, format_params(params)]).strip()
        if row.metric not in get_args(WorkloadMetric) and self._unit_counts[row.name] > 1:
            title += f" ({unit_of(row.metric).symbol})"
        return title


def differences(twins: Sequence[ResultRow]) -> list[str]:
    """For rows that would have the same label, a few words on what tells each from the others."""
    if len(twins) == 1:
        return [""]
    names = dict.fromkeys(name for row in twins for name in row.params)
    columns = [
        [tool_label(row) for row in twins],
        [unit_of(row.metric).symbol for row in twins],
        *([f"{n}={as_text(r.params[n])}" if n in r.params else "" for r in twins] for n in names),
        [f"series {row.series_id}" for row in twins],
    ]
    details: list[tuple[str, ...]] = [()] * len(twins)
    for column in columns:
        longer = [(*own, word) for own, word in zip(details, column, strict=True)]
        if len(set(longer)) > len(set(details)):
            details = longer
    return [", ".join(filter(None, own)) for own in details]
