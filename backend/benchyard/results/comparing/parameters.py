"""Types of the parameters in this feature's addresses. A form sends "" for what is left open."""

from typing import Annotated

from pydantic import BeforeValidator, Field, StringConstraints

from benchyard.core.bodies import LARGEST_ID
from benchyard.stats.verdicts.checks import DEFAULT_THRESHOLD

MOST_SIDES = 100
DEFAULT_PERCENT = 100 * DEFAULT_THRESHOLD

Text = Annotated[str, StringConstraints(max_length=2000, pattern=r"^[^\x00-\x1f]*$")]
Names = Annotated[
    list[Text],
    Field(max_length=MOST_SIDES),
    BeforeValidator(lambda names: [name for name in dict.fromkeys(names) if name]),
]
RunId = Annotated[int, Field(ge=1, le=LARGEST_ID)]
OptionalRunId = Annotated[RunId | None, BeforeValidator(lambda text: text or None)]
Percent = Annotated[
    float, Field(ge=0.5, le=40, description="The loss of speed that matters, in percent.")
]
