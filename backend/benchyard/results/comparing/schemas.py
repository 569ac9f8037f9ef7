"""Types of query parameters and replies. A form sends "" for a field that was left empty."""

import math
from typing import Annotated, Self

from pydantic import BaseModel, BeforeValidator, Field, StringConstraints

from benchyard.core.bodies import RowId
from benchyard.core.change_wording import format_change, format_interval
from benchyard.core.units import SECONDS, Unit
from benchyard.stats.estimates import Estimate
from benchyard.stats.thresholds import DEFAULT_THRESHOLD

MAX_SIDES = 100
DEFAULT_PERCENT = 100 * DEFAULT_THRESHOLD

NO_BLANKS_OR_REPEATS = BeforeValidator(lambda items: [*filter(None, dict.fromkeys(items))])
Text = Annotated[str, StringConstraints(max_length=2000, pattern=r"^[^\x00-\x1f]*$")]
Names = Annotated[list[Text], Field(max_length=MAX_SIDES), NO_BLANKS_OR_REPEATS]
BLANK_IS_NONE = BeforeValidator(lambda text: None if text == "" else text)
OptionalRunId = Annotated[RowId | None, BLANK_IS_NONE]
Branch = Annotated[
    Text, Field(description="Use this branch's latest results, and not the default branch's.")
]
Percent = Annotated[
    float, Field(ge=0.5, le=40, description="The loss of speed that matters, in percent.")
]


class Speedup(BaseModel):
    ratio: float = Field(description="The speed divided by the baseline's. Above 1 is faster.")
    low: float | None = Field(description="The 95% interval's low end. Null if noise is unknown.")
    high: float | None

    @classmethod
    def of(cls, estimate: Estimate, confidence: float = 0.95) -> Self:
        low, high = estimate.interval(confidence)
        return cls(ratio=math.exp(estimate.log_value), low=low, high=high)

    @property
    def is_significant(self) -> bool:
        return self.low is not None and self.high is not None and not self.low <= 1 <= self.high

    def change(self, unit: Unit = SECONDS) -> str:
        """For example "15% slower"."""
        return format_change(self.ratio, unit, self.low, self.high)

    def interval(self, unit: Unit = SECONDS) -> str:
        """For example "12 to 18% slower". Empty if there is none, or if it says nothing."""
        return format_interval(self.low, self.high, unit)
