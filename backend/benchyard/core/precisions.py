"""The number formats that the `dtype` parameter can name."""

from typing import Literal, NamedTuple


class Precision(NamedTuple):
    item_bytes: int
    c_type: str  # Also its name in CUDA and in LLVM IR.
    mantissa_bits: int  # Without the implicit leading bit.

    @property
    def epsilon(self) -> float:
        return 2.0**-self.mantissa_bits


PRECISIONS = {
    "float32": Precision(item_bytes=4, c_type="float", mantissa_bits=23),
    "float64": Precision(item_bytes=8, c_type="double", mantissa_bits=52),
}

Dtype = Literal[*PRECISIONS]  # type: ignore[valid-type]
