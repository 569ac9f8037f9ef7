"""A small LSTM that learns the decimals of π, after wyrm."""

from typing import Self

from pydantic import Field, model_validator

from benchyard.core.errors import BadInput
from benchyard.core.parameters import Integer, Parameters, Work
from benchyard.core.workload import ALL_BACKENDS, Workload

_PROGRAM_BYTES = 12_000  # The numba backend's program takes this for each step of each window.


class PiLstmParameters(Parameters):
    digits: Integer = Field(
        100, ge=3, le=1000, description="How many digits of π the network learns."
    )
    window: Integer = Field(
        4, ge=1, le=32, description="How many digits the network sees to predict the next one."
    )

    @model_validator(mode="after")
    def _check_window_fits(self) -> Self:
        if self.windows < 1:
            raise BadInput.at(
                "params.digits", f"must be at least {self.window + 2}, which is window + 2"
            )
        return self

    @property
    def windows(self) -> int:
        return self.digits - self.window - 1

    def array_bytes(self, cache_bytes: int) -> int:
        return self.windows * (self.window + 2) * _PROGRAM_BYTES

    def work(self) -> dict[str, Work]:
        return {"epoch": Work(None, None)}


PI_LSTM = Workload(
    name="pi-lstm",
    title="π LSTM",
    description="Measures one training epoch of a tiny LSTM that predicts the next digit of π.",
    parameters=PiLstmParameters,
    metric="seconds",
    backends=ALL_BACKENDS,
    uses_blas_threads=True,
)
