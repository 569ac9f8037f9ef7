"""The request for an export: which results, and in which format."""

from typing import Any, Literal

from pydantic import BaseModel, Field, model_validator

from benchyard.core.bodies import RowId
from benchyard.core.projects import ProjectField
from benchyard.core.results import Name
from benchyard.core.text import Label
from benchyard.core.unit_formatting import ByteUnits
from benchyard.formats.overrides import Date

Format = Literal["csv", "jsonl", "babelstream", "babelstream-csv"]


class Export(BaseModel, extra="forbid"):  # A misspelt filter must not select everything.
    """A result is exported if it meets every given condition. With none, all results are."""

    project: ProjectField = None
    series_id: list[RowId] = Field([], max_length=1000)
    run_id: list[RowId] = Field([], max_length=1000)
    import_id: RowId | None = None
    workload: Name | None = None
    name: Name | None = None
    backend: Name | None = None
    runtime: Name | None = None
    source: Name | None = None
    hardware: Name | None = Field(None, description="The name or the id of a hardware class.")
    node: Label | None = Field(None, description="A node's id or host name.")
    tag: list[Label] = Field([], max_length=32, description="KEY=VALUE")
    branch: Label | None = Field(
        None,
        description="Export only this branch. The default branch includes the runs that name "
        "no branch.",
    )
    since: Date | None = None
    before: Date | None = None
    format: Format = "csv"
    units: ByteUnits = "MB"  # For BabelStream's layouts. The other formats are in base units.

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        """A form sends its empty fields too."""
        return {name: value for name, value in given.items() if value not in ("", [""])}
