"""A register-wide vector type for numba, over LLVM's portable vectors.

The width follows the CPU, so one kernel source serves AVX-512, AVX2 and NEON. `+` and `*` work on
vectors, and LLVM fuses them where the CPU can. An "array" may also be a bare pointer.
Indices are in elements and are not checked.
"""

import operator
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from benchyard_worker.kernels.tuned.compiler import IS_ARM, IS_X86, VECTOR_BYTES, primitive
from benchyard_worker.kernels.tuned.emitter import Emitter

_I32 = ir.IntType(32)
binding.initialize_native_asmparser()  # For the inline assembly below.


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any) -> None:
        self.element = element
        self.lanes = VECTOR_BYTES * 8 // element.bitwidth
        super().__init__(f"Vector({element} x {self.lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.element).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _define_operator(function: Any, instruction: str) -> None:
    def typer(left: Any, right: Any) -> Any:
        return left if isinstance(left, Vector) and left == right else None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(*args, flags=["contract"])

    type_callable(function)(lambda context: typer)
    lower_builtin(function, Vector, Vector)(generate)


for _function in (operator.add, operator.iadd):
    _define_operator(_function, "fadd")
_define_operator(operator.mul, "fmul")


def element_pointer(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """The address of `array[index]`, for a primitive whose arguments start with those two."""
    start = args[0]
    if isinstance(signature.args[0], types.Array):
        start = context.make_array(signature.args[0])(context, builder, start).data
    return builder.gep(start, [args[1]])


def _vector_pointer(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    vector = context.get_value_type(Vector(signature.args[0].dtype))
    return builder.bitcast(element_pointer(context, builder, signature, args), vector.as_pointer())


@primitive
def lanes(typing: Any, array: Any) -> Any:
    """How many of this array's elements a vector holds, as a constant."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_constant(types.intp, Vector(array.dtype).lanes)

    return types.intp(array), generate


@primitive
def splat(typing: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return Emitter(builder, args[0].type).splat(args[0])

    return Vector(value)(value), generate


@primitive
def zeros(typing: Any, array: Any) -> Any:
    """A vector of this array's type."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_value_type(signature.return_type)(None)

    return Vector(array.dtype)(array), generate


@primitive
def advance(typing: Any, array: Any, index: Any) -> Any:
    """A pointer to `array[index]`."""
    return types.CPointer(array.dtype)(array, types.intp), element_pointer


@primitive
def blend(typing: Any, count: Any, first: Any, rest: Any) -> Any:
    """`count` lanes of one vector, and the remaining lanes of the other."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(
            Emitter(builder, args[1].type.element).first_lanes(args[0]), *args[1:]
        )

    return first(types.intp, first, first), generate


@primitive
def load_spaced(typing: Any, array: Any, index: Any, stride: Any) -> Any:
    """Every `stride`-th element from `index` on. It reads nothing beyond the last of them.

    `stride` is a constant of the kernel, from 1 to 4.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        emit = Emitter(builder, context.get_value_type(array.dtype))
        start, count = element_pointer(context, builder, signature, args), emit.lanes
        wanted = range(0, count * stride.literal_value, stride.literal_value)
        vector = emit.constant(0)
        for first in range(0, wanted[-1] + 1, count):
            first = min(first, wanted[-1] + 1 - count)
            picks = [
                count + at - first if first <= at < first + count else lane
                for lane, at in enumerate(wanted)
            ]
            vector = emit.shuffle(vector, emit.load(emit.at(start, first)), picks)
        return vector

    if isinstance(stride, types.IntegerLiteral):
        return Vector(array.dtype)(array, types.intp, stride), generate
    return None


@primitive
def store_lanes(typing: Any, array: Any, index: Any, vector: Any, start: Any, stop: Any) -> Any:
    """Store lanes `start` to `stop` only. The others' addresses need not exist."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        emit = Emitter(builder, args[2].type.element)
        mask = builder.xor(emit.first_lanes(args[3]), emit.first_lanes(args[4]))
        emit.store(args[2], element_pointer(context, builder, signature, args), mask)

    return types.void(array, types.intp, vector, types.intp, types.intp), generate


@primitive
def copy_elements(typing: Any, target: Any, source: Any, count: Any) -> Any:
    """Between pointers. A constant count becomes a few moves."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        cgutils.raw_memcpy(builder, *args, target.dtype.bitwidth // 8)

    return types.void(target, target, types.intp), generate


@primitive
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Ask for a line ahead of its use. It is only a hint, so the address need not exist."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        emit = Emitter(builder, context.get_value_type(array.dtype))
        emit.prefetch(element_pointer(context, builder, signature, args))

    return types.void(array, types.intp), generate


@primitive
def load(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_vector_pointer(context, builder, signature, args), align=1)

    return Vector(array.dtype)(array, types.intp), generate


@primitive
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _vector_pointer(context, builder, signature, args), align=1)

    return types.void(array, types.intp, Vector(array.dtype)), generate


@primitive
def store_streaming(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write past the caches, without first reading the line. The address must be aligned to a
    vector, and `fence` must follow before another thread reads it."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer = _vector_pointer(context, builder, signature, args)
        written = builder.store(args[2], pointer, align=VECTOR_BYTES)
        written.set_metadata("nontemporal", builder.module.add_metadata([_I32(1)]))

    return types.void(array, types.intp, Vector(array.dtype)), generate


@primitive
def total(typing: Any, vector: Any) -> Any:
    """The sum of the lanes, in float64."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        terms = [
            context.cast(
                builder, builder.extract_element(args[0], _I32(lane)), vector.element, types.float64
            )
            for lane in range(vector.lanes)
        ]
        while len(terms) > 1:
            half = len(terms) // 2
            terms = [builder.fadd(x, y) for x, y in zip(terms[:half], terms[half:], strict=True)]
        return terms[0]

    return types.float64(vector), generate


def _assembly(builder: Any, instruction: str) -> None:
    """An instruction that the compiler must assume reads and writes all memory."""
    builder.asm(ir.FunctionType(ir.VoidType(), []), instruction, "~{memory}", [], side_effect=True)


@primitive
def fence(typing: Any) -> Any:
    """Complete earlier streaming stores."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        if IS_X86:
            _assembly(builder, "sfence")
        else:
            builder.fence("seq_cst")

    return types.void(), generate


@primitive
def compiler_barrier(typing: Any) -> Any:
    """Stop the compiler from merging or dropping repeated calls. It costs no instruction."""
    return types.void(), lambda context, builder, signature, args: _assembly(builder, "")


@primitive
def pause(typing: Any) -> Any:
    """In a spin loop, leave the core's resources to its other hardware thread."""
    hint = "pause" if IS_X86 else "yield" if IS_ARM else ""
    return types.void(), lambda context, builder, signature, args: _assembly(builder, hint)
