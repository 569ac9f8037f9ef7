"""Compiles an elementwise formula into one fused pass over its matrices.

Each vector of the inputs is loaded once and goes through the whole formula in registers, so there
are no temporary arrays. The step finds its operands in a table of addresses and row strides.
"""

from functools import cache
from pkgutil import resolve_name
from typing import Any

from numba import types

from benchyard_worker.kernels.operations import Formula, formula_arity
from benchyard_worker.kernels.tuned.compiler import intrinsic
from benchyard_worker.kernels.tuned.emitter import I64, Emitter
from benchyard_worker.kernels.tuned.program import AnyLayout, Integers, Step, named_step
from benchyard_worker.kernels.tuned.symbolic import Symbol, SymbolicMath


@intrinsic
def _apply(typing: Any, name: Any, dtype_source: Any, operands: Any, row: Any, columns: Any) -> Any:
    """Apply the formula to one row.

    `operands` holds an address and a row stride for each input, and then for each output.
    """
    formula = resolve_name(name.literal_value)
    inputs = formula_arity(formula)[0]

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        _, dtype_source, operands, row, columns = args
        emit = Emitter(builder, context.get_value_type(signature.args[1].dtype))
        before_loops = builder.block

        @cache
        def start(operand: int) -> Any:
            with builder.goto_block(before_loops):
                address, stride = (builder.load(emit.at(operands, 2 * operand + i)) for i in (0, 1))
                return emit.at(builder.inttoptr(address, dtype_source.type), row, stride)

        def apply_to_vector(index: Any, mask: Any) -> list[tuple[Any, Any]]:
            """Return each output's value, and the address to store it at."""

            def pointer_to(operand: int) -> Any:
                return emit.at(start(operand), index, emit.lanes)

            values = [
                Symbol(emit, emit.load(pointer_to(operand), mask)) for operand in range(inputs)
            ]
            results = enumerate(formula(SymbolicMath, *values), inputs)
            return [(result.value, pointer_to(operand)) for operand, result in results]

        full_vectors, remainder = (
            builder.udiv(columns, I64(emit.lanes)),
            builder.urem(columns, I64(emit.lanes)),
        )
        with emit.loop(full_vectors) as loop:
            for value, pointer in apply_to_vector(loop.index, None):
                emit.store(value, pointer)
        with builder.if_then(builder.icmp_signed("!=", remainder, I64(0))):
            emit.store_first(
                apply_to_vector(full_vectors, emit.mask_of_first(remainder)), remainder
            )

    return types.void(name, dtype_source, operands, types.intp, types.intp), generate


@cache
def fused(formula: Formula) -> Step:
    name = f"{formula.__module__}:{formula.__name__}"

    def step(dtype_source: AnyLayout, operands: Integers, rows: int, columns: int) -> None:
        for row in range(rows):
            _apply(name, dtype_source, operands, row, columns)

    return named_step(step, f"fused_{formula.__name__}")
