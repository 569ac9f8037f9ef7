"""The GPU tests run on stand-ins for CuPy and NVML, or with TEST_ON_GPU=1 on the first GPU."""

import os
import shutil
import sys
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import pytest

from tests.support import build_cache

ON_GPU = os.environ.get("TEST_ON_GPU") == "1"
ROOT = Path(__file__).parents[2]
STANDINS = Path(__file__).with_name("standins")
SECOND_UUID = "GPU-00000000-0000-0000-0000-000000000002"  # The UUID of the stand-ins' gpu1.
_PACKAGES = ("_machine", "cupy", "pynvml")
_standin_modules = {}

only_on_gpu = pytest.mark.skipif(not ON_GPU, reason="needs a GPU: see `python -m benchmarks.gpu`")
only_on_standins = pytest.mark.skipif(ON_GPU, reason="needs the stand-ins")


def skip_or_fail_without(what):
    """Skip the test for lack of `what`. In CI, which must have everything, fail it."""
    (pytest.fail if os.environ.get("CI") and not ON_GPU else pytest.skip)(f"needs {what}")


def _remove_gpu_modules():
    names = [name for name in sys.modules if name.partition(".")[0] in _PACKAGES]
    return {name: sys.modules.pop(name) for name in names}


@contextmanager
def standins_installed():
    """Make the stand-ins importable, only for now, so that no other test finds a fake GPU."""
    if ON_GPU:
        yield
        return
    real = _remove_gpu_modules()
    sys.modules.update(_standin_modules)
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.syspath_prepend(STANDINS)
            patch.setenv("PYTHONPATH", str(STANDINS), prepend=os.pathsep)
            patch.setenv("STAND_IN_BUILD_CACHE", str(build_cache.FOLDER))
            yield
    finally:
        _standin_modules.update(_remove_gpu_modules())
        sys.modules.update(real)


with standins_installed():
    cupy = import_module("cupy")
    GpuTeam = import_module("benchyard_worker.kernels.cuda.team").GpuTeam
    gemm = import_module("benchyard_worker.kernels.cuda.gemm")
    matmul = import_module("benchyard_worker.kernels.cuda.matmul")
    narrow_on_cupy = import_module("benchyard_worker.kernels.fully_connected.narrow_on_cupy")
    import_module("benchyard_worker.kernels.stream.on_cupy")


def require_compiler():
    if not ON_GPU and not (sys.platform == "linux" and shutil.which("g++")):
        skip_or_fail_without("Linux and g++, to run CUDA source on the host")
