"""A case as plain data, to send or to store."""

from dataclasses import replace
from typing import Any, Self

from pydantic import BaseModel, Field

from benchyard.core.cases import Case
from benchyard.core.machine import Gpu
from benchyard.core.runtimes import DEFAULT_RUNTIME, RuntimeName


class CaseSpec(BaseModel):
    """A case as it is sent to a worker, or to a measuring process."""

    workload: str
    params: dict[str, Any]
    backend: str
    gpu: Gpu | None = None
    runtime: RuntimeName = DEFAULT_RUNTIME
    asks_for_gpu: bool = Field(
        False,
        description="Whether the case is for a GPU, although its backend also runs on CPUs.",
        exclude_if=lambda asks: not asks,
    )

    @classmethod
    def of(cls, case: Case) -> Self:
        params = case.params.model_dump(mode="json")
        return cls(
            workload=case.workload.name,
            params=params,
            backend=case.backend,
            gpu=case.gpu,
            runtime=case.runtime,
            asks_for_gpu=case.asks_for_gpu,
        )

    def parse(self) -> Case:
        case = Case.parse(self.workload, self.params, self.backend, self.runtime)
        return replace(case.for_gpu() if self.asks_for_gpu else case, gpu=self.gpu)
