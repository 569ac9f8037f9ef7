"""Chooses the stored results that an export holds."""

from typing import Annotated, Any

import sqlalchemy as sa
from pydantic import BaseModel, ConfigDict, Field, model_validator
from sqlalchemy.orm import Session

from benchyard.core.bodies import LARGEST_ID
from benchyard.core.errors import BadInput, quote
from benchyard.core.results import Name
from benchyard.core.text import Label, parse_pairs
from benchyard.db.rows import fetch
from benchyard.db.tables.imports import Import
from benchyard.db.tables.jobs import Run
from benchyard.db.tables.results import Series, StoredResult
from benchyard.fleet.classes import class_titled
from benchyard.fleet.nodes import all_nodes, find_node
from benchyard.formats.overrides import Date
from benchyard.results.tags import runs_tagged

_Id = Annotated[int, Field(ge=1, le=LARGEST_ID)]


class Selection(BaseModel):
    """All that is given must hold. With nothing given, every result is chosen."""

    model_config = ConfigDict(extra="forbid")  # A misspelt filter must not choose everything.

    series_id: list[_Id] = Field([], max_length=1000)
    run_id: list[_Id] = Field([], max_length=1000)
    import_id: _Id | None = None
    workload: Name | None = None
    name: Name | None = None
    backend: Name | None = None
    source: Name | None = None
    hardware: Name | None = Field(None, description="A class's name.")
    node: Label | None = Field(None, description="An id or a host name.")
    tag: list[Label] = Field([], max_length=32, description="KEY=VALUE")
    since: Date | None = None
    before: Date | None = None

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        """A form sends its empty fields too."""
        return {name: value for name, value in given.items() if value not in ("", [""])}

    def conditions(self, session: Session) -> list[Any]:
        """Raises where a named thing does not exist, before any of an export is sent."""
        found: list[Any] = [
            Run.id.in_(runs_tagged(*pair)) for pair in parse_pairs(self.tag, "tag").items()
        ]
        for name in ("workload", "name", "backend", "source"):
            if value := getattr(self, name):
                found.append(getattr(Series, name) == value)
        import_ids = [self.import_id] if self.import_id else []
        for table, column, ids in (
            (Series, StoredResult.series_id, self.series_id),
            (Run, StoredResult.run_id, self.run_id),
            (Import, StoredResult.import_id, import_ids),
        ):
            if ids:
                known = session.scalars(sa.select(table.id).where(table.id.in_(ids)))
                if missing := set(ids).difference(known):
                    fetch(session, table, min(missing))
                found.append(column.in_(ids))
        if self.hardware:
            if not (titled := class_titled(session, self.hardware)):
                raise BadInput.at("hardware", f"no class is called {quote(self.hardware)}")
            found.append(Series.hardware_id == titled.id)
        if self.node:
            found.append(Series.node_id == find_node(self.node, all_nodes(session), "node").id)
        if self.since:
            found.append(StoredResult.measured_at >= self.since)
        if self.before:
            found.append(StoredResult.measured_at < self.before)
        return found
