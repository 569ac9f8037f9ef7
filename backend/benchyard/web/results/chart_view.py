"""What a reader changed on a history chart by hand: the hidden lines and the vertical zoom.

frontend/static/history_address.js writes both into the page's address.
"""

import math
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Query

from benchyard.core.errors import BadInput, quote
from benchyard.web.charts import Figure
from benchyard.web.results.positions import Positions


@dataclass(frozen=True)
class ChartView:
    hidden: tuple[str, ...]  # In an overlay, ids of series. Otherwise, names in the legend.
    y_range: tuple[float, float] | None

    def apply(self, chart: Figure, positions: Positions, freezing: dict[str, str]) -> Figure:
        """Also tells the browser how to turn the next zoom into an address."""
        for trace in chart["data"]:
            trace["meta"] = trace.get("legendgroup") or trace.get("name")
            if trace["meta"] in self.hidden:
                trace["visible"] = "legendonly"
        layout = chart["layout"]
        # The zoom buttons would otherwise magnify the gap between two levels, and show nothing.
        layout["yaxis"]["modebardisable"] = "zoominout"
        if self.y_range:
            layout["yaxis"]["range"] = self.y_range
        layout["meta"] = {"zoom": positions.zooming() | {"freezing": freezing}}
        return chart


def _y_range(text: str) -> tuple[float, float]:
    try:
        low, high = map(float, text.split(","))
    except ValueError:
        low = high = math.nan
    if not -math.inf < low < high < math.inf:
        problem = f"must be the bottom and the top of the axis, such as 0.9,1.1; got {quote(text)}"
        raise BadInput.at("y", problem)
    return low, high


def _chart_view(hide: Annotated[tuple[str, ...], Query()] = (), y: str = "") -> ChartView:
    return ChartView(hide, _y_range(y) if y else None)


WantedView = Annotated[ChartView, Depends(_chart_view)]
