"""The gains of the precisions, as the API and the page show them."""

from pydantic import BaseModel, Field

from benchyard.results.comparing.schemas import Speedup

BASELINE = "float32"


class _Measured(BaseModel):
    speedup: Speedup = Field(description="The speed divided by that of float32.")
    instructions: str | None = Field(
        description="`native` or `emulated`, with their name. Null if the results do not say."
    )
    error: float | None = Field(
        description="The largest error against float64, as a share of the largest output. "
        "Null if the results do not say."
    )
    flags: list[str]


class CaseGain(_Measured):
    """The median of the devices' gains. The rates and series are those of the middle device."""

    case: str
    flops_per_second: float
    float32_flops_per_second: float
    devices: int
    series_id: int
    float32_series_id: int


class Gain(_Measured):
    """One precision on one hardware class and backend: the geometric mean over its cases."""

    hardware_id: int
    hardware_name: str
    backend: str = Field(description="With the runtime, unless that is the default one.")
    precision: str
    counted_cases: int = Field(description="Contended cases count only if they are the majority.")
    lowest: float = Field(description="The smallest gain among the counted cases.")
    highest: float
    cases: list[CaseGain] = Field(description="The largest gain comes first.")

    @property
    def is_emulated(self) -> bool:
        return "emulated" in (self.instructions or "")


class PrecisionGains(BaseModel):
    sentence: str = Field(description="The finding, in words.")
    basis: str = Field(description="What the finding rests on, in words.")
    workload: str
    workloads: list[str] = Field(
        description="The workloads that ran in float32 and in another precision."
    )
    gains: list[Gain]
    unmeasured: list[str] = Field(description="The hardware classes in service that have no gain.")
    commands: list[str] = Field(description="What to run for the gains that are missing.")
