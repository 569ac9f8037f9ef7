"""Runs a formula that was written for arrays on stand-ins, which write it out as vector code.

The activations rest on one exponential: x = n·ln 2 + r with |r| ≤ ln 2 / 2, Taylor's series for
e^r − 1, and 2^n put together from its bits. They are right to a few units in the last place.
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
    emit, bits, constants = x.emit, x.emit.bits, _EXP[x.emit.dtype]
    mantissa_bits = PRECISIONS[emit.dtype].mantissa_bits
    exponent_bias = 2 ** (bits - mantissa_bits - 2) - 1
    # Adding this rounds to a whole number, and leaves n's biased exponent in the lowest bits.
    shifter = 1.5 * 2.0**mantissa_bits + exponent_bias + doublings
    shifted = x * math.log2(math.e) + shifter
    n = shifted - shifter
    r = x - n * constants.ln2_high - n * constants.ln2_low
    series = Symbol(emit, 1 / math.factorial(constants.taylor_terms))
    for term in range(constants.taylor_terms - 1, 1, -1):
        series = series * r + 1 / math.factorial(term)
    whole = ir.VectorType(ir.IntType(bits), emit.lanes)
    exponent = emit.builder.shl(
        emit.builder.bitcast(shifted.value, whole), whole([mantissa_bits] * emit.lanes)
    )
    return Symbol(emit, emit.builder.bitcast(exponent, emit.vector)), series * (r * r) + r


class SymbolicMath:
    @staticmethod
    def sigmoid(x: Symbol) -> Symbol:
        negative, lowest = abs(x) * -1, _EXP[x.emit.dtype].underflow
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
