"""NVRTC needs no GPU. It compiles the very source that each workload asks CuPy for."""

import json
import os
import re
from functools import cache
from importlib import import_module
from importlib.metadata import version

import pytest

from benchyard.core.precisions import LOW_PRECISIONS
from benchyard_worker.harness.gpu_device import EventClock
from benchyard_worker.kernels.cuda import module as cuda_module
from tests.gpu.environment import ROOT, GpuTeam, cupy, gemm, only_on_standins, skip_or_fail_without
from tests.support.build_cache import cache_path
from tests.support.kernels import each_dtype, prepared

pytestmark = only_on_standins
NETWORK = {"steps": 2, "batch": 1, "inputs": 8}
CASES = [
    ("stream", {"elements": 1}),
    ("fully-connected", {"batch": 1, "clamp_min": 0, "cache": "warm"}),
    *(
        ("fully-connected", {"batch": 1, "inputs": 1, "cache": "warm", "dtype": dtype})
        for dtype in LOW_PRECISIONS
    ),
    ("im2col", {}),
    ("peak", {}),
    ("pi-lstm", {"digits": 6}),
    *(("rnn", NETWORK | {"cell": cell, "hidden": 128}) for cell in ("lstm", "gru", "relu", "tanh")),
    ("rnn", NETWORK | {"hidden": 256, "batch": 32}),
    ("rnn", NETWORK | {"hidden": 384, "batch": 16}),
    ("rnn", NETWORK | {"cell": "gru", "hidden": 513, "batch": 64}),
]


@pytest.fixture
def sources(monkeypatch, machine):
    def of(cases, dtype, architecture="sm_90"):
        # As many multiprocessors and as much shared memory as an H100 has.
        machine({"multiprocessors": 132, "shared": 227 * 1024, "capability": architecture[3:]})
        asked = {}
        monkeypatch.setattr(cupy._kernels, "asked", asked)
        monkeypatch.setattr(cuda_module, "compiled", cache(cuda_module.compiled.__wrapped__))
        # Autotuning would run the products, which adds no source.
        monkeypatch.setattr(gemm, "_MAX_TRIAL_BYTES", 0)
        for workload, params in cases:
            prepared(workload, "cupy", GpuTeam(), **{"dtype": dtype} | params)
        EventClock()
        return asked

    return of


def compile_for(architecture, source):
    """The PTX, and the assembler's report. Both are kept for later runs."""
    try:
        nvrtc = import_module("cuda.bindings.nvrtc")
    except ImportError:
        skip_or_fail_without("cuda-bindings and NVRTC")
    # CuPy adds -ftz. Without -no-cache, a cached result would come with no report.
    options = f"-arch={architecture} --std=c++17 -ftz=true --ptxas-options=-v -no-cache".encode()
    kept = cache_path(source, options, version("nvidia-cuda-nvrtc-cu12"), nvrtc.nvrtcVersion()[1:])
    if not kept.exists():
        unfinished = kept.with_suffix(f".{os.getpid()}")
        unfinished.write_text(json.dumps(run_nvrtc(nvrtc, source, options)))
        unfinished.replace(kept)
    return json.loads(kept.read_text())


def run_nvrtc(nvrtc, source, options):
    _, program = nvrtc.nvrtcCreateProgram(source.encode(), b"kernels.cu", 0, [], [])
    (status,) = nvrtc.nvrtcCompileProgram(program, len(options.split()), options.split())
    log = b" " * nvrtc.nvrtcGetProgramLogSize(program)[1]
    nvrtc.nvrtcGetProgramLog(program, log)
    assert status == 0, log.decode()
    ptx = b" " * nvrtc.nvrtcGetPTXSize(program)[1]
    nvrtc.nvrtcGetPTX(program, ptx)
    nvrtc.nvrtcDestroyProgram(program)
    return ptx.decode(), log.decode()


@each_dtype
@pytest.mark.parametrize("architecture", ["sm_80", "sm_90"])
def test_every_kernel_compiles_and_keeps_its_values_in_registers(sources, architecture, dtype):
    asked = sources(CASES, dtype, architecture)
    paths = (ROOT / "worker").rglob("*.cu")
    unused = [path.name for path in paths if not any(path.read_text() in each for each in asked)]
    assert unused == ([] if architecture == "sm_90" else ["group_in_cluster.cu"])
    for source, names in asked.items():
        _, report = compile_for(architecture, source)
        assert names <= set(re.findall(rf"entry function '(\w+)' for '{architecture}'", report))
        assert "warning" not in report
        assert set(re.findall(r"(\d+) bytes (?:stack frame|spill)", report)) == {"0"}, report


@each_dtype
def test_stream_moves_each_array_once_in_16_byte_accesses(sources, dtype):
    source, _ = sources(CASES[:1], dtype)
    ptx, _ = compile_for("sm_90", source)
    bodies = dict(re.findall(r"\.entry stream_(\w+)(.*?)\n}", ptx, re.DOTALL))
    for name, reads in {"copy": 1, "mul": 1, "add": 2, "triad": 2, "nstream": 3}.items():
        wide = re.findall(r"\b(ld|st)\.global[.\w]*\.(?:v4\.\w32|v2\.\w64)", bodies[name])
        assert wide == ["ld"] * reads + ["st"], name
