"""cublasLtMatmul as cublasLt.h describes it: D = alpha·op(A)·op(B) + beta·C + bias, by columns."""

import ctypes
from enum import IntEnum

import numpy as np
from _machine import machine

from cupy._arrays import memory_from
from cupy.cuda import Device, get_current_stream

INVALID_VALUE, NOT_SUPPORTED = 7, 15
ComputeType = IntEnum(
    "ComputeType",
    {"COMPUTE_32F": 68, "COMPUTE_64F": 70, "COMPUTE_32I": 72, "COMPUTE_32F_FAST_TF32": 77},
)
Epilogue = IntEnum("Epilogue", {"DEFAULT": 1, "BIAS": 4})
MatmulDescAttribute = IntEnum(
    "MatmulDescAttribute", {"TRANSA": 3, "TRANSB": 4, "EPILOGUE": 7, "BIAS_POINTER": 8}
)
MatmulPreferenceAttribute = IntEnum(
    "MatmulPreferenceAttribute",
    {"MAX_WORKSPACE_BYTES": 1, "REDUCTION_SCHEME_MASK": 3}
    | {f"MIN_ALIGNMENT_{m}_BYTES": 5 + n for n, m in enumerate("ABCD")},
)
_RESULT_BYTES = 96
_WIDE = ("BIAS_POINTER", "MAX_WORKSPACE_BYTES")  # Of eight bytes; all others have four.
_TYPES = {0: "float32", 1: "float64", 2: "float16", 3: "int8", 10: "int32", 14: "bfloat16"}
_SUM_TYPES = {68: "float32", 70: "float64", 72: "int32", 77: "float32"}  # By the compute type.
# The types of the factors, of the output and of the sums that cuBLAS's manual lists.
_COMBINATIONS = {
    *((name, name, name) for name in ("float32", "float64")),
    *((name, out, "float32") for name in ("bfloat16", "float16") for out in (name, "float32")),
    ("int8", "int32", "int32"),
}
_REDUCTIONS_IN_OUTPUT_TYPE = 1 | 4
_FMA, _HMMA, _IMMA = 1, 2, 4
_objects = [None]


class Refusal(Exception):
    """With the status to return."""


def _require(condition, status=INVALID_VALUE):
    if not condition:
        raise Refusal(status)


def _new(place, /, **facts):
    _objects.append(facts)
    ctypes.c_uint64.from_address(place).value = len(_objects) - 1


def _on_host(address, dtype):
    return np.frombuffer(ctypes.string_at(address, np.dtype(dtype).itemsize), dtype)[0]


def _set(owner, name, buf, size):
    _require(size == (8 if name in _WIDE else 4))
    _objects[owner][name] = int(_on_host(buf, f"u{size}"))


def Create(place):
    _new(place)


def MatmulDescCreate(place, compute_type, scale_type):
    _require(_SUM_TYPES[compute_type] == _TYPES[scale_type])
    _new(place, compute=compute_type, TRANSA=0, TRANSB=0, EPILOGUE=Epilogue.DEFAULT, BIAS_POINTER=0)


def MatmulDescSetAttribute(matmul_desc, attr, buf, size_in_bytes):
    _set(matmul_desc, MatmulDescAttribute(attr).name, buf, size_in_bytes)


def MatrixLayoutCreate(place, type, rows, cols, ld):
    _require(ld >= rows > 0 and 0 < cols < 2**31)
    _new(place, dtype=np.dtype(_TYPES[type]), shape=(rows, cols), ld=ld)


def MatmulPreferenceCreate(place):
    _new(place, REDUCTION_SCHEME_MASK=7, **{f"MIN_ALIGNMENT_{m}_BYTES": 256 for m in "ABCD"})


def MatmulPreferenceSetAttribute(pref, attr, buf, size_in_bytes):
    _set(pref, MatmulPreferenceAttribute(attr).name, buf, size_in_bytes)


def MatmulPreferenceDestroy(pref):
    _objects[pref] = None


