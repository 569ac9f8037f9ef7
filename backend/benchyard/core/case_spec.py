"""A case as plain data, to send or to store."""

from dataclasses import replace
from typing import Any, Self

from pydantic import BaseModel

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

    @classmethod
    def of(cls, case: Case) -> Self:
        params = case.params.model_dump(mode="json")
        return cls(
            workload=case.workload.name,
            params=params,
            backend=case.backend,
            gpu=case.gpu,
            runtime=case.runtime,
        )

    def parse(self) -> Case:
        return replace(
            Case.parse(self.workload, self.params, self.backend, self.runtime), gpu=self.gpu
        )
