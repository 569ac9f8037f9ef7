"""A SIMD vector type for numba, as wide as a register, built on LLVM's portable vectors.

The width follows the CPU, so one kernel source serves AVX-512, AVX2 and NEON. `+` and `*` work on
vectors, and LLVM fuses them where the CPU can. Wherever a function takes an array, it also takes a
bare pointer. Indices count elements, and are not checked.
"""

import operator
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from benchyard_worker.kernels.tuned.compiler import IS_ARM, IS_X86, VECTOR_BYTES, intrinsic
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
    """The address of `array[index]`, in an intrinsic whose first two arguments are those."""
    start = args[0]
    if isinstance(signature.args[0], types.Array):
        start = context.make_array(signature.args[0])(context, builder, start).data
    return builder.gep(start, [args[1]])


def _vector_pointer(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    vector = context.get_value_type(Vector(signature.args[0].dtype))
    return builder.bitcast(element_pointer(context, builder, signature, args), vector.as_pointer())


@intrinsic
def lanes(typing: Any, array: Any) -> Any:
    """How many of this array's elements a vector holds, as a constant."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_constant(types.intp, Vector(array.dtype).lanes)

    return types.intp(array), generate


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return Emitter(builder, args[0].type).splat(args[0])

    return Vector(value)(value), generate


@intrinsic
def zeros(typing: Any, array: Any) -> Any:
    """A vector of zeros with this array's dtype."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_value_type(signature.return_type)(None)

    return Vector(array.dtype)(array), generate


@intrinsic
def advance(typing: Any, array: Any, index: Any) -> Any:
    """A pointer to `array[index]`."""
    return types.CPointer(array.dtype)(array, types.intp), element_pointer


@intrinsic
def blend(typing: Any, count: Any, first: Any, rest: Any) -> Any:
    """The first `count` lanes of `first`, and the remaining lanes of `rest`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(
            Emitter(builder, args[1].type.element).mask_of_first(args[0]), *args[1:]
        )

    return first(types.intp, first, first), generate


@intrinsic
def load_strided(typing: Any, array: Any, index: Any, stride: Any) -> Any:
    """Load every `stride`-th element from `index` on, and read nothing beyond the last of them.

    `stride` must be a compile-time constant from 1 to 4.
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


@intrinsic
def store_lanes(typing: Any, array: Any, index: Any, vector: Any, start: Any, stop: Any) -> Any:
    """Store only lanes `start` to `stop`. The other lanes' addresses need not be valid."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        emit = Emitter(builder, args[2].type.element)
        mask = builder.xor(emit.mask_of_first(args[3]), emit.mask_of_first(args[4]))
        emit.store(args[2], element_pointer(context, builder, signature, args), mask)

    return types.void(array, types.intp, vector, types.intp, types.intp), generate


@intrinsic
def copy_elements(typing: Any, target: Any, source: Any, count: Any) -> Any:
    """memcpy between two pointers. A constant count compiles to a few moves."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        cgutils.raw_memcpy(builder, *args, target.dtype.bitwidth // 8)

    return types.void(target, target, types.intp), generate


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Prefetch a cache line into L1. It is only a hint, so the address need not be valid."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        emit = Emitter(builder, context.get_value_type(array.dtype))
        emit.prefetch(element_pointer(context, builder, signature, args))

    return types.void(array, types.intp), generate


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_vector_pointer(context, builder, signature, args), align=1)

    return Vector(array.dtype)(array, types.intp), generate


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _vector_pointer(context, builder, signature, args), align=1)

    return types.void(array, types.intp, Vector(array.dtype)), generate


@intrinsic
def store_streaming(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """A non-temporal store: it bypasses the caches, and does not read the line first.

    The address must be aligned to a vector. Call `fence` before another thread reads it.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer = _vector_pointer(context, builder, signature, args)
        written = builder.store(args[2], pointer, align=VECTOR_BYTES)
        written.set_metadata("nontemporal", builder.module.add_metadata([_I32(1)]))

    return types.void(array, types.intp, Vector(array.dtype)), generate


@intrinsic
def sum_lanes(typing: Any, vector: Any) -> Any:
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


def inline_assembly(builder: Any, instruction: str) -> None:
    """Emit an instruction with a memory clobber, so that no load or store moves across it."""
    builder.asm(ir.FunctionType(ir.VoidType(), []), instruction, "~{memory}", [], side_effect=True)


@intrinsic
def fence(typing: Any) -> Any:
    """Make earlier streaming stores visible to other threads."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        if IS_X86:
            inline_assembly(builder, "sfence")
        else:
            builder.fence("seq_cst")

    return types.void(), generate


@intrinsic
def compiler_barrier(typing: Any) -> Any:
    """Stop the compiler from merging, dropping or unrolling repeated work. It emits no code."""
    return types.void(), lambda context, builder, signature, args: inline_assembly(builder, "")


@intrinsic
def pause(typing: Any) -> Any:
    """In a spin loop, leave the core's resources to its other hardware thread."""
    hint = "pause" if IS_X86 else "yield" if IS_ARM else ""
    return types.void(), lambda context, builder, signature, args: inline_assembly(builder, hint)
