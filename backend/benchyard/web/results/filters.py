"""The query parameters that select series and results."""

from typing import Annotated

from fastapi import Depends, Query

from benchyard.core.results import MAX_NAME
from benchyard.results.spans import Span

FilterText = Annotated[str, Query(pattern=r"^[^\x00-\x1f]*$", max_length=MAX_NAME)]


def _filters(
    workload: FilterText = "",
    name: FilterText = "",
    backend: FilterText = "",
    node_id: FilterText = "",
    source: FilterText = "",
    tag: Annotated[
        FilterText, Query(description="KEY=VALUE, of a run that it has a result in.")
    ] = "",
) -> dict[str, str]:
    given = {"workload": workload, "name": name, "backend": backend, "node_id": node_id}
    return {name: text for name, text in (given | {"source": source, "tag": tag}).items() if text}


Filters = Annotated[dict[str, str], Depends(_filters)]

Spanned = Annotated[Span, Depends()]
