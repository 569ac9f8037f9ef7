"""A ctypes binding for the cuBLASLt functions that a GEMM needs, as cublasLt.h declares them.

CuPy has no binding for them, so they are taken from the library that CuPy itself has loaded.
"""

import ctypes
from ctypes import c_int, c_int64, c_size_t, c_uint64, c_void_p
from enum import IntEnum
from functools import cache

import cupy


class Description(IntEnum):
    TRANSA = 3
    TRANSB = 4
    EPILOGUE = 7
    BIAS_POINTER = 8


class Preference(IntEnum):
    MAX_WORKSPACE_BYTES = 1
    REDUCTION_SCHEME_MASK = 3
    MIN_ALIGNMENT_A_BYTES = 5
    MIN_ALIGNMENT_B_BYTES = 6
    MIN_ALIGNMENT_C_BYTES = 7
    MIN_ALIGNMENT_D_BYTES = 8


OP_N, OP_T = 0, 1
R_32F, R_64F, R_16F, R_8I, R_32I, R_16BF = 0, 1, 2, 3, 10, 14
COMPUTE_32F, COMPUTE_64F, COMPUTE_32I, COMPUTE_32F_FAST_TF32 = 68, 70, 72, 77
REDUCTION_SCHEME_COMPUTE_TYPE = 2
ALGO_CAP_NUMERICAL_IMPL_FLAGS = 15
NUMERICAL_IMPL_FLAGS_TENSOR_OP_MASK = 0xFE
EPILOGUE_BIAS = 4
STATUS_INVALID_VALUE, STATUS_NOT_SUPPORTED = 7, 15
HeuristicResult = c_uint64 * 12  # cublasLtMatmulHeuristicResult_t, which starts with the algorithm.
ALGORITHM_BYTES = 64

_SETTER = (c_void_p, c_int, c_void_p, c_size_t)
_ARGUMENTS = {
    "Create": (c_void_p,),
    "MatmulDescCreate": (c_void_p, c_int, c_int),
    "MatmulDescSetAttribute": _SETTER,
    "MatrixLayoutCreate": (c_void_p, c_int, c_uint64, c_uint64, c_int64),
    "MatmulPreferenceCreate": (c_void_p,),
    "MatmulPreferenceSetAttribute": _SETTER,
    "MatmulPreferenceDestroy": (c_void_p,),
    "MatmulAlgoGetHeuristic": (*[c_void_p] * 7, c_int, c_void_p, c_void_p),
    "MatmulAlgoCapGetAttribute": (*_SETTER, c_void_p),
    "Matmul": (*[c_void_p] * 14, c_size_t, c_void_p),
}


def error_type() -> type[Exception]:
    """cuBLAS's exception class. Asking for it also makes CuPy load cuBLAS and cuBLASLt."""
    return cupy.cuda.cublas.CUBLASError  # type: ignore[no-any-return]


@cache
def _library() -> ctypes.CDLL:
    error_type()
    library = ctypes.CDLL(f"libcublasLt.so.{cupy.cuda.runtime.runtimeGetVersion() // 1000}")
    for name, arguments in _ARGUMENTS.items():
        getattr(library, f"cublasLt{name}").argtypes = arguments
    library.cublasLtGetVersion.restype = c_size_t
    return library


def call(name: str, *arguments: object) -> None:
    if status := getattr(_library(), f"cublasLt{name}")(*arguments):
        raise error_type()(status)


def create(kind: str, *arguments: int) -> int:
    """Call `cublasLt<kind>Create`. The kind "" gives a handle, and any other a descriptor."""
    pointer = c_void_p()
    call(f"{kind}Create", ctypes.byref(pointer), *arguments)
    return pointer.value or 0


def set_attribute(kind: str, owner: int, attribute: int, value: "ctypes._SimpleCData[int]") -> None:
    call(f"{kind}SetAttribute", owner, attribute, ctypes.byref(value), ctypes.sizeof(value))


def uses_tensor_cores(algorithm: int) -> bool:
    flags, written = c_uint64(), c_size_t()
    reply = (ctypes.byref(flags), ctypes.sizeof(flags), ctypes.byref(written))
    call("MatmulAlgoCapGetAttribute", algorithm, ALGO_CAP_NUMERICAL_IMPL_FLAGS, *reply)
    return bool(flags.value & NUMERICAL_IMPL_FLAGS_TENSOR_OP_MASK)


def version() -> str:
    number = _library().cublasLtGetVersion()
    return f"{number // 10_000}.{number // 100 % 100}.{number % 100}"
