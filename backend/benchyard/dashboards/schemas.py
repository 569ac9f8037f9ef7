"""The API's requests and replies about dashboards."""

from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

from benchyard.core.bodies import Body
from benchyard.core.text import PRINTABLE, Label
from benchyard.dashboards.addresses import MAX_ADDRESS

MAX_DASHBOARDS = 100  # In one project.
MAX_CHARTS = 24  # On one dashboard.
Address = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=MAX_ADDRESS), PRINTABLE
]
_FIGURE_HELP = "For a page with several charts, the label of the one to show. Null means the first."


class ChartRequest(Body):
    address: Address = Field(
        description="The address of the chart's page, with its filters.",
        examples=["/compare?by=backend&workload=stream"],
    )
    title: Label | None = Field(None, description="The default is the name of the series or page.")
    figure: Label | None = Field(None, description=_FIGURE_HELP)


class ChartUpdate(Body):
    title: Label | None = None
    position: int | None = Field(
        None, ge=1, description="1 moves the chart to the top. A larger number moves it down."
    )


class DashboardUpdate(Body):
    name: Label = Field(description="No other dashboard of the project may have this name.")


class DashboardRequest(DashboardUpdate):
    charts: list[ChartRequest] = Field([], max_length=MAX_CHARTS)


class ChartView(BaseModel):
    id: int
    position: int = Field(description="The first chart has 1.")
    title: str
    page: str = Field(description="The name of the chart's page, such as `Compare`.")
    address: str = Field(description="The address as it was saved.")
    figure: str | None = Field(description=_FIGURE_HELP)
    current_address: str | None = Field(
        description="The address that is shown now. It follows series that were joined to others, "
        "and is null if all of the chart's series were removed."
    )
    series_ids: list[int] = Field(description="The series that a history chart shows now.")
    notes: list[str] = Field(
        description="Sentences about a fixed zoom, and about renamed, archived or removed series."
    )


class DashboardSummary(BaseModel):
    id: int
    name: str
    changed_at: datetime
    changed_by: str
    chart_count: int


class DashboardView(DashboardSummary):
    charts: list[ChartView]
