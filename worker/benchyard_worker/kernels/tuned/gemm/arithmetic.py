"""How each precision multiplies, with the best instructions that this CPU has.

A low precision packs two or four neighbours along the depth into one 32-bit word. The GEMM moves
words as if they were float32, so its layouts, packing and tiles serve every precision. Only the
multiply-add differs. A native instruction takes whole words. Without one, a vector of words is
widened into two parts, which take one multiply-add each.

Every vector has the emitter's floating-point type, also where its bits are integers.
"""

from typing import Any

from llvmlite import ir

from benchyard.core.errors import UserError
from benchyard_worker.kernels.tuned.compiler import CPU_FEATURES, IS_ARM, IS_X86, VECTOR_BYTES
from benchyard_worker.kernels.tuned.emitter import I32, Emitter

WORD_BYTES = 4
# The constraint for an operand of inline assembly that may be in any vector register.
VECTOR_REGISTER = (
    "w" if IS_ARM else "v" if "avx512vl" in CPU_FEATURES or VECTOR_BYTES == 64 else "x"
)
_ROUNDING_MAGIC = 1.5 * 2**23  # Adding it leaves the nearest integer in the lowest bits.


def _each(vector: Any, number: int) -> Any:
    return vector.type([number] * vector.type.count)


def _accumulate(emit: Emitter, template: str, register: str, total: Any, a: Any, b: Any) -> Any:
    return emit.assembly(template, f"={register},0,{register},{register}", emit.vector, total, a, b)


class Arithmetic:
    """float32 and float64, whose elements need no packing into words."""

    instructions = "FMA"
    is_native = True
    parts = 1
    output_bytes = 0  # Of a low precision's element.
    changes_a = False  # Whether `a_operand` does anything.
    arranges = False  # Whether `arrange` does anything.
    offsets_a = False  # Whether A's bytes are raised by 128, which the sums must be corrected for.

    def arrange(self, emit: Emitter, words: Any) -> Any:
        """Reorder a vector so that lane n of both of its parts comes from word n."""
        return words

    def operand(self, emit: Emitter, words: Any, part: int) -> Any:
        return words

    def a_operand(self, emit: Emitter, words: Any, part: int) -> Any:
        return self.operand(emit, words, part)

    def multiply_add(self, emit: Emitter, total: Any, a: Any, b: Any) -> Any:
        return emit.math("fmuladd", a, b, total)

    def add(self, emit: Emitter, left: Any, right: Any) -> Any:
        """For sums, in vectors of any length or in scalars."""
        return emit.builder.fadd(left, right)

    def scaled(self, emit: Emitter, sums: Any, scale: Any) -> Any:
        """The sums as real numbers, in the output's unit."""
        return sums

    def narrow(self, emit: Emitter, values: Any) -> Any:
        """Round to the output's type, to the nearest and with ties to even."""
        return values


class _Bfloat16(Arithmetic):
    """A bfloat16 is the upper half of a float32."""

    instructions, is_native = "float32 FMA", False
    parts, output_bytes, changes_a = 2, 2, True

    def operand(self, emit: Emitter, words: Any, part: int) -> Any:
        bits, builder = emit.as_integers(words, 32), emit.builder
        upper, lower = _each(bits, -(2**16)), _each(bits, 16)
        return emit.as_vector(builder.and_(bits, upper) if part else builder.shl(bits, lower))

    def narrow(self, emit: Emitter, values: Any) -> Any:
        builder, halves = emit.builder, ir.VectorType(ir.IntType(16), emit.lanes)
        if "avx512bf16" in CPU_FEATURES and VECTOR_BYTES == 64:
            return emit.assembly("vcvtneps2bf16 $1, $0", "=v,v", halves, values)
        bits = emit.as_integers(values, 32)
        is_odd = builder.and_(builder.lshr(bits, _each(bits, 16)), _each(bits, 1))
        rounded = builder.add(builder.add(bits, _each(bits, 0x7FFF)), is_odd)
        return builder.trunc(builder.lshr(rounded, _each(bits, 16)), halves)


class _Bfloat16Dot(_Bfloat16):
    instructions, is_native = "Arm BFDOT" if IS_ARM else "AVX-512 BF16", True
    parts, changes_a = 1, False

    def operand(self, emit: Emitter, words: Any, part: int) -> Any:
        return words

    def multiply_add(self, emit: Emitter, total: Any, a: Any, b: Any) -> Any:
        template = "bfdot $0.4s, $2.8h, $3.8h" if IS_ARM else "vdpbf16ps $3, $2, $0"
        return _accumulate(emit, template, VECTOR_REGISTER, total, a, b)


class _Float16(Arithmetic):
    """No CPU's vector unit sums float16 faster than float32, unless it also rounds the sums."""

    instructions, is_native = "float32 FMA", False
    parts, output_bytes, changes_a, arranges = 2, 2, True, True

    def arrange(self, emit: Emitter, words: Any) -> Any:
        halves, count = emit.as_integers(words, 16), 2 * emit.lanes
        order = [*range(0, count, 2), *range(1, count, 2)]
        return emit.as_vector(emit.shuffle(halves, halves, order))

    def operand(self, emit: Emitter, words: Any, part: int) -> Any:
        halves, first = emit.as_integers(words, 16), part * emit.lanes
        own = emit.shuffle(halves, halves, list(range(first, first + emit.lanes)))
        as_floats = emit.builder.bitcast(own, ir.VectorType(ir.HalfType(), emit.lanes))
        return emit.builder.fpext(as_floats, emit.vector)

    def narrow(self, emit: Emitter, values: Any) -> Any:
        rounded = emit.builder.fptrunc(values, ir.VectorType(ir.HalfType(), emit.lanes))
        return emit.builder.bitcast(rounded, ir.VectorType(ir.IntType(16), emit.lanes))


