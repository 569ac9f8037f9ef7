"""The number formats that the `dtype` parameter can name."""

from typing import Literal, NamedTuple


class Precision(NamedTuple):
    item_bytes: int
    c_type: str  # Its name in LLVM IR. That of a full precision is also its name in C and CUDA.
    mantissa_bits: int  # Without the implicit leading bit.

    @property
    def epsilon(self) -> float:
        return 2.0**-self.mantissa_bits


FULL_PRECISIONS = {
    "float32": Precision(item_bytes=4, c_type="float", mantissa_bits=23),
    "float64": Precision(item_bytes=8, c_type="double", mantissa_bits=52),
}
# Products of these are summed in 32 bits: in float32, or for int8 exactly in int32.
LOW_PRECISIONS = {
    "bfloat16": Precision(item_bytes=2, c_type="bfloat", mantissa_bits=7),
    "float16": Precision(item_bytes=2, c_type="half", mantissa_bits=10),
    "int8": Precision(item_bytes=1, c_type="i8", mantissa_bits=7),
}
HALF_PRECISIONS = ("bfloat16", "float16")
PRECISIONS = FULL_PRECISIONS | LOW_PRECISIONS

Dtype = Literal[*FULL_PRECISIONS]  # type: ignore[valid-type]
FloatDtype = Literal[*FULL_PRECISIONS, *HALF_PRECISIONS]  # type: ignore[valid-type]
AnyDtype = Literal[*PRECISIONS]  # type: ignore[valid-type]
