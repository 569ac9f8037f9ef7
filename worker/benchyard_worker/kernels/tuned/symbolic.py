"""Traces an elementwise formula: it runs on `Symbol` objects, whose operators emit vector code.

sigmoid and tanh are built on one exponential. It splits x into n·ln 2 + r with |r| ≤ ln 2 / 2,
takes the Taylor series for e^r − 1, and builds 2^n from its bits. Both activations are accurate to
a few units in the last place.
"""

import math
from typing import Any, NamedTuple

from llvmlite import ir

from benchyard.core.precisions import PRECISIONS
from benchyard_worker.kernels.tuned.emitter import Emitter


class _ExpConstants(NamedTuple):
    ln2_high: float  # ln 2 in two parts. This one has so few bits that n times it is exact.
    ln2_low: float
    taylor_terms: int
    underflow: float  # Below this, e^x rounds to zero.


_EXP = {
    "float32": _ExpConstants(0.693359375, -2.12194440e-4, 7, -110.0),
    "float64": _ExpConstants(6.93147180369123816490e-1, 1.90821492927058770002e-10, 13, -750.0),
}
_TANH_SATURATES_AT = 20.0
# 2^n is first built 2^100 times too large, so that subnormal results can be reached.
_EXTRA_EXPONENT = 100


class Symbol:
    """A vector value in the code that is being emitted."""

    def __init__(self, emit: Emitter, value: Any) -> None:
        self.emit = emit
        self.value = emit.constant(value) if isinstance(value, int | float) else value

    def _value_of(self, other: "Symbol | float") -> Any:
        return other.value if isinstance(other, Symbol) else self.emit.constant(other)

    def _apply(self, instruction: str, left: "Symbol | float", right: "Symbol | float") -> "Symbol":
        operate = getattr(self.emit.builder, instruction)
        return Symbol(
            self.emit, operate(self._value_of(left), self._value_of(right), flags=["contract"])
        )

    def __add__(self, other: "Symbol | float") -> "Symbol":
        return self._apply("fadd", self, other)

    def __sub__(self, other: "Symbol | float") -> "Symbol":
        return self._apply("fsub", self, other)

    def __rsub__(self, other: float) -> "Symbol":
        return self._apply("fsub", other, self)

    def __mul__(self, other: "Symbol | float") -> "Symbol":
        return self._apply("fmul", self, other)

    def __truediv__(self, other: "Symbol | float") -> "Symbol":
        return self._apply("fdiv", self, other)

    def __abs__(self) -> "Symbol":
        return Symbol(self.emit, self.emit.math("fabs", self.value))

    def select(
        self, test: str, bound: float, then: "Symbol | float", otherwise: "Symbol | float"
    ) -> "Symbol":
        """In each lane, `then if self <test> bound else otherwise`. NaN fails every test."""
        builder = self.emit.builder
        passes = builder.fcmp_ordered(test, self.value, self._value_of(bound))
        return Symbol(
            self.emit, builder.select(passes, self._value_of(then), self._value_of(otherwise))
        )


def _exponential(x: Symbol, extra_exponent: int = 0) -> tuple[Symbol, Symbol]:
    """Return 2^(n + extra_exponent) and e^r − 1."""
    emit, bits, constants = x.emit, x.emit.bits, _EXP[x.emit.dtype]
    mantissa_bits = PRECISIONS[emit.dtype].mantissa_bits
    exponent_bias = 2 ** (bits - mantissa_bits - 2) - 1
    # Adding this number rounds to an integer, and leaves n's biased exponent in the lowest bits.
    magic = 1.5 * 2.0**mantissa_bits + exponent_bias + extra_exponent
    shifted = x * math.log2(math.e) + magic
    n = shifted - magic
    r = x - n * constants.ln2_high - n * constants.ln2_low
    series = Symbol(emit, 1 / math.factorial(constants.taylor_terms))
    for term in range(constants.taylor_terms - 1, 1, -1):
        series = series * r + 1 / math.factorial(term)
    integers = ir.VectorType(ir.IntType(bits), emit.lanes)
    exponent = emit.builder.shl(
        emit.builder.bitcast(shifted.value, integers), integers([mantissa_bits] * emit.lanes)
    )
    return Symbol(emit, emit.builder.bitcast(exponent, emit.vector)), series * (r * r) + r


class SymbolicMath:
    @staticmethod
    def sigmoid(x: Symbol) -> Symbol:
        negative, lowest = abs(x) * -1, _EXP[x.emit.dtype].underflow
        scale, expm1 = _exponential(negative.select("<", lowest, lowest, negative), _EXTRA_EXPONENT)
        exp_negative = (scale * expm1 + scale) * 2.0**-_EXTRA_EXPONENT
        return x.select(">", 0, 1, exp_negative) / (exp_negative + 1)

    @staticmethod
    def tanh(x: Symbol) -> Symbol:
        magnitude = abs(x)
        scale, expm1 = _exponential(
            magnitude.select(">", _TANH_SATURATES_AT, _TANH_SATURATES_AT, magnitude) * -2
        )
        exp_minus_one = scale * expm1 + (scale - 1)
        return Symbol(
            x.emit, x.emit.math("copysign", (exp_minus_one / (exp_minus_one + 2)).value, x.value)
        )

    @staticmethod
    def relu(x: Symbol) -> Symbol:
        return x.select("<", 0, 0, x)

    @staticmethod
    def where_positive(test: Symbol, value: Symbol) -> Symbol:
        return test.select(">", 0, value, 0)
