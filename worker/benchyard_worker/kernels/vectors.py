"""A register-wide vector type for numba, over LLVM's portable vectors.

The width follows the CPU, so one kernel source serves AVX-512, AVX2 and NEON. `+` and `*` work on
vectors, and LLVM fuses them where the CPU can. Indices are in elements and are not checked.
"""

import operator
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from benchyard_worker.kernels.compiler import CPU_FEATURES, IS_ARM, IS_X86, primitive

VECTOR_BYTES = 64 if "avx512f" in CPU_FEATURES else 32 if "avx" in CPU_FEATURES else 16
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
    array = context.make_array(signature.args[0])(context, builder, args[0])
    return builder.gep(array.data, [args[1]], inbounds=True)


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
    vector = Vector(value)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        blank = context.get_value_type(vector)(ir.Undefined)
        first = builder.insert_element(blank, args[0], _I32(0))
        return builder.shuffle_vector(first, blank, ir.VectorType(_I32, vector.lanes)(None))

    return vector(value), generate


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
def forget_memory(typing: Any) -> Any:
    """Stop the compiler from merging or dropping repeated calls. It costs no instruction."""
    return types.void(), lambda context, builder, signature, args: _assembly(builder, "")


@primitive
def pause(typing: Any) -> Any:
    """In a spin loop, leave the core's resources to its other hardware thread."""
    hint = "pause" if IS_X86 else "yield" if IS_ARM else ""
    return types.void(), lambda context, builder, signature, args: _assembly(builder, hint)
