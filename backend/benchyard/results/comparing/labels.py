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


def tool_of(reading: ResultRow) -> str:
    return _TOOLS.get(reading.source, reading.source) + (
        ", imported" if reading.is_imported else ""
    )


def words(params: Mapping[str, Any]) -> str:
    return " ".join(f"{name}={as_text(value)}" for name, value in params.items())


def shape_of(reading: ResultRow) -> Shape:
    """Of a fully-connected layer. A posted result may have any value under the same names."""
    sizes = map(reading.params.get, _SHAPE_FIELDS)
    return tuple(size if isinstance(size, int) else 0 for size in sizes)


def format_shape(shape: Shape) -> str:
    return "×".join(map(str, shape))


def how_run(reading: ResultRow) -> str:
    """The backend, and whatever the node or the tool settled for itself."""
    asked = {} if reading.is_imported else problem_of(reading)
    settled = {
        name: value
        for name, value in measured_params(reading.workload, reading.params).items()
        if asked.get(name) != value
    }
    if reading.device.startswith("gpu"):
        settled.pop("threads", None)
    return f"{reading.backend} {words(settled)}".strip()


def _is_everything(workload: str, name: str, value: object) -> bool:
    field = WORKLOADS[workload].fields.get(name) if workload in WORKLOADS else None
    return field is not None and field.is_subset and value == field.choices


class Titles:
    """Short names for the cases of one view: parameters go unsaid where all have the default."""

    def __init__(self, readings: Iterable[ResultRow]) -> None:
        self._telling: dict[str, set[str]] = defaultdict(set)
        self._known: dict[str, str] = {}
        for reading in {each.problem_key: each for each in readings}.values():
            fields = WORKLOADS[reading.workload].fields if reading.workload in WORKLOADS else {}
            for name, value in problem_of(reading).items():
                if name not in fields or value != fields[name].default:
                    self._telling[reading.workload].add(name)

    def of(self, reading: ResultRow) -> str:
        if reading.problem_key not in self._known:
            telling = self._telling[reading.workload]
            params = {
                name: value
                for name, value in problem_of(reading).items()
                if name in telling and not _is_everything(reading.workload, name, value)
            }
            names = list(dict.fromkeys([reading.workload, reading.name]))
            if reading.workload == FULLY_CONNECTED.name and not reading.is_imported:
                names.append(format_shape(shape_of(reading)))
                params = {name: params[name] for name in params if name not in _SHAPE_FIELDS}
            self._known[reading.problem_key] = " ".join([*names, words(params)]).strip()
        return self._known[reading.problem_key]
