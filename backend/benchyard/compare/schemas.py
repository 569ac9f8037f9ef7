"""A comparison as the API and the page show it."""

from typing import Any

from pydantic import BaseModel, Field

from benchyard.compare.matching import By
from benchyard.core.figures import Statistic
from benchyard.core.units import Metric
from benchyard.results.comparing.environments import ReferenceDifference
from benchyard.results.comparing.rows import MissingReason
from benchyard.results.comparing.schemas import Speedup


class Side(BaseModel):
    key: str
    label: str
    hardware_id: int | None = Field(description="Null if it has several classes.")
    node_ids: list[str]
    cases: int
    speedup: Speedup | None = Field(description="The geometric mean over `shared_cases`.")
    shared_cases: int = Field(
        description="The cases that it shares with the baseline. "
        "Contended ones are left out, unless they are the majority."
    )
    lacks_most_cases: bool = Field(
        description="It can be compared in under half as many cases as the fullest side."
    )
    flags: list[str] = Field(description="`contended` if its mean rests on contended results.")
    price: float | None
    speed_for_price: float | None = Field(
        description="Speed-up over price, where the baseline, or else the first with a price, "
        "is 1. Null for a side that lacks most of the cases of the other priced sides."
    )
    environment: list[ReferenceDifference] = Field(
        description="For runs: what differs from the baseline."
    )


class Cell(BaseModel):
    value: float = Field(description="In the row's metric. For several nodes, their median.")
    statistic: Statistic = Field(description="The median, unless another tool printed it.")
    low: float | None
    high: float | None
    speedup: Speedup | None
    how: str = Field(description="The backend, and the parameters that the node resolved.")
    results: int
    flags: list[str]
    series_id: int
    job_id: int | None


class Gap(BaseModel):
    case: str
    absent: dict[str, MissingReason] = Field(description="Why each side that lacks it does.")


class Row(Gap):
    key: str
    workload: str
    name: str
    params: dict[str, Any] = Field(description="As asked, without threads and STREAM's `kernels`.")
    metric: Metric
    cells: dict[str, Cell] = Field(description="By side.")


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
    """Figures that were taken in the same way, from main memory."""

    method: str
    entries: list[Bandwidth] = Field(description="Fastest first.")


class Comparison(BaseModel):
    by: By
    baseline: str | None
    sides: list[Side]
    without_results: list[str] = Field(description="Sides that were asked for, and have none.")
    source: str | None = Field(description="Whose results the rows hold, except for runs.")
    sources: list[str]
    total: int
    shared: int = Field(description="The cases that every side has.")
    missing: list[Gap] = Field(description="The first of the others; the rows hold them all.")
    unmeasured_shapes: list[str]
    memory: list[MemoryRanking] = Field(description="For hardware: own and imported figures.")
    items: list[Row]
    next: str | None

    @property
    def figures(self) -> set[tuple[Statistic, Metric]]:
        return {(cell.statistic, row.metric) for row in self.items for cell in row.cells.values()}
