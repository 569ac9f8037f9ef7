"""A comparison as the API and the page show it. A side is a column, such as a node or a run."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from benchyard.core.result_schemas import WithUnit
from benchyard.core.statistic_names import Statistic
from benchyard.core.units import Metric, unit_of
from benchyard.results.comparing.environments import ReferenceDifference
from benchyard.results.comparing.rows import MissingReason
from benchyard.results.comparing.schemas import Speedup

Dimension = Literal["hardware", "node", "backend", "runtime", "run"]


class Side(BaseModel):
    key: str
    label: str
    hardware_id: int | None = Field(description="Null if the side has several hardware classes.")
    node_ids: list[str]
    cases: int
    speedup: Speedup | None = Field(description="The geometric mean over `shared_cases`.")
    shared_cases: int = Field(
        description="The number of cases that the side shares with the baseline. "
        "Contended ones are left out, unless they are the majority."
    )
    lacks_most_cases: bool = Field(
        description="The side has under half as many comparable cases as the side with the most."
    )
    flags: list[str] = Field(description="`contended` if the mean includes contended results.")
    price: float | None
    speed_for_price: float | None = Field(
        description="Speed divided by price, scaled to 1 for the baseline, or else for the first "
        "side with a price. Null for a side that lacks most cases of the other priced sides."
    )
    environment: list[ReferenceDifference] = Field(
        description="How a run or a runtime differs from the baseline."
    )


class Cell(BaseModel):
    value: float = Field(description="The value in the row's metric, or several nodes' median.")
    statistic: Statistic = Field(description="The median, unless a tool printed another statistic.")
    low: float | None
    high: float | None
    speedup: Speedup | None = Field(description="Null for the baseline, and if one value is zero.")
    how: str = Field(description="The backend, and the parameters that the node resolved.")
    results: int
    flags: list[str]
    series_id: int
    job_id: int | None


class IncompleteCase(BaseModel):
    case: str
    absent: dict[str, MissingReason] = Field(description="The sides that lack the case, and why.")


class ComparedCase(IncompleteCase, WithUnit):
    key: str
    workload: str
    name: str
    params: dict[str, Any] = Field(description="As requested, without `threads` and `kernels`.")
    metric: Metric
    cells: dict[str, Cell] = Field(description="Each side's value, by the side's key.")


class Bandwidth(BaseModel):
    hardware_id: int
    hardware_name: str
    tool: str
    is_imported: bool
    bytes_per_second: float
    low: float | None
    high: float | None
    how: str
    series_id: int
    flags: list[str]


class MemoryRanking(BaseModel):
    """Bandwidths of main memory that were measured with the same precision and statistic."""

    method: str
    entries: list[Bandwidth] = Field(description="The fastest comes first.")


class Comparison(BaseModel):
    sentence: str = Field(description="Which side wins, by how much, and where it does not.")
    by: Dimension
    baseline: str | None
    sides: list[Side]
    mean_of: str = Field(
        description="What the sides' means average: `speed`, or where no case is a speed the most "
        "common quantity, such as `size`. Other cases, and values of zero, are left out."
    )
    without_results: list[str] = Field(description="The requested sides that have no results.")
    source: str | None = Field(description="The tool that measured the rows. Null for runs.")
    sources: list[str]
    total: int
    shared: int = Field(description="The number of cases that every side has.")
    confined: int = Field(
        description="The number of cases that stay out of the means of hardware or nodes, since "
        "they ran on one NUMA node."
    )
    missing: list[IncompleteCase] = Field(description="The first 50 cases that some side lacks.")
    unmeasured_shapes: list[str]
    memory: list[MemoryRanking] = Field(description="Measured and imported bandwidth of hardware.")
    items: list[ComparedCase]
    next: str | None

    @property
    def has_only_speeds(self) -> bool:
        return all(unit_of(row.metric).is_speed for row in self.items)

    @property
    def statistics(self) -> set[tuple[Statistic, Metric]]:
        return {(cell.statistic, row.metric) for row in self.items for cell in row.cells.values()}
