"""Named lists of cases."""

from typing import Any

from benchyard.core.cases import Case, expand_sweep
from benchyard.core.errors import BadInput, quote

SUITES: dict[str, list[tuple[str, dict[str, Any]]]] = {
    "quick": [("stream", {"processes": 1})],
}


def expand_suite(name: str, backends: str | list[str] = "auto") -> list[Case]:
    if name not in SUITES:
        raise BadInput.at("suite", f"must be one of {', '.join(SUITES)}; got {quote(name)}")
    return [
        case
        for workload, params in SUITES[name]
        for case in expand_sweep(workload, params, backends)
    ]
