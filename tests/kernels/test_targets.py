"""The one kernel source, compiled for other CPUs than this machine's."""

import json
import os
import platform
import subprocess
import sys

import pytest

from benchyard_worker.kernels.tuned.compiler import VECTOR_BYTES
from tests.support.build_cache import cache_path
from tests.support.processes import ROOT, as_options, cli

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86 compiler")

TILES = {"AVX-512": (64, 32), "AVX2": (32, 16), "NEON": (16, 32)}
# The instructions that each may use, and the low precisions that it then has to emulate.
EMULATED = {
    "AVX-512": (set(), "int8"),
    "AVX2": ({"avx2", "f16c"}, "int8 or bfloat16"),
    "NEON": (set(), "int8"),
}
# Compiled and never called, since this machine may lack the instructions.
PRINT_ASSEMBLY = """
import gc; gc.disable()
import numba
from benchyard_worker.kernels.stream.on_numba import _run
array, integer = numba.float64[::1], numba.int64
signature = (integer[::1], integer, integer, numba.boolean, integer, numba.float64, *[array] * 4)
_run.compile(signature)
print(_run.inspect_asm(signature))
"""


def test_avx512_gets_wide_streaming_stores_and_fused_arithmetic(tmp_path):
    """The cache is empty, because numba cannot show the assembly of cached code."""
    target = {"NUMBA_CPU_NAME": "skylake-avx512", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+avx512f"}
    environment = os.environ | target | {"NUMBA_CACHE_DIR": str(tmp_path)}
    assembly = subprocess.check_output(
        [sys.executable, "-c", PRINT_ASSEMBLY], env=environment, text=True
    )
    wide = {line.split()[0] for line in assembly.splitlines() if "%zmm" in line}
    assert wide & {"vmovntpd", "vmovntps"}
    assert any(instruction.startswith("vfmadd") for instruction in wide)
    assert "sfence" in assembly


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_vectors_of_neons_width_give_right_results(dtype):
    params = {"elements": 10_000_019, "repeats": 2, "processes": 1, "dtype": dtype}
    target = {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": "+sse2"}
    done = cli("bench", "stream", *as_options(params), "--json", **target)
    assert done.returncode == 0, done.stderr
    results = json.loads(done.stdout)["results"]
    assert [(each["valid"], each["details"]["vectors"]) for each in results] == [
        (True, "128-bit")
    ] * 6


@pytest.mark.parametrize("target", [name for name in TILES if TILES[name][0] != VECTOR_BYTES])
def test_other_cpus_tiles_give_right_results(target):
    """Tests the other CPU's tile shapes and edge cases. LLVM fits the vectors to this CPU."""
    vector_bytes, registers = TILES[target]
    features, low_precisions = EMULATED[target]
    chosen = f"float32 and not numpy or test_a_layer_is_right and ({low_precisions})"
    script = f"""
import gc; gc.disable()
import pytest
from benchyard_worker.kernels.tuned import compiler
compiler.VECTOR_BYTES, compiler.VECTOR_REGISTERS = {vector_bytes}, {registers}
compiler.CPU_FEATURES &= set({sorted(features)})
tests = [f"tests/kernels/test_{{name}}.py" for name in ("operations", "layers", "low_precision")]
options = ["--confcutdir=tests/kernels", "-p", "tests.support.seeded_hypothesis"]
options += ["-p", "no:unraisableexception"]  # Its final garbage collections take seconds.
raise SystemExit(pytest.main([*options, "-qx", "-k", "{chosen}", *tests]))
"""
    # Inside this folder, Benchyard and numba keep the code of other sources and versions apart.
    # They do not know of the tile, nor of the formulas that the tests define.
    cache = cache_path(script, (ROOT / "tests/kernels/test_operations.py").read_text())
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    done = subprocess.run(
        [sys.executable, "-c", script], env=environment, cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
