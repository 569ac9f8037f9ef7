"""What the GPU tests run on: the stand-ins, or with TEST_ON_GPU=1 the first real card."""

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
SECOND_UUID = "GPU-00000000-0000-0000-0000-000000000002"  # Of the stand-ins' gpu1.
_PACKAGES = ("_machine", "cupy", "pynvml")
_loaded = {}

only_on_gpu = pytest.mark.skipif(not ON_GPU, reason="needs a GPU: see `python -m benchmarks.gpu`")
only_on_standins = pytest.mark.skipif(ON_GPU, reason="needs the stand-ins")


def lacking(what):
    """CI must have everything."""
    (pytest.fail if os.environ.get("CI") and not ON_GPU else pytest.skip)(f"needs {what}")


def _take_modules():
    names = [name for name in sys.modules if name.partition(".")[0] in _PACKAGES]
    return {name: sys.modules.pop(name) for name in names}


@contextmanager
def rigged():
    """Only inside, so that no other test finds a made-up GPU."""
    if ON_GPU:
        yield
        return
    real = _take_modules()
    sys.modules.update(_loaded)
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.syspath_prepend(STANDINS)
            patch.setenv("PYTHONPATH", str(STANDINS), prepend=os.pathsep)
            patch.setenv("STAND_IN_BUILD_CACHE", str(build_cache.FOLDER))
            yield
    finally:
        _loaded.update(_take_modules())
        sys.modules.update(real)


with rigged():
    cupy = import_module("cupy")
    GpuTeam = import_module("benchyard_worker.kernels.cuda.team").GpuTeam
    gemm = import_module("benchyard_worker.kernels.cuda.gemm")
    import_module("benchyard_worker.kernels.stream.on_cupy")


def require_compiler():
    if not ON_GPU and not (sys.platform == "linux" and shutil.which("g++")):
        lacking("Linux and g++, to run CUDA source on the host")
