"""Short names for cases, tools and configurations."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, get_args

from benchyard.core.catalogue import WORKLOADS
from benchyard.core.catalogue.fully_connected import FULLY_CONNECTED
from benchyard.core.runtimes import with_runtime
from benchyard.core.units import WorkloadMetric, unit_of
from benchyard.core.workload import as_text
from benchyard.results.comparing.problems import measured_params, without_defaults
from benchyard.results.comparing.rows import ResultRow

Shape = tuple[int, ...]  # Of a fully-connected layer.
_SHAPE_PARAMS = ("batch", "inputs", "outputs")
_TOOLS = {"benchyard": "Benchyard", "babelstream": "BabelStream", "stream": "STREAM"}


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


class CaseTitles:
    """Titles for the cases of one reply. A parameter is left out if all have its default."""

    def __init__(self, rows: Iterable[ResultRow]) -> None:
        self._shown_params: dict[str, set[str]] = defaultdict(set)  # By workload.
        self._titles: dict[str, str] = {}
        self._first_rows = {row.problem_key: row for row in reversed(list(rows))}
        # One name may be measured in several units, such as time and memory.
        self._unit_counts = Counter(
            name for name, _ in {(r.name, r.metric) for r in self._first_rows.values()}
        )
        # Thousands of posted problems may differ only in their names.
        for row in {(r.workload, r.problem_json): r for r in self._first_rows.values()}.values():
            changed = without_defaults(row.workload, row.problem_params)
            self._shown_params[row.workload].update(changed)

    def of(self, row: ResultRow) -> str:
        if row.problem_key not in self._titles:
            row = self._first_rows[row.problem_key]  # So the order of the calls does not matter.
            shown = self._shown_params[row.workload]
            params = {
                name: value
                for name, value in row.problem_params.items()
                if name in shown and not _lists_every_choice(row.workload, name, value)
            }
            names = list(dict.fromkeys([row.workload, row.name]))
            if row.workload == FULLY_CONNECTED.name and not row.is_imported:
                names.append(format_shape(shape_of(row)))
                params = {name: params[name] for name in params if name not in _SHAPE_PARAMS}
            title = " ".join([*names, format_params(params)]).strip()
            if row.metric not in get_args(WorkloadMetric) and self._unit_counts[row.name] > 1:
                title += f" ({unit_of(row.metric).symbol})"
            self._titles[row.problem_key] = title
        return self._titles[row.problem_key]