def MatmulAlgoGetHeuristic(
    light_handle, operation_desc, adesc, bdesc, cdesc, ddesc, preference,
    requested_algo_count, results, return_algo_count,
):  # fmt: skip
    how, a, b, d = (_objects[each] for each in (operation_desc, adesc, bdesc, ddesc))
    types = (a["dtype"].name, d["dtype"].name, _SUM_TYPES[how["compute"]])
    _require(a["dtype"] == b["dtype"] and types in _COMBINATIONS, NOT_SUPPORTED)
    _require(types[0] != machine().get("cublas_lacks"), NOT_SUPPORTED)
    if how["compute"] == ComputeType.COMPUTE_32F_FAST_TF32:
        _require(types[0] == "float32", NOT_SUPPORTED)
    if types[0] == "int8":
        _require((how["TRANSA"], how["TRANSB"], how["EPILOGUE"]) == (1, 0, 1), NOT_SUPPORTED)
        _require(not any(n % 4 for n in (*a["shape"], a["ld"], b["ld"], d["ld"])), NOT_SUPPORTED)
    if how["EPILOGUE"] == Epilogue.BIAS:
        _require(not machine().get("cublas_adds_no_bias"), NOT_SUPPORTED)
        _require(1 not in _objects[adesc]["shape"])  # As PyTorch's source reports of the real one.
    count = min(2, requested_algo_count)
    asked, layouts = _objects[preference], (adesc, bdesc, cdesc, ddesc)
    for index in range(count):
        # As PyTorch's issues report, some algorithms round before they add the bias.
        rounds_early = index == 0 or asked["REDUCTION_SCHEME_MASK"] & _REDUCTIONS_IN_OUTPUT_TYPE
        _new(results + index * _RESULT_BYTES, **asked, layouts=layouts, rounds_early=rounds_early)
    ctypes.c_int32.from_address(return_algo_count).value = count


def MatmulAlgoCapGetAttribute(algo, attr, buf, size_in_bytes, size_written):
    _require((attr, size_in_bytes) == (15, 8))
    item_bytes = _objects[_objects[_on_host(algo, "u8")]["layouts"][0]]["dtype"].itemsize
    has_tensor_cores = int(Device().compute_capability) >= 70
    flags = {1: _IMMA, 2: _HMMA}.get(item_bytes, _FMA) if has_tensor_cores else _FMA
    ctypes.c_uint64.from_address(buf).value = flags | 0x200  # The other bits tell the types.
    ctypes.c_size_t.from_address(size_written).value = 8


def _matrix(address, layout):
    dtype, shape, ld = (_objects[layout][key] for key in ("dtype", "shape", "ld"))
    strides = (dtype.itemsize, ld * dtype.itemsize)
    return np.ndarray(shape, dtype, memory_from(address), strides=strides)  # It checks the bounds.


def _cut_to_tf32(matrix):
    """Without rounding, which is the worst that a card does."""
    return (np.array(matrix).view(np.uint32) & np.uint32(0xFFFFE000)).view(np.float32)


def Matmul(
    light_handle, compute_desc, alpha, a, adesc, b, bdesc, beta, c, cdesc, d, ddesc,
    algo, workspace, workspace_size_in_bytes, stream,
):  # fmt: skip
    how, chosen = dict(_objects[compute_desc]), _objects[_on_host(algo, "u8")]
    if machine().get("cublas_is_never_captured"):
        _require(get_current_stream()._captured is None, NOT_SUPPORTED)
    _require(
        chosen["layouts"] == (adesc, bdesc, cdesc, ddesc) and stream == get_current_stream().ptr
    )
    _require(
        len(memory_from(workspace)) >= workspace_size_in_bytes >= chosen["MAX_WORKSPACE_BYTES"]
    )
    for name, address in zip("ABCD", (a, b, c, d), strict=True):
        _require(address % chosen[f"MIN_ALIGNMENT_{name}_BYTES"] == 0)
    a, b, c, d = map(_matrix, (a, b, c, d), chosen["layouts"])
    a, b = a.T if how["TRANSA"] else a, b.T if how["TRANSB"] else b
    _require((a.shape[0], b.shape[1]) == d.shape and a.shape[1] == b.shape[0])
    sum_type = _SUM_TYPES[how["compute"]]
    alpha, beta, bias = _on_host(alpha, sum_type), _on_host(beta, sum_type), np.zeros((), d.dtype)
    if how["EPILOGUE"] == Epilogue.BIAS:
        _require(
            how["BIAS_POINTER"] % 16 == 0
        )  # A kernel may read it in vectors, whatever was asked.
        bias = np.ndarray((len(d), 1), d.dtype, memory_from(how["BIAS_POINTER"]))
    cut = _cut_to_tf32 if how["compute"] == ComputeType.COMPUTE_32F_FAST_TF32 else np.asarray

    def multiply():
        with np.errstate(all="ignore"):
            left, right = (cut(each.astype(sum_type, copy=False)) for each in (a, b))
            sums = alpha * (left @ right) + (beta * c if beta else 0)
            if chosen["rounds_early"]:
                sums = sums.astype(d.dtype).astype(sum_type)
            d[...] = sums + bias.astype(sum_type)

    get_current_stream()._queue(multiply)
