"""What nodes, hardware classes and cases are called, and which of them a user means."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from benchyard.core.catalogue import WORKLOADS
from benchyard.core.catalogue.fully_connected import FULLY_CONNECTED
from benchyard.core.workload import as_text
from benchyard.results.comparing.problems import measured_params
from benchyard.results.comparing.rows import ResultRow, problem_of

Shape = tuple[int, ...]
_SHAPE_FIELDS = ("batch", "inputs", "outputs")
_TOOLS = {"benchyard": "Benchyard", "babelstream": "BabelStream", "stream": "STREAM"}


def tool_label(row: ResultRow) -> str:
    return _TOOLS.get(row.source, row.source) + (", imported" if row.is_imported else "")


def words(params: Mapping[str, Any]) -> str:
    return " ".join(f"{name}={as_text(value)}" for name, value in params.items())


def shape_of(row: ResultRow) -> Shape:
    """Of a fully-connected layer. A posted result may have any value under the same names."""
    sizes = map(row.params.get, _SHAPE_FIELDS)
    return tuple(size if isinstance(size, int) else 0 for size in sizes)


def format_shape(shape: Shape) -> str:
    return "×".join(map(str, shape))


def describe_configuration(row: ResultRow) -> str:
    """The backend, and whatever the node or the tool settled for itself."""
    asked = {} if row.is_imported else problem_of(row)
    settled = {
        name: value
        for name, value in measured_params(row.workload, row.params).items()
        if asked.get(name) != value
    }
    if row.device.startswith("gpu"):
        settled.pop("threads", None)
    return f"{row.backend} {words(settled)}".strip()


def _is_everything(workload: str, name: str, value: object) -> bool:
    field = WORKLOADS[workload].fields.get(name) if workload in WORKLOADS else None
    return field is not None and field.is_subset and value == field.choices


class CaseTitles:
    """Short names for the cases of one view: parameters go unsaid where all have the default."""

    def __init__(self, rows: Iterable[ResultRow]) -> None:
        self._telling: dict[str, set[str]] = defaultdict(set)
        self._known: dict[str, str] = {}
        for row in {each.problem_key: each for each in rows}.values():
            fields = WORKLOADS[row.workload].fields if row.workload in WORKLOADS else {}
            for name, value in problem_of(row).items():
                if name not in fields or value != fields[name].default:
                    self._telling[row.workload].add(name)

    def of(self, row: ResultRow) -> str:
        if row.problem_key not in self._known:
            telling = self._telling[row.workload]
            params = {
                name: value
                for name, value in problem_of(row).items()
                if name in telling and not _is_everything(row.workload, name, value)
            }
            names = list(dict.fromkeys([row.workload, row.name]))
            if row.workload == FULLY_CONNECTED.name and not row.is_imported:
                names.append(format_shape(shape_of(row)))
                params = {name: params[name] for name in params if name not in _SHAPE_FIELDS}
            self._known[row.problem_key] = " ".join([*names, words(params)]).strip()
        return self._known[row.problem_key]
