"""The binding against the real cuBLASLt and its headers, as far as that goes without a card."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.gpu.environment import matmul, only_on_standins, skip_or_fail_without

pytestmark = only_on_standins
lt = matmul.lt
_DESCRIBE = """
import ctypes, sys
try:
    from benchyard_worker.kernels.cuda import cublas_lt as lt, matmul
    lt.version()
except ImportError:
    sys.exit(77)
for types in ["int8 int8 int32", "bfloat16 " * 3, "float16 float16 float32", "float32 " * 3]:
    layouts = [matmul._Layout(name, 3, 5, 4, lt.OP_T, 256) for name in types.split()]
    plan = matmul._Plan("float32" in types, layouts)
plan.set_attribute(lt.Description.BIAS_POINTER, ctypes.c_uint64(256))
try:
    plan.set_attribute(lt.Description.BIAS_POINTER, ctypes.c_uint32(256))
except lt.error_type() as error:
    print(error, next(line.split()[-1] for line in open("/proc/self/maps") if "cublasLt" in line))
"""


def test_the_real_library_takes_the_descriptors_and_its_headers_have_the_same_numbers():
    environment = os.environ | {"PYTHONPATH": ""}
    command = [sys.executable, "-P", "-c", _DESCRIBE]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode == 77:
        skip_or_fail_without("CuPy and cuBLAS: `make install DEPENDENCY_GROUPS=real-cuda`")
    assert done.stdout.startswith("CUBLAS_STATUS_INVALID_VALUE "), done.stderr

    include = Path(done.stdout.split()[-1]).parents[1] / "include"
    headers = "".join((include / name).read_text() for name in ("cublasLt.h", "cublas_api.h"))
    headers += (include.parents[1] / "cuda_runtime/include/library_types.h").read_text()
    numbers = re.findall(r"CU(?:BLAS|BLASLT|DA)_(\w+) +(?:= +|\()(0x[\da-f]+|\d+)", headers)
    declared = {name: int(number, 0) for name, number in numbers}
    kinds = ("OP_", "R_", "COMPUTE_", "EPILOGUE_", "STATUS_", "REDUCTION_", "ALGO_", "NUMERICAL_")
    ours = {name: value for name, value in vars(lt).items() if name.startswith(kinds)}
    ours |= {f"MATMUL_DESC_{each.name}": each.value for each in lt.Description}
    ours |= {f"MATMUL_PREF_{each.name}": each.value for each in lt.Preference}
    assert ours == {name: declared[name] for name in ours}
