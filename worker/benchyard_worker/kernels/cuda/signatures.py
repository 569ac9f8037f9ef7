"""Checks the arguments of a launch against the kernel's declaration in the CUDA source.

CuPy copies each argument's bytes to the GPU without knowing what the kernel expects.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import cupy
import numpy as np

from benchyard_worker.kernels.arguments import (
    CONTIGUOUS_OR_TRANSPOSED,
    check_array,
    check_count,
    check_integer,
)

VECTOR_BYTES = 16  # The size and alignment of `Vector` in common.cu.
# The dtype of the array behind each kind of pointer. `real` and `Vector` have the module's dtype.
_POINTED_DTYPES = {
    "double": "float64",
    "signed char": "int8",
    "unsigned short": "uint16",
    "int": "int32",
    "unsigned": "uint32",
    "unsigned long long": "uint64",
    "MatrixView": "int64",
}
# A name, the `##` with which a macro completes it, if any, and the parameter list.
_DECLARATION = re.compile(r"__global__ [^{]*?(\w+)(##\w+)?\(([^()]*)\) \{")
_QUALIFIERS = re.compile(r"\b(?:const|volatile|__restrict__)\b|[\\*]")


class _Parameter(NamedTuple):
    name: str
    c_type: str  # For a pointer, the type that it points to.
    is_pointer: bool

    @classmethod
    def parse(cls, text: str) -> "_Parameter":
        *type_words, name = _QUALIFIERS.sub(" ", text).split()
        return cls(name, " ".join(type_words), "*" in text)


@cache
def _parameters(source: str, kernel: str) -> list[_Parameter]:
    declarations = _DECLARATION.findall(source)
    found = [text for name, _, text in declarations if name == kernel]
    found += [text for name, pasted, text in declarations if pasted and kernel.startswith(name)]
    if not found:
        raise ValueError(f"the CUDA source declares no kernel {kernel}")
    return [_Parameter.parse(text) for text in found[0].split(",")]


def check_launch(source: str, kernel: str, real: np.dtype[Any], arguments: Sequence[Any]) -> None:
    parameters = _parameters(source, kernel)
    check_count(f"the kernel {kernel}", [each.name for each in parameters], arguments)
    for (name, c_type, is_pointer), value in zip(parameters, arguments, strict=True):
        subject = f"the argument {name} of the kernel {kernel}"
        if is_pointer:
            if value is not None:  # None is a null pointer, for an array that goes unused.
                _check_pointer(subject, c_type, real, value)
        elif c_type == "Index":
            check_integer(subject, value)
        elif c_type == "real":
            if not isinstance(value, real.type):
                raise TypeError(f"{subject} must be a numpy.{real}; got {type(value).__name__}")
        elif not (isinstance(value, np.ndarray) and value.dtype.names and value.size == 1):
            raise TypeError(f"{subject} is a struct, and must be a numpy array of one record")


def _check_pointer(subject: str, c_type: str, real: np.dtype[Any], value: Any) -> None:
    dtype = real if c_type in ("real", "Vector") else np.dtype(_POINTED_DTYPES[c_type])
    check_array(subject, value, dtype, CONTIGUOUS_OR_TRANSPOSED, cupy.ndarray)
    if c_type == "Vector" and value.data.ptr % VECTOR_BYTES:
        raise ValueError(f"{subject} must be aligned to {VECTOR_BYTES} bytes")
