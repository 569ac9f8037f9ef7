"""Runs a formula that was written for arrays on stand-ins, which write it out as vector code.

The activations rest on one exponential: x = n·ln 2 + r with |r| ≤ ln 2 / 2, Taylor's series for
e^r − 1, and 2^n put together from its bits. They are right to a few units in the last place.
"""

import math
from typing import Any

from llvmlite import ir

from benchyard_worker.kernels.tuned.emitter import Emitter

# ln 2 in two parts. The first has so few bits that n times it is exact.
_LN2 = {
    32: (0.693359375, -2.12194440e-4),
    64: (6.93147180369123816490e-1, 1.90821492927058770002e-10),
}
_TERMS = {32: 7, 64: 13}
_MANTISSA_BITS = {32: 23, 64: 52}
_EXPONENT_BIAS = {32: 127, 64: 1023}
_UNDERFLOW = {32: -110.0, 64: -750.0}  # Below this, e^x rounds to zero.
_TANH_IS_ONE = 20.0
_HEADROOM = 100  # 2^n is built this many doublings too large, to reach subnormal results.


class Symbol:
    """A vector of numbers."""

    def __init__(self, emit: Emitter, value: Any) -> None:
        self.emit = emit
        self.value = emit.constant(value) if isinstance(value, int | float) else value

    def _of(self, other: "Symbol | float") -> Any:
        return other.value if isinstance(other, Symbol) else self.emit.constant(other)

    def _apply(self, instruction: str, left: "Symbol | float", right: "Symbol | float") -> "Symbol":
        operate = getattr(self.emit.builder, instruction)
        return Symbol(self.emit, operate(self._of(left), self._of(right), flags=["contract"]))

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

    def choose(
        self, test: str, bound: float, then: "Symbol | float", otherwise: "Symbol | float"
    ) -> "Symbol":
        """Lane by lane; NaN fails every test."""
        builder = self.emit.builder
        passes = builder.fcmp_ordered(test, self.value, self._of(bound))
        return Symbol(self.emit, builder.select(passes, self._of(then), self._of(otherwise)))


def _exponential(x: Symbol, doublings: int = 0) -> tuple[Symbol, Symbol]:
    """2^(n + doublings) and e^r − 1."""
    emit, bits = x.emit, x.emit.bits
    # Adding this rounds to a whole number, and leaves n's biased exponent in the lowest bits.
    shifter = 1.5 * 2.0 ** _MANTISSA_BITS[bits] + _EXPONENT_BIAS[bits] + doublings
    shifted = x * math.log2(math.e) + shifter
    n = shifted - shifter
    r = x - n * _LN2[bits][0] - n * _LN2[bits][1]
    series = Symbol(emit, 1 / math.factorial(_TERMS[bits]))
    for term in range(_TERMS[bits] - 1, 1, -1):
        series = series * r + 1 / math.factorial(term)
    whole = ir.VectorType(ir.IntType(bits), emit.lanes)
    exponent = emit.builder.shl(
        emit.builder.bitcast(shifted.value, whole), whole([_MANTISSA_BITS[bits]] * emit.lanes)
    )
    return Symbol(emit, emit.builder.bitcast(exponent, emit.vector)), series * (r * r) + r


class SymbolicMath:
    @staticmethod
    def sigmoid(x: Symbol) -> Symbol:
        negative, lowest = abs(x) * -1, _UNDERFLOW[x.emit.bits]
        power, rest = _exponential(negative.choose("<", lowest, lowest, negative), _HEADROOM)
        small = (power * rest + power) * 2.0**-_HEADROOM
        return x.choose(">", 0, 1, small) / (small + 1)

    @staticmethod
    def tanh(x: Symbol) -> Symbol:
        size = abs(x)
        power, rest = _exponential(size.choose(">", _TANH_IS_ONE, _TANH_IS_ONE, size) * -2)
        less_one = power * rest + (power - 1)
        return Symbol(x.emit, x.emit.math("copysign", (less_one / (less_one + 2)).value, x.value))

    @staticmethod
    def relu(x: Symbol) -> Symbol:
        return x.choose("<", 0, 0, x)

    @staticmethod
    def where_positive(test: Symbol, value: Symbol) -> Symbol:
        return test.choose(">", 0, value, 0)
