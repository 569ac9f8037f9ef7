"""Runs torch on a team's CPUs or on its GPU, and on the arrays that the other backends use.

torch is called from Python, one operation after another, as in its users' programs.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from benchyard.core.errors import UserError
from benchyard_worker.kernels.benchmark import in_python
from benchyard_worker.kernels.memory import Array
from benchyard_worker.kernels.team import Team

Tensor = Any  # torch is optional, so the type check must come out the same without it.

_PARALLEL_ELEMENTS = 2**17  # torch shares an operation of this size among its threads.


class TorchDevice:
    def __init__(self, team: Team) -> None:
        self._team: Any = team
        self.is_gpu = team.is_gpu
        self.details = self._use_gpu() if self.is_gpu else self._use_cpus()

    def _use_cpus(self) -> dict[str, str | None]:
        # A job's OpenMP pins its own threads. This is for a process that had loaded torch earlier.
        running = min(torch.get_num_threads(), self._team.size)
        torch.set_num_threads(self._team.size)
        self._team.pin_new_threads(lambda: torch.ones(_PARALLEL_ELEMENTS), running)
        return {"torch's vectors": torch.backends.cpu.get_cpu_capability()}

    def _use_gpu(self) -> dict[str, str | None]:
        if not torch.cuda.is_available():
            cause = f"CUDA {torch.version.cuda}, which the driver or the card does not support"
            built_for = cause if torch.version.cuda else "CPUs only"
            raise UserError(f"torch {torch.__version__} is built for {built_for}.")
        torch.cuda.set_stream(torch.cuda.ExternalStream(self._team.stream.ptr))
        # By default, cuDNN uses TF32 for float32, and cuBLAS may add partial sums in 16 bits.
        matmul = torch.backends.cuda.matmul
        torch.backends.cudnn.allow_tf32 = matmul.allow_tf32 = self._team.tf32
        matmul.allow_fp16_reduced_precision_reduction = False
        matmul.allow_bf16_reduced_precision_reduction = False
        return {"torch's CUDA": torch.version.cuda, "cuDNN": str(torch.backends.cudnn.version())}

    def zeros(self, shape: tuple[int, ...], dtype: np.dtype[Any] | str) -> Tensor:
        return as_tensor(self._team.zeros(shape, dtype))

    @contextmanager
    def staged(self, call: Callable[[], object], calls: int) -> Iterator[Callable[[], object]]:
        if self.is_gpu:
            self._team.launch_modes.add("from Python")
        self._synchronize()
        with in_python(call, calls) as run:
            yield run
        self._synchronize()

    def _synchronize(self) -> None:
        if self.is_gpu:
            self._team.stream.synchronize()


def as_tensor(array: Array) -> Tensor:
    """A tensor in the array's own memory. It passes as integers, since numpy has no bfloat16."""
    bits = array.view(f"i{array.itemsize}")
    shared = torch.from_numpy(bits) if isinstance(bits, np.ndarray) else torch.from_dlpack(bits)
    return shared.view(getattr(torch, array.dtype.name))