class _Int8(Arithmetic):
    """Bytes are widened to 16 bits. x86's own product of bytes is faster, but it saturates."""

    instructions, is_native = "16-bit integer products", False
    parts, output_bytes, changes_a = 2, 1, True

    def operand(self, emit: Emitter, words: Any, part: int) -> Any:
        pairs, builder = emit.as_integers(words, 16), emit.builder
        upper = pairs if part else builder.shl(pairs, _each(pairs, 8))
        return emit.as_vector(builder.ashr(upper, _each(pairs, 8)))

    def multiply_add(self, emit: Emitter, total: Any, a: Any, b: Any) -> Any:
        builder = emit.builder
        if (64 if "avx512bw" in CPU_FEATURES else 32 * ("avx2" in CPU_FEATURES)) >= VECTOR_BYTES:
            # Keeping the two instructions together leaves the compiler no products to spill.
            register, both = VECTOR_REGISTER, ir.LiteralStructType([emit.vector] * 2)
            constraints = f"={register},=&{register},0,{register},{register}"
            template = "vpmaddwd $4, $3, $1\n\tvpaddd $1, $0, $0"
            return builder.extract_value(emit.assembly(template, constraints, both, total, a, b), 0)
        wide = ir.VectorType(I32, 2 * emit.lanes)
        products = builder.mul(*(builder.sext(emit.as_integers(each, 16), wide) for each in (a, b)))
        even, odd = (
            emit.shuffle(products, products, list(range(n, wide.count, 2))) for n in (0, 1)
        )
        return self.add(emit, total, emit.as_vector(builder.add(even, odd)))

    def add(self, emit: Emitter, left: Any, right: Any) -> Any:
        builder, is_vector = emit.builder, isinstance(left.type, ir.VectorType)
        integers = ir.VectorType(I32, left.type.count) if is_vector else I32
        total = builder.add(builder.bitcast(left, integers), builder.bitcast(right, integers))
        return builder.bitcast(total, left.type)

    def scaled(self, emit: Emitter, sums: Any, scale: Any) -> Any:
        return emit.builder.fmul(
            emit.builder.sitofp(emit.as_integers(sums, 32), emit.vector), scale
        )

    def narrow(self, emit: Emitter, values: Any) -> Any:
        rounded = emit.as_integers(emit.builder.fadd(values, emit.constant(_ROUNDING_MAGIC)), 32)
        return emit.builder.trunc(rounded, ir.VectorType(ir.IntType(8), emit.lanes))


class _Int8Dot(_Int8):
    instructions, is_native = "Arm SDOT", True
    parts, changes_a = 1, False

    def operand(self, emit: Emitter, words: Any, part: int) -> Any:
        return words

    def multiply_add(self, emit: Emitter, total: Any, a: Any, b: Any) -> Any:
        return _accumulate(emit, "sdot $0.4s, $2.16b, $3.16b", "w", total, a, b)


class _Int8Vnni(_Int8Dot):
    """VNNI multiplies unsigned bytes by signed ones. Its sums wrap around, and so stay exact."""

    _is_evex = "avx512vnni" in CPU_FEATURES
    instructions = "AVX-512 VNNI" if _is_evex else "AVX-VNNI"
    changes_a = offsets_a = True

    def a_operand(self, emit: Emitter, words: Any, part: int) -> Any:
        octets = emit.as_integers(words, 8)
        return emit.as_vector(emit.builder.xor(octets, _each(octets, -128)))

    def multiply_add(self, emit: Emitter, total: Any, a: Any, b: Any) -> Any:
        prefix, register = ("", "v") if self._is_evex else ("{vex} ", "x")
        return _accumulate(emit, f"{prefix}vpdpbusd $3, $2, $0", register, total, a, b)


def _best_int8() -> Arithmetic:
    if "avx512vnni" in CPU_FEATURES or ("avxvnni" in CPU_FEATURES and VECTOR_BYTES <= 32):
        return _Int8Vnni()
    return _Int8Dot() if IS_ARM and "dotprod" in CPU_FEATURES else _Int8()


FULL = Arithmetic()
ARITHMETIC = {
    "float32": FULL,
    "float64": FULL,
    "bfloat16": _Bfloat16Dot()
    if ("bf16" if IS_ARM else "avx512bf16") in CPU_FEATURES
    else _Bfloat16(),
    "float16": _Float16(),
    "int8": _best_int8(),
}


def require_instructions(dtype: str) -> None:
    if dtype == "float16" and IS_X86 and "f16c" not in CPU_FEATURES:
        raise UserError("float16 needs a CPU with F16C, which converts it to float32.")


def arithmetic_details(dtype: str) -> dict[str, str | None]:
    if (arithmetic := ARITHMETIC[dtype]) is FULL:
        return {}
    kind = "native" if arithmetic.is_native else "emulated"
    return {"instructions": f"{kind} ({arithmetic.instructions})"}
